//! Several processes against one. Here each is a thread with its own net, names and sockets.

use std::net::TcpListener;
use std::time::Duration;

use fastrand::Rng;

use super::time::timed_workflow;
use super::{budget, by_enumeration, check_all, load, pool, random, seeds};
use gwcheck::internals::ALL_CHECKS;
use gwcheck::internals::modules::batch::cluster::decide;
use gwcheck::internals::modules::batch::{Job, Task};
use gwcheck::internals::modules::budget::{Budget, Supervision};
use gwcheck::internals::modules::check;
use gwcheck::internals::modules::dataflow::Sight;
use gwcheck::internals::modules::engines::cluster::{Hosts, Link};
use gwcheck::internals::modules::model::Model;
use gwcheck::internals::modules::options::TokenOrder;
use gwcheck::internals::modules::replay::{self, Script};
use gwcheck::internals::modules::report::{ModelReport, Verdict};
use gwcheck::internals::modules::search::Tuning;
use gwcheck::internals::modules::source::Source;

const MAX_STATES: u64 = 600;
/// States are counted after each level, and a level with hundreds of clocks can be huge.
const MAX_BYTES: u64 = 256 << 20;

/// Timed operations that keep values have clocks whose order differs from process to process.
/// A mistake there shows in the counts, so the workflow must be small enough to count.
fn workflow_with_timed_values(random: &mut Rng) -> String {
    loop {
        let text = random::workflow(random, &random::ARITHMETIC)
            .replace("<operation/>", "<property name='check.duration'>PT1S..PT2S</property>");
        if check::explore(&load(&text, TokenOrder::Any), Tuning::sequential(), &budget(MAX_STATES)).complete {
            return text;
        }
    }
}

fn model(seed: u64) -> (Model, String) {
    let mut random = Rng::with_seed(seed);
    let text = match seed % 5 {
        0 => random::net(&mut random),
        1 => [random::machines, random::structured][random.usize(..2)](&mut random),
        2 => random::workflow(&mut random, &random::ARITHMETIC),
        3 => timed_workflow(&mut random),
        _ => workflow_with_timed_values(&mut random),
    };
    (load(&text, if random.u8(..3) == 0 { TokenOrder::Any } else { TokenOrder::Fifo }), format!("seed {seed}\n{text}"))
}

fn compare(model: &Model, [checked, explored]: &[ModelReport; 2], context: &str) {
    let counted = check::explore(model, Tuning::sequential(), &budget(MAX_STATES));
    let figures = |report: &ModelReport| {
        let figures = report.exploration.clone().filter(|_| report.complete)?;
        Some((
            report.states,
            report.edges,
            figures.dead_markings,
            figures.depth,
            figures.bounds,
            figures.max_tokens_per_marking,
        ))
    };
    assert_eq!(figures(explored), figures(&counted), "{context}");
    let has_one_start =
        check::with_subject(model, Sight::Conditions, Tuning::sequential(), &budget(MAX_STATES), |subject| {
            subject.is_ok_and(|subject| subject.explorer.net.starts.len() == 1)
        });
    for expected in check_all(model, Sight::Conditions, Tuning::sequential(), MAX_STATES).checks {
        let (found, name) = (checked.check(&expected.name).unwrap(), expected.name.as_str());
        let is_left_out = name == "terminates"
            || (name == "reversible" && (model.is_reactive() || !has_one_start))
            || (name == "live" && model.transitions.is_empty());
        let may_differ =
            [found.verdict, expected.verdict].contains(&Verdict::Unknown) && (is_left_out || !counted.complete);
        assert!(found.verdict == expected.verdict || may_differ, "{name}: {}\n{context}", found.evidence.message);
        assert!(!found.evidence.message.contains("did not replay"), "{name}\n{context}");
        if found.evidence.trace.is_some() {
            assert!(replay::play(model, &Script::of(&found.evidence)).outcome.is_ok(), "{name}\n{context}");
        }
        if ["deadlock-free", "clean-finish", "safe"].contains(&name) && counted.complete && !model.is_reactive() {
            assert_eq!(
                found.evidence.trace.as_ref().map(Vec::len),
                expected.evidence.trace.map(|trace| trace.len()),
                "{name}\n{context}"
            );
        }
    }
}

fn processes_agree(count: usize) {
    let listeners: Vec<_> = (0..count).map(|_| TcpListener::bind("127.0.0.1:0").unwrap()).collect();
    let hosts: String = listeners.into_iter().map(|listener| format!("{}\n", listener.local_addr().unwrap())).collect();
    let (options, supervision) = (by_enumeration(ALL_CHECKS), Supervision::default());
    let models: Vec<_> = seeds(75).filter(|seed| seed / 5 % 3 == count as u64 % 3).map(model).collect();
    let process = |rank: usize| {
        let link =
            Link::open(&Hosts::read(&Source::new("hosts", &hosts), rank).unwrap(), Duration::from_secs(120)).unwrap();
        let run = |model: &Model, task| {
            let budget = Budget::new(None, Some(MAX_STATES), MAX_BYTES, Supervision::default());
            decide(&link, model, Job::new(task, &options, &supervision), Tuning::parallel(), &budget)
        };
        let reports: Vec<_> = pool(1 + rank % 2).install(|| {
            models.iter().map(|(model, _)| [Task::Check, Task::Explore].map(|task| run(model, task))).collect()
        });
        link.close().unwrap();
        reports
    };
    let reports = std::thread::scope(|scope| {
        (1..count).for_each(|rank| _ = scope.spawn(move || process(rank)));
        process(0)
    });
    for ((model, context), reports) in models.iter().zip(&reports) {
        compare(model, reports, context);
    }
    assert!(reports.iter().filter(|[checked, _]| checked.complete).count() > reports.len() / 3);
}

#[test]
fn two_three_and_four_processes_agree_with_one() {
    (2..=4).for_each(processes_agree);
}
