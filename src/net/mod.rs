//! The compiled form of a model: counters, rules that test and change them, and a way to pack
//! counters into bits and fire the rules on many packed states at once.

mod compile;
mod conditions;
pub mod data;
mod interner;
pub mod packed;
#[cfg(feature = "cluster")]
mod portable;
mod pump;
mod results;
pub mod runs;
pub mod structure;
pub mod timed;

pub use self::conditions::sum;
use self::data::{Data, Ids};
use self::packed::{Observations, cache};
#[cfg(feature = "cluster")]
pub use self::portable::{Meaning, PortableClocks};
pub use self::results::{ResultId, ResultIds, Results};
use self::timed::Schedule;
use self::timed::reactive::{self, Timed};
use crate::budget::{Budget, checkpoint};
use crate::dataflow::Obstacle;
use crate::interpreter::{Action, State, StepKind};
use crate::model::{Event, MAX_TOKENS, Model, PlaceId, Steps, TransitionId};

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
    /// 1 while the transition is triggered.
    Triggered(TransitionId),
    /// The buffered signals of the kind that this transition waits for.
    Buffered(TransitionId),
    /// One of the constants in [`quiescence`].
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

    pub fn has_limit(&self) -> bool {
        self.most != Self::NO_LIMIT
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    pub reads: Vec<CounterId>,
}

impl Rule {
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
    /// In a timed net, where not just any times will do.
    pub schedule: Option<Schedule>,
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
    reactive: Option<reactive::Reactive>,
    caches: cache::Caches,
}

impl<'m> Net<'m> {
    /// A plain net that stands in for this one. Its counters and rules are not the model's.
    pub fn derive(&self, rules: Vec<Rule>, start: Vec<u64>, budget: &'m Budget) -> Self {
        Self {
            model: self.model,
            counters: (0..start.len()).map(Counter::Tokens).collect(),
            beginnings: (0..rules.len()).collect(),
            rules,
            starts: vec![start],
            data: self.data.blank(budget),
            reactive: None,
            caches: cache::Caches::new(budget),
        }
    }

    /// The interned values that a `Contents` or `Instances` counter names.
    pub fn list(&self, counter: CounterId, name: u64) -> Ids {
        self.data.list(self.counters[counter], name)
    }

    /// The name of the list that holds just this value.
    pub fn singleton(&self, counter: CounterId, value: u32) -> u64 {
        self.data.singleton(self.counters[counter], value)
    }

    /// Whether every rule only adds constants, and so can be run backwards.
    pub fn is_plain(&self) -> bool {
        self.reactive.is_none() && self.rules.iter().all(|rule| rule.computed.is_none())
    }

    /// The distinct outcomes of a rule whose guards hold.
    pub fn outcomes(&self, rule: RuleId, value: impl Fn(CounterId) -> u64) -> Result<Vec<Box<[u64]>>, Obstacle> {
        checkpoint();
        match self.timed() {
            Some(timed) => timed.outcomes(rule, &(0..self.counters.len()).map(value).collect::<Vec<_>>()),
            None => self.untimed_outcomes(&self.rules[rule], value),
        }
    }

    fn untimed_outcomes(&self, rule: &Rule, value: impl Fn(CounterId) -> u64) -> Result<Vec<Box<[u64]>>, Obstacle> {
        match rule.action().zip(rule.computed.as_ref()) {
            None => Ok(vec![Box::default()]),
            Some((action, computed)) => self.data.outcomes(action, computed, &self.counters, value),
        }
    }

    /// Whether a transition has its tokens and room, whatever its conditions and trigger say.
    pub fn is_ready(&self, transition: TransitionId, counters: &[u64]) -> bool {
        self.untimed_beginning(transition).admits(counters)
    }

    fn untimed_beginning(&self, transition: TransitionId) -> &Rule {
        &self.reactive.as_ref().map_or(&self.rules, |reactive| &reactive.untimed)[self.beginnings[transition]]
    }

    pub fn timed(&self) -> Option<Timed<'_>> {
        self.reactive.as_ref().map(|reactive| Timed { net: self, reactive })
    }

    /// The state in which a path arrives, as the start of another.
    pub fn resume(&self, path: &Path) -> Vec<u64> {
        match self.timed().zip(path.schedule.as_ref()) {
            Some((timed, schedule)) => timed.resume(self.end_of(path), schedule),
            None => self.end_of(path),
        }
    }

    /// `rest` starts where [`resume`](Self::resume) says that `first` arrives.
    pub fn join(&self, first: &Path, rest: &Path) -> Path {
        let schedule = self.timed().zip(first.schedule.as_ref()).map(|(timed, before)| {
            let after = timed.schedule(rest, Some).unwrap_or_default();
            let times = before.times.iter().copied().chain(after.times.iter().map(|time| before.end + time)).collect();
            Schedule { times, end: before.end + after.end, clocks: after.clocks }
        });
        Path { start: first.start.clone(), hops: [&first.hops[..], &rest.hops].concat(), schedule }
    }

    /// The steps that a rule can take from a state. One that meets an obstacle has none.
    pub fn hops(&self, rule: RuleId, counters: &[u64]) -> Vec<Hop> {
        checkpoint();
        let fits = |&(counter, change): &(CounterId, i64)| {
            counters[counter].checked_add_signed(change).is_some_and(|sum| sum <= MAX_TOKENS)
        };
        if !self.rules[rule].admits(counters) || !self.rules[rule].changes.iter().all(fits) {
            return Vec::new();
        }
        if self.rules[rule].computed.is_none() {
            return vec![Hop { rule, written: Box::default() }];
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
    pub fn unfired(&self, observations: &Observations) -> impl Iterator<Item = TransitionId> {
        (0..self.beginnings.len()).filter(|&transition| !observations.fired[self.beginnings[transition]])
    }

    /// The highest name given so far by a counter that names lists.
    pub fn names_used(&self, counter: CounterId) -> u64 {
        match (self.counters[counter], &self.reactive) {
            (Counter::Clocks, Some(reactive)) => reactive.names_used(),
            (counter, _) => self.data.lists_of(counter).map_or(0, |lists| lists.last_id().into()),
        }
    }

    /// Whether the interpreter's state has these values. It has concrete clocks where the net has zones.
    pub fn agrees(&self, state: &State, values: impl IntoIterator<Item = (CounterId, u64)>) -> bool {
        values
            .into_iter()
            .all(|(counter, value)| self.data.encode(state, self.counters[counter]).is_none_or(|found| found == value))
    }

    pub fn encode(&self, state: &State) -> Vec<u64> {
        self.counters.iter().map(|&counter| self.data.encode(state, counter).unwrap_or(0)).collect()
    }
}
