//! Every method of the portfolio, with and without reductions, against plain enumeration.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::time::timed_workflow;
use super::{budget, check_all, load, random, seeds};
use gwcheck::internals::ALL_CHECKS;
use gwcheck::internals::modules::check::with_subject;
use gwcheck::internals::modules::dataflow::Sight;
use gwcheck::internals::modules::engines::{Board, Census, Finding, Portfolio};
use gwcheck::internals::modules::explain::Subject;
use gwcheck::internals::modules::model::TransitionId;
use gwcheck::internals::modules::net::runs::{has_more_states_than, min_states};
use gwcheck::internals::modules::options::{Check, TokenOrder};
use gwcheck::internals::modules::properties::question;
use gwcheck::internals::modules::report::{ModelReport, Verdict};
use gwcheck::internals::modules::search::Tuning;
use gwcheck::internals::modules::space::Purpose;

const MAX_STATES: u64 = 1500;

/// How often each method gave each verdict.
type Tally = BTreeMap<(String, bool), usize>;

/// `dead` has the transitions that never fire, if all states are known.
fn compare(
    subject: Subject,
    expected: &ModelReport,
    dead: Option<&[TransitionId]>,
    checks: &[Check],
    method: (usize, bool),
    tally: &mut Tally,
) -> Result<(), String> {
    let questions: Vec<_> = checks.iter().map(|&check| question(check, subject)).collect();
    let questions: Vec<_> = questions.iter().map(Box::as_ref).collect();
    let board = Board::new(&questions, subject.net());
    Portfolio::new(subject.explorer, &board, Purpose::Check).try_only(method.0, method.1);
    for (index, check) in checks.iter().enumerate() {
        let Some(outcome) = board.outcome(index) else { continue };
        let (ruling, truth) =
            (outcome.ruling(questions[index], subject.budget()), expected.check(check.name()).unwrap());
        let names_the_dead = match (&outcome.finding, dead) {
            (Finding::Dead { groups: found, may_be_more: true }, Some(dead)) => {
                found.iter().all(|&id| dead.contains(&id.into()))
            }
            (Finding::Dead { groups: found, may_be_more: false }, Some(dead)) => found == dead,
            _ => true,
        };
        if ruling.verdict == Verdict::Unknown
            || ![Verdict::Unknown, ruling.verdict].contains(&truth.verdict)
            || !names_the_dead
        {
            return Err(format!(
                "{check} of {checks:?} by {}: {:?}, {}",
                ruling.method, ruling.verdict, ruling.evidence[0].message
            ));
        }
        *tally.entry((ruling.method.to_string(), ruling.verdict == Verdict::Holds)).or_default() += 1;
    }
    Ok(())
}

fn methods_agree(generate: impl Fn(&mut Rng) -> String, quick: u64) -> Tally {
    let mut tally = Tally::new();
    for seed in seeds(quick) {
        let mut random = Rng::with_seed(seed);
        let text = generate(&mut random);
        let order = if random.u8(..3) == 0 { TokenOrder::Any } else { TokenOrder::Fifo };
        let model = load(&text, order);
        let expected = check_all(&model, Sight::Conditions, Tuning::sequential(), MAX_STATES);
        let tuning = Tuning { small: if random.bool() { 0 } else { MAX_STATES }, ..Tuning::sequential() };
        with_subject(&model, Sight::Conditions, tuning, &budget(MAX_STATES), |subject| {
            let Ok(subject) = subject else { return };
            let least = min_states(subject.explorer.net);
            assert!(
                !expected.complete || !has_more_states_than(subject.explorer.net, expected.states),
                "seed {seed}\n{text}"
            );
            assert!(!expected.complete || least <= expected.states as f64, "seed {seed}\n{text}");
            let net = subject.explorer.net;
            let census = Census::take(subject);
            let dead = census.shortfall.is_none().then(|| net.unfired(&census.observations).collect::<Vec<_>>());
            // Fewer claims allow more reductions, so each is tried alone, and some together.
            let some: Vec<Check> = ALL_CHECKS.iter().copied().filter(|_| random.bool()).collect();
            let alone = ALL_CHECKS.chunks(1).map(|checks| (checks, true));
            for (checks, reduces) in alone.chain([(&some[..], true), (ALL_CHECKS, false)]) {
                for method in 0..4 {
                    let agreement = compare(subject, &expected, dead.as_deref(), checks, (method, reduces), &mut tally);
                    agreement.unwrap_or_else(|error| panic!("{error}\nseed {seed}, {order:?}\n{text}"));
                }
            }
        });
    }
    tally
}

#[track_caller]
fn assert_used(tally: &Tally, methods: &[(&str, bool)]) {
    for &(method, holds) in methods {
        assert!(tally.contains_key(&(method.into(), holds)), "{method} is not among {tally:#?}");
    }
}

#[test]
fn every_method_agrees_with_enumeration_on_plain_nets() {
    let used = [("the state equation", true), ("invariants", true), ("siphons", false), ("guided search", false)];
    assert_used(&methods_agree(random::net, 300), &used);
}

#[test]
fn every_method_agrees_with_enumeration_on_process_models() {
    let used = [
        ("reduction and enumeration", true),
        ("reduction and enumeration", false),
        ("reduction and a random walk", false),
    ];
    assert_used(&methods_agree(random::structured, 300), &used);
}

#[test]
fn every_method_agrees_with_enumeration_on_state_machines() {
    assert_used(&methods_agree(random::machines, 60), &[("stubborn sets", true), ("stubborn sets", false)]);
}

#[test]
fn every_method_agrees_with_enumeration_on_workflows_with_data() {
    let tally = methods_agree(|random| random::workflow(random, &random::ARITHMETIC), 300);
    assert_used(&tally, &[("reduction and enumeration", true), ("stubborn sets", true)]);
}

#[test]
fn every_method_agrees_with_enumeration_on_workflows_with_events() {
    assert_used(&methods_agree(timed_workflow, 100), &[("invariants", true), ("a random walk", false)]);
}
