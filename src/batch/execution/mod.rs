//! Carries out the work on each file, in this process or in a worker.

mod executor;
mod lane;
mod packed;
mod record;
pub mod worker;

pub use self::executor::Manifest;
pub use self::lane::{Lane, Round};
pub use self::record::{Attempt, Record};
