//! What a transition returns and writes, given the values of its variables.

use super::analysis::Dataflow;
use super::choices::{MAX_CHOICES, Obstacle, Origin, combinations};
use crate::model::{Item, Model, TransitionId, Written};
use crate::xpath::{Scope, Value};

/// One way for a firing, or an operation, to turn out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    pub failed: bool,
    /// One for each of the transition's results.
    pub results: Vec<Value>,
}

impl Dataflow {
    /// The outcomes that conditions can tell apart. A result that none sees gets one value.
    pub fn outcomes(&self, model: &Model, id: TransitionId, scope: &Scope) -> Result<Vec<Outcome>, Obstacle> {
        let transition = &model.transitions[id];
        let mut lists = Vec::new();
        for (index, result) in transition.results.iter().enumerate() {
            let origin = Origin::Result(id, index);
            lists.push(match (&result.stated, self.sees_result(id, index)) {
                (Some(items), true) => {
                    let mut values = Vec::new();
                    for item in items {
                        values.extend(item.values(scope)?);
                    }
                    values
                }
                (Some(items), false) => vec![Item::any(items, scope)],
                (None, _) => self.cases(origin)?,
            });
        }
        let choices =
            combinations(&lists, MAX_CHOICES).ok_or_else(|| Obstacle::TooManyChoices(transition.span.clone()))?;
        let mut outcomes: Vec<_> = choices.into_iter().map(|results| Outcome { failed: false, results }).collect();
        if model.continues_after_failure && transition.is_operation() {
            outcomes.push(Outcome { failed: true, results: vec![Value::fault(); lists.len()] });
        }
        Ok(outcomes)
    }
}

impl Outcome {
    /// The token that an output or write arc of `id` makes.
    pub fn token(&self, model: &Model, id: TransitionId, written: &Written, scope: &Scope) -> Result<Value, Obstacle> {
        match written {
            Written::Control => Ok(Value::control(!self.failed)),
            Written::Result(index) => Ok(self.results[*index].clone()),
            Written::Expression(expression) => {
                let names = model.transitions[id].results.iter().map(|result| result.name.as_str());
                let is_free = |name: &str| scope.iter().all(|&(bound, _)| bound != name);
                let is_mentioned = |name: &str| expression.uses.variables.iter().any(|used| used == name);
                let results = names.zip(&self.results).filter(|&(name, _)| is_free(name) && is_mentioned(name));
                Ok(expression.value(&scope.iter().copied().chain(results).collect::<Vec<_>>())?)
            }
        }
    }
}
