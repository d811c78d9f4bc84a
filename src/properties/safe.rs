//! `safe`: no place ever holds two tokens.

use crate::check::{Answer, Decision, Subject, Survey};
use crate::explain::Run;
use crate::model::{Model, Query};
use crate::report::Evidence;
use crate::words;

pub fn two_tokens(model: &Model) -> Query {
    Query::any((0..model.places.len()).map(|place| Query::holds_at_least(place, 2)))
}

pub fn decide(survey: &Survey) -> Decision {
    match survey.run_to(&two_tokens(survey.subject.model))? {
        Some(run) => Ok(Answer::Violated(vec![explain(survey.subject, run)])),
        None => survey.none_found(),
    }
}

pub fn explain(subject: Subject, run: Run) -> Evidence {
    let mut evidence = Evidence::default();
    if let Some((place, tokens)) = subject.model.places.iter().zip(&run.end.places).find(|(_, tokens)| tokens.len() > 1)
    {
        evidence.message = format!("`{}` can hold {} at once", place.name(), words::count(tokens.len(), "token"));
        evidence.label(&place.span, "a second token arrives before the first is taken");
    }
    if run.steps.is_empty() {
        evidence.labels.iter_mut().for_each(|label| label.message = "it starts with them".into());
    } else {
        evidence.help =
            Some("if parallel branches meet here, give each its own place, and join them with one transition".into());
    }
    run.into_evidence(evidence)
}
