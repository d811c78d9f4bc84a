//! The compiled form of a model, and the ways to run it.
//!
//! A [`PlainNet`] is counters and rules. A [`Net`] can also fire them, for which a net that was compiled
//! from a model keeps that model's values (`data`, or `knowledge` if they are symbolic) and clocks (`timed`).
//! `structure` reasons about a plain
//! net, `runs` takes one step at a time, and `packed` fires the rules on many states at once.

mod cache;
mod compile;
mod conditions;
pub mod data;
pub mod independence;
mod interner;
pub mod knowledge;
pub mod packed;
mod plain;
#[cfg(feature = "cluster")]
mod portable;
mod pump;
mod results;
pub mod runs;
pub mod structure;
pub mod timed;

use std::ops::Deref;

use self::cache::Caches;
pub use self::conditions::sum;
use self::data::{Data, Ids, Runaway};
use self::knowledge::{Knowledge, Valued};
pub use self::plain::{ByCounter, ByRule, Cause, Computed, Counter, Guard, PlainNet, Rule, RuleId};
#[cfg(feature = "cluster")]
pub use self::portable::{Meaning, PortableClocks};
pub use self::results::{ResultId, ResultIds, Results};
use self::timed::{Reactive, Schedule, Timed};
use crate::budget::{Budget, checkpoint};
use crate::dataflow::Obstacle;
use crate::diagnostic::Diagnostic;
use crate::interpreter::State;
pub use crate::model::CounterId;
use crate::model::{ByTransition, MAX_TOKENS, Model, Time, TransitionId};
use crate::symbolic::Atom;

/// One step of a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hop {
    pub rule: RuleId,
    /// The new values of the counters that the rule computes.
    pub written: Box<[u64]>,
}

#[derive(Clone, Default)]
pub struct Path {
    pub start: Vec<u64>,
    pub hops: Vec<Hop>,
    /// In a timed net, where not just any times will do.
    pub schedule: Option<Schedule>,
    /// With symbolic values, where not just any values will do.
    pub aims: Vec<Aim>,
}

/// What the values must satisfy at one point of a path.
#[derive(Clone)]
pub struct Aim {
    pub after_hops: usize,
    pub atoms: Vec<Atom>,
}

impl Path {
    pub fn at(start: &[u64]) -> Self {
        Self { start: start.to_vec(), ..Self::default() }
    }

    /// When it arrives, if it has a schedule.
    pub fn time(&self) -> Time {
        self.schedule.as_ref().map_or(0, |schedule| schedule.end)
    }

    /// Its first hops, at any times.
    pub fn prefix(&self, hops: usize) -> Self {
        Self { hops: self.hops[..hops].to_vec(), ..Self::at(&self.start) }
    }
}

pub struct Net<'m> {
    plain: PlainNet,
    /// For each transition, the rule by which it fires or starts. Without a model, each rule is a transition.
    pub beginnings: ByTransition<RuleId>,
    workflow: Option<Workflow<'m>>,
    caches: Caches,
}

/// What ties a net to the model that it was compiled from.
struct Workflow<'m> {
    data: Data<'m>,
    /// The counter of each operation's running instances.
    running: ByTransition<Option<CounterId>>,
    reactive: Option<Reactive>,
    knowledge: Option<Knowledge<'m>>,
}

impl Deref for Net<'_> {
    type Target = PlainNet;

    fn deref(&self) -> &PlainNet {
        &self.plain
    }
}

impl<'m> Net<'m> {
    /// A net with no model, and so with no computed rules.
    pub fn plain(plain: PlainNet, budget: &Budget) -> Self {
        debug_assert!(plain.is_plain());
        Self { beginnings: plain.rules.indices().collect(), plain, workflow: None, caches: Caches::new(budget) }
    }

