//! Events and time on top of the rules. After each step it works out which transitions are
//! triggered, which clocks run, whether time can pass, and whether the run is over.

use std::sync::Arc;

use super::clocks::{Clock, Clocks};
use super::zone::Zone;
use crate::budget::checkpoint;
use crate::dataflow::{MAX_CHOICES, Obstacle, combinations};
use crate::interpreter::{Action, StepKind};
use crate::model::{ByTransition, Duration, Event, Model, TransitionId, Trigger};
use crate::net::data::without_repeats;
use crate::net::interner::Interner;
use crate::net::knowledge::Knowledge;
use crate::net::{ByCounter, ByRule, Cause, Computed, Counter, CounterId, Guard, Hop, Net, Rule, RuleId};

/// More clocks than instants in a millisecond could not all be told apart.
const MAX_CLOCKS: usize = 256;
/// No search can leave such a start, but an engine without zones can. Its zone takes 128 MiB.
const MAX_CLOCKS_AT_START: usize = 4096;

/// The values of the [`Counter::Quiescence`] counter.
pub mod quiescence {
    pub const ACTIVE: u64 = 0;
    pub const NEEDS_ENVIRONMENT: u64 = 1;
    pub const ENDED: u64 = 2;
    pub const HELD_BACK: u64 = 3;
}

pub struct Reactive {
    /// The rules of the transitions as they would be without events, under the same numbers.
    pub untimed: ByRule<Rule>,
    /// Nonzero when the transition has its trigger.
    triggers: ByTransition<Option<CounterId>>,
    pub quiescence: CounterId,
    pub clocks: CounterId,
    interned: Interner<Arc<Clocks>>,
}

impl Reactive {
    /// Adds the counters and rules for events, and makes every rule depend on the whole state.
    pub fn install(
        model: &Model,
        knowledge: Option<&Knowledge>,
        counters: &mut ByCounter<Counter>,
        rules: &mut ByRule<Rule>,
    ) -> Self {
        let mut counter =
            |wanted: Counter| counters.rposition(|&known| known == wanted).unwrap_or_else(|| counters.push(wanted));
        let receiver =
            |signal: &str| model.waiting_for(Trigger::Signal(signal.into())).next().filter(|_| model.buffers_signals);
        let trigger_of = |id| {
            model.trigger(id).map(|_| {
                counter(model.buffered_signal(id).and_then(receiver).map_or(Counter::Triggered(id), Counter::Buffered))
            })
        };
        let triggers: ByTransition<_> = model.transitions.indices().map(trigger_of).collect();
        let (quiescence, clocks) = (counter(Counter::Quiescence), counter(Counter::Clocks));
        let untimed = rules.clone();
        for rule in rules.iter_mut() {
            let Some(Action { transition: id, kind }) = rule.action() else { continue };
            if let Some(counter) = triggers[id].filter(|_| kind != StepKind::End) {
                rule.guards.push(Guard::at_least(counter, 1));
                if model.buffered_signal(id).is_some() {
                    add_change(rule, counter, -1);
                }
            }
            let receivers = sent(model, rule.cause).filter_map(receiver);
            receivers.filter_map(|receiver| triggers[receiver]).for_each(|counter| add_change(rule, counter, 1));
        }
        let at_least_one = |wanted: Counter| Some(Guard::at_least(counters.position(|&known| known == wanted)?, 1));
        let new_rule = |cause, guard: Option<Guard>, writes| Rule {
            cause,
            guards: Vec::from_iter(guard),
            changes: Vec::new(),
            computed: Some(Computed { writes, reads: Arc::default() }),
        };
        for event in model.events() {
            rules.extend(match event {
                Event::Change(place) => {
                    let contents = || Vec::from_iter(counters.position(|&known| known == Counter::Contents(place)));
                    let writes = knowledge.map_or_else(contents, |knowledge| knowledge.counters_for(place));
                    (!writes.is_empty())
                        .then(|| new_rule(Cause::Event(event), at_least_one(Counter::Tokens(place)), writes))
                }
                _ => Some(new_rule(Cause::Event(event), None, Vec::new())),
            });
        }
        for id in model.transitions.indices() {
            if let Duration { least: 1.., most: None } = model.duration(id) {
                rules.push(new_rule(Cause::LowerBoundExpiry(id), at_least_one(Counter::Running(id)), Vec::new()));
            }
        }
        let is_own =
            |&id: &CounterId| matches!(counters[id], Counter::Triggered(_) | Counter::Quiescence | Counter::Clocks);
        let (own, others): (Vec<_>, Vec<_>) = counters.indices().partition(is_own);
        let others: Arc<[CounterId]> = others.into();
        for rule in rules.iter_mut() {
            checkpoint();
            let Computed { writes, reads } = rule.computed.get_or_insert_default();
            *reads = match writes[..] {
                [] => Arc::clone(&others),
                _ => others.iter().copied().filter(|id| !writes.contains(id)).collect(),
            };
            writes.extend(&own);
        }
        let interned =
            Interner::new(Arc::new(Clocks { running: Vec::new(), is_stable: true, zone: Zone::point(&[0]) }));
        Self { untimed, triggers, quiescence, clocks, interned }
    }

