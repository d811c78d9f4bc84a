//! What can be told without a solver, from the constraints on one form.

use super::constraint::{Constraint, Relation};
use super::numbers::{Level, Rational};
use super::sum::Unknown;

/// Sorts the constraints and merges those on the same form. It needs no solver, and keeps other redundant ones.
pub fn merged<V: Unknown>(all: &[Constraint<V>]) -> Vec<Constraint<V>> {
    merged_unless_empty(all.to_vec()).unwrap_or_else(|| {
        let mut contradictory = all.to_vec();
        contradictory.sort();
        contradictory.dedup();
        contradictory
    })
}

/// `None` if some form is left without a value.
pub fn merged_unless_empty<V: Unknown>(mut all: Vec<Constraint<V>>) -> Option<Vec<Constraint<V>>> {
    all.sort();
    let mut results = Vec::with_capacity(all.len());
    for on_form in by_form(&all) {
        let first = &on_form[0];
        if on_form.len() == 1 {
            results.push(first.clone());
            continue;
        }
        let mut range = Range::default();
        on_form.iter().for_each(|constraint| range.restrict(constraint.relation(), constraint.bound()));
        range.trim(first.form().is_integer().then_some(&Rational::ONE));
        results.extend(range.comparisons()?.into_iter().map(|(relation, bound)| first.with(relation, bound)));
    }
    Some(results)
}

/// The runs of sorted constraints that share a form.
pub fn by_form<V: Unknown>(sorted: &[Constraint<V>]) -> impl Iterator<Item = &[Constraint<V>]> {
    sorted.chunk_by(|a, b| a.form() == b.form())
}

/// The least and the greatest value that a comparison allows.
pub fn limits(relation: Relation, bound: &Rational) -> (Option<Level>, Option<Level>) {
    let at = || Some(Level::at(bound.clone()));
    match relation {
        Relation::Below => (None, Some(Level::just_below(bound.clone()))),
        Relation::AtMost => (None, at()),
        Relation::Equal => (at(), at()),
        Relation::Unequal => (None, None),
        Relation::AtLeast => (at(), None),
        Relation::Above => (Some(Level::just_above(bound.clone())), None),
    }
}

/// The values on either side of one that is left out, among the multiples of a step or else among the reals.
pub fn neighbours(hole: &Rational, step: Option<&Rational>) -> (Level, Level) {
    match step {
        Some(step) => (Level::at(hole - step), Level::at(hole + step)),
        None => (Level::just_below(hole.clone()), Level::just_above(hole.clone())),
    }
}

/// An interval with holes.
#[derive(Default)]
struct Range {
    lower: Option<Level>,
    upper: Option<Level>,
    holes: Vec<Rational>,
}

impl Range {
    fn restrict(&mut self, relation: Relation, bound: &Rational) {
        let (lower, upper) = limits(relation, bound);
        self.lower = self.lower.take().into_iter().chain(lower).max();
        self.upper = self.upper.take().into_iter().chain(upper).min();
        if relation == Relation::Unequal {
            self.holes.push(bound.clone());
        }
    }

    /// Moves the ends past the holes that they lie on, and forgets the holes that are then outside.
    fn trim(&mut self, step: Option<&Rational>) {
        self.holes.sort();
        self.holes.dedup();
        if let Some(lower) = &mut self.lower {
            for hole in &self.holes {
                if lower.is_at(hole) {
                    *lower = neighbours(hole, step).1;
                }
            }
            self.holes.retain(|hole| *hole > lower.standard);
        }
        if let Some(upper) = &mut self.upper {
            for hole in self.holes.iter().rev() {
                if upper.is_at(hole) {
                    *upper = neighbours(hole, step).0;
                }
            }
            self.holes.retain(|hole| *hole < upper.standard);
        }
    }

    /// In sorted order. `None` if the range is empty.
    fn comparisons(self) -> Option<Vec<(Relation, Rational)>> {
        if let (Some(lower), Some(upper)) = (&self.lower, &self.upper)
            && lower >= upper
        {
            return (lower == upper).then(|| vec![(Relation::Equal, lower.standard.clone())]);
        }
        let end =
            |level: Level, closed, open| (if level.infinitesimal.is_zero() { closed } else { open }, level.standard);
        let mut comparisons = Vec::from_iter(self.upper.map(|upper| end(upper, Relation::AtMost, Relation::Below)));
        comparisons.extend(self.holes.into_iter().map(|hole| (Relation::Unequal, hole)));
        comparisons.extend(self.lower.map(|lower| end(lower, Relation::AtLeast, Relation::Above)));
        Some(comparisons)
    }
}
