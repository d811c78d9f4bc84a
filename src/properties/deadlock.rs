//! `deadlock-free`: no run ends before it has finished.

use std::collections::BTreeSet;

use crate::engines::{Answer, Claim, Decision, Explored, Finding, Question};
use crate::explain::{Inconclusive, Subject, stuck};
use crate::model::{PlaceId, TransitionId};
use crate::net::packed::Watch;
use crate::net::{CounterId, Path};
use crate::report::Evidence;
use crate::words;

/// Deadlocks to sort into causes.
const SAMPLE: usize = 500;
const MAX_CAUSES: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Symptom {
    HeldBack(TransitionId),
    Stranded(PlaceId),
    Unfinished,
}

pub struct DeadlockFree<'a>(pub Subject<'a>);

impl Question for DeadlockFree<'_> {
    fn promise(&self) -> String {
        "no run gets stuck".into()
    }

    fn claim(&self) -> Option<Claim> {
        Some(Claim::NoEnding(!self.0.goal.is_met()))
    }

    fn conclude(&self, finding: &Finding) -> Decision {
        match finding {
            Finding::Proved => Ok(Answer::Holds),
            Finding::Run(path) => Ok(Answer::violated(explain(self.0, path)?)),
            _ => Err(Inconclusive::Replay),
        }
    }

    fn watches(&self) -> Vec<Watch> {
        vec![Watch { query: self.0.goal.deadlock(), keep: SAMPLE }]
    }

    /// Shows one deadlock for each cause.
    fn examine(&self, explored: &Explored) -> Decision {
        let (subject, space) = (self.0, &explored.space);
        let sightings = space.sightings(&subject.goal.deadlock());
        let (mut explained, mut causes) = (BTreeSet::new(), Vec::new());
        for witness in &sightings.witnesses {
            let symptoms = symptoms(subject, &space.layout.unpack(&witness.state));
            if !symptoms.is_subset(&explained) {
                explained.extend(symptoms);
                causes.push(witness);
            }
        }
        let mut evidence = Vec::new();
        for witness in causes.iter().take(MAX_CAUSES) {
            evidence.push(explain(subject, &space.path_to(witness)?)?);
        }
        let Some(last) = evidence.last_mut() else { return self.conclude(&self.refute(explored)?) };
        if causes.len() > MAX_CAUSES {
            let at_least = if sightings.count > SAMPLE as u64 || !space.is_complete() { "at least " } else { "" };
            let more = words::count(causes.len() - MAX_CAUSES, "more cause");
            let all = words::count(sightings.count, "stuck state");
            last.notes.push(format!("not shown: {at_least}{more}, among the {all} found"));
        }
        Ok(Answer::Violated(evidence))
    }
}

pub fn explain(subject: Subject, path: &Path) -> Result<Evidence, Inconclusive> {
    let run = subject.replay_to(path, &subject.goal.deadlock())?;
    let evidence = stuck::explain(subject, &run.end);
    Ok(run.into_evidence(evidence))
}

/// A failing condition explains whatever else waits, so where there is one, nothing else counts.
fn symptoms(subject: Subject, counters: &[u64]) -> BTreeSet<Symptom> {
    let net = subject.net();
    let held_back = net.beginnings.indices().filter(|&transition| net.is_ready(transition, counters));
    let stranded = subject
        .model
        .places
        .indices()
        .filter(|&place| counters[CounterId::from(place)] > 0 && subject.goal.strands[place]);
    let candidates = [held_back.map(Symptom::HeldBack).collect(), stranded.map(Symptom::Stranded).collect()];
    candidates.into_iter().find(|symptoms: &BTreeSet<_>| !symptoms.is_empty()).unwrap_or([Symptom::Unfinished].into())
}
