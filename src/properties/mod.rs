//! The questions that can be asked of a model, one a file.

pub mod bounded;
pub mod can_finish;
pub mod clean_finish;
pub mod dead_transitions;
pub mod deadline;
pub mod deadlock;
pub mod live;
pub mod reversible;
pub mod safe;
pub mod temporal;
pub mod terminates;
mod upper_bound;

pub use self::bounded::explain;
pub use self::upper_bound::UpperBound;