    fn data(&self) -> &Data<'m> {
        &self.workflow.as_ref().expect("nothing in a plain net refers to a model").data
    }

    /// Panics for a [plain](Self::plain) net.
    pub fn model(&self) -> &'m Model {
        self.data().interpreter.model
    }

    /// The counter of an operation's running instances.
    pub fn running(&self, transition: TransitionId) -> Option<CounterId> {
        self.workflow.as_ref()?.running[transition]
    }

    /// Whether it is plain but for arcs that reset a place.
    pub fn computes_only_resets(&self) -> bool {
        let is_reset =
            |(id, rule): (RuleId, &Rule)| !self.has_conditions(rule) && self.resets(id).count() == rule.writes().len();
        self.counters.iter().all(|counter| counter.is_count()) && self.rules.iter_enumerated().all(is_reset)
    }

    /// The places that a rule empties, each with the tokens that it then puts there.
    pub fn resets(&self, rule: RuleId) -> impl Iterator<Item = (CounterId, u64)> {
        let action = self.rules[rule].action().filter(|_| self.rules[rule].computed.is_some());
        let touches = action.into_iter().flat_map(|action| self.model().transitions[action.transition].touches());
        touches.filter(|touch| touch.resets).map(|touch| (touch.place.into(), touch.adds))
    }

    /// The interned values that a `Contents` or `Instances` counter names.
    pub fn list(&self, counter: CounterId, name: u64) -> Ids {
        self.data().list(self.counters[counter], name)
    }

    /// The name of the list that holds just this value.
    pub fn singleton(&self, counter: CounterId, value: u32) -> u64 {
        self.data().name(self.counters[counter], Ids::from_slice(&[value]))
    }

    /// The distinct outcomes of a rule whose guards hold.
    pub fn outcomes(&self, rule: RuleId, value: impl Fn(CounterId) -> u64) -> Result<Vec<Box<[u64]>>, Obstacle> {
        checkpoint();
        match self.timed() {
            Some(timed) => timed.outcomes(rule, &self.counters.indices().map(value).collect::<Vec<_>>()),
            None => self.untimed_outcomes(&self.rules[rule], value),
        }
    }

    /// The same for a rule as it would be without events and time.
    pub fn untimed_outcomes(&self, rule: &Rule, value: impl Fn(CounterId) -> u64) -> Result<Vec<Box<[u64]>>, Obstacle> {
        match rule.action().zip(rule.computed.as_ref()) {
            None => Ok(vec![Box::default()]),
            Some(_) if let Some(valued) = self.valued() => valued.outcomes(rule, &value),
            Some((action, computed)) => self.data().outcomes(action, computed, &self.counters, value),
        }
    }

    /// Whether a transition has its tokens and room, whatever its conditions and trigger say.
    pub fn is_ready(&self, transition: TransitionId, counters: &[u64]) -> bool {
        self.untimed_beginning(transition).admits(counters)
    }

    fn untimed_beginning(&self, transition: TransitionId) -> &Rule {
        &self.timed().map_or(&self.rules, |timed| &timed.reactive.untimed)[self.beginnings[transition]]
    }

    pub fn timed(&self) -> Option<Timed<'_>> {
        Some(Timed { net: self, reactive: self.workflow.as_ref()?.reactive.as_ref()? })
    }

    /// `None` unless its values are symbolic.
    pub fn valued(&self) -> Option<Valued<'_>> {
        Some(Valued { net: self, knowledge: self.workflow.as_ref()?.knowledge.as_ref()? })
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
        Path {
            start: first.start.clone(),
            hops: [&first.hops[..], &rest.hops].concat(),
            schedule,
            aims: first.aims.clone(),
        }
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
        let outcomes = self.outcomes(rule, |counter| counters[counter]).unwrap_or_default();
        outcomes.into_iter().map(|written| Hop { rule, written }).collect()
    }

    pub fn apply(&self, counters: &mut [u64], hop: &Hop) {
        let rule = &self.rules[hop.rule];
        for &(counter, change) in &rule.changes {
            counters[counter] = counters[counter].wrapping_add_signed(change);
        }
        rule.writes().iter().zip(&hop.written).for_each(|(&counter, &value)| counters[counter] = value);
    }

    pub fn end_of(&self, path: &Path) -> Vec<u64> {
        let mut counters = path.start.clone();
        path.hops.iter().for_each(|hop| self.apply(&mut counters, hop));
        counters
    }

    /// The highest name given so far by a counter that names lists.
    pub fn names_used(&self, counter: CounterId) -> u64 {
        match (self.counters[counter], self.timed()) {
            (Counter::Clocks, Some(timed)) => timed.reactive.names_used(),
            (Counter::Knowledge(group), _) => self.valued().map_or(0, |valued| valued.knowledge.names_used(group)),
            (counter, _) if counter.is_count() => 0,
            (counter, _) => self.data().lists_of(counter).map_or(0, |lists| lists.last_id().into()),
        }
    }

    /// About a condition that GWES would judge differently, among those judged so far.
    pub fn rounding_warning(&self) -> Option<&Diagnostic> {
        self.workflow.as_ref()?.data.rounding.warning()
    }

    /// The source of the most outsized values, if there are enough to matter.
    pub fn suspect(&self) -> Option<Runaway> {
        self.workflow.as_ref()?.data.growth.suspect()
    }

    /// Whether a few more values like the latest would make a suspect.
    pub fn is_near_suspicion(&self) -> bool {
        self.workflow.as_ref().is_some_and(|workflow| workflow.data.growth.is_near_suspicion())
    }

    /// A suspect that the search has followed for long enough.
    pub fn runaway(&self, states: u64) -> Option<Runaway> {
        let Data { growth, lease, .. } = &self.workflow.as_ref()?.data;
        growth.runaway(states, lease.bytes())
    }

    /// Whether the interpreter's state has these values. It has concrete clocks where the net has zones.
    pub fn agrees(&self, state: &State, values: impl IntoIterator<Item = (CounterId, u64)>) -> bool {
        values.into_iter().all(|(counter, value)| {
            self.data().encode(state, self.counters[counter]).is_none_or(|found| found == value)
        })
    }

    /// Whether it has all the values of an unpacked state.
    pub fn agrees_fully(&self, state: &State, counters: &[u64]) -> bool {
        self.agrees(state, self.counters.indices().zip(counters.iter().copied()))
    }

    /// The hop by which a rule led to the interpreter's state. It names no zone, so its path needs a schedule.
    pub fn hop_into(&self, rule: RuleId, after: &State) -> Hop {
        let value = |&counter: &CounterId| self.data().encode(after, self.counters[counter]).unwrap_or(0);
        Hop { rule, written: self.rules[rule].writes().iter().map(value).collect() }
    }

    pub fn encode(&self, state: &State) -> Vec<u64> {
        self.counters.iter().map(|&counter| self.data().encode(state, counter).unwrap_or(0)).collect()
    }
}
