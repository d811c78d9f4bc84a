//! A short period inside a long wait costs the zone graph a state a round. These two engines do without.
//!
//! [`Reminders`] slices off what only watches the workflow, which loses nothing. [`Polling`] widens zones
//! where a loop takes part in the workflow, which gives proofs and bounds, and then looks for real runs.

mod locations;
mod polling;
mod reinsertion;
mod reminders;
mod rest;
mod slice;
mod widening;
mod witness;

pub use self::polling::Polling;
pub use self::reminders::Reminders;
