//! Turns each step of a script into a move or an event, or into the reason why there is none.

use std::collections::BTreeMap;

use super::{Script, tokens};
use crate::dataflow::Outcome;
use crate::explain::{describe_event, describe_hindrance, describe_move};
use crate::interpreter::{Action, Interpreter, Occurrence, State, StepKind};
use crate::model::{
    Event, Item, OperationResult, PlaceId, Time, Tokens, TransitionId, Trigger, from_seconds, in_seconds,
};
use crate::read::shown_value;
use crate::report::{EventKind, EventName, Step};
use crate::words;
use crate::xpath::{Scope, Value};

/// Steps that may be taken unasked in a row, before that counts as a loop with no end.
const MAX_UNASKED: usize = 10_000;

pub struct Player<'m> {
    interpreter: Interpreter<'m>,
    pub state: State,
    now: Time,
    /// An event's parameters, kept until the operation that received it ends.
    received: BTreeMap<TransitionId, BTreeMap<String, String>>,
    pub taken: Vec<(Step, String)>,
}

impl<'m> Player<'m> {
    pub fn new(interpreter: Interpreter<'m>, script: &Script) -> Self {
        let model = interpreter.model;
        // A report shows values briefly, so those of the case that it chose come first.
        let chosen = interpreter.dataflow.starts(model).unwrap_or_default();
        let given = |id: PlaceId| {
            let texts = script.inputs.get(&model.places[id].id)?;
            let is_shown = |tokens: &&Tokens| tokens.iter().map(Value::to_string).eq(texts.iter().cloned());
            let known = chosen.iter().map(|start| &start[id]).find(is_shown);
            Some(known.cloned().unwrap_or_else(|| texts.iter().map(|text| shown_value(text)).collect()))
        };
        let places =
            model.places.indices().map(|id| given(id).unwrap_or_else(|| model.places[id].tokens.clone())).collect();
        let state = interpreter.start_with(places);
        Self { interpreter, state, now: 0, received: BTreeMap::new(), taken: Vec::new() }
    }

    pub fn play(&mut self, script: &Script) -> Result<(), String> {
        let Interpreter { model, dataflow, .. } = self.interpreter;
        let is_open = |&id: &PlaceId| dataflow.sees(id) && self.state.places[id].count_of(&Value::Unknown) > 0;
        if let Some(place) = model.places.indices().find(is_open).map(|id| &model.places[id].id) {
            return Err(format!(
                "a condition depends on the input `{place}`; give it as the parameter `check.input.{place}`"
            ));
        }
        let mut parameters = BTreeMap::new();
        for step in &script.steps {
            if script.is_events_only {
                self.run_unasked(&parameters)?;
            }
            self.step(step)?;
            parameters = step.values.clone();
        }
        if script.is_events_only { self.run_unasked(&parameters) } else { Ok(()) }
    }

    /// Fires what is enabled, as an engine would. The last event's parameters are its receivers' results.
    fn run_unasked(&mut self, parameters: &BTreeMap<String, String>) -> Result<(), String> {
        let model = self.interpreter.model;
        for _ in 0..MAX_UNASKED {
            let triggered = self.state.pending.triggered.first().copied();
            let Some(id) = triggered.or_else(|| self.interpreter.urgent(&self.state)) else { return Ok(()) };
            let action = Action::beginning(model, id);
            let mut values = parameters.clone();
            values.retain(|name, _| triggered.is_some() && self.has_result(id, name));
            if action.kind == StepKind::Start {
                self.received.insert(id, std::mem::take(&mut values));
            }
            self.take(action, &Step { values, ..Step::blank(action.kind) })?;
        }
        Err(format!("the workflow has taken {} by itself, and does not stop", words::count(MAX_UNASKED, "step")))
    }

    pub fn step(&mut self, step: &Step) -> Result<(), String> {
        match &step.event {
            Some(event) => self.play_event(event, step),
            None => self.play_action(step),
        }
    }

    fn play_action(&mut self, step: &Step) -> Result<(), String> {
        let (model, id) = (self.interpreter.model, self.transition(&step.transition)?);
        let action = match step.step {
            StepKind::End => Action { transition: id, kind: StepKind::End },
            _ => Action::beginning(model, id),
        };
        if action.kind != step.step {
            let article = if action.kind == StepKind::Start { "an" } else { "no" };
            return Err(format!("`{}` has {article} operation", step.transition));
        }
        let oldest = self.state.instances(id).first().filter(|_| action.kind == StepKind::End);
        self.wait(step.time, oldest.map_or(0, |instance| (model.duration(id).least - instance.age).max(0)))?;
        let received = self.received.remove(&id).into_iter().flatten();
        let written = step.writes.iter().filter(|_| model.transitions[id].guard.is_some());
        let written = written.filter_map(|(name, values)| Some((name.clone(), values.first()?.clone())));
        self.take(
            action,
            &Step { values: received.chain(written).chain(step.values.clone()).collect(), ..step.clone() },
        )
    }

