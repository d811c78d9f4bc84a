//! `clean-finish`: no completion leaves a token stranded.

use super::causes;
use super::further_causes::Search;
use crate::engines::{Answer, Claim, Decision, Explored, Finding, Question};
use crate::explain::{Inconclusive, Subject, stuck};
use crate::model::{PlaceId, Query};
use crate::net::packed::Watch;
use crate::net::{CounterId, Path};
use crate::report::Evidence;
use crate::words;

const MAX_LABELS: usize = 5;

pub struct CleanFinish<'a>(pub Subject<'a>);

impl Question for CleanFinish<'_> {
    fn promise(&self) -> String {
        "no run finishes with work left behind".into()
    }

    fn claim(&self) -> Option<Claim> {
        Some(Claim::NoEnding(self.fault()))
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
        vec![causes::watch(self.bad_state())]
    }

    /// Shows one run for each place on which work is left.
    fn examine(&self, explored: &Explored) -> Decision {
        let (subject, query) = (self.0, self.bad_state());
        let places = |counters: &[u64]| {
            leftovers(subject, |place| counters[CounterId::from(place)]).into_iter().map(|(place, _)| place).collect()
        };
        let found = causes::find(explored, &query, places, |path| explain(subject, path))?;
        if found.is_empty() {
            return self.conclude(&self.refute(explored)?);
        }
        Ok(Answer::Violated(causes::with_further(explored, &query, found, self.search())))
    }
}

impl CleanFinish<'_> {
    fn fault(&self) -> Query {
        Query::all([self.0.goal.is_met(), !self.0.goal.clean.clone()])
    }

    fn search(&self) -> Search<'_> {
        let Subject { model, goal, .. } = self.0;
        let mut wanted = model.by_place(0);
        let markings = goal.exact_markings(model);
        markings.iter().flatten().flatten().for_each(|&(place, tokens)| wanted[place] = wanted[place].max(tokens));
        let places = model.places.indices().filter(|&place| markings.is_some() || goal.strands[place]);
        let suspects = places.map(|place| Query::holds_at_least(place, wanted[place] + 1)).collect();
        Search { subject: self.0, fault: self.fault(), suspects, explain }
    }

    fn bad_state(&self) -> Query {
        self.claim().and_then(|claim| claim.bad_state()).expect("an ending can refute it")
    }
}

/// The places of a completion that have too many tokens, each with how many.
fn leftovers(Subject { model, goal, .. }: Subject, tokens: impl Fn(PlaceId) -> u64) -> Vec<(PlaceId, u64)> {
    let mut markings = goal.exact_markings(model).into_iter().flatten();
    let covered = markings.find(|marking| marking.iter().all(|&(place, wanted)| tokens(place) >= wanted));
    let excess = |place: PlaceId| match &covered {
        Some(marking) => tokens(place) - marking.iter().find(|entry| entry.0 == place).map_or(0, |entry| entry.1),
        None => tokens(place) * u64::from(goal.strands[place]),
    };
    model.places.indices().map(|place| (place, excess(place))).filter(|&(_, excess)| excess > 0).collect()
}

fn explain(subject: Subject, path: &Path) -> Result<Evidence, Inconclusive> {
    let run = subject.replay_to(path, &subject.goal.unclean_completion())?;
    let (model, places) = (subject.model, leftovers(subject, |place| run.end.places[place].len()));
    let total = places.iter().map(|&(_, excess)| excess).fold(0, u64::saturating_add);
    let names = words::names(places.iter().map(|&(place, _)| model.places[place].name()));
    let mut evidence =
        Evidence::new(format!("the workflow finishes with {} left behind on {names}", words::count(total, "token")));
    evidence.elements = places.iter().map(|&(place, _)| model.places[place].id.clone()).collect();
    for &(place, excess) in places.iter().take(MAX_LABELS) {
        let takers =
            model.transitions.iter().filter(|transition| transition.touch(place).is_some_and(|touch| touch.takes > 0));
        let message = match words::list(takers.map(|transition| format!("`{}`", transition.name())), "or") {
            takers if takers.is_empty() => format!("this ends with {} too many", words::count(excess, "token")),
            takers => format!("only {takers} would take what is left here"),
        };
        evidence.label(&model.places[place].span, message);
    }
    evidence.notes.push(stuck::tokens_note(model, &run.end));
    Ok(run
        .into_evidence(evidence.with_help("wait for this work before finishing, or add a transition that discards it")))
}
