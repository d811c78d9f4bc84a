//! Proofs without search. They see only what rules add to counts, as if every condition could be
//! true, so what they rule out is ruled out for any values and any timing.
//!
//! The solver computes in floating point and only proposes: each proof is confirmed in integers.

mod equation;
mod exact;
mod exits;
mod linear;
mod ranking;
mod siphons;
mod traps;

pub use equation::{Equation, Solution};
pub use ranking::{can_always_end, is_bounded, terminates};
pub use siphons::possible_rules;
