//! What engines are asked, and what they answer. Neither has any words for the author.

use super::problem::{Conclusion, Problem};
use crate::model::{Property, Query, Time, TransitionId};
use crate::net::{CounterId, Path, RuleId};
use crate::space::Lasso;

/// A property in a form that tells an engine which reductions and proofs apply.
#[derive(Clone)]
pub enum Claim {
    /// No state satisfies this.
    Never(Query),
    /// No ending satisfies this.
    NoEnding(Query),
    /// From every state, an ending that satisfies this can be reached.
    AlwaysEnding(Query),
    /// The same, and no run takes longer than this.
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

    pub fn is_ctl(&self) -> bool {
        matches!(self, Self::Temporal(Problem { property: Property::Ctl(_), .. }))
    }

    /// Whether it holds as soon as there is no bad state.
    pub fn is_invariant(&self) -> bool {
        matches!(self, Self::Never(_) | Self::NoEnding(_) | Self::OneSafe(_))
    }

    /// For a path to a bad state. A net that ends where it starts is reversible all the same.
    pub fn is_refuted_by(&self, path: &Path) -> bool {
        !(path.hops.is_empty() && matches!(self, Self::Reversible))
    }
}

/// In the steps of the original net.
#[derive(Clone)]
pub enum Finding {
    Proved,
    /// It leads to a bad state.
    Run(Path),
    /// After it, no ending can be reached; for `Reversible`, the start cannot.
    Doomed(Path),
    /// The loop comes back to its state. For `AlwaysEnding`, no ending can be reached from there.
    Cycle(Lasso),
    /// The loop adds tokens, and can repeat for ever.
    Pump(Lasso),
    /// Its schedule passes the deadline, or it arrives where time can pass without limit. For `within`, a wait
    /// is past its limit when it arrives, or is still open at an ending.
    Late(Path),
    /// Groups, by index, of which no rule ever fires.
    Dead {
        groups: Vec<usize>,
        may_be_more: bool,
    },
    /// After the path these can never fire again. There may be more.
    Lost(Path, Vec<TransitionId>),
    Temporal(Conclusion),
    /// The most that the sum can be which the question asks about.
    Maximum(i128),
}

impl Finding {
    pub fn is_proof(&self) -> bool {
        matches!(self, Self::Proved | Self::Temporal(Conclusion { holds: true, .. }))
    }

    /// What follows for [`Claim::Fires`] from what is known of each rule.
    pub fn of_firings(groups: &[Vec<RuleId>], fires: impl Fn(RuleId) -> Option<bool>) -> Option<Self> {
        let is_unfired = |&group: &usize| groups[group].iter().all(|&rule| fires(rule) != Some(true));
        let is_dead = |&group: &usize| groups[group].iter().all(|&rule| fires(rule) == Some(false));
        let (dead, doubtful): (Vec<_>, Vec<_>) = (0..groups.len()).filter(is_unfired).partition(is_dead);
        if dead.is_empty() {
            return doubtful.is_empty().then_some(Self::Proved);
        }
        Some(Self::Dead { groups: dead, may_be_more: !doubtful.is_empty() })
    }
}
