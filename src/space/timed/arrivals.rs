//! Dominance between the ways to arrive at a node of the zone graph, as in priced zones.
//!
//! One more clock measures the run. Only its lower bounds matter for the least time, and only its
//! upper bounds for the greatest, so each node keeps just the arrivals that no other dominates.
//! That preserves the extreme time, in whatever order they are expanded.

use smallvec::SmallVec;

use crate::model::Time;
use crate::net::timed::{Clocks, FOREVER, Zone};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Objective {
    Fastest,
    Slowest,
}

/// For each clock, the bound on the difference between it and the run's; greater is more extreme.
type Bounds = SmallVec<[Time; 4]>;

pub struct Arrival<Via> {
    pub node: usize,
    pub bounds: Bounds,
    /// The earlier arrival, and the step from it.
    pub via: Option<Via>,
}

pub struct Arrivals<Via> {
    objective: Objective,
    pub all: Vec<Arrival<Via>>,
    /// By node: those that no other dominates.
    best: Vec<SmallVec<[u32; 4]>>,
}

/// The values with which a run begins.
pub fn at_start(clocks: &Clocks) -> Zone {
    Zone::point(&vec![0; clocks.zone.size() + 1])
}

impl<Via> Arrivals<Via> {
    /// More nodes may turn up later.
    pub fn new(objective: Objective, nodes: usize) -> Self {
        Self { objective, all: Vec::new(), best: vec![SmallVec::new(); nodes] }
    }

    /// Its index, unless it is dominated. The zone's last clock is the run's.
    pub fn add(&mut self, node: usize, zone: &Zone, via: Option<Via>) -> Option<usize> {
        let run = zone.size() - 1;
        let bound =
            |clock| if self.objective == Objective::Slowest { zone.bound(run, clock) } else { zone.bound(clock, run) };
        let bounds: Bounds = (0..run).map(bound).collect();
        let dominates = |a: &Bounds, b: &Bounds| a.iter().zip(b).all(|(a, b)| a >= b);
        if node >= self.best.len() {
            self.best.resize(node + 1, SmallVec::new());
        }
        if self.best[node].iter().any(|&other| dominates(&self.all[other as usize].bounds, &bounds)) {
            return None;
        }
        self.best[node].retain(|other| !dominates(&bounds, &self.all[*other as usize].bounds));
        self.best[node].push(self.all.len() as u32);
        self.all.push(Arrival { node, bounds, via });
        Some(self.all.len() - 1)
    }

    pub fn is_dominated(&self, index: usize) -> bool {
        !self.best[self.all[index].node].contains(&(index as u32))
    }

    /// The values of an arrival, given the clocks of its node.
    pub fn zone(&self, index: usize, clocks: &Clocks) -> Zone {
        let (known, free) = (|clock: usize| self.all[index].bounds[clock], |_| FOREVER);
        match self.objective {
            Objective::Slowest => clocks.zone.extended(known, free),
            Objective::Fastest => clocks.zone.extended(free, known),
        }
    }
}
