//! The states of all processes, as one state space. Every process must ask it the same things in the same order.

use super::Stop;
use super::batch::Batch;
use super::reach::Reach;
use super::timed::TimedReach;
use crate::engines::claim::Finding;
use crate::engines::explored::Census;
use crate::engines::state_space::{Found, StateSpace, Target};
use crate::explain::Inconclusive;
use crate::model::{Query, Time};
use crate::net::{Net, Path, RuleId};
use crate::space::Watches;

pub(super) struct SharedSpace<'r, 'p> {
    pub reach: Reach<'r, 'p>,
    pub census: &'r Census,
    pub watches: &'r Watches,
}

impl From<Stop> for Inconclusive {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Limit(limit) => Self::Limit(limit),
            Stop::Broken => Self::PeerLost,
        }
    }
}

impl<'r, 'p> SharedSpace<'r, 'p> {
    fn net(&self) -> &'p Net<'p> {
        self.reach.part.router.explorer.net
    }

    /// The closures need every state. `None` for a net without clocks.
    fn whole(&self) -> Found<TimedReach<'_, 'r, 'p>> {
        if !self.is_complete() {
            return Err(Inconclusive::Incomplete);
        }
        Ok(self.net().timed().map(|timed| TimedReach { reach: &self.reach, timed }))
    }
}

impl StateSpace for SharedSpace<'_, '_> {
    fn is_complete(&self) -> bool {
        self.census.shortfall.is_none()
    }

    fn fires(&self, rule: RuleId) -> Option<bool> {
        Some(self.census.observations.has_fired(rule)).filter(|&has_fired| has_fired || self.is_complete())
    }

    fn run_to(&self, query: &Query) -> Found<Path> {
        let seen = self.watches.sightings(query, &self.census.observations).ok_or(Inconclusive::Unsupported)?;
        Ok(seen.witnesses.first().map(|witness| self.reach.part.path_to(witness)).transpose()?)
    }

    fn cut_off_from(&self, target: Target) -> Found {
        let (timed, layout) = (self.whole()?, self.reach.part.router.program.layout);
        let targets = match (target, &self.net().starts[..]) {
            (Target::Ending(query), _) => self.reach.matching(&Query::all([Query::Ending, query.clone()]))?,
            (Target::Start, [start]) if timed.is_none() => vec![Batch::of(layout.pack(start), layout.width)],
            (Target::State(query), _) => self.reach.matching(query)?,
            (Target::Start, _) => return Err(Inconclusive::Unsupported),
        };
        let path = match timed {
            Some(timed) => timed.cut_off_from(&targets, None)?,
            None => self.reach.cut_off_from(&targets)?,
        };
        Ok(path.map(Finding::Doomed))
    }

    fn lost_transitions(&self) -> Found {
        let Some(timed) = self.whole()? else {
            return Ok(self.reach.lost_transitions()?.map(|(path, lost)| Finding::Lost(path, lost)));
        };
        for (id, &rule) in self.net().beginnings.iter_enumerated() {
            if let Some(path) = timed.cut_off_from(&[], Some(rule))? {
                return Ok(Some(Finding::Lost(path, vec![id])));
            }
        }
        Ok(None)
    }

    fn pump(&self) -> Found {
        Ok(self.census.pump.clone().map(Finding::Pump))
    }

    fn late_run(&self, limit: Time) -> Found<Path> {
        Ok(self.whole()?.ok_or(Inconclusive::Unsupported)?.late_run(limit)?)
    }
}
