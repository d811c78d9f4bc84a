//! Makes the plain model, whose nodes are called as the coloured ones with their colours: `forks(p1)`, `eat(x=p1)`.

use hashbrown::HashMap;

use super::bindings::{Scheme, Unfolder};
use super::parser::Variable;
use super::sort::{Colour, Sort};
use super::term::Multiset;
use crate::budget::checkpoint;
use crate::diagnostic::{Diagnostic, Fallible};
use crate::model::{
    Arc, ArcKind, ByPlace, ByTransition, Colouring, Family, MAX_TOKENS, Model, Place, PlaceId, Role, Tokens,
    Transition, TransitionId, Written,
};
use crate::read::gwdl::duplicate;
use crate::read::pnml::arcs::Arcs;
use crate::source::Span;

/// The coloured net.
pub struct Skeleton<'s, 'a> {
    /// It has only the nodes.
    pub model: &'s Model,
    pub sorts: ByPlace<Sort>,
    pub marking: &'s ByPlace<Multiset>,
    pub schemes: &'s ByTransition<Scheme>,
    pub variables: ByTransition<Vec<Variable<'a>>>,
    pub arc_spans: ByTransition<Vec<Span>>,
}

impl Skeleton<'_, '_> {
    pub fn instantiate(&self, mut found: Unfolder) -> Fallible<Model> {
        let (mut model, mut colouring) = (self.model.without_net(), Colouring::default());
        let mut places = HashMap::new();
        for ((id, place), role) in self.model.places.iter_enumerated().zip(self.roles()) {
            let mut family = Family::new(&place.id, place.name(), &place.span);
            // A final place that no run reaches is still what the net is to reach.
            if role.is_sink() && found.colours[id].is_empty() {
                found.colours[id].push(0);
            }
            found.colours[id].sort_unstable();
            for &colour in &found.colours[id] {
                family.members.push(model.places.push(self.place(id, colour)?));
                places.insert((id, colour), model.places.last_idx());
                colouring.roles.push(role);
            }
            colouring.places.push(family);
        }
        let mut arcs = Arcs::default();
        for (id, transition) in self.model.transitions.iter_enumerated() {
            let mut family = Family::new(&transition.id, transition.name(), &transition.span);
            for (binding, tokens) in &found.instances[id] {
                let instance = model.transitions.push(self.transition(id, binding));
                family.members.push(instance);
                for ((arc, span), tokens) in self.schemes[id].arcs.iter().zip(&self.arc_spans[id]).zip(tokens) {
                    for (&colour, &count) in tokens {
                        let kind = if arc.is_input { ArcKind::Input } else { ArcKind::Output(Written::Control) };
                        let (place, weight) = (places[&(arc.place, colour)], within_limit(count, span)?);
                        arcs.add(instance, Arc { kind, place, weight, span: span.clone() })?;
                    }
                }
            }
            colouring.transitions.push(family);
        }
        arcs.attach_to(&mut model);
        refuse_clashes(&model)?;
        model.colouring = Some(colouring.into());
        Ok(model)
    }

    fn place(&self, id: PlaceId, colour: Colour) -> Fallible<Place> {
        checkpoint();
        let (place, sort) = (&self.model.places[id], &self.sorts[id]);
        let suffix = if *sort == Sort::Dot { String::new() } else { format!("({})", sort.name_of(colour)) };
        Ok(Place {
            label: place.label.as_ref().map(|label| format!("{label}{suffix}")),
            tokens: Tokens::plain(within_limit(self.marking[id].get(&colour).copied().unwrap_or(0), &place.span)?),
            ..Place::new(&format!("{}{suffix}", place.id), place.span.clone())
        })
    }

    fn transition(&self, id: TransitionId, binding: &[Colour]) -> Transition {
        checkpoint();
        let value = |(Variable { declaration, sort }, &colour): (&Variable, &Colour)| {
            let name = declaration.attribute("name").or(declaration.attribute("id")).unwrap_or("").trim();
            let colour = sort.name_of(colour);
            if sort.arity() > 1 { format!("{name}=({colour})") } else { format!("{name}={colour}") }
        };
        let values = Vec::from_iter(self.variables[id].iter().zip(binding).map(value));
        let suffix = if values.is_empty() { String::new() } else { format!("({})", values.join(", ")) };
        let coloured = &self.model.transitions[id];
        let mut transition = Transition::new(&format!("{}{suffix}", coloured.id), coloured.span.clone());
        transition.label = coloured.label.as_ref().map(|label| format!("{label}{suffix}"));
        transition
    }

    fn roles(&self) -> ByPlace<Role> {
        let mut roles = self.model.by_place(Role::default());
        for Scheme { arcs, .. } in self.schemes {
            for arc in arcs {
                let role = &mut roles[arc.place];
                role.produced |= !arc.is_input;
                role.needed |= arc.is_input;
                role.drained |= arc.is_input && arcs.iter().all(|other| other.is_input || other.place != arc.place);
                role.connected = true;
            }
        }
        roles
    }
}

fn within_limit(count: u64, span: &Span) -> Fallible<u64> {
    if count > MAX_TOKENS {
        return Diagnostic::error("bad-number", "this comes to more than 2^63 - 1 tokens of one colour")
            .at(span)
            .fail();
    }
    Ok(count)
}

/// Only an ID with brackets of its own can clash.
fn refuse_clashes(model: &Model) -> Fallible<()> {
    let mut spans = HashMap::new();
    let places = model.places.iter().map(|place| (&place.id, &place.span));
    for (id, span) in places.chain(model.transitions.iter().map(|transition| (&transition.id, &transition.span))) {
        if let Some(first) = spans.insert(id, span) {
            return duplicate("unfolded node", id, first, span);
        }
    }
    Ok(())
}
