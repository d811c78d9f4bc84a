//! The graph of a workflow's choices, with time left out and with concurrent steps in one order only.
//!
//! Each step is taken from a persistent set (Godefroid): a transition, and all that compete with it.
//! Where a rival lacks a token, the set is persistent only if that token cannot arrive meanwhile.
//! That is noted as an assumption, which `timestamps.rs` checks, as dynamic partial-order reduction does.

use std::collections::BTreeSet;

use hashbrown::HashMap;

use super::roles::Roles;
use crate::budget::{Budget, Lease};
use crate::dataflow::Outcome;
use crate::interpreter::{Action, Instance, Interpreter, Move, State, StepKind};
use crate::model::{ByTransition, PlaceId, Time, Tokens, Touch, TransitionId, Trigger};
use crate::xpath::Value;

/// Steps to take for each transition and each token, before a workflow counts as too irregular.
const STEPS_PER_PART: usize = 400;

/// The places that have tokens, in their order. Values that no condition sees are left out.
pub type Marking = Vec<(PlaceId, Tokens)>;

/// A transition fires, or starts and ends.
#[derive(Clone)]
pub struct Occurrence {
    pub transition: TransitionId,
    pub outcome: Outcome,
    /// The enabled members of its set, itself included. It goes before any of them would.
    pub rivals: Vec<TransitionId>,
    /// The places that must not get a token, unless as a consequence of this occurrence.
    pub assumed_empty: Vec<PlaceId>,
}

/// From one choice to the next.
pub struct Stretch {
    pub occurrences: Vec<Occurrence>,
    pub target: usize,
}

pub struct Node {
    pub marking: Marking,
    /// None in an ending.
    pub stretches: Vec<Stretch>,
}

/// The first nodes are the initial states, in the interpreter's order.
pub struct Choices<'b> {
    pub nodes: Vec<Node>,
    pub starts: usize,
    _lease: Lease<'b>,
}

impl<'b> Choices<'b> {
    /// `None` if it grows too large, or if a step cannot be worked out.
    pub fn explore(interpreter: Interpreter, roles: &Roles, budget: &'b Budget) -> Option<Self> {
        let (starts, lease) = (interpreter.starts().ok()?, budget.empty_lease());
        let mut cursor = Cursor::new(interpreter, roles);
        let tokens: u64 = starts[0].places.iter().map(|tokens| tokens.len().min(1000)).sum();
        let mut steps_left = STEPS_PER_PART * (interpreter.model.transitions.len() + tokens as usize + 50);
        let start = |state: &State| {
            let marked = state.places.iter_enumerated().filter(|(_, tokens)| !tokens.is_empty());
            Node { marking: marked.map(|(id, tokens)| (id, tokens.clone())).collect(), stretches: Vec::new() }
        };
        let (mut nodes, mut known): (Vec<Node>, _) = (starts.iter().map(start).collect(), HashMap::new());
        let mut next = 0;
        while next < nodes.len() {
            budget.check().ok()?;
            cursor.load(&nodes[next].marking);
            for first in cursor.options()? {
                cursor.load(&nodes[next].marking);
                let (mut occurrences, mut options) = (Vec::new(), vec![first]);
                while let [_] = options[..] {
                    steps_left = steps_left.checked_sub(1)?;
                    occurrences.push(cursor.take(options.remove(0)));
                    options = cursor.options()?;
                }
                // Many rivals at once, as for a resource that is no pool, cost as much as many steps.
                steps_left = steps_left.checked_sub(options.len())?;
                let marking = cursor.marking();
                lease.charge((256 * marking.len() + 192 * occurrences.len()) as u64);
                let target = *known.entry(marking.clone()).or_insert(nodes.len());
                if target == nodes.len() {
                    nodes.push(Node { marking, stretches: Vec::new() });
                }
                nodes[next].stretches.push(Stretch { occurrences, target });
            }
            next += 1;
        }
        Some(Self { nodes, starts: starts.len(), _lease: lease })
    }

    /// Each node after all that lead to it; `None` if there is a cycle.
    pub fn topological_order(&self) -> Option<Vec<usize>> {
        let mut sources = vec![0; self.nodes.len()];
        self.nodes.iter().flat_map(|node| &node.stretches).for_each(|stretch| sources[stretch.target] += 1);
        let (mut order, mut pending) = (Vec::new(), Vec::from_iter(0..self.starts));
        while let Some(node) = pending.pop() {
            order.push(node);
            for stretch in &self.nodes[node].stretches {
                sources[stretch.target] -= 1;
                if sources[stretch.target] == 0 {
                    pending.push(stretch.target);
                }
            }
        }
        (order.len() == self.nodes.len()).then_some(order)
    }
}

