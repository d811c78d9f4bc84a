//! The steps that a discrete state may allow, less those that the reductions leave out.

use hashbrown::HashMap;

use super::discrete::{Discrete, Draft};
use super::lanes::{Handover, Lanes, Outcome};
use super::matrix::{FIRST_DUE, NOW, Order, Phase, Ticks, Update, Window};
use super::reactions::Reactions;
use super::stubborn::Stubborn;
use crate::budget::checkpoint;
use crate::interpreter::{Action, StepKind};
use crate::model::{Event, MILLISECOND, Query, Time, TransitionId, Trigger};
use crate::net::data::Ids;
use crate::net::structure::gcd;
use crate::net::timed::{Clock, Clocks, Timed, Zone, quiescence};
use crate::net::{Cause, Counter, CounterId, Hop, RuleId};

pub enum Label {
    Rule(RuleId),
    /// They are taken ahead of their time, which is this date.
    Handover {
        hops: Box<[Hop]>,
        date: usize,
    },
}

impl Label {
    pub fn rules(&self) -> impl Iterator<Item = RuleId> {
        let (rule, hops) = match self {
            Self::Rule(rule) => (Some(*rule), &[][..]),
            Self::Handover { hops, .. } => (None, &hops[..]),
        };
        rule.into_iter().chain(hops.iter().map(|hop| hop.rule))
    }
}

pub type Step = (Label, Update, Discrete);

#[derive(Default)]
pub struct Successors {
    pub steps: Vec<Step>,
    /// Whether some were left out.
    pub are_reduced: bool,
}

/// Its methods give `None` where the search must give up.
pub struct Stepper<'n> {
    pub timed: Timed<'n>,
    /// Every stated time is a multiple of it.
    pub tick: Time,
    pub longest_window: Ticks,
    reactions: Reactions,
    reductions: Option<(Lanes<'n>, Stubborn<'n>)>,
    /// An external event is there under each transition that waits for it.
    rules: HashMap<Cause, RuleId>,
    /// The rules by which the environment changes a token.
    changes: Vec<RuleId>,
    no_clocks: Clocks,
}

impl<'n> Stepper<'n> {
    pub fn new(timed: Timed<'n>, reduces: bool) -> Self {
        let (net, model, reactions) = (timed.net, timed.model(), Reactions::of(timed));
        let mut rules: HashMap<_, _> = net.rules.iter_enumerated().map(|(id, rule)| (rule.cause, id)).collect();
        let mut changes = Vec::new();
        for (id, rule) in net.rules.iter_enumerated() {
            match rule.cause {
                Cause::Event(Event::External(_)) => {
                    rules.extend(reactions.listeners[id].iter().map(|&it| (Cause::Event(Event::External(it)), id)));
                }
                Cause::Event(Event::Change(_)) => changes.push(id),
                _ => {}
            }
        }
        let clocks = model.transitions.indices().flat_map(|id| [Clock::Operation(id, 0), Clock::Timer(id)]);
        let times: Vec<Time> = clocks.flat_map(|clock| <[Time; 2]>::from(clock.window(model))).collect();
        let tick = times.iter().copied().fold(0, gcd).max(MILLISECOND);
        Self {
            timed,
            tick,
            longest_window: times.into_iter().max().unwrap_or(0) / tick,
            reductions: reduces.then(|| (Lanes::new(timed, &reactions), Stubborn::new(timed, &reactions))),
            reactions,
            rules,
            changes,
            no_clocks: Clocks { running: Vec::new(), is_stable: true, zone: Zone::point(&[0]) },
        }
    }

    pub fn start(&self, counters: &[u64]) -> Option<(Update, Discrete)> {
        let mut draft = Draft { counters: counters.to_vec(), clocks: Vec::new(), enabled: Vec::new(), order: None };
        draft.counters[self.timed.reactive.clocks] = 0;
        self.timed.clocks(counters).running.iter().for_each(|&clock| draft.start(clock, NOW));
        self.timed.model().transitions.indices().try_for_each(|id| self.look_at(&mut draft, id, false))?;
        self.finish(draft)
    }

    pub fn successors(&self, state: &Discrete) -> Option<Successors> {
        checkpoint();
        let counters = state.counters(self.timed.net);
        if state.phase == Phase::Ended {
            return Some(Successors::default());
        }
        if let Some((lanes, _)) = self.reductions.as_ref().filter(|_| state.phase.lets_time_pass()) {
            let steps = self.handovers(state, &counters, lanes)?;
            if !steps.is_empty() {
                return Some(Successors { steps, are_reduced: true });
            }
        }
        let mut rules = self.possible_rules(state, &counters);
        let possible = rules.len();
        if let Some((_, stubborn)) = self.reductions.as_ref().filter(|_| state.phase == Phase::Urgent) {
            rules = stubborn.choose(&counters, &rules);
        }
        let mut steps = Vec::new();
        for &rule in &rules {
            let drafts = self.drafts(state, &counters, rule)?;
            if drafts.is_empty() && self.timed.net.rules[rule].is_step() {
                return None;
            }
            for draft in drafts {
                let (update, next) = self.react(draft, rule)?;
                steps.push((Label::Rule(rule), update, next));
            }
        }
        (!steps.is_empty()).then_some(Successors { steps, are_reduced: rules.len() < possible })
    }

