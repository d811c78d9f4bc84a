//! The concurrent hash table inside the visited set: open addressing with quotienting.
//!
//! A state's first word is scrambled by a bijection. The top bits of the result choose a bucket of
//! one cache line, so a slot needs only the other bits and its distance from that bucket, and
//! still identifies the word exactly. Further words go to a parallel array of *tails*.
//!
//! A slot is claimed once, by compare-and-swap, and never given up. Without tails, no probe waits.
//! With them it is not lock-free: a probe that meets its own hash waits until that tail is written.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};

use crate::simd::{Matches, Simd, lanes};

/// The bits of a slot that hold its distance plus one, so that it is never zero. More of them let
/// the table get fuller.
const DISTANCE_BITS: std::ops::RangeInclusive<u32> = 4..=6;
/// Set in a slot while its tail is being written.
const BUSY: u64 = 1 << 63;

/// How far from home the bucket at this distance is. Growing strides keep full buckets from
/// forming long runs.
#[inline(always)]
pub fn offset(distance: usize) -> usize {
    distance * (distance + 1) / 2
}

pub trait Slot: Sized {
    const PER_BUCKET: usize;
    fn get(&self) -> u64;
    fn set(&self, value: u64);
    /// Fills an empty slot, or returns what it holds.
    fn claim(&self, value: u64) -> Result<(), u64>;
    /// At some moment during the call. A slot that is busy counts as filled.
    fn matches(simd: impl Simd, bucket: &[Self], wanted: u64) -> Matches;
    fn wait() {
        std::thread::yield_now();
    }
}

/// Every access to a slot, with its ordering. The tests give this same code loom's atomics.
macro_rules! accesses {
    ($integer:ty) => {
        #[inline(always)]
        fn get(&self) -> u64 {
            self.load(Acquire).into()
        }

        #[inline(always)]
        fn set(&self, value: u64) {
            self.store(value as $integer, Release);
        }

        #[inline(always)]
        fn claim(&self, value: u64) -> Result<(), u64> {
            self.compare_exchange(0, value as $integer, AcqRel, Acquire).map(drop).map_err(u64::from)
        }
    };
}

macro_rules! slot {
    ($atomic:ty, $integer:ty, $matches:ident) => {
        impl Slot for $atomic {
            const PER_BUCKET: usize = 64 / size_of::<Self>();

            accesses!($integer);

            #[inline(always)]
            fn matches(simd: impl Simd, bucket: &[Self], wanted: u64) -> Matches {
                // A closure here would be compiled without the vector instructions.
                let Some(bucket) = bucket.first_chunk() else { return Matches { equal: 0, empty: 0 } };
                simd.$matches(bucket, wanted as $integer)
            }
        }
    };
}
slot!(AtomicU32, u32, matches_32);
slot!(AtomicU64, u64, matches_64);

#[derive(Clone, Copy)]
pub struct Shape {
    pub hash_bits: u32,
    pub bucket_bits: u32,
    /// There are half as many buckets again as those bits say.
    pub is_between: bool,
    pub tail_words: usize,
    distance_bits: u32,
}

impl Shape {
    pub fn new(hash_bits: u32, bucket_bits: u32, tail_words: usize) -> Self {
        let mut shape =
            Self { hash_bits, bucket_bits, is_between: false, tail_words, distance_bits: *DISTANCE_BITS.start() };
        let room = if shape.is_narrow() { u32::BITS } else { u64::BITS - 1 };
        shape.distance_bits = (room - shape.remainder_bits()).min(*DISTANCE_BITS.end());
        shape
    }

    pub fn half_as_large_again(self) -> Self {
        Self { is_between: true, ..self }
    }

    /// Whether a slot takes four bytes rather than eight.
    #[inline(always)]
    pub fn is_narrow(self) -> bool {
        self.tail_words == 0 && self.remainder_bits() + self.distance_bits <= u32::BITS
    }

    /// How many buckets to try.
    #[inline(always)]
    pub fn reach(self) -> usize {
        (1 << self.distance_bits) - 1
    }

    /// A bijection on the first word, for any one tail.
    #[inline(always)]
    pub fn hash(self, first: u64, tail: &[u64]) -> u64 {
        const ODD: [u64; 2] = [0x9e37_79b9_7f4a_7c15, 0xd6e8_feb8_6659_fd93];
        let mask = u64::MAX >> (64 - self.hash_bits);
        let salt = tail.iter().fold(0u64, |salt, word| (salt ^ word).wrapping_mul(ODD[1]).rotate_left(29));
        let mixed = (first ^ salt).wrapping_mul(ODD[0]) & mask;
        (mixed ^ mixed >> (self.hash_bits / 2)).wrapping_mul(ODD[1]) & mask
    }