/// An occurrence, with the interpreter's moves for it.
struct Alternative {
    occurrence: Occurrence,
    moves: Vec<Move>,
}

/// One marking at a time, and the transitions that have their tokens in it.
struct Cursor<'c> {
    interpreter: Interpreter<'c>,
    roles: &'c Roles<'c>,
    state: State,
    marked: BTreeSet<PlaceId>,
    /// By transition: how many of its inputs lack tokens.
    lacking: ByTransition<usize>,
    ranks: ByTransition<usize>,
    ready: BTreeSet<(usize, TransitionId)>,
}

impl<'c> Cursor<'c> {
    fn new(interpreter: Interpreter<'c>, roles: &'c Roles<'c>) -> Self {
        let model = interpreter.model;
        let (interpreter, state) = interpreter.with_every_trigger();
        let needed = |id: TransitionId| model.transitions[id].touches().iter().filter(|touch| touch.needs > 0).count();
        let lacking: ByTransition<_> = model.transitions.indices().map(needed).collect();
        let ranks = downstream_first(interpreter, roles);
        let sources =
            model.transitions.indices().filter(|&id| lacking[id] == 0 && !model.transitions[id].only_reminds());
        let ready = sources.map(|id| (ranks[id], id)).collect();
        Self { interpreter, roles, state, marked: BTreeSet::new(), lacking, ranks, ready }
    }

    fn marking(&self) -> Marking {
        let without_values = |place: PlaceId| {
            let mut tokens = Tokens::default();
            tokens.push(Value::Unknown, self.state.places[place].len());
            tokens
        };
        let tokens = |place| {
            if self.interpreter.dataflow.sees(place) { self.state.places[place].clone() } else { without_values(place) }
        };
        self.marked.iter().map(|&place| (place, tokens(place))).collect()
    }

    fn load(&mut self, marking: &Marking) {
        for place in self.marked.clone() {
            if marking.binary_search_by_key(&place, |entry| entry.0).is_err() {
                self.set(place, Tokens::default());
            }
        }
        marking.iter().for_each(|(place, tokens)| self.set(*place, tokens.clone()));
    }

    fn set(&mut self, place: PlaceId, tokens: Tokens) {
        let before = std::mem::replace(&mut self.state.places[place], tokens).len();
        self.recount(place, before);
    }

    fn recount(&mut self, place: PlaceId, before: u64) {
        let now = self.state.places[place].len();
        if now == before {
            return;
        }
        _ = if now > 0 { self.marked.insert(place) } else { self.marked.remove(&place) };
        for &id in &self.roles.users[place] {
            let needs = self.interpreter.model.transitions[id].touch(place).map_or(0, |touch| touch.needs);
            self.lacking[id] = self.lacking[id] + usize::from(now < needs) - usize::from(before < needs);
            let entry = (self.ranks[id], id);
            _ = if self.lacking[id] == 0 { self.ready.insert(entry) } else { self.ready.remove(&entry) };
        }
    }

    /// Pools never run out here: waiting for one delays a step, and changes nothing else.
    fn take(&mut self, Alternative { occurrence, moves }: Alternative) -> Occurrence {
        let touches = self.interpreter.model.transitions[occurrence.transition].touches();
        let pool = self.roles.holds[occurrence.transition].map(|pool| (pool, self.state.places[pool].clone()));
        let before: Vec<u64> = touches.iter().map(|touch| self.state.places[touch.place].len()).collect();
        moves.iter().for_each(|step| self.interpreter.apply(&mut self.state, step));
        if let Some((pool, tokens)) = pool {
            self.state.places[pool] = tokens;
        }
        touches.iter().zip(before).for_each(|(touch, before)| self.recount(touch.place, before));
        occurrence
    }

