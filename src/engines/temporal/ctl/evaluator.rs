//! Local model checking of CTL: it works from the outside in, and so evaluates each part only in the states
//! where it matters. It is exact, on a stored graph or one that is made on the fly.

use fastrand::Rng;
use hashbrown::HashMap;

use crate::budget::{Lease, Limit};
use crate::engines::temporal::components::{OPEN, OpenComponents};
use crate::engines::temporal::memo::Memo;
use crate::engines::temporal::states::{Atoms, Node, States};
use crate::model::{Formula, Runs};
use crate::space::Explorer;

const UNKNOWN: u32 = 0;
const FALSE: u32 = 1;
const TRUE: u32 = 2;
/// As a power of two.
const MAX_PUT_OFF: u32 = 11;

/// A part of the formula, whose own parts are given by their numbers.
#[derive(Clone)]
pub enum Operator {
    Constant(bool),
    Atom(usize, bool),
    Not(usize),
    /// Whether all must hold, or one.
    Joined(bool, Vec<usize>),
    SomeNext(usize),
    SomeUntil(usize, usize),
    EveryUntil(usize, usize),
}

pub struct Evaluator<'e, S> {
    pub explorer: Explorer<'e>,
    pub states: &'e mut S,
    /// The whole formula is the last.
    pub parts: Vec<(Operator, &'e Formula)>,
    memos: Vec<Memo>,
    /// So near to where a search begins, a temporal goal is only tested on the way back. It may be hard to refute there, and
    /// easy to show further on.
    put_off: usize,
    lease: Lease<'e>,
}

impl<'e, S: States> Evaluator<'e, S> {
    /// With a seed other than zero, what is tried first is left to chance.
    pub fn new(formula: &'e Formula, atoms: &Atoms, states: &'e mut S, explorer: Explorer<'e>, seed: u64) -> Self {
        let (mut parts, mut numbers, mut random) =
            (Vec::new(), HashMap::<&Formula, usize>::new(), Rng::with_seed(seed));
        for part in formula.everything() {
            let mut inner: Vec<usize> = part.parts().into_iter().map(|inner| numbers[inner]).collect();
            let operator = match part {
                _ if numbers.contains_key(part) => continue,
                _ if let Some(truth) = part.as_constant() => Operator::Constant(truth),
                Formula::State(query) => {
                    let (atom, sense) = atoms.find(query);
                    Operator::Atom(atom, sense)
                }
                Formula::Step(_) => Operator::Constant(false),
                Formula::Not(_) => Operator::Not(inner[0]),
                Formula::All(formulas) | Formula::Any(formulas) => {
                    let simple = formulas.iter().take_while(|part| seed == 0 || part.query().is_some()).count();
                    random.shuffle(&mut inner[simple..]);
                    Operator::Joined(matches!(part, Formula::All(_)), inner)
                }
                Formula::Next(..) => Operator::SomeNext(inner[0]),
                Formula::Until(Runs::Every, ..) => Operator::EveryUntil(inner[0], inner[1]),
                Formula::Until(..) => Operator::SomeUntil(inner[0], inner[1]),
            };
            numbers.insert(part, parts.len());
            parts.push((operator, part));
        }
        Self {
            explorer,
            states,
            memos: vec![Memo::default(); parts.len()],
            put_off: if seed == 0 || random.bool() {
                0
            } else {
                random.usize(..1 << random.clone().u32(..MAX_PUT_OFF)) + 1
            },
            parts,
            lease: explorer.budget.empty_lease(),
        }
    }

    /// What is known of a temporal part without more work.
    pub fn recall(&self, part: usize, node: Node) -> Option<bool> {
        Some(self.memos[part].get(node)).filter(|&value| value != UNKNOWN).map(|value| value == TRUE)
    }

    #[inline]
    pub fn holds(&mut self, part: usize, node: Node) -> Result<bool, Limit> {
        match self.parts[part].0 {
            Operator::Constant(truth) => Ok(truth),
            Operator::Atom(atom, sense) => Ok(self.states.holds(node, atom)? == sense),
            _ => self.compound_holds(part, node),
        }
    }

