//! Whether the automaton accepts any run: one depth-first search that merges components as cycles
//! close, and stops at the first in which no `U` is always put off (Couvreur's method).

use super::automaton::Automaton;
use super::product::{Cursor, Key, Product};
use crate::budget::{Lease, Limit};
use crate::engines::temporal::memo::Memo;
use crate::engines::temporal::states::States;

const UNSEEN: u32 = 0;
const CLOSED: u32 = 1;
/// From here on, places on the stack.
const OPEN: u32 = 2;

/// The keys whose components are not finished. An accepted run lies among them.
pub struct Open<'b> {
    memos: Vec<Memo>,
    stack: Vec<Key>,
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

    fn push(&mut self, key: Key) -> u32 {
        let place = OPEN + self.stack.len() as u32;
        self.set(key, place);
        self.stack.push(key);
        place
    }

    pub fn contains(&self, key: Key) -> bool {
        self.get(key) >= OPEN
    }
}

/// The first key of a component.
struct Root {
    place: u32,
    /// What the arc into it puts off, and what all arcs inside it do.
    on_entry: u64,
    inside: u64,
}

impl<'p, S: States> Product<'p, S> {
    pub fn find_accepting_part(&mut self) -> Result<Option<Open<'p>>, Limit> {
        let mut open = Open { memos: Vec::new(), stack: Vec::new(), lease: self.explorer.budget.empty_lease() };
        let (mut roots, mut path, mut starts) = (Vec::<Root>::new(), Vec::<Cursor>::new(), self.starts());
        let mut stacks = self.explorer.budget.empty_lease();
        loop {
            let arc = path.last_mut().map(|cursor| self.next(cursor)).transpose()?.flatten();
            let (key, mut postponed) = match path.last() {
                None if let Some(start) = starts.next() => (start, u64::MAX),
                None => return Ok(None),
                Some(_) if let Some((key, stride)) = arc => (key, stride.postponed),
                Some(cursor) => {
                    if let Some(root) = roots.pop_if(|root| root.place == open.get(cursor.from)) {
                        for member in open.stack.split_off((root.place - OPEN) as usize) {
                            open.set(member, CLOSED);
                        }
                    }
                    path.pop();
                    continue;
                }
            };
            match open.get(key) {
                CLOSED => {}
                UNSEEN if key.state == Automaton::SATISFIED => {
                    open.push(key);
                    return Ok(Some(open));
                }
                UNSEEN if let Some(cursor) = self.open(key)? => {
                    roots.push(Root { place: open.push(key), on_entry: postponed, inside: u64::MAX });
                    path.push(cursor);
                    stacks.set((path.capacity() * (size_of::<Cursor>() + size_of::<Root>())) as u64);
                }
                UNSEEN => open.set(key, CLOSED),
                place => {
                    while let Some(root) = roots.pop_if(|root| root.place > place) {
                        postponed &= root.on_entry & root.inside;
                    }
                    let root = roots.last_mut().expect("an open key has a root");
                    root.inside &= postponed;
                    if root.inside == 0 {
                        return Ok(Some(open));
                    }
                }
            }
        }
    }
}
