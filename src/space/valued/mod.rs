//! The analyses of a net with symbolic values, in which each node stands for many values.
//!
//! A value is fixed when it is made. An edge that some of a node's values can take may be closed to
//! others, so "from every state" is answered by propagating sets of values backwards, with the clocks if
//! there are any. That is right however much the search has forgotten; only what it finds may be out of reach.

mod ctl;
mod graph;
mod questions;
mod region;

pub use self::region::Region;
