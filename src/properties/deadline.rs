//! `deadline`, and the fastest and the slowest completion.

use super::{can_finish, terminates};
use crate::check::{Answer, Decision, Inconclusive, Subject, Survey};
use crate::explain::Run;
use crate::model::{Model, Trigger, in_seconds};
use crate::net::timed::Timed;
use crate::report::{Evidence, Times};
use crate::space::{Ending, Extreme, Lasso};
use crate::words;

/// Holds exactly when every state can finish, and the slowest completion is in time: a run that
/// cannot finish either deadlocks, stops time, or lets all of it pass.
pub fn decide(survey: &Survey) -> Decision {
    let model = survey.subject.model;
    let Some((deadline, _)) = model.deadline else {
        return Ok(Answer::Unanswerable(
            Evidence::new("no deadline is stated")
                .with_help("give the workflow the property `check.deadline`, such as `PT2H`"),
        ));
    };
    Ok(match can_finish::decide(survey)? {
        Answer::Holds => match survey.times()? {
            Some(times) if times.max_seconds.is_some_and(|most| most <= in_seconds(deadline)) => Answer::Holds,
            Some(times) => Answer::Violated(vec![too_slow(model, times.slowest.clone())]),
            None => Answer::Open,
        },
        other => unless_finished(model, other),
    })
}

/// What a violation of `can-finish` means for the deadline.
pub fn unless_finished(model: &Model, can_finish: Answer) -> Answer {
    let Answer::Violated(mut evidence) = can_finish else { return can_finish };
    Answer::Violated(vec![missed(model, evidence.remove(0))])
}

fn missed(model: &Model, evidence: Evidence) -> Evidence {
    let allowed = words::duration(in_seconds(model.deadline.as_ref().map_or(0, |deadline| deadline.0)));
    Evidence { message: format!("the deadline of {allowed} can be missed: {}", evidence.message), ..evidence }
}

fn too_slow(model: &Model, evidence: Evidence) -> Evidence {
    let mut evidence = missed(model, evidence);
    model.deadline.iter().for_each(|(_, span)| evidence.label(span, "the deadline"));
    evidence.help.get_or_insert(
        "shorten the operations on this path, run them side by side, or cut them off with `check.after`".into(),
    );
    evidence
}

#[cfg(feature = "cluster")]
pub fn overrun(subject: Subject, run: Run) -> Result<Evidence, Inconclusive> {
    let is_late = subject.model.deadline.as_ref().is_some_and(|deadline| run.now > deadline.0);
    if !is_late || subject.interpreter.is_ending(&run.end) {
        return Err(Inconclusive::Replay);
    }
    let message = format!("a run can still be under way after {}", words::duration(in_seconds(run.now)));
    Ok(too_slow(subject.model, run.into_evidence(Evidence::new(message))))
}

/// `None` unless the model states times and all its states are known.
pub fn times(survey: &Survey) -> Result<Option<Times>, Inconclusive> {
    let (subject, space) = (survey.subject, &survey.space);
    let Some(timed) = subject.explorer.net.timed().filter(|_| subject.model.states_time() && space.is_complete())
    else {
        return Ok(None);
    };
    let (zones, completions) = (space.zone_graph(timed)?, space.matching_endings(&subject.goal.completion())?);
    let find = |is_slowest| {
        zones
            .extreme(is_slowest, space.starts()?, &completions)?
            .map(|found| explain(survey, timed, &found, is_slowest))
            .transpose()
    };
    let (min_seconds, fastest) = find(false)?.map_or((None, None), |(seconds, evidence)| (seconds, Some(evidence)));
    let (max_seconds, slowest) = match survey.run_to(&subject.goal.deadlock())? {
        Some(run) => (None, run.into_evidence(Evidence::new("a run can get stuck"))),
        None => find(true)?.unwrap_or((None, Evidence::new("no run finishes"))),
    };
    Ok(Some(Times { min_seconds, max_seconds, fastest, slowest }))
}

fn explain(
    survey: &Survey,
    timed: Timed,
    extreme: &Extreme,
    is_slowest: bool,
) -> Result<(Option<f64>, Evidence), Inconclusive> {
    let subject = survey.subject;
    let mut path = survey.path_to(extreme.start)?;
    path.hops = survey.space.hops_along(&extreme.edges)?;
    if extreme.kind != Ending::Wait {
        // The slowest run must spend its time before its last step, not wait after it.
        let schedule = timed.schedule_ending_at(&path, extreme.time, extreme.kind == Ending::Completion);
        path.schedule = Some(schedule.ok_or(Inconclusive::Replay)?);
    }
    Ok(match extreme.kind {
        Ending::Completion => {
            let run = subject.replay_to(&path, &subject.goal.completion())?;
            let message = format!(
                "the {} run takes {}",
                if is_slowest { "slowest" } else { "fastest" },
                words::duration(in_seconds(extreme.time))
            );
            (run.now == extreme.time)
                .then_some((Some(in_seconds(extreme.time)), run.into_evidence(Evidence::new(message))))
                .ok_or(Inconclusive::Replay)?
        }
        Ending::Wait => (None, endless_wait(subject, subject.replay(&path)?)?),
        Ending::Loop(loop_from) => (None, endless_loop(subject, &Lasso { path, loop_from })?),
    })
}

fn endless_wait(subject: Subject, run: Run) -> Result<Evidence, Inconclusive> {
    if subject.interpreter.longest_wait(&run.end).is_some() {
        return Err(Inconclusive::Replay);
    }
    let evidence = what_is_awaited(subject, &run);
    Ok(run.into_evidence(evidence))
}

pub fn what_is_awaited(Subject { model, interpreter, .. }: Subject, run: &Run) -> Evidence {
    let listener = model.transitions.iter().enumerate().find_map(|(id, transition)| match &transition.timing.trigger {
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
    let transitions = terminates::transitions_in_loop(subject, lasso);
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
