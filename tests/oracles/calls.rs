//! A caller that knows only bounds on the times of its calls, against ticks on the model with the true times.

use std::collections::BTreeMap;

use fastrand::Rng;
use gwcheck::internals::ALL_CHECKS;
use gwcheck::internals::modules::check::calls::{CallTime, KnownTime, check_with_calls};
use gwcheck::internals::modules::check::check;
use gwcheck::internals::modules::dataflow::Sight;
use gwcheck::internals::modules::model::{Duration, Model, SECOND, from_seconds};
use gwcheck::internals::modules::options::{Check, Fairness, TokenOrder};
use gwcheck::internals::modules::report::Verdict;
use gwcheck::internals::modules::search::Tuning;

use super::naive::Naive;
use super::timed::for_each_model;
use super::{budget, by_enumeration, load, load_with, stating};

/// Ticks decide no formulas, so these are held to the enumeration of the true model.
const FORMULAS: &str = "[formulas]
    reached = 'EF deadlock'
    avoided = 'AG tokens(p1) + tokens(p0) <= 1'
    branching = 'AG EF finished'
    linear = 'F finished'
    timely = 'p0 leads to p1 within PT6S'";

/// Bounds around the true times, and runs found between them.
fn blurred(truth: Duration, random: &mut Rng) -> KnownTime {
    let mut slack = || random.i64(0..3) * SECOND;
    let proved = Duration { least: (truth.least - slack()).max(0), most: truth.most.map(|most| most + slack()) };
    let least = (truth.least + slack()).min(truth.most.unwrap_or(i64::MAX));
    let most = truth.most.map_or(least + slack(), |most| (most - slack()).max(least));
    match random.u8(0..10) {
        0 => KnownTime { proved, found: None },
        1 => KnownTime { proved: Duration { most: None, ..proved }, found: Some(truth) },
        _ => KnownTime { proved, found: Some(Duration { least, most: Some(most) }) },
    }
}

/// Takes some stated durations out of the model.
fn as_calls(model: &mut Model, random: &mut Rng) -> Vec<CallTime> {
    let mut calls = Vec::new();
    for transition in model.transitions.iter_mut().filter(|transition| transition.is_operation()) {
        if let Some(truth) = transition.timing.duration.take_if(|_| random.bool()) {
            let time = blurred(truth, random);
            calls.push(CallTime { transition: transition.id.clone(), file: "child".into(), time });
        }
    }
    calls
}

#[test]
fn bounds_on_the_times_of_calls_give_no_wrong_verdict_or_time() {
    let (mut tally, mut random) = (BTreeMap::<String, usize>::new(), Rng::with_seed(0));
    for_each_model(300, |plain, context| {
        let settings = stating([Fairness::None, Fairness::Weak][random.usize(0..2)]) + FORMULAS;
        let truth = &load_with(context.split_once('\n').unwrap().1, &settings, plain.token_order);
        let mut model = truth.clone();
        let calls = as_calls(&mut model, &mut random);
        let Some(naive) = Naive::with_ticks(truth, SECOND, 500).filter(|_| !calls.is_empty()) else { return };
        let report = check_with_calls(&model, &calls, &by_enumeration(ALL_CHECKS), Tuning::sequential(), &budget(1000));
        let context = format!("{context}\n{calls:?}");
        for (&check, found) in ALL_CHECKS.iter().zip(&report.checks) {
            let wrong = if naive.violation(check).is_some() { Verdict::Holds } else { Verdict::Violated };
            assert_ne!(found.verdict, wrong, "{check}: {}\n{context}", found.evidence.message);
            *tally.entry(format!("{check} {:?}", found.verdict)).or_default() += 1;
        }
        let exact =
            check(truth, &by_enumeration(&[Check::Safe]), Sight::Conditions, Tuning::sequential(), &budget(1000));
        for (found, exact) in report.checks[ALL_CHECKS.len()..].iter().zip(&exact.checks[1..]) {
            let is_open = [found, exact].iter().any(|check| check.verdict == Verdict::Unknown);
            assert!(is_open || found.verdict == exact.verdict, "{}\n{context}", found.name);
        }
        let (least, most) = naive.times();
        if let Some(times) = report.times {
            let reported = (times.min_seconds.map(from_seconds), times.max_seconds.map(from_seconds));
            assert_eq!(reported, (least, most), "{context}");
            *tally.entry("exact".into()).or_default() += 1;
        }
        if let Some(bounds) = report.time_bounds {
            let or_never = |seconds: Option<f64>| seconds.map_or(i64::MAX, from_seconds);
            let (least, most) = (least.unwrap_or(i64::MAX), most.unwrap_or(i64::MAX));
            assert!(from_seconds(bounds.at_least_seconds) <= least, "{context}");
            assert!(least <= or_never(bounds.fastest_found_seconds), "{context}");
            assert!(bounds.slowest_found_seconds.map_or(0, from_seconds) <= most, "{context}");
            assert!(most <= or_never(bounds.at_most_seconds), "{context}");
            *tally.entry("bounded".into()).or_default() += 1;
        }
    });
    println!("{tally:#?}");
    let deadlines = ["deadline Holds", "deadline Violated", "deadline Unknown"];
    for kind in deadlines.into_iter().chain(["can-finish Holds", "can-finish Violated", "exact", "bounded"]) {
        assert!(tally.get(kind) > Some(&5), "{kind} is rare: {tally:#?}");
    }
}

#[test]
fn a_loop_that_stops_the_clock_is_not_left_by_a_call_that_is_quicker_than_any_run_found() {
    let text = "<workflow><property name='check.deadline'>PT9S</property>
        <place ID='a'><token><control>true</control></token></place><place ID='b'/><place ID='end'/>
        <place ID='busy'><token><control>true</control></token></place>
        <transition ID='call'><operation/><inputPlace placeID='a'/><outputPlace placeID='b'/></transition>
        <transition ID='spin'><inputPlace placeID='busy'/><outputPlace placeID='busy'/></transition>
        <transition ID='leave'><inputPlace placeID='busy'/><inputPlace placeID='b'/><outputPlace placeID='end'/></transition>
        </workflow>";
    let (model, options) = (load(text, TokenOrder::Fifo), by_enumeration(&[Check::CanFinish, Check::Deadline]));
    let [instant, slow] = [0, SECOND].map(|least| Duration { least, most: Some(SECOND) });
    let verdicts = |proved, found| {
        let time = KnownTime { proved, found: Some(found) };
        let calls = [CallTime { transition: "call".into(), file: "child".into(), time }];
        let report = check_with_calls(&model, &calls, &options, Tuning::sequential(), &budget(1000));
        Vec::from_iter(report.checks.iter().map(|check| check.verdict))
    };
    assert_eq!(verdicts(slow, slow), [Verdict::Violated; 2]);
    assert_eq!(verdicts(instant, slow), [Verdict::Unknown; 2]);
}
