//! The tableau construction: a transition-based generalised Büchi automaton, built on demand, that accepts
//! exactly the runs which satisfy an LTL formula.
//!
//! A state is the set of parts that the rest of the run still owes. Its moves are worked out for
//! each letter that occurs, so they need no labels, and most are the only one. A run is accepted if
//! it puts off no `U` for ever.

use std::ops::Range;

use hashbrown::HashMap;

use crate::budget::Limit;
use crate::engines::temporal::states::{Atoms, Letter};
use crate::model::{Formula, Steps};
use crate::net::Rule;

const MAX_BRANCHES: usize = 2000;

/// With negations only on atoms. `Next` and `Now` have the number of an obligation, which is a bit of a state.
enum Term {
    Constant(bool),
    Atom(usize, bool),
    Step(usize, bool),
    Joined(bool, Vec<Term>),
    Next(usize),
    Now(usize),
}

enum Obligation {
    Plain(Term),
    Until(Term, Term),
    /// The second holds up to and including the first moment at which the first does, if there is one.
    Release(Term, Term),
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Branch {
    /// The obligations for the next state, and the `U`s among them that are put off.
    due: u64,
    postponed: u64,
}

#[derive(Clone, Copy)]
pub struct Successor {
    pub target: u32,
    pub postponed: u64,
}

/// What a move depends on: the state, the letter, and which sets of steps the step is in.
type Situation = (u32, Letter, u64);

#[derive(Default)]
pub struct Automaton {
    obligations: Vec<Obligation>,
    steps: Vec<Steps>,
    /// It accepts the runs with too many of `steps[0]`, and a state is how many are still missing.
    is_counting: bool,
    states: Vec<u64>,
    numbers: HashMap<u64, u32>,
    moves: Vec<Successor>,
    known: HashMap<Situation, Range<usize>>,
    last: Option<(Situation, Range<usize>)>,
}

impl Automaton {
    /// The state that owes nothing, and so accepts whatever follows.
    pub const SATISFIED: u32 = 0;
    pub const START: u32 = 1;

    pub fn accepting(formula: &Formula, atoms: &Atoms) -> Result<Self, Limit> {
        let mut this = Self::default();
        let whole = this.term(formula, true, atoms);
        let start = this.oblige(whole);
        if this.obligations.len() > 64 || this.steps.len() > 64 {
            return Err(Limit::Formula);
        }
        Ok(this.starting_with(1 << start))
    }

    pub fn counting(steps: &Steps, most: u64) -> Self {
        Self { steps: vec![steps.clone()], is_counting: true, ..Self::default() }.starting_with(most + 1)
    }

    fn starting_with(mut self, start: u64) -> Self {
        self.number(0);
        self.number(start);
        self
    }

    fn number(&mut self, state: u64) -> u32 {
        *self.numbers.entry(state).or_insert_with(|| {
            self.states.push(state);
            self.states.len() as u32 - 1
        })
    }

    fn oblige(&mut self, term: Term) -> usize {
        if let Term::Now(obligation) = term { obligation } else { self.add(Obligation::Plain(term)) }
    }

    fn add(&mut self, obligation: Obligation) -> usize {
        self.obligations.push(obligation);
        self.obligations.len() - 1
    }

    fn term(&mut self, formula: &Formula, truth: bool, atoms: &Atoms) -> Term {
        match formula {
            _ if let Some(constant) = formula.as_constant() => Term::Constant(constant == truth),
            Formula::State(query) => {
                let (atom, sense) = atoms.find(query);
                Term::Atom(atom, sense == truth)
            }
            Formula::Step(steps) => {
                self.steps.push(steps.clone());
                Term::Step(self.steps.len() - 1, truth)
            }
            Formula::Not(inner) => self.term(inner, !truth, atoms),
            Formula::All(parts) | Formula::Any(parts) => Term::Joined(
                matches!(formula, Formula::All(_)) == truth,
                parts.iter().map(|part| self.term(part, truth, atoms)).collect(),
            ),
            Formula::Next(_, then) => {
                let then = self.term(then, truth, atoms);
                Term::Next(self.oblige(then))
            }
            Formula::Until(_, holding, goal) => {
                let (first, second) = (self.term(holding, truth, atoms), self.term(goal, truth, atoms));
                Term::Now(self.add(if truth {
                    Obligation::Until(first, second)
                } else {
                    Obligation::Release(first, second)
                }))
            }
        }
    }

