//! The engine that leaves time out, alone, against the explorer that counts ticks.

use std::time::Duration;

use fastrand::Rng;
use gwcheck::internals::modules::engines::{Board, Engine, Untimed};
use gwcheck::internals::modules::explain::Subject;
use gwcheck::internals::modules::options::TokenOrder;

use super::fairness::spinning_workflow;
use super::structured::{Tally, assert_agrees, for_each_model};
use super::time::timed_workflow;
use super::waits::{Flavour, assert_common, assert_requirements_agree, workflow};
use super::{load, seeds};

/// Without time many of these models are unbounded, and then the portfolio takes all that it is given.
const TIME: Duration = Duration::from_millis(60);

fn leave_time_out<'a>(subject: Subject<'a>, board: &'a Board<'a>) {
    Untimed { subject, board }.resume(TIME);
}

const CHECKS: [&str; 9] = [
    "deadlock-free Holds",
    "deadlock-free Violated",
    "can-finish Holds",
    "clean-finish Holds",
    "bounded Holds",
    "safe Holds",
    "safe Violated",
    "terminates Holds",
    "no-dead-transitions",
];

#[test]
fn leaving_time_out_agrees_with_ticks_on_structured_workflows() {
    let mut tally = Tally::new();
    for_each_model(200, |model, context| assert_agrees(model, context, &mut tally, leave_time_out));
    assert_common(&tally, &CHECKS);
}

#[test]
fn leaving_time_out_agrees_with_ticks_on_loops_and_requirements() {
    let mut tally = Tally::new();
    for seed in seeds(300) {
        let mut random = Rng::with_seed(seed);
        let text = match seed % 6 {
            0 => timed_workflow(&mut random),
            1 => spinning_workflow(&mut random),
            _ => workflow(&mut random, Flavour::Rework),
        };
        let order = if seed % 7 == 0 { TokenOrder::Any } else { TokenOrder::Fifo };
        assert_agrees(&load(&text, order), &format!("seed {seed}, {order:?}\n{text}"), &mut tally, leave_time_out);
        assert_requirements_agree(&text, order, seed, &mut tally, &leave_time_out);
    }
    let requirements = ["before Holds", "before Violated", "at most Holds", "at most Violated", "LTL Holds"];
    assert_common(&tally, &[&CHECKS[..], &requirements, &["invariant Holds", "invariant Violated"]].concat());
}
