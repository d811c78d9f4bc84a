//! Some places and transitions of the outline, as a small model of their own.

use hashbrown::HashMap;

use super::outline::Outline;
use crate::engines::guided::{Cue, Script};
use crate::interpreter::Action;
use crate::model::{
    Arc, ByPlace, ByTransition, Event, Formula, Happening, Model, PlaceId, Property, Query, Steps, TransitionId,
};
use crate::net::Cause;

pub struct Excerpt<'m> {
    original: &'m Model,
    pub model: Model,
    /// What each has been in the outline.
    pub places: ByPlace<PlaceId>,
    pub transitions: ByTransition<TransitionId>,
    own_places: HashMap<PlaceId, PlaceId>,
    own_transitions: HashMap<TransitionId, TransitionId>,
}

impl<'m> Excerpt<'m> {
    /// The places must include all that the transitions touch.
    pub fn of(outline: &Outline<'m>, places: Vec<PlaceId>, mut transitions: Vec<TransitionId>) -> Self {
        // An external event goes under the first transition that waits for it.
        transitions.sort();
        let (original, places, transitions) = (outline.model, ByPlace::from(places), ByTransition::from(transitions));
        let own_places: HashMap<_, _> = places.iter_enumerated().map(|(own, &id)| (id, own)).collect();
        let own_transitions = transitions.iter_enumerated().map(|(own, &id)| (id, own)).collect();
        let mut model = original.without_net();
        // With a deadline it states times, even if none of its transitions does.
        model.deadline.get_or_insert((0, original.span.clone()));
        model.places = places.iter().map(|&id| original.places[id].clone()).collect();
        for &id in &transitions {
            let mut copy = outline.transition(id).clone();
            copy.variables.iter_mut().for_each(|variable| variable.place = own_places[&variable.place]);
            copy.set_arcs(copy.arcs().iter().map(|arc| Arc { place: own_places[&arc.place], ..arc.clone() }).collect());
            model.transitions.push(copy);
        }
        Self { original, model, places, transitions, own_places, own_transitions }
    }

    /// Those that stand for fragments, each with its number in the outline.
    pub fn operations(&self) -> impl Iterator<Item = (TransitionId, TransitionId)> {
        let numbered = self.transitions.iter_enumerated().map(|(own, &id)| (own, id));
        numbered.filter(|(_, id)| id.index() >= self.original.transitions.len())
    }

    /// What is left out is taken to be at rest: its places have their first tokens, and nothing there is enabled.
    pub fn query(&self, query: &Query) -> Option<Query> {
        let each = |parts: &[Query]| parts.iter().map(|part| self.query(part)).collect::<Option<Vec<_>>>();
        let own = |id| self.own_transitions.get(id).copied();
        Some(match query {
            Query::AtLeast(terms, least) => {
                let (mut own_terms, mut least) = (Vec::new(), *least);
                for &(counter, factor) in terms {
                    let place = counter.assume_place();
                    match self.own_places.get(&place) {
                        Some(&own) => own_terms.push((own, factor)),
                        None => least -= i128::from(factor) * i128::from(self.original.places[place].tokens.len()),
                    }
                }
                Query::sum_at_least(own_terms, least)
            }
            Query::Enabled(id) => Query::Enabled(own(id)?),
            Query::Ready(id) => Query::Ready(own(id)?),
            Query::Running(id) => Query::Running(own(id)?),
            Query::Value(_) => return None,
            Query::Not(inner) => !self.query(inner)?,
            Query::All(parts) => Query::conjunction(each(parts)?),
            Query::Any(parts) => Query::disjunction(each(parts)?),
            Query::Ending | Query::HeldBack | Query::NeedsEnvironment => query.clone(),
        })
    }

    /// `None` for CTL, which more runs can make true as well as false.
    pub fn property(&self, property: &Property) -> Option<Property> {
        let happening =
            |it: &Happening| Some(Happening { state: self.query(&it.state)?, steps: self.steps(&it.steps)? });
        Some(match property {
            Property::Ctl(_) => return None,
            Property::Ltl(formula) => Property::Ltl(self.formula(formula)?),
            Property::AtMost(steps, most) => Property::AtMost(self.steps(steps)?, *most),
            Property::Within { cause, effect, limit } => {
                Property::Within { cause: happening(cause)?, effect: happening(effect)?, limit: *limit }
            }
        })
    }

    fn formula(&self, formula: &Formula) -> Option<Formula> {
        let each = |parts: &[Formula]| parts.iter().map(|part| self.formula(part)).collect::<Option<Vec<_>>>();
        Some(match formula {
            Formula::State(query) => Formula::State(self.query(query)?),
            Formula::Step(steps) => Formula::Step(self.steps(steps)?),
            Formula::Not(inner) => !self.formula(inner)?,
            Formula::All(parts) => Formula::conjunction(each(parts)?),
            Formula::Any(parts) => Formula::disjunction(each(parts)?),
            Formula::Next(runs, then) => Formula::next(*runs, self.formula(then)?),
            Formula::Until(runs, holding, goal) => Formula::until(*runs, self.formula(holding)?, self.formula(goal)?),
        })
    }

    fn steps(&self, steps: &Steps) -> Option<Steps> {
        let transitions = steps.transitions.iter().map(|id| self.own_transitions.get(id).copied());
        Some(Steps { transitions: transitions.collect::<Option<_>>()?, are_ends: steps.are_ends })
    }

    /// The same script, with the outline's numbers.
    pub fn in_outline(&self, script: Script) -> Script {
        let renumber = |cause| match cause {
            Cause::Step(action) => Cause::Step(Action { transition: self.transitions[action.transition], ..action }),
            Cause::Event(Event::External(id)) => Cause::Event(Event::External(self.transitions[id])),
            Cause::Event(Event::Timer(id)) => Cause::Event(Event::Timer(self.transitions[id])),
            Cause::Event(Event::Change(place)) => Cause::Event(Event::Change(self.places[place])),
            other => other,
        };
        Script { cues: script.cues.into_iter().map(|cue| Cue { cause: cue.cause.map(renumber), ..cue }).collect() }
    }
}
