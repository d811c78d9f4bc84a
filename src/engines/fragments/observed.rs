//! What the open claims look at, which must therefore stay as it is.

use crate::engines::claim::Claim;
use crate::model::{ByPlace, ByTransition, Formula, Model, Property, Query, Steps};

pub struct Observed {
    pub places: ByPlace<bool>,
    pub transitions: ByTransition<bool>,
}

impl Observed {
    /// Claims about endings look at nothing, since every fragment is at rest then.
    pub fn by<'c>(model: &Model, claims: impl Iterator<Item = &'c Claim>) -> Self {
        let mut observed = Self { places: model.by_place(false), transitions: model.by_transition(false) };
        for claim in claims {
            match claim {
                Claim::Never(query) => observed.add_query(query),
                Claim::Temporal(problem) => observed.add_property(&problem.property),
                _ => {}
            }
        }
        observed
    }

    fn add_property(&mut self, property: &Property) {
        match property {
            Property::Ctl(_) => {}
            Property::Ltl(formula) => formula.everything().into_iter().for_each(|part| match part {
                Formula::State(query) => self.add_query(query),
                Formula::Step(steps) => self.add_steps(steps),
                _ => {}
            }),
            Property::AtMost(steps, _) => self.add_steps(steps),
            Property::Within { cause, effect, .. } => {
                for happening in [cause, effect] {
                    self.add_query(&happening.state);
                    self.add_steps(&happening.steps);
                }
            }
        }
    }

    fn add_steps(&mut self, steps: &Steps) {
        steps.transitions.iter().for_each(|&id| self.transitions[id] = true);
    }

    fn add_query(&mut self, query: &Query) {
        match query {
            Query::All(parts) if parts.contains(&Query::Ending) => {}
            Query::All(parts) | Query::Any(parts) => parts.iter().for_each(|part| self.add_query(part)),
            Query::Not(inner) => self.add_query(inner),
            Query::AtLeast(terms, _) => terms.iter().for_each(|term| self.places[term.0.assume_place()] = true),
            Query::Enabled(id) | Query::Ready(id) | Query::Running(id) => self.transitions[*id] = true,
            Query::Ending => {}
            // Any transition has a say in these.
            Query::HeldBack | Query::NeedsEnvironment | Query::Value(_) => {
                self.transitions.iter_mut().for_each(|it| *it = true)
            }
        }
    }
}
