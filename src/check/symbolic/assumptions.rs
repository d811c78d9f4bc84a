//! Notes on what the verdicts assume about symbolic values.

use crate::dataflow::Origin;
use crate::diagnostic::Diagnostic;
use crate::explain::assumptions::{about_lists, about_unknowns};
use crate::interpreter::Interpreter;
use crate::model::{Model, TokenType};
use crate::symbolic::{Program, Shapes};
use crate::words;
use crate::xpath::{Field, Operator, Sketch, Type, show_path};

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
        let each = if origins.len() > 1 { "each " } else { "" };
        (origins, format!("may {each}be anything, assuming that {}", claims.join(", and ")))
    };
    let mut notes = about_unknowns(model, unknowns.into_iter().map(assumed).collect());
    notes.extend(about_lists(interpreter));
    notes.extend(about_arithmetic(program));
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
            (true, true) => "selects no nodes that differ",
            (true, false) => continue,
        };
        let claim = kind(shapes, shape, TokenType::Any).map_or(nodes.into(), |kind| format!("{nodes} and is {kind}"));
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

fn about_arithmetic(program: &Program) -> Vec<Diagnostic> {
    let (mut computing, mut opaque) = (None, None);
    for site in program.sites().filter(|site| !site.sources.is_empty()) {
        site.sketch.walk(&mut |part| {
            let is_opaque = match part {
                Sketch::Arithmetic(_, rest) => {
                    computing.get_or_insert(site);
                    let divides = |operator| matches!(operator, Operator::Divide | Operator::Remainder);
                    rest.iter().any(|(operator, operand)| divides(*operator) && !matches!(operand, Sketch::Number(_)))
                }
                Sketch::Opaque(application) => {
                    let shape = program.shapes.of_term(&application.function);
                    let is_numeric = program.shapes.sort(shape, TokenType::Any).is_number == Some(true);
                    is_numeric
                        || part.result_type() == Type::Number
                        || (part.result_type() == Type::NodeSet && program.shapes.is_read(shape))
                }
                _ => false,
            };
            opaque = opaque.or(is_opaque.then_some(site));
        });
    }
    let exact = "arithmetic on unknown values, as here, is taken to be exact, although a computer rounds";
    let defined = "what a function, a division or a path gives for unknown values, as here, is taken to be one value, \
                   and a number where it is used as one";
    let notes = [(computing, exact), (opaque, defined)].into_iter();
    notes
        .filter_map(|(site, message)| Some(Diagnostic::note("assumption", message).at(&site?.expression.span)))
        .collect()
}
