//! Explores a model with the interpreter alone, and decides each check straight from its definition.

use std::collections::{BTreeSet, HashMap};

use gwcheck::internals::modules::dataflow::{Dataflow, Sight};
use gwcheck::internals::modules::interpreter::{Action, Interpreter, State, StepKind};
use gwcheck::internals::modules::model::{Event, Goal, Model, Query, Time, Trigger};
use gwcheck::internals::modules::options::{Check, TokenOrder};
use gwcheck::internals::modules::xpath::Value;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Label {
    Step(Action),
    Event(Event),
    Tick,
    /// The run has ended, or the environment leaves it waiting.
    Rest,
}

/// One way for a run to go on.
#[derive(Clone, Copy)]
pub struct Arrow {
    pub label: Label,
    pub target: usize,
    /// Numbers what an operation or an event returns, or what a token is changed to.
    pub result: usize,
    /// For the end of an instance that has taken its greatest time, numbers the values that it kept.
    pub overdue: Option<usize>,
    /// It is a timer that had to wait.
    pub ends_a_delay: bool,
}

impl Arrow {
    fn new(label: Label, target: usize) -> Self {
        Self { label, target, result: 0, overdue: None, ends_a_delay: false }
    }
}

/// The position of an item, which is added if it is new.
fn number<T: PartialEq>(known: &mut Vec<T>, item: T) -> usize {
    known.iter().position(|other| *other == item).unwrap_or_else(|| {
        known.push(item);
        known.len() - 1
    })
}

pub struct Naive {
    pub states: Vec<State>,
    pub depths: Vec<usize>,
    pub edges: Vec<BTreeSet<(Label, usize)>>,
    /// By state: as `edges`, but without events that change nothing, and with nothing after an ending.
    pub arrows: Vec<Vec<Arrow>>,
    tick: Time,
    deadline: Time,
    pub starts: usize,
    deadlocks: Vec<usize>,
    completions: Vec<usize>,
    unclean: Vec<usize>,
    transitions: usize,
}

/// Forgets what no condition can tell apart.
fn canonical(Interpreter { model, dataflow, .. }: Interpreter, mut state: State) -> State {
    for (place, tokens) in state.places.iter_mut_enumerated() {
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
            .flat_map(|instance| &mut instance.binding)
            .filter(|(place, _)| !is_kept(*place))
            .for_each(|(_, value)| *value = Value::Unknown);
        instances.sort();
    }
    state
}

impl Naive {
    /// `None` if there are more than `most` states.
    pub fn explore(model: &Model, most: usize) -> Option<Self> {
        Self::with_ticks(model, 0, most)
    }

    pub fn with_ticks(model: &Model, tick: Time, most: usize) -> Option<Self> {
        let (dataflow, goal) = (Dataflow::of(model, Sight::Conditions), Goal::of(model));
        let interpreter = Interpreter::new(model, &dataflow);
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
        let (mut arrows, mut results, mut bindings) = (Vec::new(), Vec::new(), Vec::new());
        while let Some(state) = states.get(edges.len()).cloned() {
            let mut out = Vec::new();
            for action in Action::all(model) {
                for step in interpreter.moves(&state, action).ok()? {
                    let mut next = state.clone();
                    interpreter.apply(&mut next, &step);
                    let id = action.transition;
                    let is_overdue = action.kind == StepKind::End && model.duration(id).most == Some(step.age);
                    let returned = step.outcome.results.into_iter().enumerate();
                    let seen = returned.filter(|&(index, _)| dataflow.sees_result(id, index)).map(|(_, value)| value);
                    out.push(Arrow {
                        result: number(&mut results, (step.outcome.failed, seen.collect())),
                        overdue: is_overdue.then(|| number(&mut bindings, step.binding)),
                        ..Arrow::new(Label::Step(action), add(&mut states, next))
                    });
                }
            }
            for occurrence in model.events().into_iter().flat_map(|event| interpreter.occurrences(&state, event)) {
                let mut next = state.clone();
                interpreter.occur(&mut next, &occurrence);
                let is_delay =
                    |id| matches!(model.trigger(id), Some(Trigger::After(1..) | Trigger::When { delay: 1.., .. }));
                out.push(Arrow {
                    result: number(&mut results, (false, Vec::from_iter(occurrence.change.map(|(_, new)| new)))),
                    ends_a_delay: matches!(occurrence.event, Event::Timer(id) if is_delay(id)),
                    ..Arrow::new(Label::Event(occurrence.event), add(&mut states, next))
                });
            }
            if tick > 0 && interpreter.longest_wait(&state).is_none_or(|(longest, _)| longest >= tick) {
                let mut next = state.clone();
                interpreter.wait(&mut next, tick);
                out.push(Arrow::new(Label::Tick, add(&mut states, next)));
            }
            depths.resize(states.len(), depths[edges.len()] + 1);
            let here = edges.len();
            edges.push(out.iter().map(|arrow| (arrow.label, arrow.target)).collect());
            out.retain(|arrow| !matches!(arrow.label, Label::Event(_)) || arrow.target != here);
            if interpreter.is_idle(&state) {
                out.push(Arrow::new(Label::Rest, here));
            }
            arrows.push(out);
            if states.len() > most
                || state.places.iter().any(|tokens| tokens.len() > 60)
                || state.running.values().any(|running| running.len() > 30)
            {
                return None;
            }
        }
        let deadline = model.deadline.as_ref().map_or(0, |deadline| deadline.0);
        let (deadlocks, completions, unclean) = Default::default();
        let mut naive = Self {
            states,
            depths,
            edges,
            arrows,
            tick,
            deadline,
            starts,
            deadlocks,
            completions,
            unclean,
            transitions: model.transitions.len(),
        };
        let can_step =
            naive.able_to_reach(|state| naive.edges[state].iter().any(|edge| matches!(edge.0, Label::Step(_))));
        assert!(naive.all().all(|state| can_step[state] != interpreter.is_ending(&naive.states[state])));
        for state in naive.all().filter(|&state| !can_step[state]) {
            naive.arrows[state] = vec![Arrow::new(Label::Rest, state)];
        }
        let endings = |query: Query| {
            naive.all().filter(|&id| !can_step[id] && interpreter.satisfies(&naive.states[id], &query)).collect()
        };
        (naive.deadlocks, naive.completions, naive.unclean) =
            (endings(goal.deadlock()), endings(goal.completion()), endings(goal.unclean_completion()));
        Some(naive)
    }

