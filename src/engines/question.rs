//! What the enumeration and the portfolio each need to know about a question, and that for the checks.

use super::claim::{Claim, Finding};
use crate::check::{Answer, Decision, Inconclusive, Subject, Survey};
use crate::explain::stuck;
use crate::model::Query;
use crate::net::Path;
use crate::net::packed::{Observations, Sightings, Watch};
use crate::options::Check;
use crate::properties::{
    bounded, can_finish, clean_finish, dead_transitions, deadline, deadlock, live, reversible, safe, terminates,
};

/// Something that holds, or is violated.
pub trait Question: Sync {
    /// The states for the enumeration to look out for.
    fn watches(&self, subject: Subject) -> Vec<Watch>;

    /// Whether an enumeration has seen enough to decide. `seen` is by watch.
    fn is_evident(&self, _: Subject, seen: &[&Sightings], _: &Observations) -> bool {
        seen.iter().any(|sightings| sightings.count > 0)
    }

    /// Whether it takes a long look at the stored edges, so that it is worth putting off.
    fn needs_edges(&self, _: &Survey) -> bool {
        false
    }

    fn decide(&self, survey: &Survey) -> Decision;

    /// The same question for the portfolio, if it can be put there.
    fn claim(&self, subject: Subject) -> Option<Claim>;

    /// Whether a finding about the claim answers the question.
    fn accepts(&self, _: &Finding) -> bool {
        true
    }

    /// What follows from the portfolio's finding, once its run is replayed.
    fn conclude(&self, subject: Subject, finding: &Finding) -> Decision;

    /// What it means that it holds.
    fn promise(&self) -> String {
        String::new()
    }
}

impl Question for Check {
    fn watches(&self, Subject { model, goal, .. }: Subject) -> Vec<Watch> {
        let first = |query| vec![Watch { query, keep: 1 }];
        match self {
            Self::DeadlockFree => vec![Watch { query: goal.deadlock(), keep: deadlock::SAMPLE }],
            Self::CanFinish | Self::Deadline => first(goal.deadlock()),
            Self::CleanFinish => first(goal.unclean_completion()),
            Self::Safe => first(safe::two_tokens(model)),
            Self::Live => first(live::standstill(model)),
            _ => Vec::new(),
        }
    }

    fn is_evident(&self, subject: Subject, seen: &[&Sightings], observations: &Observations) -> bool {
        match self {
            Self::NoDeadTransitions => subject.explorer.net.unfired(observations).next().is_none(),
            _ => seen.iter().any(|sightings| sightings.count > 0),
        }
    }

    fn decide(&self, survey: &Survey) -> Decision {
        match self {
            Self::DeadlockFree => deadlock::decide(survey),
            Self::CanFinish => can_finish::decide(survey),
            Self::CleanFinish => clean_finish::decide(survey),
            Self::NoDeadTransitions => dead_transitions::decide(survey),
            Self::Bounded => bounded::decide(survey),
            Self::Live => live::decide(survey),
            Self::Safe => safe::decide(survey),
            Self::Reversible => reversible::decide(survey),
            Self::Terminates => terminates::decide(survey),
            Self::Deadline => deadline::decide(survey),
        }
    }

    fn claim(&self, Subject { model, goal, explorer, .. }: Subject) -> Option<Claim> {
        let net = explorer.net;
        Some(match self {
            Self::DeadlockFree => Claim::NoEnding(!goal.is_met()),
            Self::CanFinish => Claim::AlwaysEnding(goal.is_met()),
            Self::CleanFinish => Claim::NoEnding(Query::all([goal.is_met(), !goal.clean.clone()])),
            Self::NoDeadTransitions => Claim::Fires(net.beginnings.iter().map(|&rule| vec![rule]).collect()),
            Self::Bounded => Claim::Bounded,
            Self::Live if !model.transitions.is_empty() => Claim::Live,
            Self::Safe => Claim::OneSafe((0..model.places.len()).collect()),
            Self::Reversible if net.timed().is_none() && net.starts.len() == 1 => Claim::Reversible,
            Self::Terminates => Claim::Terminates,
            Self::Deadline => Claim::InTime(goal.is_met(), model.deadline.as_ref()?.0),
            _ => return None,
        })
    }

