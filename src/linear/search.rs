//! Branch and bound over the simplex, for integers and for disequalities.

use super::constraint::Relation;
use super::numbers::{Level, Rational, common_divisor, is_negative};
use super::range::{limits, neighbours};
use super::simplex::{Conflict, Side, Simplex};
use super::sum::{Sum, Unknown};
use super::variables::{Atom, Point, Variable, variables_in};
use crate::budget::checkpoint;

/// Why there is no solution to show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    Unsatisfiable,
    GaveUp,
}

/// The reason of a bound that no branch set. That of a branch's bound is the branch's depth, from 1.
const ASSUMED: usize = 0;

/// A value that a column must not take.
struct Hole {
    column: usize,
    value: Rational,
}

/// One half of a split.
struct Half {
    column: usize,
    side: Side,
    level: Level,
}

struct Branch {
    mark: usize,
    untried: Option<Half>,
    /// The earlier branches that made the first half fail.
    blamed: Conflict,
}

/// A state of the assumptions to come back to.
#[derive(Clone, Copy)]
pub struct Mark {
    bounds: usize,
    holes: usize,
    grid: usize,
    is_contradictory: bool,
}

/// Answers a series of questions about the same forms, each from where the last one ended.
pub struct Search<'a> {
    simplex: Simplex,
    /// The first columns, sorted.
    variables: Vec<Variable>,
    /// The other columns, sorted.
    forms: Vec<&'a Sum<Variable>>,
    /// Columns that must be multiples of a step, in the order in which to branch on them.
    grid: Vec<(usize, Rational)>,
    holes: Vec<Hole>,
    is_contradictory: bool,
}

impl<'a> Search<'a> {
    /// For the forms of these atoms and for their variables. It assumes nothing, not even that integers are whole.
    pub fn over_reals(all: &'a [Atom]) -> Self {
        let variables = variables_in(all);
        let mut forms: Vec<_> = all.iter().map(Atom::form).filter(|form| form.terms().len() > 1).collect();
        forms.sort();
        forms.dedup();
        let column = |variable: &Variable| variables.binary_search(variable).expect("a listed variable");
        let simplex = Simplex::new(variables.len(), forms.iter().map(|form| form.map_in_order(column)).collect());
        Self { simplex, variables, forms, grid: Vec::new(), holes: Vec::new(), is_contradictory: false }
    }

    /// Assumes only that integers are whole.
    pub fn over(all: &'a [Atom]) -> Self {
        let mut search = Self::over_reals(all);
        let integers = (0..search.variables.len()).filter(|&column| search.variables[column].is_integer());
        search.grid = integers.map(|column| (column, Rational::ONE)).collect();
        search
    }

    pub fn assuming(all: &'a [Atom]) -> Self {
        let mut search = Self::over(all);
        search.assume_all(all);
        search
    }

    pub fn assume_all(&mut self, all: &[Atom]) {
        all.iter().for_each(|atom| self.assume(atom));
    }

    pub fn assume(&mut self, atom: &Atom) {
        if atom.relation() == Relation::Unequal {
            self.holes.push(Hole { column: self.column(atom.form()), value: atom.bound().clone() });
        } else {
            self.assume_bound(atom.form(), atom.relation(), atom.bound());
        }
    }

    /// For any relation but `Unequal`.
    pub fn assume_bound(&mut self, form: &Sum<Variable>, relation: Relation, bound: &Rational) {
        let (column, (lower, upper)) = (self.column(form), limits(relation, bound));
        for (side, level) in [(Side::Lower, lower), (Side::Upper, upper)] {
            if let Some(level) = level {
                self.is_contradictory |= self.simplex.restrict(column, side, level, ASSUMED).is_err();
            }
        }
    }

    pub fn assume_multiple(&mut self, variable: &Variable, step: Rational) {
        self.grid.push((self.variable_column(variable), step));
        // Without this, the search could creep along a strict bound such as `x < y`, one step at a time.
        for index in 0..self.forms.len() {
            if self.forms[index].factor(variable).is_some() {
                self.round_bounds(self.variables.len() + index);
            }
        }
    }

    pub fn mark(&self) -> Mark {
        let (bounds, holes, grid) = (self.simplex.mark(), self.holes.len(), self.grid.len());
        Mark { bounds, holes, grid, is_contradictory: self.is_contradictory }
    }

    pub fn undo(&mut self, mark: Mark) {
        self.simplex.undo(mark.bounds);
        self.holes.truncate(mark.holes);
        self.grid.truncate(mark.grid);
        self.is_contradictory = mark.is_contradictory;
    }

    /// Whether a brief search proves that the assumptions imply the atom.
    pub fn implies(&mut self, atom: &Atom) -> bool {
        let mark = self.mark();
        self.assume(&atom.negated());
        let outcome = self.run_briefly();
        self.undo(mark);
        outcome == Err(Failure::Unsatisfiable)
    }

