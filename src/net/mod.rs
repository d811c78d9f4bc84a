//! The compiled form of a model: counters, rules that test and change them, and a way to pack
//! counters into bits and fire the rules on many packed states at once.

mod cache;
mod compile;
mod data;
mod expander;
mod findings;
mod growth;
mod interner;
mod invariants;
mod layout;
mod linear;
mod predicate;
mod program;
mod pump;
mod sample;
mod sleep;
mod structure;

pub use expander::Firing;
pub use findings::{Findings, Sightings, Witness};
pub use growth::Runaway;
pub use layout::Layout;
pub use predicate::{Predicate, Watch};
pub use program::Program;
pub use sample::sample_peaks;
pub use structure::Structure;

use self::data::Data;
use crate::expr::Obstacle;
use crate::interpreter::Action;
use crate::model::{MOST_TOKENS, Model, PlaceId, TransitionId};

pub type CounterId = usize;
pub type RuleId = usize;

/// One number of a state. The first counters are the places' token counts, under their own IDs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counter {
    Tokens(PlaceId),
    Running(TransitionId),
    /// The tokens, and the room that running operations hold.
    Occupancy(PlaceId),
    /// Names the queue of values on a place that conditions can see.
    Contents(PlaceId),
    /// Names the values that the running instances of an operation have kept.
    Instances(TransitionId),
}

impl Counter {
    /// Whether it counts something, rather than naming something.
    pub fn is_count(self) -> bool {
        matches!(self, Self::Tokens(_) | Self::Running(_) | Self::Occupancy(_))
    }
}

/// Requires `least <= counter <= most`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Guard {
    pub counter: CounterId,
    pub least: u64,
    pub most: u64,
}

impl Guard {
    pub const NO_LIMIT: u64 = u64::MAX;

    pub fn has_limit(&self) -> bool {
        self.most != Self::NO_LIMIT
    }
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub action: Action,
    /// At most one for each counter.
    pub guards: Vec<Guard>,
    /// Never zero, and at most one for each counter.
    pub changes: Vec<(CounterId, i64)>,
    pub computed: Option<Computed>,
}

/// The part of a rule that is more than arithmetic. It has any number of outcomes, each of which
/// gives the `writes` new values, and they depend on `writes` and `reads` alone.
#[derive(Clone, Debug, Default)]
pub struct Computed {
    pub writes: Vec<CounterId>,
    pub reads: Vec<CounterId>,
}

impl Rule {
    pub fn writes(&self) -> &[CounterId] {
        self.computed.as_ref().map_or(&[], |computed| &computed.writes)
    }

    pub fn admits(&self, counters: &[u64]) -> bool {
        self.guards.iter().all(|guard| (guard.least..=guard.most).contains(&counters[guard.counter]))
    }
}

/// One step of a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hop {
    pub rule: RuleId,
    /// The new values of the counters that the rule computes.
    pub written: Box<[u64]>,
}

#[derive(Clone, Debug, Default)]
pub struct Path {
    pub start: Vec<u64>,
    pub hops: Vec<Hop>,
}

pub struct Net<'m> {
    pub model: &'m Model,
    pub counters: Vec<Counter>,
    pub rules: Vec<Rule>,
    /// For each transition, the rule by which it fires or starts.
    pub beginnings: Vec<RuleId>,
    /// More than one where unknown inputs have cases.
    pub starts: Vec<Vec<u64>>,
    data: Data<'m>,
    caches: cache::Caches,
}

impl Net<'_> {
    /// Whether every rule only adds constants, and so can be run backwards.
    pub fn is_plain(&self) -> bool {
        self.rules.iter().all(|rule| rule.computed.is_none())
    }

    /// The distinct outcomes of a rule whose guards hold.
    pub fn outcomes(&self, rule: RuleId, value: impl Fn(CounterId) -> u64) -> Result<Vec<Box<[u64]>>, Obstacle> {
        match &self.rules[rule].computed {
            None => Ok(vec![Box::default()]),
            Some(computed) => self.data.outcomes(self.rules[rule].action, computed, &self.counters, value),
        }
    }

    /// The steps that a rule can take from a state. One that meets an obstacle has none.
    pub fn hops(&self, rule: RuleId, counters: &[u64]) -> Vec<Hop> {
        let fits = |&(counter, change): &(CounterId, i64)| {
            counters[counter].checked_add_signed(change).is_some_and(|sum| sum <= MOST_TOKENS)
        };
        if !self.rules[rule].admits(counters) || !self.rules[rule].changes.iter().all(fits) {
            return Vec::new();
        }
        self.outcomes(rule, |counter| counters[counter])
            .into_iter()
            .flatten()
            .map(|written| Hop { rule, written })
            .collect()
    }

    pub fn apply(&self, counters: &mut [u64], hop: &Hop) {
        let rule = &self.rules[hop.rule];
        rule.changes
            .iter()
            .for_each(|&(counter, change)| counters[counter] = counters[counter].wrapping_add_signed(change));
        rule.writes().iter().zip(&hop.written).for_each(|(&counter, &value)| counters[counter] = value);
    }

    pub fn end_of(&self, path: &Path) -> Vec<u64> {
        let mut counters = path.start.clone();
        path.hops.iter().for_each(|hop| self.apply(&mut counters, hop));
        counters
    }

    /// The transitions that were not seen to fire or start.
    pub fn unfired(&self, findings: &Findings) -> impl Iterator<Item = TransitionId> {
        (0..self.beginnings.len()).filter(|&transition| !findings.fired[self.beginnings[transition]])
    }

    /// The highest name given so far by a counter that names lists.
    pub fn names_used(&self, counter: CounterId) -> u64 {
        self.data.lists_of(self.counters[counter]).map_or(0, |lists| lists.last_id().into())
    }

    pub fn value_in(&self, state: &crate::interpreter::State, counter: CounterId) -> u64 {
        self.data.encode(state, self.counters[counter])
    }

    pub fn encode(&self, state: &crate::interpreter::State) -> Vec<u64> {
        (0..self.counters.len()).map(|counter| self.value_in(state, counter)).collect()
    }
}
