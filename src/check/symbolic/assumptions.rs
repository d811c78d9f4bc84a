//! Notes on what the verdicts assume about symbolic values.

use std::sync::Arc;

use crate::dataflow::Origin;
use crate::diagnostic::Diagnostic;
use crate::explain::assumptions::{about_lists, about_unknowns};
use crate::interpreter::Interpreter;
use crate::model::{Model, TokenType};
use crate::symbolic::{Program, Shapes, Site};
use crate::words;
use crate::xpath::{Application, Field, Function, Sketch, Type, show_path};

/// A shape can contain itself.
const MAX_STEPS: usize = 6;
const MAX_PARTS: usize = 4096;

pub fn notes(interpreter: Interpreter, program: &Program) -> Vec<Diagnostic> {
    let (model, shapes) = (interpreter.model, &program.shapes);
    // Values of which the same is assumed share a note.
    let mut unknowns = Vec::<(Vec<Origin>, Vec<String>)>::new();
    for origin in interpreter.dataflow.unknown_origins(model) {
        let claims = claims(shapes, shapes.of(origin.into()), declared_type(model, origin));
        match unknowns.iter_mut().find(|(_, known)| *known == claims) {
            Some((origins, _)) => origins.push(origin),
            None => unknowns.extend((!claims.is_empty()).then(|| (vec![origin], claims))),
        }
    }
    let assumed = |(origins, claims): (Vec<Origin>, Vec<String>)| {
        let (each, claims) = match claims.join(", and ") {
            claims if origins.len() == 1 => ("", claims),
            claims => ("each ", claims.strip_prefix("it ").map_or(claims.clone(), |rest| format!("each {rest}"))),
        };
        (origins, format!("may {each}be anything, assuming that {claims}"))
    };
    let mut notes = about_unknowns(model, unknowns.into_iter().map(assumed).collect());
    notes.extend(about_lists(interpreter));
    notes.extend(about_arithmetic(program));
    notes.extend(about_terms(program));
    notes
}

fn declared_type(model: &Model, origin: Origin) -> TokenType {
    match origin {
        Origin::Input(place) => model.places[place].token_type,
        Origin::Result(id, index) => model.result_type(id, index),
    }
}

fn claims(shapes: &Shapes, shape: usize, declared: TokenType) -> Vec<String> {
    let mut claims = Vec::from_iter(kind(shapes, shape, declared).map(|kind| format!("it is {kind}")));
    // Parts of which the same is assumed are named together.
    let mut parts = Vec::<(String, Vec<String>)>::new();
    let mut pending: Vec<(Vec<Field>, usize)> = vec![(Vec::new(), shape)];
    for next in 0..MAX_PARTS {
        let Some((path, shape)) = pending.get(next).cloned() else { break };
        let inner = shapes.parts(shape).filter(|_| path.len() < MAX_STEPS);
        pending.extend(inner.map(|(field, part)| ([&path[..], std::slice::from_ref(field)].concat(), part)));
        let nodes = match (shapes.is_counted(shape), shapes.is_read(shape)) {
            _ if path.is_empty() => continue,
            (false, _) => "selects one node",
            (true, true) => "has one value, however many nodes it selects,",
            (true, false) => continue,
        };
        let claim = kind(shapes, shape, TokenType::Any)
            .map_or(nodes.trim_end_matches(',').into(), |kind| format!("{nodes} and is {kind}"));
        let index = parts.iter().position(|part| part.0 == claim).unwrap_or_else(|| {
            parts.push((claim, Vec::new()));
            parts.len() - 1
        });
        parts[index].1.push(show_path(&path)[1..].to_owned());
    }
    for (claim, paths) in parts {
        claims.push(format!("{}{} {claim}", if paths.len() > 1 { "each of " } else { "" }, words::names(paths)));
    }
    claims
}

fn kind(shapes: &Shapes, shape: usize, declared: TokenType) -> Option<String> {
    let sort = shapes.sort(shape, declared);
    if let Some(calendar) = sort.calendar {
        return Some(format!("{}, which XPath does not take for a number", calendar.noun()));
    }
    let mut number = match (sort.is_integer, sort.least) {
        (true, Some(least)) => format!("an integer of at least {least}"),
        (true, None) => "an integer".into(),
        (false, _) => "a number".into(),
    };
    if shapes.is_read_as_text(shape) {
        number += " in its plain spelling";
    }
    match (sort.is_number, sort.is_boolean) {
        (Some(true), _) => Some(number),
        (Some(false), is_boolean) => is_boolean.then(|| "true or false".into()),
        (None, true) => Some(format!("{number}, true or false")),
        (None, false) => (number != "a number").then(|| format!("{number} if it is numeric")),
    }
}

fn about_arithmetic(program: &Program) -> Option<Diagnostic> {
    let computes = |site: &&Site| {
        let mut computes = false;
        site.sketch.walk(&mut |part| computes |= matches!(part, Sketch::Arithmetic(..)));
        computes && !site.sources.is_empty()
    };
    let message = "arithmetic on unknown values, as here, is taken to be exact, although a computer rounds";
    Some(Diagnostic::note("assumption", message).at(&program.sites().find(computes)?.expression.span))
}

/// One note for each kind of assumption about opaque terms, at the first of them.
fn about_terms(program: &Program) -> Vec<Diagnostic> {
    let mut groups = Vec::<(&str, &Site, Vec<String>)>::new();
    for site in program.sites() {
        site.sketch.walk(&mut |part| {
            let Sketch::Opaque(Application { function, arguments }) = part else { return };
            let Some(claim) = claim_about(&program.shapes, function).filter(|_| !arguments.is_empty()) else { return };
            let term = function.show(&Vec::from_iter(arguments.iter().map(|&index| format!("${}", site.names[index]))));
            match groups.iter_mut().find(|group| group.0 == claim) {
                Some((.., terms)) if terms.contains(&term) => {}
                Some((.., terms)) => terms.push(term),
                None => groups.push((claim, site, vec![term])),
            }
        });
    }
    let note = |(claim, site, terms): (&str, &Site, Vec<String>)| {
        let each = if terms.len() > 1 { "each of " } else { "" };
        let terms = words::names(terms.iter().map(|term| words::brief(term)));
        Diagnostic::note("assumption", format!("{each}{terms} is taken to {claim}")).at(&site.expression.span)
    };
    groups.into_iter().map(note).collect()
}

fn claim_about(shapes: &Shapes, function: &Arc<Function>) -> Option<&'static str> {
    let shape = shapes.of_term(function);
    let is_number = shapes.sort(shape, TokenType::Any).is_number == Some(true);
    match (function.result_type(), is_number, shapes.is_counted(shape)) {
        (Type::Number, ..) | (Type::String, true, _) => Some("be a number"),
        (Type::NodeSet, true, false) => Some("select one node, which is a number"),
        (Type::NodeSet, true, true) => Some("have one value, which is a number, however many nodes it selects"),
        (Type::NodeSet, false, false) if shapes.is_read(shape) => Some("select one node"),
        (Type::NodeSet, false, true) if shapes.is_read(shape) => Some("have one value, however many nodes it selects"),
        _ => None,
    }
}
