//! The model as a timed automaton: its locations and steps, found as they are needed, and what a step does to a zone.

use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashMap;

use crate::budget::{Budget, Lease};
use crate::model::{Query, Time};
use crate::net::timed::{Clock, Clocks, FOREVER, Timed, Transfer, Zone, due};
use crate::net::{Hop, RuleId};

/// A state, apart from the values of its clocks.
pub struct Location {
    pub counters: Vec<u64>,
    /// With all values that their bounds allow.
    pub clocks: Arc<Clocks>,
    pub has_ended: bool,
    /// `None` until it is expanded.
    steps: Option<Range<usize>>,
}

/// A step that some clock values allow.
pub struct Step {
    pub hop: Hop,
    pub target: usize,
    pub transfer: Transfer,
    pub due: Option<Clock>,
}

/// The locations and steps found so far, which all graphs of one net share.
pub struct Locations<'n> {
    pub timed: Timed<'n>,
    pub all: Vec<Location>,
    pub steps: Vec<Step>,
    numbers: HashMap<Vec<u64>, usize>,
    lease: Lease<'n>,
}

/// Which bounds of a zone's last clock are kept. It measures a run or a wait, and no step depends on it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stopwatch {
    Off,
    Latest,
    Earliest,
}

pub fn zone_with(size: usize, bound: impl Fn(usize, usize) -> Time) -> Zone {
    (1..size).fold(Zone::point(&[0]), |zone, last| zone.extended(|j| bound(last, j), |i| bound(i, last)))
}

pub fn latest(zone: &Zone) -> Time {
    zone.bound(zone.size() - 1, 0)
}

pub fn earliest(zone: &Zone) -> Time {
    -zone.bound(0, zone.size() - 1)
}

impl<'n> Locations<'n> {
    pub fn new(timed: Timed<'n>, budget: &'n Budget) -> Self {
        Self { timed, all: Vec::new(), steps: Vec::new(), numbers: HashMap::new(), lease: budget.empty_lease() }
    }

    pub fn satisfies(&self, location: usize, query: &Query) -> bool {
        self.timed.net.satisfies(&self.all[location].counters, query)
    }

    pub fn number(&mut self, mut counters: Vec<u64>) -> usize {
        let (timed, Clocks { running, is_stable, .. }) = (self.timed, &*self.timed.clocks(&counters));
        let most = |clock: usize, _| clock.checked_sub(1).map_or(0, |index| running[index].window(timed.model()).1);
        let clocks =
            Clocks { running: running.clone(), is_stable: *is_stable, zone: zone_with(running.len() + 1, most) };
        counters[timed.reactive.clocks] = timed.name(clocks);
        *self.numbers.entry(counters).or_insert_with_key(|counters| {
            self.lease.charge((2 * size_of_val(&counters[..]) + 2 * size_of::<Location>()) as u64);
            let (clocks, has_ended) = (timed.clocks(counters), timed.net.satisfies(counters, &Query::Ending));
            self.all.push(Location { counters: counters.clone(), clocks, has_ended, steps: None });
            self.all.len() - 1
        })
    }

    /// `None` if a step cannot be worked out.
    pub fn steps_from(&mut self, location: usize) -> Option<Range<usize>> {
        let Location { counters, clocks, has_ended, steps } = &self.all[location];
        if *has_ended {
            return self.timed.is_settled(counters).then_some(0..0);
        }
        if steps.is_some() {
            return steps.clone();
        }
        let (net, counters, before, first) = (self.timed.net, counters.clone(), Arc::clone(clocks), self.steps.len());
        for rule in net.rules.indices().filter(|&rule| net.rules[rule].admits(&counters)) {
            let mut targets = Vec::new();
            for written in net.outcomes(rule, |counter| counters[counter]).ok()? {
                let (hop, mut next) = (Hop { rule, written }, counters.clone());
                net.apply(&mut next, &hop);
                let target = self.number(next);
                if targets.contains(&target) {
                    continue;
                }
                targets.push(target);
                let running = &self.all[target].clocks.running;
                let due = due(net.rules[rule].cause, &before.running, running);
                for transfer in before.transfers(net.model(), due, running) {
                    self.lease.charge((size_of_val(&*hop.written) + 2 * size_of::<Step>()) as u64);
                    self.steps.push(Step { hop: hop.clone(), target, transfer, due });
                }
            }
        }
        Some(self.all[location].steps.insert(first..self.steps.len()).clone())
    }

    pub fn rule(&self, step: usize) -> RuleId {
        self.steps[step].hop.rule
    }

    /// The values with which a run begins, after any wait.
    pub fn start(&self, location: usize, stopwatch: Stopwatch) -> Option<Zone> {
        self.arrive(location, Zone::point(&vec![0; self.all[location].clocks.zone.size() + 1]), stopwatch)
    }

    /// The exact values after a step and any wait, if the step is possible.
    pub fn successor(&self, zone: &Zone, step: usize, restarts: bool, stopwatch: Stopwatch) -> Option<Zone> {
        let entry = self.steps[step].transfer.forward(zone.clone())?;
        let last = entry.size() - 1;
        let entry = if restarts { entry.select(last + 1, |clock| clock % last) } else { entry };
        self.arrive(self.steps[step].target, entry, stopwatch)
    }

    fn arrive(&self, location: usize, entry: Zone, stopwatch: Stopwatch) -> Option<Zone> {
        let Location { clocks, has_ended, .. } = &self.all[location];
        // Time after the end does not count.
        let zone = if *has_ended { entry } else { clocks.after_waiting(self.timed.model(), entry)? };
        let last = zone.size() - 1;
        let above = |clock| if stopwatch == Stopwatch::Latest { zone.bound(last, clock) } else { FOREVER };
        let below = |clock| if stopwatch == Stopwatch::Earliest { zone.bound(clock, last) } else { FOREVER };
        Some(zone.select(last, |clock| clock).extended(above, below))
    }
}
