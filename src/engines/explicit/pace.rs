//! How much time the other engines get beside an enumeration.
//!
//! One that is about to end should not be held up, and one that cannot end should not hold up the others.

use std::time::Duration;

use crate::budget::Budget;
use crate::space::Glance;

/// About what it takes to store an edge, and so what is worth spending to avoid that.
pub const TIME_PER_EDGE: Duration = Duration::from_nanos(10);
/// What the others may spend before the enumeration has earned them any time.
pub const HEAD_START: Duration = Duration::from_millis(30);
/// Until then they get this part of the time that it takes, and from then on as much.
const SHORT_ENUMERATION: (Duration, f64) = (Duration::from_millis(500), 0.4);
/// An enumeration that cannot end may still find a violation or a pump, so it gets one turn for so many of theirs.
const TURNS_IF_HOPELESS: u32 = 16;
const HEAD_START_IF_HOPELESS: Duration = Duration::from_millis(120);
const MIN_BYTES_PER_STATE: f64 = 4.0;
/// How many times as fast it may get, once it has a tight layout and wide levels.
const SPEED_UP: f64 = 2.0;

/// How far an enumeration has come.
#[derive(Default)]
pub struct Pace {
    states: u64,
    took: Duration,
    /// About what the next level will take. It cannot be interrupted.
    next_level: Duration,
    pub is_unbounded: bool,
}

/// For an enumeration to store.
pub fn are_too_many(states: f64, budget: &Budget) -> bool {
    states * MIN_BYTES_PER_STATE > budget.max_bytes as f64
}

impl Pace {
    pub fn note(&mut self, glance: &Glance, time: Duration) {
        let edges_per_state = glance.observations.edges as f64 / (glance.states - glance.unexpanded).max(1) as f64;
        let next_level = TIME_PER_EDGE.mul_f64(edges_per_state * glance.unexpanded as f64);
        *self = Self { states: glance.states, took: self.took + time, next_level, is_unbounded: glance.is_unbounded };
    }

    /// What the others may have spent by now, if the net is known to have at least so many states.
    pub fn allowance(&self, min_states: f64, budget: &Budget) -> Duration {
        let in_time = self.states as f64 * (1.0 + SPEED_UP * budget.time_left().div_duration_f64(self.took));
        if self.is_unbounded || are_too_many(min_states, budget) || (self.states > 0 && min_states > in_time) {
            return HEAD_START_IF_HOPELESS + TURNS_IF_HOPELESS * self.took.max(self.next_level);
        }
        let short = self.took.min(SHORT_ENUMERATION.0);
        HEAD_START + short.mul_f64(SHORT_ENUMERATION.1) + (self.took - short)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wide_level_waits_only_if_the_enumeration_cannot_end() {
        let (took, next_level) = (Duration::from_millis(1), Duration::from_secs(1));
        let (pace, budget) = (Pace { states: 2000, took, next_level, is_unbounded: false }, Budget::unlimited());
        assert!(pace.allowance(1e100, &budget) > next_level);
        assert!(pace.allowance(3000.0, &budget) < next_level);
    }
}
