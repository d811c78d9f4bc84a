//! The states of a system, as the solutions of its equations for the states of a [`Merged`] one.

use dashu_int::UBig;

use super::count::Counter;
use super::events::Event;
use super::forest::{Forest, Set};
use super::heaps::Merged;
use crate::budget::{Budget, Limit};

pub struct Solutions<'m> {
    merged: &'m Merged,
    states: &'m Set,
    /// The greatest value of each merged variable, and of each original one.
    heights: Vec<u64>,
    bounds: Vec<u64>,
}

impl<'m> Solutions<'m> {
    /// `states` are all that the merged system can reach.
    pub fn new(merged: &'m Merged, forest: &Forest, states: &'m Set) -> Self {
        let heights = forest.bounds(states);
        Self { merged, states, bounds: merged.original_bounds(&heights), heights }
    }

    /// Of a weighted sum of original variables.
    pub fn maximum(&self, forest: &mut Forest, terms: &[(usize, i128)]) -> Result<i128, Limit> {
        if let &[(variable, 1)] = terms {
            return Ok(self.bounds[variable].into());
        }
        let (terms, offset) = self.merged.greatest_sum(terms);
        Ok(forest.greatest_sum(self.states, &terms)? + offset)
    }

    /// It counts the solutions for a set of merged states.
    pub fn counter<'f>(&self, forest: &'f Forest, set: &Set, budget: &'f Budget) -> Result<Counter<'f>, Limit> {
        Counter::new(forest, set, &self.merged.weights(&self.heights), budget)
    }

    /// Those in which an event of the original is enabled.
    pub fn count_enabling(&self, counter: &Counter, event: &Event) -> Result<UBig, Limit> {
        counter.count_with(&self.merged.weights_enabling(event, &self.heights))
    }
}
