//! What a verdict rests on.

use std::fmt;

use crate::report::{ENUMERATION, SYMBOLIC_VALUES};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Technique {
    SymbolicValues,
    FreeChoices,
    Slicing,
    Untiming,
    Widening,
    OnTheFly,
    Reduction,
    Enumeration,
    #[cfg_attr(not(feature = "cluster"), allow(dead_code))]
    DistributedEnumeration,
    Diagrams,
    StubbornSets,
    StateEquation,
    Invariants,
    Siphons,
    RandomWalk,
    GuidedSearch,
    MaxPlus,
    Fragments,
    GuidedRun,
    Zones,
}

impl Technique {
    /// Its name in a report, and in the Model Checking Contest.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::SymbolicValues => (SYMBOLIC_VALUES, "EXPLICIT"),
            Self::FreeChoices => ("conditions without gaps", "STRUCTURAL_REDUCTION"),
            Self::Slicing => ("slicing off reminders", "STRUCTURAL_REDUCTION"),
            Self::Untiming => ("leaving out time", "STRUCTURAL_REDUCTION"),
            Self::Widening => ("widened zones", "EXPLICIT"),
            Self::OnTheFly => ("on-the-fly search", "EXPLICIT"),
            Self::Reduction => ("reduction", "STRUCTURAL_REDUCTION"),
            Self::Enumeration => (ENUMERATION, "EXPLICIT PARALLEL_PROCESSING STATE_COMPRESSION"),
            Self::DistributedEnumeration => ("distributed enumeration", "EXPLICIT PARALLEL_PROCESSING"),
            Self::Diagrams => ("decision diagrams", "DECISION_DIAGRAMS PARALLEL_PROCESSING"),
            Self::StubbornSets => ("stubborn sets", "EXPLICIT STUBBORN_SETS"),
            Self::StateEquation => ("the state equation", "LINEAR_PROGRAMMING"),
            Self::Invariants => ("invariants", "TOPOLOGICAL"),
            Self::Siphons => ("siphons", "TOPOLOGICAL"),
            Self::RandomWalk => ("a random walk", "RANDOM_WALK"),
            Self::GuidedSearch => ("guided search", "EXPLICIT HEURISTIC_SEARCH"),
            Self::Fragments => ("collapsed fragments", "STRUCTURAL_REDUCTION"),
            Self::MaxPlus => ("max-plus analysis", "TOPOLOGICAL"),
            Self::Zones => ("zone search", "EXPLICIT STUBBORN_SETS"),
            Self::GuidedRun => ("a guided run", "EXPLICIT"),
        }
    }
}

/// Techniques, in the order in which they were applied.
#[derive(Clone, Debug)]
pub struct Method(pub Vec<Technique>);

impl Method {
    pub fn contest_keywords(&self) -> String {
        let mut techniques = self.0.clone();
        techniques.sort();
        Vec::from_iter(techniques.into_iter().map(|technique| technique.names().1)).join(" ")
    }
}

impl From<Technique> for Method {
    fn from(technique: Technique) -> Self {
        Self(vec![technique])
    }
}

impl fmt::Display for Method {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&Vec::from_iter(self.0.iter().map(|technique| technique.names().0)).join(" and "))
    }
}
