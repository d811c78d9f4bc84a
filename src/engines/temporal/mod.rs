//! Decides CTL and LTL. The algorithms ask only for the states that they need, so they run on an
//! enumerated space and also on one that they make as they go.

mod components;
mod ctl;
mod lazy;
mod ltl;
mod memo;
pub mod on_the_fly;
mod region;
mod states;
mod stored;

use self::ctl::Evaluator;
#[cfg(feature = "internals")]
pub use self::lazy::decide_on_the_fly;
use self::ltl::{Automaton, Product};
pub use self::ltl::{ObservedRun, Pace, fair_pace};
use self::states::{Atoms, States};
pub use self::stored::decide_on_graph;
use crate::budget::Limit;
use crate::model::{Formula, Property, Query};
use crate::net::Path;
use crate::options::Fairness;
use crate::space::Explorer;

#[derive(Clone)]
pub struct Problem {
    pub property: Property,
    pub fairness: Fairness,
    pub wants_trail: bool,
}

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
        let fold = |query: &Query| match () {
            () if [Query::TRUE, Query::FALSE].contains(query) => query.clone(),
            () if is_impossible(query) => Query::FALSE,
            () if is_impossible(&!query.clone()) => Query::TRUE,
            () => query.clone(),
        };
        let simple = Self { property: self.property.with_queries(fold), ..self.clone() };
        // A false formula needs all its parts, to have a run that shows why.
        let is_proved = simple.property.formula() == Some(&Formula::TRUE) && !matches!(self.property, Property::Ctl(_));
        if self.wants_trail && !is_proved { self.clone() } else { simple }
    }

    /// With `is_small`, it looks at all states for the shortest trail.
    fn decide(
        &self,
        explorer: Explorer,
        atoms: &Atoms,
        states: &mut impl States,
        is_small: bool,
        seed: u64,
    ) -> Result<Conclusion, Limit> {
        let (automaton, shows) = match &self.property {
            Property::Ctl(formula) => {
                return Evaluator::new(formula, atoms, states, explorer, seed).conclude(self.wants_trail, is_small);
            }
            Property::Ltl(formula) => (Automaton::accepting(&!formula.clone(), atoms)?, !formula.clone()),
            Property::AtMost(steps, most) => (Automaton::counting(steps, *most), Formula::TRUE),
            Property::Within { .. } => return Err(Limit::Formula),
        };
        let mut product = Product::new(automaton, states, explorer);
        let mut found = None;
        if !is_small && matches!(self.property, Property::Ltl(_)) {
            let Some(open) = product.find_accepting_part()? else { return Ok(Conclusion { holds: true, trail: None }) };
            if !self.wants_trail && self.fairness == Fairness::None {
                return Ok(Conclusion { holds: false, trail: None });
            }
            found = product.find_run(self.fairness, |key| open.contains(key))?;
        }
        if found.is_none() {
            found = product.find_run(self.fairness, |_| true)?;
        }
        Ok(Conclusion { holds: found.is_none(), trail: found.map(|(path, tail)| Trail { path, tail, shows }) })
    }
}
