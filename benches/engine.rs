//! Firing, the visited set and whole searches.
//!
//! `GWCHECK_BENCH_MODELS` adds searches: a list of absolute paths of models, separated like `PATH`.

use std::hash::BuildHasher;
use std::hint::black_box;
use std::sync::Mutex;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use crossbeam::utils::CachePadded;
use gwcheck::{Input, Options, Status, internals};
use hashbrown::{DefaultHashBuilder, HashSet};
use rayon::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn firing(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("firing");
    internals::firing(internals::generate("parallel", 11).as_bytes(), |instructions, edges, fire| {
        group.throughput(Throughput::Elements(edges)).bench_function(instructions, |bencher| bencher.iter(&mut *fire));
    });
}

/// The obvious concurrent set: hashbrown tables behind locks.
fn fill_sharded_set(keys: &[u64]) -> u64 {
    let shards: Vec<CachePadded<Mutex<HashSet<u64>>>> = (0..256).map(|_| CachePadded::default()).collect();
    let hasher = DefaultHashBuilder::default();
    keys.par_iter()
        .filter(|&&key| shards[hasher.hash_one(key) as usize % shards.len()].lock().unwrap().insert(key))
        .count() as u64
}

fn visited_set(criterion: &mut Criterion) {
    const BITS: usize = 40;
    let mut random = fastrand::Rng::with_seed(1);
    let distinct: Vec<u64> = (0..6_000_000).map(|_| random.u64(..1 << BITS)).collect();
    let keys: Vec<u64> = (0..12_000_000).map(|_| distinct[random.usize(..distinct.len())]).collect();
    assert_eq!(internals::fill_visited_set(&keys, BITS), fill_sharded_set(&keys));
    let mut group = criterion.benchmark_group("visited set");
    group.throughput(Throughput::Elements(keys.len() as u64));
    group.bench_function("tuned", |bencher| bencher.iter(|| internals::fill_visited_set(&keys, BITS)));
    group.bench_function("sharded hashbrown", |bencher| bencher.iter(|| fill_sharded_set(&keys)));
}

/// The ceiling for a search that probes memory once for each edge.
fn random_reads(criterion: &mut Criterion) {
    const READS: u64 = 1 << 24;
    let memory: Vec<u64> = (0..1 << 26).collect();
    let at = |read: u64| &memory[((read ^ read >> 7).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 38) as usize];
    let read_run = |run: u64| {
        (run << 16..(run + 1) << 16).fold(0, |sum, read| {
            internals::prefetch(at(read + 32));
            sum ^ at(read)
        })
    };
    let mut group = criterion.benchmark_group("memory");
    group.throughput(Throughput::Elements(READS));
    group.bench_function("random reads", |bencher| {
        bencher.iter(|| (0..black_box(READS >> 16)).into_par_iter().map(read_run).sum::<u64>())
    });
}

fn searches(criterion: &mut Criterion) {
    let families = [("parallel", 13), ("pipeline", 20), ("guards", 7), ("timers", 10)];
    let generated = families
        .map(|(family, size)| (format!("{family}-{size}"), Input::bytes(family, internals::generate(family, size))));
    let given = std::env::var_os("GWCHECK_BENCH_MODELS").unwrap_or_default();
    let given = std::env::split_paths(&given)
        .filter(|path| path.is_file())
        .map(|path| (path.file_stem().unwrap().display().to_string(), Input::path(path)));
    let mut group = criterion.benchmark_group("explore");
    for (name, input) in generated.into_iter().chain(given) {
        let explore = || gwcheck::explore(std::slice::from_ref(&input), &Options::default()).models[0].edges;
        group.throughput(Throughput::Elements(explore())).bench_function(name, |bencher| bencher.iter(explore));
    }
}

/// Eight jobs of different lengths on two machines. `extra` is added to one bound.
fn shop(scale: u64, extra: u64) -> String {
    let token = "<token><control>true</control></token>";
    let mut text = format!("<workflow><place ID='machines'>{token}{token}</place><place ID='end'/>");
    let mut join = String::from("<transition ID='join'><outputPlace placeID='end'/>");
    for job in 0..8 {
        let (least, most) = (scale * (2 + job), scale * (5 + 2 * job) + if job == 3 { extra } else { 0 });
        text += &format!(
            "<place ID='todo{job}'>{token}</place><place ID='done{job}'/>
             <transition ID='job{job}'><property name='check.duration'>PT{least}S..PT{most}S</property>
               <inputPlace placeID='todo{job}'/><inputPlace placeID='machines'/>
               <outputPlace placeID='done{job}'/><outputPlace placeID='machines'/></transition>"
        );
        join += &format!("<inputPlace placeID='done{job}'/>");
    }
    text + &join + "</transition></workflow>"
}

fn timed_checks(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("timed check");
    for (name, text) in [("8 jobs on 2 machines", shop(1, 0)), ("the same, times 1000 plus 1 s", shop(1000, 1))] {
        let inputs = [Input::bytes(name, text)];
        group.bench_function(name, |bencher| {
            bencher.iter(|| assert_eq!(gwcheck::check(&inputs, &Options::default()).status(), Status::Ok))
        });
    }
}

fn large_checks(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("large check");
    for branches in [200, 2000] {
        let sound = internals::generate("branches", branches);
        for (kind, text, status) in [
            ("sound", sound.clone(), Status::Ok),
            ("gap", sound.replacen("$score &gt;=", "$score &gt;", 1), Status::Violated),
        ] {
            let inputs = [Input::bytes(kind, text)];
            group.bench_function(format!("{branches} branches, {kind}"), |bencher| {
                bencher.iter(|| assert_eq!(gwcheck::check(&inputs, &Options::default()).status(), status))
            });
        }
    }
}

/// Copies of the examples, a tenth of them broken: by a gap between guards, a deadlock, a missing join, a misspelt place or a cut.
fn batches(criterion: &mut Criterion) {
    const FILES: usize = 10_000;
    let example =
        |name: &str| std::fs::read_to_string(format!("{}/../models/{name}.gwdl", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let sound = ["order", "licences", "upload-retry", "order-timed", "sequencing", "imaging"].map(example);
    let mut broken = Vec::from(
        ["order-gap", "licences-deadlock", "review-leftover", "ingest-unbounded", "quote-timeout"].map(example),
    );
    broken.extend([sound[0].replacen("placeID=\"", "placeID=\"x", 1), sound[0][..500].into()]);
    let folder = tempfile::tempdir().unwrap();
    for file in 0..FILES {
        let text = if file % 10 == 0 { &broken[file / 10 % broken.len()] } else { &sound[file % sound.len()] };
        std::fs::write(folder.path().join(format!("{file}.gwdl")), text).unwrap();
    }
    criterion.benchmark_group("batch").bench_function("10,000 workflows", |bencher| {
        bencher.iter(|| {
            let report = gwcheck::check(&[Input::path(folder.path())], &Options::default());
            assert_eq!(report.models.iter().filter(|model| model.status != Status::Ok).count(), FILES / 10);
        })
    });
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(std::time::Duration::from_millis(300)).measurement_time(std::time::Duration::from_secs(2));
    targets = firing, visited_set, random_reads, searches, timed_checks, large_checks, batches
}
criterion_main!(benches);
