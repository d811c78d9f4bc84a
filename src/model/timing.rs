//! Events, timers and durations, as the author states them.

use serde::{Deserialize, Serialize};

use super::{Model, PlaceId, TransitionId};
use crate::budget::checkpoint;
use crate::source::Span;

/// In microseconds. Stated times are whole milliseconds, so there are 999 instants between any two
/// of them: enough for the clocks of a state to lie in any order that dense time allows.
pub type Time = i64;

pub const MILLISECOND: Time = 1000;
pub const SECOND: Time = 1000 * MILLISECOND;
/// Of the times that can be stated.
pub const LONGEST: Time = 36_500 * 86_400 * SECOND;

pub fn in_seconds(time: Time) -> f64 {
    time as f64 / SECOND as f64
}

pub fn from_seconds(seconds: f64) -> Time {
    (seconds * SECOND as f64).round() as Time
}

/// How long an operation takes. Both bounds are included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Duration {
    pub least: Time,
    pub most: Option<Time>,
}

/// What a transition waits for, beyond being enabled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trigger {
    Event(String),
    Signal(String),
    After(Time),
    When { delay: Time, repeats: bool },
}

#[derive(Clone, Default)]
pub struct Timing {
    pub trigger: Option<(Trigger, Span)>,
    pub duration: Option<Duration>,
    pub sends: Vec<(String, Span)>,
}

/// Something that happens to a workflow, rather than in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Event {
    /// The external event that this transition waits for.
    External(TransitionId),
    /// This transition's `after` or `when`.
    Timer(TransitionId),
    /// The environment sets the first token of this place.
    Change(PlaceId),
}

impl Model {
    pub fn trigger(&self, transition: TransitionId) -> Option<&Trigger> {
        self.transitions[transition].timing.trigger.as_ref().map(|(trigger, _)| trigger)
    }

    pub fn duration(&self, transition: TransitionId) -> Duration {
        self.transitions[transition].timing.duration.unwrap_or_default()
    }

    pub fn waiting_for(&self, trigger: Trigger) -> impl Iterator<Item = TransitionId> {
        checkpoint();
        self.transitions.indices().filter(move |&id| self.trigger(id) == Some(&trigger))
    }

    /// The signal that a transition takes from the buffer when it fires.
    pub fn buffered_signal(&self, transition: TransitionId) -> Option<&str> {
        match self.trigger(transition) {
            Some(Trigger::Signal(name)) if self.buffers_signals => Some(name),
            _ => None,
        }
    }

    /// Each once. An external event goes under the first transition that waits for it.
    pub fn events(&self) -> Vec<Event> {
        let mut names = hashbrown::HashSet::new();
        let of_transition = |id| match self.trigger(id)? {
            Trigger::Event(name) => names.insert(name).then_some(Event::External(id)),
            Trigger::Signal(_) => None,
            Trigger::After(_) | Trigger::When { .. } => Some(Event::Timer(id)),
        };
        let changes = self.places.indices().filter(|&id| !self.places[id].values.is_empty()).map(Event::Change);
        self.transitions.indices().filter_map(of_transition).chain(changes).collect()
    }

    pub fn states_time(&self) -> bool {
        let has_time = |id: TransitionId| {
            self.transitions[id].timing.duration.is_some()
                || matches!(self.trigger(id), Some(Trigger::After(_) | Trigger::When { .. }))
        };
        self.deadline.is_some() || self.transitions.indices().any(has_time)
    }

    /// Whether it has events or times, so that urgency matters.
    pub fn is_reactive(&self) -> bool {
        self.states_time()
            || self.transitions.iter().any(|transition| transition.timing.trigger.is_some())
            || !self.events().is_empty()
    }
}
