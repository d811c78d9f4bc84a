//! The net while its fragments are being replaced. Places keep their numbers, and each operation that
//! stands for a fragment gets a new one.

use hashbrown::HashMap;

use crate::explain::Subject;
use crate::model::{
    Arc, ArcKind, ByPlace, ByTransition, Duration, Model, Operation, PlaceId, Touch, Transition, TransitionId, Trigger,
    Written,
};

/// A part of the net that the rest meets only at its entries, its exits and places that never change.
#[derive(Default)]
pub struct Region {
    pub transitions: Vec<TransitionId>,
    /// They get their tokens at once.
    pub entries: Vec<PlaceId>,
    /// Whatever needs one of them needs all.
    pub exits: Vec<PlaceId>,
    pub inner: Vec<PlaceId>,
    pub constants: Vec<PlaceId>,
}

/// A name that ties transitions together.
#[derive(PartialEq, Eq, Hash)]
enum Channel<'m> {
    Event(&'m str),
    Signal(&'m str),
}

pub struct Outline<'m> {
    pub model: &'m Model,
    operations: Vec<Transition>,
    /// By place: the transitions that are left, and have any arc to it. Not kept up for constants.
    neighbours: ByPlace<Vec<TransitionId>>,
    channels: HashMap<Channel<'m>, Vec<TransitionId>>,
    pub is_constant: ByPlace<bool>,
    /// By transition: no fragment has taken it.
    pub is_left: ByTransition<bool>,
    /// By transition: its position in reverse postorder, so that it comes after what leads to it.
    pub ranks: ByTransition<usize>,
}

fn channels(transition: &Transition) -> impl Iterator<Item = Channel<'_>> {
    let awaited = match &transition.timing.trigger {
        Some((Trigger::Event(name), _)) => Some(Channel::Event(name)),
        Some((Trigger::Signal(name), _)) => Some(Channel::Signal(name)),
        _ => None,
    };
    transition.timing.sends.iter().map(|(name, _)| Channel::Signal(name)).chain(awaited)
}

impl<'m> Outline<'m> {
    pub fn of(Subject { model, .. }: Subject<'m>) -> Self {
        let mut outline = Self {
            model,
            operations: Vec::new(),
            neighbours: model.by_place(Vec::new()),
            channels: HashMap::new(),
            is_constant: model.places.iter().map(|place| place.values.is_empty()).collect(),
            is_left: model.by_transition(true),
            ranks: model.by_transition(0),
        };
        for (id, transition) in model.transitions.iter_enumerated() {
            for touch in transition.touches() {
                outline.neighbours[touch.place].push(id);
                outline.is_constant[touch.place] &= touch.only_reads();
            }
            channels(transition).for_each(|channel| outline.channels.entry(channel).or_default().push(id));
        }
        outline.rank();
        outline
    }

    pub fn transition(&self, id: TransitionId) -> &Transition {
        self.model.transitions.get(id).unwrap_or_else(|| &self.operations[id.index() - self.model.transitions.len()])
    }

    /// What a transition does to places that can change.
    pub fn flow(&self, id: TransitionId) -> impl Iterator<Item = &Touch> {
        self.transition(id).touches().iter().filter(|touch| !self.is_constant[touch.place])
    }

    pub fn neighbours(&self, place: PlaceId) -> &[TransitionId] {
        &self.neighbours[place]
    }

    pub fn touches(&self, place: PlaceId) -> impl Iterator<Item = (TransitionId, &Touch)> {
        self.neighbours[place].iter().filter_map(move |&id| Some((id, self.transition(id).touch(place)?)))
    }

    pub fn users(&self, place: PlaceId) -> impl Iterator<Item = TransitionId> {
        self.touches(place).filter(|(_, touch)| touch.needs > 0).map(|(id, _)| id)
    }

    /// The transitions that have an event or a signal in common with this one, itself included.
    pub fn partners(&self, id: TransitionId) -> impl Iterator<Item = TransitionId> {
        let channels = self.model.transitions.get(id).into_iter().flat_map(channels);
        channels.flat_map(|channel| &self.channels[&channel]).copied()
    }

    /// Puts one operation in the place of a region.
    pub fn replace(&mut self, region: &Region, duration: Duration) {
        let (first, id) = (self.transition(region.transitions[0]), self.is_left.next_idx());
        let mut operation = Transition::new(&first.id, first.span.clone());
        let arc = |kind: ArcKind, place| Arc { kind, place, weight: 1, span: first.span.clone() };
        let inputs = region.entries.iter().map(|&place| arc(ArcKind::Input, place));
        let outputs = region.exits.iter().map(|&place| arc(ArcKind::Output(Written::Control), place));
        operation.set_arcs(inputs.chain(outputs).collect());
        (operation.operation, operation.timing.duration) = (Some(Operation::default()), Some(duration));
        self.operations.push(operation);

        region.transitions.iter().for_each(|&member| self.is_left[member] = false);
        self.is_left.push(true);
        self.ranks.push(region.transitions.iter().map(|&member| self.ranks[member]).min().unwrap_or(0));
        region.inner.iter().for_each(|&place| self.neighbours[place].clear());
        for &place in region.entries.iter().chain(&region.exits) {
            self.neighbours[place].retain(|&other| self.is_left[other]);
            self.neighbours[place].push(id);
        }
    }

    /// Places that start with tokens are resources as a rule, and lead nowhere.
    fn rank(&mut self) {
        let model = self.model;
        let is_flow = |touch: &&Touch| touch.fills() && model.places[touch.place].tokens.is_empty();
        let after = |id| Vec::from_iter(self.flow(id).filter(is_flow).flat_map(|touch| self.users(touch.place)));
        let has_tokens = |touch: &Touch| model.places[touch.place].tokens.len() >= touch.needs;
        let firsts = model.transitions.indices().filter(|&id| self.flow(id).all(has_tokens));
        let roots = firsts.chain(model.transitions.indices()).collect();
        for (position, id) in model.postorder(roots, after).into_iter().rev().enumerate() {
            self.ranks[id] = position;
        }
    }
}
