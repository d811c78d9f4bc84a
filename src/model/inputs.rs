//! Supplies the tokens that a workflow's caller would.

use super::{Model, PlaceId, TransitionId};
use crate::diagnostic::{Diagnostic, Fallible};
use crate::words;
use crate::xpath::Value;

impl Model {
    pub fn supply_inputs(&mut self) -> Fallible<()> {
        let declared = self.supply(|model, place| model.places[place].is_input);
        self.note_supplied(&declared, "the workflow takes it as an input");
        let has_tokens = |id: TransitionId| {
            self.transitions[id].touches().iter().all(|t| self.places[t.place].tokens.len() >= t.needs)
        };
        if !self.has_all_inputs && !self.transitions.indices().any(has_tokens) {
            let roles = self.roles();
            let guessed = self.supply(|_, place| roles[place].needed && !roles[place].produced);
            self.note_supplied(&guessed, "nothing could start otherwise");
        }
        self.places.iter().try_for_each(|place| match place.capacity {
            Some(capacity) if place.tokens.len() > capacity => {
                let tokens = words::count(place.tokens.len(), "token");
                let message = format!("`{}` starts with {tokens}, but its capacity is {capacity}", place.name());
                Diagnostic::error("over-capacity", message).at(&place.span).fail()
            }
            _ => Ok(()),
        })
    }

    fn supply(&mut self, wanted: impl Fn(&Self, PlaceId) -> bool) -> Vec<PlaceId> {
        let places: Vec<_> = self
            .places
            .indices()
            .filter(|&id| self.places[id].tokens.is_empty() && !self.places[id].is_stated && wanted(self, id))
            .collect();
        places.iter().for_each(|&id| self.places[id].tokens.push(Value::Unknown, 1));
        places
    }

    fn note_supplied(&mut self, places: &[PlaceId], reason: &str) {
        if let Some(&first) = places.first() {
            let names = words::names(places.iter().map(|&id| self.places[id].name()));
            let each = if places.len() > 1 { "each of " } else { "" };
            let message = format!("one token of unknown value was put on {each}{names}, since {reason}");
            self.diagnostics.push(Diagnostic::note("supplied-input", message).at(&self.places[first].span));
        }
    }
}
