//! Reads the symmetric nets of ISO/IEC 15909-2, by unfolding them: a place for each colour that a place can hold, and a
//! transition for each binding that can occur.

mod bindings;
mod declarations;
mod instantiate;
mod narrowing;
mod parser;
mod sort;
mod term;

use roxmltree::Node;

use self::bindings::{Inscription, MAX_PARTS, Scheme, Unfolder};
use self::declarations::Declarations;
use self::instantiate::Skeleton;
use self::parser::Parser;
use self::sort::Sort;
use self::term::{Bag, Fuel, Multiset, Scalar};
use super::net::{Reader, Referent};
use super::unsupported;
use crate::diagnostic::{Diagnostic, Fallible};
use crate::model::{ByPlace, ByTransition, Model, PlaceId};
use crate::source::Span;
use crate::words;

/// A few seconds of work.
const MAX_STEPS: u64 = 400_000_000;

/// The reader has the net's nodes, as if they had no colours.
pub fn unfold<'a>(reader: &mut Reader<'_, 'a>, net: Node<'a, 'a>) -> Fallible<Model> {
    let (mut parser, mut fuel) = (Parser::new(Declarations::of(reader.ledger.source, net)?), Fuel(MAX_STEPS));
    let (mut sorts, mut marking) = (ByPlace::new(), ByPlace::new());
    for (place, element) in reader.scope.places.clone() {
        if place != sorts.next_idx() {
            return unsupported("a coloured place cannot be drawn twice").at(&reader.ledger.tag(element)).fail();
        }
        let (sort, tokens) = reader.coloured_place(place, element, &mut parser, &mut fuel)?;
        sorts.push(sort);
        marking.push(tokens);
    }
    let mut arcs = reader.model.by_transition(Vec::new());
    for element in reader.scope.arcs.clone() {
        match (element.tag_name().name(), reader.target(element, "source")?, reader.target(element, "target")?) {
            ("arc", Referent::Place(place), Referent::Transition(id)) => arcs[id].push((element, place, true)),
            ("arc", Referent::Transition(id), Referent::Place(place)) => arcs[id].push((element, place, false)),
            _ => {
                let message = "in a coloured net, an arc must be a plain one between a place and a transition";
                return Diagnostic::error("bad-arc", message).at(&reader.ledger.tag(element)).fail();
            }
        }
    }
    let (mut schemes, mut variables) = (ByTransition::new(), ByTransition::new());
    for (id, element) in reader.data.transitions.clone() {
        let mut inscriptions = Vec::new();
        for &(arc, place, is_input) in &arcs[id] {
            let tokens = match reader.structure(arc, "hlinscription")? {
                Some(structure) => parser.tokens(structure, &sorts[place])?,
                None if sorts[place] == Sort::Dot => Bag::One(Scalar::Constant(0)),
                None => {
                    return parser
                        .declarations
                        .refuse(arc, "this arc needs an `hlinscription`, which says the colours that it moves");
                }
            };
            inscriptions.push(Inscription { place, is_input, tokens });
        }
        let guard = reader.structure(element, "condition")?.map_or(Ok(Scalar::Constant(1)), |it| parser.guard(it))?;
        schemes.push(Scheme {
            sizes: parser.variables.iter().map(|it| it.sort.size()).collect(),
            guard,
            arcs: inscriptions,
        });
        variables.push(std::mem::take(&mut parser.variables));
    }
    let model = &reader.model;
    let found = Unfolder::run(&schemes, &marking, fuel)
        .map_err(|id| too_large(id.map_or(&model.span, |id| &model.transitions[id].span)))?;
    let arc_spans = arcs.iter().map(|arcs| arcs.iter().map(|arc| reader.ledger.tag(arc.0)).collect()).collect();
    Skeleton { model, sorts, marking: &marking, schemes: &schemes, variables, arc_spans }.instantiate(found)
}

fn too_large(span: &Span) -> Diagnostic {
    let [parts, steps] = [MAX_PARTS as u64, MAX_STEPS].map(words::number);
    let message =
        format!("unfolding stops here, at {parts} places, transitions and arcs, or {steps} steps to find them");
    Diagnostic::error("input-limit", message).at(span).help("check the net with smaller sorts")
}

impl<'a> Reader<'_, 'a> {
    fn coloured_place(
        &mut self,
        id: PlaceId,
        element: Node<'a, 'a>,
        parser: &mut Parser<'a>,
        fuel: &mut Fuel,
    ) -> Fallible<(Sort, Multiset)> {
        let sort = self.structure(element, "type")?.map_or(Ok(Sort::Dot), |it| parser.declarations.sort_in(it))?;
        let (structure, place) = (self.structure(element, "hlinitialMarking")?, &self.model.places[id]);
        if place.capacity.is_some() || (!place.tokens.is_empty() && (sort != Sort::Dot || structure.is_some())) {
            return unsupported("a coloured place can have neither a capacity nor a plain marking")
                .at(&place.span)
                .fail();
        }
        let tokens = match structure {
            Some(structure) => parser.tokens(structure, &sort)?,
            None => Bag::Scaled(Scalar::Constant(place.tokens.len()), Bag::One(Scalar::Constant(0)).into()),
        };
        if !parser.variables.is_empty() {
            return parser.declarations.refuse(element, "an initial marking cannot have a variable");
        }
        Ok((sort, tokens.value(&[], fuel).filter(|_| fuel.burn(0)).ok_or_else(|| too_large(&place.span))?))
    }

    /// What a label means is in its `structure`. Its `text` is each tool's own way to show that.
    fn structure(&mut self, node: Node<'a, 'a>, name: &str) -> Fallible<Option<Node<'a, 'a>>> {
        let Some(label) = self.ledger.label(node, name)? else { return Ok(None) };
        let (text, structure) = (self.ledger.label(label, "text")?, self.ledger.label(label, "structure")?);
        text.into_iter().chain(structure).for_each(|part| self.ledger.close(part));
        if structure.is_none() && text.is_some_and(|text| !self.ledger.text(text).is_empty()) {
            let error = Diagnostic::error(
                "coloured-net",
                format!("this `{name}` has only a `text`, which is in the language of one tool"),
            );
            return error
                .at(&self.ledger.tag(label))
                .help("export the net as standard PNML, where it has a `structure`")
                .fail();
        }
        Ok(structure)
    }
}
