//! Reads a requirement: a formula, or one of the plain patterns.

use std::cell::LazyCell;

use super::formula::{PATTERN_WORDS, Parser, Stated, Until};
use super::{Owner, Setting, bad_value, pattern, timing};
use crate::diagnostic::{Diagnostic, Fallible};
use crate::model::{Goal, Model, Probe, Property, Requirement, Runs};
use crate::options::Check;
use crate::source::Span;
use crate::xpath::Namespaces;

const LONGEST: usize = 1 << 16;

pub fn name_in(setting: &Setting) -> Option<&str> {
    setting.key.strip_prefix("formula.").filter(|_| setting.owner == Owner::Workflow)
}

/// `given` are those from the command line.
pub fn read_all(stated: &[Setting], given: &[String], model: &Model) -> Fallible<(Vec<Requirement>, Vec<Probe>)> {
    let (goal, mut requirements, mut probes) = (LazyCell::new(|| Goal::of(model)), Vec::new(), Vec::new());
    let given_names: Vec<String> = (1..=given.len()).map(|number| format!("formula-{number}")).collect();
    for (index, setting) in stated.iter().enumerate() {
        let Some(name) = name_in(setting) else { continue };
        let mut taken = Check::ALL.iter().map(|check| check.name()).chain(["", "input", "fastest", "slowest"]);
        if taken.any(|other| other == name) || given_names.iter().any(|other| other == name) {
            return bad_value(format!("a formula cannot be called `{name}`"), &setting.key_span)
                .help("give it a name of its own")
                .fail();
        }
        let (text, span) = timing::single(setting)?;
        let written = Stated { text, span, namespaces: &setting.namespaces };
        if stated[index + 1..].iter().any(|later| name_in(later) == Some(name)) {
            // One that is overridden must be right all the same, but its tests are not kept.
            read(name.into(), written, model, &goal, &mut Vec::new())?;
        } else {
            requirements.push(read(name.into(), written, model, &goal, &mut probes)?);
        }
    }
    for (name, text) in given_names.into_iter().zip(given) {
        let written = Stated { text, span: &Span::detached("--formula", text), namespaces: &Namespaces::default() };
        requirements.push(read(name, written, model, &goal, &mut probes)?);
    }
    Ok((requirements, probes))
}

fn read(name: String, stated: Stated, model: &Model, goal: &Goal, probes: &mut Vec<Probe>) -> Fallible<Requirement> {
    let Stated { text, span, .. } = stated;
    if text.len() > LONGEST {
        return Diagnostic::error("input-limit", "the formula is longer than 64 KiB").at(span).fail();
    }
    let mut parser = Parser::new(stated, model, goal, probes);
    parser.is_pattern = is_pattern(text);
    let (property, complaint) = if parser.is_pattern {
        pattern::read(&mut parser).map(|(property, complaint)| (property, Some(complaint)))?
    } else {
        let formula = parser.implication(Until::Taken)?;
        let is_linear = parser.operators.first().is_some_and(|first| first.0 == Runs::This);
        (if is_linear { Property::Ltl(formula) } else { Property::Ctl(formula) }, None)
    };
    if !parser.rest().is_empty() {
        return parser.expected("`&`, `|`, `->` or the end").fail();
    }
    let counts_steps = parser.operators.iter().any(|operator| operator.1 == 'X');
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let Parser { running, comparisons, pairing, .. } = parser;
    Ok(Requirement { name, text, span: span.clone(), property, complaint, counts_steps, running, comparisons, pairing })
}

/// In a formula, IDs are all inside brackets.
fn is_pattern(text: &str) -> bool {
    let (mut depth, mut quote) = (0, None);
    let outside = |character: char| {
        match (character, quote) {
            (_, Some(open)) => quote = Some(open).filter(|&open| open != character),
            ('"' | '\'', _) => quote = Some(character),
            ('(', _) => depth += 1,
            (')', _) => depth -= 1,
            _ if depth == 0 => return character,
            _ => {}
        }
        ' '
    };
    text.chars().map(outside).collect::<String>().split_whitespace().any(|word| PATTERN_WORDS.contains(&word))
}
