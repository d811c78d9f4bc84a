//! Questions about a single state.

use std::collections::BTreeMap;

use super::{CounterId, TransitionId};
use crate::budget::checkpoint;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Query {
    /// The weighted sum of the counters is at least this. In a model, they are the places' token counts.
    AtLeast(Vec<(CounterId, i64)>, i128),
    Enabled(TransitionId),
    /// It is enabled, whether or not it has its trigger.
    Ready(TransitionId),
    /// At least one instance of the operation runs.
    Running(TransitionId),
    /// The model's probe with this index succeeds.
    Value(usize),
    /// No transition can ever fire, start or end again.
    Ending,
    /// Asked of endings only: some transition has its tokens and room, and a false condition.
    HeldBack,
    /// It is no ending, but only the environment can move it on.
    NeedsEnvironment,
    Not(Box<Query>),
    All(Vec<Query>),
    Any(Vec<Query>),
}

impl Query {
    pub const TRUE: Self = Self::All(Vec::new());
    pub const FALSE: Self = Self::Any(Vec::new());

    pub fn holds_at_least(counter: impl Into<CounterId>, tokens: u64) -> Self {
        Self::AtLeast(vec![(counter.into(), 1)], tokens.into())
    }

    pub fn marked(counter: impl Into<CounterId>) -> Self {
        Self::holds_at_least(counter, 1)
    }

    pub fn constant(truth: bool) -> Self {
        if truth { Self::TRUE } else { Self::FALSE }
    }

    /// The same as [`AtLeast`](Self::AtLeast), with each counter once, or a constant where the signs decide it.
    pub fn sum_at_least(terms: impl IntoIterator<Item = (impl Into<CounterId>, i64)>, least: i128) -> Self {
        let mut factors = BTreeMap::<CounterId, i64>::new();
        terms.into_iter().for_each(|(counter, factor)| *factors.entry(counter.into()).or_default() += factor);
        factors.retain(|_, factor| *factor != 0);
        match least {
            ..=0 if factors.values().all(|&factor| factor > 0) => Self::TRUE,
            1.. if factors.values().all(|&factor| factor < 0) => Self::FALSE,
            _ => Self::AtLeast(factors.into_iter().collect(), least),
        }
    }

    pub fn conjunction(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::joined(true, parts)
    }

    pub fn disjunction(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::joined(false, parts)
    }

    /// A conjunction or a disjunction, flattened, and without constants or repeats.
    pub fn joined(is_all: bool, parts: impl IntoIterator<Item = Self>) -> Self {
        checkpoint();
        let mut flat = Vec::new();
        for part in parts {
            match part {
                Self::All(inner) if is_all => flat.extend(inner),
                Self::Any(inner) if !is_all => flat.extend(inner),
                _ if part == Self::constant(!is_all) => return part,
                _ => flat.push(part),
            }
        }
        let mut known = hashbrown::HashSet::new();
        flat.retain(|part| known.insert(part.clone()));
        match flat.len() {
            1 => flat.remove(0),
            _ if is_all => Self::All(flat),
            _ => Self::Any(flat),
        }
    }

    /// Pushes negations inwards and replaces each atom. `replace` is told whether that is to be true or false.
    pub fn rewritten(&self, truth: bool, replace: &impl Fn(&Self, bool) -> Self) -> Self {
        checkpoint();
        let each =
            |parts: &[Self], is_all| Self::joined(is_all, parts.iter().map(|part| part.rewritten(truth, replace)));
        match self {
            Self::Not(inner) => inner.rewritten(!truth, replace),
            Self::All(parts) => each(parts, truth),
            Self::Any(parts) => each(parts, !truth),
            Self::AtLeast(terms, least) if !truth => {
                replace(&Self::sum_at_least(terms.iter().map(|&(counter, factor)| (counter, -factor)), 1 - least), true)
            }
            atom => replace(atom, truth),
        }
    }

    pub fn for_each_atom(&self, visit: &mut impl FnMut(&Self)) {
        match self {
            Self::Not(inner) => inner.for_each_atom(visit),
            Self::All(parts) | Self::Any(parts) => parts.iter().for_each(|part| part.for_each_atom(visit)),
            atom => visit(atom),
        }
    }

    pub fn all(queries: impl IntoIterator<Item = Self>) -> Self {
        Self::All(queries.into_iter().collect())
    }

    pub fn any(queries: impl IntoIterator<Item = Self>) -> Self {
        Self::Any(queries.into_iter().collect())
    }
}

impl std::ops::Not for Query {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::Not(inner) => *inner,
            query => Self::Not(Box::new(query)),
        }
    }
}
