//! All states that events lead to, by saturation (Ciardo, Lüttgen and Siminiceanu, 2001).
//!
//! A node is *saturated* if the events that begin at its depth or below add nothing to it. Nodes are saturated from the
//! bottom up, so the diagram seldom gets much larger than it is in the end.

use super::algebra::UNION;
use super::events::{DONE, Effect, Link, LinkId};
use super::forest::{ANY_STEPS, Branch, EMPTY, END, Forest, Node, ONE_STEP, Saturation, Set, narrowed, position};
use crate::budget::Limit;

/// In place of a chain: it changes nothing, but saturates all the way down.
const SATURATE: LinkId = LinkId::MAX;
/// To move up so many branches for each new one takes longer than to find it.
const WIDE_DRAFT: usize = 256;

impl Forest<'_> {
    pub fn reachable_from(&mut self, starts: &Set) -> Result<Set, Limit> {
        self.build(|forest| forest.fire::<ANY_STEPS>(SATURATE, 0, starts.root()))
    }

    /// About how many states a saturation had found when it was stopped.
    pub fn progress(&self) -> f64 {
        self.largest(self.drafts.iter().map(Vec::as_slice))
    }

    /// About how many states there are in a set.
    pub fn size(&self, set: &Set) -> f64 {
        self.largest([self.branches(set.root())].into_iter())
    }

    fn largest<'n>(&self, nodes: impl Iterator<Item = &'n [Branch]>) -> f64 {
        let mut counts = vec![0.0; self.numbers()];
        counts[END as usize] = 1.0;
        nodes.map(|branches| self.estimate(branches, &mut counts)).fold(0.0, f64::max)
    }

    fn estimate(&self, branches: &[Branch], counts: &mut [f64]) -> f64 {
        let count = |&Branch { child, .. }: &Branch| {
            if counts[child as usize] == 0.0 {
                counts[child as usize] = self.estimate(self.branches(child), counts);
            }
            counts[child as usize]
        };
        branches.iter().map(count).sum()
    }

    /// The image of a node under a chain, and with `ANY_STEPS` also what that leads to.
    #[inline(always)]
    fn fire<const STEPS: usize>(&mut self, chain: LinkId, depth: usize, node: Node) -> Result<Node, Limit> {
        if chain == DONE || node <= END {
            return Ok(node);
        }
        match self.caches.fired[STEPS].get(&(chain, node)) {
            Some(&known) => Ok(known),
            None => self.fire_anew::<STEPS>(chain, depth, node),
        }
    }

    fn fire_anew<const STEPS: usize>(&mut self, chain: LinkId, depth: usize, node: Node) -> Result<Node, Limit> {
        self.collect_if_due()?;
        self.step(self.branches(node).len())?;
        let link = self.chains.links.get(chain as usize);
        let (effect, rest) = link.map_or((Effect::NONE, SATURATE), |link| link.at(chain, depth));
        for index in 0..self.branches(node).len() {
            let Branch { value, child } = self.branches(node)[index];
            if let Some(value) = effect.apply(value.into()) {
                let image = self.fire::<STEPS>(rest, depth + 1, child)?;
                self.add_to_draft(depth, value, image)?;
            }
        }
        // An image that is all of the node is saturated already.
        let is_saturated = chain != SATURATE && self.drafts[depth] == self.branches(node);
        if STEPS == ANY_STEPS && !is_saturated && !self.chains.beginning[depth].is_empty() {
            self.saturate_draft(depth)?;
        }
        let image = self.node_from_draft(depth)?;
        self.caches.fired[STEPS].insert((chain, node), image);
        if chain == SATURATE {
            self.caches.fired[STEPS].insert((chain, image), image);
        }
        Ok(image)
    }

    /// Says where the draft has grown, if it has.
    #[inline(always)]
    fn add_to_draft(&mut self, depth: usize, value: u64, child: Node) -> Result<Option<Growth>, Limit> {
        if child == EMPTY {
            return Ok(None);
        }
        match position(&self.drafts[depth], value) {
            Ok(index) => {
                let before = self.drafts[depth][index].child;
                let after = self.combine::<UNION>(before, child)?;
                self.drafts[depth][index].child = after;
                Ok((after != before).then_some(Growth::Below(index)))
            }
            Err(index) => {
                self.drafts[depth].insert(index, Branch { value: narrowed(value)?, child });
                Ok(Some(Growth::NewBranch(index)))
            }
        }
    }

    /// Sweeps the values up and down in turn, so that an event that can fire many times in a row does so in one sweep.
    fn saturate_draft(&mut self, depth: usize) -> Result<(), Limit> {
        let mut is_pending = smallvec::SmallVec::<[bool; 16]>::from_elem(true, self.drafts[depth].len());
        let mut stride = -1;
        while is_pending.contains(&true) {
            let mut at = if stride > 0 { 0 } else { is_pending.len() - 1 };
            while at < is_pending.len() {
                if std::mem::take(&mut is_pending[at]) {
                    self.step(self.chains.beginning[depth].len())?;
                    if self.saturation == Saturation::Lazy {
                        self.drafts[depth][at].child =
                            self.fire::<ANY_STEPS>(SATURATE, depth + 1, self.drafts[depth][at].child)?;
                    }
                    for event in 0..self.chains.beginning[depth].len() {
                        let Link { effect, rest, .. } = self.chains.beginning[depth][event];
                        let Branch { value, child } = self.drafts[depth][at];
                        let Some(value) = effect.apply(value.into()) else { continue };
                        let image = match self.saturation {
                            Saturation::Eager => self.fire::<ANY_STEPS>(rest, depth + 1, child)?,
                            Saturation::Lazy => self.fire::<ONE_STEP>(rest, depth + 1, child)?,
                        };
                        match self.add_to_draft(depth, value, image)? {
                            Some(Growth::Below(index)) => is_pending[index] = true,
                            Some(Growth::NewBranch(index)) => {
                                is_pending.insert(index, true);
                                at += usize::from(index <= at);
                                if index == 0 && is_pending.len() > WIDE_DRAFT {
                                    let room = self.make_room_in_front(depth);
                                    is_pending.insert_many(0, std::iter::repeat_n(false, room));
                                    at += room;
                                }
                            }
                            None => {}
                        }
                    }
                }
                at = at.wrapping_add_signed(stride);
            }
            stride = -stride;
        }
        Ok(())
    }

    /// Adds empty branches for the values that come next if a place is being drained, and says how many.
    #[cold]
    fn make_room_in_front(&mut self, depth: usize) -> usize {
        let draft = &mut self.drafts[depth];
        let (least, gap) = (draft[0].value, draft[1].value - draft[0].value);
        let room = (least / gap).min(draft.len() as u32);
        draft.splice(..0, (1..=room).rev().map(|steps| Branch { value: least - steps * gap, child: EMPTY }));
        room as usize
    }
}

enum Growth {
    Below(usize),
    NewBranch(usize),
}
