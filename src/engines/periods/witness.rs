//! Looks for a real run along a [widened graph](super::widening): depth first, with exact zones.
//!
//! The graph says where the best nodes are. Where the exact zone lags behind that of its node, the
//! search stays in its loop, so it needs one pass over the rounds, and stores little for each.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::hash::BuildHasher;
use std::sync::Arc;

use hashbrown::{DefaultHashBuilder, HashSet};
use smallvec::SmallVec;

use super::locations::{Locations, Stopwatch, earliest, latest};
use super::widening::{Link, WidenedGraph};
use crate::budget::Budget;
use crate::model::Time;
use crate::net::Path;
use crate::net::timed::{Clocks, Schedule, Zone};
use crate::search::Components;

/// A longer trace is of no use to anyone.
const MAX_DEPTH: usize = 1_000_000;
const MAX_VISITS: usize = 2_000_000;
/// After a run is found, these may be spent on a better one.
const MAX_VISITS_TO_IMPROVE: usize = 50_000;

pub struct Hunt<'h> {
    pub locations: &'h Locations<'h>,
    pub graph: &'h WidenedGraph<'h>,
    pub budget: &'h Budget,
    /// Whether the time at which the run arrives matters.
    pub is_timed: bool,
    /// What it is worth to arrive at a node with these values, if anything. More values are worth no less.
    pub score: &'h dyn Fn(usize, &Zone) -> Option<Time>,
}

/// The best score that the graph offers from a node on, and how far off that is.
type Prospect = Option<(Time, Reverse<usize>)>;

/// A node with exact values, and the link that leads there.
struct Arrival {
    link: Link,
    zone: Zone,
    depth: usize,
}

struct Found {
    score: Time,
    start: usize,
    links: Vec<Link>,
    zone: Zone,
}