    pub fn names_used(&self) -> u64 {
        self.interned.last_id().into()
    }

    pub fn clocks_named(&self, name: u64) -> Arc<Clocks> {
        self.interned.get(name as u32)
    }
}

fn add_change(rule: &mut Rule, counter: CounterId, change: i64) {
    let sum = rule.change(counter) + change;
    rule.changes.retain(|known| known.0 != counter);
    if sum != 0 {
        rule.changes.push((counter, sum));
    }
}

fn sent(model: &Model, cause: Cause) -> impl Iterator<Item = &str> {
    let sender = match cause {
        Cause::Step(action) if action.kind != StepKind::Start => Some(action.transition),
        _ => None,
    };
    sender.into_iter().flat_map(|id| &model.transitions[id].timing.sends).map(|(name, _)| name.as_str())
}

/// Counters, and the clocks that run.
pub type Effect = (Vec<u64>, Vec<Clock>);

/// A net that has events or time.
#[derive(Clone, Copy)]
pub struct Timed<'n> {
    pub net: &'n Net<'n>,
    pub reactive: &'n Reactive,
}

impl<'n> Timed<'n> {
    pub fn model(self) -> &'n Model {
        self.net.model()
    }

    pub fn clocks(self, counters: &[u64]) -> Arc<Clocks> {
        self.reactive.clocks_named(counters[self.reactive.clocks])
    }

    pub fn name(self, clocks: Clocks) -> u64 {
        let bytes = 320 + 8 * clocks.zone.size().pow(2) + 24 * clocks.running.len();
        let (name, is_new) = self.reactive.interned.intern(Arc::new(clocks));
        if is_new {
            self.net.data().lease.charge(bytes as u64);
        }
        name.into()
    }

    /// Fills in the counters that this module owns.
    pub fn start(self, counters: &mut [u64]) -> Result<(), Obstacle> {
        let model = self.model();
        let whens = model.transitions.indices().filter(|&id| matches!(model.trigger(id), Some(Trigger::When { .. })));
        let mut running = whens.map(Clock::Timer).collect();
        let is_stable = self.settle(counters, &mut running, |_| false)?;
        if running.len() > MAX_CLOCKS_AT_START {
            return Err(Obstacle::TooManyClocks(model.span.clone()));
        }
        let zero = Zone::point(&vec![0; running.len() + 1]);
        counters[self.reactive.clocks] =
            Clocks::new(model, running, is_stable, zero).map_or(0, |clocks| self.name(clocks));
        Ok(())
    }

    pub fn outcomes(self, rule: RuleId, counters: &[u64]) -> Result<Vec<Box<[u64]>>, Obstacle> {
        let (net, model, cause) = (self.net, self.model(), self.net.rules[rule].cause);
        let before = self.clocks(counters);
        let mut rows = Vec::new();
        for (mut next, mut running) in self.effects(rule, counters, &before)? {
            let raises = |id: TransitionId| match (cause, model.trigger(id)) {
                (Cause::Event(Event::External(first)), trigger) => model.trigger(first) == trigger,
                (Cause::Event(Event::Timer(own)), _) => own == id,
                (_, Some(Trigger::Signal(name))) => sent(model, cause).any(|signal| signal == name),
                _ => false,
            };
            let is_stable = self.settle(&mut next, &mut running, raises)?;
            if matches!(cause, Cause::Event(Event::External(_))) && is_stable {
                continue;
            }
            if running.len() > MAX_CLOCKS {
                return Err(Obstacle::TooManyClocks(model.span.clone()));
            }
            for transfer in before.transfers(model, due(cause, &before.running, &running), &running) {
                let Some(entry) = transfer.forward(before.zone.clone()) else { continue };
                let Some(after) = Clocks::new(model, running.clone(), is_stable, entry) else { continue };
                next[self.reactive.clocks] = self.name(after);
                rows.push(net.rules[rule].writes().iter().map(|&counter| next[counter]).collect());
            }
        }
        Ok(without_repeats(rows))
    }

    /// The counters after a rule, and the clocks that it leaves running, before anything reacts.
    pub fn effects(self, id: RuleId, counters: &[u64], before: &Clocks) -> Result<Vec<Effect>, Obstacle> {
        let (net, rule) = (self.net, &self.net.rules[id]);
        let without = |clock: Clock| {
            let index = before.running.iter().position(|&found| found == clock)?;
            Some([&before.running[..index], &before.running[index + 1..]].concat())
                .filter(|_| before.zone.bound(index + 1, 0) >= clock.window(self.model()).0)
        };
        let unchanged = |running| (counters.to_vec(), running);
        let action = match rule.cause {
            Cause::Step(action) => action,
            Cause::Composite => return Ok(Vec::new()),
            Cause::Event(_) if !before.is_stable => return Ok(Vec::new()),
            Cause::Event(Event::External(_)) => return Ok(vec![unchanged(before.running.clone())]),
            Cause::Event(Event::Timer(id)) => {
                let repeats = matches!(self.model().trigger(id), Some(Trigger::When { repeats: true, .. }));
                let Some(rest) = without(Clock::Timer(id)) else { return Ok(Vec::new()) };
                return Ok(vec![unchanged(if repeats { before.running.clone() } else { rest })]);
            }
            Cause::Event(Event::Change(_)) if let Some(valued) = net.valued() => {
                let changed = |written| {
                    let mut next = counters.to_vec();
                    net.apply(&mut next, &Hop { rule: id, written });
                    (next, before.running.clone())
                };
                return Ok(valued.outcomes(rule, &|counter| counters[counter])?.into_iter().map(changed).collect());
            }
            Cause::Event(Event::Change(place)) => {
                let counter = rule.writes()[0];
                let changed = |contents| {
                    let mut next = counters.to_vec();
                    next[counter] = contents;
                    (next, before.running.clone())
                };
                return Ok(net.data().changed(place, counters[counter]).into_iter().map(changed).collect());
            }
            Cause::LowerBoundExpiry(id) => {
                let own =
                    before.running.iter().filter(|clock| matches!(clock, Clock::Operation(owner, _) if *owner == id));
                return Ok(own.filter_map(|&clock| without(clock)).map(unchanged).collect());
            }
        };
        let untimed = &self.reactive.untimed[id];
        let instances =
            untimed.writes().iter().copied().find(|&counter| matches!(net.counters[counter], Counter::Instances(_)));
        let kept = |counters: &[u64]| instances.map(|counter| net.list(counter, counters[counter])).unwrap_or_default();
        let mut effects = Vec::new();
        for written in net.untimed_outcomes(untimed, |counter| counters[counter])? {
            let mut next = counters.to_vec();
            net.apply(&mut next, &Hop { rule: id, written });
            let (old, new) = (kept(counters), kept(&next));
            let (fewer, more) = if action.kind == StepKind::End { (&new, &old) } else { (&old, &new) };
            let first_difference = (0..more.len()).find(|&index| fewer.get(index) != more.get(index));
            let values = first_difference.map_or(0, |index| more[index]);
            let clock = Clock::Operation(action.transition, values);
            let mut running = before.running.clone();
            if action.kind == StepKind::End {
                effects.extend(without(clock).map(|rest| (next.clone(), rest)));
                let count = net.running(action.transition).map_or(0, |counter| counters[counter]) as usize;
                let alike =
                    if instances.is_some() { old.iter().filter(|&&other| other == values).count() } else { count };
                if alike == running.iter().filter(|&&other| other == clock).count() {
                    continue;
                }
            } else {
                if let Some(flag) = self.own_trigger(action.transition) {
                    next[flag] = 0;
                }
                if action.kind == StepKind::Start && self.model().duration(action.transition) != Duration::default() {
                    running.push(clock);
                }
            }
            effects.push((next, running));
        }
        Ok(effects)
    }

    /// The flag of a trigger that is lost unless it is used.
    pub fn own_trigger(self, id: TransitionId) -> Option<CounterId> {
        self.reactive.triggers[id].filter(|&counter| matches!(self.net.counters[counter], Counter::Triggered(_)))
    }

    pub fn is_enabled(self, id: TransitionId, counters: &[u64]) -> Result<bool, Obstacle> {
        let rule = self.net.untimed_beginning(id);
        match self.net.valued() {
            _ if !rule.admits(counters) => Ok(false),
            Some(valued) => Ok(valued.knowledge.accepts(id, false, counters)),
            None => self.net.data().accepts(id, rule, &self.net.counters, |counter| counters[counter]),
        }
    }

    /// For an ending. Even then, the environment might change whether a condition holds a transition back, and so
    /// turn a completion into a deadlock.
    pub fn is_settled(self, counters: &[u64]) -> bool {
        let model = self.model();
        !model.transitions.iter_enumerated().any(|(id, transition)| {
            let may_change = transition.variables.iter().any(|it| !model.places[it.place].values.is_empty());
            may_change && !transition.conditions.is_empty() && self.net.is_ready(id, counters)
        })
    }

    pub fn has_trigger(self, id: TransitionId, counters: &[u64]) -> bool {
        self.reactive.triggers[id].is_none_or(|counter| counters[counter] > 0)
    }

    /// Updates triggers, timers and the quiescence, and says whether time can pass.
    fn settle(
        self,
        counters: &mut [u64],
        running: &mut Vec<Clock>,
        raises: impl Fn(TransitionId) -> bool,
    ) -> Result<bool, Obstacle> {
        let model = self.model();
        let (mut is_stable, mut has_timer) = (true, false);
        for id in model.transitions.indices() {
            let is_enabled = self.is_enabled(id, counters)?;
            if let Some(flag) = self.own_trigger(id) {
                counters[flag] = u64::from(is_enabled && (counters[flag] > 0 || raises(id)));
            }
            if let Some(Trigger::After(_)) = model.trigger(id) {
                running.retain(|&clock| clock != Clock::Timer(id));
                if is_enabled && !self.has_trigger(id, counters) {
                    running.push(Clock::Timer(id));
                }
            }
            is_stable &= !(is_enabled && self.has_trigger(id, counters));
            has_timer |= is_enabled && running.contains(&Clock::Timer(id));
        }
        running.sort();
        let is_running =
            || model.transitions.indices().filter_map(|id| self.net.running(id)).any(|id| counters[id] > 0);
        counters[self.reactive.quiescence] = if !is_stable || has_timer || is_running() {
            quiescence::ACTIVE
        } else {
            self.idle_quiescence(counters, running)?
        };
        Ok(is_stable)
    }

    pub fn idle_quiescence(self, counters: &[u64], running: &[Clock]) -> Result<u64, Obstacle> {
        let (net, mut outlook) = (self.net, quiescence::ENDED);
        for id in self.model().transitions.indices() {
            let rule = net.untimed_beginning(id);
            if !rule.admits(counters) {
                continue;
            }
            outlook = if self.is_enabled(id, counters)? { outlook } else { quiescence::HELD_BACK };
            let comes = matches!(self.model().trigger(id), Some(Trigger::Event(_) | Trigger::After(_)));
            if !(comes || self.has_trigger(id, counters) || running.contains(&Clock::Timer(id))) {
                continue;
            }
            if net.valued().is_some_and(|valued| valued.knowledge.accepts(id, true, counters)) {
                return Ok(quiescence::NEEDS_ENVIRONMENT);
            }
            let variants = |counter: CounterId| {
                let Counter::Contents(place) = net.counters[counter] else { return None };
                let queues = net.data().changed(place, counters[counter]).into_iter().chain([counters[counter]]);
                Some(queues.map(|contents| (counter, contents)).collect())
            };
            let lists: Vec<Vec<_>> = rule.inputs().filter_map(variants).collect();
            let too_many = || Obstacle::TooManyChoices(self.model().transitions[id].span.clone());
            let mut changed = counters.to_vec();
            for choice in combinations(&lists, MAX_CHOICES).ok_or_else(too_many)? {
                choice.into_iter().for_each(|(counter, contents)| changed[counter] = contents);
                if self.is_enabled(id, &changed)? {
                    return Ok(quiescence::NEEDS_ENVIRONMENT);
                }
            }
        }
        Ok(outlook)
    }
}

/// The clock that runs out at a step.
pub fn due(cause: Cause, before: &[Clock], after: &[Clock]) -> Option<Clock> {
    let count = |clocks: &[Clock], wanted: Clock| clocks.iter().filter(|&&clock| clock == wanted).count();
    let has_gone = |&clock: &Clock| matches!(clock, Clock::Operation(..)) && count(after, clock) < count(before, clock);
    match cause {
        Cause::Event(Event::Timer(id)) => Some(Clock::Timer(id)),
        _ => before.iter().copied().find(has_gone),
    }
}
