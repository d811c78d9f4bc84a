//! Reads arcs, with their types and weights.

use std::mem::{Discriminant, discriminant};

use hashbrown::HashMap;
use roxmltree::Node;

use super::dialects::{self, Extension};
use super::labels::{self, Statement};
use super::net::{Reader, Referent};
use super::unsupported;
use crate::diagnostic::{Diagnostic, Fallible};
use crate::model::{Arc, ArcKind, ByTransition, MAX_TOKENS, Model, PlaceId, TransitionId, Written};
use crate::words::brief;

#[derive(Clone, Copy, PartialEq, Eq)]
enum ArcType {
    Normal,
    BothWays,
    Read,
    Inhibitor,
    Reset,
}

/// The arcs of each transition.
#[derive(Default)]
pub struct Arcs {
    lists: ByTransition<Vec<Arc>>,
    /// Where in its list an input or output arc is, so that a parallel one can add to it.
    positions: HashMap<(TransitionId, PlaceId, Discriminant<ArcKind>), usize>,
}

impl Arcs {
    pub fn add(&mut self, transition: TransitionId, arc: Arc) -> Fallible<()> {
        self.lists.resize_with(self.lists.len().max(transition.index() + 1), Vec::new);
        let list = &mut self.lists[transition];
        if arc.weight == 0 && !matches!(arc.kind, ArcKind::Inhibitor | ArcKind::Reset) {
            return Ok(());
        }
        if matches!(arc.kind, ArcKind::Input | ArcKind::Output(_)) {
            let position =
                *self.positions.entry((transition, arc.place, discriminant(&arc.kind))).or_insert(list.len());
            if let Some(twin) = list.get_mut(position) {
                twin.weight += arc.weight;
                if twin.weight > MAX_TOKENS {
                    let message = "these parallel arcs move more than 2^63 - 1 tokens";
                    return Diagnostic::error("bad-number", message).at(&arc.span).fail();
                }
                return Ok(());
            }
        }
        list.push(arc);
        Ok(())
    }

    pub fn attach_to(self, model: &mut Model) {
        for (transition, arcs) in model.transitions.iter_mut().zip(self.lists) {
            transition.set_arcs(arcs);
        }
    }
}

impl<'a> Reader<'_, 'a> {
    pub fn read_arcs(&mut self, arcs: &mut Arcs) -> Fallible<()> {
        let is_pnmlx = self.data.is_pnmlx(self.scope.places.iter().map(|&(_, place)| place));
        for element in std::mem::take(&mut self.scope.arcs) {
            let mut path = vec![self.target(element, "source")?, self.target(element, "target")?];
            // It leads from a place through a transition to a place.
            if element.tag_name().name() == "transportArc" && element.has_attribute("transition") {
                path.insert(1, self.target(element, "transition")?);
            }
            let (weight, arc_type) = (self.weight(element, is_pnmlx)?, self.arc_type(element)?);
            // PIPE follows one token along tagged arcs, which fire as any other.
            labels::statements(self.ledger, element, "tagged")?;
            for ends in path.windows(2) {
                let span = self.ledger.tag(element);
                let (place, transition, normal) = match (ends[0], ends[1]) {
                    (Referent::Place(place), Referent::Transition(transition)) => (place, transition, ArcKind::Input),
                    (Referent::Transition(transition), Referent::Place(place)) => {
                        (place, transition, ArcKind::Output(Written::Control))
                    }
                    (Referent::Replaced(page), Referent::Place(place))
                    | (Referent::Place(place), Referent::Replaced(page)) => {
                        if weight == 1 && arc_type == ArcType::Normal && self.scope.on_subpage.contains(&(page, place))
                        {
                            continue;
                        }
                        let message = "a subpage replaces the transition of this arc, and cannot stand for the arc";
                        let help = "make it a plain arc of weight 1, and repeat its place on the subpage";
                        return unsupported(message).at(&span).help(help).fail();
                    }
                    _ => {
                        let error = Diagnostic::error("bad-arc", "an arc must join a place and a transition");
                        return error.at(&span).fail();
                    }
                };
                let kind = match arc_type {
                    ArcType::Normal => normal,
                    ArcType::BothWays => {
                        arcs.add(transition, Arc { kind: ArcKind::Input, place, weight, span: span.clone() })?;
                        ArcKind::Output(Written::Control)
                    }
                    ArcType::Read => ArcKind::Read,
                    ArcType::Inhibitor => ArcKind::Inhibitor,
                    ArcType::Reset => ArcKind::Reset,
                };
                arcs.add(transition, Arc { kind, place, weight, span })?;
            }
        }
        Ok(())
    }

    fn weight(&mut self, arc: Node<'a, 'a>, is_pnmlx: bool) -> Fallible<u64> {
        let mut statements = labels::statements(self.ledger, arc, "weight")?;
        let has_weight = !statements.is_empty();
        for inscription in labels::statements(self.ledger, arc, "inscription")? {
            // Beside its `weight`, TAPAAL inscribes an input arc with a time interval and an output arc with 1.
            if dialects::is_interval(&inscription.text) {
                if !dialects::admits_every_age(&inscription.text) {
                    self.ledger.ignore(Extension::Times, inscription.element);
                }
            } else if !(has_weight && inscription.element == arc && inscription.text == "1") {
                statements.push(inscription);
            }
        }
        // PNMLX names an arc by its weight.
        if is_pnmlx && statements.is_empty() {
            let number = labels::name(arc).filter(|name| name.bytes().all(|byte| byte.is_ascii_digit()));
            statements.extend(number.map(|text| Statement { text, element: arc }));
        }
        Ok(labels::count(self.ledger, &self.declarations.constants, &statements, "a weight")?.unwrap_or(1))
    }

    fn arc_type(&mut self, arc: Node<'a, 'a>) -> Fallible<ArcType> {
        let mut statements = labels::statements(self.ledger, arc, "type")?;
        statements.extend(labels::statements(self.ledger, arc, "arctype")?);
        // As in `inhibitorArc`.
        let name = arc.tag_name().name();
        let prefix = name[..name.len() - "arc".len()].trim_end_matches(['-', '_']);
        if !prefix.is_empty() {
            statements.push(Statement { text: prefix.into(), element: arc });
        }
        let meaning = |Statement { text, .. }: &Statement| match text.to_lowercase().as_str() {
            "normal" | "ordinary" | "regular" | "timed" | "transport" | "input" | "output" => Ok(ArcType::Normal),
            "biflow" | "both" => Ok(ArcType::BothWays),
            "read" | "test" => Ok(ArcType::Read),
            "inhibitor" | "tapninhibitor" => Ok(ArcType::Inhibitor),
            "reset" => Ok(ArcType::Reset),
            _ => unsupported(format!("arcs of type `{}` are not supported", brief(text)))
                .at(&self.ledger.tag(arc))
                .fail(),
        };
        Ok(labels::agreed(self.ledger, &statements, "the type of an arc", meaning)?.unwrap_or(ArcType::Normal))
    }
}
