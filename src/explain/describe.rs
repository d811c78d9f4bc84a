//! The interpreter's moves and events, as the steps of a report.

use std::collections::BTreeMap;

use crate::interpreter::{Interpreter, Move, Occurrence, State, StepKind};
use crate::model::{Event, Trigger};
use crate::options::TokenOrder;
use crate::report::{EventKind, EventName, Step};
use crate::xpath::Value;

/// `after` is the state that the step led to.
pub fn describe_move(interpreter: Interpreter, step: &Move, after: &State) -> Step {
    let (model, id) = (interpreter.model, step.action.transition);
    let transition = &model.transitions[id];
    let known =
        |(name, value): (&str, &Value)| (*value != Value::Unknown).then(|| (name.to_owned(), value.to_string()));
    let results = transition.results.iter().map(|result| result.name.as_str()).zip(&step.outcome.results);
    let mut writes = BTreeMap::<_, Vec<_>>::new();
    for ((place, written), value) in transition.writes().zip(&step.written) {
        // A plain copy says nothing that the variables do not.
        let is_computed = written.expression().is_some_and(|expression| !expression.term().is_variable());
        if is_computed && *value != Value::Unknown {
            writes.entry(model.places[place].id.clone()).or_default().push(value.to_string());
        }
    }
    let mut variables: BTreeMap<_, _> = interpreter.scope(id, &step.binding).into_iter().filter_map(known).collect();
    let mut values: BTreeMap<_, _> =
        results.filter_map(known).filter(|_| step.action.kind != StepKind::Start).collect();
    if transition.guard.is_some() {
        variables.extend(step.guarded.iter().map(|(name, value)| (name.clone(), value.to_string())));
        writes.extend(std::mem::take(&mut values).into_iter().map(|(name, value)| (name, vec![value])));
    }
    let is_heard = |name: &String| {
        model.buffers_signals
            || model.waiting_for(Trigger::Signal(name.clone())).any(|id| after.pending.triggered.contains(&id))
    };
    let sent =
        transition.timing.sends.iter().filter(|_| step.action.kind != StepKind::Start).map(|(name, _)| name.clone());
    let (sends, lost) = sent.partition(is_heard);
    let replaces =
        step.replaced.iter().flatten().filter(|_| model.token_order == TokenOrder::Any).map(Value::to_string).collect();
    Step {
        sends,
        lost,
        replaces,
        event: None,
        time: None,
        transition: transition.id.clone(),
        label: transition.label.clone(),
        step: step.action.kind,
        line: transition.span.line(),
        variables,
        values,
        guard: transition.guard.as_ref().and_then(|guard| Some(guard.test.as_ref()?.text.clone())),
        writes,
        failed: step.outcome.failed,
    }
}

/// `after` is the state that the event led to.
pub fn describe_event(Interpreter { model, .. }: Interpreter, occurrence: &Occurrence, after: &State) -> Step {
    let (kind, name, span) = match occurrence.event {
        Event::Change(place) => (EventKind::ConditionChangeEvent, &model.places[place].id, &model.places[place].span),
        Event::External(id) | Event::Timer(id) => {
            let transition = &model.transitions[id];
            match model.trigger(id) {
                Some(Trigger::Event(name)) => (EventKind::NamedExternalEvent, name, &transition.span),
                Some(Trigger::After(_)) => (EventKind::AfterEvent, &transition.id, &transition.span),
                _ => (EventKind::WhenEvent, &transition.id, &transition.span),
            }
        }
    };
    // Nothing was triggered before, or the event could not have occurred.
    let triggered = after.pending.triggered.first().map(|&id| &model.transitions[id]);
    let change = occurrence.change.as_ref();
    Step {
        transition: triggered.map_or(String::new(), |transition| transition.id.clone()),
        line: triggered.map_or(span, |transition| &transition.span).line(),
        values: change.iter().map(|(_, new)| (name.clone(), new.to_string())).collect(),
        replaces: change
            .iter()
            .filter(|_| model.token_order == TokenOrder::Any)
            .map(|(old, _)| old.to_string())
            .collect(),
        lost: Vec::from_iter((triggered.is_none() && change.is_none()).then(|| name.clone())),
        event: Some(EventName { kind, name: name.clone() }),
        ..Step::blank(StepKind::Event)
    }
}
