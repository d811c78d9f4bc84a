//! Follows the values that a model spells out, to see which of them arrive on which places.

use std::collections::BTreeSet;

use super::choices::combinations;
use crate::model::{ByPlace, Model, Transition, TransitionId, Written};
use crate::xpath::{Expression, Scope, Value};

/// On one place, and bindings of one transition. A counter would otherwise never settle.
const MAX_VALUES: usize = 64;

/// It heeds conditions but not the order of steps, and leaves out what follows from unknown values.
pub fn known_values(model: &Model) -> ByPlace<BTreeSet<Value>> {
    let mut readers = model.by_place(Vec::new());
    for (id, transition) in model.transitions.iter_enumerated() {
        transition.variables.iter().for_each(|variable| readers[variable.place].push(id));
    }
    let mut values: ByPlace<BTreeSet<Value>> = ByPlace::new();
    for place in &model.places {
        let given = place.tokens.runs().map(|(value, _)| value).chain(&place.choices).chain(&place.values);
        values.push(given.take(MAX_VALUES).cloned().collect());
    }
    let mut pending: BTreeSet<TransitionId> = model.transitions.indices().collect();
    while let Some(id) = pending.pop_first() {
        let transition = &model.transitions[id];
        let lists: Vec<Vec<Value>> =
            transition.variables.iter().map(|variable| values[variable.place].iter().cloned().collect()).collect();
        for binding in combinations(&lists, MAX_VALUES * MAX_VALUES).unwrap_or_default() {
            let names = transition.variables.iter().map(|variable| variable.name.as_str());
            let scope: Vec<_> = names.zip(&binding).collect();
            if transition.conditions.iter().any(|condition| is_false(condition, &scope)) {
                continue;
            }
            for (place, written) in transition.writes() {
                for value in tokens(transition, written, &scope) {
                    if values[place].len() < MAX_VALUES && values[place].insert(value) {
                        pending.extend(&readers[place]);
                    }
                }
            }
        }
    }
    values.iter_mut().for_each(|values| _ = values.remove(&Value::Unknown));
    values
}

fn is_false(condition: &Expression, scope: &Scope) -> bool {
    let is_known = scope.iter().all(|(name, value)| **value != Value::Unknown || !condition.uses.includes(name));
    is_known && matches!(condition.holds(scope), Ok(false))
}

fn tokens(transition: &Transition, written: &Written, scope: &Scope) -> Vec<Value> {
    let of_result = |index: usize| match &transition.results[index].stated {
        Some(items) => items.iter().flat_map(|item| item.values(scope).unwrap_or_default()).take(MAX_VALUES).collect(),
        None => vec![Value::Unknown],
    };
    match written {
        Written::Control => vec![Value::control(true)],
        Written::Result(index) => of_result(*index),
        Written::Expression(expression) => {
            let is_used =
                |name: &String| transition.variable(name).is_none() && expression.uses.variables.contains(name);
            let used: Vec<usize> =
                (0..transition.results.len()).filter(|&index| is_used(&transition.results[index].name)).collect();
            let lists: Vec<Vec<Value>> = used.iter().map(|&index| of_result(index)).collect();
            let value = |results: &Vec<Value>| {
                let results = used.iter().map(|&index| transition.results[index].name.as_str()).zip(results);
                expression.value(&scope.iter().copied().chain(results).collect::<Vec<_>>()).unwrap_or(Value::Unknown)
            };
            combinations(&lists, MAX_VALUES).unwrap_or_default().iter().map(value).collect()
        }
    }
}
