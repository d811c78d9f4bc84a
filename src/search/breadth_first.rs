//! Level-synchronous breadth-first search. It finds every reachable state at its least depth, on
//! any number of threads; only the order within a level varies.

use std::sync::Arc;

use super::Tuning;
use super::block::{Expander, Width};
use super::codec::Codec;
use super::frontier::{Frontier, Sieve};
use super::history::History;
use super::probes::Probes;
use super::visited::Visited;
use crate::budget::{Budget, Lease, Limit};

/// The most states in one round, so that progress shows during a wide level.
const ROUND: u64 = 1 << 22;

impl Sieve for Visited<'_> {
    fn sift(&self, states: &[u64], probes: &mut Probes) {
        self.insert_all(states, probes);
    }
}

pub struct Search<'a, 'b, E> {
    tuning: Tuning,
    budget: &'b Budget,
    visited: Visited<'b>,
    frontier: Frontier<'a, E>,
    history: Option<History>,
    states: u64,
    lease: Lease<'b>,
}

impl<'a, 'b, E: Expander> Search<'a, 'b, E> {
    pub fn new(
        width: Width,
        codec: Option<Arc<Codec>>,
        new_expander: &'a (dyn Fn() -> E + Sync),
        tuning: Tuning,
        budget: &'b Budget,
    ) -> Result<Self, Limit> {
        Ok(Self {
            tuning,
            budget,
            visited: Visited::new(width, codec.clone(), tuning.instructions, budget)?,
            frontier: Frontier::new(width, tuning.page, new_expander),
            history: Some(History::new(width, codec)),
            states: 0,
            lease: budget.empty_lease(),
        })
    }

    pub fn start_from(&mut self, states: &[u64]) -> Result<(), Limit> {
        self.states += self.frontier.offer(states, &self.visited);
        self.make_room()?;
        self.next_level()
    }

    pub fn states(&self) -> u64 {
        self.states
    }

    /// The depth of the states that will be expanded next.
    pub fn depth(&self) -> usize {
        self.frontier.depth
    }

    pub fn unexpanded(&self) -> u64 {
        self.frontier.pages().map(|page| page.len() as u64).sum()
    }

    pub fn is_complete(&self) -> bool {
        self.frontier.is_empty()
    }

    pub fn expanders(&mut self) -> impl Iterator<Item = &mut E> {
        self.frontier.expanders()
    }

    pub fn history(&self) -> Option<&History> {
        self.history.as_ref()
    }

    /// Saves memory where no trace will be asked for.
    pub fn forget_history(&mut self) {
        self.history = None;
    }

    /// Expands one level. After an error the search cannot go on.
    pub fn advance(&mut self) -> Result<(), Limit> {
        while !self.frontier.is_empty() {
            let states_left =
                self.budget.max_states.map_or(u64::MAX, |most| most.saturating_add(1).saturating_sub(self.states));
            let memory_left = self.budget.free_bytes() / self.frontier.bytes_per_state();
            let room = (self.visited.capacity() - self.states).min(states_left).min(memory_left).min(ROUND);
            let parallel = self.tuning.parallel && self.states > self.tuning.small;
            self.frontier.expand(&self.visited, room, parallel, self.budget, &mut self.states)?;
            self.make_room()?;
            self.count_memory(0)?;
            self.budget.report(self.states);
        }
        if let Some(history) = &mut self.history {
            history.mark_expanded();
        }
        self.frontier.depth += 1;
        self.next_level()
    }

    fn make_room(&mut self) -> Result<(), Limit> {
        loop {
            if self.budget.max_states.is_some_and(|most| self.states > most) {
                return self.budget.refuse(Limit::States);
            }
            let refused = self.frontier.take_refused();
            if refused.is_empty() && self.states < self.visited.capacity() / 32 * 31 {
                return Ok(());
            }
            self.visited.grow(&self.tuning)?;
            self.states += self.frontier.offer(&refused, &self.visited);
        }
    }

    fn next_level(&mut self) -> Result<(), Limit> {
        self.frontier.next_level();
        if let Some(history) = &self.history {
            self.count_memory((self.states - history.len() as u64) * history.stored_width().bytes() as u64)?;
        }
        if let Some(history) = &mut self.history {
            history.push_level(self.frontier.pages(), self.tuning.parallel, self.budget)?;
        }
        Ok(())
    }

    fn count_memory(&mut self, about_to_add: u64) -> Result<(), Limit> {
        const GRAIN: u64 = 1 << 14;
        let bytes = (self.frontier.bytes() + self.history.as_ref().map_or(0, History::bytes) + about_to_add)
            .next_multiple_of(GRAIN);
        if bytes.saturating_sub(self.lease.bytes()) > self.budget.free_bytes() {
            return self.budget.refuse(Limit::Memory);
        }
        // The allocator holds on to the pages of a wide level after they are freed.
        self.lease.set(bytes.max(self.lease.bytes()));
        Ok(())
    }

    /// The states found, and the lease on the memory that their levels took.
    pub fn finish(self) -> (Visited<'b>, Option<History>, Lease<'b>) {
        (self.visited, self.history, self.lease)
    }
}
