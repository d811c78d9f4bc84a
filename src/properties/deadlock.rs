//! `deadlock-free`: no run ends before it has finished.

use std::collections::BTreeSet;

use super::causes;
use super::further_causes::Search;
use crate::engines::{Answer, Claim, Decision, Explored, Finding, Question};
use crate::explain::{Inconclusive, Subject, stuck};
use crate::model::{PlaceId, Query, Transition, TransitionId};
use crate::net::packed::{Watch, Witness};
use crate::net::{CounterId, Path};
use crate::report::Evidence;

/// A gap is put into words if it has so few parts, and so few gaps are named for one cause.
const MAX_WORDS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Symptom {
    HeldBack(TransitionId),
    Stranded(PlaceId),
    DeadEnd(PlaceId),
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
            Finding::Run(path) => {
                let first = explain(self.0, path)?;
                Ok(Answer::Violated(self.search().complete(vec![first], &[self.0.net().end_of(path)])))
            }
            _ => Err(Inconclusive::Replay),
        }
    }

    fn watches(&self) -> Vec<Watch> {
        vec![causes::watch(self.0.goal.deadlock())]
    }

    /// Shows one deadlock for each cause.
    fn examine(&self, explored: &Explored) -> Decision {
        let subject = self.0;
        let found =
            causes::find(explored, &subject.goal.deadlock(), |it| symptoms(subject, it), |it| explain(subject, it))?;
        if found.is_empty() {
            return self.conclude(&self.refute(explored)?);
        }
        let worded = found.into_iter().map(|(evidence, alike)| (with_other_gaps(explored, evidence, &alike), alike));
        Ok(Answer::Violated(causes::with_further(explored, &subject.goal.deadlock(), worded.collect(), self.search())))
    }
}

impl DeadlockFree<'_> {
    /// Its suspects are the [`symptoms`], as queries.
    fn search(&self) -> Search<'_> {
        let Subject { model, goal, .. } = self.0;
        let held_back = |transition: &Transition| {
            let needs = transition.touches().iter().map(|touch| Query::holds_at_least(touch.place, touch.needs));
            Query::conjunction(needs.chain([Query::HeldBack]))
        };
        let tested = model.transitions.iter().filter(|it| !it.conditions.is_empty() || it.guard.is_some());
        let stranded = model.places.indices().filter(|&place| goal.strands[place]);
        let stranded = stranded.map(|place| Query::conjunction([Query::marked(place), !Query::HeldBack]));
        Search {
            subject: self.0,
            fault: !goal.is_met(),
            suspects: tested.map(held_back).chain(stranded).collect(),
            explain,
        }
    }
}

pub fn explain(subject: Subject, path: &Path) -> Result<Evidence, Inconclusive> {
    let run = subject.replay_to(path, &subject.goal.deadlock())?;
    let mut evidence = stuck::explain(subject, &run.end);
    evidence.notes.splice(..0, gap(subject, &subject.net().end_of(path)).map(|gap| format!("{WHENEVER}{gap}")));
    Ok(run.into_evidence(evidence))
}

const WHENEVER: &str = "this happens whenever ";

/// The symbolic values that the conditions do not accept, such as "amount = limit".
fn gap(subject: Subject, counters: &[u64]) -> Option<String> {
    let parts = subject.net().valued()?.tested_in_words(counters)?;
    (1..=MAX_WORDS).contains(&parts.len()).then(|| [known_values(subject, counters), parts].concat().join(" and "))
}

fn known_values(subject: Subject, counters: &[u64]) -> Vec<String> {
    let net = subject.net();
    let held_back = net.beginnings.indices().filter(|&transition| net.is_ready(transition, counters));
    net.valued().map(|valued| valued.known_in_words(counters, held_back)).unwrap_or_default()
}

/// The same conditions may leave several gaps.
fn with_other_gaps(explored: &Explored, mut evidence: Evidence, alike: &[Witness]) -> Evidence {
    let (subject, space) = (explored.subject, &explored.space);
    let Some(note) = evidence.notes.first_mut().filter(|note| note.starts_with(WHENEVER)) else { return evidence };
    let mut gaps = vec![note[WHENEVER.len()..].to_owned()];
    let shown = known_values(subject, &space.layout.unpack(&alike[0].state));
    for witness in alike.iter().skip(1).take(4 * MAX_WORDS) {
        let is_real = || space.path_to(witness).is_ok_and(|path| subject.replay(&path).is_ok());
        let counters = space.layout.unpack(&witness.state);
        // The same gap in each further round of a loop is no news.
        let other = gap(subject, &counters).filter(|_| known_values(subject, &counters) == shown);
        gaps.extend(other.filter(|other| gaps.len() < MAX_WORDS && !gaps.contains(other) && is_real()));
    }
    *note = format!("{WHENEVER}{}", gaps.join(", or "));
    evidence
}

/// A failing condition explains whatever else waits, so where there is one, nothing else counts.
fn symptoms(subject: Subject, counters: &[u64]) -> BTreeSet<Symptom> {
    let net = subject.net();
    let held_back = net.beginnings.indices().filter(|&transition| net.is_ready(transition, counters));
    let (goal, is_marked) = (subject.goal, |&place: &PlaceId| counters[CounterId::from(place)] > 0);
    let stranded = subject.model.places.indices().filter(is_marked).filter(|&place| goal.strands[place]);
    let candidates = [
        held_back.map(Symptom::HeldBack).collect(),
        stranded.filter(|place| goal.dead_ends.binary_search(place).is_err()).map(Symptom::Stranded).collect(),
        goal.dead_ends.iter().copied().filter(is_marked).map(Symptom::DeadEnd).collect(),
    ];
    candidates.into_iter().find(|symptoms: &BTreeSet<_>| !symptoms.is_empty()).unwrap_or([Symptom::Unfinished].into())
}
