//! What is to be decided, and the board on which every method posts what it finds.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use crate::model::{Query, TransitionId};
use crate::net::{CounterId, Path, RuleId};
use crate::space::Lasso;

#[derive(Clone)]
pub enum Claim {
    /// No state satisfies this.
    Never(Query),
    /// No ending satisfies this.
    NoEnding(Query),
    /// From every state, an ending that satisfies this can be reached.
    AlwaysEnding(Query),
    /// None of these counters ever passes one.
    Single(Vec<CounterId>),
    /// Of each group of the original's rules, one fires in some run.
    Fires(Vec<Vec<RuleId>>),
    Live,
    Bounded,
    Terminates,
    Reversible,
}

impl Claim {
    /// Endings of which a single one refutes the claim.
    pub fn bad_ending(&self) -> Option<Query> {
        match self {
            Self::NoEnding(query) => Some(query.clone()),
            Self::AlwaysEnding(query) => Some(!query.clone()),
            Self::Live | Self::Reversible => Some(Query::TRUE),
            _ => None,
        }
    }

    /// States of which a single one refutes the claim.
    pub fn telltale(&self) -> Option<Query> {
        match self {
            Self::Never(query) => Some(query.clone()),
            Self::Single(counters) => {
                Some(Query::any(counters.iter().map(|&counter| Query::holds_at_least(counter, 2))))
            }
            _ => self.bad_ending().map(|query| Query::all([Query::Ending, query])),
        }
    }
}

/// In the steps of the original net.
pub enum Finding {
    Proved,
    /// It leads to a telltale state.
    Run(Path),
    /// After it, no ending can be reached.
    Doomed(Path),
    /// The loop comes back to its state. For `AlwaysEnding`, no ending can be reached from there.
    Cycle(Lasso),
    Pump(Lasso),
    /// Groups, by index, of which no rule ever fires. There may be more.
    Dead(Vec<usize>),
    /// After the path these can never fire again. There may be more.
    Lost(Path, Vec<TransitionId>),
}

pub struct Outcome {
    pub finding: Finding,
    pub method: String,
}

pub struct Board {
    pub claims: Vec<Claim>,
    /// `None` once it is set: the claim was decided elsewhere.
    outcomes: Vec<OnceLock<Option<Outcome>>>,
    /// By rule of the original.
    fired: Vec<AtomicBool>,
    pub states: AtomicU64,
    pub edges: AtomicU64,
}

impl Board {
    pub fn new(claims: Vec<Claim>, rules: usize) -> Self {
        let outcomes = claims.iter().map(|_| OnceLock::new()).collect();
        let fired = (0..rules).map(|_| AtomicBool::new(false)).collect();
        Self { claims, outcomes, fired, states: 0.into(), edges: 0.into() }
    }

    pub fn is_open(&self, index: usize) -> bool {
        self.outcomes[index].get().is_none()
    }

    pub fn open(&self) -> impl Iterator<Item = usize> {
        (0..self.claims.len()).filter(|&index| self.is_open(index))
    }

    pub fn outcome(&self, index: usize) -> Option<&Outcome> {
        self.outcomes[index].get()?.as_ref()
    }

    /// The first to settle a claim wins.
    pub fn settle(&self, index: usize, outcome: Option<Outcome>) {
        self.outcomes[index].get_or_init(|| outcome);
    }

    pub fn note_fired(&self, rules: impl IntoIterator<Item = RuleId>) {
        rules.into_iter().for_each(|rule| self.fired[rule].store(true, Relaxed));
    }

    pub fn has_fired(&self, rule: RuleId) -> bool {
        self.fired[rule].load(Relaxed)
    }
}
