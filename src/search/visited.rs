//! The exact set of visited states. Threads insert batches at the same time; it grows between
//! rounds, while none does.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64};

use rayon::prelude::*;

use super::Tuning;
use super::block::Width;
use super::codec::Codec;
use super::growth::{move_buckets, next_shape};
use super::probes::{Probes, probe_all};
use super::region::Region;
use super::table::{INSERT, LOOK_UP, Probe, Shape, Slot, SlotTable};
use crate::budget::{Budget, Lease, Limit};
use crate::simd::{InstructionSet, vectorised};

/// Buckets that one task moves when the set grows: a huge page of them.
const SEGMENT: usize = 1 << 15;

pub struct Visited<'b> {
    store: Store,
    words: usize,
    codec: Option<Arc<Codec>>,
    instructions: InstructionSet,
    /// Why it has lost states, if it could not finish growing.
    loss: Option<Limit>,
    budget: &'b Budget,
    lease: Lease<'b>,
}

/// The memory of one table.
struct Store {
    shape: Shape,
    heads: Heads,
    tails: Region<AtomicU64>,
}

/// Slots are as narrow as the shape allows.
enum Heads {
    Narrow(Region<AtomicU32>),
    Wide(Region<AtomicU64>),
}

impl Store {
    fn new(shape: Shape) -> Result<Self, Limit> {
        let [heads, tails] = regions(shape);
        let heads =
            if shape.is_narrow() { Heads::Narrow(Region::zeroed(heads)?) } else { Heads::Wide(Region::zeroed(heads)?) };
        Ok(Self { shape, heads, tails: Region::zeroed(tails)? })
    }

    fn release(&self, buckets: Range<usize>) {
        let [heads, tails] = regions(self.shape).map(|bytes| {
            let per_bucket = bytes / self.shape.buckets();
            buckets.start * per_bucket..buckets.end * per_bucket
        });
        match &self.heads {
            Heads::Narrow(region) => region.release(heads),
            Heads::Wide(region) => region.release(heads),
        }
        self.tails.release(tails);
    }
}

/// Runs `$body` on the table of a [`Store`].
macro_rules! with_table {
    ($store:expr, |$table:ident| $body:expr) => {
        match &$store.heads {
            Heads::Narrow(heads) => {
                // Stating the constant lets the compiler drop all that deals with tails.
                let mut shape = $store.shape;
                shape.tail_words = 0;
                let $table = SlotTable::<AtomicU32, AtomicU64> { shape, heads: heads.view(), tails: &[] };
                $body
            }
            Heads::Wide(heads) => {
                let $table = SlotTable { shape: $store.shape, heads: heads.view(), tails: $store.tails.view() };
                $body
            }
        }
    };
}

fn slots(shape: Shape) -> usize {
    shape.buckets() * if shape.is_narrow() { AtomicU32::PER_BUCKET } else { AtomicU64::PER_BUCKET }
}

fn regions(shape: Shape) -> [usize; 2] {
    [shape.buckets() * 64, slots(shape) * shape.tail_words * 8]
}

impl<'b> Visited<'b> {
    pub fn new(
        state: Width,
        codec: Option<Arc<Codec>>,
        instructions: InstructionSet,
        budget: &'b Budget,
    ) -> Result<Self, Limit> {
        let width = codec.as_ref().map_or(state, |codec| Width { bits: codec.bits });
        let shape = Shape::new(width.bits.clamp(32, 64) as u32, 5, width.words() - 1);
        let [heads, tails] = regions(shape);
        let lease = budget.lease((heads + tails) as u64)?;
        Ok(Self { store: Store::new(shape)?, words: state.words(), codec, instructions, loss: None, budget, lease })
    }

    /// Fails if it has lost states, so that a look-up means nothing.
    pub fn check_whole(&self) -> Result<(), Limit> {
        self.loss.map_or(Ok(()), Err)
    }

    /// Slot numbers are below this. They identify states until the set grows.
    pub fn slots(&self) -> usize {
        slots(self.store.shape)
    }

    /// How many states it holds before probing gets slow.
    pub fn capacity(&self) -> u64 {
        (self.slots() as u64 * if self.store.shape.is_narrow() { 29 } else { 25 }) / 32
    }

    pub fn insert_all(&self, states: &[u64], probes: &mut Probes) {
        probes.fresh.clear();
        probes.refused.clear();
        if self.store.shape.tail_words == 0 {
            let mut keys = std::mem::take(&mut probes.keys);
            let words = self.codec.as_ref().map_or(states, |codec| codec.encode_all(states, self.words, &mut keys));
            vectorised!(self.instructions, |simd| with_table!(self.store, |table| probes
                .insert_words(&table, simd, words)));
            probes.keys = keys;
            return;
        }
        let Probes { keys, hashes, fresh, refused, .. } = probes;
        self.probe::<INSERT>(states, keys, hashes, |index, probe| match probe {
            Probe::Found(_) => {}
            Probe::Inserted => fresh.push(index as u32),
            Probe::Absent => refused.push(index as u32),
        });
    }

    pub fn find_all(&self, states: &[u64], Probes { keys, hashes, found, .. }: &mut Probes) {
        found.clear();
        self.probe::<LOOK_UP>(states, keys, hashes, |index, probe| {
            if let Probe::Found(slot) = probe {
                found.push((index as u32, slot));
            }
        });
    }

    #[inline(always)]
    fn probe<const INSERTS: bool>(
        &self,
        states: &[u64],
        keys: &mut Vec<u64>,
        hashes: &mut Vec<u64>,
        mut record: impl FnMut(usize, Probe),
    ) {
        let keys = self.codec.as_ref().map_or(states, |codec| codec.encode_all(states, self.words, keys));
        vectorised!(self.instructions, |simd| {
            with_table!(self.store, |table| probe_all::<INSERTS, _>(&table, simd, keys, hashes, &mut record))
        });
    }

