//! The synchronous product: the states and an automaton, stepping together. A run that ends stutters for ever.

use super::automaton::Automaton;
use crate::budget::Limit;
use crate::engines::temporal::states::{Letter, Node, States};
use crate::net::{ByRule, RuleId};
use crate::search::Edge;
use crate::space::Explorer;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key {
    pub node: Node,
    pub state: u32,
    /// The run has come to rest, and repeats this node for ever.
    pub rests: bool,
}

#[derive(Clone, Copy)]
pub struct Stride {
    /// `None` for a repetition at rest.
    pub edge: Option<Edge>,
    pub postponed: u64,
}

/// How far the arcs of a key have been read.
pub struct Cursor {
    pub from: Key,
    letter: Letter,
    edge: u32,
    choice: u32,
}

pub struct Product<'p, S> {
    pub explorer: Explorer<'p>,
    pub states: &'p mut S,
    automaton: Automaton,
    steps: ByRule<u64>,
}

impl<'p, S: States> Product<'p, S> {
    pub fn new(automaton: Automaton, states: &'p mut S, explorer: Explorer<'p>) -> Self {
        Self {
            explorer,
            states,
            steps: explorer.net.rules.iter().map(|rule| automaton.steps_of(rule)).collect(),
            automaton,
        }
    }

    pub fn starts(&self) -> impl Iterator<Item = Key> + use<S> {
        (0..self.states.starts()).map(|node| Key { node, state: Automaton::START, rests: false })
    }

    /// `None` if the automaton rejects the node, whose edges are then not needed.
    pub fn open(&mut self, from: Key) -> Result<Option<Cursor>, Limit> {
        let letter = self.states.letter(from.node)?;
        if !self.automaton.watches_steps() && self.automaton.moves((from.state, letter, 0))?.is_empty() {
            return Ok(None);
        }
        self.states.visit(from.node)?;
        Ok(Some(Cursor { from, letter, edge: 0, choice: 0 }))
    }

    #[inline]
    pub fn next(&mut self, cursor: &mut Cursor) -> Result<Option<(Key, Stride)>, Limit> {
        let Key { node, state, rests } = cursor.from;
        loop {
            let edges = if rests { &[] } else { self.states.edges(node) };
            let edge = edges.get(cursor.edge as usize).copied();
            if edge.is_none() && (cursor.edge as usize > edges.len() || !(rests || self.states.can_rest(node)?)) {
                return Ok(None);
            }
            let steps = edge.map_or(0, |edge| self.steps[RuleId::of(&edge)]);
            if let Some(choice) = self.automaton.moves((state, cursor.letter, steps))?.get(cursor.choice as usize) {
                cursor.choice += 1;
                let key =
                    Key { node: edge.map_or(node, |edge| edge.target), state: choice.target, rests: edge.is_none() };
                return Ok(Some((key, Stride { edge, postponed: choice.postponed })));
            }
            (cursor.edge, cursor.choice) = (cursor.edge + 1, 0);
        }
    }
}