    fn play_event(&mut self, EventName { kind, name }: &EventName, step: &Step) -> Result<(), String> {
        let model = self.interpreter.model;
        let (event, needed) = match kind {
            EventKind::NamedExternalEvent => {
                let waiting: Vec<_> = model.waiting_for(Trigger::Event(name.clone())).collect();
                let first =
                    waiting.first().ok_or_else(|| format!("no transition ever waits for the event `{name}`"))?;
                if let Some(key) = step.values.keys().find(|key| !waiting.iter().any(|&id| self.has_result(id, key))) {
                    return Err(format!("no transition that waits for `{name}` has a result `{key}`"));
                }
                (Event::External(*first), 0)
            }
            EventKind::ConditionChangeEvent => {
                let place = model.places.position(|place| place.id == *name);
                let place = place.ok_or_else(|| format!("there is no place `{name}`"))?;
                if let values @ 2.. = step.values.len() {
                    return Err(format!("a change of `{name}` has one new value, and this gives {values}"));
                }
                (Event::Change(place), 0)
            }
            EventKind::AfterEvent | EventKind::WhenEvent => {
                let id = self.transition(name)?;
                (Event::Timer(id), self.state.pending.timers.get(&id).copied().unwrap_or(0))
            }
        };
        self.wait(step.time, needed)?;
        self.raise(event, name, step)
    }

    fn transition(&self, name: &str) -> Result<TransitionId, String> {
        let id = self.interpreter.model.transitions.position(|transition| transition.id == name);
        id.ok_or_else(|| format!("there is no transition `{name}`"))
    }

    fn has_result(&self, id: TransitionId, name: &str) -> bool {
        self.interpreter.model.transitions[id].results.iter().any(|result| result.name == name)
    }

