//! Finds single-entry, single-exit regions, and lanes that run side by side between a fork and a join.

use std::collections::{BTreeMap, BTreeSet};

use hashbrown::HashSet;

use super::observed::Observed;
use super::outline::{Outline, Region};
use crate::budget::checkpoint;
use crate::explain::Subject;
use crate::model::{ByPlace, ByTransition, PlaceId, Touch, TransitionId, Trigger};

/// What a place may be to a region.
#[derive(Clone, Copy)]
struct Uses {
    entry: bool,
    inner: bool,
    exit: bool,
    constant: bool,
}

pub struct Finder {
    uses: ByPlace<Uses>,
    is_observed: ByPlace<bool>,
    /// By transition: no region may have it.
    pub is_kept: ByTransition<bool>,
}

impl Finder {
    pub fn new(subject: Subject, observed: &Observed, is_reentered: &ByPlace<bool>) -> Self {
        let Subject { model, interpreter, .. } = subject;
        let uses = model.places.iter_enumerated().map(|(id, place)| {
            let (is_seen, is_hidden) = (interpreter.dataflow.sees(id), !observed.places[id]);
            // An operation takes any token, needs no room, and writes no value.
            let is_boundary = !is_seen && place.capacity.is_none() && place.values.is_empty();
            // The summary says how many tokens are left inside, but not which values they have.
            let starts_afresh = place.values.is_empty() && (place.tokens.is_empty() || !is_seen);
            Uses {
                entry: is_boundary && is_hidden && !is_reentered[id],
                inner: starts_afresh && is_hidden,
                exit: is_boundary,
                constant: !is_seen || subject.net().starts.len() == 1,
            }
        });
        let is_kept = model.transitions.indices().map(|id| {
            // What these do depends on the time of day, or on earlier passes.
            let has_memory =
                matches!(model.trigger(id), Some(Trigger::When { .. })) || model.buffered_signal(id).is_some();
            has_memory || observed.transitions[id]
        });
        Self { uses: uses.collect(), is_observed: observed.places.clone(), is_kept: is_kept.collect() }
    }

    /// The smallest region of two transitions or more that begins at this place.
    pub fn region_from(&self, outline: &Outline, entry: PlaceId) -> Option<Region> {
        self.uses[entry].entry.then_some(())?;
        let first_rank = outline.users(entry).map(|id| outline.ranks[id]).min()?;
        let region = Region { entries: vec![entry], ..Region::default() };
        let (members, places) = (HashSet::new(), HashSet::from([entry]));
        let mut growth = Growth { finder: self, outline, first_rank, region, members, places, open: BTreeSet::new() };
        growth.take_in(outline.users(entry).collect())?;
        while growth.open.len() != 1 || growth.members.len() < 2 {
            let (_, nearest) = growth.open.first().copied()?;
            let neighbours = growth.enclose(nearest)?;
            growth.take_in(neighbours)?;
        }
        let (_, exit) = growth.open.pop_first()?;
        self.uses[exit].exit.then_some(Region { exits: vec![exit], ..growth.region })
    }

    /// Among the transitions that take from these places: those that start together, and are awaited together.
    pub fn lanes_from(&self, outline: &Outline, entries: Vec<PlaceId>) -> Vec<Region> {
        let mut groups: BTreeMap<_, Region> = BTreeMap::new();
        for entry in entries {
            let Some((id, exit)) = self.lane_from(outline, entry) else { continue };
            let producers = outline.touches(entry).filter(|(_, touch)| touch.adds > 0);
            let supply = BTreeSet::from_iter(producers.map(|(producer, touch)| (producer, touch.adds)));
            let key = (supply, outline.model.places[entry].tokens.len(), BTreeSet::from_iter(outline.users(exit)));
            let group = groups.entry(key).or_default();
            group.transitions.push(id);
            group.entries.push(entry);
            group.exits.push(exit);
        }
        groups.into_values().filter(|group| group.transitions.len() > 1).collect()
    }

    fn lane_from(&self, outline: &Outline, entry: PlaceId) -> Option<(TransitionId, PlaceId)> {
        let [id] = Vec::from_iter(outline.users(entry).take(2))[..] else { return None };
        let exit = match outline.transition(id).touches() {
            [one, other] if one.place == entry => other,
            [one, _] => one,
            _ => return None,
        };
        let is_own_exit =
            exit.needs == 0 && outline.touches(exit.place).filter(|(_, touch)| touch.adds > 0).count() == 1;
        let is_lane = self.uses[entry].entry
            && is_own_exit
            && self.uses[exit.place].exit
            && !self.is_observed[exit.place]
            && !self.is_kept[id]
            && outline.partners(id).all(|partner| partner == id);
        is_lane.then_some((id, exit.place))
    }
}

/// A region that grows downstream until all its tokens leave by one place.
struct Growth<'g> {
    finder: &'g Finder,
    outline: &'g Outline<'g>,
    /// What comes before this lies upstream of the entry, or beside it.
    first_rank: usize,
    region: Region,
    members: HashSet<TransitionId>,
    /// The entry, the inner places and the constants.
    places: HashSet<PlaceId>,
    /// The places that it only adds to, each with the rank of its first user.
    open: BTreeSet<(usize, PlaceId)>,
}

impl Growth<'_> {
    /// Adds transitions, and all that they depend on. It goes depth first, so that it soon meets a leak.
    fn take_in(&mut self, transitions: Vec<TransitionId>) -> Option<()> {
        let mut path = vec![(transitions, [].iter())];
        while let Some((pending, touches)) = path.last_mut() {
            checkpoint();
            if let Some(id) = pending.pop() {
                if self.members.insert(id) {
                    (!self.finder.is_kept[id] && self.outline.ranks[id] >= self.first_rank).then_some(())?;
                    self.region.transitions.push(id);
                    path.push((self.outline.partners(id).collect(), self.outline.transition(id).touches().iter()));
                }
            } else if let Some(touch) = touches.next() {
                *pending = self.meet(touch)?;
            } else {
                path.pop();
            }
        }
        Some(())
    }

    /// The transitions that must come in for the sake of this place.
    fn meet(&mut self, touch: &Touch) -> Option<Vec<TransitionId>> {
        let place = touch.place;
        if self.places.contains(&place) {
        } else if self.outline.is_constant[place] {
            self.finder.uses[place].constant.then_some(())?;
            self.places.insert(place);
            self.region.constants.push(place);
        } else if touch.needs > 0 {
            return self.enclose(place);
        } else {
            self.open.insert(self.position(place));
        }
        Some(Vec::new())
    }

    fn enclose(&mut self, place: PlaceId) -> Option<Vec<TransitionId>> {
        let is_sink = self.outline.users(place).next().is_none();
        (self.finder.uses[place].inner && !is_sink).then_some(())?;
        self.open.remove(&self.position(place));
        self.places.insert(place);
        self.region.inner.push(place);
        Some(self.outline.neighbours(place).to_vec())
    }

    fn position(&self, place: PlaceId) -> (usize, PlaceId) {
        (self.outline.users(place).map(|id| self.outline.ranks[id]).min().unwrap_or(usize::MAX), place)
    }
}
