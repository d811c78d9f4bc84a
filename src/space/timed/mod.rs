//! The analyses of a timed net, in which each node stands for many clock values.

pub mod arrivals;
mod durations;
pub mod federation;
mod zone_graph;

pub use self::durations::{Ending, Extreme};
pub use self::zone_graph::ZoneGraph;
