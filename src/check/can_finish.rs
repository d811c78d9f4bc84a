//! `can-finish`: a completion can be reached from every state.

use super::replay::Run;
use super::{Answer, Decision, Setback, Subject, Survey, stuck};
use crate::model::GoalKind;
use crate::net::{Path, Watch};
use crate::report::Evidence;
use crate::space::{Lasso, Purpose};
use crate::words;

pub fn decide(survey: &Survey) -> Decision {
    let (subject, space) = (survey.subject, &survey.space);
    let doomed = space
        .matching_endings(&subject.goal.completion())
        .and_then(|completions| space.first_cut_off_from(completions));
    let evidence = match doomed {
        Ok(Some(position)) => explain(subject, survey.path_to(position)?)?,
        // Without the means to find where it went wrong, a deadlock still shows that it did.
        _ if let Some(run) = survey.run_to(&subject.goal.deadlock())? => ending_in_deadlock(subject, run, None),
        Ok(None) => return survey.none_found(),
        Err(limit) => return Err(limit.into()),
    };
    Ok(Answer::Violated(vec![evidence]))
}

/// Continues the path to a doomed state into a deadlock, or else a loop with no exit.
fn explain(subject: Subject, prefix: Path) -> Result<Evidence, Setback> {
    let (deadlock, steps) = (subject.goal.deadlock(), prefix.hops.len());
    let watches = vec![Watch { query: deadlock.clone(), keep: 1 }];
    let rest = subject.survey(&[subject.engine.net.end_of(&prefix)], watches, Purpose::Check, |_, findings| {
        findings.sightings[0].count > 0
    });
    let joined = |rest: Path| Path { start: prefix.start.clone(), hops: [&prefix.hops[..], &rest.hops].concat() };
    if let Some(witness) = rest.sightings(&deadlock).witnesses.first() {
        let run = subject.replay_to(&joined(rest.space.path_to(witness)?), &deadlock)?;
        return Ok(ending_in_deadlock(subject, run, Some(steps)));
    }
    let trap = rest.space.graph().ok().filter(|_| rest.space.is_complete()).and_then(|(graph, components)| {
        let is_bottom = components.bottoms(graph);
        rest.space.lasso_through((0..graph.len()).find(|&node| is_bottom[components.of_node(node)])?).ok()
    });
    match trap {
        Some(Lasso { path, loop_from }) => {
            let lasso = Lasso { path: joined(path), loop_from: steps + loop_from };
            Ok(ending_in_loop(subject, subject.replay_cycle(&lasso)?, &lasso, steps))
        }
        None => {
            let run = subject.replay(&prefix)?;
            let message = headline(&run, steps);
            Ok(run.into_evidence(Evidence { point_of_no_return: Some(steps), ..Evidence::new(message) }))
        }
    }
}

fn headline(run: &Run, steps: usize) -> String {
    if steps == 0 {
        "no run ever finishes".into()
    } else {
        format!("after {} the workflow can no longer finish", run.name_step(steps))
    }
}

pub fn ending_in_deadlock(subject: Subject, run: Run, point_of_no_return: Option<usize>) -> Evidence {
    let mut evidence = Evidence { point_of_no_return, ..stuck::explain(subject, &run.end) };
    if let Some(steps) = point_of_no_return {
        evidence.notes.insert(0, std::mem::replace(&mut evidence.message, headline(&run, steps)));
    }
    run.into_evidence(evidence)
}

pub fn ending_in_loop(subject: Subject, run: Run, lasso: &Lasso, steps: usize) -> Evidence {
    let transitions = super::terminates::transitions_in_loop(subject, lasso);
    let names = words::names(transitions.iter().map(|transition| transition.name()));
    let mut evidence = Evidence::new(format!("{}: it goes round {names} with no way out", headline(&run, steps)));
    transitions.first().into_iter().for_each(|first| evidence.label(&first.span, "the loop begins here"));
    let help = match subject.goal.kind {
        GoalKind::Cyclic => "this net has no final place; name one with `--final`, or check `live` instead",
        _ => "add a transition that leaves the loop, or keep the run from entering it",
    };
    run.into_evidence(Evidence {
        loop_from: Some(lasso.loop_from),
        point_of_no_return: Some(steps),
        ..evidence.with_help(help)
    })
}
