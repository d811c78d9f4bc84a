//! Runs a piece of work once for each way in which its tests and choices can come out. The work is written
//! as if it knew the answers, and is started again with a script of those that it has had so far.

use std::sync::Arc;

use fastrand::Rng;

use super::program::{Holder, Program, Test};
use super::theory;
use super::variable::{Aspect, Token, Variable};
use super::variable::{Atom, Sort, Subject, Symbol};
use crate::budget::checkpoint;
use crate::dataflow::Obstacle;
use crate::linear::Relation;
use crate::model::TokenType;
use crate::source::Span;
use crate::xpath::Value;

/// Of one step.
pub const MAX_BRANCHES: usize = 1 << 14;
/// Of the ways of one step, where only some are wanted.
pub const SAMPLE: usize = 64;
/// Of a stated range that is looked at in detail, so few values are tried one by one.
const FEW_VALUES: u64 = 256;

#[derive(Clone)]
pub struct Fact {
    pub atom: Atom,
    /// `None` if it follows from how a value was made.
    pub test: Option<Test>,
}

pub struct Branch<'b> {
    pub program: &'b Program<'b>,
    given: &'b [Atom],
    pub facts: Vec<Fact>,
    /// Whose questions are being answered.
    pub test: Option<Test>,
    /// An unequal number is told apart into a smaller and a greater one.
    pub orders_numbers: bool,
    /// The solver gave up, so this branch may not exist.
    pub is_doubtful: bool,
    pub next_symbol: Symbol,
    script: Vec<usize>,
    answered: usize,
    /// The facts before this one are not looked at to avoid a repeat.
    first_recent: usize,
    others: &'b mut Vec<Vec<usize>>,
    /// With it, a question that the script leaves open is answered by chance.
    random: Option<&'b mut Rng>,
}

/// `given` must be possible. `work` returns `None` to discard its branch.
pub fn branches<T>(
    program: &Program,
    given: &[Atom],
    next_symbol: Symbol,
    span: &Span,
    work: impl FnMut(&mut Branch) -> Result<Option<T>, Obstacle>,
) -> Result<Vec<T>, Obstacle> {
    at_most(MAX_BRANCHES, program, given, next_symbol, work)?.ok_or_else(|| Obstacle::TooManyBranches(span.clone()))
}

/// All branches if they are few, and otherwise a random sample, which is empty only if they all are discarded.
pub fn some_branches<T>(
    program: &Program,
    given: &[Atom],
    next_symbol: Symbol,
    span: &Span,
    mut work: impl FnMut(&mut Branch) -> Result<Option<T>, Obstacle>,
) -> Result<Vec<T>, Obstacle> {
    if let Some(all) = at_most(SAMPLE / 2, program, given, next_symbol, &mut work)? {
        return Ok(all);
    }
    let (mut random, mut results) = (Rng::with_seed(0), Vec::new());
    for _ in 0..SAMPLE {
        checkpoint();
        let others = &mut Vec::new();
        let mut branch = Branch::new(program, given, next_symbol, Vec::new(), others);
        branch.random = Some(&mut random);
        results.extend(work(&mut branch)?);
    }
    if results.is_empty() { branches(program, given, next_symbol, span, work) } else { Ok(results) }
}

fn at_most<T>(
    most: usize,
    program: &Program,
    given: &[Atom],
    next_symbol: Symbol,
    mut work: impl FnMut(&mut Branch) -> Result<Option<T>, Obstacle>,
) -> Result<Option<Vec<T>>, Obstacle> {
    let (mut scripts, mut results, mut runs) = (vec![Vec::new()], Vec::new(), 0);
    while let Some(script) = scripts.pop() {
        checkpoint();
        runs += 1;
        if runs + scripts.len() > most {
            return Ok(None);
        }
        results.extend(work(&mut Branch::new(program, given, next_symbol, script, &mut scripts))?);
    }
    Ok(Some(results))
}

impl<'b> Branch<'b> {
    fn new(
        program: &'b Program<'b>,
        given: &'b [Atom],
        next_symbol: Symbol,
        script: Vec<usize>,
        others: &'b mut Vec<Vec<usize>>,
    ) -> Self {
        let (facts, test, orders_numbers, is_doubtful, answered, first_recent, random) = Default::default();
        Self {
            program,
            given,
            facts,
            test,
            orders_numbers,
            is_doubtful,
            next_symbol,
            script,
            answered,
            first_recent,
            others,
            random,
        }
    }

