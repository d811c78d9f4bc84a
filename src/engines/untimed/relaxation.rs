//! The model without time: every trigger is a free choice, and an operation ends whenever it likes.
//!
//! Nothing is urgent in it, so it has all runs of the timed model, with their events left out, and perhaps more.
//! A buffer of signals becomes a place, and each change that the environment can make a transition.

use hashbrown::HashMap;

use super::{counters, decisions};
use crate::engines::derived::{add_arc, add_place, always_has_room, has_tokens, needed};
use crate::interpreter::Interpreter;
use crate::model::{
    ArcKind, ByPlace, Event, Item, Model, OperationResult, PlaceId, Query, Touch, Transition, TransitionId, Trigger,
    Written,
};
use crate::net::Cause;
use crate::options::TokenOrder;

pub struct Relaxation<'m> {
    timed: Interpreter<'m>,
    pub model: Model,
    /// For each transition after the original's, the place that it changes.
    changed: Vec<PlaceId>,
    /// By place: the transitions that need it.
    users: ByPlace<Vec<TransitionId>>,
    /// The transitions that may stay enabled when the timed model has ended.
    forlorn: Vec<TransitionId>,
    /// The transitions that test [counters], for which there are arcs now.
    counting: Vec<TransitionId>,
    /// The transitions that have become [free choices](decisions).
    freed: Vec<TransitionId>,
}

impl<'m> Relaxation<'m> {
    /// `None` if the environment changes the head of a queue, which no arc can do.
    pub fn of(timed: Interpreter<'m>) -> Option<Self> {
        let mut users = timed.model.by_place(Vec::new());
        for (id, transition) in timed.model.transitions.iter_enumerated() {
            needed(transition).for_each(|touch| users[touch.place].push(id));
        }
        let mut model = timed.model.clone();
        let (counting, freed) =
            (counters::turn_into_places(timed.model, &mut model), decisions::make_free(timed, &mut model));
        let mut this = Self { timed, model, changed: Vec::new(), users, forlorn: Vec::new(), counting, freed };
        this.model.deadline = None;
        this.model.transitions.iter_mut().for_each(|transition| transition.timing = Default::default());
        this.add_buffers();
        this.add_changes()?;
        let is_forlorn =
            |&id: &TransitionId| this.may_be_lost(id) && !this.has_stand_in(id, |it| !this.may_be_lost(it));
        this.forlorn = timed.model.transitions.indices().filter(is_forlorn).collect();
        Some(this)
    }

    fn add_buffers(&mut self) {
        let (timed, model, mut buffers) = (self.timed.model, &mut self.model, HashMap::new());
        for id in timed.transitions.indices() {
            if let Some(signal) = timed.buffered_signal(id) {
                let buffer = *buffers.entry(signal).or_insert_with(|| add_place(model));
                add_arc(model, id, ArcKind::Input, buffer, 1);
            }
        }
        for (id, transition) in timed.transitions.iter_enumerated() {
            for &buffer in transition.timing.sends.iter().filter_map(|(signal, _)| buffers.get(signal.as_str())) {
                add_arc(model, id, ArcKind::Output(Written::Control), buffer, 1);
            }
        }
    }

    fn add_changes(&mut self) -> Option<()> {
        let timed = self.timed.model;
        for place in timed.places.indices() {
            let (values, span) = (std::mem::take(&mut self.model.places[place].values), &timed.places[place].span);
            if values.is_empty() || !self.timed.dataflow.sees(place) {
                continue;
            }
            // A write arc adds a token if it finds its place empty.
            let touches = || timed.transitions.iter().filter_map(|transition| transition.touch(place));
            let may_refill = touches().any(|touch| touch.replaces) && touches().any(|touch| touch.takes > 0);
            let has_no_queue =
                timed.places[place].tokens.len() <= 1 && !may_refill && touches().all(|touch| touch.adds == 0);
            (has_no_queue || timed.token_order == TokenOrder::Any).then_some(())?;
            let stated = Some(values.into_iter().map(Item::Payload).collect());
            let mut change = Transition::new("", span.clone());
            change.results.push(OperationResult { name: String::new(), span: span.clone(), stated });
            let id = self.model.transitions.push(change);
            add_arc(&mut self.model, id, ArcKind::Write(Some(Written::Result(0))), place, 1);
            self.changed.push(place);
        }
        Some(())
    }

    /// What a step is in the timed model.
    pub fn timed_cause(&self, cause: Cause) -> Cause {
        let Cause::Step(action) = cause else { return cause };
        let change = action.transition.index().checked_sub(self.timed.model.transitions.len());
        change.map_or(cause, |index| Cause::Event(Event::Change(self.changed[index])))
    }

    /// Whether its trigger may have come too early, and never come again.
    fn may_be_lost(&self, id: TransitionId) -> bool {
        let is_passing =
            matches!(self.timed.model.trigger(id), Some(Trigger::Signal(_) | Trigger::When { repeats: false, .. }));
        is_passing && self.timed.model.buffered_signal(id).is_none()
    }

    /// Whether a transition of some kind is enabled wherever this one is, as a timeout is.
    fn has_stand_in(&self, id: TransitionId, is_of_kind: impl Fn(TransitionId) -> bool) -> bool {
        let (model, own) = (self.timed.model, &self.timed.model.transitions[id]);
        let is_met = |touch: &Touch| own.touch(touch.place).is_some_and(|own| own.needs >= touch.needs);
        needed(own).flat_map(|touch| &self.users[touch.place]).any(|&rival| {
            let transition = &model.transitions[rival];
            let is_unhindered = transition.conditions.is_empty()
                && always_has_room(model, rival)
                && model.buffered_signal(rival).is_none();
            is_of_kind(rival) && is_unhindered && needed(transition).all(is_met)
        })
    }

