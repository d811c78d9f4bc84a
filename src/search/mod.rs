//! Breadth-first search over packed states, on all threads. It knows nothing of what the bits mean.

mod block;
mod breadth_first;
mod closure;
mod codec;
mod components;
mod frontier;
mod graph;
mod growth;
mod history;
mod page;
mod probes;
mod region;
mod table;
mod visited;

pub use self::block::{Block, Expander, Successors, Width};
pub use self::breadth_first::Search;
pub use self::closure::{Closure, Pick};
pub use self::codec::{Codec, Part, Piece};
pub use self::components::Components;
pub use self::graph::{Edge, Graph};
pub use self::history::History;
#[cfg(any(feature = "cluster", feature = "internals"))]
pub use self::probes::Probes;
pub use self::visited::Visited;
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
    /// Whether to follow a value that keeps growing for a good while, in case it stops after all.
    pub is_patient: bool,
    /// With symbolic values, a further limit on the stores of an exact round, so that the others get their turn.
    pub exact_stores: usize,
    /// The same for a round that widens loops.
    pub widened_stores: usize,
}

impl Tuning {
    #[cfg(any(test, feature = "internals"))]
    pub fn parallel() -> Self {
        Self { parallel: true, ..Self::sequential() }
    }

    pub fn sequential() -> Self {
        Self {
            parallel: false,
            instructions: InstructionSet::best(),
            small: 120_000,
            page: 512,
            first_look: 8192,
            is_patient: true,
            exact_stores: usize::MAX,
            widened_stores: usize::MAX,
        }
    }
}

/// For a table that stores 32 bits of each hash, and reads both ends of the 64 that it is given.
#[inline]
pub fn widened(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}
