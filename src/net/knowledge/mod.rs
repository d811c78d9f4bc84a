//! Symbolic values in the states of a net.
//!
//! The values fall into *components*, and each has one counter that names a *store*: its tokens, in
//! which symbols stand for unknown values, and constraints on those. A step splits its result until the
//! tests whose turn it is are decided, so that the rules and queries work as they do on known values.

mod cells;
mod closing;
mod components;
mod liveness;
mod precision;
mod preimage;
mod ranking;
mod step;
mod store;
mod table;
mod ways;
mod witness;

pub use self::cells::{Cell, KnownResults, is_partition};
pub use self::precision::Precision;
pub use self::ranking::Passage;
pub use self::table::{Knowledge, Lessons};
pub use self::ways::Valued;
pub use self::witness::{Chosen, Witness};