    /// Whether the timed model has ended only where this one has.
    fn has_same_endings(&self) -> bool {
        self.forlorn.is_empty() && self.changed.is_empty()
    }

    /// No operation runs, and no transition of this kind is enabled.
    fn is_quiet(&self, is_of_kind: impl Fn(TransitionId) -> bool) -> Query {
        let ids = || self.timed.model.transitions.indices();
        let running = ids().filter(|&id| self.model.transitions[id].is_operation()).map(Query::Running);
        Query::conjunction(ids().filter(|&id| is_of_kind(id)).map(Query::Enabled).chain(running).map(|atom| !atom))
    }

    /// True of every state that the timed model can be in while it satisfies the query.
    pub fn relaxed(&self, query: &Query) -> Query {
        let timed = self.timed.model;
        let comes_by_itself = |id| !self.may_be_lost(id) && !matches!(timed.trigger(id), Some(Trigger::Event(_)));
        // A transition that only lacks its signal would look as if its condition held it back, or the other way round.
        let hides_condition = |id: TransitionId| {
            !timed.transitions[id].conditions.is_empty()
                && (timed.buffered_signal(id).is_some() || self.forlorn.contains(&id))
        };
        query.rewritten(true, &|atom, truth| {
            let literal = |atom: Query| if truth { atom } else { !atom };
            match *atom {
                Query::Enabled(id) if !truth && timed.trigger(id).is_some() && timed.buffered_signal(id).is_none() => {
                    Query::TRUE
                }
                Query::Enabled(id) | Query::Ready(id) if !truth && self.freed.contains(&id) => Query::TRUE,
                Query::Ready(id) if timed.buffered_signal(id).is_some() => Query::TRUE,
                Query::Ready(id) => literal(Query::Enabled(id)),
                Query::Ending if truth && !self.has_same_endings() => self.is_quiet(|id| !self.may_be_lost(id)),
                Query::HeldBack if timed.transitions.indices().any(hides_condition) => Query::TRUE,
                // It is only asked of endings, where a transition that has its tokens is held back.
                Query::HeldBack => {
                    let counting = self.counting.iter().map(|&id| has_tokens(&timed.transitions[id]));
                    literal(Query::disjunction(counting.chain([Query::HeldBack])))
                }
                Query::NeedsEnvironment if truth => {
                    let listens = |&id: &TransitionId| {
                        matches!(timed.trigger(id), Some(Trigger::Event(_))) && !self.has_stand_in(id, comes_by_itself)
                    };
                    let listeners = timed.transitions.indices().filter(listens).map(Query::Enabled);
                    let awaited = Query::disjunction(listeners.chain([Query::constant(!self.changed.is_empty())]));
                    Query::conjunction([awaited, self.is_quiet(comes_by_itself)])
                }
                Query::NeedsEnvironment => Query::TRUE,
                _ => literal(atom.clone()),
            }
        })
    }

    /// Whether a query means the same in both models.
    pub fn preserves(&self, query: &Query) -> bool {
        let mut is_same = true;
        query.for_each_atom(&mut |atom| {
            is_same &= match *atom {
                Query::AtLeast(..) | Query::Running(_) => true,
                Query::Ready(id) => self.timed.model.buffered_signal(id).is_none() && !self.freed.contains(&id),
                _ => false,
            }
        });
        is_same
    }

    /// Whether timing cannot close a way to an ending, provided that no place with values gets two tokens.
    ///
    /// That is so in an equal-conflict net. Transitions that compete are enabled together, so whichever
    /// choice is due next can be moved to the front of any run. The timed model must be able to make it too.
    pub fn has_free_choices(&self) -> bool {
        let Interpreter { model, dataflow, .. } = self.timed;
        let mut listeners = HashMap::<&str, usize>::new();
        for id in model.transitions.indices() {
            if let Some(Trigger::Event(name)) = model.trigger(id) {
                *listeners.entry(name).or_default() += 1;
            }
        }
        let is_monotone = |id: TransitionId| {
            let transition = &model.transitions[id];
            let is_plain = |touch: &Touch| {
                let writes_late = touch.replaces && (transition.is_operation() || touch.takes > 0);
                !writes_late && model.places[touch.place].capacity.is_none()
            };
            let can_be_chosen = match model.trigger(id) {
                Some(Trigger::Event(name)) => listeners[name.as_str()] == 1,
                Some(Trigger::Signal(_) | Trigger::When { repeats: false, .. }) => false,
                _ => true,
            };
            can_be_chosen && transition.touches().iter().all(is_plain)
        };
        let is_free_choice = |place: PlaceId| {
            let users = &self.users[place];
            let changes = |touch: &Touch| touch.takes > 0 || (touch.replaces && dataflow.sees(place));
            let needs = |id: TransitionId| needed(&model.transitions[id]).map(|touch| (touch.place, touch.needs));
            let triggers = || users.iter().filter_map(|&id| model.trigger(id));
            let timers = triggers().filter(|trigger| !matches!(trigger, Trigger::Event(_))).count();
            !users.iter().any(|&id| model.transitions[id].touch(place).is_some_and(changes))
                || (users.iter().all(|&id| needs(id).eq(needs(users[0])))
                    && [0, users.len()].contains(&triggers().count())
                    && timers <= 1)
        };
        self.changed.is_empty()
            && model.transitions.indices().all(is_monotone)
            && model.places.indices().all(is_free_choice)
    }
}
