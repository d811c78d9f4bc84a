//! The variables of a Petri net with data, and the tests that requirements put to values.

use super::{Binding, Interpreter, State};
use crate::dataflow::{MAX_CHOICES, Obstacle, combinations};
use crate::model::{DataGuard, Domain, Global, TransitionId};
use crate::symbolic::{Program, can_write};
use crate::xpath::{Expression, Value};

impl Domain {
    fn admits(self, value: &Value) -> bool {
        match (self, value.as_number()) {
            (Self::Text, _) => matches!(value, Value::Text(_)),
            (Self::Boolean, _) => [true, false].map(Value::control).contains(value),
            (Self::Number { is_integer, least, most }, Some(number)) => {
                (!is_integer || number.fract() == 0.0)
                    && least.is_none_or(|it| number >= it)
                    && most.is_none_or(|it| number <= it)
            }
            (Self::Number { .. }, None) => false,
        }
    }
}

impl<'m> Interpreter<'m> {
    /// The transition's guard, if no values that it could write would pass it.
    pub(super) fn false_guard(self, state: &State, id: TransitionId) -> Result<Option<&'m Expression>, Obstacle> {
        let Some(DataGuard { test: Some(test), writes }) = &self.model.transitions[id].guard else { return Ok(None) };
        let is_true = if writes.is_empty() {
            self.passes_guard(state, id, &[])?
        } else {
            can_write(&Program::of_guard(self.model, self.dataflow, id), id, &state.globals)?
        };
        Ok((!is_true).then_some(test))
    }

    /// `written` has a value for each variable that the transition writes.
    pub(super) fn passes_guard(self, state: &State, id: TransitionId, written: &[Value]) -> Result<bool, Obstacle> {
        let Some(DataGuard { test, writes }) = &self.model.transitions[id].guard else { return Ok(true) };
        let before = state.globals.iter().enumerate().map(|(index, value)| (Global::before(index), value));
        let named = Vec::from_iter(before.chain(writes.iter().map(|&index| Global::after(index)).zip(written)));
        let scope = Vec::from_iter(named.iter().map(|(name, value)| (name.as_str(), *value)));
        let fits = writes.iter().zip(written).all(|(&index, value)| self.model.globals[index].domain.admits(value));
        Ok(fits && test.as_ref().map_or(Ok(true), |test| test.holds(&scope))?)
    }

    /// The variables whose present values a transition's guard looks at.
    pub fn guarded_values(self, state: &State, id: TransitionId) -> Vec<(&'m str, Value)> {
        let test = self.model.transitions[id].guard.as_ref().and_then(|guard| guard.test.as_ref());
        let is_read = |&index: &usize| test.is_some_and(|test| test.uses.includes(&Global::before(index)));
        let read = (0..state.globals.len()).filter(is_read);
        read.map(|index| (self.model.globals[index].name.as_str(), state.globals[index].clone())).collect()
    }

    /// Whether the model's probe with this index succeeds.
    pub fn passes(self, state: &State, index: usize) -> bool {
        let probe = &self.model.probes[index];
        let picks =
            |place| self.candidates(place, &state.places[place]).into_iter().map(|value| (place, value)).collect();
        let bindings = match probe.transition {
            Some(id) => self.enabled_bindings(state, id).ok(),
            None => combinations(&Vec::from_iter(probe.variables.iter().map(|it| picks(it.place))), MAX_CHOICES),
        };
        bindings.into_iter().flatten().any(|binding: Binding| {
            let bound = |place| binding.iter().find(|bound| bound.0 == place).map(|bound| &bound.1);
            let variables = probe.variables.iter().filter_map(|it| Some((it.name.as_str(), bound(it.place)?)));
            let globals = self.model.globals.iter().map(|global| global.name.as_str()).zip(&state.globals);
            matches!(probe.test.holds(&Vec::from_iter(variables.chain(globals))), Ok(true))
        })
    }
}
