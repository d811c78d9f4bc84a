//! The engine against the interpreter.

use fastrand::Rng;

use super::naive::Naive;
use super::{budget, check_all, load, pool, random, seeds};
use gwcheck::internals::ALL_CHECKS;
use gwcheck::internals::modules::check;
use gwcheck::internals::modules::dataflow::Sight;
use gwcheck::internals::modules::engines::Census;
use gwcheck::internals::modules::options::{Check, TokenOrder};
use gwcheck::internals::modules::report::{ModelReport, Verdict};
use gwcheck::internals::modules::search::Tuning;
use gwcheck::internals::modules::simd::InstructionSet;
use gwcheck::internals::modules::write::{Target, convert};

const MAX_STATES: usize = 400;

/// Treats even a tiny net as a large one: many pages, all threads, invariants, floods.
fn as_if_large(random: &mut Rng) -> Tuning {
    let instructions = random.choice(InstructionSet::available().collect::<Vec<_>>()).unwrap();
    Tuning {
        instructions,
        small: 0,
        page: [1, 3, 100][random.usize(..3)],
        first_look: random.u64(..8),
        ..Tuning::parallel()
    }
}

fn compare(naive: &Naive, report: &ModelReport, is_shortest: bool, context: &str) {
    for (&check, result) in ALL_CHECKS.iter().zip(&report.checks) {
        let (expected, evidence) = (naive.violation(check), &result.evidence);
        let verdict = if expected.is_some() { Verdict::Violated } else { Verdict::Holds };
        assert_eq!(result.verdict, verdict, "{check}: {}\n{context}", evidence.message);
        if let Some(trace) = evidence.trace.as_ref().filter(|_| is_shortest || check != Check::Live) {
            let steps = evidence.point_of_no_return.or(evidence.loop_from).unwrap_or(trace.len());
            assert_eq!(Some(steps), expected, "the length of the trace for {check}\n{context}");
        }
    }
}

fn engine_agrees(generate: impl Fn(&mut Rng) -> String, quick: u64) {
    let pools = [1, 2, 8].map(pool);
    let (mut finite, mut pumped) = (0, 0);
    for seed in seeds(quick) {
        let mut random = Rng::with_seed(seed);
        let text = generate(&mut random);
        let order = if random.u8(..3) == 0 { TokenOrder::Any } else { TokenOrder::Fifo };
        let (model, context) = (load(&text, order), format!("seed {seed}, {order:?}\n{text}"));
        let report = check_all(&model, Sight::Conditions, Tuning::sequential(), MAX_STATES as u64);
        let Some(naive) = Naive::explore(&model, MAX_STATES) else {
            assert!(report.checks.iter().all(|check| !check.evidence.message.contains("did not replay")), "{context}");
            pumped += u64::from(report.check("bounded").unwrap().verdict == Verdict::Violated);
            continue;
        };
        finite += 1;
        compare(&naive, &report, true, &context);
        for pool in &pools {
            let tuning = as_if_large(&mut random);
            let context = format!("{tuning:?} on {} threads, {context}", pool.current_num_threads());
            compare(&naive, &pool.install(|| check_all(&model, Sight::Conditions, tuning, u64::MAX)), false, &context);
            let counted = pool.install(|| check::explore(&model, tuning, &budget(u64::MAX)));
            let figures = counted.exploration.unwrap();
            let total = |state: &gwcheck::internals::modules::interpreter::State| {
                state.places.iter().map(|tokens| tokens.len()).sum()
            };
            assert_eq!(counted.states, naive.states.len() as u64, "{context}");
            assert_eq!(counted.edges, naive.edges.iter().map(|edges| edges.len() as u64).sum::<u64>(), "{context}");
            assert_eq!(
                figures.dead_markings,
                naive.edges.iter().filter(|edges| edges.is_empty()).count() as u64,
                "{context}"
            );
            assert_eq!(Some(&(figures.depth as usize)), naive.depths.last(), "{context}");
            assert_eq!(Some(figures.max_tokens_per_marking), naive.states.iter().map(total).max(), "{context}");
            for (id, place) in model.places.iter().enumerate() {
                assert_eq!(
                    Some(figures.bounds[&place.id]),
                    naive.states.iter().map(|state| state.places[id].len()).max(),
                    "{context}"
                );
            }
        }
    }
    assert!(finite > seeds(quick).count() as u64 / 3, "only {finite} nets were small enough, and {pumped} unbounded");
}

