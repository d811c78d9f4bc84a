//! Dense time, as a zone graph: sets of clock values, how steps change them, and concrete times for a path.
//!
//! Every clock has an upper bound that time cannot pass, so zones are exact and finite in number
//! with no widening, and every path between them is a real run.

mod clocks;
mod reactive;
mod schedule;
mod timetable;
mod zone;

pub use self::clocks::{Clock, Clocks, Transfer};
pub use self::reactive::{Reactive, Timed, due, quiescence};
pub use self::schedule::Schedule;
pub use self::timetable::Finish;
pub use self::zone::{FOREVER, Zone};
