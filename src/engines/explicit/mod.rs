//! Explicit-state enumeration.

pub mod reduced;
