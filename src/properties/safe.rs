//! `safe`: no place ever holds two tokens.

use crate::engines::{Answer, Claim, Decision, Finding, Question};
use crate::explain::{Inconclusive, Run, Subject};
use crate::net::CounterId;
use crate::report::Evidence;
use crate::words;

pub struct Safe<'a>(pub Subject<'a>);

impl Question for Safe<'_> {
    fn promise(&self) -> String {
        "no place ever holds two tokens".into()
    }

    fn claim(&self) -> Option<Claim> {
        Some(Claim::OneSafe(self.0.model.places.indices().map(CounterId::from).collect()))
    }

    fn conclude(&self, finding: &Finding) -> Decision {
        match finding {
            Finding::Proved => Ok(Answer::Holds),
            Finding::Run(path) => Ok(Answer::violated(explain(self.0, self.0.replay(path)?)?)),
            _ => Err(Inconclusive::Replay),
        }
    }
}

fn explain(subject: Subject, run: Run) -> Result<Evidence, Inconclusive> {
    let mut places = subject.model.places.iter().zip(&run.end.places);
    let (place, tokens) = places.find(|(_, tokens)| tokens.len() > 1).ok_or(Inconclusive::Replay)?;
    let mut evidence =
        Evidence::new(format!("`{}` can hold {} at once", place.name(), words::count(tokens.len(), "token")));
    evidence.elements.push(place.id.clone());
    if run.steps.is_empty() {
        evidence.label(&place.span, "it starts with them");
    } else {
        evidence.label(&place.span, "a second token arrives before the first is taken");
        evidence.help =
            Some("if parallel branches meet here, give each its own place, and join them with one transition".into());
    }
    Ok(run.into_evidence(evidence))
}
