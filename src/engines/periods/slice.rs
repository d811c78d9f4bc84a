//! Slicing: finds the reminders of a model, and makes the model that is left without them.
//!
//! A *reminder* goes off at a fixed period while some places are marked, and leaves these as they are. Its
//! *tail* deals with what it puts out, such as a mail to send. Nothing else touches the tail, and each step of
//! the tail is sure to come and to end. So neither can hold up the rest, nor fall behind by more than a
//! fixed time. The runs of the rest are then exactly the model's runs, with these steps left out.

use std::collections::BTreeSet;

use crate::budget::checkpoint;
use crate::engines::derived::{add_arc, add_place};
use crate::interpreter::Interpreter;
use crate::model::{
    ArcKind, ByPlace, ByTransition, CounterId, Duration, Formula, Happening, Model, Operation, PlaceId, Property,
    Query, Steps, Time, Tokens, Touch, Transition, TransitionId, Trigger, Written,
};

pub struct Reminder {
    pub id: TransitionId,
    pub period: Time,
    /// Each of these fires in some run if the reminder does, and time goes on.
    pub tail: BTreeSet<TransitionId>,
}

pub struct Slice<'m> {
    model: &'m Model,
    pub reminders: Vec<Reminder>,
    /// By transition, if it is cut off: the most time from its beginning until all that it causes is over.
    pub spans: ByTransition<Option<Time>>,
    /// By place: the transitions that take from it or read it.
    users: ByPlace<Vec<TransitionId>>,
    /// By place: how many tokens its producers add in one step each, if it belongs to a tail.
    inflow: ByPlace<u64>,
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

fn needed(transition: &Transition) -> impl Iterator<Item = &Touch> {
    transition.touches().iter().filter(|touch| touch.needs > 0)
}

fn only_reads(touch: &Touch) -> bool {
    touch.takes == 0 && touch.adds == 0 && !touch.replaces
}

impl<'m> Survey<'m> {
    fn new(interpreter: Interpreter<'m>) -> Self {
        let mut neighbours = interpreter.model.by_place(Vec::new());
        for (id, transition) in interpreter.model.transitions.iter_enumerated() {
            transition.touches().iter().for_each(|touch| neighbours[touch.place].push(id));
        }
        Self { interpreter, neighbours }
    }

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
        let (model, survey) = (interpreter.model, Survey::new(interpreter));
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

    fn span(&self, id: TransitionId) -> Time {
        self.spans[id].unwrap_or(0)
    }

    /// Whether the place belongs to a tail and keeps its tokens, one or more for each round.
    fn is_log(&self, place: PlaceId) -> bool {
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

    /// That some reminder is enabled. Where the rest has ended in such a state, the model goes on for ever.
    pub fn is_reminding(&self) -> Query {
        Query::disjunction(self.reminders.iter().map(|reminder| {
            let touches = needed(&self.model.transitions[reminder.id]);
            Query::conjunction(touches.map(|touch| Query::holds_at_least(touch.place, touch.needs)))
        }))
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
        let is_instant = self.reminders.iter().all(|reminder| reminder.tail.is_empty() && self.span(reminder.id) == 0);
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
