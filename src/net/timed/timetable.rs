//! The clocks along a path of a timed net, and concrete times for its steps.

use std::sync::Arc;

use smallvec::SmallVec;

use super::clocks::{Clocks, Transfer};
use super::reactive::{Timed, due};
use super::schedule::Schedule;
use super::zone::Zone;
use crate::model::Time;
use crate::net::{Hop, Path, RuleId};

#[derive(PartialEq)]
pub enum Finish {
    WithLastStep,
    AfterAnyWait,
}

impl Timed<'_> {
    /// What the step between two neighbouring states does to their clocks.
    pub fn transfers(self, rule: RuleId, from: &Clocks, to: &Clocks) -> SmallVec<[Transfer; 1]> {
        let model = self.model();
        let mut transfers =
            from.transfers(model, due(self.net.rules[rule].cause, &from.running, &to.running), &to.running);
        if transfers.len() > 1 {
            transfers.retain(|transfer| {
                transfer.forward(from.zone.clone()).and_then(|entry| to.after_waiting(model, entry)).as_ref()
                    == Some(&to.zone)
            });
        }
        transfers
    }

    /// Times for a path. `target` narrows the clocks and the time at which it may arrive.
    pub fn schedule(self, path: &Path, target: impl FnOnce(Zone) -> Option<Zone>) -> Option<Schedule> {
        self.plan(path, Finish::AfterAnyWait, None, target)
    }

    fn plan(
        self,
        path: &Path,
        arrival: Finish,
        restart: Option<usize>,
        target: impl FnOnce(Zone) -> Option<Zone>,
    ) -> Option<Schedule> {
        let named = |hop: &Hop| hop.written.last().map(|&name| self.reactive.clocks_named(name));
        let mut states: Vec<_> =
            std::iter::once(self.clocks(&path.start)).chain(path.hops.iter().filter_map(named)).collect();
        let first_transfer =
            |(hop, pair): (&Hop, &[Arc<Clocks>])| self.transfers(hop.rule, &pair[0], &pair[1]).into_iter().next();
        let steps = path.hops.iter().zip(states.windows(2)).map(first_transfer).collect::<Option<Vec<_>>>()?;
        if arrival == Finish::WithLastStep {
            Arc::make_mut(states.last_mut()?).is_stable = false;
        }
        Schedule::new(&states, &steps, restart, target(Schedule::at_any_time(&states.last()?.zone))?)
    }

    /// Times that make the path arrive at `end`.
    pub fn schedule_ending_at(self, path: &Path, end: Time, finish: Finish) -> Option<Schedule> {
        let at_end = |zone: Zone| {
            let run = zone.size() - 1;
            zone.constrained(run, 0, end)?.constrained(0, run, -end)
        };
        self.plan(path, finish, None, at_end)
    }

    /// Times that make the path arrive more than `limit` after the hop `since`, or after its start.
    pub fn schedule_later_than(self, path: &Path, since: Option<usize>, limit: Time) -> Option<Schedule> {
        let too_late = |zone: Zone| {
            let last = zone.size() - 1;
            zone.constrained(0, last, -limit - 1)
        };
        self.plan(path, Finish::AfterAnyWait, since, too_late)
    }

    /// The state at the end of a path, narrowed to the clock values that its schedule arrives with.
    pub fn resume(self, mut counters: Vec<u64>, schedule: &Schedule) -> Vec<u64> {
        let clocks = self.clocks(&counters);
        if let Some(narrow) =
            Clocks::new(self.model(), clocks.running.clone(), clocks.is_stable, Zone::point(&schedule.clocks))
        {
            counters[self.reactive.clocks] = self.name(narrow);
        }
        counters
    }
}
