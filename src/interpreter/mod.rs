//! The firing rule, written to be obviously right rather than fast. It replays every trace before
//! that is reported, and the property tests hold the engine to it.

mod data;
mod time;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use self::time::Occurrence;
use crate::budget::checkpoint;
use crate::dataflow::{Dataflow, MAX_CHOICES, Obstacle, Outcome, combinations};
use crate::model::{ByPlace, CapacityRule, CounterId, Model, PlaceId, Query, Time, Tokens, TransitionId, Trigger};
use crate::options::TokenOrder;
use crate::xpath::{Expression, Scope, Value};

/// The kind of a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum StepKind {
    /// A transition with no operation takes its inputs and writes its outputs.
    Fire,
    /// An operation takes its inputs.
    Start,
    /// An operation writes its outputs.
    End,
    /// A timer runs out, or the environment raises an event or changes a token.
    Event,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Action {
    pub transition: TransitionId,
    pub kind: StepKind,
}

/// The token that a transition binds on each place that it needs.
pub type Binding = Vec<(PlaceId, Value)>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct State {
    pub places: ByPlace<Tokens>,
    /// Never holds an empty list.
    pub running: BTreeMap<TransitionId, Vec<Instance>>,
    pub pending: time::Pending,
    /// The values of the variables, in a net with data.
    pub globals: Vec<Value>,
}

/// One run of an operation.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Instance {
    pub binding: Binding,
    pub age: Time,
}

/// A step, with every choice that it involves made.
#[derive(Clone, Debug)]
pub struct Move {
    pub action: Action,
    pub binding: Binding,
    /// Of the instance that ends.
    pub age: Time,
    pub outcome: Outcome,
    /// In the order of the transition's writing arcs.
    pub written: Vec<Value>,
    /// For each write arc with a value, the token that it removes.
    pub replaced: Vec<Option<Value>>,
    /// In a net with data, the variables that its guard looks at.
    pub guarded: Vec<(String, Value)>,
}

/// Why a transition cannot fire or start.
pub enum Hindrance<'m> {
    Missing {
        place: PlaceId,
        needs: u64,
    },
    Full(PlaceId),
    Inhibited(PlaceId),
    False(&'m Expression, Binding),
    /// In a net with data, with the values that the guard looks at.
    Guard(&'m Expression, Vec<(&'m str, Value)>),
    /// It is enabled, but lacks its trigger.
    Untriggered,
}

#[derive(Clone, Copy)]
pub struct Interpreter<'m> {
    pub model: &'m Model,
    pub dataflow: &'m Dataflow,
    is_reactive: bool,
}

impl Action {
    /// The step with which a transition begins.
    pub fn beginning(model: &Model, transition: TransitionId) -> Self {
        let kind = if model.transitions[transition].is_operation() { StepKind::Start } else { StepKind::Fire };
        Self { transition, kind }
    }

    pub fn all(model: &Model) -> impl Iterator<Item = Self> {
        model.transitions.iter_enumerated().flat_map(|(id, transition)| {
            let end = transition.is_operation().then_some(Self { transition: id, kind: StepKind::End });
            std::iter::once(Self::beginning(model, id)).chain(end)
        })
    }
}

impl State {
    /// With these tokens and nothing else.
    pub fn with(places: ByPlace<Tokens>) -> Self {
        Self { places, running: BTreeMap::new(), pending: Default::default(), globals: Vec::new() }
    }

    pub fn instances(&self, transition: TransitionId) -> &[Instance] {
        self.running.get(&transition).map_or(&[], Vec::as_slice)
    }
}

impl<'m> Interpreter<'m> {
    pub fn new(model: &'m Model, dataflow: &'m Dataflow) -> Self {
        Self { model, dataflow, is_reactive: model.is_reactive() }
    }

    pub fn starts(self) -> Result<Vec<State>, Obstacle> {
        let starts = self.dataflow.starts(self.model)?;
        Ok(starts.into_iter().map(|places| self.start_with(places)).collect())
    }

    pub fn start_with(self, places: ByPlace<Tokens>) -> State {
        checkpoint();
        let globals = self.model.globals.iter().map(|global| global.initial.clone()).collect();
        let mut state = State { globals, ..State::with(places) };
        self.start_timers(&mut state);
        state
    }

