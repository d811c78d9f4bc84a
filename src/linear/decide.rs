//! Decides each independent group of constraints by the cheapest method that can.

use super::lattice;
use super::range::{by_form, merged_unless_empty};
use super::search::{Failure, Search};
use super::variables::{Atom, Point, independent_groups};

pub fn is_satisfiable(all: &[Atom]) -> Option<bool> {
    let outcome = for_each_group(all, &mut |group| {
        // Merging has shown that the form has a value left, and with coprime factors it can take any.
        if by_form(group).count() == 1 {
            return Ok(());
        }
        match Search::assuming(group).run_briefly() {
            Err(Failure::GaveUp) => lattice::solve(group).map(drop),
            outcome => outcome,
        }
    });
    match outcome {
        Ok(()) => Some(true),
        Err(Failure::Unsatisfiable) => Some(false),
        Err(Failure::GaveUp) => None,
    }
}

pub fn solve(all: &[Atom]) -> Result<Point, Failure> {
    let mut point = Point::default();
    for_each_group(all, &mut |group| {
        if !Point::default().satisfies(group) {
            point.extend(solve_group(group, &mut Search::assuming(group))?);
        }
        Ok(())
    })?;
    Ok(point)
}

/// For a merged group, and a search that assumes it.
pub fn solve_group(group: &[Atom], search: &mut Search) -> Result<Point, Failure> {
    match search.run_briefly() {
        Ok(()) => Ok(search.point()),
        Err(Failure::GaveUp) => lattice::solve(group),
        Err(failure) => Err(failure),
    }
}

/// Merges the atoms, and visits their independent groups until one proves unsatisfiable.
pub fn for_each_group(all: &[Atom], visit: &mut dyn FnMut(&[Atom]) -> Result<(), Failure>) -> Result<(), Failure> {
    let merged = merged_unless_empty(all.to_vec()).ok_or(Failure::Unsatisfiable)?;
    let mut outcome = Ok(());
    for group in independent_groups(&merged) {
        match visit(&group) {
            Ok(()) => {}
            Err(Failure::GaveUp) => outcome = Err(Failure::GaveUp),
            unsatisfiable => return unsatisfiable,
        }
    }
    outcome
}
