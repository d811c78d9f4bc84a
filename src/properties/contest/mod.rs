//! The questions that only the Model Checking Contest asks. It wants no evidence.

mod never_ends;
mod stable_marking;
mod upper_bound;

pub use self::never_ends::NeverEnds;
pub use self::stable_marking::EveryPlaceChanges;
pub use self::upper_bound::UpperBound;
