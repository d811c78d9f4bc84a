//! Explores a model with the interpreter alone, and decides each check straight from its definition.

use std::collections::{BTreeSet, HashMap};

use crate::expr::{Dataflow, Sight, Value};
use crate::interpreter::{Action, Interpreter, State, StepKind};
use crate::model::{Goal, Model, Query};
use crate::options::{Check, TokenOrder};

pub struct Naive {
    pub states: Vec<State>,
    pub depths: Vec<usize>,
    pub edges: Vec<BTreeSet<(Action, usize)>>,
    starts: usize,
    deadlocks: Vec<usize>,
    completions: Vec<usize>,
    unclean: Vec<usize>,
    transitions: usize,
}

/// Forgets what no condition can tell apart.
fn canonical(Interpreter { model, dataflow }: Interpreter, mut state: State) -> State {
    for (place, tokens) in state.places.iter_mut().enumerate() {
        let mut values: Vec<_> =
            tokens.iter().map(|value| if dataflow.sees(place) { value.clone() } else { Value::Unknown }).collect();
        if model.token_order == TokenOrder::Any {
            values.sort();
        }
        *tokens = values.into_iter().collect();
    }
    for (&id, instances) in &mut state.running {
        let is_kept =
            |place| dataflow.kept(id).iter().any(|&variable| model.transitions[id].variables[variable].place == place);
        instances
            .iter_mut()
            .flatten()
            .filter(|(place, _)| !is_kept(*place))
            .for_each(|(_, value)| *value = Value::Unknown);
        instances.sort();
    }
    state
}

impl Naive {
    /// `None` if there are more than `most` states.
    pub fn explore(model: &Model, most: usize) -> Option<Self> {
        let (dataflow, goal) = (Dataflow::of(model, Sight::Conditions), Goal::of(model));
        let interpreter = Interpreter { model, dataflow: &dataflow };
        let mut states: Vec<State> = Vec::new();
        let mut known = HashMap::new();
        let mut add = |states: &mut Vec<State>, state: State| {
            *known.entry(canonical(interpreter, state)).or_insert_with_key(|state| {
                states.push(state.clone());
                states.len() - 1
            })
        };
        interpreter.starts().ok()?.into_iter().for_each(|start| _ = add(&mut states, start));
        let (starts, mut depths, mut edges) = (states.len(), vec![0; states.len()], Vec::new());
        while let Some(state) = states.get(edges.len()).cloned() {
            let mut out = BTreeSet::new();
            for action in Action::all(model) {
                for step in interpreter.moves(&state, action).ok()? {
                    let mut next = state.clone();
                    interpreter.apply(&mut next, &step);
                    out.insert((action, add(&mut states, next)));
                }
            }
            depths.resize(states.len(), depths[edges.len()] + 1);
            edges.push(out);
            if states.len() > most
                || state.places.iter().any(|tokens| tokens.len() > 60)
                || state.running.values().any(|running| running.len() > 30)
            {
                return None;
            }
        }
        let endings = |query: Query| {
            (0..states.len()).filter(|&id| edges[id].is_empty() && interpreter.satisfies(&states[id], &query)).collect()
        };
        let (deadlocks, completions, unclean) =
            (endings(goal.deadlock()), endings(goal.completion()), endings(goal.unclean_completion()));
        Some(Self {
            states,
            depths,
            edges,
            starts,
            deadlocks,
            completions,
            unclean,
            transitions: model.transitions.len(),
        })
    }

    fn all(&self) -> std::ops::Range<usize> {
        0..self.states.len()
    }

    /// In one step or more.
    pub fn successors_of(&self, from: usize) -> BTreeSet<usize> {
        let (mut reached, mut pending) = (BTreeSet::new(), vec![from]);
        while let Some(state) = pending.pop() {
            pending.extend(self.edges[state].iter().map(|edge| edge.1).filter(|&next| reached.insert(next)));
        }
        reached
    }

    fn reach(&self, from: usize) -> BTreeSet<usize> {
        self.successors_of(from).into_iter().chain([from]).collect()
    }

    fn begun(&self, states: impl IntoIterator<Item = usize>) -> usize {
        let actions = states.into_iter().flat_map(|state| &self.edges[state]).map(|edge| edge.0);
        actions.filter(|action| action.kind != StepKind::End).collect::<BTreeSet<_>>().len()
    }

    /// The depth of the nearest state that violates the check, if there is one.
    pub fn violation(&self, check: Check) -> Option<usize> {
        let state = match check {
            Check::DeadlockFree => self.deadlocks.first().copied(),
            Check::CanFinish => self
                .all()
                .find(|&state| !self.reach(state).iter().any(|other| self.completions.binary_search(other).is_ok())),
            Check::CleanFinish => self.unclean.first().copied(),
            Check::NoDeadTransitions => (self.begun(self.all()) < self.transitions).then_some(0),
            Check::Bounded => None,
            Check::Live => self.all().find(|&state| self.begun(self.reach(state)) < self.transitions),
            Check::Safe => self.all().find(|&state| self.states[state].places.iter().any(|tokens| tokens.len() > 1)),
            Check::Reversible => (0..self.starts)
                .find_map(|start| self.reach(start).into_iter().find(|&state| !self.reach(state).contains(&start))),
            Check::Terminates => self.all().find(|&state| self.successors_of(state).contains(&state)),
        };
        state.map(|state| self.depths[state])
    }
}