    /// The ways on, from the first persistent set that assumes nothing, or else from the first.
    fn options(&mut self) -> Option<Vec<Alternative>> {
        let mut chosen = None;
        for &(_, id) in self.ready.iter().filter(|&&(_, id)| self.interpreter.is_enabled(&self.state, id)) {
            let set = self.persistent_set(id);
            if set.1.is_empty() {
                chosen = Some(set);
                break;
            }
            chosen.get_or_insert(set);
        }
        let ((rivals, assumed_empty), mut options) = (chosen.unwrap_or_default(), Vec::new());
        for &transition in &rivals {
            if rivals.iter().any(|&other| self.preempts(other, transition)) {
                continue;
            }
            for moves in self.moves(transition)? {
                let (outcome, rivals, assumed_empty) =
                    (moves.last()?.outcome.clone(), rivals.clone(), assumed_empty.clone());
                options
                    .push(Alternative { occurrence: Occurrence { transition, outcome, rivals, assumed_empty }, moves });
            }
        }
        // An enabled transition with no move at all is no ending, though it would look like one.
        (rivals.is_empty() == options.is_empty()).then_some(options)
    }

    /// Its enabled members, and for each member that lacks tokens a place on which it does.
    fn persistent_set(&self, first: TransitionId) -> (Vec<TransitionId>, Vec<PlaceId>) {
        let (model, mut members, mut assumed_empty, mut next) = (self.interpreter.model, vec![first], Vec::new(), 0);
        let mut known = BTreeSet::from([first]);
        while let Some(&id) = members.get(next) {
            next += 1;
            for touch in self.roles.inputs(id) {
                for &other in &self.roles.users[touch.place] {
                    let competes =
                        touch.empties() || model.transitions[other].touch(touch.place).is_some_and(Touch::empties);
                    if !competes || !known.insert(other) {
                        continue;
                    }
                    let mut needs = model.transitions[other].touches().iter();
                    match needs.find(|touch| self.state.places[touch.place].len() < touch.needs) {
                        Some(lacking) => assumed_empty.push(lacking.place),
                        None => members.push(other),
                    }
                }
            }
        }
        members.retain(|&id| self.interpreter.is_enabled(&self.state, id));
        (members, assumed_empty)
    }

    /// Whether `first` is enabled whenever `second` is, always goes before it, and disables it.
    fn preempts(&self, first: TransitionId, second: TransitionId) -> bool {
        let model = self.interpreter.model;
        let is_sooner = match (model.trigger(first), model.trigger(second)) {
            (None, Some(_)) => !self.roles.borrows(first),
            (Some(Trigger::After(own)), Some(Trigger::After(other))) => own < other,
            _ => false,
        };
        let needs = |place| model.transitions[second].touch(place).map_or(0, |touch| touch.needs);
        is_sooner
            && self.roles.inputs(first).all(|touch| needs(touch.place) >= touch.needs)
            && self.roles.inputs(first).any(|touch| touch.takes > 0)
    }

    /// Each way to fire, or to start and at once end.
    fn moves(&mut self, transition: TransitionId) -> Option<Vec<Vec<Move>>> {
        let interpreter = self.interpreter;
        let beginnings = interpreter.moves(&self.state, Action::beginning(interpreter.model, transition)).ok()?;
        if !interpreter.model.transitions[transition].is_operation() {
            return Some(beginnings.into_iter().map(|step| vec![step]).collect());
        }
        let mut found = Vec::new();
        for start in beginnings {
            let instance = Instance { binding: start.binding.clone(), age: Time::MAX };
            self.state.running.insert(transition, vec![instance]);
            let ends = interpreter.moves(&self.state, Action { transition, kind: StepKind::End });
            self.state.running.clear();
            found.extend(ends.ok()?.into_iter().map(|end| vec![start.clone(), Move { age: 0, ..end }]));
        }
        Some(found)
    }
}

/// Numbers the transitions in postorder. Taking the lowest first follows one token as far as it
/// goes, so that the branches of a choice meet again before anything else has changed.
fn downstream_first(interpreter: Interpreter, roles: &Roles) -> ByTransition<usize> {
    let model = interpreter.model;
    let after = |id| -> Vec<TransitionId> {
        roles.flow(id).filter(|touch| touch.fills()).flat_map(|touch| &roles.users[touch.place]).copied().collect()
    };
    let is_first = |&id: &TransitionId| roles.inputs(id).all(|touch| !model.places[touch.place].tokens.is_empty());
    let roots: Vec<_> = model.transitions.indices().filter(is_first).chain(model.transitions.indices()).collect();
    let mut ranks = model.by_transition(0);
    model.postorder(roots, after).into_iter().enumerate().for_each(|(rank, id)| ranks[id] = rank);
    ranks
}
