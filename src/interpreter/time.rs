//! The rules for events and time, on concrete clock values.

use std::collections::{BTreeMap, BTreeSet};

use super::{Hindrance, Interpreter, State};
use crate::model::{Event, PlaceId, Time, Tokens, TransitionId, Trigger};
use crate::xpath::Value;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Pending {
    pub triggered: BTreeSet<TransitionId>,
    /// Signals that are kept until received. Never holds a zero.
    pub buffered: BTreeMap<String, u64>,
    /// The time left on each `after` and `when` that is running.
    pub timers: BTreeMap<TransitionId, Time>,
}

/// An event, with the old and the new value if it changes a token.
#[derive(Clone, Debug)]
pub struct Occurrence {
    pub event: Event,
    pub change: Option<(Value, Value)>,
}

impl Interpreter<'_> {
    pub(super) fn start_timers(self, state: &mut State) {
        for id in self.model.transitions.indices() {
            if let Some(Trigger::When { delay, .. }) = self.model.trigger(id) {
                state.pending.timers.insert(id, *delay);
            }
        }
        self.settle(state, &[]);
    }

    /// An empty state in which every transition is triggered, and an interpreter that leaves them so.
    pub fn with_every_trigger(self) -> (Self, State) {
        let pending = Pending { triggered: self.model.transitions.indices().collect(), ..Pending::default() };
        let state = State { pending, ..State::with(self.model.by_place(Tokens::default())) };
        (Self { is_reactive: false, ..self }, state)
    }

    /// It has its tokens and room, and its conditions hold, or cannot be evaluated.
    pub fn is_enabled(self, state: &State, id: TransitionId) -> bool {
        let mut touches = self.model.transitions[id].touches().iter();
        touches.all(|touch| state.places[touch.place].len() >= touch.needs)
            && self.enabled_bindings(state, id).map_or(true, |bindings| !bindings.is_empty())
    }

    pub fn has_trigger(self, state: &State, id: TransitionId) -> bool {
        match self.model.buffered_signal(id) {
            Some(signal) => state.pending.buffered.contains_key(signal),
            None => self.model.trigger(id).is_none() || state.pending.triggered.contains(&id),
        }
    }

    /// A transition that must go before time passes or an event occurs.
    pub fn urgent(self, state: &State) -> Option<TransitionId> {
        self.model.transitions.indices().find(|&id| self.has_trigger(state, id) && self.is_enabled(state, id))
    }

    pub(super) fn use_trigger(self, state: &mut State, id: TransitionId) {
        state.pending.triggered.remove(&id);
        if let Some((signal, count)) =
            self.model.buffered_signal(id).and_then(|signal| state.pending.buffered.remove_entry(signal))
            && count > 1
        {
            state.pending.buffered.insert(signal, count - 1);
        }
    }

    /// Brings triggers and timers up to date after the tokens have changed, and delivers `raised`.
    pub(super) fn settle(self, state: &mut State, raised: &[Trigger]) {
        for trigger in raised {
            if let Trigger::Signal(name) = trigger
                && self.model.buffers_signals
                && self.model.waiting_for(trigger.clone()).next().is_some()
            {
                *state.pending.buffered.entry(name.clone()).or_default() += 1;
            }
        }
        for id in self.model.transitions.indices().filter(|&id| self.model.buffered_signal(id).is_none()) {
            let Some(trigger) = self.model.trigger(id) else { continue };
            let is_enabled = self.is_enabled(state, id);
            let Pending { triggered, timers, .. } = &mut state.pending;
            if !is_enabled {
                triggered.remove(&id);
            } else if raised.contains(trigger) {
                triggered.insert(id);
            }
            match trigger {
                Trigger::After(delay) if is_enabled && !triggered.contains(&id) => {
                    _ = timers.entry(id).or_insert(*delay)
                }
                Trigger::After(_) => _ = timers.remove(&id),
                _ => {}
            }
        }
    }

    /// The ways in which the event can occur now. An external event that nothing waits for is lost.
    pub fn occurrences(self, state: &State, event: Event) -> Vec<Occurrence> {
        let changes = match event {
            _ if self.urgent(state).is_some() => Vec::new(),
            Event::External(_) => vec![None],
            Event::Timer(id) => Vec::from_iter((state.pending.timers.get(&id) == Some(&0)).then_some(None)),
            Event::Change(place) => self.changes(state, place).into_iter().map(Some).collect(),
        };
        changes.into_iter().map(|change| Occurrence { event, change }).collect()
    }

    fn changes(self, state: &State, place: PlaceId) -> Vec<(Value, Value)> {
        let olds = self.candidates(place, &state.places[place]);
        olds.into_iter()
            .flat_map(|old| self.model.places[place].values.iter().map(move |new| (old.clone(), new.clone())))
            .collect()
    }

    pub fn occur(self, state: &mut State, occurrence: &Occurrence) {
        let mut raised = Vec::new();
        match occurrence.event {
            Event::External(id) => raised.extend(self.model.trigger(id).cloned()),
            Event::Timer(id) => {
                state.pending.triggered.insert(id);
                state.pending.timers.remove(&id);
                if let Some(Trigger::When { delay, repeats: true }) = self.model.trigger(id) {
                    state.pending.timers.insert(id, *delay);
                }
            }
            Event::Change(place) => {
                if let Some((old, new)) = &occurrence.change {
                    change(&mut state.places[place], old, new);
                }
            }
        }
        self.settle(state, &raised);
    }

    /// How long time can pass, and the transition that it must stop for; `None` if for ever.
    pub fn longest_wait(self, state: &State) -> Option<(Time, TransitionId)> {
        let timers = state.pending.timers.iter().map(|(&id, &left)| (left, id));
        let operations = state.running.iter().flat_map(|(&id, instances)| {
            instances.iter().filter_map(move |instance| Some((self.model.duration(id).most? - instance.age, id)))
        });
        self.urgent(state).map(|id| (0, id)).or_else(|| timers.chain(operations).min())
    }

    /// `time` must be at most the [longest wait](Self::longest_wait).
    pub fn wait(self, state: &mut State, time: Time) {
        state.pending.timers.values_mut().for_each(|left| *left -= time);
        for (&id, instances) in &mut state.running {
            // Without an upper bound, age stops mattering once the least time is over.
            let oldest = self.model.duration(id).most.unwrap_or(self.model.duration(id).least);
            instances.iter_mut().for_each(|instance| instance.age = instance.age.saturating_add(time).min(oldest));
        }
    }

    /// Nothing more happens unless the environment raises an event or changes a token.
    pub fn is_idle(self, state: &State) -> bool {
        let will_go =
            |id| (self.has_trigger(state, id) || state.pending.timers.contains_key(&id)) && self.is_enabled(state, id);
        state.running.is_empty() && !self.model.transitions.indices().any(will_go)
    }

    pub fn is_ending(self, state: &State) -> bool {
        let mut known = vec![state.clone()];
        let mut next = 0;
        while let Some(state) = known.get(next).cloned() {
            let listens = |id| matches!(self.model.trigger(id), Some(Trigger::Event(_))) && self.is_enabled(&state, id);
            if !self.is_idle(&state) || self.model.transitions.indices().any(listens) {
                return false;
            }
            let changes = self
                .model
                .events()
                .into_iter()
                .filter(|event| matches!(event, Event::Change(place) if self.dataflow.sees(*place)));
            for occurrence in changes.flat_map(|event| self.occurrences(&state, event)) {
                let mut changed = state.clone();
                self.occur(&mut changed, &occurrence);
                if !known.contains(&changed) {
                    known.push(changed);
                }
            }
            next += 1;
        }
        true
    }

    /// Some transition has its tokens and room, and a false condition.
    pub fn is_held_back(self, state: &State) -> bool {
        let conditional =
            self.model.transitions.indices().filter(|&id| !self.model.transitions[id].conditions.is_empty());
        conditional.into_iter().any(|id| matches!(self.hindrances(state, id)[..], [Hindrance::False(..)]))
    }
}

/// Keeps the token's position in the queue.
fn change(tokens: &mut Tokens, old: &Value, new: &Value) {
    let position = tokens.iter().position(|value| value == old);
    *tokens = tokens
        .iter()
        .enumerate()
        .map(|(index, value)| if Some(index) == position { new.clone() } else { value.clone() })
        .collect();
}
