//! `clean-finish`: no completion leaves a token stranded.

use crate::engines::{Answer, Claim, Decision, Finding, Question};
use crate::explain::{Inconclusive, Run, Subject, stuck};
use crate::model::{PlaceId, Query};
use crate::report::Evidence;
use crate::words;

const MAX_LABELS: usize = 5;

pub struct CleanFinish<'a>(pub Subject<'a>);

impl Question for CleanFinish<'_> {
    fn promise(&self) -> String {
        "no run finishes with work left behind".into()
    }

    fn claim(&self) -> Option<Claim> {
        Some(Claim::NoEnding(Query::all([self.0.goal.is_met(), !self.0.goal.clean.clone()])))
    }

    fn conclude(&self, finding: &Finding) -> Decision {
        match finding {
            Finding::Proved => Ok(Answer::Holds),
            Finding::Run(path) => {
                Ok(Answer::violated(explain(self.0, self.0.replay_to(path, &self.0.goal.unclean_completion())?)))
            }
            _ => Err(Inconclusive::Replay),
        }
    }
}

fn explain(subject: Subject, run: Run) -> Evidence {
    let Subject { model, goal, .. } = subject;
    let tokens = |place: PlaceId| run.end.places[place].len();
    let mut markings = goal.exact_markings(model).into_iter().flatten();
    let covered = markings.find(|marking| marking.iter().all(|&(place, wanted)| tokens(place) >= wanted));
    let excess = |place: PlaceId| match &covered {
        Some(marking) => tokens(place) - marking.iter().find(|entry| entry.0 == place).map_or(0, |entry| entry.1),
        None => tokens(place) * u64::from(goal.strands[place]),
    };
    let places: Vec<PlaceId> = model.places.indices().filter(|&place| excess(place) > 0).collect();
    let total = places.iter().map(|&place| excess(place)).fold(0, u64::saturating_add);
    let names = words::names(places.iter().map(|&place| model.places[place].name()));
    let mut evidence =
        Evidence::new(format!("the workflow finishes with {} left behind on {names}", words::count(total, "token")));
    for &place in places.iter().take(MAX_LABELS) {
        let takers =
            model.transitions.iter().filter(|transition| transition.touch(place).is_some_and(|touch| touch.takes > 0));
        let message = match words::list(takers.map(|transition| format!("`{}`", transition.name())), "or") {
            takers if takers.is_empty() => format!("this ends with {} too many", words::count(excess(place), "token")),
            takers => format!("only {takers} would take what is left here"),
        };
        evidence.label(&model.places[place].span, message);
    }
    evidence.notes.push(stuck::tokens_note(model, &run.end));
    run.into_evidence(evidence.with_help("wait for this work before finishing, or add a transition that discards it"))
}
