//! States packed into bits, and rules that fire on 64 of them at once.

mod expander;
mod field;
mod gauges;
mod layout;
mod linear;
mod observations;
mod pools;
mod predicate;
mod program;
mod readiness;
mod sleep;
mod stubborn;

pub use self::expander::Firing;
pub use self::layout::Layout;
pub use self::observations::{Observations, Sightings, Witness};
pub use self::predicate::{Predicate, Watch};
pub use self::program::Program;
pub use self::stubborn::{Aim, StubbornSets};
