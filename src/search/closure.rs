//! Marks the visited states that can be reached from some seeds, or, given a successor function
//! that runs backwards, that can reach them. It costs one bit a slot, and stores no edges.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use bitvec::vec::BitVec;

use super::Tuning;
use super::block::{Block, Expander};
use super::frontier::{Frontier, Sieve};
use super::history::History;
use super::visited::{Probes, Visited};
use crate::budget::{Budget, Lease, Limit};
use crate::simd::prefetch;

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
            probes.found.get(at + LOOKAHEAD).into_iter().for_each(|soon| prefetch(&words[soon.1 / 64]));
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
        let lease = budget.lease(visited.slots() as u64 / 8)?;
        Ok(Self {
            visited,
            history,
            tuning,
            budget,
            marks: BitVec::repeat(false, visited.slots()),
            marked: 0,
            _lease: lease,
        })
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
        frontier.turn();
        while !frontier.is_spent() {
            while !frontier.is_spent() {
                let room = self.budget.free_bytes() / frontier.bytes_per_state();
                frontier.roll(self, room, self.tuning.parallel, self.budget, &mut marked)?;
                lease.set(frontier.bytes());
            }
            frontier.turn();
            let is_last = frontier.is_spent();
            if enough(&mut frontier.expanders(), is_last) {
                break;
            }
        }
        self.marked += marked;
        Ok(())
    }

    pub fn covers_all(&self) -> bool {
        self.marked == self.history.len() as u64
    }

    /// The first position, or the last, of a state that is not marked.
    pub fn find_unmarked(&self, last: bool) -> Option<usize> {
        const CHUNK: usize = 1024;
        if self.covers_all() {
            return None;
        }
        let (mut block, mut probes, mut states) = (Block::new(self.history.width()), Probes::default(), Vec::new());
        let in_chunk = |chunk: Range<usize>| {
            states.clear();
            self.history.find(chunk.clone(), &mut block, |_, block| {
                block.append_to(&mut states);
                None::<()>
            });
            self.visited.find_all(&states, &mut probes);
            let mut unmarked =
                probes.found.iter().filter(|found| !self.marks[found.1]).map(|found| chunk.start + found.0 as usize);
            if last { unmarked.next_back() } else { unmarked.next() }
        };
        let mut chunks =
            (0..self.history.len()).step_by(CHUNK).map(|start| start..self.history.len().min(start + CHUNK));
        if last { chunks.rev().find_map(in_chunk) } else { chunks.find_map(in_chunk) }
    }
}
