//! One step of Fourier-Motzkin elimination, and when it is exact.

use super::constraint::Relation;
use super::numbers::{Rational, common_divisor, is_negative};
use super::sum::Sum;
use super::variables::{Atom, Variable};
use crate::budget::checkpoint;

/// A sum that a variable must stay above, or below.
pub struct Limit<'a> {
    pub atom: &'a Atom,
    sum: Sum<Variable>,
    pub is_strict: bool,
}

impl Limit<'_> {
    /// The furthest that the first integer within this limit can be from it.
    fn rounding(&self) -> Rational {
        if !self.atom.form().is_integer() {
            return Rational::ONE;
        }
        let numbers = self.sum.terms().iter().map(|(_, factor)| factor).chain([self.sum.offset()]);
        Rational::ONE - numbers.fold(Rational::ONE, |step, number| common_divisor(&step, number))
    }
}

/// Atoms, by what they say about one variable.
pub struct Occurrences<'a> {
    pub variable: Variable,
    lower: Vec<Limit<'a>>,
    upper: Vec<Limit<'a>>,
    pub equality: Option<&'a Atom>,
    pub disequalities: Vec<&'a Atom>,
    all: &'a [Atom],
}

impl<'a> Occurrences<'a> {
    pub fn of(variable: Variable, all: &'a [Atom]) -> Self {
        let (mut lower, mut upper, mut equality, mut disequalities) = (Vec::new(), Vec::new(), None, Vec::new());
        for atom in all {
            let Some(factor) = atom.form().factor(&variable) else { continue };
            let limit = |is_strict| Limit { atom, sum: atom.solved_for(&variable), is_strict };
            match if is_negative(factor) { atom.relation().mirrored() } else { atom.relation() } {
                Relation::Below => upper.push(limit(true)),
                Relation::AtMost => upper.push(limit(false)),
                Relation::Equal => equality = Some(atom),
                Relation::Unequal => disequalities.push(atom),
                Relation::AtLeast => lower.push(limit(false)),
                Relation::Above => lower.push(limit(true)),
            }
        }
        Self { variable, lower, upper, equality, disequalities, all }
    }

    /// Each lower limit with each upper one.
    pub fn pairs(&self) -> impl Iterator<Item = (&Limit<'a>, &Limit<'a>)> {
        self.lower.iter().flat_map(|lower| self.upper.iter().map(move |upper| (lower, upper)))
    }

    pub fn pair_count(&self) -> usize {
        self.lower.len() * self.upper.len()
    }

    /// How many more atoms the shadow has than limits.
    pub fn growth(&self) -> isize {
        self.pair_count() as isize - (self.lower.len() + self.upper.len()) as isize
    }

    /// The real shadow, from at most this many pairs. It ignores disequalities. `None` if it is plainly empty.
    pub fn shadow(&self, max_pairs: usize) -> Option<Vec<Atom>> {
        self.comparing(max_pairs, |lower, upper| lower.is_strict || upper.is_strict)
    }

    /// The part of the real shadow where the variable has more than one value.
    pub fn open_shadow(&self) -> Option<Vec<Atom>> {
        self.comparing(usize::MAX, |_, _| true)
    }

    /// Conditions under which a point of the real shadow has more integers between its limits than `holes`.
    pub fn room_for_integers(&self, holes: usize) -> impl Iterator<Item = Result<Atom, bool>> {
        self.pairs().filter_map(move |(lower, upper)| {
            let rounding = lower.rounding().min(upper.rounding());
            if rounding.is_zero() && holes == 0 {
                return None;
            }
            // A half-open interval of length 1 holds an integer, but a shorter rounding may end on the open end.
            let is_strict =
                if rounding.is_one() { lower.is_strict && upper.is_strict } else { lower.is_strict || upper.is_strict };
            let room = Sum::constant(rounding + Rational::from(holes));
            Some(ordered(&lower.sum.plus(&room), &upper.sum, is_strict))
        })
    }

    fn comparing(&self, max_pairs: usize, is_strict: fn(&Limit, &Limit) -> bool) -> Option<Vec<Atom>> {
        let mut shadow: Vec<Atom> = self.all.iter().filter(|atom| !atom.mentions(&self.variable)).cloned().collect();
        for (lower, upper) in self.pairs().take(max_pairs) {
            checkpoint();
            match ordered(&lower.sum, &upper.sum, is_strict(lower, upper)) {
                Ok(atom) => shadow.push(atom),
                Err(true) => {}
                Err(false) => return None,
            }
        }
        Some(shadow)
    }
}

fn ordered(lower: &Sum<Variable>, upper: &Sum<Variable>, is_strict: bool) -> Result<Atom, bool> {
    Atom::new(lower, if is_strict { Relation::Below } else { Relation::AtMost }, upper)
}
