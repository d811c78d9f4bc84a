//! The states that lead into a set, within a constraint: in one step, or in any number by constrained saturation
//! (Zhao and Ciardo, 2009). Only the constraint's values are tried, so no event has to be inverted.

use super::algebra::{INTERSECTION, UNION};
use super::events::{DONE, Link, LinkId};
use super::forest::{ANY_STEPS, Branch, EMPTY, END, Forest, Node, ONE_STEP, Saturation, Set, position};
use crate::budget::Limit;

/// In place of a chain: any event that begins at this depth or below.
const ANY_EVENT: LinkId = LinkId::MAX;

impl Forest<'_> {
    /// The states of `among` with a successor in `target`.
    pub fn predecessors(&mut self, target: &Set, among: &Set) -> Result<Set, Limit> {
        self.build(|forest| forest.undo_any(0, target.root(), among.root()))
    }

    /// The states from which `target` is reached without leaving `within`, which contains it.
    pub fn leading_to(&mut self, target: &Set, within: &Set) -> Result<Set, Limit> {
        self.build(|forest| forest.undo::<ANY_STEPS>(DONE, 0, target.root(), within.root()))
    }

    fn undo_any(&mut self, depth: usize, target: Node, among: Node) -> Result<Node, Limit> {
        if target <= END || among == EMPTY {
            return Ok(EMPTY);
        }
        if let Some(&known) = self.caches.undone[ONE_STEP].get(&(ANY_EVENT, target, among)) {
            return Ok(known);
        }
        for index in 0..self.branches(among).len() {
            self.step(1 + self.chains.beginning[depth].len())?;
            let Branch { value, child: allowed } = self.branches(among)[index];
            let child = self.undo_any(depth + 1, self.child(target, value.into()), allowed)?;
            self.drafts[depth].push(Branch { value, child });
            for event in 0..self.chains.beginning[depth].len() {
                let (Link { effect, rest, .. }, known) =
                    (self.chains.beginning[depth][event], self.drafts[depth][index]);
                let Some(after) = effect.apply(value.into()).filter(|_| known.child != allowed) else { continue };
                let more = self.undo::<ONE_STEP>(rest, depth + 1, self.child(target, after), allowed)?;
                self.drafts[depth][index].child = self.combine::<UNION>(known.child, more)?;
            }
        }
        let node = self.node_from_draft(depth)?;
        self.caches.undone[ONE_STEP].insert((ANY_EVENT, target, among), node);
        Ok(node)
    }

    /// What the chain takes from `among` into `target`, and with `ANY_STEPS` also what leads there.
    #[inline(always)]
    fn undo<const STEPS: usize>(
        &mut self,
        chain: LinkId,
        depth: usize,
        target: Node,
        among: Node,
    ) -> Result<Node, Limit> {
        if target == EMPTY || (chain == DONE && target == among) {
            return Ok(target);
        }
        if chain == DONE && STEPS == ONE_STEP {
            return self.combine::<INTERSECTION>(target, among);
        }
        match self.caches.undone[STEPS].get(&(chain, target, among)) {
            Some(&known) => Ok(known),
            None => self.undo_anew::<STEPS>(chain, depth, target, among),
        }
    }

    fn undo_anew<const STEPS: usize>(
        &mut self,
        chain: LinkId,
        depth: usize,
        target: Node,
        among: Node,
    ) -> Result<Node, Limit> {
        self.collect_if_due()?;
        self.step(self.branches(among).len())?;
        let (effect, rest) = self.chains.links[chain as usize].at(chain, depth);
        for index in 0..self.branches(among).len() {
            let Branch { value, child: allowed } = self.branches(among)[index];
            let after = effect.apply(value.into()).map_or(EMPTY, |after| self.child(target, after));
            let child = self.undo::<STEPS>(rest, depth + 1, after, allowed)?;
            self.drafts[depth].push(Branch { value, child });
        }
        if STEPS == ANY_STEPS && !self.chains.beginning[depth].is_empty() {
            self.saturate_backwards(depth, among)?;
        }
        let node = self.node_from_draft(depth)?;
        self.caches.undone[STEPS].insert((chain, target, among), node);
        if chain == DONE {
            self.caches.undone[STEPS].insert((chain, node, among), node);
        }
        Ok(node)
    }

    /// The draft has a branch, perhaps an empty one, for each of the constraint's.
    fn saturate_backwards(&mut self, depth: usize, among: Node) -> Result<(), Limit> {
        let len = self.drafts[depth].len();
        // By branch, the last sweep in which it grew.
        let mut grown = smallvec::SmallVec::<[u32; 8]>::from_elem(0, len);
        let mut sweep = 0;
        while grown.contains(&sweep) {
            sweep += 1;
            self.step(len * self.chains.beginning[depth].len())?;
            for at in (0..len).map(|at| if sweep % 2 == 0 { len - 1 - at } else { at }) {
                let allowed = self.branches(among)[at].child;
                for event in 0..self.chains.beginning[depth].len() {
                    let (Link { effect, rest, .. }, draft) = (self.chains.beginning[depth][event], &self.drafts[depth]);
                    let Branch { value, child: before } = draft[at];
                    let source = effect.apply(value.into()).and_then(|after| position(draft, after).ok());
                    let Some(source) = source.filter(|&source| before != allowed && grown[source] + 1 >= sweep) else {
                        continue;
                    };
                    let more = match self.saturation {
                        Saturation::Eager => self.undo::<ANY_STEPS>(rest, depth + 1, draft[source].child, allowed)?,
                        Saturation::Lazy => self.undo::<ONE_STEP>(rest, depth + 1, draft[source].child, allowed)?,
                    };
                    let after = self.combine::<UNION>(before, more)?;
                    if after != before {
                        (self.drafts[depth][at].child, grown[at]) = (after, sweep);
                    }
                }
                if self.saturation == Saturation::Lazy && grown[at] == sweep {
                    self.drafts[depth][at].child =
                        self.undo::<ANY_STEPS>(DONE, depth + 1, self.drafts[depth][at].child, allowed)?;
                }
            }
        }
        Ok(())
    }
}
