//! Warnings about correct XPath that GWES does not run as XPath says. It never sees stated values.

use super::Warnings;
use crate::model::{Arc, Model};
use crate::words;
use crate::xpath::{BUILT_IN_PREFIXES, Expression, Form, PathStep, Type, WORKFLOW_NAMESPACE, XPathTerm};

pub fn lint(model: &Model, warnings: &mut Warnings) {
    for transition in &model.transitions {
        for condition in &transition.conditions {
            numeric_condition(condition, warnings);
            dollar_in_literal(condition, warnings);
            foreign_prefix(condition, "counts this condition as true", warnings);
        }
        for (arc, written) in transition.writing_arcs() {
            let Some(expression) = written.expression() else { continue };
            if expression.text.contains('$') {
                dollar_in_literal(expression, warnings);
                foreign_prefix(expression, "fails on this expression", warnings);
            } else if expression.uses.children.is_empty() {
                // A bare name has a warning of its own.
                literal_output(arc, expression, warnings);
            }
        }
    }
}

fn numeric_condition(condition: &Expression, warnings: &mut Warnings) {
    let is_zero = matches!(condition.term().unwrapped().form(), Form::Number(0.0));
    if condition.term().result_type() == Type::Number && !is_zero {
        warnings.add("numeric-condition", &condition.span, || {
            let message = "the value of this condition is a number, and GWES takes that as false";
            (message.into(), format!("write `boolean({})`, or compare the number", words::brief(&condition.text)))
        });
    }
}

fn literal_output(arc: &Arc, expression: &Expression, warnings: &mut Warnings) {
    warnings.add("literal-output", &expression.span, || {
        let text = words::brief(&expression.text);
        let effect = if arc.is_output() { "writes a fault token" } else { "leaves the token as it is" };
        let fix = match text.as_str() {
            "'true'" | "\"true\"" | "true()" if arc.is_output() => {
                "leave the expression out: the arc then writes `true`"
            }
            _ => "keep the value in a token of its own, bind that with a `readPlace`, and write its variable here",
        };
        (format!("GWES does not evaluate `{text}`, which has no `$`, and {effect}"), fix.into())
    });
}

fn dollar_in_literal(expression: &Expression, warnings: &mut Warnings) {
    for part in expression.term().parts() {
        if let Form::Literal(text) = part.form()
            && text.contains('$')
        {
            warnings.add("dollar-in-literal", &expression.span, || {
                let (written, read) = (words::brief(text), words::brief(&text.replace('$', "/data/")));
                let message = format!("GWES replaces a `$` in a string too, so it reads '{written}' as '{read}'");
                (message, "keep the text in a token, and bind that with a `readPlace`".into())
            });
        }
    }
}

fn foreign_prefix(expression: &Expression, effect: &str, warnings: &mut Warnings) {
    for prefix in expression.term().parts().into_iter().flat_map(XPathTerm::steps).filter_map(PathStep::prefix) {
        let uri = expression.namespace(prefix).unwrap_or_default();
        let message = match BUILT_IN_PREFIXES.iter().find(|known| known.0 == prefix) {
            Some(&(_, known)) if known == uri => continue,
            Some((_, known)) => format!("GWES binds the prefix `{prefix}` to {known}, whatever is declared"),
            None => format!("GWES does not know the prefix `{prefix}`, and {effect}"),
        };
        let fix = match uri.as_str() {
            WORKFLOW_NAMESPACE => format!("write `gwdl:` for `{prefix}:`"),
            _ => format!("write `*[local-name() = 'NAME']` for `{prefix}:NAME`"),
        };
        warnings.add("foreign-prefix", &expression.span, || (message, fix));
    }
}