    pub fn watches_steps(&self) -> bool {
        !self.steps.is_empty()
    }

    /// Which sets of steps the rule is in.
    pub fn steps_of(&self, rule: &Rule) -> u64 {
        self.steps.iter().rev().fold(0, |bits, steps| bits << 1 | u64::from(rule.is_among(steps)))
    }

    #[inline]
    pub fn moves(&mut self, situation: Situation) -> Result<&[Successor], Limit> {
        let range = match &self.last {
            Some((last, range)) if *last == situation => range.clone(),
            _ => {
                let range = self.known.get(&situation).cloned().map_or_else(|| self.work_out(situation), Ok)?;
                self.last.insert((situation, range)).1.clone()
            }
        };
        Ok(&self.moves[range])
    }

    #[cold]
    fn work_out(&mut self, situation: Situation) -> Result<Range<usize>, Limit> {
        let state = self.states[situation.0 as usize];
        let mut branches = if self.is_counting {
            vec![Branch { due: state.saturating_sub(situation.2), postponed: u64::from(state > 0) }]
        } else {
            let obligations =
                (0..self.obligations.len()).filter(|obligation| state >> obligation & 1 == 1).map(Term::Now);
            self.branches(&Term::Joined(true, obligations.collect()), situation)?
        };
        branches.sort_by_key(|branch| (branch.postponed.count_ones(), branch.due.count_ones()));
        let first = self.moves.len();
        for Branch { due, postponed } in branches {
            let target = self.number(due);
            self.moves.push(Successor { target, postponed });
        }
        self.known.insert(situation, first..self.moves.len());
        Ok(first..self.moves.len())
    }

    /// The ways to make a term true here, none of which asks more than another.
    fn branches(&self, term: &Term, situation: Situation) -> Result<Vec<Branch>, Limit> {
        let given = |truth: bool| Ok(Vec::from_iter(truth.then(Branch::default)));
        let of = |term| self.branches(term, situation);
        match term {
            Term::Constant(truth) => given(*truth),
            Term::Atom(atom, truth) => given((situation.1 >> atom & 1 == 1) == *truth),
            Term::Step(steps, truth) => given((situation.2 >> steps & 1 == 1) == *truth),
            Term::Next(obligation) => Ok(vec![Branch { due: 1 << obligation, postponed: 0 }]),
            Term::Joined(true, terms) => {
                terms.iter().try_fold(vec![Branch::default()], |so_far, term| both(&so_far, &of(term)?))
            }
            Term::Joined(false, terms) => terms.iter().try_fold(Vec::new(), |so_far, term| either(so_far, of(term)?)),
            Term::Now(obligation) => match &self.obligations[*obligation] {
                Obligation::Plain(term) => of(term),
                Obligation::Until(holding, goal) => either(
                    of(goal)?,
                    both(&of(holding)?, &[Branch { due: 1 << obligation, postponed: 1 << obligation }])?,
                ),
                Obligation::Release(end, holding) => {
                    both(&of(holding)?, &either(of(end)?, [Branch { due: 1 << obligation, postponed: 0 }])?)
                }
            },
        }
    }
}

fn either(mut kept: Vec<Branch>, more: impl IntoIterator<Item = Branch>) -> Result<Vec<Branch>, Limit> {
    let asks_no_more = |a: &Branch, b: &Branch| a.due & !b.due == 0 && a.postponed & !b.postponed == 0;
    for branch in more {
        if !kept.iter().any(|other| asks_no_more(other, &branch)) {
            kept.retain(|other| !asks_no_more(&branch, other));
            kept.push(branch);
        }
        if kept.len() > MAX_BRANCHES {
            return Err(Limit::Memory);
        }
    }
    Ok(kept)
}

fn both(first: &[Branch], second: &[Branch]) -> Result<Vec<Branch>, Limit> {
    let pairs = first
        .iter()
        .flat_map(|a| second.iter().map(|b| Branch { due: a.due | b.due, postponed: a.postponed | b.postponed }));
    either(Vec::new(), pairs)
}
