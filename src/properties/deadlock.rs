//! `deadlock-free`: no run ends before it has finished.

use std::collections::BTreeSet;

use crate::check::{Answer, Decision, Subject, Survey};
use crate::explain::stuck;
use crate::words;

/// Deadlocks to sort into causes.
pub const SAMPLE: usize = 500;
const MAX_CAUSES: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Symptom {
    HeldBack(usize),
    Stranded(usize),
    Unfinished,
}

pub fn decide(survey: &Survey) -> Decision {
    let (subject, deadlock) = (survey.subject, survey.subject.goal.deadlock());
    let sightings = survey.sightings(&deadlock);
    let mut explained = BTreeSet::new();
    let mut causes = Vec::new();
    for witness in &sightings.witnesses {
        let symptoms = symptoms(subject, &survey.space.layout.unpack(&witness.state));
        if !symptoms.is_subset(&explained) {
            explained.extend(symptoms);
            causes.push(witness);
        }
    }
    let mut evidence = Vec::new();
    for witness in causes.iter().take(MAX_CAUSES) {
        let run = subject.replay_to(&survey.space.path_to(witness)?, &deadlock)?;
        let explanation = stuck::explain(subject, &run.end);
        evidence.push(run.into_evidence(explanation));
    }
    let Some(last) = evidence.last_mut() else { return survey.none_found() };
    if causes.len() > MAX_CAUSES {
        let at_least = if sightings.count > SAMPLE as u64 || !survey.space.is_complete() { "at least " } else { "" };
        let (more, all) =
            (words::count(causes.len() - MAX_CAUSES, "more cause"), words::count(sightings.count, "stuck state"));
        last.notes.push(format!("not shown: {at_least}{more}, among the {all} found"));
    }
    Ok(Answer::Violated(evidence))
}

/// A failing condition explains whatever else waits, so where there is one, nothing else counts.
fn symptoms(subject: Subject, counters: &[u64]) -> BTreeSet<Symptom> {
    let net = subject.explorer.net;
    let held_back = (0..net.beginnings.len()).filter(|&transition| net.is_ready(transition, counters));
    let stranded = (0..subject.model.places.len()).filter(|&place| counters[place] > 0 && subject.goal.strands[place]);
    let candidates = [held_back.map(Symptom::HeldBack).collect(), stranded.map(Symptom::Stranded).collect()];
    candidates.into_iter().find(|symptoms: &BTreeSet<_>| !symptoms.is_empty()).unwrap_or([Symptom::Unfinished].into())
}
