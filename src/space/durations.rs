//! The least and the greatest time to complete.
//!
//! One more clock measures the run. Only its lower bounds matter for the least time, and only its
//! upper bounds for the greatest, so each node keeps just the arrivals that no other beats.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use bitvec::vec::BitVec;
use smallvec::SmallVec;

use super::timed::ZoneGraph;
use crate::budget::{Lease, Limit};
use crate::model::Time;
use crate::net::timed::{FOREVER, Zone, quiescence};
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

/// The edge that leads to where a walk begins, with its source; `None` for an initial node.
type Cause = Option<(usize, Edge)>;

/// For each clock, the bound on the difference between it and the run's; greater is more extreme.
type Bounds = SmallVec<[Time; 4]>;

struct Arrival {
    node: usize,
    bounds: Bounds,
    from: Option<(usize, Edge)>,
}

impl ZoneGraph<'_> {
    /// `None` if no run completes, and none goes on for ever.
    pub fn extreme(
        &self,
        is_slowest: bool,
        starts: usize,
        completions: &BitVec<u64>,
    ) -> Result<Option<Extreme>, Limit> {
        let mut search = Search::new(self, is_slowest);
        let mut record: Option<usize> = None;
        (0..starts).for_each(|node| search.start_at(node));
        while let Some((index, node)) = search.next()? {
            if u64::from(self.quiescences[node]) >= quiescence::ENDED {
                record = record
                    .into_iter()
                    .chain(completions[node].then_some(index))
                    .min_by_key(|&index| -search.arrivals[index].bounds[0]);
                continue;
            }
            if let Some(kind) = search.endless(index).filter(|_| is_slowest) {
                return Ok(Some(search.extreme(index, kind)));
            }
            search.expand(index, |_| true);
        }
        Ok(record.map(|index| search.extreme(index, Ending::Completion)))
    }

    /// A walk along which more than `limit` passes. It begins at one of `starts`, or with an edge
    /// that `begins` the wait, and has no edge that `ends` it.
    pub fn overdue(
        &self,
        limit: Time,
        starts: impl Iterator<Item = usize>,
        begins: impl Fn(&Edge) -> bool,
        ends: impl Fn(&Edge) -> bool,
    ) -> Result<Option<(Cause, Extreme)>, Limit> {
        let (mut search, mut causes) = (Search::new(self, true), Vec::new());
        starts.for_each(|node| search.start_at(node));
        causes.resize(search.arrivals.len(), None);
        for (node, from) in self.clocks.iter().enumerate() {
            for &edge in self.graph.edges(node).iter().filter(|edge| begins(edge)) {
                let transfers = self.timed.transfers(edge.rule as usize, from, &self.clocks[edge.target as usize]);
                for entry in transfers.iter().filter_map(|transfer| transfer.forward(from.zone.clone())) {
                    let restarted = entry.select(entry.size() + 1, |clock| clock % entry.size());
                    search.arrive(edge.target as usize, restarted, None);
                    causes.resize(search.arrivals.len(), Some((node, edge)));
                }
            }
        }
        while let Some((index, node)) = search.next()? {
            let is_late =
                u64::from(self.quiescences[node]) >= quiescence::ENDED || search.arrivals[index].bounds[0] > limit;
            if let Some(kind) = is_late.then_some(Ending::Wait).or_else(|| search.endless(index)) {
                let first =
                    std::iter::successors(Some(index), |&index| search.arrivals[index].from.map(|from| from.0)).last();
                return Ok(Some((causes[first.unwrap_or(index)], search.extreme(index, kind))));
            }
            search.expand(index, |edge| !ends(edge));
        }
        Ok(None)
    }
}

struct Search<'z> {
    zones: &'z ZoneGraph<'z>,
    is_slowest: bool,
    arrivals: Vec<Arrival>,
    /// By node: the arrivals that no other beats.
    best: Vec<SmallVec<[u32; 4]>>,
    /// Component by component, so that outside loops each node is expanded when all have arrived.
    queue: BinaryHeap<(usize, Reverse<usize>)>,
    lease: Lease<'z>,
}

