//! Reads final markings, which ProM lists for the net and other tools put on the places.

use std::collections::BTreeMap;

use roxmltree::Node;

use super::dialects::Part;
use super::net::{Reader, Referent};
use super::{labels, unsupported};
use crate::diagnostic::{Diagnostic, Fallible};
use crate::model::PlaceId;

/// The places with tokens, in order.
pub type Marking = Vec<(PlaceId, u64)>;

impl<'a> Reader<'_, 'a> {
    pub fn read_final_markings(&mut self) -> Fallible<Vec<Marking>> {
        let (mut markings, mut empty) = (Vec::new(), None);
        for list in std::mem::take(&mut self.scope.finals) {
            for element in self.ledger.children(list, "marking", Part::Label) {
                let marking = self.listed_marking(element)?;
                // Tools write an empty marking where none was chosen.
                if marking.is_empty() {
                    empty = Some(element);
                } else {
                    markings.push(marking);
                }
            }
        }
        if let Some(element) = empty.filter(|_| !markings.is_empty()) {
            let warning = Diagnostic::warning("ignored-extension", "this final marking is empty, so it is ignored");
            let help = "only the other final markings count; remove it, or give it a place";
            self.model.diagnostics.push(warning.at(&self.ledger.tag(element)).help(help));
        }
        let on_places = self.marking_on_places()?;
        match on_places.first() {
            Some(_) if markings.is_empty() => Ok(vec![on_places]),
            Some(&(place, _)) if !markings.contains(&on_places) => {
                unsupported("the final marking on the places is none of those in `finalmarkings`")
                    .at(&self.model.places[place].span)
                    .help("state the final markings in only one of these ways")
                    .fail()
            }
            _ => Ok(markings),
        }
    }

    fn listed_marking(&mut self, marking: Node<'a, 'a>) -> Fallible<Marking> {
        self.ledger.attribute(marking, "id");
        let mut wanted = BTreeMap::new();
        for entry in self.ledger.children(marking, "place", Part::Label) {
            // LoLA's tools name the place by `id`.
            let key = if entry.has_attribute("id") && !entry.has_attribute("idref") { "id" } else { "idref" };
            let Referent::Place(place) = self.target(entry, key)? else {
                return Diagnostic::error("bad-reference", "a marking lists places").at(&self.ledger.tag(entry)).fail();
            };
            let statements = labels::content(self.ledger, entry)?;
            let tokens = labels::count(self.ledger, &self.declarations.constants, &statements, "a marking")?;
            if wanted.insert(place, tokens.unwrap_or(1)).is_some() {
                let message = format!("this marking lists the place `{}` twice", self.model.places[place].id);
                return unsupported(message).at(&self.ledger.tag(entry)).help("keep only one").fail();
            }
        }
        Ok(wanted.into_iter().filter(|&(_, tokens)| tokens > 0).collect())
    }

    fn marking_on_places(&mut self) -> Fallible<Marking> {
        let mut stated = BTreeMap::<PlaceId, Vec<_>>::new();
        for &(place, element) in &self.scope.places {
            let statements = labels::statements(self.ledger, element, "finalMarking")?;
            if !statements.is_empty() {
                stated.entry(place).or_default().extend(statements);
            } else if let Some(label) = self.ledger.label(element, "finalMarking")? {
                let error = Diagnostic::error("bad-number", "this final marking has no number of tokens");
                return error.at(&self.ledger.tag(label)).help("write it as in `<text>1</text>`").fail();
            }
        }
        let mut marking = Vec::new();
        for (place, statements) in stated {
            match labels::count(self.ledger, &self.declarations.constants, &statements, "a final marking")? {
                Some(0) | None => {}
                Some(tokens) => marking.push((place, tokens)),
            }
        }
        Ok(marking)
    }
}
