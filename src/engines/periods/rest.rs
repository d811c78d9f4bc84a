//! The *rest*: the model that is left without its [slice](super::slice), and the questions that it can answer.

use std::collections::BTreeSet;

use super::slice::{Reminder, Slice};
use crate::engines::derived::{add_arc, add_place, has_tokens, needed};
use crate::model::{
    ArcKind, CounterId, Duration, Formula, Happening, Model, Operation, PlaceId, Property, Query, Steps, Tokens, Touch,
    Transition, TransitionId, Written,
};

impl Slice<'_> {
    /// That some reminder is enabled. Where the rest has ended in such a state, the model goes on for ever.
    pub fn is_reminding(&self) -> Query {
        Query::disjunction(self.reminders.iter().map(|reminder| has_tokens(&self.model.transitions[reminder.id])))
    }

    /// The model in which no reminder fires. Where a wait is over, the last round may still be under way, so
    /// the reminder stands for that: it starts then, and takes up to its span.
    pub fn rest(&self) -> Model {
        let mut model = self.silenced();
        for reminder in self.reminders.iter().filter(|reminder| self.span(reminder.id) > 0) {
            let (span, stand_in) = (self.span(reminder.id), &mut model.transitions[reminder.id]);
            stand_in.operation = Some(Operation::default());
            stand_in.timing.duration = Some(Duration { least: 0, most: Some(span) });
            let cue = stand_in.arcs()[0].place;
            let read: BTreeSet<PlaceId> =
                needed(&self.model.transitions[reminder.id]).map(|touch| touch.place).collect();
            for (id, transition) in self.model.transitions.iter_enumerated().filter(|&(id, _)| !self.has(id)) {
                let lasting = |touch: &Touch| if transition.is_operation() { 0 } else { touch.adds };
                let ends_wait = |touch: &Touch| touch.takes > lasting(touch) && read.contains(&touch.place);
                if transition.touches().iter().any(ends_wait) && self.model.duration(id).least < span {
                    add_arc(&mut model, id, ArcKind::Output(Written::Control), cue, 1);
                }
            }
        }
        model
    }

    /// The rest, and one reminder that takes the tokens that it waits on. Its first firing is as in the model.
    pub fn with_first_firing(&self, id: TransitionId) -> Model {
        let (mut model, reminder) = (self.silenced(), &self.model.transitions[id]);
        let cue = model.transitions[id].arcs()[0].place;
        model.places[cue].tokens = Tokens::plain(1);
        model.transitions[id].timing.trigger.clone_from(&reminder.timing.trigger);
        needed(reminder).for_each(|touch| add_arc(&mut model, id, ArcKind::Input, touch.place, touch.needs));
        model
    }

    /// Each reminder only takes from a new place.
    fn silenced(&self) -> Model {
        let mut model = self.model.clone();
        // With it the model states times, even if only its reminders did.
        model.deadline.get_or_insert((0, model.span.clone()));
        for &Reminder { id, .. } in &self.reminders {
            let (cue, reminder) = (add_place(&mut model), &self.model.transitions[id]);
            model.transitions[id] = Transition::new(&reminder.id, reminder.span.clone());
            add_arc(&mut model, id, ArcKind::Input, cue, 1);
        }
        model
    }

    /// The same question about an ending of the rest. Only logs tell an ending of the model from that.
    pub fn at_endings(&self, query: &Query) -> Option<Query> {
        let mut counts_log = false;
        query.for_each_atom(&mut |atom| counts_log |= counted(atom).any(|place| self.is_log(place)));
        (!counts_log).then(|| Query::conjunction([query.clone(), !self.is_reminding()]))
    }

    /// The same question about any state of the rest, if nothing that is cut off can change the answer.
    pub fn in_rest(&self, query: &Query) -> Option<Query> {
        let is_one_step = |it: &Reminder| it.tail.is_empty() && !self.model.transitions[it.id].is_operation();
        let is_instant = self.reminders.iter().all(is_one_step);
        let mut is_blind = true;
        query.for_each_atom(&mut |atom| {
            is_blind &= match atom {
                Query::Enabled(id) | Query::Ready(id) | Query::Running(id) => !self.has(*id),
                Query::Ending => is_instant,
                Query::NeedsEnvironment => false,
                _ => counted(atom).all(|place| self.inflow[place] == 0),
            }
        });
        let translate = |atom: &Query, truth: bool| {
            let atom = match atom {
                Query::Ending => Query::conjunction([Query::Ending, !self.is_reminding()]),
                _ => atom.clone(),
            };
            if truth { atom } else { !atom }
        };
        is_blind.then(|| query.rewritten(true, &translate))
    }

    /// A linear property that no step of the slice can affect. In a timed model, none counts steps with `X`.
    pub fn property_in_rest(&self, property: &Property) -> Option<Property> {
        let happening = |Happening { state, steps }: &Happening| {
            self.avoids(steps).then_some(Happening { state: self.in_rest(state)?, steps: steps.clone() })
        };
        match property {
            Property::Ltl(formula) => self.formula_in_rest(formula).map(Property::Ltl),
            Property::AtMost(steps, _) => self.avoids(steps).then(|| property.clone()),
            Property::Within { cause, effect, limit } => {
                Some(Property::Within { cause: happening(cause)?, effect: happening(effect)?, limit: *limit })
            }
            Property::Ctl(_) => None,
        }
    }

    pub fn formula_in_rest(&self, formula: &Formula) -> Option<Formula> {
        let is_blind = formula.everything().into_iter().all(|part| match part {
            Formula::State(query) => self.in_rest(query).is_some(),
            Formula::Step(steps) => self.avoids(steps),
            _ => true,
        });
        is_blind.then(|| formula.with_queries(&mut |query| self.in_rest(query).unwrap_or(Query::FALSE)))
    }

    fn avoids(&self, steps: &Steps) -> bool {
        !steps.transitions.iter().any(|&id| self.has(id))
    }
}

/// The places whose tokens an atom counts.
fn counted(atom: &Query) -> impl Iterator<Item = PlaceId> {
    let terms: &[(CounterId, i64)] = if let Query::AtLeast(terms, _) = atom { terms } else { &[] };
    terms.iter().map(|term| term.0.assume_place())
}
