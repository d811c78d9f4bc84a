//! Couvreur's emptiness check: whether the automaton accepts any run. One depth-first search merges
//! components as cycles close, and stops at the first in which no `U` is always put off. It ignores
//! fairness, so only "none" is final where that is asked for.

use super::automaton::Automaton;
use super::product::{Cursor, Key, Product};
use crate::budget::{Lease, Limit};
use crate::engines::temporal::components::{OPEN, OpenComponents};
use crate::engines::temporal::memo::Memo;
use crate::engines::temporal::states::States;

const UNSEEN: u32 = 0;
const CLOSED: u32 = 1;

/// The keys whose components are not finished. An accepted run lies among them.
pub struct Open<'b> {
    memos: Vec<Memo>,
    lease: Lease<'b>,
}

impl Open<'_> {
    fn row(key: Key) -> usize {
        2 * key.state as usize + usize::from(key.rests)
    }

    #[inline]
    fn get(&self, key: Key) -> u32 {
        self.memos.get(Self::row(key)).map_or(UNSEEN, |memo| memo.get(key.node))
    }

    fn set(&mut self, key: Key, value: u32) {
        if self.memos.len() <= Self::row(key) {
            self.memos.resize(Self::row(key) + 1, Memo::default());
        }
        self.memos[Self::row(key)].set(key.node, value, &self.lease);
    }

    pub fn contains(&self, key: Key) -> bool {
        self.get(key) >= OPEN
    }
}

/// What the arc into a component puts off, and what all arcs inside it do.
struct Postponed {
    on_entry: u64,
    inside: u64,
}

impl<'p, S: States> Product<'p, S> {
    pub fn find_accepting_part(&mut self) -> Result<Option<Open<'p>>, Limit> {
        let mut open = Open { memos: Vec::new(), lease: self.explorer.budget.empty_lease() };
        let (mut components, mut path, mut starts) = (OpenComponents::new(), Vec::<Cursor>::new(), self.starts());
        let mut stacks = self.explorer.budget.empty_lease();
        loop {
            let arc = path.last_mut().map(|cursor| self.next(cursor)).transpose()?.flatten();
            let (key, mut postponed) = match path.last() {
                None if let Some(start) = starts.next() => (start, u64::MAX),
                None => return Ok(None),
                Some(_) if let Some((key, stride)) = arc => (key, stride.postponed),
                Some(cursor) => {
                    if let Some(component) = components.leave(open.get(cursor.from)) {
                        component.for_each(|member| open.set(member, CLOSED));
                    }
                    path.pop();
                    continue;
                }
            };
            match open.get(key) {
                CLOSED => {}
                UNSEEN if key.state == Automaton::SATISFIED => {
                    open.set(key, OPEN);
                    return Ok(Some(open));
                }
                UNSEEN if let Some(cursor) = self.open(key)? => {
                    open.set(key, components.enter(key, Postponed { on_entry: postponed, inside: u64::MAX }));
                    path.push(cursor);
                    stacks.set((path.capacity() * (size_of::<Cursor>() + size_of::<(u32, Postponed)>())) as u64);
                }
                UNSEEN => open.set(key, CLOSED),
                position => {
                    let merged = components.merge(position, |later| postponed &= later.on_entry & later.inside);
                    merged.inside &= postponed;
                    if merged.inside == 0 {
                        return Ok(Some(open));
                    }
                }
            }
        }
    }
}
