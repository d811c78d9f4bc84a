//! Gives each call of a sub-workflow the times of that workflow.
//!
//! Where those are only known to lie between runs found and bounds proved, the caller is decided twice:
//! with the wide intervals that are proved, which allow every real run, and with the narrow ones that
//! were found, which allow only real runs. A verdict counts if it carries over from its side.

mod assumptions;
mod known;
mod sides;

use hashbrown::HashMap;

use self::assumptions::assumptions;
pub use self::known::{CallTime, KnownTime};
use self::sides::Sides;
use super::{check, check_by, inquire_here, timing};
use crate::budget::Budget;
use crate::dataflow::Sight;
use crate::engines::{Brief, inquire};
use crate::model::{Duration, Model};
use crate::options::{Check, Fairness, Options};
use crate::report::{ModelReport, Verdict};
use crate::search::Tuning;
use crate::space::Purpose;

pub fn check_with_calls(
    model: &Model,
    calls: &[CallTime],
    options: &Options,
    tuning: Tuning,
    budget: &Budget,
) -> ModelReport {
    let calls = Vec::from_iter(calls.iter().map(|call| CallTime { time: call.time.rounded(), ..call.clone() }));
    let wide = with_durations(model, calls.iter().map(|call| (call, call.time.proved)));
    let mut report = if calls.iter().all(|call| call.time.is_exact()) {
        check(&wide, options, Sight::Conditions, tuning, budget)
    } else {
        check_both_sides(&wide, &calls, options, tuning, budget)
    };
    report.diagnostics.extend(assumptions(model, &calls));
    report
}

fn with_durations<'c>(model: &Model, durations: impl IntoIterator<Item = (&'c CallTime, Duration)>) -> Model {
    let by_id: HashMap<&str, Duration> = durations.into_iter().map(|(call, it)| (&*call.transition, it)).collect();
    let mut model = model.clone();
    for transition in &mut model.transitions {
        if let Some(&duration) = by_id.get(transition.id.as_str()) {
            transition.timing.duration = Some(duration);
        }
    }
    model
}

fn check_both_sides(
    wide: &Model,
    calls: &[CallTime],
    options: &Options,
    tuning: Tuning,
    budget: &Budget,
) -> ModelReport {
    let mut claims = Vec::new();
    let mut decide = |model: &Model, budget: &Budget| {
        check_by(model, options, Sight::Conditions, tuning, budget, |subject, questions, report| {
            // A later search gets only what is still open.
            if claims.is_empty() {
                claims = questions.iter().map(|question| question.claim()).collect();
            }
            inquire_here(subject, questions, options, report)
        })
    };
    let always_ends = always_ends(wide, options, tuning, &budget.fraction(4));
    let found: Option<Vec<_>> = calls.iter().map(|call| Some((call, call.time.found?))).collect();
    let of_wide = decide(wide, &budget.fraction(if found.is_some() { 2 } else { 1 }));
    let of_narrow = found.map(|found| decide(&with_durations(wide, found), budget));
    let sides = Sides { model: wide, calls, claims: &claims, wide: &of_wide, narrow: of_narrow.as_ref(), always_ends };
    let mut report = of_narrow.as_ref().unwrap_or(&of_wide).clone();
    report.checks = (0..of_wide.checks.len()).map(|index| sides.check(index)).collect();
    (report.times, report.time_bounds, report.complete) = (sides.exact_times(), None, false);
    if report.times.is_none() {
        report.time_bounds = sides.time_bounds();
    }
    timing::explain_gap(wide, &mut report);
    report.settle_status(options.strict);
    report
}

/// Whether it is proved that no run takes steps for ever, fair or not.
fn always_ends(model: &Model, options: &Options, tuning: Tuning, budget: &Budget) -> bool {
    let (mut model, options) = (model.clone(), Options { checks: vec![Check::Terminates], ..options.clone() });
    (model.fairness, model.requirements, model.added_checks) = (Fairness::None, Vec::new(), Vec::new());
    let report = check_by(&model, &options, Sight::Conditions, tuning, budget, |subject, questions, _| {
        let brief = Brief { questions, purpose: Purpose::Check, reduce: options.reduce, wants_all_states: false };
        inquire(subject, &brief, Vec::new, |_| ())
    });
    report.checks[0].verdict == Verdict::Holds
}
