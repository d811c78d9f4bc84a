//! `can-finish`: a completion can be reached from every state.

use crate::check::{Answer, Decision, Inconclusive, Subject, Survey};
use crate::explain::{Run, stuck};
use crate::model::GoalKind;
use crate::net::Path;
use crate::net::packed::Watch;
use crate::report::Evidence;
use crate::space::{Lasso, Purpose};
use crate::words;

pub fn decide(survey: &Survey) -> Decision {
    let (subject, space) = (survey.subject, &survey.space);
    let doomed = space
        .matching_endings(&subject.goal.completion())
        .and_then(|completions| space.first_cut_off_from(completions));
    let evidence = match doomed {
        Ok(Some(spot)) => explain(subject, &space.path_to_spot(&spot)?)?,
        // Without the means to find where it went wrong, a deadlock still shows that it did.
        _ if let Some(run) = survey.run_to(&subject.goal.deadlock())? => ending_in_deadlock(subject, run, None),
        Ok(None) => return survey.none_found(),
        Err(limit) => return Err(limit.into()),
    };
    Ok(Answer::Violated(vec![evidence]))
}

/// Continues the path to a doomed state into a deadlock, or else a loop with no exit.
fn explain(subject: Subject, prefix: &Path) -> Result<Evidence, Inconclusive> {
    let (net, deadlock, doomed) = (subject.explorer.net, subject.goal.deadlock(), subject.replay(prefix)?);
    let point = Point::after(&doomed);
    let watches = vec![Watch { query: deadlock.clone(), keep: 1 }];
    let rest = subject
        .survey(&[net.resume(prefix)], watches, Purpose::Check, |_, glance| glance.observations.sightings[0].count > 0);
    if let Some(witness) = rest.sightings(&deadlock).witnesses.first() {
        let run = subject.replay_to(&net.join(prefix, &rest.space.path_to(witness)?), &deadlock)?;
        return Ok(ending_in_deadlock(subject, run, Some(point)));
    }
    let trap = rest.space.graph().ok().filter(|_| rest.space.is_complete()).and_then(|(graph, components)| {
        let is_bottom = components.bottoms(graph);
        rest.space.lasso_through((0..graph.len()).find(|&node| is_bottom[components.of_node(node)])?).ok()
    });
    match trap {
        Some(Lasso { path, loop_from }) => {
            let lasso = Lasso { path: net.join(prefix, &path), loop_from: prefix.hops.len() + loop_from };
            Ok(ending_in_loop(subject, subject.replay_cycle(&lasso)?, &lasso, point))
        }
        None => Ok(without_sequel(doomed)),
    }
}

/// Where a run loses its last chance to finish.
pub struct Point {
    steps: usize,
    headline: String,
}

impl Point {
    pub fn after(run: &Run) -> Self {
        let headline = |moment| format!("{moment} the workflow can no longer finish");
        let from_the_start = || format!("{}no run ever finishes", premise(run));
        Self { steps: run.steps.len(), headline: run.moment().map_or_else(from_the_start, headline) }
    }
}

/// "given amount = 4, ": what is true from the start of one run need not be true for other inputs.
pub fn premise(run: &Run) -> String {
    if run.inputs.is_empty() {
        return String::new();
    }
    let values = |values: &[String]| words::list(values.iter().map(|value| words::value(value)), "and");
    let inputs = run.inputs.iter().map(|(place, chosen)| format!("{place} = {}", values(chosen)));
    format!("given {}, ", words::list(inputs, "and"))
}

pub fn without_sequel(doomed: Run) -> Evidence {
    let point = Point::after(&doomed);
    doomed.into_evidence(Evidence { point_of_no_return: Some(point.steps), ..Evidence::new(point.headline) })
}

pub fn ending_in_deadlock(subject: Subject, run: Run, point: Option<Point>) -> Evidence {
    let mut evidence = stuck::explain(subject, &run.end);
    if let Some(point) = point {
        evidence.point_of_no_return = Some(point.steps);
        evidence.notes.insert(0, std::mem::replace(&mut evidence.message, point.headline));
    }
    run.into_evidence(evidence)
}

pub fn ending_in_loop(subject: Subject, run: Run, lasso: &Lasso, point: Point) -> Evidence {
    let transitions = super::terminates::transitions_in_loop(subject, lasso);
    let names = words::names(transitions.iter().map(|transition| transition.name()));
    let mut evidence = Evidence::new(format!("{}: it goes round {names} with no way out", point.headline));
    transitions.first().into_iter().for_each(|first| evidence.label(&first.span, "the loop begins here"));
    let help = match subject.goal.kind {
        GoalKind::Cyclic => "this net has no final place; name one with `--final`, or check `live` instead",
        _ => "add a transition that leaves the loop, or keep the run from entering it",
    };
    let loop_from = Some(run.loop_from);
    run.into_evidence(Evidence { loop_from, point_of_no_return: Some(point.steps), ..evidence.with_help(help) })
}
