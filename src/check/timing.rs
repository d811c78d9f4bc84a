//! What the report says about time once the verdicts are in.

use crate::budget::Budget;
use crate::explain::stopped;
use crate::explain::timeline::timeline;
use crate::model::{Model, in_seconds};
use crate::options::Check;
use crate::report::{Evidence, ModelReport, TimeBounds, Verdict};
use crate::words;

/// For a missed deadline and for the slowest run. This comes last, so it is the first to be left out.
/// It costs far less than a replay, so it may use the margin: a search often takes all the time.
pub fn add_timelines(model: &Model, budget: &Budget, report: &mut ModelReport) {
    let deadline = report.checks.iter_mut().filter(|check| check.name == Check::Deadline.name());
    let runs = deadline
        .map(|check| &mut check.evidence)
        .chain(report.times.iter_mut().map(|times| &mut times.slowest))
        .chain(report.time_bounds.iter_mut().flat_map(|bounds| &mut bounds.slowest));
    let added = budget.required(|| runs.for_each(|run| run.timeline = timeline(model, run).map(Box::new)));
    if let Err(limit) = added {
        report.diagnostics.push(stopped::gave_way("the critical path and the waits", budget, limit));
    }
    for check in report.checks.iter_mut().filter(|check| check.verdict == Verdict::Violated) {
        let Evidence { timeline: Some(timeline), help: Some(help), .. } = &mut check.evidence else { continue };
        if let Some(remedy) = timeline.queues().first().and_then(|queue| queue.remedy()) {
            *help = format!("{remedy}, {help}");
        }
    }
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
