//! The least and the greatest time to complete.
//!
//! One more clock measures the run. Only its lower bounds matter for the least time, and only its
//! upper bounds for the greatest, so each node keeps just the arrivals that no other beats.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use bitvec::vec::BitVec;
use smallvec::SmallVec;

use super::timed::ZoneGraph;
use crate::model::Time;
use crate::net::prospect;
use crate::search::{Edge, Limit};
use crate::time::{FOREVER, Zone};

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
        let mut search = Search {
            zones: self,
            is_slowest,
            arrivals: Vec::new(),
            best: vec![SmallVec::new(); self.graph.len()],
            queue: BinaryHeap::new(),
        };
        let lease = self.budget.empty_lease();
        let mut record: Option<usize> = None;
        for node in 0..starts {
            search.arrive(node, Zone::point(&vec![0; self.clocks[node].zone.size() + 1]), None);
        }
        while let Some((_, Reverse(index))) = search.queue.pop() {
            self.budget.check()?;
            let Arrival { node, ref bounds, .. } = search.arrivals[index];
            if !search.best[node].contains(&(index as u32)) {
                continue;
            }
            if (FOREVER / 2..FOREVER).contains(&bounds[0].abs()) {
                return Err(Limit::Width);
            }
            if u64::from(self.prospects[node]) >= prospect::ENDED {
                record = record
                    .into_iter()
                    .chain(completions[node].then_some(index))
                    .min_by_key(|&index| -search.arrivals[index].bounds[0]);
                continue;
            }
            if let Some(kind) = search.endless(index).filter(|_| is_slowest) {
                return Ok(Some(search.extreme(index, kind)));
            }
            let zone = search.zone(index);
            for &edge in self.graph.edges(node) {
                let target = edge.target as usize;
                for transfer in self.timed.transfers(edge.rule as usize, &self.clocks[node], &self.clocks[target]) {
                    transfer
                        .forward(zone.clone())
                        .into_iter()
                        .for_each(|entry| search.arrive(target, entry, Some((index, edge))));
                }
            }
            lease.charge((2 * size_of::<Arrival>() * search.arrivals.capacity()) as u64 - lease.bytes());
        }
        Ok(record.map(|index| search.extreme(index, Ending::Completion)))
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
}

impl Search<'_> {
    fn zone(&self, index: usize) -> Zone {
        let Arrival { node, bounds, .. } = &self.arrivals[index];
        let (zone, known, free) = (&self.zones.clocks[*node].zone, |clock: usize| bounds[clock], |_| FOREVER);
        if self.is_slowest { zone.extended(known, free) } else { zone.extended(free, known) }
    }

    fn arrive(&mut self, node: usize, entry: Zone, from: Option<(usize, Edge)>) {
        // Time after the end does not count.
        let has_ended = u64::from(self.zones.prospects[node]) >= prospect::ENDED;
        let Some(zone) = (if has_ended {
            Some(entry)
        } else {
            self.zones.clocks[node].after_waiting(self.zones.timed.net.model, entry)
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