    fn conclude(&self, subject: Subject, finding: &Finding) -> Decision {
        let Subject { model, goal, .. } = subject;
        let evidence = match (self, finding) {
            (_, Finding::Proved) => return Ok(Answer::Holds),
            (Self::DeadlockFree, Finding::Run(path)) => {
                let run = subject.replay_to(path, &goal.deadlock())?;
                let evidence = stuck::explain(subject, &run.end);
                run.into_evidence(evidence)
            }
            (Self::CanFinish, Finding::Run(path)) => {
                can_finish::ending_in_deadlock(subject, subject.replay_to(path, &goal.deadlock())?, None)
            }
            (Self::CanFinish, Finding::Doomed(path)) => can_finish::without_sequel(subject.replay(path)?),
            (Self::CanFinish, Finding::Cycle(lasso)) => {
                let prefix = Path { hops: lasso.path.hops[..lasso.loop_from].to_vec(), ..lasso.path.clone() };
                let point = can_finish::Point::after(&subject.replay(&prefix)?);
                can_finish::ending_in_loop(subject, subject.replay_cycle(lasso)?, lasso, point)
            }
            (Self::CleanFinish, Finding::Run(path)) => {
                clean_finish::explain(subject, subject.replay_to(path, &goal.unclean_completion())?)
            }
            (Self::NoDeadTransitions, Finding::Dead(dead, is_partial)) => {
                dead_transitions::explain_proof(subject, dead, *is_partial)
            }
            (Self::Bounded, Finding::Pump(lasso)) => bounded::explain(subject, lasso)?,
            (Self::Live, Finding::Run(path)) => {
                let all = Vec::from_iter(0..model.transitions.len());
                live::explain(subject, subject.replay_to(path, &live::standstill(model))?, &all)
            }
            (Self::Live, Finding::Lost(path, lost)) => live::explain(subject, subject.replay(path)?, lost),
            (Self::Safe, Finding::Run(path)) => {
                safe::explain(subject, subject.replay_to(path, &safe::two_tokens(model))?)
            }
            (Self::Reversible, Finding::Run(path)) => {
                reversible::explain(subject, subject.replay_to(path, &Query::Ending)?)
            }
            (Self::Reversible, Finding::Doomed(path)) => reversible::explain(subject, subject.replay(path)?),
            #[cfg(feature = "cluster")]
            (Self::Deadline, Finding::Late(path)) => deadline::overrun(subject, subject.replay(path)?)?,
            (Self::Deadline, _) => {
                return Self::CanFinish
                    .conclude(subject, finding)
                    .map(|answer| deadline::unless_finished(model, answer));
            }
            (Self::Terminates, Finding::Cycle(lasso)) => {
                terminates::explain(subject, subject.replay_cycle(lasso)?, lasso)
            }
            (Self::Terminates, Finding::Pump(lasso)) => {
                terminates::explain(subject, subject.replay_lasso(lasso)?.0, lasso)
            }
            _ => return Err(Inconclusive::Replay),
        };
        Ok(Answer::Violated(vec![evidence]))
    }

    fn promise(&self) -> String {
        String::from(match self {
            Self::DeadlockFree => "no run gets stuck",
            Self::CanFinish => "whatever has happened, the workflow can still finish",
            Self::CleanFinish => "no run finishes with work left behind",
            Self::NoDeadTransitions => "every transition fires in some run",
            Self::Bounded => "nothing piles up without limit",
            Self::Live => "whatever has happened, every transition can fire again",
            Self::Safe => "no place ever holds two tokens",
            Self::Reversible => "whatever has happened, the start can be reached again",
            Self::Terminates => "every run comes to an end",
            Self::Deadline => "every run finishes in time",
        })
    }
}
