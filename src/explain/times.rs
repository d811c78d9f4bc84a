//! The fastest and the slowest run, or why a run can take any time.

use super::{Inconclusive, Run, Subject, loops};
use crate::model::{Trigger, in_seconds};
use crate::net::timed::{Finish, Timed};
use crate::report::{Evidence, Times};
use crate::space::timed::arrivals::Objective;
use crate::space::{Ending, Extreme, Lasso, Space};
use crate::words;

/// `None` unless the model states times and all its states are known. The search must have watched for deadlocks.
pub fn extremes(subject: Subject, space: &Space) -> Result<Option<Times>, Inconclusive> {
    let Some(timed) = subject.net().timed().filter(|_| subject.model.states_time() && space.is_complete()) else {
        return Ok(None);
    };
    let (zones, completions) = (space.zone_graph(timed)?, space.matching_endings(&subject.goal.completion())?);
    let find = |objective, superlative| {
        let found = zones.extreme(objective, space.starts()?, &completions)?;
        found.map(|found| explain(subject, space, timed, &found, superlative)).transpose()
    };
    let (min_seconds, fastest) = find(Objective::Fastest, "fastest")?.unzip();
    let deadlock = subject.goal.deadlock();
    let (max_seconds, slowest) = match space.run_to(&deadlock)? {
        Some(path) => (None, subject.replay_to(&path, &deadlock)?.into_evidence(Evidence::new("a run can get stuck"))),
        None => find(Objective::Slowest, "slowest")?.unwrap_or((None, Evidence::new("no run finishes"))),
    };
    Ok(Some(Times { min_seconds: min_seconds.flatten(), max_seconds, fastest, slowest }))
}

fn explain(
    subject: Subject,
    space: &Space,
    timed: Timed,
    extreme: &Extreme,
    superlative: &str,
) -> Result<(Option<f64>, Evidence), Inconclusive> {
    let mut path = space.path_to_position(extreme.start)?;
    path.hops = space.hops_along(&extreme.edges)?;
    if extreme.kind != Ending::Wait {
        // The slowest run must spend its time before its last step, not wait after it.
        let finish = if extreme.kind == Ending::Completion { Finish::WithLastStep } else { Finish::AfterAnyWait };
        let schedule = timed.schedule_ending_at(&path, extreme.time, finish);
        path.schedule = Some(schedule.ok_or(Inconclusive::Replay)?);
    }
    Ok(match extreme.kind {
        Ending::Completion => {
            let (run, seconds) = (subject.replay_to(&path, &subject.goal.completion())?, in_seconds(extreme.time));
            if run.now != extreme.time {
                return Err(Inconclusive::Replay);
            }
            let message = format!("the {superlative} run takes {}", words::duration(seconds));
            (Some(seconds), run.into_timed_evidence(message))
        }
        Ending::Wait => (None, endless_wait(subject, subject.replay(&path)?)?),
        Ending::Loop(loop_from) => (None, endless_loop(subject, &Lasso { path, loop_from })?),
    })
}

pub fn endless_wait(subject: Subject, run: Run) -> Result<Evidence, Inconclusive> {
    if subject.interpreter.longest_wait(&run.end).is_some() {
        return Err(Inconclusive::Replay);
    }
    let evidence = what_is_awaited(subject, &run);
    Ok(run.into_evidence(evidence))
}

pub fn what_is_awaited(Subject { model, interpreter, .. }: Subject, run: &Run) -> Evidence {
    let listener = model.transitions.iter_enumerated().find_map(|(id, transition)| match &transition.timing.trigger {
        Some((Trigger::Event(name), span)) if interpreter.is_enabled(&run.end, id) => Some((transition, name, span)),
        _ => None,
    });
    let changeable =
        model.places.iter().zip(&run.end.places).find(|(place, tokens)| !place.values.is_empty() && !tokens.is_empty());
    let (message, span, help) =
        match (run.end.running.keys().next().map(|&id| &model.transitions[id]), listener, changeable) {
            (Some(operation), ..) => (
                format!("`{}` may take any time", operation.name()),
                &operation.span,
                "state an upper bound in its `check.duration`",
            ),
            (_, Some((transition, name, span)), _) => (
                format!("`{}` waits for the event `{name}`, which may never come", transition.name()),
                span,
                "add a transition with `check.after` that takes the same token",
            ),
            (.., Some((place, _))) => (
                format!("the workflow waits for `{}` to change, which may never happen", place.name()),
                &place.span,
                "add a transition with `check.after` that gives up",
            ),
            _ => return Evidence::new("the workflow can wait for ever"),
        };
    let mut evidence = Evidence::new(message).with_help(help);
    evidence.label(span, "nothing limits this wait");
    evidence
}

fn endless_loop(subject: Subject, lasso: &Lasso) -> Result<Evidence, Inconclusive> {
    let run = subject.replay_cycle(lasso)?;
    let transitions = loops::transitions(subject, lasso);
    let Some(first) = transitions.first() else {
        let evidence = Evidence { loop_from: Some(run.loop_from), ..what_is_awaited(subject, &run) };
        return Ok(run.into_evidence(evidence));
    };
    let mut evidence = Evidence::new(format!(
        "a run can go round {} any number of times",
        words::names(transitions.iter().map(|transition| transition.name()))
    ));
    evidence.label(&first.span, "each round takes time");
    evidence.loop_from = Some(run.loop_from);
    Ok(run.into_evidence(evidence.with_help("count the rounds in a token, or cut the loop off with `check.after`")))
}
