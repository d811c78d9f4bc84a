//! `can-finish`: a completion can be reached from every state.

use std::collections::BTreeMap;

use super::deadlock;
use crate::engines::{Answer, Claim, Decision, Explored, Finding, Question, StateSpace, Target};
use crate::explain::{Inconclusive, Run, Subject, loops, premise};
use crate::model::GoalKind;
use crate::net::Path;
use crate::net::packed::Watch;
use crate::report::Evidence;
use crate::space::{Lasso, Plan, Purpose};

pub struct CanFinish<'a>(pub Subject<'a>);

impl Question for CanFinish<'_> {
    fn promise(&self) -> String {
        "whatever has happened, the workflow can still finish".into()
    }

    fn claim(&self) -> Option<Claim> {
        Some(Claim::AlwaysEnding(self.0.goal.is_met()))
    }

    fn refute(&self, space: &dyn StateSpace) -> Result<Finding, Inconclusive> {
        let goal = self.0.goal;
        // Without the means to find where it went wrong, a deadlock still shows that it did.
        let deadlock = || Ok(space.run_to(&goal.deadlock())?.map(Finding::Run));
        space.proved_unless_either(space.cut_off_from(Target::Ending(&goal.is_met())), deadlock)
    }

    fn conclude(&self, finding: &Finding) -> Decision {
        let subject = self.0;
        let evidence = match finding {
            Finding::Proved => return Ok(Answer::Holds),
            Finding::Run(path) => deadlock::explain(subject, path)?,
            Finding::Doomed(path) => without_sequel(subject.replay(path)?),
            Finding::Cycle(lasso) => {
                let doomed = subject.replay(&lasso.path.prefix(lasso.loop_from))?;
                match ending_in_loop(subject, &doomed, lasso) {
                    // Real values may have to go round in another way, but cannot get out either.
                    Err(Inconclusive::NoValues) => without_sequel(doomed),
                    evidence => evidence?,
                }
            }
            _ => return Err(Inconclusive::Replay),
        };
        Ok(Answer::violated(evidence))
    }

    fn examine(&self, explored: &Explored) -> Decision {
        match self.refute(explored)? {
            Finding::Doomed(path) => match with_sequel(self.0, &path) {
                // The nearest such state is out of reach of real values, but a deadlock need not be.
                Err(Inconclusive::NoValues) => match deadlock::DeadlockFree(self.0).examine(explored)? {
                    Answer::Violated(mut causes) => Ok(Answer::violated(causes.remove(0))),
                    _ => Err(Inconclusive::NoValues),
                },
                evidence => Ok(Answer::violated(evidence?)),
            },
            other => self.conclude(&other),
        }
    }
}

/// Continues the path to a doomed state into a deadlock, or else a loop with no exit.
fn with_sequel(subject: Subject, prefix: &Path) -> Result<Evidence, Inconclusive> {
    let doomed = subject.replay(prefix)?;
    match sequel(subject, prefix, &doomed) {
        Ok(Some(evidence)) => Ok(evidence),
        Ok(None) | Err(Inconclusive::NoValues) => Ok(without_sequel(doomed)),
        Err(cause) => Err(cause),
    }
}

fn sequel(subject: Subject, prefix: &Path, doomed: &Run) -> Result<Option<Evidence>, Inconclusive> {
    let (net, deadlock) = (subject.net(), subject.goal.deadlock());
    let watches = [Watch::first(deadlock.clone())].into_iter().collect();
    let plan = Plan { purpose: Purpose::Check, watches, start: Some(net.resume(prefix)) };
    let rest = subject.explorer.enumerate(plan, |glance| glance.has_seen(&deadlock));
    if let Some(path) = rest.run_to(&deadlock)? {
        let mut evidence = deadlock::explain(subject, &net.join(prefix, &path))?;
        evidence.point_of_no_return = Some(doomed.steps.len());
        let headline = headline(doomed, &evidence.inputs);
        evidence.notes.insert(0, std::mem::replace(&mut evidence.message, headline));
        return Ok(Some(evidence));
    }
    let loops = if rest.is_complete() { rest.final_loops().unwrap_or_default() } else { Vec::new() };
    // If only some values are doomed, the others lead out of their loop.
    let nearest = || rest.first_cycle().ok().flatten().filter(|_| !prefix.aims.is_empty());
    let lasso = loops.first().and_then(|found| rest.lasso_through(found.entry).ok()).or_else(nearest);
    let Some(Lasso { path, loop_from }) = lasso else { return Ok(None) };
    let lasso = Lasso { path: net.join(prefix, &path), loop_from: prefix.hops.len() + loop_from };
    ending_in_loop(subject, doomed, &lasso).map(Some)
}

/// For a run that has just lost its last chance to finish, and that is shown with these inputs.
fn headline(doomed: &Run, inputs: &BTreeMap<String, Vec<String>>) -> String {
    match doomed.moment() {
        Some(moment) => format!("{moment} the workflow can no longer finish"),
        None => format!("{}no run ever finishes", premise(inputs)),
    }
}

fn without_sequel(doomed: Run) -> Evidence {
    let evidence =
        Evidence { point_of_no_return: Some(doomed.steps.len()), ..Evidence::new(headline(&doomed, &doomed.inputs)) };
    doomed.into_evidence(evidence)
}

fn ending_in_loop(subject: Subject, doomed: &Run, lasso: &Lasso) -> Result<Evidence, Inconclusive> {
    let (run, names) = (subject.replay_cycle(lasso)?, loops::names(subject, lasso));
    let mut evidence =
        Evidence::new(format!("{}: it goes round {names} with no way out", headline(doomed, &run.inputs)));
    loops::label_beginning(subject, lasso, &mut evidence);
    (evidence.loop_from, evidence.point_of_no_return) = (Some(run.loop_from), Some(doomed.steps.len()));
    let help = match subject.goal.kind {
        GoalKind::Cyclic => "this net has no final place; name one with `--final`, or check `live` instead",
        _ => "add a transition that leaves the loop, or keep the run from entering it",
    };
    Ok(run.into_evidence(evidence.with_help(help)))
}
