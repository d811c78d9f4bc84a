//! Slicing: finds the reminders of a model, which can be cut off from the [rest](super::rest).
//!
//! A *reminder* goes off at a fixed period while some places are marked, and leaves these as they are. Its
//! *tail* deals with what it puts out, such as a mail to send. Nothing else touches the tail, and each step of
//! the tail is sure to come and to end. So neither can hold up the rest, nor fall behind by more than a
//! fixed time. The runs of the rest are then exactly the model's runs, with these steps left out.

use std::collections::BTreeSet;

use crate::budget::checkpoint;
use crate::engines::derived::{needed, neighbours};
use crate::interpreter::Interpreter;
use crate::model::{ByPlace, ByTransition, Model, PlaceId, Time, Touch, Transition, TransitionId, Trigger};

pub struct Reminder {
    pub id: TransitionId,
    pub period: Time,
    /// Each of these fires in some run if the reminder does, and time goes on.
    pub tail: BTreeSet<TransitionId>,
}

pub struct Slice<'m> {
    pub model: &'m Model,
    pub reminders: Vec<Reminder>,
    /// By transition, if it is cut off: the most time from its beginning until all that it causes is over.
    pub spans: ByTransition<Option<Time>>,
    /// By place: the transitions that take from it or read it.
    users: ByPlace<Vec<TransitionId>>,
    /// By place: how many tokens its producers add in one step each, if it belongs to a tail.
    pub inflow: ByPlace<u64>,
}

/// The tests of single places and transitions.
struct Survey<'m> {
    interpreter: Interpreter<'m>,
    /// By place: the transitions with any arc to it.
    neighbours: ByPlace<Vec<TransitionId>>,
}

fn outputs(transition: &Transition) -> impl Iterator<Item = PlaceId> {
    transition.touches().iter().filter(|touch| touch.needs == 0 && touch.adds > 0).map(|touch| touch.place)
}

fn only_reads(touch: &Touch) -> bool {
    touch.takes == 0 && touch.adds == 0 && !touch.replaces
}

impl<'m> Survey<'m> {
    /// It depends on tokens alone, tells nobody, and is over after a known time.
    fn is_plain(&self, id: TransitionId) -> bool {
        let (model, transition) = (self.interpreter.model, &self.interpreter.model.transitions[id]);
        transition.conditions.is_empty()
            && transition.timing.sends.is_empty()
            && (!transition.is_operation() || model.duration(id).most.is_some())
            && outputs(transition).all(|place| self.is_counter(place) && model.places[place].tokens.is_empty())
    }

    /// Only the number of its tokens matters, and any number fits.
    fn is_counter(&self, place: PlaceId) -> bool {
        !self.interpreter.dataflow.sees(place) && self.interpreter.model.places[place].capacity.is_none()
    }

    fn as_reminder(&self, id: TransitionId) -> Option<Reminder> {
        let (model, transition) = (self.interpreter.model, &self.interpreter.model.transitions[id]);
        let (Trigger::After(period @ 1..) | Trigger::When { delay: period, repeats: true }) = *model.trigger(id)?
        else {
            return None;
        };
        let puts_back = |touch: &Touch| {
            let keeps_count = touch.takes == touch.adds && (!touch.replaces || touch.takes == 0);
            keeps_count && !transition.is_operation() && self.is_counter(touch.place)
        };
        if !self.is_plain(id) || !needed(transition).all(|touch| only_reads(touch) || puts_back(touch)) {
            return None;
        }
        let (mut tail, mut pending) = (BTreeSet::new(), Vec::from_iter(outputs(transition)));
        while let Some(place) = pending.pop() {
            checkpoint();
            for user in self.users(place).filter(|&user| tail.insert(user)) {
                self.is_sure_to_follow(user).then_some(())?;
                pending.extend(outputs(&model.transitions[user]));
            }
        }
        Some(Reminder { id, period, tail })
    }

    fn users(&self, place: PlaceId) -> impl Iterator<Item = TransitionId> {
        let transitions = &self.interpreter.model.transitions;
        let needs = move |&id: &TransitionId| transitions[id].touch(place).is_some_and(|touch| touch.needs > 0);
        self.neighbours[place].iter().copied().filter(needs)
    }

