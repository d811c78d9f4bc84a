//! A place/transition net as arithmetic: counters, rules that test and change them, and initial states.

use std::sync::Arc;

use index_vec::{IndexVec, define_index_type};

use crate::interpreter::{Action, StepKind};
use crate::model::{CounterId, Event, PlaceId, Query, Steps, TransitionId};
use crate::search::Edge;

define_index_type! { pub struct RuleId = usize; DISPLAY_FORMAT = "{}"; }

impl RuleId {
    /// The rule by which a search came along an edge.
    pub fn of(edge: &Edge) -> Self {
        Self::new(edge.rule as usize)
    }
}

pub type ByCounter<T> = IndexVec<CounterId, T>;
pub type ByRule<T> = IndexVec<RuleId, T>;

/// What one number of a state stands for.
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
    /// Names what is known of the symbolic values of one component.
    Knowledge(usize),
    /// 1 while the model's probe with this index succeeds.
    Probe(usize),
    /// 1 while the transition is triggered.
    Triggered(TransitionId),
    /// The buffered signals of the kind that this transition waits for.
    Buffered(TransitionId),
    /// One of the constants in [`quiescence`](super::timed::quiescence).
    Quiescence,
    /// Names the running clocks and their zone. It is the last counter, where there is one.
    Clocks,
}

impl Counter {
    /// Whether it counts something, rather than naming something.
    pub fn is_count(self) -> bool {
        matches!(self, Self::Tokens(_) | Self::Running(_) | Self::Occupancy(_) | Self::Buffered(_))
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

    pub fn at_least(counter: CounterId, least: u64) -> Self {
        Self { counter, least, most: Self::NO_LIMIT }
    }

    pub fn has_limit(&self) -> bool {
        self.most != Self::NO_LIMIT
    }

    pub fn admits(&self, value: u64) -> bool {
        (self.least..=self.most).contains(&value)
    }

    pub fn query(&self) -> Query {
        let most = self.has_limit().then(|| Query::sum_at_least([(self.counter, -1)], -i128::from(self.most)));
        Query::conjunction(most.into_iter().chain([Query::sum_at_least([(self.counter, 1)], self.least.into())]))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    Step(Action),
    Event(Event),
    /// An operation with no upper bound has taken its least time, and needs no clock any more.
    LowerBoundExpiry(TransitionId),
    /// In a reduced net: some steps of the original.
    Composite,
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub cause: Cause,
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
    /// The rules of a timed net all read every counter, and so share this list.
    pub reads: Arc<[CounterId]>,
}

impl Rule {
    pub fn plain(guards: Vec<Guard>, changes: Vec<(CounterId, i64)>) -> Self {
        Self { cause: Cause::Composite, guards, changes, computed: None }
    }

    pub fn action(&self) -> Option<Action> {
        if let Cause::Step(action) = self.cause { Some(action) } else { None }
    }

    /// Whether transitions do something, as opposed to an event or the passing of time.
    pub fn is_step(&self) -> bool {
        matches!(self.cause, Cause::Step(_) | Cause::Composite)
    }

    pub fn is_among(&self, steps: &Steps) -> bool {
        let other = if steps.are_ends { StepKind::Start } else { StepKind::End };
        self.action().is_some_and(|action| action.kind != other && steps.transitions.contains(&action.transition))
    }

    /// The counters whose values the computed part depends on.
    pub fn inputs(&self) -> impl Iterator<Item = CounterId> {
        self.computed.iter().flat_map(|computed| computed.reads.iter().chain(&computed.writes)).copied()
    }

    pub fn writes(&self) -> &[CounterId] {
        self.computed.as_ref().map_or(&[], |computed| &computed.writes)
    }

    /// The counters that it may change, by a constant or otherwise.
    pub fn changed(&self) -> impl Iterator<Item = CounterId> {
        self.changes.iter().map(|change| change.0).chain(self.writes().iter().copied())
    }

    /// The counters to which it adds a positive constant.
    pub fn raised(&self) -> impl Iterator<Item = CounterId> {
        self.changes.iter().filter(|change| change.1 > 0).map(|change| change.0)
    }

    /// The counters that its guards require not to be zero.
    pub fn needed(&self) -> impl Iterator<Item = CounterId> {
        self.guards.iter().filter(|guard| guard.least > 0).map(|guard| guard.counter)
    }

    /// The constant that it adds to a counter.
    pub fn change(&self, counter: CounterId) -> i64 {
        self.changes.iter().find(|change| change.0 == counter).map_or(0, |change| change.1)
    }

    pub fn admits(&self, counters: &[u64]) -> bool {
        self.guards.iter().all(|guard| guard.admits(counters[guard.counter]))
    }

    /// That its guards hold.
    pub fn query(&self) -> Query {
        Query::conjunction(self.guards.iter().map(Guard::query))
    }
}

/// All that reductions and proofs see. It knows no model, so of a [`Computed`] part it knows only the counters.
pub struct PlainNet {
    pub counters: ByCounter<Counter>,
    pub rules: ByRule<Rule>,
    /// More than one where unknown inputs have cases.
    pub starts: Vec<Vec<u64>>,
}

impl PlainNet {
    /// Each counter is a place of its own.
    pub fn new(rules: ByRule<Rule>, start: Vec<u64>) -> Self {
        Self { counters: (0..start.len()).map(PlaceId::new).map(Counter::Tokens).collect(), rules, starts: vec![start] }
    }

    pub fn by_counter<T: Clone>(&self, value: T) -> ByCounter<T> {
        vec![value; self.counters.len()].into()
    }

    pub fn by_rule<T: Clone>(&self, value: T) -> ByRule<T> {
        vec![value; self.rules.len()].into()
    }

    pub fn is_timed(&self) -> bool {
        self.counters.last() == Some(&Counter::Clocks)
    }

    /// Whether every rule only adds constants, and so needs no model and can be run backwards.
    pub fn is_plain(&self) -> bool {
        !self.is_timed() && self.rules.iter().all(|rule| rule.computed.is_none())
    }

    /// The incidence matrix: the rules that add a constant to each counter, with that constant.
    pub fn incidence(&self) -> ByCounter<Vec<(RuleId, i64)>> {
        let mut rows = self.by_counter(Vec::new());
        for (id, rule) in self.rules.iter_enumerated() {
            rule.changes.iter().for_each(|&(counter, change)| rows[counter].push((id, change)));
        }
        rows
    }

    /// Whether each counter is a count that only changes by constants.
    pub fn linear_counters(&self) -> ByCounter<bool> {
        let mut is_linear: ByCounter<bool> = self.counters.iter().map(|counter| counter.is_count()).collect();
        self.rules.iter().flat_map(Rule::writes).for_each(|&counter| is_linear[counter] = false);
        is_linear
    }
}