    /// Buckets are in the order of their hashes, so the old table is
    /// read once from end to end and released on the way, and the peak is the size of the new one.
    /// That takes seconds for a large table, so it is given up when the time runs out.
    pub fn grow(&mut self, tuning: &Tuning) -> Result<(), Limit> {
        self.grow_to(next_shape(self.store.shape, self.lease.bytes()), tuning)
    }

    fn grow_to(&mut self, shape: Shape, tuning: &Tuning) -> Result<(), Limit> {
        let [heads, tails] = regions(shape);
        self.lease.grow((heads + tails) as u64 - self.lease.bytes())?;
        let old = std::mem::replace(&mut self.store, Store::new(shape)?);
        self.move_in(&old, tuning).inspect_err(|&limit| self.loss = Some(limit))
    }

    fn move_in(&self, old: &Store, tuning: &Tuning) -> Result<(), Limit> {
        // Even a table of a few huge pages is worth sharing out.
        let size = if old.shape.buckets() >= 8 * SEGMENT { SEGMENT } else { SEGMENT / 4 };
        let segments = old.shape.buckets().div_ceil(size);
        let move_segment = |segment: usize| {
            if segment > 0 {
                self.budget.check_time()?;
            }
            let buckets = segment * size..old.shape.buckets().min((segment + 1) * size);
            let strays = vectorised!(self.instructions, |simd| {
                with_table!(old, |from| with_table!(self.store, |to| move_buckets(simd, &from, &to, buckets.clone())))
            });
            old.release(buckets);
            Ok(strays)
        };
        let strays: Vec<_> = if tuning.parallel && segments > 1 {
            (0..segments).into_par_iter().map(move_segment).collect::<Result<_, Limit>>()?
        } else {
            (0..segments).map(move_segment).collect::<Result<_, Limit>>()?
        };
        let placed = |(hash, tail): &(u64, Vec<u64>)| {
            with_table!(self.store, |table| table.probe::<INSERT>(crate::simd::Portable, *hash, tail))
        };
        // A half-empty table has room within reach, but if it ever has not, no state is lost silently.
        if strays.iter().flatten().all(|stray| placed(stray) == Probe::Inserted) { Ok(()) } else { Err(Limit::Memory) }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn it_agrees_with_a_plain_set_at_every_width_as_it_grows() {
        let budget = Budget::unlimited();
        let mut random = fastrand::Rng::with_seed(7);
        let widths = [(0, 10), (9, 2000), (33, 9000), (44, 800_000), (64, 9000), (65, 9000), (130, 300_000)];
        for (instructions, (bits, count)) in
            InstructionSet::available().flat_map(|set| widths.map(|width| (set, width)))
        {
            let width = Width { bits };
            let mut visited = Visited::new(width, None, instructions, &budget).unwrap();
            let (mut plain, mut probes, mut all) = (HashSet::new(), Probes::default(), Vec::new());
            for _ in 0..count / 10 {
                let mut word = |index: usize| {
                    (random.u64(..) & random.u64(..)).checked_shr(64 - (bits - 64 * index).min(64) as u32).unwrap_or(0)
                };
                let mut batch: Vec<u64> = (0..10 * width.words()).map(|index| word(index % width.words())).collect();
                all.extend(&batch);
                batch.extend_from_within(..width.words());
                while visited.capacity() * 3 / 4 < plain.len() as u64 + 10 {
                    // From some thousand buckets on, it takes the small steps of a huge table.
                    let shape = visited.store.shape;
                    let bytes = if shape.buckets() >= 2048 { u64::MAX } else { 0 };
                    visited.grow_to(next_shape(shape, bytes), &Tuning::parallel()).unwrap();
                }
                visited.insert_all(&batch, &mut probes);
                let fresh = (0..).zip(batch.chunks(width.words())).filter(|(_, state)| plain.insert(state.to_vec()));
                assert_eq!(probes.fresh, fresh.map(|(index, _)| index).collect::<Vec<u32>>());
            }
            visited.find_all(&all, &mut probes);
            assert_eq!(probes.found.len(), count);
            assert_eq!(probes.found.iter().map(|found| found.1).collect::<HashSet<_>>().len(), plain.len());
        }
    }

    #[test]
    fn a_large_table_stops_growing_when_the_time_is_up_and_says_that_it_lost_states() {
        let budget = Budget::unlimited().part(std::time::Duration::ZERO);
        for tuning in [Tuning::sequential(), Tuning::parallel()] {
            let mut visited = Visited::new(Width { bits: 40 }, None, InstructionSet::best(), &budget).unwrap();
            while visited.store.shape.buckets() <= SEGMENT / 4 {
                visited.grow(&tuning).unwrap();
            }
            assert_eq!(visited.check_whole(), Ok(()));
            assert_eq!(visited.grow(&tuning), Err(Limit::Time));
            assert_eq!(visited.check_whole(), Err(Limit::Time));
        }
    }

    #[test]
    fn a_full_table_refuses_states_and_never_calls_them_known() {
        let budget = Budget::unlimited();
        let visited = Visited::new(Width { bits: 40 }, None, InstructionSet::best(), &budget).unwrap();
        let mut probes = Probes::default();
        visited.insert_all(&Vec::from_iter(0..1000), &mut probes);
        assert_eq!((probes.fresh.len(), probes.refused.len()), (visited.slots(), 1000 - visited.slots()));
    }
}