    pub fn scope<'a>(self, transition: TransitionId, binding: &'a Binding) -> Vec<(&'a str, &'a Value)>
    where
        'm: 'a,
    {
        let value = |place: PlaceId| binding.iter().find(|bound| bound.0 == place).map(|bound| &bound.1);
        let variables = self.model.transitions[transition].variables.iter();
        variables.filter_map(|variable| Some((variable.name.as_str(), value(variable.place)?))).collect()
    }

    /// The tokens on a place, and those that running operations have taken from it or will add.
    pub fn occupancy(self, state: &State, place: PlaceId) -> u64 {
        let held = |(&id, instances): (&TransitionId, &Vec<Instance>)| {
            self.model.transitions[id]
                .touch(place)
                .map_or(0, |touch| (touch.takes + touch.adds) * instances.len() as u64)
        };
        state.places[place].len() + state.running.iter().map(held).sum::<u64>()
    }

    /// What is wrong with the tokens and the room, conditions aside.
    fn structural_hindrances(self, state: &State, id: TransitionId) -> Vec<Hindrance<'m>> {
        checkpoint();
        let mut hindrances = Vec::new();
        for touch in self.model.transitions[id].touches() {
            let (place, tokens) = (touch.place, state.places[touch.place].len());
            if tokens < touch.needs {
                hindrances.push(Hindrance::Missing { place, needs: touch.needs });
            }
            if touch.below.is_some_and(|below| tokens >= below) {
                hindrances.push(Hindrance::Inhibited(place));
            }
            if let Some(capacity) = self.model.places[place].capacity.filter(|_| touch.adds > 0) {
                let staying = match self.model.capacity_rule {
                    CapacityRule::BeforeTaking => self.occupancy(state, place),
                    CapacityRule::AfterFiring if touch.resets => 0,
                    CapacityRule::AfterFiring => tokens.saturating_sub(touch.takes),
                };
                if staying + touch.adds > capacity {
                    hindrances.push(Hindrance::Full(place));
                }
            }
        }
        hindrances
    }

    /// Empty if the transition can fire or start.
    pub fn hindrances(self, state: &State, id: TransitionId) -> Vec<Hindrance<'m>> {
        let mut hindrances = self.structural_hindrances(state, id);
        let has_tokens = !hindrances.iter().any(|hindrance| matches!(hindrance, Hindrance::Missing { .. }));
        if has_tokens && let Ok(bindings) = self.bindings(state, id) {
            let failures = bindings.into_iter().map(|binding| {
                let condition = self.false_condition(id, &binding).ok()??;
                Some(Hindrance::False(condition, binding))
            });
            hindrances.extend(failures.collect::<Option<Vec<_>>>().into_iter().flatten().next());
        }
        if has_tokens && let Ok(Some(guard)) = self.false_guard(state, id) {
            hindrances.push(Hindrance::Guard(guard, self.guarded_values(state, id)));
        }
        if hindrances.is_empty() && !self.has_trigger(state, id) {
            hindrances.push(Hindrance::Untriggered);
        }
        hindrances
    }

    fn false_condition(self, id: TransitionId, binding: &Binding) -> Result<Option<&'m Expression>, Obstacle> {
        for condition in &self.model.transitions[id].conditions {
            if !condition.holds(&self.scope(id, binding))? {
                return Ok(Some(condition));
            }
        }
        Ok(None)
    }

    /// The tokens that an arc may pick from a place. Unseen ones are all alike, so the first will do.
    fn candidates(self, place: PlaceId, tokens: &Tokens) -> Vec<Value> {
        let is_free = self.model.token_order == TokenOrder::Any && self.dataflow.sees(place);
        let mut values: Vec<Value> =
            tokens.runs().take(if is_free { usize::MAX } else { 1 }).map(|(value, _)| value.clone()).collect();
        values.sort();
        values.dedup();
        values
    }

    fn bindings(self, state: &State, id: TransitionId) -> Result<Vec<Binding>, Obstacle> {
        let transition = &self.model.transitions[id];
        let needed = transition.touches().iter().filter(|touch| touch.needs > 0).map(|touch| touch.place);
        let picks =
            |place| self.candidates(place, &state.places[place]).into_iter().map(|value| (place, value)).collect();
        let lists: Vec<Binding> = needed.map(picks).collect();
        combinations(&lists, MAX_CHOICES).ok_or_else(|| Obstacle::TooManyChoices(transition.span.clone()))
    }

    pub fn enabled_bindings(self, state: &State, id: TransitionId) -> Result<Vec<Binding>, Obstacle> {
        let mut enabled = Vec::new();
        if self.structural_hindrances(state, id).is_empty() && self.false_guard(state, id)?.is_none() {
            for binding in self.bindings(state, id)? {
                if self.false_condition(id, &binding)?.is_none() {
                    enabled.push(binding);
                }
            }
        }
        Ok(enabled)
    }

    /// Instances end oldest first.
    pub fn moves(self, state: &State, action: Action) -> Result<Vec<Move>, Obstacle> {
        self.moves_with(state, action, |scope| self.dataflow.outcomes(self.model, action.transition, scope))
    }

    pub fn moves_with(
        self,
        state: &State,
        action: Action,
        outcomes: impl Fn(&Scope) -> Result<Vec<Outcome>, Obstacle>,
    ) -> Result<Vec<Move>, Obstacle> {
        let id = action.transition;
        let instances = match action.kind {
            StepKind::End => state
                .instances(id)
                .iter()
                .filter(|instance| instance.age >= self.model.duration(id).least)
                .cloned()
                .collect(),
            _ if !self.has_trigger(state, id) => Vec::new(),
            _ => self.enabled_bindings(state, id)?.into_iter().map(|binding| Instance { binding, age: 0 }).collect(),
        };
        let mut moves = Vec::new();
        for Instance { binding, age } in instances {
            let guarded =
                self.guarded_values(state, id).into_iter().map(|(name, value)| (name.into(), value)).collect();
            let (outcome, written, replaced) = Default::default();
            let blank = Move { action, binding, age, outcome, written, replaced, guarded };
            if action.kind == StepKind::Start {
                moves.push(blank);
                continue;
            }
            let scope = self.scope(id, &blank.binding);
            for outcome in outcomes(&scope)? {
                if !self.passes_guard(state, id, &outcome.results)? {
                    continue;
                }
                let tokens = self.model.transitions[id].writes().map(|(place, written)| {
                    let token = outcome.token(self.model, id, written, &scope);
                    if self.dataflow.sees(place) { token } else { Ok(token.unwrap_or(Value::Unknown)) }
                });
                let written = tokens.collect::<Result<_, _>>()?;
                self.choose_replaced(state, Move { outcome, written, ..blank.clone() }, &mut moves);
            }
        }
        Ok(moves)
    }

    /// Completes `partial` with each choice of the tokens that its write arcs remove.
    fn choose_replaced(self, state: &State, partial: Move, moves: &mut Vec<Move>) {
        let transition = &self.model.transitions[partial.action.transition];
        let Some((arc, _)) = transition.writing_arcs().nth(partial.replaced.len()).filter(|(arc, _)| !arc.is_output())
        else {
            return moves.push(partial);
        };
        let mut scratch = state.clone();
        self.take(&mut scratch, &partial);
        self.replace(&mut scratch, &partial);
        let bound_token_is_there = partial.action.kind == StepKind::Fire
            && transition.touch(arc.place).is_some_and(|touch| touch.takes == 0)
            && transition.writes().take(partial.replaced.len()).all(|(place, _)| place != arc.place);
        let mut choices: Vec<_> =
            self.candidates(arc.place, &scratch.places[arc.place]).into_iter().map(Some).collect();
        if bound_token_is_there {
            choices.retain(|choice| {
                partial.binding.iter().any(|(place, value)| *place == arc.place && Some(value) == choice.as_ref())
            });
        } else if choices.is_empty() {
            choices.push(None);
        }
        for choice in choices {
            let mut next = partial.clone();
            next.replaced.push(choice);
            self.choose_replaced(state, next, moves);
        }
    }

    /// `step` must be one of the state's [`moves`](Self::moves).
    pub fn apply(self, state: &mut State, step: &Move) {
        checkpoint();
        let id = step.action.transition;
        self.take(state, step);
        if step.action.kind == StepKind::Start {
            state.running.entry(id).or_default().push(Instance { binding: step.binding.clone(), age: 0 });
        } else {
            self.write(state, step);
        }
        if self.is_reactive {
            if step.action.kind != StepKind::End {
                self.use_trigger(state, id);
            }
            let sent = self.model.transitions[id].timing.sends.iter().filter(|_| step.action.kind != StepKind::Start);
            self.settle(state, &sent.map(|(name, _)| Trigger::Signal(name.clone())).collect::<Vec<_>>());
        }
    }

    /// Judges the state after a step, and then undoes that. Unlike a copy, this costs no more in a larger net.
    pub fn preview<T>(self, state: &mut State, step: &Move, judge: impl FnOnce(&State) -> T) -> T {
        let id = step.action.transition;
        let touched = self.model.transitions[id].touches().iter().map(|touch| touch.place);
        let places: Vec<_> = touched.map(|place| (place, state.places[place].clone())).collect();
        let (instances, pending, globals) =
            (state.running.get(&id).cloned(), state.pending.clone(), state.globals.clone());
        self.apply(state, step);
        let judgement = judge(state);
        for (place, tokens) in places {
            state.places[place] = tokens;
        }
        state.running.remove(&id);
        state.running.extend(instances.map(|instances| (id, instances)));
        (state.pending, state.globals) = (pending, globals);
        judgement
    }

    fn write(self, state: &mut State, step: &Move) {
        self.replace(state, step);
        let transition = &self.model.transitions[step.action.transition];
        for (&index, value) in transition.guard.iter().flat_map(|guard| &guard.writes).zip(&step.outcome.results) {
            state.globals[index] = value.clone();
        }
        for touch in transition.touches().iter().filter(|touch| touch.resets) {
            state.places[touch.place] = Tokens::default();
        }
        for ((arc, _), value) in transition.writing_arcs().zip(&step.written).filter(|((arc, _), _)| arc.is_output()) {
            state.places[arc.place].push(value.clone(), arc.weight);
        }
    }

    /// Removes the input tokens, or for the end of an operation its instance.
    fn take(self, state: &mut State, step: &Move) {
        let id = step.action.transition;
        if step.action.kind == StepKind::End {
            let mut instances = state.running.remove(&id).unwrap_or_default();
            let is_ending = |instance: &Instance| instance.binding == step.binding && instance.age == step.age;
            if let Some(index) = instances.iter().position(is_ending) {
                instances.remove(index);
            }
            if !instances.is_empty() {
                state.running.insert(id, instances);
            }
            return;
        }
        for (place, value) in &step.binding {
            state.places[*place].remove(value, self.model.transitions[id].touch(*place).map_or(0, |touch| touch.takes));
        }
    }

    fn replace(self, state: &mut State, step: &Move) {
        let places = self.model.transitions[step.action.transition].writes().map(|(place, _)| place);
        for ((place, old), new) in places.zip(&step.replaced).zip(&step.written) {
            if let Some(old) = old {
                state.places[place].remove(old, 1);
            }
            state.places[place].push(new.clone(), 1);
        }
    }

    pub fn satisfies(self, state: &State, query: &Query) -> bool {
        match query {
            Query::AtLeast(terms, least) => {
                let tokens = |counter: CounterId| state.places[counter.assume_place()].len();
                let products = terms.iter().map(|&(counter, factor)| i128::from(tokens(counter)) * i128::from(factor));
                products.fold(0, i128::saturating_add) >= *least
            }
            Query::Enabled(id) => self.has_trigger(state, *id) && self.is_enabled(state, *id),
            Query::Ready(id) => self.is_enabled(state, *id),
            Query::Running(id) => !state.instances(*id).is_empty(),
            Query::Value(probe) => self.passes(state, *probe),
            Query::Ending => self.is_ending(state),
            Query::HeldBack => self.is_held_back(state),
            Query::NeedsEnvironment => self.is_idle(state) && !self.is_ending(state),
            Query::Not(inner) => !self.satisfies(state, inner),
            Query::All(parts) => parts.iter().all(|part| self.satisfies(state, part)),
            Query::Any(parts) => parts.iter().any(|part| self.satisfies(state, part)),
        }
    }
}