    /// One handover that nothing sees; or else two for the same joins, each for the case that it is first; or none.
    fn handovers(&self, state: &Discrete, counters: &[u64], lanes: &Lanes) -> Option<Vec<Step>> {
        let mut waiting: Vec<(usize, Handover)> = Vec::new();
        for (date, &clock) in (FIRST_DUE..).zip(&state.clocks) {
            let is_oldest = date == FIRST_DUE || state.clocks[date - FIRST_DUE - 1] != clock;
            let (Clock::Operation(id, _), true) = (clock, is_oldest) else { continue };
            let Some(handover) = lanes.handover(id, counters) else { continue };
            if handover.is_unseen() {
                return self.hand_over(state, date, handover, None).collect();
            }
            if let Some(partner) = waiting.iter().position(|(_, other)| other.joins == handover.joins) {
                let (other_date, other) = waiting.swap_remove(partner);
                let first = self.hand_over(state, other_date, other, Some(date));
                return first.chain(self.hand_over(state, date, handover, Some(other_date))).collect();
            }
            waiting.push((date, handover));
        }
        Some(Vec::new())
    }

    /// A step for each outcome. `before` is a date that the handover's must not be after.
    fn hand_over(
        &self,
        state: &Discrete,
        date: usize,
        handover: Handover,
        before: Option<usize>,
    ) -> impl Iterator<Item = Option<Step>> {
        handover.outcomes.into_iter().map(move |Outcome { hops, starts, counters, .. }| {
            let mut draft = Draft::after(state, counters);
            draft.clocks.remove(date - FIRST_DUE);
            draft.order = before.map(|later| Order { earlier: date, later });
            for id in starts {
                // One that keeps values has no other instance.
                let kept = self.instances(self.timed.net.beginnings[id], &draft.counters).first().copied();
                draft.start(Clock::Operation(id, kept.unwrap_or(0)), date);
            }
            let (update, next) = self.finish(draft)?;
            Some((Label::Handover { hops: hops.into(), date }, update, next))
        })
    }

    /// Sorted. Whether a clock is due is left to the zones.
    fn possible_rules(&self, state: &Discrete, counters: &[u64]) -> Vec<RuleId> {
        let (net, is_urgent) = (self.timed.net, state.phase == Phase::Urgent);
        let mut rules = Vec::new();
        for &clock in &state.clocks {
            match clock {
                Clock::Operation(transition, _) => {
                    rules.push(self.rules[&Cause::Step(Action { transition, kind: StepKind::End })]);
                }
                Clock::Timer(id) if !is_urgent => rules.push(self.rules[&Cause::Event(Event::Timer(id))]),
                Clock::Timer(_) => {}
            }
        }
        if is_urgent {
            let urgent = state.enabled.iter().filter(|&&id| self.timed.has_trigger(id, counters));
            rules.extend(urgent.map(|&id| net.beginnings[id]));
        } else {
            rules.extend(state.enabled.iter().filter_map(|&id| self.rules.get(&Cause::Event(Event::External(id)))));
            rules.extend(self.changes.iter().filter(|&&rule| net.rules[rule].admits(counters)));
        }
        rules.sort_unstable();
        rules.dedup();
        rules
    }

    /// What a rule does by itself.
    fn drafts(&self, state: &Discrete, counters: &[u64], rule: RuleId) -> Option<Vec<Draft>> {
        let cause = self.timed.net.rules[rule].cause;
        if let Cause::Event(Event::Timer(id)) = cause {
            let mut draft = Draft::after(state, counters.to_vec());
            draft.run_out(Clock::Timer(id))?;
            if let Some(Trigger::When { repeats: true, .. }) = self.timed.model().trigger(id) {
                draft.start(Clock::Timer(id), NOW);
            }
            return Some(vec![draft]);
        }
        let mut drafts = Vec::new();
        for (next, _) in self.timed.effects(rule, counters, &self.no_clocks).ok()? {
            let mut draft = Draft::after(state, next);
            match cause {
                Cause::Step(Action { transition, kind: StepKind::Start }) => {
                    draft.start(Clock::Operation(transition, self.kept_values(rule, counters, &draft.counters)), NOW);
                }
                Cause::Step(Action { transition, kind: StepKind::End }) => {
                    draft.run_out(Clock::Operation(transition, self.kept_values(rule, &draft.counters, counters)))?;
                }
                _ => {}
            }
            drafts.push(draft);
        }
        Some(drafts)
    }

