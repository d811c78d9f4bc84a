//! Proofs without search. They see only what rules add to counts, as if every condition could be
//! true, so what they rule out is ruled out for any values and any timing.
//!
//! The solver computes in floating point and only proposes: each proof is confirmed in integers.

mod exits;
pub mod prover;
mod ranking;

pub use self::ranking::{can_always_end, is_bounded, terminates};