impl Hunt<'_> {
    /// The run with the best score that is found.
    pub fn best_run(&self) -> Option<Path> {
        let prospects = self.prospects();
        let mut starts = Vec::from_iter(self.graph.starts.iter().enumerate());
        starts.retain(|(_, start)| prospects[start.1].is_some());
        starts.sort_by_key(|(_, start)| Reverse(prospects[start.1]));
        let (components, mut best) = (self.graph.components(|_, _| true, self.budget)?, None);
        for (index, _) in starts {
            self.search(index, &prospects, &components, &mut best);
        }
        self.path(&best?)
    }

    fn stopwatch(&self, node: usize) -> Stopwatch {
        if self.is_timed { self.graph.nodes[node].stopwatch } else { Stopwatch::Off }
    }

    fn prospects(&self) -> Vec<Prospect> {
        let nodes = &self.graph.nodes;
        let mut parents = vec![Vec::new(); nodes.len()];
        self.graph.links().for_each(|(node, _, link)| parents[link.target].push(node));
        let scores =
            nodes.iter().enumerate().filter_map(|(number, node)| Some(((self.score)(number, &node.zone)?, number)));
        let mut targets = Vec::from_iter(scores);
        targets.sort_by_key(|&target| Reverse(target));
        let mut prospects = vec![None; nodes.len()];
        for equals in targets.chunk_by(|a, b| a.0 == b.0) {
            let mut pending = VecDeque::from_iter(equals.iter().map(|&(_, node)| (node, 0)));
            while let Some((node, distance)) = pending.pop_front() {
                if prospects[node].is_none() {
                    prospects[node] = Some((equals[0].0, Reverse(distance)));
                    pending.extend(parents[node].iter().map(|&parent| (parent, distance + 1)));
                }
            }
        }
        prospects
    }

    fn search(
        &self,
        start: usize,
        prospects: &[Prospect],
        components: &Components,
        best: &mut Option<Found>,
    ) -> Option<()> {
        let (location, first) = self.graph.starts[start];
        let zone = self.locations.start(location, self.stopwatch(first))?;
        let link = Link { step: 0, target: first, restarts_stopwatch: false };
        let (mut pending, mut links) = (vec![Arrival { link, zone, depth: 0 }], Vec::new());
        // A collision only hides a run.
        let (mut seen, hasher) = (HashSet::new(), DefaultHashBuilder::default());
        let (mut visits_left, mut lease) = (MAX_VISITS, self.budget.empty_lease());
        // The best run is copied only when the search turns back from it.
        let mut unsaved: Option<(usize, Time, Zone)> = None;
        let mut record = best.as_ref().map(|found| found.score);
        loop {
            let arrival = pending.pop().filter(|_| visits_left > 0 && self.budget.check().is_ok());
            let turns_back = |saved: &mut (usize, _, _)| arrival.as_ref().is_none_or(|next| next.depth <= saved.0);
            if let Some((depth, score, zone)) = unsaved.take_if(turns_back) {
                *best = Some(Found { score, start, links: links[1..=depth].to_vec(), zone });
            }
            let Arrival { link, zone, depth } = arrival?;
            let node = link.target;
            let can_improve = prospects[node].map(|prospect| prospect.0) > record;
            if !can_improve || depth > MAX_DEPTH || !seen.insert(hasher.hash_one((node, &zone))) {
                continue;
            }
            visits_left -= 1;
            let bytes_per_arrival = size_of::<Arrival>() + size_of::<Time>() * zone.size().pow(2);
            lease.set((bytes_per_arrival * pending.capacity() + 64 * seen.len()) as u64);
            links.truncate(depth);
            links.push(link);
            if let Some(score) = (self.score)(node, &zone).filter(|&score| Some(score) > record) {
                (record, unsaved) = (Some(score), Some((depth, score, zone.clone())));
                visits_left = visits_left.min(MAX_VISITS_TO_IMPROVE);
            }
            let mut next: SmallVec<[Arrival; 4]> = SmallVec::new();
            for &link in self.graph.nodes[node].links.iter().filter(|link| prospects[link.target].is_some()) {
                let zone =
                    self.locations.successor(&zone, link.step, link.restarts_stopwatch, self.stopwatch(link.target));
                next.extend(zone.map(|zone| Arrival { link, zone, depth: depth + 1 }));
            }
            next.sort_by_key(|Arrival { link, zone, .. }| {
                let lags = latest(zone) < latest(&self.graph.nodes[link.target].zone);
                let catches_up = lags && components.are_joined(node, link.target);
                prospects[link.target].map(|(score, distance)| (score, !lags || catches_up, distance))
            });
            pending.extend(next);
        }
    }

    fn path(&self, Found { score, start, links, zone }: &Found) -> Option<Path> {
        let Locations { all, steps, timed, .. } = self.locations;
        let (first, node) = self.graph.starts[*start];
        let visited = std::iter::once(first).chain(links.iter().map(|link| steps[link.step].target));
        let mut states: Vec<Arc<Clocks>> = visited.map(|location| Arc::clone(&all[location].clocks)).collect();
        let last = links.last().map_or(node, |link| link.target);
        if all[self.graph.nodes[last].location].has_ended {
            Arc::make_mut(states.last_mut()?).is_stable = false;
        }
        let (any_time, stopwatch) = (Schedule::at_any_time(&states.last()?.zone), zone.size() - 1);
        let target = match self.stopwatch(last) {
            Stopwatch::Off => any_time,
            Stopwatch::Latest => any_time.constrained(0, stopwatch, -latest(zone).min(*score))?,
            Stopwatch::Earliest => any_time.constrained(stopwatch, 0, earliest(zone))?,
        };
        let _lease = self.budget.lease(links.len() as u64 * (400 + 8 * zone.size().pow(2) as u64)).ok()?;
        let transfers = Vec::from_iter(links.iter().map(|link| steps[link.step].transfer.clone()));
        let restart = links.iter().rposition(|link| link.restarts_stopwatch);
        Some(Path {
            start: timed.net.starts[*start].clone(),
            hops: links.iter().map(|link| steps[link.step].hop.clone()).collect(),
            schedule: Some(Schedule::new(&states, &transfers, restart, target)?),
            aims: Vec::new(),
        })
    }
}
