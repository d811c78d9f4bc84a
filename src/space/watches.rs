//! The kinds of state that one search looks out for.

use std::sync::Arc;

use crate::model::Query;
use crate::net::packed::{Observations, Sightings, Watch};

/// Each query once, in the order of [`Observations::sightings`].
#[derive(Clone, Default)]
pub struct Watches(pub Arc<[Watch]>);

impl Watch {
    /// For the nearest state that satisfies the query.
    pub fn first(query: Query) -> Self {
        Self { query, keep: 1 }
    }
}

impl FromIterator<Watch> for Watches {
    fn from_iter<I: IntoIterator<Item = Watch>>(watches: I) -> Self {
        let mut watches = Vec::from_iter(watches);
        watches.sort_by_key(|watch| std::cmp::Reverse(watch.keep));
        let mut known = hashbrown::HashSet::new();
        watches.retain(|watch| known.insert(watch.query.clone()));
        Self(watches.into())
    }
}

impl Watches {
    /// `None` if the query is not among them.
    pub fn sightings<'o>(&self, query: &Query, observations: &'o Observations) -> Option<&'o Sightings> {
        observations.sightings.get(self.0.iter().position(|watch| watch.query == *query)?)
    }
}
