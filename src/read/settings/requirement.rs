//! Reads a requirement: a formula, or one of the plain patterns.

use std::cell::LazyCell;

use super::formula::{PATTERN_WORDS, Parser, Until};
use super::timing;
use super::{Owner, Setting, bad_value};
use crate::diagnostic::{Diagnostic, Fallible};
use crate::model::{Formula, Goal, Happening, Model, Pairing, Property, Query, Requirement, Runs, Steps};
use crate::options::Check;
use crate::source::Span;
use crate::words;

const LONGEST: usize = 1 << 16;
/// Each has a pair with every other.
const MAX_RIVALS: usize = 200;

pub fn name_in(setting: &Setting) -> Option<&str> {
    setting.key.strip_prefix("formula.").filter(|_| setting.owner == Owner::Workflow)
}

/// `given` are those from the command line.
pub fn read_all(stated: &[Setting], given: &[String], model: &Model) -> Fallible<Vec<Requirement>> {
    let (goal, mut requirements) = (LazyCell::new(|| Goal::of(model)), Vec::<Requirement>::new());
    let given_names: Vec<String> = (1..=given.len()).map(|number| format!("formula-{number}")).collect();
    for (name, setting) in stated.iter().filter_map(|setting| Some((name_in(setting)?, setting))) {
        let mut taken = Check::ALL.iter().map(|check| check.name()).chain(["", "input", "fastest", "slowest"]);
        if taken.any(|other| other == name) || given_names.iter().any(|other| other == name) {
            return bad_value(format!("a formula cannot be called `{name}`"), &setting.key_span)
                .help("give it a name of its own")
                .fail();
        }
        let (text, span) = timing::single(setting)?;
        requirements.retain(|earlier| earlier.name != name);
        requirements.push(read(name.into(), text, span, model, &goal)?);
    }
    for (name, text) in given_names.into_iter().zip(given) {
        requirements.push(read(name, text, &Span::detached("--formula", text), model, &goal)?);
    }
    Ok(requirements)
}

fn read(name: String, text: &str, span: &Span, model: &Model, goal: &Goal) -> Fallible<Requirement> {
    if text.len() > LONGEST {
        return Diagnostic::error("input-limit", "the formula is longer than 64 KiB").at(span).fail();
    }
    let mut parser = Parser::new(text, span, model, goal);
    parser.is_pattern = is_pattern(text);
    let (property, complaint) = if parser.is_pattern {
        pattern(&mut parser).map(|(property, complaint)| (property, Some(complaint)))?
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

/// A part of a pattern, and how to name it.
struct Operand {
    happening: Happening,
    name: String,
    bytes: std::ops::Range<usize>,
}

/// The property, and what it means that it is violated.
fn pattern(parser: &mut Parser) -> Fallible<(Property, String)> {
    if parser.eat("never") {
        return never_together(parser);
    }
    let Operand { happening: first, name, bytes } = operand(parser)?;
    if parser.eat("before") {
        let mut second = operand(parser)?;
        second.happening.steps.are_ends = false;
        parser.pairing = Some(Pairing::Before { later: second.happening.clone() });
        return Ok((
            Property::Ltl(first.comes_before(&second.happening)),
            format!("{} can come without {name} before it", second.name),
        ));
    }
    if parser.eat("leads") {
        parser.expect("to")?;
        return leads_to(parser, first, &name);
    }
    if !parser.eat("at") {
        return parser.expected("`before`, `leads to` or `at most`").fail();
    }
    parser.expect("most")?;
    let most = if parser.eat("once") { 1 } else { parser.number("a number")? };
    let _ = parser.eat("times") || parser.eat("time");
    if first.state != Query::FALSE {
        let error = parser.error("only the steps of transitions can be counted", bytes);
        return error
            .help("name the transitions that put the token there, as in `retry | restart at most 3 times`")
            .fail();
    }
    let complaint = format!("{name} can happen more than {}", words::count(most, "time"));
    Ok((Property::AtMost(Steps { are_ends: false, ..first.steps }, most), complaint))
}

fn leads_to(parser: &mut Parser, cause: Happening, name: &str) -> Fallible<(Property, String)> {
    let Operand { happening: effect, name: effect_name, .. } = operand(parser)?;
    let complaint = format!("{name} is not always followed by {effect_name}");
    parser.pairing = Some(Pairing::LeadsTo { cause: cause.clone(), effect: effect.clone() });
    if !parser.eat("within") {
        return Ok((Property::Ltl(cause.leads_to(&effect)), complaint));
    }
    let (text, from) = (parser.rest(), parser.at);
    parser.at += text.len();
    let limit = timing::time(text, &parser.span(from..parser.at))?;
    if !parser.model.states_time() {
        let error = parser.error("this model states no times, so nothing can be said about them", from..parser.at);
        return error.help("give its operations a `check.duration`").fail();
    }
    let allowed = words::duration(crate::model::in_seconds(limit));
    Ok((Property::Within { cause, effect, limit }, format!("{complaint} within {allowed}")))
}

fn never_together(parser: &mut Parser) -> Fallible<(Property, String)> {
    parser.expect("together")?;
    parser.eat(":");
    let (mut states, mut names) = (Vec::new(), Vec::new());
    while states.len() < 2 || (states.len() < MAX_RIVALS && !parser.rest().is_empty()) {
        if !states.is_empty() && !parser.eat("and") {
            parser.expect(",")?;
        }
        let Operand { happening: Happening { state, steps }, name, bytes } = operand(parser)?;
        if let Some(instant) =
            steps.transitions.iter().map(|&id| &parser.model.transitions[id]).find(|found| !found.is_operation())
        {
            let error =
                parser.error(format!("`{}` takes no time, so nothing is ever together with it", instant.name()), bytes);
            return error.help("name a place or an operation").fail();
        }
        states.push(Query::disjunction(steps.transitions.into_iter().map(Query::Running).chain([state])));
        names.push(name);
    }
    let with_later =
        |index: usize| Query::conjunction([states[index].clone(), Query::disjunction(states[index + 1..].to_vec())]);
    let clash = Formula::State(Query::disjunction((0..states.len()).map(with_later)));
    let complaint =
        format!("{}{} can come together", if names.len() > 2 { "two of " } else { "" }, words::list(names, "and"));
    Ok((Property::Ctl(Formula::always(Runs::Every, !clash)), complaint))
}

fn operand(parser: &mut Parser) -> Fallible<Operand> {
    parser.rest();
    let (from, formula) = (parser.at, parser.implication(Until::Left)?);
    let text = parser.text[from..parser.at].trim_end();
    let bytes = from..from + text.len();
    let mut happening = Happening { state: Query::FALSE, steps: Steps { transitions: Vec::new(), are_ends: true } };
    for part in if let Formula::Any(parts) = formula { parts } else { vec![formula] } {
        match part {
            Formula::State(query) => happening.state = query,
            Formula::Step(steps) => happening.steps.transitions.extend(steps.transitions),
            _ => return parser.error("transitions can only be joined with `|` here", bytes).fail(),
        }
    }
    Ok(Operand { happening, name: format!("`{}`", words::brief(text)), bytes })
}
