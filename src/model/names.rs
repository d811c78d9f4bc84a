//! Finds places and transitions by name.

use std::sync::OnceLock;

use hashbrown::HashMap;
use index_vec::Idx;

use super::{Model, PlaceId, Transition, TransitionId};
use crate::diagnostic::{Diagnostic, Fallible};
use crate::source::Span;
use crate::xpath::Expression;

/// Built at the first look-up, so that must come after all nodes of its kind are read.
#[derive(Clone, Default)]
pub struct Names {
    places: OnceLock<HashMap<String, PlaceId>>,
    transitions: OnceLock<HashMap<String, TransitionId>>,
}

/// An ID, and what reports call it.
type Spellings<'a> = (&'a str, &'a str);

impl Model {
    /// A copy to which nodes can still be added.
    pub fn to_extend(&self) -> Self {
        Self { names: Names::default(), ..self.clone() }
    }

    pub fn find_place(&self, name: &str) -> Option<PlaceId> {
        self.names.places.get_or_init(|| index(self.place_names())).get(name).copied()
    }

    pub fn find_transition(&self, name: &str) -> Option<TransitionId> {
        self.names.transitions.get_or_init(|| index(self.transition_names())).get(name).copied()
    }

    /// The place that `name`, written at `span`, refers to. The error costs a look at every name.
    pub fn place_named(&self, name: &str, span: &Span) -> Fallible<PlaceId> {
        self.find_place(name).ok_or_else(|| unknown("place", name, span, self.place_names()).into())
    }

    pub fn transition_named(&self, name: &str, span: &Span) -> Fallible<TransitionId> {
        self.find_transition(name).ok_or_else(|| unknown("transition", name, span, self.transition_names()).into())
    }

    fn place_names(&self) -> impl Iterator<Item = Spellings<'_>> {
        self.places.iter().map(|place| (place.id.as_str(), place.name()))
    }

    fn transition_names(&self) -> impl Iterator<Item = Spellings<'_>> {
        self.transitions.iter().map(|transition| (transition.id.as_str(), transition.name()))
    }
}

/// IDs come first. Labels are unique, and reports show them, so they work too.
fn index<'a, Id: Idx>(nodes: impl Iterator<Item = Spellings<'a>>) -> HashMap<String, Id> {
    let mut index = HashMap::new();
    for (number, (id, label)) in nodes.enumerate() {
        index.insert(id.to_owned(), Id::from_usize(number));
        index.entry_ref(label).or_insert(Id::from_usize(number));
    }
    index
}

fn unknown<'a>(kind: &str, name: &str, span: &Span, nodes: impl Iterator<Item = Spellings<'a>>) -> Diagnostic {
    let error = Diagnostic::error(&format!("unknown-{kind}"), format!("there is no {kind} `{name}`"));
    error.at(span).suggest(name, nodes.flat_map(|(id, label)| [id, label]))
}

impl Transition {
    /// Every variable that the expression mentions must be on one of its arcs.
    pub fn require_bound(&self, expression: &Expression) -> Fallible<()> {
        let Some(name) = expression.uses.variables.iter().find(|name| self.variable(name).is_none()) else {
            return Ok(());
        };
        if let Some(variable) = self.variable(&format!("${name}")) {
            let message = format!("this arc names its variable `${name}`, so nothing binds `{name}`");
            let help = format!("an incoming arc gives the name without `$`: `edgeExpression=\"{name}\"`");
            return Diagnostic::error("unbound-variable", message).at(&variable.span).help(help).fail();
        }
        Diagnostic::error("unbound-variable", format!("no arc of `{}` binds the variable `${name}`", self.id))
            .at(&expression.span)
            .help(format!("add `edgeExpression=\"{name}\"` to a read or input arc"))
            .suggest(name, self.variables.iter().map(|variable| variable.name.as_str()))
            .fail()
    }
}
