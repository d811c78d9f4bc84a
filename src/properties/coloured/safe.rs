//! `safe`: no place ever holds two tokens, of whatever colours.

use crate::engines::{Answer, Claim, Decision, Finding, Question};
use crate::explain::{Inconclusive, Subject};
use crate::model::{Family, PlaceId, Query};
use crate::report::Evidence;
use crate::words;

pub struct Safe<'a>(pub Subject<'a>, pub &'a [Family<PlaceId>]);

fn holds_two(place: &Family<PlaceId>) -> Query {
    Query::sum_at_least(place.members.iter().map(|&member| (member, 1)), 2)
}

impl Question for Safe<'_> {
    fn promise(&self) -> String {
        "no place ever holds two tokens".into()
    }

    fn claim(&self) -> Option<Claim> {
        Some(Claim::Never(Query::disjunction(self.1.iter().map(holds_two))))
    }

    fn conclude(&self, finding: &Finding) -> Decision {
        let Finding::Run(path) = finding else { return Ok(Answer::Holds) };
        let (Subject { model, interpreter, .. }, run) = (self.0, self.0.replay(path)?);
        let place = self
            .1
            .iter()
            .find(|place| interpreter.satisfies(&run.end, &holds_two(place)))
            .ok_or(Inconclusive::Replay)?;
        let marked = place.members.iter().filter(|&&member| !run.end.places[member].is_empty());
        let mut evidence = Evidence::new(format!("`{}` can hold several tokens at once", place.name));
        evidence.elements = marked.clone().map(|&member| model.places[member].id.clone()).collect();
        evidence.label(
            &place.span,
            format!("they are on {}", words::names(marked.map(|&member| model.places[member].name()))),
        );
        Ok(Answer::violated(run.into_evidence(evidence)))
    }
}
