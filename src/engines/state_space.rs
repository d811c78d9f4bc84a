//! The few operations in which properties are defined.

use super::claim::{Claim, Finding};
use crate::explain::Inconclusive;
use crate::model::{Query, Time};
use crate::net::{Path, RuleId};

/// `None` means that the known states have no such thing.
pub type Found<T = Finding> = Result<Option<T>, Inconclusive>;

/// Where a run should be able to get to.
#[derive(Clone, Copy)]
pub enum Target<'q> {
    /// An ending that satisfies the query.
    Ending(&'q Query),
    /// A state that satisfies the query.
    State(&'q Query),
    /// The state in which it began.
    Start,
}

/// States that were enumerated: in this process, in several, or on a reduced net. Questions and
/// answers are always in terms of the original net.
pub trait StateSpace {
    /// Whether every state that matters is known.
    fn is_complete(&self) -> bool;

    /// Whether it is cheap to look on for a shorter trace when one is known.
    fn is_small(&self) -> bool {
        false
    }

    /// Whether the rule fires in some run, if that is known.
    fn fires(&self, rule: RuleId) -> Option<bool>;

    /// A path to a state that satisfies the query, which must be one that was watched for.
    fn run_to(&self, query: &Query) -> Found<Path>;

    /// Closes the target backwards, and finds a state outside: [`Finding::Doomed`] or [`Finding::Cycle`].
    fn cut_off_from(&self, target: Target) -> Found;

    /// A [`Finding::Lost`].
    fn lost_transitions(&self) -> Found;

    /// A [`Finding::Pump`].
    fn pump(&self) -> Found;

    /// A loop of steps: a [`Finding::Cycle`], or a pump where a reduction has hidden what it adds.
    fn cycle(&self) -> Found {
        Err(Inconclusive::Unsupported)
    }

    /// A timed path that has not ended after this time.
    fn late_run(&self, _: Time) -> Found<Path> {
        Err(Inconclusive::Unsupported)
    }
}

impl dyn StateSpace + '_ {
    /// A run to one of the claim's bad states.
    pub fn bad_run(&self, claim: &Claim) -> Found {
        let Some(query) = claim.bad_state() else { return Ok(None) };
        Ok(self.run_to(&query)?.filter(|path| claim.is_refuted_by(path)).map(Finding::Run))
    }

    /// The violation if one was found. Otherwise the property holds, provided that all states were seen.
    pub fn proved_unless(&self, found: Found) -> Result<Finding, Inconclusive> {
        match found? {
            Some(violation) => Ok(violation),
            None if self.is_complete() => Ok(Finding::Proved),
            None => Err(Inconclusive::Incomplete),
        }
    }

    /// The same, with a second way to find a violation where the first has found none, or has given up.
    pub fn proved_unless_either(&self, first: Found, second: impl FnOnce() -> Found) -> Result<Finding, Inconclusive> {
        match first {
            Ok(Some(violation)) => Ok(violation),
            _ => second()?.map_or_else(|| self.proved_unless(first), Ok),
        }
    }
}
