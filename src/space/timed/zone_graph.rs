//! Backward reachability on the zone graph, as a least fixpoint over federations. A node stands for
//! many clock values, and only some of them may be able to reach a goal, so sets of values are
//! propagated backwards. It answers "from every state" in a timed net, exactly.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use bitvec::vec::BitVec;

use super::federation::{Federation, TimedEdge};
use crate::budget::{Budget, Lease, Limit};
use crate::model::TransitionId;
use crate::net::RuleId;
use crate::net::timed::{Clocks, Timed, quiescence};
use crate::search::{Components, Edge, Graph};
use crate::space::{Space, Spot};

/// The graph of a timed net, with the clocks of each node.
pub struct ZoneGraph<'s> {
    pub timed: Timed<'s>,
    pub graph: &'s Graph<'s>,
    pub components: &'s Components<'s>,
    pub clocks: Vec<Arc<Clocks>>,
    pub has_ended: Vec<bool>,
    pub budget: &'s Budget,
    frontier: BitVec<u64>,
    _lease: Lease<'s>,
}

impl Space<'_> {
    pub fn zone_graph<'s>(&'s self, timed: Timed<'s>) -> Result<ZoneGraph<'s>, Limit> {
        let ((graph, components), history) = (self.graph()?, self.history()?);
        // With room for what the analyses keep for each node.
        let lease = self.explorer.budget.lease(96 * graph.len() as u64)?;
        let read = |node| {
            let state = history.state(node);
            let value = |counter| self.layout.value(&state, counter);
            let has_ended = value(timed.reactive.quiescence) >= quiescence::ENDED;
            (timed.reactive.clocks_named(value(timed.reactive.clocks)), has_ended)
        };
        let (clocks, has_ended) = (0..graph.len()).map(read).unzip();
        let (budget, frontier) = (self.explorer.budget, self.unexpanded()?);
        Ok(ZoneGraph { timed, graph, components, clocks, has_ended, budget, frontier, _lease: lease })
    }
}

impl ZoneGraph<'_> {
    pub fn edge(&self, node: usize, edge: &Edge) -> TimedEdge<'_> {
        let (from, to) = (&self.clocks[node], &self.clocks[edge.target as usize]);
        TimedEdge { timed: self.timed, rule: RuleId::of(edge), from, to }
    }

    /// The nearest of `among` with clock values from which nothing in `seeds` can be reached, nor a
    /// step by `goal`.
    pub fn first_cut_off(
        &self,
        seeds: impl Fn(usize) -> Federation,
        goal: Option<RuleId>,
        mut among: impl Iterator<Item = usize>,
    ) -> Result<Option<Spot>, Limit> {
        let nodes = 0..self.graph.len();
        let mut able: Vec<Federation> =
            nodes.clone().map(|node| if self.frontier[node] { Federation::All } else { seeds(node) }).collect();
        let edge_count = nodes.clone().map(|node| self.graph.edges(node).len() as u64).sum::<u64>();
        let lease = self.budget.lease(8 * edge_count)?;
        // Components are done one by one, from the end, so only edges inside one are needed backwards.
        let mut parents = vec![Vec::new(); nodes.len()];
        for node in nodes.clone() {
            let inside =
                self.graph.edges(node).iter().filter(|edge| self.components.are_joined(node, edge.target as usize));
            inside.for_each(|edge| parents[edge.target as usize].push(node as u32));
        }
        let entry = |node: usize| (Reverse(self.components.of_node(node)), node);
        let mut queue: BinaryHeap<_> = nodes.clone().map(entry).collect();
        let mut is_queued = vec![true; nodes.len()];
        while let Some((_, node)) = queue.pop() {
            self.budget.check()?;
            is_queued[node] = false;
            if self.update(node, goal, &mut able, &lease) {
                let parents = parents[node].iter().map(|&parent| parent as usize);
                queue.extend(parents.filter(|&parent| !std::mem::replace(&mut is_queued[parent], true)).map(entry));
            }
        }
        let unable = |position: usize| able[position].lacks(&self.clocks[position].zone);
        Ok(among.find_map(|position| Some(Spot { clocks: Some(unable(position)?), ..position.into() })))
    }

    /// Returns whether the node has gained values.
    fn update(&self, node: usize, goal: Option<RuleId>, able: &mut [Federation], lease: &Lease) -> bool {
        let mut own @ Federation::Some(_) = able[node].clone() else { return false };
        let (whole, mut grew) = (&self.clocks[node].zone, false);
        for edge in self.graph.edges(node) {
            let step = self.edge(node, edge);
            let targets = match &able[edge.target as usize] {
                Federation::Some(targets) if Some(step.rule) != goal => &targets[..],
                _ => std::slice::from_ref(&step.to.zone),
            };
            step.preimage(targets, |zone| grew |= own.add(zone));
        }
        if own.lacks(whole).is_none() {
            (own, grew) = (Federation::All, true);
        }
        if grew && let Federation::Some(zones) = &own {
            lease.charge((zones.len() * (160 + 8 * whole.size().pow(2))) as u64);
        }
        able[node] = own;
        grew
    }

    /// The nearest state from which some transition can never fire again. Others may be lost there too.
    pub fn first_with_lost_transition(&self) -> Result<Option<(Spot, Vec<TransitionId>)>, Limit> {
        let mut first: Option<(Spot, Vec<TransitionId>)> = None;
        for (id, &rule) in self.timed.net.beginnings.iter_enumerated() {
            let among = 0..first.as_ref().map_or(self.graph.len(), |(spot, _)| spot.position + 1);
            let Some(spot) = self.first_cut_off(|_| Federation::EMPTY, Some(rule), among)? else { continue };
            let Some((known, lost)) = first.as_mut().filter(|(known, _)| known.position == spot.position) else {
                first = Some((spot, vec![id]));
                continue;
            };
            let both = known.clocks.clone().zip(spot.clocks).and_then(|(a, b)| a.meeting(&b, |clock| clock));
            if both.is_some() {
                known.clocks = both;
                lost.push(id);
            }
        }
        Ok(first)
    }
}
