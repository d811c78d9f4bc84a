//! Local read sets: which transitions can notice a step. Only those are looked at again after it.

use hashbrown::HashMap;

use crate::budget::checkpoint;
use crate::interpreter::StepKind;
use crate::model::{Event, TransitionId, Trigger};
use crate::net::timed::Timed;
use crate::net::{ByCounter, ByRule, Cause};

pub struct Reactions {
    /// The transitions whose being enabled depends on a counter.
    pub watchers: ByCounter<Vec<TransitionId>>,
    /// The transitions that wait for the event or the signals of a rule.
    pub listeners: ByRule<Vec<TransitionId>>,
}

impl Reactions {
    pub fn of(timed: Timed) -> Self {
        let (net, model) = (timed.net, timed.model());
        let mut watchers = net.by_counter(Vec::new());
        let (mut by_event, mut by_signal) = (HashMap::<&str, Vec<_>>::new(), HashMap::<&str, Vec<_>>::new());
        for id in model.transitions.indices() {
            checkpoint();
            let rule = &timed.reactive.untimed[net.beginnings[id]];
            for counter in rule.guards.iter().map(|guard| guard.counter).chain(rule.inputs()) {
                if watchers[counter].last() != Some(&id) {
                    watchers[counter].push(id);
                }
            }
            match model.trigger(id) {
                Some(Trigger::Event(name)) => by_event.entry(name).or_default().push(id),
                Some(Trigger::Signal(name)) => by_signal.entry(name).or_default().push(id),
                _ => {}
            }
        }
        let listeners_of = |cause: Cause| match cause {
            Cause::Event(Event::Timer(id)) => vec![id],
            Cause::Event(Event::External(id)) if let Some(Trigger::Event(name)) = model.trigger(id) => {
                by_event[name.as_str()].clone()
            }
            Cause::Step(action) if action.kind != StepKind::Start => {
                let sends = model.transitions[action.transition].timing.sends.iter();
                sends.filter_map(|(name, _)| by_signal.get(name.as_str())).flatten().copied().collect()
            }
            _ => Vec::new(),
        };
        Self { watchers, listeners: net.rules.iter().map(|rule| listeners_of(rule.cause)).collect() }
    }
}
