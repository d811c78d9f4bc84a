//! Improves an order of the variables, by moving one at a time to where the events span the fewest.

use std::collections::BTreeSet;

use super::events::Event;
use crate::budget::checkpoint;

const ROUNDS: usize = 4;
/// Variables times how far each is moved, in one round.
const WORK: usize = 25_000;
const LEAST_REACH: usize = 4;

/// Which variables belong together: an edge has those of one event.
pub(super) struct Hypergraph {
    pub edges: Vec<Vec<usize>>,
    /// By variable, sorted.
    pub edges_of: Vec<Vec<usize>>,
}

pub(super) fn positions(order: &[usize]) -> Vec<usize> {
    let mut positions = vec![0; order.len()];
    order.iter().enumerate().for_each(|(position, &variable)| positions[variable] = position);
    positions
}

impl Hypergraph {
    pub fn new(events: &[Event], variables: usize) -> Self {
        Self::of_edges(events.iter().map(|event| event.0.iter().map(|effect| effect.0).collect()).collect(), variables)
    }

    /// An edge for each variable, with all that share an event with it. Many events on one variable then count as one.
    pub fn neighbourhoods(&self) -> Self {
        let around = |edges: &Vec<usize>| {
            checkpoint();
            Vec::from_iter(BTreeSet::from_iter(edges.iter().flat_map(|&edge| self.edges[edge].iter().copied())))
        };
        Self::of_edges(self.edges_of.iter().map(around).collect(), self.edges_of.len())
    }

    fn of_edges(mut edges: Vec<Vec<usize>>, variables: usize) -> Self {
        edges.retain(|edge| edge.len() > 1);
        edges.sort_unstable();
        edges.dedup();
        let mut edges_of = vec![Vec::new(); variables];
        for (index, edge) in edges.iter().enumerate() {
            edge.iter().for_each(|&variable| edges_of[variable].push(index));
        }
        Self { edges, edges_of }
    }

    /// The first and the last position of each edge.
    pub fn ends(&self, positions: &[usize]) -> impl Iterator<Item = (usize, usize)> {
        let widen = |(first, last): (usize, usize), &variable: &usize| {
            (first.min(positions[variable]), last.max(positions[variable]))
        };
        self.edges.iter().map(move |edge| edge.iter().fold((usize::MAX, 0), widen))
    }

    pub fn sifted(&self, order: Vec<usize>) -> Vec<usize> {
        let (variables, positions) = (order.len(), positions(&order));
        let ends = self.ends(&positions).collect();
        let mut row = Row { graph: self, order, positions, ends };
        let reach = (WORK / variables).max(LEAST_REACH);
        for _ in 0..ROUNDS {
            if (0..variables).map(|variable| row.sift(variable, reach)).sum::<isize>() == 0 {
                break;
            }
        }
        row.order
    }
}

struct Row<'g> {
    graph: &'g Hypergraph,
    order: Vec<usize>,
    positions: Vec<usize>,
    ends: Vec<(usize, usize)>,
}

impl Row<'_> {
    /// Both this and the next return what they add to the spans.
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
        let upper = self.positions[variable] - usize::from(goal < self.positions[variable]);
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
