//! Warnings about XPath that does not do what it seems to, here or in GWES.

use xpath_eval::{Axis, Expr, PathExpr, PrimaryExpr, Step};

use super::Warnings;
use crate::diagnostic::closest;
use crate::model::{Model, PlaceId, Transition};
use crate::xpath::{Child, Expression, Value, WORKFLOW_NAMESPACE, syntax};

pub fn lint(model: &Model, warnings: &mut Warnings) {
    if model.transitions.iter().all(|transition| transition.expressions().next().is_none()) {
        return;
    }
    let inheriting = places_that_inherit_the_namespace(model);
    for transition in &model.transitions {
        for condition in &transition.conditions {
            bare_variables(&condition.syntax, condition, warnings);
        }
        for expression in transition.expressions() {
            syntax::walk(&expression.syntax, false, &mut |part, in_predicate| {
                paths(transition, expression, part, in_predicate, warnings);
                // Parentheses are visited twice: around the path, and as the path.
                if let Some((name, [step, ..])) = syntax::variable_path(part)
                    && let Some(variable) =
                        transition.variable(name).filter(|_| !in_predicate || syntax::filter(part).is_some())
                {
                    first_step(expression, name, step, inheriting[variable.place], warnings);
                }
            });
        }
    }
}

fn bare_variables(truth: &Expr, condition: &Expression, warnings: &mut Warnings) {
    let truth = syntax::unwrapped(truth);
    let is_logic = match syntax::primary(truth) {
        Some(PrimaryExpr::Variable(name)) => {
            return warnings.add("bare-boolean", &condition.span, || {
                let name = &name.local;
                (
                    format!("`${name}` on its own is always true, even when it holds `false`"),
                    format!("write `${name} = 'true'`"),
                )
            });
        }
        Some(PrimaryExpr::Function(call)) => ["not", "boolean"].contains(&call.name.local.as_str()),
        _ => matches!(truth, Expr::And(..) | Expr::Or(..)),
    };
    if is_logic {
        syntax::operands(truth).into_iter().for_each(|operand| bare_variables(operand, condition, warnings));
    }
}

fn paths(transition: &Transition, expression: &Expression, part: &Expr, in_predicate: bool, warnings: &mut Warnings) {
    let Expr::Path(PathExpr::Location(path)) = part else { return };
    let Some(name) = path.steps.first().and_then(syntax::child_name) else { return };
    let span = &expression.span;
    let is_variable = transition.variable(name).is_some();
    match name {
        "data" if path.is_absolute => {}
        _ if path.is_absolute => warnings.add("empty-path", span, || {
            let fix = if is_variable {
                format!("write `${name}`")
            } else {
                "start the path at a variable, as in `$x/amount`".into()
            };
            (format!("the path from `/{name}` selects nothing"), fix)
        }),
        _ if in_predicate => {}
        _ if is_variable => warnings.add("missing-dollar", span, || {
            (
                format!("the variable `{name}` is written without `$`, and GWES makes a fault token of that"),
                format!("write `${name}`"),
            )
        }),
        "true" | "false" => warnings.add("bare-boolean", span, || {
            (
                format!("`{name}` without quotes is a path that selects nothing, so no value equals it"),
                format!("write `'{name}'`"),
            )
        }),
        _ => warnings.add("empty-path", span, || {
            let fix = match closest(name, transition.variables.iter().map(|variable| variable.name.as_str())) {
                Some(variable) => format!("did you mean `${variable}`?"),
                None => format!("write `'{name}'` if the word is meant"),
            };
            (format!("`{name}` is no variable of `{}`, so it selects nothing", transition.id), fix)
        }),
    }
}

fn first_step(expression: &Expression, variable: &str, step: &Step, inherits: bool, warnings: &mut Warnings) {
    if step.axis == Axis::Attribute {
        warnings.add("root-attribute", &expression.span, || {
            let message = format!("GWES drops the attributes of a payload's root, so it finds none on `${variable}`");
            (message, "carry the value in a child element".into())
        });
    } else if let Some(child) = syntax::child_name(step).filter(|_| inherits) {
        warnings.add("inherited-namespace", &expression.span, || {
            let message =
                format!("the payload inherits the workflow's namespace, so GWES does not find `${variable}/{child}`");
            (message, "add `xmlns=\"\"` to the payload's root element".into())
        });
    }
}

/// The places that start with such a payload, and those that it is copied to.
fn places_that_inherit_the_namespace(model: &Model) -> Vec<bool> {
    let inherits = |value: &Value| {
        let Value::Xml(content) = value else { return false };
        content.children.iter().any(
            |child| matches!(child, Child::Element(name, _) if name.namespace.as_deref() == Some(WORKFLOW_NAMESPACE)),
        )
    };
    let mut copies = vec![Vec::new(); model.places.len()];
    for transition in &model.transitions {
        for (target, written) in transition.writes() {
            let source = written.expression().and_then(|expression| syntax::variable_path(&expression.syntax));
            if let Some(variable) = source.and_then(|(name, _)| transition.variable(name)) {
                copies[variable.place].push(target);
            }
        }
    }
    let mut pending: Vec<PlaceId> = (0..model.places.len())
        .filter(|&id| model.places[id].tokens.runs().any(|(value, _)| inherits(value)))
        .collect();
    let mut found = vec![false; model.places.len()];
    while let Some(place) = pending.pop() {
        if !std::mem::replace(&mut found[place], true) {
            pending.extend(&copies[place]);
        }
    }
    found
}
