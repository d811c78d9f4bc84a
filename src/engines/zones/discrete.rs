//! A timed state without its dates. Every running operation has a clock here, also one with no upper bound.
//!
//! The clocks are sorted, which is a symmetry reduction. Of like jobs only the oldest may end: if another overtakes
//! it, they can swap their ends.

use super::matrix::{FIRST_DUE, NOW, Order, Phase, START, Update, Window};
use crate::model::{MAX_TOKENS, TransitionId};
use crate::net::timed::Clock;
use crate::net::{CounterId, Net};

/// One zone with more would take several megabytes.
const MAX_CLOCKS: usize = 1024;

#[derive(PartialEq, Eq, Hash)]
pub struct Discrete {
    /// Those that are not zero. The one that names a zone is left at zero.
    counters: Box<[(CounterId, u64)]>,
    /// Sorted, with the oldest of equals first.
    pub clocks: Box<[Clock]>,
    /// Sorted.
    pub enabled: Box<[TransitionId]>,
    pub phase: Phase,
}

impl Discrete {
    pub fn counters(&self, net: &Net) -> Vec<u64> {
        let mut counters = vec![0; net.counters.len()];
        self.counters.iter().for_each(|&(counter, value)| counters[counter] = value);
        counters
    }

    pub fn bytes(&self) -> usize {
        size_of::<Self>() + size_of_val(&*self.counters) + size_of_val(&*self.clocks) + size_of_val(&*self.enabled)
    }
}

/// A clock of a state in the making.
#[derive(Clone, Copy)]
pub struct Entry {
    pub clock: Clock,
    /// The date of the state before at which it is due, or else at which it starts.
    source: usize,
    is_new: bool,
}

/// A state in the making.
pub struct Draft {
    pub counters: Vec<u64>,
    pub clocks: Vec<Entry>,
    pub enabled: Vec<TransitionId>,
    pub order: Option<Order>,
}

impl Draft {
    pub fn after(state: &Discrete, counters: Vec<u64>) -> Self {
        let clocks =
            state.clocks.iter().zip(FIRST_DUE..).map(|(&clock, source)| Entry { clock, source, is_new: false });
        Self { counters, clocks: clocks.collect(), enabled: state.enabled.to_vec(), order: None }
    }

    /// The position of the oldest.
    pub fn position(&self, clock: Clock) -> Option<usize> {
        let position = self.clocks.partition_point(|entry| entry.clock < clock);
        self.clocks.get(position).is_some_and(|entry| entry.clock == clock).then_some(position)
    }

    pub fn start(&mut self, clock: Clock, source: usize) {
        let position = self.clocks.partition_point(|entry| entry.clock <= clock);
        self.clocks.insert(position, Entry { clock, source, is_new: true });
    }

    pub fn run_out(&mut self, clock: Clock) -> Option<()> {
        let entry = self.clocks.remove(self.position(clock)?);
        self.order = Some(Order { earlier: entry.source, later: NOW });
        Some(())
    }

    /// The state, and how its dates follow from those before.
    pub fn finish(self, phase: Phase, window: impl Fn(Clock) -> Window) -> Option<(Update, Discrete)> {
        let Self { counters, clocks, enabled, order } = self;
        if clocks.len() > MAX_CLOCKS || counters.iter().any(|&value| value > MAX_TOKENS) {
            return None;
        }
        let sources = [START, NOW].into_iter().chain(clocks.iter().map(|entry| entry.source));
        let started = (FIRST_DUE..).zip(&clocks).filter(|(_, entry)| entry.is_new);
        let update = Update {
            order,
            sources: sources.map(|source| source as u16).collect(),
            started: started.map(|(date, entry)| (date, window(entry.clock))).collect(),
        };
        let counters = (0..).map(CounterId::new).zip(counters).filter(|&(_, value)| value != 0).collect();
        let clocks = clocks.iter().map(|entry| entry.clock).collect();
        Some((update, Discrete { counters, clocks, enabled: enabled.into(), phase }))
    }
}
