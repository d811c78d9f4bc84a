//! A search for integers that ends even where the region is unbounded.
//!
//! Plain branch and bound can walk along a thin region for ever. So this solves the equalities, and then changes
//! variables until those directions in which the region is bounded have variables of their own. Only these need a
//! search. In the other directions the region grows ever wider, so any point far enough out can be rounded.

use super::constraint::{Relation, all_substituted};
use super::numbers::{Rational, magnitude, nearest_integer};
use super::range::{by_form, limits, merged_unless_empty};
use super::search::{Failure, Search};
use super::sum::{Sum, Unknown};
use super::variables::{Atom, Point, Variable, variables_in};
use crate::budget::checkpoint;

/// The search gives up after this many.
const MAX_SPLITS: usize = 50_000;

pub fn solve(all: &[Atom]) -> Result<Point, Failure> {
    let mut problem = Problem { atoms: all.to_vec(), substitutions: Vec::new() };
    problem.solve_equalities()?;
    let bounded = problem.separate_bounded_variables()?;
    let start = problem.solve_bounded(&bounded)?;
    let mut point = problem.far_from(&start);
    for (variable, definition) in problem.substitutions.iter().rev() {
        point.set(*variable, definition.value(|other| point.get(other)));
    }
    Ok(point)
}

struct Problem {
    /// Merged.
    atoms: Vec<Atom>,
    /// Oldest first. A variable that occurs in its own definition stands there for a new one of the same kind.
    substitutions: Vec<(Variable, Sum<Variable>)>,
}

impl Problem {
    fn substitute(&mut self, variable: Variable, definition: Sum<Variable>) -> Result<(), Failure> {
        checkpoint();
        let atoms = all_substituted(&self.atoms, &variable, &definition).and_then(merged_unless_empty);
        self.atoms = atoms.ok_or(Failure::Unsatisfiable)?;
        self.substitutions.push((variable, definition));
        Ok(())
    }

    fn solve_equalities(&mut self) -> Result<(), Failure> {
        loop {
            if let Some((atom, &variable)) = self.atoms.iter().find_map(|atom| Some((atom, atom.defined().next()?))) {
                self.substitute(variable, atom.solved_for(&variable))?;
            } else if let Some(equality) = self.atoms.iter().find(|atom| atom.relation() == Relation::Equal) {
                // Its factors are coprime, so it ends up defining the variable that is left.
                self.isolate(equality.form().clone(), &[])?;
            } else {
                return Ok(());
            }
        }
    }

    /// Returns the variables that the bounded forms then consist of, those of the narrowest forms first.
    fn separate_bounded_variables(&mut self) -> Result<Vec<Variable>, Failure> {
        let (mut bounded, earlier) = (Vec::new(), self.substitutions.len());
        for mut form in Recession::of(&self.atoms).bounded_forms {
            for (variable, definition) in &self.substitutions[earlier..] {
                form.substitute(variable, definition);
            }
            bounded.extend(self.isolate(form, &bounded)?);
        }
        Ok(bounded)
    }

    /// Changes the variables that are not settled until the form has at most one of them, and returns that one.
    fn isolate(&mut self, mut form: Sum<Variable>, settled: &[Variable]) -> Result<Option<Variable>, Failure> {
        let is_open = |term: &&(Variable, Rational)| !settled.contains(&term.0);
        if let Some(&(real, _)) = form.terms().iter().filter(is_open).find(|term| !term.0.is_integer()) {
            // The new variable is the whole form.
            let factor = form.take(&real).expect("a term of the form");
            self.substitute(real, Sum::of(real).minus(&form).times(&(Rational::ONE / factor)))?;
            return Ok(Some(real));
        }
        // Euclid's algorithm on the factors. Each step maps integers to integers, and so does its inverse.
        loop {
            let Some((pivot, smallest)) =
                form.terms().iter().filter(is_open).min_by_key(|term| magnitude(&term.1)).cloned()
            else {
                return Ok(None);
            };
            let mut definition = Sum::of(pivot);
            for (other, factor) in form.terms().iter().filter(|term| term.0 != pivot && term.0.is_integer()) {
                definition = definition.plus_multiple(&-nearest_integer(&(factor / &smallest)), &Sum::of(*other));
            }
            form.substitute(&pivot, &definition);
            self.substitute(pivot, definition)?;
            if form.terms().iter().filter(is_open).count() == 1 {
                return Ok(Some(pivot));
            }
        }
    }

    fn solve_bounded(&self, bounded: &[Variable]) -> Result<Point, Failure> {
        let mut atoms = self.atoms.clone();
        atoms.retain(|atom| atom.unknowns().all(|variable| bounded.contains(variable)));
        let mut search = Search::over_reals(&atoms);
        search.assume_all(&atoms);
        for integer in bounded.iter().filter(|variable| variable.is_integer()) {
            search.assume_multiple(integer, Rational::ONE);
        }
        search.run(MAX_SPLITS)?;
        Ok(search.point())
    }

    /// Extends a solution for the bounded variables. Every other form outgrows both its bounds and the rounding.
    fn far_from(&self, start: &Point) -> Point {
        if start.satisfies(&self.atoms) {
            return start.clone();
        }
        let (direction, variables) = (Recession::of(&self.atoms).direction, variables_in(&self.atoms));
        let (mut point, mut distance) = (start.clone(), Rational::ONE);
        while !point.satisfies(&self.atoms) {
            checkpoint();
            for &variable in &variables {
                let value = start.get(&variable) + &distance * direction.get(&variable);
                point.set(variable, if variable.is_integer() { nearest_integer(&value) } else { value });
            }
            distance *= Rational::from(2);
        }
        point
    }
}

/// The recession cone: the directions in which one can go on for ever without leaving the region.
struct Recession {
    /// The forms that none of the directions changes, narrowest first.
    bounded_forms: Vec<Sum<Variable>>,
    /// One that changes all the other forms.
    direction: Point,
}

impl Recession {
    fn of(merged: &[Atom]) -> Self {
        let mut cone = Search::over_reals(merged);
        for atom in merged {
            let (lower, upper) = limits(atom.relation(), atom.bound());
            if lower.is_some() {
                cone.assume_bound(atom.form(), Relation::AtLeast, &Rational::ZERO);
            }
            if upper.is_some() {
                cone.assume_bound(atom.form(), Relation::AtMost, &Rational::ZERO);
            }
        }
        let (mut bounded, mut direction) = (Vec::new(), Point::default());
        for on_form in by_form(merged) {
            // The cone is convex, so to insist that one form changes keeps no other from changing.
            let can_change = [Relation::Above, Relation::Below].into_iter().any(|relation| {
                let mark = cone.mark();
                cone.assume_bound(on_form[0].form(), relation, &Rational::ZERO);
                let is_possible = cone.run_briefly().is_ok();
                if is_possible {
                    direction = cone.point();
                } else {
                    cone.undo(mark);
                }
                is_possible
            });
            if !can_change {
                bounded.push((width(on_form), on_form[0].form()));
            }
        }
        bounded.sort_by_key(|(width, _)| (width.is_none(), width.clone()));
        Self { bounded_forms: bounded.into_iter().map(|(_, form)| form.clone()).collect(), direction }
    }
}

/// How far apart a form's own bounds are, if it has two.
fn width(on_form: &[Atom]) -> Option<Rational> {
    let ends = || on_form.iter().map(|atom| limits(atom.relation(), atom.bound()));
    Some(ends().find_map(|(_, upper)| upper)?.standard - ends().find_map(|(lower, _)| lower)?.standard)
}
