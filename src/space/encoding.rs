//! Chooses how to pack states, and chooses again when that turns out too tight or too wasteful.
//! Each new layout starts the search afresh: repacking a state costs about as much as finding it.

use crate::budget::Budget;
use crate::model::MAX_TOKENS;
use crate::net::packed::{Layout, Observations};
use crate::net::runs::sample_peaks;
use crate::net::structure::Structure;
use crate::net::{Counter, CounterId, Net};

/// Overflows after which it pays to study the net.
const CHEAP_RESTARTS: u32 = 6;

/// Room for the queues of a busy place: their orders multiply, and a late restart is dear.
const MANY_LISTS: u64 = 1 << 19;

const MANY_TOKENS: u64 = 1 << 10;
const FEW_VALUES: u64 = 31;

pub struct Encoding<'a> {
    net: &'a Net<'a>,
    budget: &'a Budget,
    structure: Structure,
    /// The largest value that each counter is known to take.
    seen: Vec<u64>,
    /// What each counter gets room for.
    expected: Vec<u64>,
    restarts: u32,
    is_studied: bool,
}

impl<'a> Encoding<'a> {
    /// A guess that costs nothing, so that small models do not pay for large ones.
    pub fn new(net: &'a Net<'a>, starts: &[Vec<u64>], budget: &'a Budget) -> Self {
        let seen: Vec<u64> =
            net.counters.indices().map(|id| starts.iter().map(|start| start[id]).max().unwrap_or(0)).collect();
        let mut expected = seen.clone();
        for (expected, counter) in expected.iter_mut().zip(&net.counters) {
            *expected = (*expected).max(match counter {
                Counter::Quiescence => 3,
                Counter::Clocks => MANY_LISTS,
                Counter::Contents(_) | Counter::Instances(_) | Counter::Knowledge(_) => 63,
                _ => 1,
            });
        }
        Self { net, budget, structure: Structure::plain(net), seen, expected, restarts: 0, is_studied: false }
    }

    /// For a search that goes deep at once, and gains little from a tight fit.
    pub fn roomy(net: &'a Net<'a>, budget: &'a Budget) -> Self {
        let mut this = Self { is_studied: true, ..Self::new(net, &net.starts, budget) };
        let most = this.most_tokens();
        for (expected, counter) in this.expected.iter_mut().zip(&net.counters) {
            *expected = (*expected).max(if counter.is_count() { most } else { MANY_LISTS });
        }
        this
    }

    fn most_tokens(&self) -> u64 {
        let counts = self.seen.iter().zip(&self.net.counters).filter(|(_, counter)| counter.is_count());
        counts.map(|(&seen, _)| seen).max().unwrap_or(0)
    }

    pub fn layout(&self) -> Layout {
        Layout::new(&self.structure, &self.expected)
    }

    pub fn is_studied(&self) -> bool {
        self.is_studied
    }

    fn note(&mut self, observations: &Observations) {
        for (id, &peak) in self.net.counters.indices().zip(&observations.peaks) {
            self.seen[id] = self.seen[id].max(peak).max(self.net.names_used(id));
        }
    }

    pub fn study(&mut self, observations: &Observations) {
        self.note(observations);
        self.structure = Structure::from_invariants(self.net, &self.seen);
        (self.is_studied, self.restarts) = (true, 0);
        let bounds: Option<Vec<u64>> = self.structure.bounds.iter().copied().collect();
        if let Some(bounds) = bounds.filter(|bounds| Layout::new(&self.structure, bounds).is_compact()) {
            self.expected = bounds;
            return;
        }
        // A guess that is cut short only costs restarts.
        let _ = self.budget.part(self.budget.time_left() / 8).optional(|| sample_peaks(self.net, &mut self.seen));
        self.note(observations);
        for (id, expected) in self.net.counters.indices().zip(&mut self.expected) {
            *expected = match self.net.counters[id] {
                Counter::Contents(place) if self.seen[CounterId::from(place)] > 2 && self.seen[id] > 16 => {
                    MANY_LISTS.max(16 * self.seen[id])
                }
                // Random runs soon come upon the few values of a single token.
                Counter::Contents(place) if self.seen[CounterId::from(place)] <= 1 && self.seen[id] <= FEW_VALUES => {
                    self.seen[id]
                }
                Counter::Contents(_) | Counter::Instances(_) | Counter::Knowledge(_) if self.seen[id] > 2 => {
                    16 * self.seen[id]
                }
                Counter::Clocks => 64 * MANY_LISTS,
                Counter::Quiescence => 3,
                _ => self.seen[id],
            };
        }
    }

    /// Makes room after an overflow, unless the count is beyond any field.
    pub fn widen(&mut self, layout: &Layout, observations: &Observations) -> bool {
        let Some((counter, needed)) = observations.overflow.filter(|&(_, needed)| needed <= MAX_TOKENS) else {
            return false;
        };
        self.seen[counter] = self.seen[counter].max(needed);
        self.restarts += 1;
        if !self.is_studied && self.restarts > CHEAP_RESTARTS {
            self.study(observations);
        }
        self.note(observations);
        // What is close to full will probably be next; and now and then everything widens, or a
        // long row of places could overflow one by one. After a study, restarts are dear, so that comes sooner.
        let widens_all = self.restarts > 0 && self.restarts % 8 == if self.is_studied { 2 } else { 0 };
        // Tokens that are there already may all move to the place, and each move makes a new list of values.
        let largest_heap = if self.is_studied { 0 } else { self.most_tokens() };
        self.expected[counter] = self.expected[counter].max(largest_heap);
        // Once a state has several words, one more costs less than a restart.
        let is_wide = self.is_studied && layout.width.words() > 1 && layout.codec.is_none();
        for (id, expected) in self.net.counters.indices().zip(&mut self.expected) {
            let seen = self.seen[id];
            let is_tight = seen > 1 && seen > layout.largest[id] / 2;
            let is_name = !self.net.counters[id].is_count();
            let wanted = if is_name && self.is_studied && seen > 255 {
                seen.saturating_mul(16).max(MANY_LISTS)
            } else if is_wide && !is_name && seen > 3 && self.structure.bounds[id].is_none() {
                seen.saturating_mul(seen).max(MANY_TOKENS)
            } else if widens_all {
                (*expected).max(seen).max(1).saturating_mul(2)
            } else if id != counter && !is_tight {
                seen
            } else if is_name {
                seen.saturating_mul(16)
            } else {
                seen.saturating_mul(if id == counter { 1 + seen.isqrt().min(15) } else { 2 })
            };
            *expected = wanted.clamp(*expected, MAX_TOKENS);
        }
        true
    }
}