    fn name(&self, id: TransitionId) -> &'m str {
        self.interpreter.model.transitions[id].name()
    }

    /// Until the stated time, or else for as long as the step needs.
    fn wait(&mut self, until: Option<f64>, needed: Time) -> Result<(), String> {
        let wait = until.map_or(needed, |until| from_seconds(until).saturating_sub(self.now));
        let show = |time: Time| words::duration(in_seconds(time));
        if wait < 0 {
            return Err(format!("its time lies before that of the last step, {}", show(self.now)));
        }
        if let Some((longest, id)) = self.interpreter.longest_wait(&self.state).filter(|&(longest, _)| longest < wait) {
            let (wanted, due) = (show(self.now.saturating_add(wait)), show(self.now + longest));
            return Err(format!("time cannot go on to {wanted}, because `{}` is due after {due}", self.name(id)));
        }
        self.interpreter.wait(&mut self.state, wait);
        self.now = self.now.saturating_add(wait);
        Ok(())
    }

    fn record(&mut self, step: Step) {
        let model = self.interpreter.model;
        let time = model.states_time().then(|| in_seconds(self.now));
        self.taken.push((Step { time, ..step }, tokens(model, &self.state)));
    }

    fn take(&mut self, action: Action, wanted: &Step) -> Result<(), String> {
        let (interpreter, id) = (self.interpreter, action.transition);
        let transition = &interpreter.model.transitions[id];
        if let Some(name) = wanted.values.keys().find(|name| !self.has_result(id, name)) {
            return Err(format!("`{}` has no result `{name}`", transition.name()));
        }
        let is_unwritten =
            |result: &&OperationResult| transition.guard.is_some() && !wanted.values.contains_key(&result.name);
        if let Some(result) = transition.results.iter().find(is_unwritten) {
            return Err(format!(
                "`{}` writes `{}`, and the trace does not give its value",
                transition.name(),
                result.name
            ));
        }
        let moves = interpreter
            .moves_with(&self.state, action, |scope| Ok(vec![self.outcome(id, wanted, scope)]))
            .unwrap_or_default();
        let played = moves.iter().map(|step| {
            let mut after = self.state.clone();
            interpreter.apply(&mut after, step);
            (describe_move(interpreter, step, &after), after)
        });
        let fits = |(found, _): &(Step, State)| {
            wanted.variables.iter().all(|(name, value)| found.variables.get(name) == Some(value))
                && (wanted.replaces.is_empty() || wanted.replaces == found.replaces)
        };
        let Some((step, after)) = played.into_iter().find(fits) else {
            return Err(if moves.is_empty() {
                self.why_not(action)
            } else {
                format!("`{}` cannot have the values that the trace gives its variables", transition.name())
            });
        };
        let is_guessed = |&(index, result): &(usize, &OperationResult)| {
            let is_fixed = matches!(result.stated.as_deref(), Some([Item::Expression(_) | Item::Payload(_)]));
            interpreter.dataflow.sees_result(id, index) && !is_fixed && !wanted.values.contains_key(&result.name)
        };
        let has_returned = action.kind != StepKind::Start && !step.failed;
        if has_returned && let Some((_, result)) = transition.results.iter().enumerate().find(is_guessed) {
            let result = format!("the result `{}` of `{}`", result.name, transition.name());
            return Err(format!("a condition depends on {result}, and the trace does not give it"));
        }
        if step.failed && !interpreter.model.continues_after_failure {
            return Err(format!("`{}` fails, which aborts the run", transition.name()));
        }
        self.state = after;
        self.record(step);
        Ok(())
    }

    /// The results that the script gives, which need not be among those that a check would try.
    fn outcome(&self, id: TransitionId, wanted: &Step, scope: &Scope) -> Outcome {
        let Interpreter { model, dataflow, .. } = self.interpreter;
        let tried = dataflow.outcomes(model, id, scope).unwrap_or_default();
        let tried: Vec<_> = tried.iter().filter(|outcome| outcome.failed == wanted.failed).collect();
        let value = |(index, result): (usize, &OperationResult)| {
            let mut known = tried.iter().map(|outcome| &outcome.results[index]);
            match wanted.values.get(&result.name) {
                _ if wanted.failed && dataflow.sees_result(id, index) => Value::fault(),
                Some(text) => {
                    known.find(|value| value.to_string() == *text).cloned().unwrap_or_else(|| shown_value(text))
                }
                None => known.next().cloned().unwrap_or(Value::Unknown),
            }
        };
        Outcome {
            failed: wanted.failed,
            results: model.transitions[id].results.iter().enumerate().map(value).collect(),
        }
    }

    fn why_not(&self, Action { transition: id, kind }: Action) -> String {
        let (model, name) = (self.interpreter.model, self.name(id));
        match (kind, self.state.instances(id).first()) {
            (StepKind::End, None) => format!("`{name}` is not running"),
            (StepKind::End, Some(oldest)) => {
                let [least, age] = [model.duration(id).least, oldest.age].map(|time| words::duration(in_seconds(time)));
                format!("`{name}` takes at least {least}, and has run for {age}")
            }
            _ => {
                let hindrances = self.interpreter.hindrances(&self.state, id);
                let Some(first) = hindrances.first() else {
                    return match model.transitions[id].guard {
                        Some(_) => format!("`{name}` cannot write the values that the trace gives"),
                        None => format!("`{name}` cannot be evaluated"),
                    };
                };
                let (span, message) = describe_hindrance(model, &self.state, &model.transitions[id], first);
                format!("{message} (line {})", span.line())
            }
        }
    }

    fn raise(&mut self, event: Event, name: &str, wanted: &Step) -> Result<(), String> {
        let interpreter = self.interpreter;
        if let Some(id) = interpreter.urgent(&self.state) {
            return Err(format!("`{}` must fire or start before any event occurs", self.name(id)));
        }
        let mut occurrences = interpreter.occurrences(&self.state, event);
        occurrences.retain(|Occurrence { change, .. }| {
            change.as_ref().is_none_or(|(old, _)| wanted.replaces.iter().all(|text| *text == old.to_string()))
        });
        if let (Event::Change(place), Some(text)) = (event, wanted.values.values().next()) {
            let changed = occurrences.first().and_then(|first| first.change.as_ref());
            let old = changed.map(|(old, _)| old).or(self.state.places[place].iter().next()).cloned();
            let listed =
                interpreter.model.places[place].values.iter().find(|value| value.to_string() == *text).cloned();
            let new = listed.unwrap_or_else(|| shown_value(text));
            occurrences = Vec::from_iter(old.map(|old| Occurrence { event, change: Some((old, new)) }));
        }
        let Some(occurrence) = occurrences.first() else {
            return Err(match event {
                Event::Timer(id) if let Some(left) = self.state.pending.timers.get(&id) => {
                    format!("the timer of `{name}` has {} left", words::duration(in_seconds(*left)))
                }
                Event::Change(_) => format!("`{name}` has no token to change, or the event has no value"),
                _ => format!("the timer of `{name}` is not running"),
            });
        };
        interpreter.occur(&mut self.state, occurrence);
        self.record(describe_event(interpreter, occurrence, &self.state));
        Ok(())
    }
}
