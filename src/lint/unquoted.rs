//! Warnings about dates, phone numbers, versions and paths that lack their quotes, and are valid XPath all the same.

use std::sync::Arc;

use hashbrown::HashSet;

use super::Warnings;
use crate::model::Model;
use crate::source::Span;
use crate::words;
use crate::xpath::{Expression, Form, Type, XPathTerm, parse_number};

/// For what is compared with such text, as in `$day = 2026-06-14`.
pub fn lint(model: &Model, warnings: &mut Warnings) {
    let of_transitions = model.transitions.iter().flat_map(|transition| transition.expressions());
    for expression in of_transitions.chain(model.probes.iter().map(|probe| &probe.test)) {
        for part in expression.term().parts() {
            if let Form::Comparison(left, _, right) = part.form()
                && (is_dashed(left) || is_dashed(right))
                && let Some(word) = dashed_word(&expression.text)
                && let Some(value) = constant(word, &expression.span)
            {
                warn(word, &value, &expression.span, warnings);
            }
        }
    }
}

/// The strings that conditions mention.
pub fn literals(model: &Model) -> HashSet<&str> {
    let mut literals = HashSet::new();
    for condition in model.transitions.iter().flat_map(|transition| &transition.conditions) {
        for part in condition.term().parts() {
            if let Form::Literal(text) = part.form() {
                literals.insert(text);
            }
        }
    }
    literals
}

/// For the items of a list of values.
pub fn lint_list(items: &[(String, Span)], literals: &HashSet<&str>, warnings: &mut Warnings) {
    let listed: HashSet<&str> = items.iter().map(|(text, _)| text.as_str()).collect();
    for (text, span) in items {
        let is_meant_as_text = |value: &str| match parse_number(text) {
            Some(_) if value == text => false,
            // A price may be written as `9.90`. A version `1.10` gives itself away beside `1.1` or `'1.10'`.
            Some(_) if is_padded(text, value) => listed.contains(value) || literals.contains(text.as_str()),
            _ => true,
        };
        if let Some(value) = constant(text, span).filter(|value| is_meant_as_text(value)) {
            warn(text, &value, &span.part(text, 0..text.len()), warnings);
        }
    }
}

fn warn(text: &str, value: &str, span: &Span, warnings: &mut Warnings) {
    warnings.add("unquoted-text", span, || {
        let text = words::brief(text);
        let message = format!("`{text}` has no quotes, so it is read as XPath, and gives {}", words::value(value));
        (message, format!("write `'{text}'` if the text is meant"))
    });
}

/// The value of `text`, if it is XPath that could be taken for plain text.
fn constant(text: &str, span: &Span) -> Option<String> {
    let expression = Expression::parse(text, span, &Arc::default()).ok()?;
    let (term, uses) = (expression.term(), &expression.uses);
    let is_path = term.result_type() == Type::NodeSet && !text.starts_with("/data/");
    let is_tight_sum = text.chars().all(|c| c.is_ascii_digit() || ".+-".contains(c));
    if !uses.variables.is_empty() || !uses.children.is_empty() || !(is_path || is_tight_sum || is_dashed(term)) {
        return None;
    }
    Some(expression.value(&[]).ok()?.to_string())
}

/// Numbers with minus signs between them.
fn is_dashed(term: XPathTerm) -> bool {
    let is_number = |term: XPathTerm| matches!(term.unwrapped().form(), Form::Number(_));
    matches!(term.form(), Form::Difference(left, right) if is_number(right) && (is_number(left) || is_dashed(left)))
}

/// The first word outside quotes that looks like `2026-06-14`.
fn dashed_word(text: &str) -> Option<&str> {
    let is_number = |part: &str| parse_number(part).is_some();
    let unquoted = text.split(['\'', '"']).step_by(2);
    let mut words = unquoted.flat_map(|part| part.split(|c: char| c.is_whitespace() || "()[]<>=!,".contains(c)));
    words.find(|word| word.contains('-') && word.split('-').all(is_number))
}

/// Whether `text` and the number's plain spelling differ only by zeros that people write around a decimal point.
fn is_padded(text: &str, plain: &str) -> bool {
    fn digits(number: &str) -> (&str, &str) {
        let (whole, fraction) =
            number.trim_start_matches('-').split_once('.').unwrap_or((number.trim_start_matches('-'), ""));
        (if whole.is_empty() { "0" } else { whole }, fraction.trim_end_matches('0'))
    }
    digits(text) == digits(plain)
}