    #[inline(always)]
    pub fn remainder_bits(self) -> u32 {
        self.hash_bits - self.bucket_bits
    }

    #[inline(always)]
    pub fn home(self, hash: u64) -> usize {
        let quarter = hash >> 2;
        ((2 * quarter + if self.is_between { quarter } else { 0 }) >> (self.remainder_bits() - 1)) as usize
    }

    /// For an index that may have gone past the last bucket, but not twice.
    #[inline(always)]
    pub fn wrap(self, index: usize) -> usize {
        index.min(index.wrapping_sub(self.buckets()))
    }

    #[inline(always)]
    pub fn buckets(self) -> usize {
        (2 + usize::from(self.is_between)) << self.bucket_bits >> 1
    }

    #[inline(always)]
    pub fn entry(self, hash: u64, distance: usize) -> u64 {
        (hash & ((1 << self.remainder_bits()) - 1)) << self.distance_bits | (distance as u64 + 1)
    }

    /// The inverse of [`entry`](Self::entry).
    #[inline(always)]
    pub fn hash_of(self, entry: u64, bucket: usize) -> u64 {
        let (back, remainder) = (offset((entry as usize & self.reach()) - 1), entry >> self.distance_bits);
        if !self.is_between {
            return ((bucket.wrapping_sub(back) & (self.buckets() - 1)) as u64) << self.remainder_bits() | remainder;
        }
        // The hashes of a bucket are fewer than the remainders, so just one of them has this.
        let home = self.wrap(bucket + self.buckets() - back) as u64;
        let least = (home << (self.remainder_bits() - 1)).div_ceil(3) << 2;
        least + (remainder.wrapping_sub(least) & ((1 << self.remainder_bits()) - 1))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Probe {
    /// In this slot.
    Found(usize),
    Inserted,
    /// Not there; and if it was to be inserted, there is no room within reach.
    Absent,
}

/// What a probe does with a state that is not there.
pub const INSERT: bool = true;
pub const LOOK_UP: bool = false;

pub struct SlotTable<'a, Head, Tail> {
    pub shape: Shape,
    pub heads: &'a [Head],
    pub tails: &'a [Tail],
}

impl<Head: Slot, Tail: Slot> SlotTable<'_, Head, Tail> {
    #[inline(always)]
    pub fn bucket(&self, index: usize) -> &[Head] {
        &self.heads[index * Head::PER_BUCKET..][..Head::PER_BUCKET]
    }

    #[inline(always)]
    pub fn tail(&self, slot: usize) -> &[Tail] {
        &self.tails[slot * self.shape.tail_words..][..self.shape.tail_words]
    }

    #[inline(always)]
    pub fn probe<const INSERTS: bool>(&self, simd: impl Simd, hash: u64, tail: &[u64]) -> Probe {
        let (mut index, mut wanted) = (self.shape.home(hash), self.shape.entry(hash, 0));
        for stride in 1..self.shape.reach() + 1 {
            let bucket = self.bucket(index);
            for lane in
                lanes(Head::matches(simd, bucket, wanted).candidates().into()).map(|lane| lane % Head::PER_BUCKET)
            {
                let (head, slot) = (&bucket[lane], index * Head::PER_BUCKET + lane);
                let mut held = head.get();
                if held == 0 {
                    if !INSERTS {
                        return Probe::Absent;
                    }
                    match self.fill(head, slot, wanted, tail) {
                        Ok(()) => return Probe::Inserted,
                        Err(winner) => held = winner,
                    }
                }
                if held & !BUSY == wanted && (tail.is_empty() || self.has_tail(head, slot, tail)) {
                    return Probe::Found(slot);
                }
            }
            index = (index + stride) % self.shape.buckets();
            wanted += 1;
        }
        Probe::Absent
    }

    /// Inserts a state without a tail into this one bucket, and says whether it is new. `None` if the bucket is full.
    #[inline(always)]
    pub fn claim_in(&self, simd: impl Simd, bucket: usize, wanted: u64) -> Option<bool> {
        let slots = self.bucket(bucket);
        let mut lane = Head::matches(simd, slots, wanted).candidates().trailing_zeros() as usize;
        loop {
            // Slots fill in order, so if another state has won this one, the next is the one to try.
            let held = slots.get(lane)?.claim(wanted).err().unwrap_or(0);
            if held.min(held ^ wanted) == 0 {
                return Some(held == 0);
            }
            lane += 1;
        }
    }

