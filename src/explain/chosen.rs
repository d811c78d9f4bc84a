//! The interpreter's step for the real values that were chosen for a symbolic one.

use crate::dataflow::Outcome;
use crate::interpreter::{Action, Interpreter, Move, Occurrence, State};
use crate::model::{Event, Item, OperationResult};
use crate::net::knowledge::Chosen;
use crate::symbolic::ANYTHING;
use crate::xpath::{Scope, Value};

pub fn step(interpreter: Interpreter, state: &State, action: Action, chosen: &Chosen) -> Option<Move> {
    let transition = &interpreter.model.transitions[action.transition];
    let outcome = |scope: &Scope| {
        let value = |(index, result): (usize, &OperationResult)| match chosen.results.iter().find(|it| it.0 == index) {
            _ if chosen.fails => Value::fault(),
            Some((_, value))
                if let Some(guard) = transition.guard.as_ref().filter(|_| *value == Value::text(ANYTHING)) =>
            {
                interpreter.model.globals[guard.writes[index]].domain.plainest()
            }
            Some((_, value)) if *value != Value::Unknown => value.clone(),
            _ => result.stated.as_deref().map_or(Value::Unknown, |items| Item::any(items, scope)),
        };
        Ok(vec![Outcome { failed: chosen.fails, results: transition.results.iter().enumerate().map(value).collect() }])
    };
    let moves = interpreter.moves_with(state, action, outcome).ok()?;
    let is_only = moves.len() == 1;
    moves.into_iter().find(|step| {
        let places = transition.writes().map(|(place, _)| place);
        let replaced =
            Vec::from_iter(places.zip(&step.replaced).filter_map(|(place, old)| Some((place, old.clone()?))));
        is_only
            || (chosen.binding.iter().all(|it| step.binding.contains(it))
                && chosen.replaced.iter().all(|it| replaced.contains(it)))
    })
}

pub fn occurrence(interpreter: Interpreter, state: &State, event: Event, chosen: &Chosen) -> Option<Occurrence> {
    let mut occurrences = interpreter.occurrences(state, event);
    occurrences.retain(|occurrence| occurrence.change.as_ref().map(|change| &change.1) == chosen.change.as_ref());
    let is_only = occurrences.len() == 1;
    let replaces_it = |(old, _): &(Value, Value)| chosen.replaced.iter().all(|(_, value)| value == old);
    occurrences.into_iter().find(|occurrence| is_only || occurrence.change.iter().all(replaces_it))
}
