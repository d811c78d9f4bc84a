//! The engines for short periods, each alone, against the explorer that counts ticks.

use std::time::Duration;

use fastrand::Rng;
use gwcheck::internals::modules::engines::{Board, Engine, INQUIRE, Polling, Reminders};
use gwcheck::internals::modules::explain::Subject;
use gwcheck::internals::modules::options::TokenOrder;
use gwcheck::internals::modules::report::Verdict;

use super::structured::{Tally, assert_agrees, for_each_model};
use super::waits::{Flavour, Work, assert_common, assert_requirements_agree, verdict_on, workflow};
use super::{load, seeds};

/// Ample for these models, unless what is left of them is unbounded.
const TIME: Duration = Duration::from_millis(300);

fn slice<'a>(subject: Subject<'a>, board: &'a Board<'a>) {
    Reminders { subject, board, wants_times: true, inquire: INQUIRE }.resume(TIME);
}

/// Widens every loop that it can.
fn widen<'a>(subject: Subject<'a>, board: &'a Board<'a>) {
    Polling { subject, board, min_rounds: 1 }.resume(TIME);
}

fn tally_on(flavour: Flavour, quick: u64, work: Work) -> Tally {
    let mut tally = Tally::new();
    for seed in seeds(quick) {
        let text = workflow(&mut Rng::with_seed(seed), flavour);
        assert_agrees(&load(&text, TokenOrder::Fifo), &format!("seed {seed}\n{text}"), &mut tally, work);
        assert_requirements_agree(&text, TokenOrder::Fifo, seed, &mut tally, work);
    }
    tally
}

const CHECKS: [&str; 12] = [
    "deadlock-free Holds",
    "deadlock-free Violated",
    "can-finish Holds",
    "can-finish Violated",
    "bounded Holds",
    "safe Holds",
    "terminates Holds",
    "deadline Holds",
    "deadline Violated",
    "no-dead-transitions Holds",
    "no-dead-transitions Violated",
    "exact",
];

#[test]
fn slicing_agrees_with_ticks_on_workflows_with_reminders() {
    let tally = tally_on(Flavour::Reminders, 500, &slice);
    let requirements = ["before", "at most", "leads to", "within", "LTL", "invariant"];
    let requirements = requirements.map(|kind| ["Holds", "Violated"].map(|verdict| format!("{kind} {verdict}")));
    assert_common(&tally, &Vec::from_iter(requirements.iter().flatten().map(String::as_str).chain(CHECKS)));
}

#[test]
fn widening_agrees_with_ticks_on_workflows_that_poll() {
    let tally = tally_on(Flavour::Polling, 300, &widen);
    assert_common(&tally, &[&CHECKS[..], &["within Holds", "within Violated", "invariant Holds"]].concat());
}

#[test]
fn both_agree_with_ticks_on_structured_workflows() {
    let (mut sliced, mut widened) = (Tally::new(), Tally::new());
    for_each_model(400, |model, context| {
        assert_agrees(model, context, &mut sliced, slice);
        assert_agrees(model, context, &mut widened, widen);
    });
    [sliced, widened].iter().for_each(|tally| assert_common(tally, &["exact", "can-finish Holds"]));
}

/// The explorer that counts ticks gives up on unbounded models, so these are worked out by hand.
#[test]
fn a_tail_is_bounded_only_if_it_keeps_up_or_the_wait_ends() {
    let places = ["start*", "end", "mail", "printer*"];
    let bounded = |rest: &[&str]| {
        let transitions = [&["<start >end event:paid", "=start >mail after:PT1S"], rest].concat();
        [&slice as Work, &widen].map(|work| verdict_on(&places, &transitions, "bounded", work))
    };
    assert_eq!(bounded(&["<mail duration:PT5S"]), [Verdict::Holds; 2]);
    assert_eq!(bounded(&["<start >end after:PT9S"])[0], Verdict::Holds);
    assert_eq!(bounded(&[]), [Verdict::Unknown; 2]);
    assert_eq!(bounded(&["<mail duration:PT0S.."]), [Verdict::Unknown; 2]);
    assert_eq!(bounded(&["<mail after:PT2S"]), [Verdict::Unknown; 2]);
    assert_eq!(bounded(&["<mail <printer >printer duration:PT2S"]), [Verdict::Unknown; 2]);
    assert_eq!(bounded(&["<mail <printer >printer duration:PT1S"]), [Verdict::Unknown, Verdict::Holds]);
}

#[test]
fn a_tail_is_not_sure_to_fire_where_the_clock_stops() {
    let places = ["start*", "end", "spin", "mail", "sent"];
    let tail = ["=start >mail after:PT1S", "<mail >sent duration:PT5S", "<sent"];
    let fires = |rest: &[&str]| verdict_on(&places, &[&tail, rest].concat(), "no-dead-transitions", &slice);
    assert_eq!(fires(&["<start >end after:PT2S"]), Verdict::Holds);
    assert_eq!(fires(&["<start >spin after:PT2S", "<spin >spin"]), Verdict::Unknown);
}
