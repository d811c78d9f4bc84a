//! Replaces fragments by operations, the inner and the later ones first.

use super::observed::Observed;
use super::outline::{Outline, Region};
use super::regions::Finder;
use super::summary::{Fragment, Refusal};
use crate::engines::inquiry::Inquire;
use crate::explain::Subject;
use crate::model::{ByPlace, ByTransition, PlaceId, TransitionId};

/// A region may fail only for being too small, so one more that holds it gets a try.
const MAX_FAILURES: u8 = 2;

pub struct Collapsed<'m> {
    pub outline: Outline<'m>,
    /// In the order of their operations, so each comes after those inside it.
    pub fragments: Vec<Fragment>,
    /// Operations that have turned out not to stand for their fragments.
    pub reentered: Vec<TransitionId>,
}

impl<'m> Collapsed<'m> {
    /// No fragment begins at a place that `is_reentered`.
    pub fn of(subject: Subject<'m>, observed: &Observed, is_reentered: &ByPlace<bool>, inquire: Inquire) -> Self {
        let model = subject.model;
        let collapsed = Self { outline: Outline::of(subject), fragments: Vec::new(), reentered: Vec::new() };
        let (finder, failures) = (Finder::new(subject, observed, is_reentered), model.by_transition(0));
        let mut pass =
            Pass { subject, inquire, finder, collapsed, failures, transitions_left: model.transitions.len() };
        let mut order = Vec::from_iter(model.transitions.indices());
        order.sort_by_key(|&id| std::cmp::Reverse(pass.collapsed.outline.ranks[id]));
        order.into_iter().for_each(|id| pass.visit(id));
        pass.merge_lanes(model.places.indices().filter(|&place| !model.places[place].tokens.is_empty()).collect());
        pass.collapsed
    }

    /// `None` for a transition of the original.
    pub fn fragment(&self, id: TransitionId) -> Option<&Fragment> {
        Some(&self.fragments[id.index().checked_sub(self.outline.model.transitions.len())?])
    }

    /// Of an operation's fragment, and of all inside that.
    pub fn entries_within(&self, operation: TransitionId) -> Vec<PlaceId> {
        let (mut entries, mut pending) = (Vec::new(), vec![operation]);
        while let Some(id) = pending.pop() {
            if let Some(Fragment { region, .. }) = self.fragment(id) {
                entries.extend(&region.entries);
                pending.extend(&region.transitions);
            }
        }
        entries
    }
}

struct Pass<'m> {
    subject: Subject<'m>,
    inquire: Inquire,
    finder: Finder,
    collapsed: Collapsed<'m>,
    /// By transition: how many regions with it were refused.
    failures: ByTransition<u8>,
    transitions_left: usize,
}

impl Pass<'_> {
    /// All that follows the transition has been visited.
    fn visit(&mut self, id: TransitionId) {
        let outline = &self.collapsed.outline;
        if !outline.is_left[id] {
            return;
        }
        let is_first_user = |place| outline.users(place).all(|user| outline.ranks[user] >= outline.ranks[id]);
        let inputs = outline.flow(id).filter(|touch| touch.takes > 0 && is_first_user(touch.place));
        let entries = Vec::from_iter(inputs.map(|touch| touch.place));
        self.merge_lanes(outline.flow(id).filter(|touch| touch.adds > 0).map(|touch| touch.place).collect());
        for entry in entries {
            while let Some(region) = self.finder.region_from(&self.collapsed.outline, entry)
                && self.try_to_replace(region)
            {}
        }
    }

    fn merge_lanes(&mut self, entries: Vec<PlaceId>) {
        for lanes in self.finder.lanes_from(&self.collapsed.outline, entries) {
            self.try_to_replace(lanes);
        }
    }

    fn try_to_replace(&mut self, region: Region) -> bool {
        // The whole net is no simpler for being a fragment.
        if region.transitions.len() == self.transitions_left {
            return false;
        }
        let (members, Collapsed { outline, fragments, reentered }) = (region.transitions.clone(), &mut self.collapsed);
        match Fragment::of(self.subject, outline, region, self.inquire) {
            Ok(fragment) => {
                outline.replace(&fragment.region, fragment.duration);
                fragments.push(fragment);
                self.failures.push(0);
                self.finder.is_kept.push(false);
                self.transitions_left -= members.len() - 1;
                return true;
            }
            Err(Refusal::Reentered(operations)) => reentered.extend(operations),
            Err(Refusal::Unsound) => {}
        }
        for id in members {
            self.failures[id] += 1;
            self.finder.is_kept[id] |= self.failures[id] >= MAX_FAILURES;
        }
        false
    }
}
