//! Dense time: sets of clock values, how steps change them, and concrete times for a path.
//!
//! Every clock has an upper bound that time cannot pass, so zones are exact and finite in number
//! with no widening, and every path between them is a real run.

mod clocks;
mod schedule;
mod zone;

pub use clocks::{Clock, Clocks, Transfer};
pub use schedule::Schedule;
pub use zone::{FOREVER, Zone};
