//! Warnings about XPath that does not do what it seems to, here or in GWES.

use super::Warnings;
use crate::diagnostic::closest;
use crate::model::{ByPlace, Model, PlaceId, Transition};
use crate::xpath::{Anchor, Child, Expression, Form, PathStep, Value, WORKFLOW_NAMESPACE, XPathTerm};

pub fn lint(model: &Model, warnings: &mut Warnings) {
    for probe in &model.probes {
        bare_variables(probe.test.term(), &probe.test, warnings);
    }
    if model.transitions.iter().all(|transition| transition.expressions().next().is_none()) {
        return;
    }
    let inheriting = places_that_inherit_the_namespace(model);
    for transition in &model.transitions {
        for condition in &transition.conditions {
            bare_variables(condition.term(), condition, warnings);
        }
        for expression in transition.expressions() {
            for part in expression.term().parts() {
                paths(transition, expression, part, warnings);
                // Parentheses are visited twice: around the path, and as the path.
                if let Some((name, mut steps)) = part.variable_path()
                    && let (Some(step), Some(variable)) = (steps.next(), transition.variable(name))
                    && (!part.in_predicate || part.starts_with_primary())
                {
                    if step.is_to_attribute() {
                        root_attribute(expression, name, warnings);
                    } else if let Some(child) = step.child_name().filter(|_| inheriting[variable.place]) {
                        inherited_namespace(expression, name, child, warnings);
                    }
                }
            }
        }
    }
}

fn bare_variables(truth: XPathTerm, condition: &Expression, warnings: &mut Warnings) {
    let truth = truth.unwrapped();
    match truth.form() {
        Form::Variable(name) => warnings.add("bare-boolean", &condition.span, || {
            let message = format!("`${name}` on its own is always true, even when it holds `false`");
            (message, format!("write `${name} = 'true'`"))
        }),
        Form::Logic => truth.operands().for_each(|operand| bare_variables(operand, condition, warnings)),
        _ => {}
    }
}

fn paths(transition: &Transition, expression: &Expression, part: XPathTerm, warnings: &mut Warnings) {
    let (Some(anchor), Some(name)) = (part.anchor(), part.steps().next().and_then(PathStep::child_name)) else {
        return;
    };
    let span = &expression.span;
    let is_variable = transition.variable(name).is_some();
    match name {
        "data" if anchor == Anchor::Root => {}
        _ if anchor == Anchor::Root => warnings.add("empty-path", span, || {
            let fix = if is_variable {
                format!("write `${name}`")
            } else {
                "start the path at a variable, as in `$x/amount`".into()
            };
            (format!("the path from `/{name}` selects nothing"), fix)
        }),
        _ if part.in_predicate => {}
        _ if is_variable => warnings.add("missing-dollar", span, || {
            let message = format!("the variable `{name}` is written without `$`, and GWES makes a fault token of that");
            (message, format!("write `${name}`"))
        }),
        "true" | "false" => warnings.add("bare-boolean", span, || {
            let message = format!("`{name}` without quotes is a path that selects nothing, so no value equals it");
            (message, format!("write `'{name}'`"))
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

fn root_attribute(expression: &Expression, variable: &str, warnings: &mut Warnings) {
    warnings.add("root-attribute", &expression.span, || {
        let message = format!("GWES drops the attributes of a payload's root, so it finds none on `${variable}`");
        (message, "carry the value in a child element".into())
    });
}

fn inherited_namespace(expression: &Expression, variable: &str, child: &str, warnings: &mut Warnings) {
    warnings.add("inherited-namespace", &expression.span, || {
        let message =
            format!("the payload inherits the workflow's namespace, so GWES does not find `${variable}/{child}`");
        (message, "add `xmlns=\"\"` to the payload's root element".into())
    });
}

/// The places that start with such a payload, and those that it is copied to.
fn places_that_inherit_the_namespace(model: &Model) -> ByPlace<bool> {
    let inherits = |value: &Value| {
        let Value::Xml(content) = value else { return false };
        content.children.iter().any(
            |child| matches!(child, Child::Element(name, _) if name.namespace.as_deref() == Some(WORKFLOW_NAMESPACE)),
        )
    };
    let mut copies = model.by_place(Vec::new());
    for transition in &model.transitions {
        for (target, written) in transition.writes() {
            let source = written.expression().and_then(|expression| expression.term().variable_path());
            if let Some(variable) = source.and_then(|(name, _)| transition.variable(name)) {
                copies[variable.place].push(target);
            }
        }
    }
    let mut pending: Vec<PlaceId> =
        model.places.indices().filter(|&id| model.places[id].tokens.runs().any(|(value, _)| inherits(value))).collect();
    let mut found = model.by_place(false);
    while let Some(place) = pending.pop() {
        if !std::mem::replace(&mut found[place], true) {
            pending.extend(&copies[place]);
        }
    }
    found
}
