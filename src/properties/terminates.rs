//! `terminates`: no run takes steps for ever. Under fairness, only the fair runs count.

use super::temporal::{standstill, trail};
use crate::engines::temporal::decide_on_graph;
use crate::engines::{Answer, Claim, Decision, Explored, Finding, Problem, Question, StateSpace, Tail, Trail};
use crate::explain::{Inconclusive, Run, Subject, loops};
use crate::model::{Formula, Model, Property, Runs, Steps};
use crate::options::Fairness;
use crate::report::Evidence;
use crate::space::Lasso;

pub struct Terminates<'a>(pub Subject<'a>);

impl Question for Terminates<'_> {
    fn promise(&self) -> String {
        "every run comes to an end".into()
    }

    fn claim(&self) -> Option<Claim> {
        Some(Claim::Terminates)
    }

    fn refute(&self, space: &dyn StateSpace) -> Result<Finding, Inconclusive> {
        space.proved_unless_either(space.cycle(), || space.pump())
    }

    fn conclude(&self, finding: &Finding) -> Decision {
        let subject = self.0;
        let evidence = match finding {
            Finding::Proved => return Ok(Answer::Holds),
            Finding::Cycle(lasso) => explain(subject, subject.replay_cycle(lasso)?, lasso),
            Finding::Pump(lasso) => explain(subject, subject.replay_lasso(lasso)?.0, lasso),
            _ => return Err(Inconclusive::Replay),
        };
        Ok(Answer::violated(evidence))
    }

    fn examine(&self, explored: &Explored) -> Decision {
        match self.0.model.fairness {
            // A cycle of states with symbolic values need not be one that a run can stay in.
            Fairness::None if self.0.net().valued().is_none() || !explored.space.is_complete() => {
                self.conclude(&self.refute(explored)?)
            }
            _ => under_fairness(explored),
        }
    }

    fn is_answered_by(&self, finding: &Finding) -> bool {
        matches!(finding, Finding::Proved)
            || (self.0.model.fairness == Fairness::None && self.0.net().valued().is_none())
    }
}

/// In LTL: from some time on, no transition fires or starts.
pub fn steps_cease(model: &Model) -> Formula {
    let begins = Formula::step(&Steps { transitions: model.transitions.indices().collect(), are_ends: false });
    Formula::eventually(Runs::This, Formula::always(Runs::This, !begins))
}

fn under_fairness(Explored { subject, space, .. }: &Explored) -> Decision {
    if !space.is_complete() {
        return Err(Inconclusive::Incomplete);
    }
    let (subject, property) = (*subject, Property::Ltl(steps_cease(subject.model)));
    let problem = Problem { property, fairness: subject.model.fairness, wants_trail: true };
    let Some(mut found) = decide_on_graph(&problem, space)?.trail else { return Ok(Answer::Holds) };
    let run = trail::confirm(subject, &problem, &mut found)?;
    let Trail { path, tail: Tail::Loop(loop_from), .. } = found else { return Err(Inconclusive::Replay) };
    let notes = Vec::from_iter(standstill::note(subject, &run, &path, loop_from));
    Ok(Answer::violated(Evidence { notes, ..explain(subject, run, &Lasso { path, loop_from }) }))
}

fn explain(subject: Subject, run: Run, lasso: &Lasso) -> Evidence {
    let mut evidence = Evidence::new(format!("a run can go round {} for ever", loops::names(subject, lasso)));
    loops::label_beginning(subject, lasso, &mut evidence);
    evidence.loop_from = Some(run.loop_from);
    let hint = loops::fairness_hint(subject.model.fairness);
    let help = format!("count the rounds in a token, and leave the loop after a fixed number{hint}");
    run.into_evidence(evidence.with_help(help))
}
