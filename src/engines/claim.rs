//! What is to be decided, and the board on which every method posts what it finds.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use super::temporal::{Conclusion, Problem};
use crate::model::{Query, Time, TransitionId};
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
    /// The same, and no run takes longer than this.
    #[cfg_attr(not(feature = "cluster"), expect(dead_code, reason = "only a shared search looks at the time"))]
    InTime(Query, Time),
    /// None of these counters ever passes one.
    OneSafe(Vec<CounterId>),
    /// Of each group of the original's rules, one fires in some run.
    Fires(Vec<Vec<RuleId>>),
    Live,
    Bounded,
    Terminates,
    Reversible,
    Temporal(Problem),
}

impl Claim {
    /// Endings of which a single one refutes the claim.
    pub fn bad_ending(&self) -> Option<Query> {
        match self {
            Self::NoEnding(query) => Some(query.clone()),
            Self::AlwaysEnding(query) | Self::InTime(query, _) => Some(!query.clone()),
            Self::Live | Self::Reversible => Some(Query::TRUE),
            _ => None,
        }
    }

    /// States of which a single one refutes the claim.
    pub fn bad_state(&self) -> Option<Query> {
        match self {
            Self::Never(query) => Some(query.clone()),
            Self::OneSafe(counters) => {
                Some(Query::any(counters.iter().map(|&counter| Query::holds_at_least(counter, 2))))
            }
            _ => self.bad_ending().map(|query| Query::all([Query::Ending, query])),
        }
    }
}

/// In the steps of the original net.
pub enum Finding {
    Proved,
    /// It leads to a bad_state state.
    Run(Path),
    /// After it, no ending can be reached; for `Reversible`, the start cannot.
    Doomed(Path),
    /// The loop comes back to its state. For `AlwaysEnding`, no ending can be reached from there.
    Cycle(Lasso),
    Pump(Lasso),
    /// Its schedule passes the limit before the run has ended.
    #[cfg(feature = "cluster")]
    Late(Path),
    /// Groups, by index, of which no rule ever fires, and whether there may be more.
    Dead(Vec<usize>, bool),
    /// After the path these can never fire again. There may be more.
    Lost(Path, Vec<TransitionId>),
    Temporal(Conclusion),
}

pub struct Outcome {
    pub finding: Finding,
    pub method: String,
}

pub struct Board {
    /// Those that were asked, then those that would make a formula simpler.
    pub claims: Vec<Claim>,
    /// By claim: the one for whose sake it is here.
    owners: Vec<usize>,
    /// `None` once it is set: the claim was decided elsewhere.
    outcomes: Vec<OnceLock<Option<Outcome>>>,
    /// By rule of the original.
    fired: Vec<AtomicBool>,
    pub states: AtomicU64,
    pub edges: AtomicU64,
}

impl Board {
    pub fn new(mut claims: Vec<Claim>, rules: usize) -> Self {
        let mut owners = Vec::from_iter(0..claims.len());
        for owner in 0..claims.len() {
            let Claim::Temporal(problem) = &claims[owner] else { continue };
            let lemmas = if problem.wants_trail { Vec::new() } else { problem.queries() };
            claims.extend(lemmas.into_iter().map(Claim::Never));
            owners.resize(claims.len(), owner);
        }
        let outcomes = claims.iter().map(|_| OnceLock::new()).collect();
        let fired = (0..rules).map(|_| AtomicBool::new(false)).collect();
        Self { claims, owners, outcomes, fired, states: 0.into(), edges: 0.into() }
    }

    pub fn is_open(&self, index: usize) -> bool {
        self.outcomes[index].get().is_none() && self.outcomes[self.owners[index]].get().is_none()
    }

    pub fn open(&self) -> impl Iterator<Item = usize> {
        (0..self.claims.len()).filter(|&index| self.is_open(index))
    }

    pub fn outcome(&self, index: usize) -> Option<&Outcome> {
        self.outcomes[index].get()?.as_ref()
    }

    /// Whether it is proved that no state satisfies the query.
    pub fn rules_out(&self, query: &Query) -> bool {
        let is_proved = |index| matches!(self.outcome(index), Some(Outcome { finding: Finding::Proved, .. }));
        self.claims
            .iter()
            .enumerate()
            .any(|(index, claim)| is_proved(index) && matches!(claim, Claim::Never(own) if own == query))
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
