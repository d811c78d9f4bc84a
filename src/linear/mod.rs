//! Exact linear arithmetic over integers and reals.
//!
//! A slice of [`Constraint`]s is their conjunction. The functions here number its unknowns and hand it to code
//! that is not generic. There, `decide` answers questions with a branch-and-bound `search` over the `simplex`,
//! and turns to `lattice` when that does not end soon. `plain`, `simplify` and `projection` build on those.

mod constraint;
mod decide;
mod lattice;
mod numbers;
mod plain;
mod projection;
mod range;
mod search;
mod shadow;
mod simplex;
mod simplify;
mod sum;
mod variables;

use std::collections::BTreeMap;

pub use self::constraint::{Constraint, Relation};
pub use self::numbers::{Rational, floor, nearest_double, rational};
pub use self::projection::Projection;
pub use self::range::merged;
pub use self::sum::{Sum, Unknown};
use self::variables::Numbering;

/// `None` if the search for integers gave up, which it does after a fixed number of branches.
pub fn is_satisfiable<V: Unknown>(all: &[Constraint<V>]) -> Option<bool> {
    // A constraint that nothing satisfies has no normal form.
    if all.len() <= 1 {
        return Some(true);
    }
    decide::is_satisfiable(&Numbering::of(all).numbered(all))
}

/// Any solution, with a value for every unknown that occurs. `None` if there is none, or the search gave up.
#[cfg(feature = "internals")]
pub fn solution<V: Unknown>(all: &[Constraint<V>]) -> Option<BTreeMap<V, Rational>> {
    let numbering = Numbering::of(all);
    let point = decide::solve(&numbering.numbered(all)).ok()?;
    Some(numbering.named_values(&point))
}

/// A solution for people to read. In order of importance, its values are integers or else short decimals, are not
/// negative, and are close to zero. Earlier unknowns have the first choice.
pub fn plain_solution<V: Unknown>(all: &[Constraint<V>]) -> Option<BTreeMap<V, Rational>> {
    let numbering = Numbering::of(all);
    let point = plain::solve(&numbering.numbered(all))?;
    Some(numbering.named_values(&point))
}

/// The same satisfiable set, in as canonical a form as is cheap: sorted and merged, with implied equalities found
/// and substituted, and without redundant constraints.
pub fn simplified<V: Unknown>(all: &[Constraint<V>]) -> Vec<Constraint<V>> {
    if all.len() <= 1 {
        return all.to_vec();
    }
    let numbering = Numbering::of(all);
    numbering.named(&simplify::simplified(&numbering.numbered(all)))
}

/// What the constraints say about the kept unknowns. Those that mention no others are in every part, unchanged.
pub fn project<V: Unknown>(all: &[Constraint<V>], is_kept: impl Fn(&V) -> bool) -> Projection<V> {
    let numbering = Numbering::of(all);
    let kept: Vec<bool> = numbering.unknowns().map(is_kept).collect();
    let Projection { parts, is_exact } = projection::project(&numbering.numbered(all), &kept);
    Projection { parts: parts.iter().map(|part| numbering.named(part)).collect(), is_exact }
}
