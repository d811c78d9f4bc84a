//! The general simplex method of Dutertre and de Moura: fixed equations, and bounds that come and go.

use std::collections::BTreeSet;

use super::numbers::{Level, Rational, is_negative};
use super::sum::Sum;
use crate::budget::checkpoint;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Lower,
    Upper,
}

impl Side {
    fn opposite(self) -> Self {
        if self == Self::Lower { Self::Upper } else { Self::Lower }
    }

    /// Whether the value breaks a bound on this side.
    fn excludes(self, bound: &Level, value: &Level) -> bool {
        if self == Self::Lower { value < bound } else { value > bound }
    }

    /// The side that a term's column moves to, for its sum to move to this one.
    fn through(self, factor: &Rational) -> Self {
        if is_negative(factor) { self.opposite() } else { self }
    }
}

/// The reasons of bounds that cannot all hold.
pub type Conflict = BTreeSet<usize>;

struct Bound {
    level: Level,
    reason: usize,
}

#[derive(Default)]
struct Column {
    /// Within the bounds, unless the column is basic.
    value: Level,
    bounds: [Option<Bound>; 2],
    is_basic: bool,
}

impl Column {
    fn bound(&self, side: Side) -> Option<&Bound> {
        self.bounds[side as usize].as_ref()
    }

    fn broken_side(&self) -> Option<Side> {
        let is_broken = |&side: &Side| self.bound(side).is_some_and(|bound| side.excludes(&bound.level, &self.value));
        [Side::Lower, Side::Upper].into_iter().find(is_broken)
    }

    fn can_move_towards(&self, side: Side) -> bool {
        self.bound(side).is_none_or(|bound| bound.level != self.value)
    }
}

/// Defines a basic column by those that are not.
struct Row {
    basic: usize,
    sum: Sum<usize>,
}

pub struct Simplex {
    columns: Vec<Column>,
    rows: Vec<Row>,
    /// The bounds that were replaced, oldest first.
    trail: Vec<(usize, Side, Option<Bound>)>,
}

impl Simplex {
    /// The free columns come first, and then one for each sum of them. The sums have no offset.
    pub fn new(free: usize, sums: Vec<Sum<usize>>) -> Self {
        let columns = (0..free + sums.len()).map(|index| Column { is_basic: index >= free, ..Column::default() });
        let columns = columns.collect();
        let rows = sums.into_iter().zip(free..).map(|(sum, basic)| Row { basic, sum }).collect();
        Self { columns, rows, trail: Vec::new() }
    }

    pub fn value(&self, column: usize) -> &Level {
        &self.columns[column].value
    }

    pub fn bound(&self, column: usize, side: Side) -> Option<&Level> {
        self.columns[column].bound(side).map(|bound| &bound.level)
    }

    pub fn mark(&self) -> usize {
        self.trail.len()
    }

    /// Takes back the bounds that came after the mark. The values stay.
    pub fn undo(&mut self, mark: usize) {
        for (column, side, bound) in self.trail.drain(mark..).rev() {
            self.columns[column].bounds[side as usize] = bound;
        }
    }

    /// Adds a bound. It finds only a conflict with the other bound of the same column.
    pub fn restrict(&mut self, index: usize, side: Side, level: Level, reason: usize) -> Result<(), Conflict> {
        let column = &self.columns[index];
        if column.bound(side).is_some_and(|old| !side.excludes(&level, &old.level)) {
            return Ok(());
        }
        if let Some(other) = column.bound(side.opposite())
            && side.excludes(&level, &other.level)
        {
            return Err(Conflict::from([reason, other.reason]));
        }
        if !column.is_basic && side.excludes(&level, &column.value) {
            self.shift(index, &level.minus(&column.value));
        }
        let old = self.columns[index].bounds[side as usize].replace(Bound { level, reason });
        self.trail.push((index, side, old));
        Ok(())
    }

    /// Brings every value within its bounds.
    pub fn check(&mut self) -> Result<(), Conflict> {
        let mut pivots = 0;
        while let Some((row, side)) = self.first_broken_row() {
            checkpoint();
            let terms = self.rows[row].sum.terms().iter();
            let movable = terms
                .filter(|(column, factor)| self.columns[*column].can_move_towards(side.opposite().through(factor)));
            let mut movable = movable.map(|(column, _)| *column);
            // A rare column keeps the rows sparse, but only Bland's rule, which takes the first, cannot cycle.
            let entering = if pivots < self.columns.len() {
                movable.min_by_key(|column| self.rows.iter().filter(|row| row.sum.factor(column).is_some()).count())
            } else {
                movable.next()
            };
            self.pivot(row, side, entering.ok_or_else(|| self.conflict(row, side))?);
            pivots += 1;
        }
        Ok(())
    }

    /// After a successful check: a δ for which the values are within their bounds, as they are for any smaller one.
    pub fn safe_delta(&self) -> Rational {
        let mut delta = Rational::ONE;
        for column in &self.columns {
            for Bound { level, .. } in column.bounds.iter().flatten() {
                if level.infinitesimal != column.value.infinitesimal {
                    let gap = column.value.minus(level);
                    let closes_at = -gap.standard / gap.infinitesimal;
                    if closes_at > Rational::ZERO {
                        delta = delta.min(closes_at);
                    }
                }
            }
        }
        delta
    }

    fn first_broken_row(&self) -> Option<(usize, Side)> {
        let broken = |(index, row): (usize, &Row)| Some((index, self.columns[row.basic].broken_side()?));
        self.rows.iter().enumerate().filter_map(broken).min_by_key(|&(index, _)| self.rows[index].basic)
    }

    /// For a row that breaks a bound although each of its terms does all it can.
    fn conflict(&self, row: usize, side: Side) -> Conflict {
        let Row { basic, sum } = &self.rows[row];
        let reason = |column: usize, side| self.columns[column].bound(side).expect("a bound in the way").reason;
        let of_terms = sum.terms().iter().map(|(column, factor)| reason(*column, side.opposite().through(factor)));
        of_terms.chain([reason(*basic, side)]).collect()
    }

    /// Moves a column that is not basic, and those that depend on it.
    fn shift(&mut self, column: usize, distance: &Level) {
        self.columns[column].value.add_multiple(&Rational::ONE, distance);
        for row in &self.rows {
            if let Some(factor) = row.sum.factor(&column) {
                self.columns[row.basic].value.add_multiple(factor, distance);
            }
        }
    }

    /// Puts the row's basic column on the bound that it breaks, and makes the entering column basic in its place.
    fn pivot(&mut self, row: usize, side: Side, entering: usize) {
        let Row { basic: leaving, ref sum } = self.rows[row];
        let target = &self.columns[leaving].bound(side).expect("a broken bound").level;
        let distance = target.minus(self.value(leaving)).over(sum.factor(&entering).expect("a term of the row"));
        let definition = sum.solved_for(&entering, &Sum::of(leaving));
        self.shift(entering, &distance);
        for (index, other) in self.rows.iter_mut().enumerate() {
            if index != row {
                other.sum.substitute(&entering, &definition);
            }
        }
        self.rows[row] = Row { basic: entering, sum: definition };
        self.columns[leaving].is_basic = false;
        self.columns[entering].is_basic = true;
    }
}
