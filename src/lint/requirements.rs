//! Requirements that ask less than they seem to.

use super::Warnings;
use crate::model::{Comparison, Formula, Model, Query};

pub fn lint(model: &Model, warnings: &mut Warnings) {
    for (id, span) in model.requirements.iter().flat_map(|requirement| &requirement.running) {
        let transition = &model.transitions[*id];
        if !transition.is_operation() {
            warnings.add("never-running", span, || {
                let message = format!("`{}` takes no time, so it is never running", transition.name());
                (message, "name an operation, or a place that it marks".into())
            });
        }
    }
    for comparison in model.requirements.iter().flat_map(|requirement| &requirement.comparisons) {
        if let Some(&place) = comparison.places.first()
            && [Query::TRUE, Query::FALSE].contains(&comparison.query)
        {
            warnings.add("count-not-value", &comparison.span, || {
                let (name, truth) = (model.places[place].name(), comparison.query == Query::TRUE);
                let message =
                    format!("`tokens({name})` is the number of tokens, not their value, so this is always {truth}");
                (message, Comparison::VALUE_HELP.into())
            });
        }
    }
    for requirement in model.requirements.iter().filter(|requirement| requirement.complaint.is_none()) {
        if requirement.property.formula().is_some_and(tests_the_start) {
            warnings.add("start-only", &requirement.span, || {
                let message = "a condition outside every temporal operator is tested only at the start";
                (message.into(), "to ask it of every state, put `AG (…)` or `G (…)` around the whole formula".into())
            });
        }
    }
}

fn tests_the_start(formula: &Formula) -> bool {
    match formula {
        Formula::State(_) => formula.as_constant().is_none(),
        Formula::Not(inner) => tests_the_start(inner),
        Formula::All(parts) | Formula::Any(parts) => parts.iter().any(tests_the_start),
        Formula::Step(_) | Formula::Next(..) | Formula::Until(..) => false,
    }
}