    pub fn able_to_reach(&self, is_goal: impl Fn(usize) -> bool) -> Vec<bool> {
        let mut able: Vec<bool> = self.all().map(is_goal).collect();
        loop {
            let mut has_changed = false;
            for state in self.all().rev() {
                if !able[state] && self.edges[state].iter().any(|edge| able[edge.1]) {
                    (able[state], has_changed) = (true, true);
                }
            }
            if !has_changed {
                return able;
            }
        }
    }

    fn first_unable(&self, is_goal: impl Fn(usize) -> bool) -> Option<usize> {
        self.able_to_reach(is_goal).iter().position(|able| !able)
    }

    /// The least and the greatest time to complete, from the sets of states at each tick.
    pub fn times(&self) -> (Option<Time>, Option<Time>) {
        let has_ended = |state: &usize| self.completions.contains(state) || self.deadlocks.contains(state);
        let (mut now, mut completions) = (Vec::from_iter(0..self.starts), Vec::new());
        let mut known = BTreeSet::new();
        for ticks in 0.. {
            let mut instant: BTreeSet<usize> = now.iter().copied().collect();
            while let Some(state) = now.pop() {
                let at_once = self.edges[state].iter().filter(|edge| edge.0 != Label::Tick && !has_ended(&state));
                now.extend(at_once.map(|edge| edge.1).filter(|&next| instant.insert(next)));
            }
            completions
                .extend(instant.iter().any(|state| self.completions.contains(state)).then_some(ticks * self.tick));
            now.extend(
                instant
                    .iter()
                    .filter(|state| !has_ended(state))
                    .flat_map(|&state| &self.edges[state])
                    .filter(|edge| edge.0 == Label::Tick)
                    .map(|edge| edge.1),
            );
            if now.is_empty() || !known.insert(instant) {
                break;
            }
        }
        (
            completions.first().copied(),
            completions.last().copied().filter(|_| now.is_empty() && self.deadlocks.is_empty()),
        )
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

    pub fn position(&self, interpreter: Interpreter, state: &State) -> Option<usize> {
        let state = canonical(interpreter, state.clone());
        self.states.iter().position(|other| *other == state)
    }

    pub fn can_finish(&self, from: usize) -> bool {
        self.reach(from).iter().any(|state| self.completions.contains(state))
    }

    pub fn can_go_on_for_ever(&self, from: usize) -> bool {
        self.reach(from).into_iter().any(|state| self.successors_of(state).contains(&state))
    }

    pub fn has_lost_a_transition(&self, from: usize) -> bool {
        let reached = self.reach(from);
        (0..self.transitions).any(|id| !reached.iter().any(|&state| self.begins(state, id)))
    }

    pub fn begins(&self, state: usize, id: usize) -> bool {
        self.edges[state].iter().any(
            |edge| matches!(edge.0, Label::Step(action) if action.transition == id && action.kind != StepKind::End),
        )
    }

    /// The depth of the nearest state that violates the check, if there is one.
    pub fn violation(&self, check: Check) -> Option<usize> {
        let state = match check {
            Check::DeadlockFree => self.deadlocks.first().copied(),
            // A run is over at a deadlock, even if the environment could still make that look like a completion.
            Check::CanFinish => {
                self.first_unable(|state| self.completions.contains(&state)).or(self.deadlocks.first().copied())
            }
            Check::CleanFinish => self.unclean.first().copied(),
            Check::NoDeadTransitions => {
                (0..self.transitions).any(|id| !self.all().any(|state| self.begins(state, id))).then_some(0)
            }
            Check::Bounded => None,
            Check::Live => {
                (0..self.transitions).filter_map(|id| self.first_unable(|state| self.begins(state, id))).min()
            }
            Check::Safe => self.all().find(|&state| self.states[state].places.iter().any(|tokens| tokens.len() > 1)),
            Check::Reversible => {
                let cut_off = |start| {
                    let returns = self.able_to_reach(|state| state == start);
                    self.reach(start).into_iter().find(|&state| !returns[state])
                };
                (0..self.starts).find_map(cut_off)
            }
            Check::Terminates => self.all().find(|&state| {
                self.edges[state]
                    .iter()
                    .any(|edge| matches!(edge.0, Label::Step(_)) && self.reach(edge.1).contains(&state))
            }),
            Check::Deadline => {
                let is_late = self.times().1.is_none_or(|most| most > self.deadline);
                (is_late || self.violation(Check::CanFinish).is_some()).then_some(0)
            }
            _ => panic!("no definition of {check}"),
        };
        state.map(|state| self.depths[state])
    }
}
