//! `live`: from every state, every transition can fire again.

use crate::check::{Answer, Decision, Subject, Survey};
use crate::explain::{Run, stuck};
use crate::model::{Model, Query, TransitionId};
use crate::report::Evidence;
use crate::words;

/// A state in which every transition is lost, and there is one to lose.
pub fn standstill(model: &Model) -> Query {
    if model.transitions.is_empty() { Query::FALSE } else { Query::Ending }
}

pub fn decide(survey: &Survey) -> Decision {
    let (subject, space) = (survey.subject, &survey.space);
    let standstill = standstill(subject.model);
    let dead: Vec<_> = subject.explorer.net.unfired(&space.observations).collect();
    // A small space gets the shortest trace; in a large one any will do.
    let is_large = space.states > subject.explorer.tuning.small;
    let lost = match () {
        () if is_large && space.is_complete() && !dead.is_empty() => Ok(Some((0.into(), dead))),
        () if is_large && survey.sightings(&standstill).count > 0 => Ok(None),
        () => space.find_lost_transitions(),
    };
    let evidence = match lost {
        Ok(Some((spot, lost))) => explain(subject, subject.replay(&space.path_to_spot(&spot)?)?, &lost),
        _ if let Some(run) = survey.run_to(&standstill)? => {
            explain(subject, run, &Vec::from_iter(0..subject.model.transitions.len()))
        }
        Ok(None) => return survey.none_found(),
        Err(limit) => return Err(limit.into()),
    };
    Ok(Answer::Violated(vec![evidence]))
}

pub fn explain(subject: Subject, run: Run, lost: &[TransitionId]) -> Evidence {
    let model = subject.model;
    let who = match lost.len() {
        count if count == model.transitions.len() => "no transition can".into(),
        _ => format!("{} can never", words::names(lost.iter().map(|&id| model.transitions[id].name()))),
    };
    let mut evidence =
        Evidence::new(run.moment().map_or(format!("{}{who} fire", super::can_finish::premise(&run)), |moment| {
            format!("{moment} {who} fire again")
        }));
    if subject.interpreter.satisfies(&run.end, &Query::Ending) {
        evidence.labels = stuck::explain(subject, &run.end).labels;
    } else {
        lost.iter().take(3).for_each(|&id| evidence.label(&model.transitions[id].span, "this is lost for good"));
    }
    evidence.notes.push(stuck::tokens_note(model, &run.end));
    run.into_evidence(evidence)
}
