//! Breadth-first search over packed states, on all threads. It knows nothing of what the bits mean.

mod block;
mod breadth_first;
mod codec;
mod components;
mod flood;
mod graph;
mod history;
mod page;
mod region;
mod table;
mod visited;
mod wave;

pub use block::{Block, Expander, Successors, Width};
pub use breadth_first::Search;
pub use codec::{Codec, Part, Piece};
pub use components::Components;
pub use flood::Flood;
pub use graph::{Edge, Graph};
pub use history::History;
#[cfg(any(feature = "cluster", feature = "internals"))]
pub use visited::Probes;
pub use visited::Visited;

pub use crate::budget::{Budget, Lease, Limit};
use crate::simd::InstructionSet;

/// How to run. No setting changes a verdict; tests vary them to reach every path on small nets.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// Whether to use the threads of the current rayon pool.
    pub parallel: bool,
    pub instructions: InstructionSet,
    /// A search stays on one thread until it has this many states, so small models give the same
    /// traces every time.
    pub small: u64,
    /// States in a unit of work.
    pub page: usize,
    /// States after which a better encoding is worth its cost.
    pub first_look: u64,
}

impl Tuning {
    pub fn new(parallel: bool) -> Self {
        Self { parallel, instructions: InstructionSet::best(), small: 120_000, page: 512, first_look: 8192 }
    }
}
