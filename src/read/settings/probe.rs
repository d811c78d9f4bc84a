//! Says what the variables in a requirement's test of values stand for.

use crate::diagnostic::{Diagnostic, Fallible, closest};
use crate::model::{Model, PlaceId, Probe, TokenKind, TransitionId, Variable};
use crate::words::{self, brief};
use crate::xpath::Expression;

/// What a test is about, besides the global variables.
#[derive(Clone, Copy)]
pub enum Tested {
    Transition(TransitionId),
    Place(PlaceId),
    /// The places that its variables name.
    NamedPlaces,
}

pub fn bind(model: &Model, tested: Tested, test: Expression) -> Fallible<Probe> {
    let offered = offered_variables(model, tested, &test);
    let names = offered.iter().map(|variable| variable.name.as_str());
    let known: Vec<&str> = names.chain(model.globals.iter().map(|global| global.name.as_str())).collect();
    refuse_bare_names(&test, &known)?;
    if let Some(name) = test.uses.variables.iter().find(|name| !known.contains(&name.as_str())) {
        return unbound(model, tested, name, &known).at(&test.span).fail();
    }
    Ok(match tested {
        Tested::Transition(id) => Probe { transition: Some(id), variables: offered, test },
        Tested::Place(_) | Tested::NamedPlaces => {
            let mut variables = offered;
            variables.retain(|variable| test.uses.variables.contains(&variable.name));
            Probe { transition: None, variables, test }
        }
    })
}

fn offered_variables(model: &Model, tested: Tested, test: &Expression) -> Vec<Variable> {
    let variable = |name: &str, place| Variable { name: name.into(), place, span: test.span.clone() };
    match tested {
        Tested::Transition(id) => model.transitions[id].variables.clone(),
        _ if model.token_kind == TokenKind::Black => Vec::new(),
        Tested::Place(place) => {
            let mut names = vec![model.places[place].id.as_str(), "token"];
            names.dedup();
            names.into_iter().map(|name| variable(name, place)).collect()
        }
        Tested::NamedPlaces => model.places.iter_enumerated().map(|(id, place)| variable(&place.id, id)).collect(),
    }
}

/// A path that selects nothing makes a comparison false, and so would let `never` hold by a slip.
fn refuse_bare_names(test: &Expression, known: &[&str]) -> Fallible<()> {
    let error = |message: String| Diagnostic::error("bad-formula", message).at(&test.span);
    if let Some(name) = test.uses.children.first() {
        let help = match closest(name, known.iter().copied()) {
            Some(variable) => format!("write `${variable}`"),
            None => format!("write `'{}'` if the word is meant, or end the test before it with brackets", brief(name)),
        };
        return error(format!("`{}` in this test is neither a variable nor a text", brief(name))).help(help).fail();
    }
    if test.uses.variables.is_empty() {
        return error("this test names no variable".into()).help("test one, as in `$amount > 5`").fail();
    }
    Ok(())
}

fn unbound(model: &Model, tested: Tested, name: &str, known: &[&str]) -> Diagnostic {
    let shown = brief(name);
    let message = match tested {
        _ if model.token_kind == TokenKind::Black => format!("the net declares no variable `{shown}`"),
        Tested::Transition(id) => format!("no arc of `{}` binds the variable `${shown}`", model.transitions[id].name()),
        Tested::Place(id) => format!("`${shown}` is not the token of `{}`", model.places[id].name()),
        Tested::NamedPlaces => format!("there is no place `{shown}` for `${shown}` to name"),
    };
    let help = match known {
        _ if let Some(meant) = closest(name, known.iter().copied()) => format!("did you mean `${meant}`?"),
        [] if model.token_kind == TokenKind::Black => {
            "tokens in PNML have no values; only a net with data has some".into()
        }
        [] => "test a place instead, as in `p when $token > 5`".into(),
        _ => format!("this test can use {}", words::names(known.iter().map(|name| format!("${}", brief(name))))),
    };
    Diagnostic::error("unbound-variable", message).help(help)
}
