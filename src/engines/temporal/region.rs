//! A part of a graph, copied breadth first, in which to look for short runs.

use std::hash::Hash;

use hashbrown::HashMap;

use crate::budget::{Budget, Limit};
use crate::search::{Edge, Graph};

/// With room for the tables to double, and for the graph and its components.
const BYTES_PER_NODE: u64 = 128;
const BYTES_PER_ARC: u64 = 96;

#[derive(Clone, Copy)]
pub struct LabelledArc<L> {
    pub source: usize,
    pub target: usize,
    pub label: L,
}

pub struct Region<K, L> {
    /// The nearest first.
    pub nodes: Vec<K>,
    /// By their sources.
    pub arcs: Vec<LabelledArc<L>>,
    /// The node at which the copying stopped.
    pub goal: Option<usize>,
    /// By node: how it was first reached.
    arrivals: Vec<Option<LabelledArc<L>>>,
}

impl<K: Copy + Eq + Hash, L: Copy> Region<K, L> {
    /// `arcs_of` gives `None` for a goal.
    pub fn explore(
        starts: impl IntoIterator<Item = K>,
        budget: &Budget,
        mut arcs_of: impl FnMut(K) -> Result<Option<Vec<(K, L)>>, Limit>,
    ) -> Result<Self, Limit> {
        let nodes: Vec<K> = starts.into_iter().collect();
        let mut numbers: HashMap<K, usize> = nodes.iter().copied().zip(0..).collect();
        let mut this = Self { arrivals: vec![None; nodes.len()], nodes, arcs: Vec::new(), goal: None };
        let (mut source, mut lease) = (0, budget.empty_lease());
        while let Some(&node) = this.nodes.get(source) {
            let Some(arcs) = arcs_of(node)? else { return Ok(Self { goal: Some(source), ..this }) };
            for (next, label) in arcs {
                let arc = LabelledArc { source, target: *numbers.entry(next).or_insert(this.nodes.len()), label };
                if arc.target == this.nodes.len() {
                    this.nodes.push(next);
                    this.arrivals.push(Some(arc));
                }
                this.arcs.push(arc);
            }
            source += 1;
            if source.is_multiple_of(1024) {
                lease.set(BYTES_PER_NODE * this.nodes.len() as u64 + BYTES_PER_ARC * this.arcs.len() as u64);
                budget.check()?;
            }
        }
        Ok(this)
    }

    /// A start, and the labels on a shortest way from there.
    pub fn way_to(&self, mut node: usize) -> (K, Vec<L>) {
        let mut labels = Vec::new();
        while let Some(arc) = self.arrivals[node] {
            labels.push(arc.label);
            node = arc.source;
        }
        labels.reverse();
        (self.nodes[node], labels)
    }

    /// Each edge has the index of its arc in place of a rule.
    pub fn graph<'b>(&self, budget: &'b Budget) -> Result<Graph<'b>, Limit> {
        let edges = (0..).zip(&self.arcs).map(|(rule, arc)| (arc.source, Edge { target: arc.target as u32, rule }));
        Graph::from_edges(self.nodes.len(), edges, budget)
    }
}
