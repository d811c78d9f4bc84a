//! The built-in checks, where each unknown is one of a few integers.

use fastrand::Rng;

use super::survey::{Notes, Survey};
use super::traces;
use super::trial::{Doubt, Trial, compare, token_order};
use super::vocabulary::{INTEGERS, pick};
use super::workflows::{Feature, Workflow};
use crate::naive::Naive;
use crate::random::{self, Dialect};
use crate::time::timed_workflow;
use gwcheck::internals::ALL_CHECKS;
use gwcheck::internals::modules::model::Model;
use gwcheck::internals::modules::options::TokenOrder;
use gwcheck::internals::modules::report::{ModelReport, Verdict};
use gwcheck::internals::modules::xpath::Value;

/// The plain interpreter is slow.
const MAX_NAIVE_STATES: u64 = 150;

/// For nets without structure, in which numbers also meet control tokens.
const NOISE: Dialect = Dialect {
    conditions: &[
        "$A &lt; 2",
        "$A != 1",
        "$A = $B",
        "$A &lt; $B",
        "$A + $B != 2",
        "2 * $A > $B + $limit",
        "$A = 'true'",
    ],
    expressions: &["$A", "$A", "$B", "($A + 1) mod 3", "1", "$A = $B", "2 - $A"],
    results: &["0..1", "0..2", "1..3", "0; ($A + 1) mod 3"],
    input: "0..2",
    ..random::ARITHMETIC
};

fn untimed(random: &mut Rng, notes: &mut Notes) -> (Trial, Vec<Feature>) {
    let (text, settings, features) = if random.u8(..5) == 0 {
        (random::workflow(random, &NOISE), String::new(), Vec::new())
    } else {
        let workflow = Workflow::random(random, &INTEGERS, 4);
        (workflow.draft.text(), workflow.with_ranges(random), Vec::from_iter(workflow.features))
    };
    (Trial::new(&text, &settings, token_order(random), ALL_CHECKS, notes).varied(random, notes), features)
}

/// As text and settings.
pub fn timed(random: &mut Rng) -> (String, String) {
    if random.u8(..4) == 0 {
        return (timed_workflow(random).replace("0; 1", "0..1"), String::new());
    }
    let mut workflow = Workflow::random(random, &INTEGERS, 2);
    workflow.add_times(random);
    (workflow.draft.text(), workflow.with_ranges(random))
}

/// Otherwise a trace may have values that the oracle has not tried.
fn states_all_inputs(model: &Model) -> bool {
    model.places.iter().all(|place| place.range.is_some() || place.tokens.count_of(&Value::Unknown) == 0)
}

/// Gives the verdicts of trying every value, unless there are too many.
pub fn agree(trial: &Trial, doubt: Doubt, notes: &mut Notes) -> Option<ModelReport> {
    let expected = trial.with_every_value()?;
    let found = trial.with_symbols(notes);
    for (found, expected) in found.checks.iter().zip(&expected.checks) {
        // A value that no test can see again does not keep a run from being back at its start.
        if found.name != "reversible" || found.verdict == Verdict::Violated {
            compare(found, expected.verdict, doubt, notes);
        }
    }
    if let [Some(found), Some(expected)] = [&found, &expected].map(|report| report.times.as_ref()) {
        let [found, expected] = [found, expected].map(|times| (times.min_seconds, times.max_seconds));
        if found != expected {
            notes.fail(format_args!("the times are {found:?}, not {expected:?}"));
        }
        notes.count("times");
    }
    if expected.states <= MAX_NAIVE_STATES
        && !trial.model.states_time()
        && states_all_inputs(&trial.model)
        && let Some(naive) = Naive::explore(&trial.model, MAX_NAIVE_STATES as usize)
    {
        traces::locate_all(&trial.model, &naive, &found, notes);
    }
    notes.count("compared");
    Some(expected)
}

#[test]
fn verdicts_equal_those_of_trying_every_value() {
    let survey = Survey::take(400, |random, notes| {
        let (trial, features) = untimed(random, notes);
        let Some(expected) = agree(&trial, Doubt::IsCounted, notes) else { return };
        features.iter().for_each(|feature| notes.count(format_args!("{feature:?}")));
        notes.count(format_args!("{:?}", trial.model.token_order));
        let holds = |name| expected.check(name).unwrap().verdict == Verdict::Holds;
        let can_end = !features.contains(&Feature::Restart) && holds("no-dead-transitions");
        if features.contains(&Feature::Spin) && can_end && holds("deadlock-free") && !holds("can-finish") {
            notes.count("livelock for some values");
        }
    });
    survey.assert_unknown_at_most(1);
    survey.assert_often(80, ["compared", "located trace"]);
    survey.assert_often(4, Feature::all().map(|feature| format!("{feature:?}")));
    survey.assert_often(20, ["Fifo", "Any"]);
    survey.assert_often(1, ["livelock for some values"]);
    survey.assert_both_verdicts(10, &["deadlock-free", "can-finish", "no-dead-transitions", "terminates", "safe"]);
    survey.assert_both_verdicts(2, &["live", "clean-finish"]);
}

#[test]
fn times_and_events_change_nothing_about_that() {
    let survey = Survey::take(120, |random, notes| {
        let (text, settings) = timed(random);
        let trial = Trial::new(&text, &settings, TokenOrder::Fifo, ALL_CHECKS, notes).varied(random, notes);
        agree(&trial, Doubt::IsCounted, notes);
    });
    survey.assert_often(60, ["compared", "times"]);
    survey.assert_both_verdicts(10, &["deadlock-free", "can-finish", "deadline"]);
    survey.assert_unknown_at_most(3);
}

#[test]
fn rounds_that_widen_or_forget_never_give_another_verdict() {
    let survey = Survey::take(120, |random, notes| {
        let mut trial = if random.u8(..5) == 0 {
            let (text, settings) = timed(random);
            Trial::new(&text, &settings, TokenOrder::Fifo, ALL_CHECKS, notes)
        } else {
            untimed(random, notes).0
        };
        trial.tuning.exact_stores = pick(random, &[0, 0, 2, 6]);
        trial.tuning.widened_stores = pick(random, &[0, 4, usize::MAX, usize::MAX]);
        notes.model += &format!("\n{:?}", trial.tuning);
        agree(&trial, Doubt::IsCounted, notes);
    });
    survey.assert_both_verdicts(10, &["deadlock-free", "can-finish", "no-dead-transitions", "terminates"]);
    survey.assert_unknown_at_most(20);
}