impl<'z> Search<'z> {
    fn new(zones: &'z ZoneGraph<'z>, is_slowest: bool) -> Self {
        let (best, lease) = (vec![SmallVec::new(); zones.graph.len()], zones.budget.empty_lease());
        Self { zones, is_slowest, arrivals: Vec::new(), best, queue: BinaryHeap::new(), lease }
    }

    fn start_at(&mut self, node: usize) {
        self.arrive(node, Zone::point(&vec![0; self.zones.clocks[node].zone.size() + 1]), None);
    }

    /// An arrival that no other beats, and its node.
    fn next(&mut self) -> Result<Option<(usize, usize)>, Limit> {
        self.lease.set((2 * size_of::<Arrival>() * self.arrivals.capacity()) as u64);
        while let Some((_, Reverse(index))) = self.queue.pop() {
            self.zones.budget.check()?;
            let Arrival { node, ref bounds, .. } = self.arrivals[index];
            if self.best[node].contains(&(index as u32)) {
                let is_too_long = (FOREVER / 2..FOREVER).contains(&bounds[0].abs());
                return if is_too_long { Err(Limit::Duration) } else { Ok(Some((index, node))) };
            }
        }
        Ok(None)
    }

    fn expand(&mut self, index: usize, is_allowed: impl Fn(&Edge) -> bool) {
        let (zones, node, zone) = (self.zones, self.arrivals[index].node, self.zone(index));
        for &edge in zones.graph.edges(node).iter().filter(|edge| is_allowed(edge)) {
            let target = edge.target as usize;
            let transfers = zones.timed.transfers(edge.rule as usize, &zones.clocks[node], &zones.clocks[target]);
            for entry in transfers.iter().filter_map(|transfer| transfer.forward(zone.clone())) {
                self.arrive(target, entry, Some((index, edge)));
            }
        }
    }

    fn zone(&self, index: usize) -> Zone {
        let Arrival { node, bounds, .. } = &self.arrivals[index];
        let (zone, known, free) = (&self.zones.clocks[*node].zone, |clock: usize| bounds[clock], |_| FOREVER);
        if self.is_slowest { zone.extended(known, free) } else { zone.extended(free, known) }
    }

    fn arrive(&mut self, node: usize, entry: Zone, from: Option<(usize, Edge)>) {
        // Time after the end does not count.
        let has_ended = u64::from(self.zones.quiescences[node]) >= quiescence::ENDED;
        let Some(zone) = (if has_ended {
            Some(entry)
        } else {
            self.zones.clocks[node].after_waiting(self.zones.timed.model(), entry)
        }) else {
            return;
        };
        let run = zone.size() - 1;
        let bounds: Bounds = (0..run)
            .map(|clock| if self.is_slowest { zone.bound(run, clock) } else { zone.bound(clock, run) })
            .collect();
        let beats = |a: &Bounds, b: &Bounds| a.iter().zip(b).all(|(a, b)| a >= b);
        if self.best[node].iter().any(|&other| beats(&self.arrivals[other as usize].bounds, &bounds)) {
            return;
        }
        self.best[node].retain(|other| !beats(&bounds, &self.arrivals[*other as usize].bounds));
        self.best[node].push(self.arrivals.len() as u32);
        self.queue.push((self.zones.components.of_node(node), Reverse(self.arrivals.len())));
        self.arrivals.push(Arrival { node, bounds, from });
    }

    fn ancestors(&self, index: usize) -> impl Iterator<Item = &Arrival> {
        std::iter::successors(Some(&self.arrivals[index]), |arrival| {
            arrival.from.map(|(parent, _)| &self.arrivals[parent])
        })
    }

    /// A loop that comes back later in every respect will do so again.
    fn endless(&self, index: usize) -> Option<Ending> {
        let Arrival { node, bounds, .. } = &self.arrivals[index];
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
        let mut edges: Vec<Edge> =
            self.ancestors(index).filter_map(|arrival| arrival.from).map(|(_, edge)| edge).collect();
        edges.reverse();
        Extreme {
            start: self.ancestors(index).last().map_or(0, |first| first.node),
            edges,
            time: self.arrivals[index].bounds[0].abs(),
            kind,
        }
    }
}
