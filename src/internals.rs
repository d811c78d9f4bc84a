//! Ways into the engine for the property tests, the benchmarks and the fuzz targets. None of this is stable.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use rayon::prelude::*;

use crate::budget::{Budget, Supervision};
use crate::check;
use crate::dataflow::Sight;
use crate::diagnostic::Diagnostic;
use crate::model::Model;
use crate::net::packed::{Firing, Program};
use crate::options::{Check, Options};
use crate::read::{self, Document};
use crate::report::{ModelReport, Report};
use crate::search::{Block, Expander, Probes, Successors, Tuning, Visited, Width};
use crate::simd::InstructionSet;
use crate::space::{Plan, Purpose};

/// The private modules, under their own names.
pub mod modules {
    macro_rules! open {
        ($($name:ident)*) => {$(
            pub mod $name {
                pub use crate::$name::*;
            }
        )*};
    }

    open!(batch budget check dataflow diagram engines explain interpreter linear model net options properties read);
    open!(replay report search simd source space write xpath);
}

pub const ALL_CHECKS: &[Check] = Check::ALL;

fn load(model: &[u8], settings: &[u8]) -> Result<Vec<Model>, Box<Diagnostic>> {
    let settings = || read::decode("settings", settings).map(Some);
    match read::decode("model", model)
        .and_then(|source| read::read(&source, settings, read::Start::OnItsOwn, &Options::default()))
    {
        Ok(Document::Models(models)) => Ok(models),
        Ok(Document::Foreign(error)) | Err(error) => Err(error),
        Ok(_) => Ok(Vec::new()),
    }
}

/// Checks a model on this thread within tiny limits, and lets any panic through.
pub fn check_briefly(model: &[u8], settings: &[u8]) -> Report {
    let check = |model: &Model| {
        let budget = Budget::new(Some(Duration::from_millis(200)), Some(200), 256 << 20, Supervision::default());
        check::check(model, &Options::default(), Sight::Conditions, Tuning::sequential(), &budget)
    };
    Report::new(
        load(model, settings).map_or_else(
            |error| vec![ModelReport::failed("model", *error)],
            |models| models.iter().map(check).collect(),
        ),
    )
}

/// For each instruction set, hands `measure` its name, a number of edges, and a function that
/// makes that many successors without storing them.
pub fn firing(model: &[u8], mut measure: impl FnMut(&str, u64, &mut dyn FnMut())) {
    let (models, budget) = (load(model, b"").expect("a valid model"), Budget::unlimited());
    check::with_subject(&models[0], Sight::Conditions, Tuning::sequential(), &budget, |subject| {
        let subject = subject.expect("a model with a start");
        let space = subject.explorer.enumerate(Plan::new(Purpose::Hunt), |_| false);
        let (program, history) =
            (Program::forward(subject.explorer.net, &space.layout), space.history().expect("a history"));
        for instructions in InstructionSet::available() {
            let mut firing = Firing::new(&program, instructions, &budget);
            let (mut block, mut successors) = (Block::new(history.width()), Successors::new(history.width()));
            measure(instructions.name(), space.observations.edges, &mut || {
                history.find(0..history.len(), &mut block, |_, block| {
                    successors.clear();
                    firing.expand(block, &mut successors).err()
                });
            });
        }
    });
}

/// Inserts the keys into a new visited set from all threads, and returns how many were distinct.
pub fn fill_visited_set(keys: &[u64], bits: usize) -> u64 {
    let (budget, tuning) = (Budget::unlimited(), Tuning::parallel());
    let mut visited = Visited::new(Width { bits }, None, tuning.instructions, &budget).expect("memory");
    let (distinct, mut pending, mut refused) = (AtomicU64::new(0), keys, Vec::new());
    while !pending.is_empty() || !refused.is_empty() {
        let room = || visited.capacity().saturating_sub(distinct.load(Relaxed)) as usize;
        let round = if refused.is_empty() && room() > visited.capacity() as usize / 32 {
            pending.split_off(..room().min(pending.len())).unwrap_or_default()
        } else {
            visited.grow(&tuning).expect("memory");
            &std::mem::take(&mut refused)
        };
        let insert = |probes: &mut Probes, batch: &[u64]| {
            visited.insert_all(batch, probes);
            distinct.fetch_add(probes.fresh.len() as u64, Relaxed);
            probes.refused.iter().map(|&index| batch[index as usize]).collect::<Vec<_>>()
        };
        refused = round.par_chunks(2048).map_init(Probes::default, insert).flatten_iter().collect();
    }
    distinct.into_inner()
}

/// What `gwcheck generate` writes.
pub fn generate(family: &str, size: usize) -> String {
    <crate::write::Family as clap::ValueEnum>::from_str(family, false).expect("a family").generate(size)
}

/// Starts to load a value into the cache.
pub fn prefetch<T>(value: &T) {
    crate::simd::prefetch(value);
}
