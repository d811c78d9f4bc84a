//! Minimum- and maximum-time reachability on the zone graph: the least and the greatest time to
//! complete, and bounded response. It follows the arrivals that no other dominates, and is exact.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use bitvec::vec::BitVec;

use super::arrivals::{Arrival, Arrivals, Objective, at_start};
use super::zone_graph::ZoneGraph;
use crate::budget::{Lease, Limit};
use crate::model::Time;
use crate::net::timed::{FOREVER, Zone};
use crate::search::Edge;

/// A walk from an initial node that takes `time`.
pub struct Extreme {
    pub start: usize,
    pub edges: Vec<Edge>,
    pub time: Time,
    pub kind: Ending,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Completion,
    /// In its last state, time can pass without end.
    Wait,
    /// The edges from this one on take time, and can repeat.
    Loop(usize),
}

/// An edge, after the index of what it leaves: a node, or an arrival.
type Via = (usize, Edge);

impl ZoneGraph<'_> {
    /// `None` if no run completes, and none goes on for ever.
    pub fn extreme(
        &self,
        objective: Objective,
        starts: usize,
        completions: &BitVec<u64>,
    ) -> Result<Option<Extreme>, Limit> {
        let mut search = TimeSearch::new(self, objective);
        let mut record: Option<usize> = None;
        (0..starts).for_each(|node| search.start_at(node));
        while let Some((index, node)) = search.next()? {
            if self.has_ended[node] {
                if completions[node] && record.is_none_or(|record| search.time(index) > search.time(record)) {
                    record = Some(index);
                }
                continue;
            }
            if objective == Objective::Slowest
                && let Some(kind) = search.endless(index)
            {
                return Ok(Some(search.extreme(index, kind)));
            }
            search.expand(index, |_| true);
        }
        Ok(record.map(|index| search.extreme(index, Ending::Completion)))
    }

    /// A walk along which more than `limit` passes. It begins at one of `starts`, or with an edge
    /// that `begins` the wait, which is returned too, and has no edge that `ends` it.
    pub fn overdue(
        &self,
        limit: Time,
        starts: impl Iterator<Item = usize>,
        begins: impl Fn(&Edge) -> bool,
        ends: impl Fn(&Edge) -> bool,
    ) -> Result<Option<(Option<Via>, Extreme)>, Limit> {
        let (mut search, mut causes) = (TimeSearch::new(self, Objective::Slowest), Vec::new());
        starts.for_each(|node| search.start_at(node));
        causes.resize(search.arrivals.all.len(), None);
        for (node, from) in self.clocks.iter().enumerate() {
            for edge in self.graph.edges(node).iter().filter(|edge| begins(edge)) {
                for entry in self.edge(node, edge).image(&from.zone) {
                    let restarted = entry.select(entry.size() + 1, |clock| clock % entry.size());
                    search.arrive(edge.target as usize, restarted, None);
                    causes.resize(search.arrivals.all.len(), Some((node, *edge)));
                }
            }
        }
        while let Some((index, node)) = search.next()? {
            let is_late = self.has_ended[node] || search.time(index) > limit;
            if let Some(kind) = if is_late { Some(Ending::Wait) } else { search.endless(index) } {
                let earlier = |&index: &usize| search.arrivals.all[index].via.map(|via| via.0);
                let first = std::iter::successors(Some(index), earlier).last().unwrap_or(index);
                return Ok(Some((causes[first], search.extreme(index, kind))));
            }
            search.expand(index, |edge| !ends(edge));
        }
        Ok(None)
    }
}

struct TimeSearch<'z> {
    zones: &'z ZoneGraph<'z>,
    arrivals: Arrivals<Via>,
    /// Component by component, so that outside loops each node is expanded when all have arrived.
    queue: BinaryHeap<(usize, Reverse<usize>)>,
    lease: Lease<'z>,
}

impl<'z> TimeSearch<'z> {
    fn new(zones: &'z ZoneGraph<'z>, objective: Objective) -> Self {
        let arrivals = Arrivals::new(objective, zones.graph.len());
        Self { zones, arrivals, queue: BinaryHeap::new(), lease: zones.budget.empty_lease() }
    }

    fn start_at(&mut self, node: usize) {
        self.arrive(node, at_start(&self.zones.clocks[node]), None);
    }

    /// Negated in a search for the fastest run, so that greater is always more extreme.
    fn time(&self, index: usize) -> Time {
        self.arrivals.all[index].bounds[0]
    }

    /// An arrival that no other dominates, and its node.
    fn next(&mut self) -> Result<Option<(usize, usize)>, Limit> {
        self.lease.set((2 * size_of::<Arrival<Via>>() * self.arrivals.all.capacity()) as u64);
        while let Some((_, Reverse(index))) = self.queue.pop() {
            self.zones.budget.check()?;
            if !self.arrivals.is_dominated(index) {
                if (FOREVER / 2..FOREVER).contains(&self.time(index).abs()) {
                    return Err(Limit::Duration);
                }
                return Ok(Some((index, self.arrivals.all[index].node)));
            }
        }
        Ok(None)
    }

    fn expand(&mut self, index: usize, is_allowed: impl Fn(&Edge) -> bool) {
        let (zones, node) = (self.zones, self.arrivals.all[index].node);
        let zone = self.arrivals.zone(index, &zones.clocks[node]);
        for edge in zones.graph.edges(node).iter().filter(|edge| is_allowed(edge)) {
            for entry in zones.edge(node, edge).image(&zone) {
                self.arrive(edge.target as usize, entry, Some((index, *edge)));
            }
        }
    }

    fn arrive(&mut self, node: usize, entry: Zone, via: Option<Via>) {
        let ZoneGraph { timed, components, clocks, has_ended, .. } = self.zones;
        // Time after the end does not count.
        let zone = if has_ended[node] { Some(entry) } else { clocks[node].after_waiting(timed.model(), entry) };
        if let Some(index) = zone.and_then(|zone| self.arrivals.add(node, &zone, via)) {
            self.queue.push((components.of_node(node), Reverse(index)));
        }
    }

    fn ancestors(&self, index: usize) -> impl Iterator<Item = &Arrival<Via>> {
        let all = &self.arrivals.all;
        std::iter::successors(Some(&all[index]), |arrival| arrival.via.map(|(parent, _)| &all[parent]))
    }

    /// A loop that comes back later in every respect will do so again.
    fn endless(&self, index: usize) -> Option<Ending> {
        let Arrival { node, bounds, .. } = &self.arrivals.all[index];
        if bounds[0] == FOREVER {
            return Some(Ending::Wait);
        }
        let mut inside =
            self.ancestors(index).take_while(|earlier| self.zones.components.are_joined(earlier.node, *node));
        let rounds = inside.position(|earlier| {
            earlier.node == *node && earlier.bounds.iter().zip(bounds).all(|(then, now)| then < now)
        })?;
        Some(Ending::Loop(self.ancestors(index).count() - 1 - rounds))
    }

    fn extreme(&self, index: usize, kind: Ending) -> Extreme {
        let mut edges: Vec<Edge> = self.ancestors(index).filter_map(|arrival| Some(arrival.via?.1)).collect();
        edges.reverse();
        let start = self.ancestors(index).last().map_or(0, |first| first.node);
        Extreme { start, edges, time: self.time(index).abs(), kind }
    }
}