    /// It takes one token as soon as that comes.
    fn is_sure_to_follow(&self, id: TransitionId) -> bool {
        let model = self.interpreter.model;
        let is_constant = |touch: &Touch| {
            let mut touches =
                self.neighbours[touch.place].iter().flat_map(|&id| model.transitions[id].touch(touch.place));
            model.places[touch.place].tokens.len() >= touch.needs && touches.all(only_reads)
        };
        let inputs = Vec::from_iter(needed(&model.transitions[id]).filter(|touch| !is_constant(touch)));
        let takes_one = matches!(inputs[..], [Touch { needs: 1, takes: 1, adds: 0, replaces: false, .. }]);
        takes_one && model.trigger(id).is_none() && self.is_plain(id)
    }

    /// Adds the spans of a reminder and its tail, and fails if that has a loop.
    fn measure(&self, reminder: &Reminder, spans: &mut ByTransition<Option<Time>>) -> Option<()> {
        let model = self.interpreter.model;
        let mut open = Vec::from_iter(reminder.tail.iter().copied().chain([reminder.id]));
        while !open.is_empty() {
            checkpoint();
            let before = open.len();
            open.retain(|&id| {
                let mut followers = outputs(&model.transitions[id]).flat_map(|place| self.users(place));
                let rest = followers.try_fold(0, |longest, follower| Some(spans[follower]?.max(longest)));
                spans[id] = rest.and_then(|rest| model.duration(id).most.unwrap_or(0).checked_add(rest));
                spans[id].is_none()
            });
            (open.len() < before).then_some(())?;
        }
        Some(())
    }
}

impl Reminder {
    fn with_tail(&self) -> impl Iterator<Item = TransitionId> {
        self.tail.iter().copied().chain([self.id])
    }
}

impl<'m> Slice<'m> {
    /// `None` if there is nothing to cut off.
    pub fn of(interpreter: Interpreter<'m>) -> Option<Self> {
        let (model, survey) = (interpreter.model, Survey { interpreter, neighbours: neighbours(interpreter.model) });
        let mut reminders = Vec::from_iter(model.transitions.indices().filter_map(|id| survey.as_reminder(id)));
        let mut spans = model.by_transition(None);
        // Reminders may share a tail, so one that has to stay can make others stay.
        let mut before = 0;
        while before != reminders.len() {
            before = reminders.len();
            spans = model.by_transition(None);
            reminders.retain(|reminder| survey.measure(reminder, &mut spans).is_some());
            reminders.retain(|reminder| {
                let mut places = reminder.with_tail().flat_map(|id| outputs(&model.transitions[id]));
                places.all(|place| survey.neighbours[place].iter().all(|&id| spans[id].is_some()))
            });
        }
        if reminders.is_empty() {
            return None;
        }
        let mut inflow = model.by_place(0);
        for (_, transition) in model.transitions.iter_enumerated().filter(|&(id, _)| spans[id].is_some()) {
            let added = transition.touches().iter().filter(|touch| touch.needs == 0);
            added.for_each(|touch| inflow[touch.place] += touch.adds);
        }
        let users = model.places.indices().map(|place| survey.users(place).collect()).collect();
        Some(Self { model, reminders, spans, users, inflow })
    }

    pub fn has(&self, id: TransitionId) -> bool {
        self.spans[id].is_some()
    }

    pub fn span(&self, id: TransitionId) -> Time {
        self.spans[id].unwrap_or(0)
    }

    /// Whether the place belongs to a tail and keeps its tokens, one or more for each round.
    pub fn is_log(&self, place: PlaceId) -> bool {
        self.inflow[place] > 0 && self.users[place].is_empty()
    }

    pub fn has_log(&self) -> bool {
        self.model.places.indices().any(|place| self.is_log(place))
    }

    /// Whether a tail is sure to have only one token on each place: each gets one a round, and is done before the next.
    pub fn is_safe(&self) -> bool {
        let is_done_in_time =
            |reminder: &Reminder| reminder.tail.is_empty() || self.span(reminder.id) < reminder.period;
        !self.has_log() && self.inflow.iter().all(|&tokens| tokens <= 1) && self.reminders.iter().all(is_done_in_time)
    }
}
