//! The values of the start that `reversible` does not compare, and that a run may change.

use crate::diagnostic::Diagnostic;
use crate::explain::Subject;
use crate::model::{ByPlace, Model, PlaceId, TokenKind, Transition, Written};
use crate::words;
use crate::xpath::Value;

#[derive(Clone, PartialEq)]
enum Source {
    Constant(Value),
    Input(PlaceId),
}

/// What a place may ever hold.
#[derive(Clone, Default, PartialEq)]
struct Held {
    first: Option<Source>,
    is_varied: bool,
    /// An input, of which only one value in each case is tried.
    has_cases: bool,
}

impl Held {
    const ANYTHING: Self = Self { first: None, is_varied: true, has_cases: false };

    fn constant(value: Value) -> Self {
        Self { first: Some(Source::Constant(value)), ..Self::default() }
    }

    /// Returns whether it has grown.
    fn add(&mut self, other: &Self) -> bool {
        let before = self.clone();
        self.is_varied |=
            other.is_varied || (self.first.is_some() && other.first.is_some() && self.first != other.first);
        self.has_cases |= other.has_cases;
        if self.first.is_none() {
            self.first = other.first.clone();
        }
        *self != before
    }
}

pub fn warning(Subject { model, interpreter, .. }: Subject) -> Option<Diagnostic> {
    if model.token_kind == TokenKind::Black {
        return None;
    }
    let mut is_written: ByPlace<bool> = model.places.iter().map(|place| !place.values.is_empty()).collect();
    for (place, _) in model.transitions.iter().flat_map(Transition::writes) {
        is_written[place] = true;
    }
    let held = held(model);
    let is_ignored = |&id: &PlaceId| {
        let is_compared = interpreter.dataflow.sees(id) && !held[id].has_cases;
        !model.places[id].tokens.is_empty() && is_written[id] && held[id].is_varied && !is_compared
    };
    let places: Vec<_> = model.places.indices().filter(is_ignored).map(|id| &model.places[id]).collect();
    let first = places.first()?;
    let message = format!(
        "`reversible` shows that the tokens come back, but the value on {} can change, and may never come back",
        words::names(places.iter().map(|place| place.name()))
    );
    let help = "values are compared only as far as a condition tells them apart; give back the token that was taken, \
                or state the values and test them in a condition";
    Some(Diagnostic::warning("ignored-values", message).at(&first.span).help(help))
}

fn held(model: &Model) -> ByPlace<Held> {
    let mut held = model.by_place(Held::default());
    for (id, place) in model.places.iter_enumerated() {
        for (value, count) in place.tokens.runs() {
            held[id].add(&match value {
                Value::Unknown => {
                    Held { first: Some(Source::Input(id)), is_varied: count > 1, has_cases: place.choices.is_empty() }
                }
                _ => Held::constant(value.clone()),
            });
        }
        for value in &place.values {
            held[id].add(&Held::constant(value.clone()));
        }
    }
    let mut copies = model.by_place(Vec::new());
    for transition in &model.transitions {
        for (place, written) in transition.writes() {
            match copied(transition, written) {
                Some(from) => copies[from].push(place),
                None => _ = held[place].add(&made(model, transition, written)),
            }
        }
    }
    let mut pending: Vec<PlaceId> = held.indices().collect();
    while let Some(from) = pending.pop() {
        let values = held[from].clone();
        for &place in &copies[from] {
            if held[place].add(&values) {
                pending.push(place);
            }
        }
    }
    held
}

/// The place whose token an arc passes on unchanged.
fn copied(transition: &Transition, written: &Written) -> Option<PlaceId> {
    let text = &written.expression()?.text;
    Some(transition.variable(text.strip_prefix('$').unwrap_or(text))?.place)
}

fn made(model: &Model, transition: &Transition, written: &Written) -> Held {
    match written {
        Written::Control if !(model.continues_after_failure && transition.is_operation()) => {
            Held::constant(Value::control(true))
        }
        Written::Expression(expression) => {
            let variables = transition.variables.iter().map(|variable| &variable.name);
            let mut names = variables.chain(transition.results.iter().map(|result| &result.name));
            if names.any(|name| expression.uses.includes(name)) {
                return Held::ANYTHING;
            }
            expression.value(&[]).map_or(Held::ANYTHING, Held::constant)
        }
        _ => Held::ANYTHING,
    }
}
