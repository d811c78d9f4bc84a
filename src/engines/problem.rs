//! A temporal formula to decide, and the run that shows the answer.

use crate::model::{Formula, Property, Query};
use crate::net::Path;
use crate::options::Fairness;

#[derive(Clone)]
pub struct Problem {
    pub property: Property,
    pub fairness: Fairness,
    pub wants_trail: bool,
}

#[derive(Clone)]
pub struct Conclusion {
    pub holds: bool,
    pub trail: Option<Trail>,
}

/// A counterexample, or a witness.
#[derive(Clone)]
pub struct Trail {
    pub path: Path,
    pub tail: Tail,
    /// What the run satisfies, in LTL.
    pub shows: Formula,
}

/// How a run goes on after its path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tail {
    /// It does not matter.
    Open,
    /// It has ended, or waits for an environment that does nothing.
    Rests,
    /// The hops from this one on repeat.
    Loop(usize),
}

impl Problem {
    /// Each query that it asks of single states, and the negation of that.
    pub fn queries(&self) -> Vec<Query> {
        let parts = self.property.formula().into_iter().flat_map(Formula::everything);
        let queries = parts.filter(|part| part.as_constant().is_none()).filter_map(Formula::query);
        queries.flat_map(|query| [query.clone(), !query.clone()]).collect()
    }

    /// The same, without the queries that are false in all states, or true in all.
    pub fn simplified(&self, is_impossible: impl Fn(&Query) -> bool) -> Self {
        let fold = |query: &Query| {
            if [Query::TRUE, Query::FALSE].contains(query) {
                query.clone()
            } else if is_impossible(query) {
                Query::FALSE
            } else if is_impossible(&!query.clone()) {
                Query::TRUE
            } else {
                query.clone()
            }
        };
        let simple = Self { property: self.property.with_queries(fold), ..self.clone() };
        // A false formula needs all its parts, to have a run that shows why.
        let is_proved = simple.property.formula() == Some(&Formula::TRUE) && !matches!(self.property, Property::Ctl(_));
        if self.wants_trail && !is_proved { self.clone() } else { simple }
    }
}