    /// Enough for most problems, and for all that have no integers.
    pub fn run_briefly(&mut self) -> Result<(), Failure> {
        self.run(16 + 2 * (self.grid.len() + self.holes.len()))
    }

    /// Searches depth first, with at most this many splits. It jumps back over those that a conflict does not blame.
    pub fn run(&mut self, mut splits: usize) -> Result<(), Failure> {
        if self.is_contradictory {
            return Err(Failure::Unsatisfiable);
        }
        let (start, mut branches) = (self.simplex.mark(), Vec::<Branch>::new());
        let mut conflict = self.simplex.check().err();
        let outcome = loop {
            let half = if let Some(conflict) = conflict {
                let Some(half) = self.jump_back(&mut branches, conflict) else { break Err(Failure::Unsatisfiable) };
                half
            } else {
                let Some([first, second]) = self.split_off_grid().or_else(|| self.split_at_hole()) else {
                    break Ok(());
                };
                if splits == 0 {
                    break Err(Failure::GaveUp);
                }
                splits -= 1;
                branches.push(Branch { mark: self.simplex.mark(), untried: Some(second), blamed: Conflict::new() });
                first
            };
            checkpoint();
            let restricted = self.simplex.restrict(half.column, half.side, half.level, branches.len());
            conflict = restricted.and_then(|()| self.simplex.check()).err();
        };
        self.simplex.undo(start);
        outcome
    }

    /// The solution that the last run found.
    pub fn point(&self) -> Point {
        let mut delta = self.simplex.safe_delta();
        while self.holes.iter().any(|hole| self.simplex.value(hole.column).with_delta(&delta) == hole.value) {
            delta /= Rational::from(2);
        }
        let mut point = Point::default();
        for (column, &variable) in self.variables.iter().enumerate() {
            point.set(variable, self.simplex.value(column).with_delta(&delta));
        }
        point
    }

    /// What the grid makes a column a multiple of.
    fn step(&self, column: usize) -> Option<Rational> {
        let Some(index) = column.checked_sub(self.variables.len()) else {
            return self.grid.iter().find(|entry| entry.0 == column).map(|(_, step)| step.clone());
        };
        self.forms[index].terms().iter().try_fold(Rational::ZERO, |step, (variable, factor)| {
            Some(common_divisor(&step, &(factor * self.step(self.variable_column(variable))?)))
        })
    }

    fn round_bounds(&mut self, column: usize) {
        let Some(step) = self.step(column) else { return };
        for side in [Side::Lower, Side::Upper] {
            let Some(steps) = self.simplex.bound(column, side).map(|level| level.over(&step)) else { continue };
            let steps = if side == Side::Lower { steps.ceiling() } else { steps.floor() };
            self.is_contradictory |= self.simplex.restrict(column, side, Level::at(steps * &step), ASSUMED).is_err();
        }
    }

    /// Leaves branches until one has an untried half that may resolve the conflict.
    fn jump_back(&mut self, branches: &mut Vec<Branch>, mut conflict: Conflict) -> Option<Half> {
        loop {
            let depth = branches.len();
            let branch = branches.last_mut()?;
            self.simplex.undo(branch.mark);
            if conflict.remove(&depth) {
                if let Some(half) = branch.untried.take() {
                    branch.blamed = conflict;
                    return Some(half);
                }
                conflict.append(&mut branch.blamed);
            }
            branches.pop();
        }
    }

    /// The half towards zero comes first, so that the search does not drift away in an unbounded region.
    fn split_off_grid(&self) -> Option<[Half; 2]> {
        self.grid.iter().find_map(|&(column, ref step)| {
            let value = self.simplex.value(column);
            if value.infinitesimal.is_zero() && (&value.standard / step).is_int() {
                return None;
            }
            let below = value.over(step).floor() * step;
            let is_below_zero = is_negative(&below);
            let up = Half { column, side: Side::Lower, level: Level::at(&below + step) };
            let down = Half { column, side: Side::Upper, level: Level::at(below) };
            Some(if is_below_zero { [up, down] } else { [down, up] })
        })
    }

    /// For values that are on the grid.
    fn split_at_hole(&self) -> Option<[Half; 2]> {
        let hole = self.holes.iter().find(|hole| self.simplex.value(hole.column).is_at(&hole.value))?;
        let (column, (below, above)) = (hole.column, neighbours(&hole.value, self.step(hole.column).as_ref()));
        Some([Half { column, side: Side::Lower, level: above }, Half { column, side: Side::Upper, level: below }])
    }

    fn column(&self, form: &Sum<Variable>) -> usize {
        match form.terms() {
            [(variable, _)] => self.variable_column(variable),
            _ => self.variables.len() + self.forms.binary_search(&form).expect("a form that the search was made for"),
        }
    }

    fn variable_column(&self, variable: &Variable) -> usize {
        self.variables.binary_search(variable).expect("a variable that the search was made for")
    }
}
