//! The state space of a net: enumerates it, finds the way to its states, and says which of them
//! can reach which.

mod coroutine;
mod encoding;
mod enumerate;
mod graph;
mod labels;
pub mod liveness;
mod loops;
pub mod paths;
mod reach;
mod returns;
pub mod timed;
pub mod valued;
mod watches;

use std::sync::OnceLock;

pub use self::encoding::Encoding;
pub use self::enumerate::PausedSearch;
#[cfg(feature = "cluster")]
pub use self::enumerate::{FURTHER_STATES, FURTHER_STEPS};
pub use self::timed::federation::Federation;
pub use self::timed::{Ending, Extreme};
pub use self::watches::Watches;
use crate::budget::{Budget, Lease, Limit};
use crate::model::Query;
use crate::net::data::Runaway;
use crate::net::packed::{Firing, Layout, Observations, Program, Sightings, StubbornSets};
use crate::net::timed::Zone;
use crate::net::{Net, Path};
use crate::search::{Components, Graph, History, Tuning, Visited};
use crate::symbolic::Atom;

/// What every analysis of one net shares.
#[derive(Clone, Copy)]
pub struct Explorer<'a> {
    pub net: &'a Net<'a>,
    pub tuning: Tuning,
    pub budget: &'a Budget,
    /// With it, a space holds only the states that stubborn sets lead to.
    pub stubborn_sets: Option<&'a StubbornSets>,
}

impl<'a> Explorer<'a> {
    pub fn threads(self) -> usize {
        if self.tuning.parallel { rayon::current_num_threads() } else { 1 }
    }

    /// The successor function of a program.
    pub fn firing(self, program: &'a Program<'a>) -> Firing<'a> {
        Firing::new(program, self.tuning.instructions, self.budget)
    }
}

/// What to look for, and how far.
pub struct Plan {
    pub purpose: Purpose,
    pub watches: Watches,
    /// In place of the net's initial states.
    pub start: Option<Vec<u64>>,
}

impl Plan {
    pub fn new(purpose: Purpose) -> Self {
        Self { purpose, watches: Watches::default(), start: None }
    }
}

/// How far an enumeration has come.
pub struct Glance {
    pub watches: Watches,
    pub observations: Observations,
    pub states: u64,
    /// Those of the states whose successors are still to be found.
    pub unexpanded: u64,
    pub is_unbounded: bool,
}

impl Glance {
    pub fn has_seen(&self, query: &Query) -> bool {
        self.watches.sightings(query, &self.observations).is_some_and(|sightings| sightings.count > 0)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Keeps no history, and stops as soon as the net proves unbounded.
    Count,
    /// Looks a fixed distance past a proof of unboundedness.
    Check,
    /// Goes on as long as the budget allows.
    Hunt,
}

/// Why the enumeration ended.
#[derive(Clone)]
pub enum End {
    Exhausted,
    Enough,
    Unbounded,
    Runaway(Runaway),
    Limit(Limit),
}

/// A path whose steps from `loop_from` on can be repeated for ever.
#[derive(Clone)]
pub struct Lasso {
    pub path: Path,
    pub loop_from: usize,
}

/// A visited state. Only some of its clock values may be meant, and some of its symbolic values.
pub struct Spot {
    pub position: usize,
    pub clocks: Option<Zone>,
    pub values: Vec<Atom>,
}

impl From<usize> for Spot {
    fn from(position: usize) -> Self {
        Self { position, clocks: None, values: Vec::new() }
    }
}

pub struct Space<'a> {
    pub explorer: Explorer<'a>,
    pub layout: Layout,
    pub observations: Observations,
    pub states: u64,
    pub depth: usize,
    pub end: End,
    /// A loop that adds tokens.
    pub pump: Option<Lasso>,
    watches: Watches,
    stored: Option<Stored<'a>>,
    graph: OnceLock<Result<Graph<'a>, Limit>>,
    components: OnceLock<Result<Components<'a>, Limit>>,
}

struct Stored<'a> {
    visited: Visited<'a>,
    history: History,
    _lease: Lease<'a>,
}

impl Space<'_> {
    /// Whether every reachable state was found, and every step from it.
    pub fn is_complete(&self) -> bool {
        matches!(self.end, End::Exhausted) && self.observations.obstacle.is_none()
    }

    /// The query must be one that the search watched for.
    pub fn sightings(&self, query: &Query) -> &Sightings {
        self.watches.sightings(query, &self.observations).expect("the query is watched")
    }

    /// A shortest path to a state that satisfies a watched query.
    pub fn run_to(&self, query: &Query) -> Result<Option<Path>, Limit> {
        self.sightings(query).witnesses.first().map(|witness| self.path_to(witness)).transpose()
    }

    pub fn path_to_position(&self, position: usize) -> Result<Path, Limit> {
        self.path_to(&self.witness_at(position)?)
    }

    /// Whether the search looked for such a state, and there is none.
    pub fn rules_out(&self, query: &Query) -> bool {
        self.is_complete() && self.watches.sightings(query, &self.observations).is_some_and(|seen| seen.count == 0)
    }

    pub fn history(&self) -> Result<&History, Limit> {
        Ok(&self.stored()?.history)
    }

    fn stored(&self) -> Result<&Stored<'_>, Limit> {
        self.stored.as_ref().ok_or(Limit::Memory)
    }
}
