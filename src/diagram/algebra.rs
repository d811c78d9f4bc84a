//! Union, intersection and difference.

use super::forest::{Branch, EMPTY, END, Forest, Node, Set, narrowed};
use crate::budget::Limit;

pub(super) const UNION: u32 = 0;
pub(super) const INTERSECTION: u32 = 1;
const DIFFERENCE: u32 = 2;

impl Forest<'_> {
    pub fn set_of(&mut self, states: &[Vec<u64>]) -> Result<Set, Limit> {
        self.build(|forest| {
            let mut all = EMPTY;
            for state in states {
                let mut child = END;
                for depth in (0..forest.depths()).rev() {
                    forest.stack.push(Branch { value: narrowed(state[forest.chains.order[depth]])?, child });
                    child = forest.node_from_stack(0)?;
                }
                all = forest.combine::<UNION>(all, child)?;
            }
            Ok(all)
        })
    }

    pub fn union(&mut self, left: &Set, right: &Set) -> Result<Set, Limit> {
        self.build(|forest| forest.combine::<UNION>(left.root(), right.root()))
    }

    pub fn intersection(&mut self, left: &Set, right: &Set) -> Result<Set, Limit> {
        self.build(|forest| forest.combine::<INTERSECTION>(left.root(), right.root()))
    }

    pub fn difference(&mut self, left: &Set, right: &Set) -> Result<Set, Limit> {
        self.build(|forest| forest.combine::<DIFFERENCE>(left.root(), right.root()))
    }

    #[inline(always)]
    pub(super) fn combine<const OPERATION: u32>(&mut self, left: Node, right: Node) -> Result<Node, Limit> {
        match OPERATION {
            DIFFERENCE if left == right || left == EMPTY => Ok(EMPTY),
            DIFFERENCE if right == EMPTY => Ok(left),
            DIFFERENCE => self.merge_branches::<OPERATION>(left, right),
            UNION if left == right || left.min(right) == EMPTY => Ok(left.max(right)),
            INTERSECTION if left == right || left.min(right) == EMPTY => Ok(left.min(right)),
            _ => self.merge_branches::<OPERATION>(left.min(right), left.max(right)),
        }
    }

    fn merge_branches<const OPERATION: u32>(&mut self, left: Node, right: Node) -> Result<Node, Limit> {
        const PAST_THE_LAST: Branch = Branch { value: u32::MAX, child: EMPTY };
        if let Some(&known) = self.caches.combined.get(&(OPERATION, left, right)) {
            return Ok(known);
        }
        let (from, mut at) = (self.stack.len(), (0, 0));
        loop {
            let next = |node, index| self.branches(node).get(index).copied().unwrap_or(PAST_THE_LAST);
            let (first, second): (Branch, Branch) = (next(left, at.0), next(right, at.1));
            let value = first.value.min(second.value);
            if value == PAST_THE_LAST.value {
                break;
            }
            let take = |branch: Branch, index: &mut usize| {
                *index += usize::from(branch.value == value);
                if branch.value == value { branch.child } else { EMPTY }
            };
            let child = self.combine::<OPERATION>(take(first, &mut at.0), take(second, &mut at.1))?;
            if child != EMPTY {
                self.stack.push(Branch { value, child });
            }
        }
        self.step(at.0 + at.1)?;
        let node = self.node_from_stack(from)?;
        self.caches.combined.insert((OPERATION, left, right), node);
        Ok(node)
    }
}
