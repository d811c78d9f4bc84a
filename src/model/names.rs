//! Finds places and transitions by name, and the nodes that those of a coloured net were unfolded to.

use std::sync::OnceLock;

use hashbrown::HashMap;
use index_vec::Idx;

use super::{ByPlace, Model, PlaceId, Role, Transition, TransitionId};
use crate::diagnostic::{Diagnostic, Fallible};
use crate::source::Span;
use crate::xpath::Expression;

/// Built at the first look-up, so that must come after all nodes of its kind are read.
#[derive(Clone, Default)]
pub struct Names {
    places: OnceLock<HashMap<String, PlaceId>>,
    transitions: OnceLock<HashMap<String, TransitionId>>,
}

/// A place or transition of a coloured net.
#[derive(Clone)]
pub struct Family<Id> {
    pub id: String,
    pub name: String,
    pub span: Span,
    /// One for each colour or binding that can occur, so perhaps none.
    pub members: Vec<Id>,
}

#[derive(Clone, Default)]
pub struct Colouring {
    pub places: Vec<Family<PlaceId>>,
    pub transitions: Vec<Family<TransitionId>>,
    /// Each has that of its coloured place, so a colour that nothing takes does not pass for a final place.
    pub roles: ByPlace<Role>,
}

impl<Id: Clone> Family<Id> {
    pub fn new(id: &str, name: &str, span: &Span) -> Self {
        Self { id: id.into(), name: name.into(), span: span.clone(), members: Vec::new() }
    }

    fn members_of(families: &[Self], name: &str) -> Option<Vec<Id>> {
        let by_id = families.iter().find(|family| family.id == name);
        by_id.or_else(|| families.iter().find(|family| family.name == name)).map(|family| family.members.clone())
    }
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
        let families = self.colouring.iter().flat_map(|colouring| &colouring.places);
        self.find_place(name).ok_or_else(|| unknown("place", name, span, self.place_names(), families).into())
    }

    pub fn transition_named(&self, name: &str, span: &Span) -> Fallible<TransitionId> {
        let families = self.colouring.iter().flat_map(|colouring| &colouring.transitions);
        self.find_transition(name)
            .ok_or_else(|| unknown("transition", name, span, self.transition_names(), families).into())
    }

    /// The members of the coloured place with this name.
    pub fn find_coloured_place(&self, name: &str) -> Option<Vec<PlaceId>> {
        Family::members_of(&self.colouring.as_ref()?.places, name)
    }

    pub fn find_coloured_transition(&self, name: &str) -> Option<Vec<TransitionId>> {
        Family::members_of(&self.colouring.as_ref()?.transitions, name)
    }

    /// Those, or else the one place with this name.
    pub fn places_named(&self, name: &str, span: &Span) -> Fallible<Vec<PlaceId>> {
        self.find_coloured_place(name).map_or_else(|| Ok(vec![self.place_named(name, span)?]), Ok)
    }

    pub fn transitions_named(&self, name: &str, span: &Span) -> Fallible<Vec<TransitionId>> {
        self.find_coloured_transition(name).map_or_else(|| Ok(vec![self.transition_named(name, span)?]), Ok)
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

fn unknown<'a, Id: 'a>(
    kind: &str,
    name: &str,
    span: &Span,
    nodes: impl Iterator<Item = Spellings<'a>>,
    families: impl Iterator<Item = &'a Family<Id>>,
) -> Diagnostic {
    let coloured = Vec::from_iter(families.flat_map(|family| [family.id.as_str(), &family.name]));
    let error = |message| Diagnostic::error(&format!("unknown-{kind}"), message).at(span);
    if coloured.contains(&name) {
        return error(format!("`{name}` is a coloured {kind}, and one of its colours is needed here"));
    }
    error(format!("there is no {kind} `{name}`"))
        .suggest(name, coloured.into_iter().chain(nodes.flat_map(|(id, label)| [id, label])))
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
