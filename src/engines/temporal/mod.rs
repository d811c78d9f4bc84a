//! Decides CTL and LTL. The algorithms ask only for the states that they need, so they run on an
//! enumerated space and also on one that they make as they go.

mod components;
mod ctl;
mod lazy;
mod ltl;
mod memo;
pub mod on_the_fly;
mod region;
mod response;
mod states;
mod stored;

use self::ctl::Evaluator;
#[cfg(feature = "internals")]
pub use self::lazy::decide_on_the_fly;
use self::ltl::{Automaton, Product};
pub use self::ltl::{ObservedRun, Pace, fair_pace};
pub use self::response::{Delay, Response};
use self::states::{Atoms, States};
pub use self::stored::decide_on_graph;
use super::problem::{Conclusion, Problem, Tail, Trail};
use crate::budget::Limit;
use crate::model::{Formula, Property};
use crate::options::Fairness;
use crate::space::Explorer;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// Stops at the first trail.
    Quick,
    /// Looks at all states for the shortest trail.
    Thorough,
}

impl Problem {
    fn decide(
        &self,
        explorer: Explorer,
        atoms: &Atoms,
        states: &mut impl States,
        effort: Effort,
        seed: u64,
    ) -> Result<Conclusion, Limit> {
        let (automaton, shows) = match &self.property {
            Property::Ctl(formula) => {
                return Evaluator::new(formula, atoms, states, explorer, seed).conclude(self, effort);
            }
            Property::Ltl(formula) => (Automaton::accepting(&!formula.clone(), atoms)?, !formula.clone()),
            Property::AtMost(steps, most) => (Automaton::counting(steps, *most), Formula::TRUE),
            Property::Within { .. } => return Err(Limit::Formula),
        };
        let mut product = Product::new(automaton, states, explorer);
        let mut found = None;
        if effort == Effort::Quick && matches!(self.property, Property::Ltl(_)) {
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
