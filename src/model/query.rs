//! Questions about a single state.

use super::{PlaceId, TransitionId};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Query {
    /// The weighted sum of the places' token counts is at least this.
    AtLeast(Vec<(PlaceId, i64)>, i128),
    Enabled(TransitionId),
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
    pub const FALSE: Self = Self::Any(Vec::new());

    pub fn holds_at_least(place: PlaceId, tokens: u64) -> Self {
        Self::AtLeast(vec![(place, 1)], tokens.into())
    }

    pub fn marked(place: PlaceId) -> Self {
        Self::holds_at_least(place, 1)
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
