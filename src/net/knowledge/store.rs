//! What a state knows about the values of one component, and how a step changes that.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::model::{PlaceId, TransitionId};
use crate::symbolic::{Atom, Fact, Subject, Symbol, Token};
use crate::xpath::Value;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Slot {
    Place(PlaceId),
    Global(usize),
    /// What the running instances of an operation keep, one after another.
    Instances(TransitionId),
}

/// A slot is left out if it is empty, or if no test can see it any more.
pub type Slots = BTreeMap<Slot, Vec<Token>>;

/// The token that a transition binds on each place of the component that it needs.
pub type Binding = Vec<(PlaceId, Token)>;

/// It stands for all values of its symbols that satisfy its atoms. They all pass the same tests now.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Store {
    /// The symbols are numbered in the order in which they occur here.
    pub slots: Slots,
    pub symbols: u32,
    /// What is remembered of how the values were made, and of the tests that they have been through.
    pub known: Vec<Atom>,
    /// What decides the tests whose turn it is.
    pub tested: Vec<Atom>,
    pub verdicts: Verdicts,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Verdicts {
    pub enabled: Vec<(TransitionId, Binding)>,
    /// Not enabled, but a change by the environment could see to that.
    pub hopeful: Vec<TransitionId>,
    pub probes: Vec<usize>,
}

/// One way in which a step can go in one component. The symbols before the step keep their numbers
/// here, and those that it makes come after them.
#[derive(Clone, Default)]
pub struct Transfer {
    pub group: usize,
    /// The name of the store after it.
    pub store: u64,
    pub old_symbols: u32,
    pub all_symbols: u32,
    /// For each symbol after the step, its number here.
    pub survivors: Vec<u32>,
    /// Together with the atoms of the store before, they imply those of the store after.
    pub facts: Vec<Fact>,
    pub choices: Choices,
    /// Values that take the place of others, as the next value of a counter does.
    pub heirs: Vec<(Arc<Subject>, Arc<Subject>)>,
}

/// All that the interpreter needs to be told to take the same step.
#[derive(Clone, Default)]
pub struct Choices {
    pub binding: Binding,
    pub results: Vec<(usize, Token)>,
    pub replaced: Binding,
    /// What the environment writes in place of the replaced token.
    pub change: Option<Value>,
    /// At the start: the tokens of the places that have unknown ones.
    pub inputs: Vec<(PlaceId, Vec<Token>)>,
}

impl Store {
    pub fn atoms(&self) -> impl Iterator<Item = &Atom> {
        self.known.iter().chain(&self.tested)
    }

    /// Roughly.
    pub fn bytes(&self) -> usize {
        let tokens: usize = self.slots.values().map(|tokens| 64 + 96 * tokens.len()).sum();
        400 + tokens + self.atoms().map(atom_bytes).sum::<usize>() + 128 * self.verdicts.enabled.len()
    }
}

impl Transfer {
    pub fn atoms(&self) -> impl Iterator<Item = &Atom> {
        self.facts.iter().map(|fact| &fact.atom)
    }

    pub fn is_new(&self, symbol: Symbol) -> bool {
        symbol.group as usize == self.group && symbol.index >= self.old_symbols
    }

    /// What a symbol of the store after the step is called here.
    pub fn earlier(&self, symbol: Symbol) -> Symbol {
        if symbol.group as usize == self.group {
            Symbol { index: self.survivors[symbol.index as usize], ..symbol }
        } else {
            symbol
        }
    }

    /// The other way round, if it survives.
    pub fn later(&self, symbol: Symbol) -> Option<Symbol> {
        Some(Symbol { index: self.survivors.iter().position(|&index| index == symbol.index)? as u32, ..symbol })
    }

    pub fn bytes(&self) -> usize {
        500 + 4 * self.survivors.len() + self.atoms().map(atom_bytes).sum::<usize>()
    }
}

fn atom_bytes(atom: &Atom) -> usize {
    200 + 250 * atom.form().terms().len()
}