    #[inline(always)]
    fn fill(&self, head: &Head, slot: usize, entry: u64, tail: &[u64]) -> Result<(), u64> {
        if tail.is_empty() {
            return head.claim(entry);
        }
        head.claim(entry | BUSY)?;
        self.tail(slot).iter().zip(tail).for_each(|(stored, &word)| stored.set(word));
        head.set(entry);
        Ok(())
    }

    #[inline(always)]
    fn has_tail(&self, head: &Head, slot: usize, tail: &[u64]) -> bool {
        while head.get() & BUSY != 0 {
            Head::wait();
        }
        self.tail(slot).iter().zip(tail).all(|(stored, &word)| stored.get() == word)
    }
}

#[cfg(test)]
mod tests {
    use loom::sync::Arc;
    use loom::sync::atomic::{AtomicU32 as LoomU32, AtomicU64 as LoomU64};

    use super::*;
    use crate::simd::Portable;

    /// Buckets of two, so that they overflow within what loom can enumerate.
    macro_rules! loom_slot {
        ($atomic:ty, $integer:ty) => {
            impl Slot for $atomic {
                const PER_BUCKET: usize = 2;

                accesses!($integer);

                fn matches(_: impl Simd, bucket: &[Self], wanted: u64) -> Matches {
                    Matches::among(bucket.iter().map(|slot| slot.get() & !BUSY), wanted)
                }

                fn wait() {
                    loom::thread::yield_now();
                }
            }
        };
    }
    loom_slot!(LoomU32, u32);
    loom_slot!(LoomU64, u64);

    fn empty_slots<S: Default>(count: usize) -> Arc<Vec<S>> {
        Arc::new((0..count).map(|_| S::default()).collect())
    }

    /// Each thread inserts its (hash, tail) pairs, all of which have their home in bucket 0.
    fn race<Head: Slot + Default + 'static>(tail_words: usize, work: [[(u64, u64); 2]; 2], distinct: usize) {
        loom::model(move || {
            let (heads, tails) = (empty_slots::<Head>(4), empty_slots::<LoomU64>(4 * tail_words));
            let insert = move |states: [(u64, u64); 2]| {
                let table = SlotTable { shape: Shape::new(32, 1, tail_words), heads: &heads, tails: &tails };
                // As a batch does it.
                let quickly =
                    |hash| (tail_words == 0).then(|| table.claim_in(Portable, 0, table.shape.entry(hash, 0)))?;
                states.map(|(hash, tail)| match quickly(hash) {
                    Some(true) => Probe::Inserted,
                    Some(false) => Probe::Found(0),
                    None => table.probe::<INSERT>(Portable, hash, &[tail][..tail_words]),
                })
            };
            let other = insert.clone();
            let thread = loom::thread::spawn(move || other(work[0]));
            let probes = [insert(work[1]), thread.join().unwrap()].concat();
            assert_eq!(probes.iter().filter(|&&probe| probe == Probe::Inserted).count(), distinct);
            assert!(!probes.contains(&Probe::Absent));
        });
    }

    #[test]
    fn loom_racing_threads_insert_each_state_once() {
        race::<LoomU32>(0, [[(1, 0), (2, 0)], [(3, 0), (2, 0)]], 3);
        race::<LoomU64>(0, [[(0, 0), (1, 0)], [(1, 0), (0, 0)]], 2);
    }

    #[test]
    fn loom_states_that_differ_only_in_their_tails_stay_apart() {
        race::<LoomU64>(1, [[(1, 7), (1, 0)], [(1, 0), (1, 8)]], 3);
    }

    #[test]
    fn loom_a_tail_is_visible_once_its_slot_is_no_longer_busy() {
        race::<LoomU64>(1, [[(1, 7), (2, 9)], [(1, 7), (2, 9)]], 2);
    }

    #[test]
    fn the_hash_is_a_bijection_and_an_entry_gives_it_back() {
        let (shape, between) = (Shape::new(17, 5, 0), Shape { is_between: true, ..Shape::new(17, 5, 0) });
        assert!(
            (0..1 << 17)
                .all(|hash| between.hash_of(between.entry(hash, 6), between.wrap(between.home(hash) + offset(6)))
                    == hash)
        );
        let mut hashes: Vec<u64> = (0..1 << 17).map(|word| shape.hash(word, &[])).collect();
        assert!(
            hashes.iter().all(|&hash| shape.hash_of(shape.entry(hash, 6), (shape.home(hash) + offset(6)) % 32) == hash)
        );
        hashes.sort_unstable();
        assert!(hashes.into_iter().eq(0..1 << 17));
    }
}
