//! Forward and backward closure: marks the visited states that can be reached from some seeds, or,
//! given a successor function that runs backwards, that can reach them. It is the breadth-first
//! search again, with marks in place of the set. It costs one bit a slot, and stores no edges.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use bitvec::vec::BitVec;

use super::Tuning;
use super::block::Expander;
use super::frontier::{Frontier, Sieve};
use super::history::History;
use super::probes::Probes;
use super::visited::Visited;
use crate::budget::{Budget, Lease, Limit};
use crate::simd::prefetch;

/// Which of several states is wanted, by its distance from the start.
#[derive(Clone, Copy)]
pub enum Pick {
    Nearest,
    Farthest,
}

impl Pick {
    /// The items are in the order of their distances.
    pub fn find_map<T, U>(
        self,
        mut items: impl DoubleEndedIterator<Item = T>,
        find: impl FnMut(T) -> Option<U>,
    ) -> Option<U> {
        match self {
            Self::Nearest => items.find_map(find),
            Self::Farthest => items.rev().find_map(find),
        }
    }
}

pub struct Closure<'a> {
    visited: &'a Visited<'a>,
    history: &'a History,
    tuning: Tuning,
    budget: &'a Budget,
    marks: BitVec<AtomicU64>,
    marked: u64,
    _lease: Lease<'a>,
}

impl Sieve for Closure<'_> {
    fn sift(&self, states: &[u64], probes: &mut Probes) {
        const LOOKAHEAD: usize = 16;
        self.visited.find_all(states, probes);
        probes.fresh.clear();
        let words = self.marks.as_raw_slice();
        for (at, &(index, slot)) in probes.found.iter().enumerate() {
            if let Some(soon) = probes.found.get(at + LOOKAHEAD) {
                prefetch(&words[soon.1 / 64]);
            }
            let (word, bit) = (&words[slot / 64], 1 << (slot % 64));
            if word.load(Relaxed) & bit == 0 && word.fetch_or(bit, Relaxed) & bit == 0 {
                probes.fresh.push(index);
            }
        }
    }
}

impl<'a> Closure<'a> {
    pub fn new(
        visited: &'a Visited<'a>,
        history: &'a History,
        tuning: Tuning,
        budget: &'a Budget,
    ) -> Result<Self, Limit> {
        visited.check_whole()?;
        let lease = budget.lease(visited.slots() as u64 / 8)?;
        let marks = BitVec::repeat(false, visited.slots());
        Ok(Self { visited, history, tuning, budget, marks, marked: 0, _lease: lease })
    }

    /// Spreads from `seeds` over unmarked states, until none is left or the expanders have seen
    /// `enough`, which is asked after each level and told whether that was the last.
    pub fn spread<E: Expander>(
        &mut self,
        seeds: &[u64],
        new_expander: &(dyn Fn() -> E + Sync),
        mut enough: impl FnMut(&mut dyn Iterator<Item = &mut E>, bool) -> bool,
    ) -> Result<(), Limit> {
        let mut frontier = Frontier::new(self.history.width(), self.tuning.page, new_expander);
        let mut lease = self.budget.empty_lease();
        let mut marked = frontier.offer(seeds, self);
        frontier.next_level();
        while !frontier.is_empty() {
            while !frontier.is_empty() {
                let room = self.budget.free_bytes() / frontier.bytes_per_state();
                frontier.expand(self, room, self.tuning.parallel, self.budget, &mut marked)?;
                lease.set(frontier.bytes());
            }
            frontier.next_level();
            let is_last = frontier.is_empty();
            if enough(&mut frontier.expanders(), is_last) {
                break;
            }
        }
        self.marked += marked;
        Ok(())
    }

    /// The position of a state that is not marked.
    pub fn find_unmarked(&self, pick: Pick) -> Option<usize> {
        if self.marked == self.history.len() as u64 {
            return None;
        }
        let mut probes = Probes::default();
        pick.find_map(self.history.chunks(1024), |chunk| {
            self.visited.find_all(&self.history.states(chunk.clone()), &mut probes);
            pick.find_map(probes.found.iter(), |&(index, slot)| {
                (!self.marks[slot]).then_some(chunk.start + index as usize)
            })
        })
    }
}
