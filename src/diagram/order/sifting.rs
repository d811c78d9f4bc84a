//! Improves an order of the variables, by moving one at a time to where the events span the fewest.

use super::hypergraph::{Hypergraph, positions};
use crate::budget::checkpoint;

const ROUNDS: usize = 4;
/// Variables times how far each is moved, in one round.
const WORK: usize = 25_000;
const LEAST_REACH: usize = 4;

impl Hypergraph {
    pub fn sifted(&self, order: Vec<usize>) -> Vec<usize> {
        let (variables, mut row) = (order.len(), Row::new(self, order));
        let reach = (WORK / variables).max(LEAST_REACH);
        for _ in 0..ROUNDS {
            if (0..variables).map(|variable| row.sift(variable, reach)).sum::<isize>() == 0 {
                break;
            }
        }
        row.order
    }
}

/// An order, and where in it each edge begins and ends.
pub(super) struct Row<'g> {
    graph: &'g Hypergraph,
    pub order: Vec<usize>,
    positions: Vec<usize>,
    pub ends: Vec<(usize, usize)>,
}

impl<'g> Row<'g> {
    pub fn new(graph: &'g Hypergraph, order: Vec<usize>) -> Self {
        let positions = positions(&order);
        Self { graph, order, ends: graph.ends(&positions).collect(), positions }
    }

    /// This and the next two return what they add to the spans.
    fn sift(&mut self, variable: usize, reach: usize) -> isize {
        checkpoint();
        let (from, mut cost) = (self.positions[variable], 0);
        let mut best = (0, from);
        for goal in [from.saturating_sub(reach), (from + reach).min(self.order.len() - 1)] {
            while self.positions[variable] != goal {
                cost += self.step_towards(variable, goal);
                if cost < best.0 {
                    best = (cost, self.positions[variable]);
                }
            }
        }
        while self.positions[variable] != best.1 {
            self.step_towards(variable, best.1);
        }
        best.0
    }

    fn step_towards(&mut self, variable: usize, goal: usize) -> isize {
        self.swap(self.positions[variable] - usize::from(goal < self.positions[variable]))
    }

    /// The variable at this position and the one below it.
    pub fn swap(&mut self, upper: usize) -> isize {
        let (sinks, rises) = (self.order[upper], self.order[upper + 1]);
        self.order.swap(upper, upper + 1);
        self.positions.swap(sinks, rises);
        let mut cost = 0;
        for (mover, other, from, to) in [(sinks, rises, upper, upper + 1), (rises, sinks, upper + 1, upper)] {
            for &edge in &self.graph.edges_of[mover] {
                let (first, last) = &mut self.ends[edge];
                if (*first == from || *last == from) && self.graph.edges_of[other].binary_search(&edge).is_err() {
                    cost -= (*last - *first) as isize;
                    *(if *first == from { &mut *first } else { &mut *last }) = to;
                    cost += (*last - *first) as isize;
                }
            }
        }
        cost
    }
}
