//! The states of the original net, in this process.

use std::sync::OnceLock;

use super::claim::Finding;
use super::state_space::{Found, StateSpace, Target};
use crate::explain::{Inconclusive, Run, Subject, times, undecided};
use crate::model::Query;
use crate::net::packed::Observations;
use crate::net::{Path, RuleId};
use crate::report::{Evidence, Times};
use crate::space::{Lasso, Plan, Purpose, Space};

pub struct Explored<'a> {
    pub subject: Subject<'a>,
    pub space: Space<'a>,
    times: OnceLock<Result<Option<Times>, Inconclusive>>,
}

impl<'a> Explored<'a> {
    pub fn new(subject: Subject<'a>, space: Space<'a>) -> Self {
        Self { subject, space, times: OnceLock::new() }
    }

    /// A shortest run to a state that satisfies a watched query, confirmed by the interpreter.
    pub fn replay_to(&self, query: &Query) -> Found<Run> {
        self.run_to(query)?.map(|path| self.subject.replay_to(&path, query)).transpose()
    }

    /// `None` unless the model states times and all its states are known.
    pub fn times(&self) -> Found<&Times> {
        let times = self.times.get_or_init(|| times::extremes(self.subject, &self.space));
        times.as_ref().map(Option::as_ref).map_err(|&cause| cause)
    }
}

impl StateSpace for Explored<'_> {
    fn is_complete(&self) -> bool {
        self.space.is_complete()
    }

    fn is_small(&self) -> bool {
        self.space.states <= self.subject.explorer.tuning.small
    }

    fn fires(&self, rule: RuleId) -> Option<bool> {
        Some(self.space.observations.has_fired(rule)).filter(|&has_fired| has_fired || self.is_complete())
    }

    fn run_to(&self, query: &Query) -> Found<Path> {
        Ok(self.space.run_to(query)?)
    }

    fn cut_off_from(&self, target: Target) -> Found {
        let cut_off_from =
            |targets| self.space.first_cut_off_from(targets)?.map(|spot| self.space.path_to_spot(&spot)).transpose();
        let path = match target {
            Target::Start => self.space.path_of_no_return()?,
            Target::Ending(query) => {
                cut_off_from(self.space.matching_endings(&Query::all([Query::Ending, query.clone()]))?)?
            }
            Target::State(query) => cut_off_from(self.space.matching(std::slice::from_ref(query))?.remove(0))?,
        };
        Ok(path.map(Finding::Doomed))
    }

    fn lost_transitions(&self) -> Found {
        let Some((spot, lost)) = self.space.find_lost_transitions()? else { return Ok(None) };
        Ok(Some(Finding::Lost(self.space.path_to_spot(&spot)?, lost)))
    }

    fn pump(&self) -> Found {
        Ok(self.space.pump.clone().map(Finding::Pump))
    }

    fn cycle(&self) -> Found {
        Ok(self.space.first_cycle()?.map(Finding::Cycle))
    }
}

/// What an enumeration has counted.
#[derive(Default)]
pub struct Census {
    pub states: u64,
    pub depth: usize,
    pub state_bits: usize,
    pub observations: Observations,
    pub pump: Option<Lasso>,
    /// Why those are not all the states.
    pub shortfall: Option<Evidence>,
    /// The shortfall is one that only the model's author can mend, so no other engine is tried.
    #[cfg_attr(not(feature = "cluster"), allow(dead_code))]
    pub needs_author: bool,
}

impl Census {
    pub fn take(subject: Subject) -> Self {
        Self::of(subject, subject.explorer.enumerate(Plan::new(Purpose::Count), |_| false))
    }

    pub fn of(subject: Subject, space: Space) -> Self {
        Self {
            shortfall: (!space.is_complete()).then(|| undecided::reason(subject, &space, Inconclusive::Incomplete)),
            states: space.states,
            depth: space.depth,
            state_bits: space.layout.width.bits,
            observations: space.observations,
            pump: space.pump,
            needs_author: false,
        }
    }
}
