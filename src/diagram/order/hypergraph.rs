//! Which variables belong together.

use std::collections::BTreeSet;

use crate::budget::checkpoint;
use crate::diagram::events::Event;

/// An edge has the variables of one event.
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

    pub fn spans(&self, order: &[usize]) -> usize {
        self.ends(&positions(order)).map(|(first, last)| last - first).sum()
    }

    /// The first and the last position of each edge.
    pub fn ends(&self, positions: &[usize]) -> impl Iterator<Item = (usize, usize)> {
        let widen = |(first, last): (usize, usize), &variable: &usize| {
            (first.min(positions[variable]), last.max(positions[variable]))
        };
        self.edges.iter().map(move |edge| edge.iter().fold((usize::MAX, 0), widen))
    }
}
