//! Computation tree logic: local evaluation with witnesses, and global labelling of a stored graph.

mod evaluator;
mod sweep;
mod witness;

pub use self::evaluator::Evaluator;
pub use self::sweep::Sweep;
