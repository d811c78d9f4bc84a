//! Which place or transition a position in a file belongs to.

use super::{Model, PlaceId, TransitionId};
use crate::source::{Location, Span};

/// What a setting or a diagnostic is about.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Owner {
    Workflow,
    Place(PlaceId),
    Transition(TransitionId),
}

impl Model {
    /// `None` for the workflow.
    pub fn id_of(&self, owner: Owner) -> Option<&str> {
        match owner {
            Owner::Workflow => None,
            Owner::Place(place) => Some(&self.places[place].id),
            Owner::Transition(transition) => Some(&self.transitions[transition].id),
        }
    }

    /// Its ID. An arc belongs to its transition, and a setting to the element that it is about.
    pub fn element_at(&self, location: &Location) -> Option<&str> {
        let places = self.places.iter_enumerated().map(|(id, place)| (&place.span, Owner::Place(id)));
        let transitions = self.transitions.iter_enumerated().flat_map(|(id, transition)| {
            let spans = transition.arcs().iter().map(|arc| &arc.span).chain([&transition.span]);
            spans.map(move |span| (span, Owner::Transition(id)))
        });
        let all = self.extents.iter().map(|(span, owner)| (span, *owner)).chain(places).chain(transitions);
        let mut in_file = all.filter(|(span, _): &(&Span, _)| span.file() == location.file).peekable();
        let offset = in_file.peek()?.0.offset_of(location);
        self.id_of(in_file.find(|(span, _)| span.contains(offset))?.1)
    }
}
