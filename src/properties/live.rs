//! `live`: from every state, every transition can fire again.

use crate::engines::{Answer, Claim, Decision, Finding, Question, StateSpace};
use crate::explain::{Inconclusive, Run, Subject, premise, stuck};
use crate::model::{Query, TransitionId};
use crate::net::Path;
use crate::report::Evidence;
use crate::words;

pub struct Live<'a>(pub Subject<'a>);

impl Question for Live<'_> {
    fn promise(&self) -> String {
        "whatever has happened, every transition can fire again".into()
    }

    fn claim(&self) -> Option<Claim> {
        // An ending is no violation where there is no transition to lose.
        (!self.0.model.transitions.is_empty()).then_some(Claim::Live)
    }

    fn refute(&self, space: &dyn StateSpace) -> Result<Finding, Inconclusive> {
        let Some(claim) = self.claim() else { return space.proved_unless(Ok(None)) };
        // A small space gets the shortest trace; in a large one any will do.
        if !space.is_small() {
            let net = self.0.net();
            let is_dead = |&id: &TransitionId| space.fires(net.beginnings[id]) == Some(false);
            let dead: Vec<_> = net.beginnings.indices().filter(is_dead).collect();
            if !dead.is_empty() {
                return Ok(Finding::Lost(Path::at(&net.starts[0]), dead));
            }
            if let Some(ending) = space.bad_run(&claim)? {
                return Ok(ending);
            }
        }
        space.proved_unless_either(space.lost_transitions(), || space.bad_run(&claim))
    }

    fn conclude(&self, finding: &Finding) -> Decision {
        let subject = self.0;
        let evidence = match finding {
            Finding::Proved => return Ok(Answer::Holds),
            Finding::Run(path) => {
                let all = Vec::from_iter(subject.model.transitions.indices());
                explain(subject, subject.replay_to(path, &Query::Ending)?, &all)
            }
            Finding::Lost(path, lost) => explain(subject, subject.replay(path)?, lost),
            _ => return Err(Inconclusive::Replay),
        };
        Ok(Answer::violated(evidence))
    }
}

fn explain(subject: Subject, run: Run, lost: &[TransitionId]) -> Evidence {
    let model = subject.model;
    let who = match lost.len() {
        count if count == model.transitions.len() => "no transition can".into(),
        _ => format!("{} can never", words::names(lost.iter().map(|&id| model.transitions[id].name()))),
    };
    let mut evidence = Evidence::new(
        run.moment()
            .map_or(format!("{}{who} fire", premise(&run.inputs)), |moment| format!("{moment} {who} fire again")),
    );
    if subject.interpreter.satisfies(&run.end, &Query::Ending) {
        evidence.labels = stuck::explain(subject, &run.end).labels;
    } else {
        lost.iter().take(3).for_each(|&id| evidence.label(&model.transitions[id].span, "this is lost for good"));
    }
    evidence.notes.push(stuck::tokens_note(model, &run.end));
    run.into_evidence(evidence)
}