    /// Each number below `count`, which must not be zero.
    pub fn choose(&mut self, count: usize) -> usize {
        if count == 1 { 0 } else { self.answer(|_| (0..count).collect()) }
    }

    pub fn pick<'i, T>(&mut self, items: &'i [T]) -> Option<&'i T> {
        if items.is_empty() { None } else { items.get(self.choose(items.len())) }
    }

    /// Whether the atom holds, which from now on is a fact.
    pub fn decide(&mut self, atom: Result<Atom, bool>) -> bool {
        let atom = match atom {
            Ok(atom) => atom,
            Err(truth) => return truth,
        };
        let sides = [atom.negated(), atom];
        let known = self.known().find_map(|known| sides.iter().position(|side| side == known));
        let side = known.unwrap_or_else(|| self.answer(|branch| branch.possible_sides(&sides)));
        if !self.facts[self.first_recent..].iter().any(|fact| fact.test == self.test && fact.atom == sides[side]) {
            self.facts.push(Fact { atom: sides[side].clone(), test: self.test });
        }
        side == 1
    }

    /// For an atom that only ties a new symbol to what is there, and so cannot fail.
    pub fn define(&mut self, atom: Result<Atom, bool>) {
        self.facts.extend(atom.ok().map(|atom| Fact { atom, test: None }));
    }

    /// From the index that it returns on, the facts have all that is decided from now on, even if it was before.
    pub fn start_afresh(&mut self) -> usize {
        self.first_recent = self.facts.len();
        self.first_recent
    }

    pub fn fresh(&mut self, shape: usize, sort: Sort) -> Arc<Subject> {
        let symbol = self.next_symbol;
        self.next_symbol.index += 1;
        Subject::symbol(symbol, shape, sort)
    }

    pub fn unknown(&mut self, holder: Holder, declared: TokenType) -> Token {
        let shapes = &self.program.shapes;
        Token::Open(self.fresh(shapes.of(holder), shapes.sort(shapes.of(holder), declared)))
    }

    pub fn within(&mut self, holder: Holder, least: i64, most: i64) -> Token {
        let shapes = &self.program.shapes;
        let (shape, more) = (shapes.of(holder), most.abs_diff(least));
        if more == 0 || (more < FEW_VALUES && shapes.is_seen_in_detail(shape)) {
            let offset = self.choose(more as usize + 1) as i64;
            return Token::Known(Value::text(&(least + offset).to_string()));
        }
        let subject = self.fresh(shape, Sort { is_number: Some(true), is_integer: true, ..Sort::default() });
        let number = Variable::Of(Arc::clone(&subject), Aspect::Number);
        self.define(number.compared(Relation::AtLeast, least));
        self.define(number.compared(Relation::AtMost, most));
        Token::Open(subject)
    }

    pub fn known(&self) -> impl Iterator<Item = &Atom> {
        self.given.iter().chain(self.facts.iter().map(|fact| &fact.atom))
    }

    fn possible_sides(&mut self, sides: &[Atom; 2]) -> Vec<usize> {
        let mut related = theory::with_related(&sides[1..], self.known());
        let if_true = theory::is_possible(&related);
        if if_true == Some(false) {
            return vec![0];
        }
        related[0] = sides[0].clone();
        let if_false = theory::is_possible(&related);
        self.is_doubtful |= if_true.is_none() || if_false.is_none();
        if if_false == Some(false) { vec![1] } else { vec![1, 0] }
    }

    /// The scripted answer, or else the first of the options. The others are left for later runs.
    fn answer(&mut self, options: impl FnOnce(&mut Self) -> Vec<usize>) -> usize {
        if self.answered == self.script.len() {
            let mut options = options(self);
            if let Some(random) = &mut self.random {
                options = vec![options[random.usize(..options.len())]];
            }
            self.others.extend(options[1..].iter().rev().map(|&other| [&self.script[..], &[other]].concat()));
            self.script.push(options[0]);
        }
        self.answered += 1;
        self.script[self.answered - 1]
    }
}
