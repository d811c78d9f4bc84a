//! `reversible`: every run can return to the state in which it began.

use crate::engines::{Answer, Claim, Decision, Finding, Question, StateSpace, Target};
use crate::explain::{Inconclusive, Run, Subject, stuck};
use crate::model::Query;
use crate::net::packed::Watch;
use crate::report::Evidence;

pub struct Reversible<'a>(pub Subject<'a>);

impl Question for Reversible<'_> {
    fn promise(&self) -> String {
        "whatever has happened, the start can be reached again".into()
    }

    fn claim(&self) -> Option<Claim> {
        let net = self.0.net();
        (net.timed().is_none() && net.valued().is_none() && net.starts.len() == 1).then_some(Claim::Reversible)
    }

    fn refute(&self, space: &dyn StateSpace) -> Result<Finding, Inconclusive> {
        space.proved_unless(space.cut_off_from(Target::Start))
    }

    fn conclude(&self, finding: &Finding) -> Decision {
        let run = match finding {
            Finding::Proved => return Ok(Answer::Holds),
            Finding::Run(path) => self.0.replay_to(path, &Query::Ending)?,
            Finding::Doomed(path) => self.0.replay(path)?,
            _ => return Err(Inconclusive::Replay),
        };
        Ok(Answer::violated(explain(self.0, run)))
    }

    /// The first step that cannot be undone says more than an ending does.
    fn watches(&self) -> Vec<Watch> {
        Vec::new()
    }
}

fn explain(subject: Subject, run: Run) -> Evidence {
    let mut evidence = Evidence::new(format!("{} there is no way back to the start", run.moment().unwrap_or_default()));
    let last = run
        .steps
        .last()
        .and_then(|step| subject.model.transitions.iter().find(|transition| transition.id == step.transition));
    if let Some(transition) = last {
        evidence.label(&transition.span, "nothing can undo this");
    }
    evidence.notes.push(stuck::tokens_note(subject.model, &run.end));
    run.into_evidence(evidence)
}
