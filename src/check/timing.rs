//! What the report says about time once the verdicts are in.

use crate::budget::Budget;
use crate::explain::stopped;
use crate::explain::timeline::timeline;
use crate::model::{Model, in_seconds};
use crate::options::Check;
use crate::properties::deadline::missed_because;
use crate::report::{Evidence, ModelReport, TimeBounds, Verdict};
use crate::words;

/// For so few steps a timeline takes milliseconds, so it may use the margin: a search often takes all the time.
pub const SHORT_RUN: usize = 10_000;

/// For a missed deadline and for the slowest run. This comes last, so it is the first to be left out.
pub fn add_timelines(model: &Model, budget: &Budget, report: &mut ModelReport) {
    show_slowest_as_late(model, report);
    let deadline = report.checks.iter_mut().filter(|check| check.name == Check::Deadline.name());
    let runs = deadline
        .map(|check| &mut check.evidence)
        .chain(report.times.iter_mut().map(|times| &mut times.slowest))
        .chain(report.time_bounds.iter_mut().flat_map(|bounds| &mut bounds.slowest));
    for run in runs {
        let is_short = run.trace.as_ref().is_none_or(|steps| steps.len() <= SHORT_RUN);
        let work = || timeline(model, run).map(Box::new);
        match if is_short { budget.required(work) } else { budget.optional(work) } {
            Ok(timeline) => run.timeline = timeline,
            Err(limit) => {
                report.diagnostics.push(stopped::gave_way("the critical path and the waits", budget, limit));
                break;
            }
        }
    }
    report.checks.iter_mut().for_each(|check| advise(&mut check.evidence));
}

/// The search for a late run ends at the first, but an author has to mend the worst.
fn show_slowest_as_late(model: &Model, report: &mut ModelReport) {
    let (Some((limit, _)), Some(slowest)) = (&model.deadline, report.slowest().cloned()) else { return };
    let Some(check) = report.checks.iter_mut().find(|check| check.name == Check::Deadline.name()) else { return };
    let late = &mut check.evidence;
    if late.run_seconds.is_some() && slowest.run_seconds > late.run_seconds {
        late.message = missed_because(*limit, &slowest.message);
        (late.inputs, late.trace, late.run_seconds) = (slowest.inputs, slowest.trace, slowest.run_seconds);
    }
}

/// Says how much a late run is over, and names the resource that holds it up most.
fn advise(late: &mut Evidence) {
    let Evidence { timeline: Some(timeline), help: Some(help), .. } = late else { return };
    let Some(deadline) = timeline.deadline_seconds else { return };
    let remedy = timeline.queues().first().and_then(|queue| queue.remedy());
    let remedy = remedy.map_or(String::new(), |remedy| format!("{remedy}, "));
    *help = format!("this run is {} over; {remedy}{help}", words::duration(timeline.seconds() - deadline));
}

/// Says how far each side has come, for a deadline that no run found misses and no bound proved meets.
pub fn explain_gap(model: &Model, report: &mut ModelReport) {
    let deadline = report.checks.iter_mut().find(|check| check.name == Check::Deadline.name());
    let (Some(check), Some((limit, span)), Some(bounds)) = (deadline, &model.deadline, &report.time_bounds) else {
        return;
    };
    let TimeBounds { slowest_found_seconds: Some(found), at_most_seconds: proved, .. } = *bounds else { return };
    let limit = in_seconds(*limit);
    if check.verdict != Verdict::Unknown || found > limit || proved.is_some_and(|proved| proved <= limit) {
        return;
    }
    let (evidence, [limit, found]) = (&mut check.evidence, [limit, found].map(words::duration));
    let reason = std::mem::take(&mut evidence.message);
    evidence.label(span, "the deadline");
    let Some(proved) = proved.map(words::duration) else {
        evidence.message = format!("the slowest run found takes {found}, but no bound was proved: {reason}");
        return;
    };
    evidence.message =
        format!("the deadline of {limit} lies between the slowest run found, {found}, and the bound proved, {proved}");
    evidence.notes.insert(0, format!("the gap stays open because {reason}"));
    let otherwise = evidence.help.take().map_or(String::new(), |help| format!("; or {help}"));
    evidence.help = Some(format!("allow {proved}, or shorten the work until the bound meets the deadline{otherwise}"));
}