    fn compound_holds(&mut self, part: usize, node: Node) -> Result<bool, Limit> {
        match self.parts[part].0 {
            Operator::Not(inner) => Ok(!self.holds(inner, node)?),
            Operator::Joined(is_all, _) => {
                for index in 0.. {
                    let Operator::Joined(_, inner) = &self.parts[part].0 else { break };
                    let Some(&inner) = inner.get(index) else { break };
                    if self.holds(inner, node)? != is_all {
                        return Ok(!is_all);
                    }
                }
                Ok(is_all)
            }
            _ if let Some(truth) = self.recall(part, node) => Ok(truth),
            Operator::SomeNext(then) => {
                let truth = self.successor_with(then, node)?.is_some();
                self.note(part, node, if truth { TRUE } else { FALSE });
                Ok(truth)
            }
            Operator::SomeUntil(holding, goal) => self.some_until(part, holding, goal, node),
            Operator::EveryUntil(holding, goal) => self.every_until(part, holding, goal, node),
            Operator::Constant(_) | Operator::Atom(..) => self.holds(part, node),
        }
    }

    #[inline]
    fn note(&mut self, part: usize, node: Node, value: u32) {
        self.memos[part].set(node, value, &self.lease);
    }

    /// The index of an edge that leads to where the part holds.
    pub fn successor_with(&mut self, part: usize, node: Node) -> Result<Option<usize>, Limit> {
        self.states.visit(node)?;
        for index in 0..self.states.edges(node).len() {
            if self.holds(part, self.states.edges(node)[index].target)? {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    /// Depth first. A component that is left without success is false. On success, all nodes whose
    /// components are still open can reach the path, and so are true.
    fn some_until(&mut self, part: usize, holding: usize, goal: usize, from: Node) -> Result<bool, Limit> {
        let (mut open, mut path, mut node) = (OpenComponents::new(), Vec::<(Node, u32)>::new(), from);
        let put_off = if self.parts[goal].1.query().is_some() { 0 } else { self.put_off };
        'search: loop {
            match self.memos[part].get(node) {
                FALSE => {}
                TRUE => break,
                UNKNOWN if (path.len() >= put_off || !self.holds(holding, node)?) && self.holds(goal, node)? => {
                    self.note(part, node, TRUE);
                    break;
                }
                UNKNOWN if !self.holds(holding, node)? => self.note(part, node, FALSE),
                UNKNOWN => {
                    self.states.visit(node)?;
                    self.note(part, node, open.enter(node, ()));
                    path.push((node, 0));
                }
                position => _ = open.merge(position, drop),
            }
            node = loop {
                let Some((last, next)) = path.last_mut() else { return Ok(false) };
                if let Some(edge) = self.states.edges(*last).get(*next as usize) {
                    *next += 1;
                    break edge.target;
                }
                let last = *last;
                if path.len() <= put_off && self.holds(goal, last)? {
                    break 'search;
                }
                if let Some(component) = open.leave(self.memos[part].get(last)) {
                    component.for_each(|member| self.note(part, member, FALSE));
                }
                path.pop();
            };
        }
        open.members.into_iter().for_each(|member| self.note(part, member, TRUE));
        Ok(true)
    }

    /// Depth first. One run that fails, rests or comes back to the path makes the whole path false.
    fn every_until(&mut self, part: usize, holding: usize, goal: usize, from: Node) -> Result<bool, Limit> {
        let (mut path, mut node) = (Vec::<(Node, u32)>::new(), from);
        loop {
            match self.memos[part].get(node) {
                TRUE => {}
                UNKNOWN if self.holds(goal, node)? => self.note(part, node, TRUE),
                UNKNOWN => {
                    self.note(part, node, OPEN);
                    path.push((node, 0));
                    if self.fails_at_once(holding, node)? {
                        break;
                    }
                }
                _ => break,
            }
            node = loop {
                let Some((last, next)) = path.last_mut() else { return Ok(true) };
                if let Some(edge) = self.states.edges(*last).get(*next as usize) {
                    *next += 1;
                    break edge.target;
                }
                self.note(part, *last, TRUE);
                path.pop();
            };
        }
        path.into_iter().for_each(|(member, _)| self.note(part, member, FALSE));
        Ok(false)
    }

    /// For a node that is not the goal of an `A[holding U goal]`.
    pub fn fails_at_once(&mut self, holding: usize, node: Node) -> Result<bool, Limit> {
        Ok(!self.holds(holding, node)? || self.states.visit(node).and_then(|()| self.states.can_rest(node))?)
    }
}