    /// The names of the values that the instances of a rule's operation keep, if it keeps any.
    fn instances(&self, rule: RuleId, counters: &[u64]) -> Ids {
        let (net, mut writes) = (self.timed.net, self.timed.reactive.untimed[rule].writes().iter());
        let counter = writes.find(|&&id| matches!(net.counters[id], Counter::Instances(_)));
        counter.map(|&counter| net.list(counter, counters[counter])).unwrap_or_default()
    }

    /// The name of the values of the one instance that is in `more` and not in `fewer`.
    fn kept_values(&self, rule: RuleId, fewer: &[u64], more: &[u64]) -> u32 {
        let (fewer, more) = (self.instances(rule, fewer), self.instances(rule, more));
        (0..more.len()).find(|&index| fewer.get(index) != more.get(index)).map_or(0, |index| more[index])
    }

    /// How many transitions are looked at again after a rule.
    pub fn audience(&self, rule: RuleId) -> usize {
        let changed = self.timed.reactive.untimed.get(rule).into_iter().flat_map(|step| step.changed());
        changed.map(|counter| self.reactions.watchers[counter].len()).sum()
    }

    fn react(&self, mut draft: Draft, id: RuleId) -> Option<(Update, Discrete)> {
        let (rule, listeners) = (&self.timed.net.rules[id], &self.reactions.listeners[id]);
        let changed: Vec<CounterId> = match rule.cause {
            Cause::Step(_) => self.timed.reactive.untimed[id].changed().collect(),
            Cause::Event(Event::Change(_)) => vec![rule.writes()[0]],
            _ => Vec::new(),
        };
        let own = rule.action().map(|action| action.transition);
        listeners.iter().try_for_each(|&listener| self.look_at(&mut draft, listener, true))?;
        for &other in changed.iter().flat_map(|&counter| &self.reactions.watchers[counter]).chain(&own) {
            self.look_at(&mut draft, other, false)?;
        }
        self.finish(draft)
    }

    /// Brings up to date whether a transition is enabled, its trigger and its timer.
    fn look_at(&self, draft: &mut Draft, id: TransitionId, is_raised: bool) -> Option<()> {
        let is_enabled = self.timed.is_enabled(id, &draft.counters).ok()?;
        match (draft.enabled.binary_search(&id), is_enabled) {
            (Ok(position), false) => _ = draft.enabled.remove(position),
            (Err(position), true) => draft.enabled.insert(position, id),
            _ => {}
        }
        if let Some(flag) = self.timed.own_trigger(id) {
            draft.counters[flag] = u64::from(is_enabled && (draft.counters[flag] > 0 || is_raised));
        }
        if let Some(Trigger::After(_)) = self.timed.model().trigger(id) {
            match (draft.position(Clock::Timer(id)), is_enabled && !self.timed.has_trigger(id, &draft.counters)) {
                (Some(position), false) => _ = draft.clocks.remove(position),
                (None, true) => draft.start(Clock::Timer(id), NOW),
                _ => {}
            }
        }
        Some(())
    }

    pub fn window(&self, clock: Clock) -> Window {
        let model = self.timed.model();
        let (least, most) = clock.window(model);
        let is_open_ended = matches!(clock, Clock::Operation(id, _) if model.duration(id).most.is_none());
        Window { least: least / self.tick, most: (!is_open_ended).then_some(most / self.tick) }
    }

    fn finish(&self, mut draft: Draft) -> Option<(Update, Discrete)> {
        let (timed, Draft { counters, clocks, enabled, .. }) = (self.timed, &mut draft);
        let clocks = clocks.iter().map(|entry| entry.clock);
        let is_urgent = enabled.iter().any(|&id| timed.has_trigger(id, counters));
        let will_act = |clock: Clock| !matches!(clock, Clock::Timer(id) if enabled.binary_search(&id).is_err());
        counters[timed.reactive.quiescence] = if is_urgent || clocks.clone().any(will_act) {
            quiescence::ACTIVE
        } else {
            timed.idle_quiescence(counters, &Vec::from_iter(clocks)).ok()?
        };
        let listens = |&id: &TransitionId| matches!(timed.model().trigger(id), Some(Trigger::Event(_)));
        let phase = if is_urgent {
            Phase::Urgent
        } else if timed.net.satisfies(counters, &Query::Ending) {
            (timed.is_settled(counters)).then_some(Phase::Ended)?
        } else if !self.changes.is_empty() || enabled.iter().any(listens) {
            Phase::Listening
        } else {
            Phase::Waiting
        };
        draft.finish(phase, |clock| self.window(clock))
    }
}
