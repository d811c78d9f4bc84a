//! A claim about a derived model, as a question that keeps its finding and has no words for it.

use std::sync::OnceLock;

use crate::engines::claim::{Claim, Finding};
use crate::engines::explored::Explored;
use crate::engines::problem::Problem;
use crate::engines::question::{Answer, Decision, Question};
use crate::engines::state_space::{StateSpace, Target};
use crate::engines::temporal::{Response, decide_on_graph};
use crate::explain::Inconclusive;
use crate::space::Glance;

pub struct Lemma {
    claim: Claim,
    finding: OnceLock<Finding>,
}

impl Lemma {
    pub fn new(claim: Claim) -> Self {
        Self { claim, finding: OnceLock::new() }
    }

    /// After an inquiry.
    pub fn finding(&self) -> Option<&Finding> {
        self.finding.get()
    }

    pub fn is_proved(&self) -> bool {
        self.finding().is_some_and(Finding::is_proof)
    }
}

impl Question for Lemma {
    fn promise(&self) -> String {
        String::new()
    }

    fn claim(&self) -> Option<Claim> {
        Some(self.claim.clone())
    }

    fn conclude(&self, finding: &Finding) -> Decision {
        Ok(Answer::bare(self.finding.get_or_init(|| finding.clone()).is_proof()))
    }

    fn refute(&self, space: &dyn StateSpace) -> Result<Finding, Inconclusive> {
        match &self.claim {
            Claim::AlwaysEnding(query) => {
                space.proved_unless_either(space.bad_run(&self.claim), || space.cut_off_from(Target::Ending(query)))
            }
            Claim::Bounded => space.proved_unless(space.pump()),
            Claim::Terminates => space.proved_unless_either(space.cycle(), || space.pump()),
            Claim::Fires(groups) => {
                Finding::of_firings(groups, |rule| space.fires(rule)).ok_or(Inconclusive::Incomplete)
            }
            claim if claim.is_invariant() => space.proved_unless(space.bad_run(claim)),
            _ => Err(Inconclusive::Unsupported),
        }
    }

    fn examine(&self, explored: &Explored) -> Decision {
        match &self.claim {
            Claim::Temporal(problem) if explored.is_complete() => self.conclude(&decide(problem, explored)?),
            // Whoever asks takes the greatest time from the same states, and compares.
            Claim::InTime(..) if explored.is_complete() => Ok(Answer::Holds),
            _ => self.conclude(&self.refute(explored)?),
        }
    }

    fn is_evident(&self, glance: &Glance) -> bool {
        match &self.claim {
            Claim::Fires(groups) => {
                groups.iter().all(|group| group.iter().any(|&rule| glance.observations.has_fired(rule)))
            }
            claim => claim.bad_state().is_some_and(|query| glance.has_seen(&query)),
        }
    }
}

fn decide(problem: &Problem, Explored { subject, space, .. }: &Explored) -> Result<Finding, Inconclusive> {
    let Some((response, timed)) = Response::of(&problem.property).zip(subject.net().timed()) else {
        return Ok(Finding::Temporal(decide_on_graph(problem, space)?));
    };
    match response.find_delay(space, timed)? {
        Some(delay) => delay.past(response.limit, timed).map(Finding::Late).ok_or(Inconclusive::Unsupported),
        None => Ok(Finding::Temporal(decide_on_graph(&response.without_time(), space)?)),
    }
}
