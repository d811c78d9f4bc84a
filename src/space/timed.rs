//! "From every state" in a timed net. A node of the graph stands for many clock values, and only
//! some of them may be able to reach a goal, so sets of values are propagated backwards.

use std::collections::BinaryHeap;
use std::sync::Arc;

use bitvec::vec::BitVec;

use super::{Space, Spot};
use crate::budget::{Budget, Lease, Limit};
use crate::model::TransitionId;
use crate::net::RuleId;
use crate::net::timed::{Clocks, Timed, Zone};
use crate::search::{Components, Graph};

/// The graph of a timed net, with the clocks of each node.
pub struct ZoneGraph<'s> {
    pub timed: Timed<'s>,
    pub graph: &'s Graph<'s>,
    pub components: &'s Components<'s>,
    pub clocks: Vec<Arc<Clocks>>,
    pub quiescences: Vec<u8>,
    pub budget: &'s Budget,
    frontier: BitVec<u64>,
    _lease: Lease<'s>,
}

/// The clock values of a node that can reach the goal.
#[derive(Clone)]
pub enum Federation {
    All,
    Some(Vec<Zone>),
}

impl Space<'_> {
    pub fn zone_graph<'s>(&'s self, timed: Timed<'s>) -> Result<ZoneGraph<'s>, Limit> {
        let ((graph, components), history) = (self.graph()?, self.history()?);
        // With room for what the analyses keep for each node.
        let lease = self.explorer.budget.lease(96 * graph.len() as u64)?;
        let read = |node| {
            let state = history.state(node);
            (
                timed.reactive.clocks_named(self.layout.value(&state, timed.reactive.clocks)),
                self.layout.value(&state, timed.reactive.quiescence) as u8,
            )
        };
        let (clocks, quiescences) = (0..graph.len()).map(read).unzip();
        Ok(ZoneGraph {
            timed,
            graph,
            components,
            clocks,
            quiescences,
            budget: self.explorer.budget,
            frontier: self.unexpanded()?,
            _lease: lease,
        })
    }
}

impl ZoneGraph<'_> {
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
        let entry = |node: usize| (std::cmp::Reverse(self.components.of_node(node)), node);
        let mut queue: BinaryHeap<_> = nodes.clone().map(entry).collect();
        let mut is_queued = vec![true; nodes.len()];
        while let Some((_, node)) = queue.pop() {
            self.budget.check()?;
            is_queued[node] = false;
            if self.update(node, goal, &mut able, &lease) {
                queue.extend(
                    parents[node]
                        .iter()
                        .map(|&parent| parent as usize)
                        .filter(|&parent| !std::mem::replace(&mut is_queued[parent], true))
                        .map(entry),
                );
            }
        }
        Ok(among.find_map(|position| match &able[position] {
            Federation::All => None,
            Federation::Some(zones) => {
                self.clocks[position].zone.outside(zones).map(|zone| Spot { position, clocks: Some(zone) })
            }
        }))
    }

    /// Returns whether the node has gained values.
    fn update(&self, node: usize, goal: Option<RuleId>, able: &mut [Federation], lease: &Lease) -> bool {
        let Federation::Some(mut zones) = able[node].clone() else { return false };
        let (from, mut grew) = (&self.clocks[node], false);
        for edge in self.graph.edges(node) {
            let (rule, to) = (edge.rule as usize, &self.clocks[edge.target as usize]);
            let targets = match &able[edge.target as usize] {
                Federation::Some(targets) if Some(rule) != goal => &targets[..],
                _ => std::slice::from_ref(&to.zone),
            };
            for transfer in self.timed.transfers(rule, from, to) {
                for found in targets
                    .iter()
                    .filter_map(|target| from.before_waiting(transfer.backward(from.zone.clone(), target)?))
                {
                    if !zones.iter().any(|zone| zone.includes(&found)) {
                        zones.retain(|zone| !found.includes(zone));
                        zones.push(found);
                        grew = true;
                    }
                }
            }
        }
        if from.zone.outside(&zones).is_none() {
            able[node] = Federation::All;
            return true;
        }
        if grew {
            lease.charge((zones.len() * (160 + 8 * from.zone.size().pow(2))) as u64);
        }
        able[node] = Federation::Some(zones);
        grew
    }

    /// The nearest state from which some transition can never fire again. Others may be lost there too.
    pub fn first_with_lost_transition(&self) -> Result<Option<(Spot, Vec<TransitionId>)>, Limit> {
        let mut first: Option<(Spot, Vec<TransitionId>)> = None;
        for (id, &rule) in self.timed.net.beginnings.iter().enumerate() {
            let among = 0..first.as_ref().map_or(self.graph.len(), |(spot, _)| spot.position + 1);
            let Some(spot) = self.first_cut_off(|_| Federation::Some(Vec::new()), Some(rule), among)? else { continue };
            match first.as_mut().filter(|(known, _)| known.position == spot.position) {
                None => first = Some((spot, vec![id])),
                Some((known, lost)) => {
                    if let Some(both) =
                        known.clocks.clone().zip(spot.clocks).and_then(|(a, b)| a.meeting(&b, |clock| clock))
                    {
                        known.clocks = Some(both);
                        lost.push(id);
                    }
                }
            }
        }
        Ok(first)
    }
}