#[test]
fn the_engine_agrees_with_the_interpreter_on_plain_nets() {
    engine_agrees(random::net, 300);
}

#[test]
fn the_engine_agrees_with_the_interpreter_on_nets_with_invariants() {
    engine_agrees(random::machines, 60);
}

#[test]
fn the_engine_agrees_with_the_interpreter_on_workflows_with_data() {
    engine_agrees(|random| random::workflow(random, &random::ARITHMETIC), 250);
}

#[test]
fn the_engine_agrees_with_the_interpreter_on_sparse_and_leaky_nets() {
    engine_agrees(random::wanderers, 80);
}

#[test]
fn a_search_that_is_cut_short_says_nothing_false() {
    for seed in seeds(600) {
        let mut random = Rng::with_seed(seed);
        let text =
            if random.bool() { random::net(&mut random) } else { random::workflow(&mut random, &random::ARITHMETIC) };
        let model = load(&text, TokenOrder::Fifo);
        let Some(naive) = Naive::explore(&model, MAX_STATES) else { continue };
        let tuning = if random.bool() { as_if_large(&mut random) } else { Tuning::sequential() };
        let report = check_all(&model, Sight::Conditions, tuning, random.u64(..naive.states.len() as u64));
        assert!(!report.complete);
        for (&check, result) in
            ALL_CHECKS.iter().zip(&report.checks).filter(|(_, result)| result.verdict != Verdict::Unknown)
        {
            assert_eq!(
                result.verdict == Verdict::Violated,
                naive.violation(check).is_some(),
                "{check}, seed {seed}\n{text}"
            );
        }
    }
}

#[test]
fn a_pump_really_repeats() {
    let mut pumps = 0;
    for seed in seeds(800) {
        let mut random = Rng::with_seed(seed);
        let text = if random.u8(..3) == 0 {
            random::net(&mut random)
        } else {
            random::workflow(&mut random, &random::ARITHMETIC)
        };
        let model = load(&text, if random.bool() { TokenOrder::Any } else { TokenOrder::Fifo });
        check::with_subject(&model, Sight::Conditions, Tuning::sequential(), &budget(300), |subject| {
            let Ok(subject) = subject else { return };
            let net = subject.explorer.net;
            let Some(pump) = Census::take(subject).pump else {
                return;
            };
            pumps += 1;
            let mut states = vec![net.end_of(&pump.path)];
            for hop in std::iter::repeat_n(&pump.path.hops[pump.loop_from..], 5).flatten() {
                let moves = states
                    .iter()
                    .flat_map(|state| net.hops(hop.rule, state).into_iter().map(move |hop| (state.clone(), hop)));
                let next: std::collections::BTreeSet<_> = moves
                    .map(|(start, hop)| {
                        net.end_of(&gwcheck::internals::modules::net::Path {
                            start,
                            hops: vec![hop],
                            schedule: None,
                            aims: Vec::new(),
                        })
                    })
                    .collect();
                if next.len() > 3000 {
                    return;
                }
                states = next.into_iter().collect();
                assert!(!states.is_empty(), "seed {seed}\n{text}");
            }
        });
    }
    assert!(pumps > 20);
}

#[test]
fn a_converted_model_has_the_same_states_and_edges() {
    let mut converted = 0;
    for seed in seeds(500) {
        let mut random = Rng::with_seed(seed);
        let text =
            if random.bool() { random::net(&mut random) } else { random::workflow(&mut random, &random::ARITHMETIC) };
        let model = load(&text, TokenOrder::Fifo);
        let counts = |model| {
            Some(check::explore(model, Tuning::sequential(), &budget(2000)))
                .filter(|found| found.complete)
                .map(|found| (found.states, found.edges))
        };
        let Some(expected) = counts(&model) else { continue };
        for other in [Target::Pnml, Target::Gwdl].into_iter().filter_map(|target| convert(&model, target).ok()) {
            let found = check::explore(&load(&other, TokenOrder::Fifo), Tuning::sequential(), &budget(2000));
            assert_eq!((found.states, found.edges), expected, "seed {seed}\n{text}\n{other}");
            converted += 1;
        }
    }
    assert!(converted > 200);
}
