//! Probes the table for a batch of states, so that memory is fetched ahead.

use std::sync::atomic::AtomicU64;

use super::table::{INSERT, Probe, Slot, SlotTable};
use crate::simd::{Simd, lanes, prefetch, prefetch_to_write};

/// How many probes ahead a bucket is fetched.
const LOOKAHEAD: usize = 32;
/// The few states that are farther from home than this are probed one by one.
const ROUNDS: usize = 3;

/// The outcome of a batch, and scratch space for the next.
#[derive(Default)]
pub struct Probes {
    pub(super) keys: Vec<u64>,
    pub(super) hashes: Vec<u64>,
    /// The states that are still to be placed: their indices, and their buckets and entries at the present distance.
    pending: Pending,
    /// Those of them that found their bucket full.
    farther: Vec<u32>,
    is_fresh: Vec<u64>,
    /// The indices of the states that were new.
    pub fresh: Vec<u32>,
    /// Those for which there was no room. They must be offered again after [`Visited::grow`](super::Visited::grow).
    pub refused: Vec<u32>,
    /// The index and slot of each state that was found.
    pub found: Vec<(u32, usize)>,
}

#[derive(Default)]
struct Pending {
    indices: Vec<u32>,
    /// With room to look ahead past the last.
    buckets: Vec<usize>,
    entries: Vec<u64>,
}

impl Probes {
    /// For states of one word. Whether a state is new cannot be predicted, so neither a branch nor an
    /// address depends on that: 64 buckets are read into a bit mask, and then the missing states are inserted.
    #[inline(always)]
    pub(super) fn insert_words<Head: Slot>(
        &mut self,
        table: &SlotTable<Head, AtomicU64>,
        simd: impl Simd,
        words: &[u64],
    ) {
        let (Self { pending, farther, is_fresh, fresh, refused, .. }, shape) = (self, table.shape);
        let Pending { indices, buckets, entries } = pending;
        indices.clear();
        indices.extend(0..words.len() as u32);
        buckets.resize(buckets.len().max(words.len() + LOOKAHEAD), 0);
        entries.resize(entries.len().max(words.len()), 0);
        for ((bucket, entry), &word) in buckets.iter_mut().zip(entries.iter_mut()).zip(words) {
            let hash = shape.hash(word, &[]);
            (*bucket, *entry) = (shape.home(hash), shape.entry(hash, 0));
        }
        is_fresh.clear();
        is_fresh.resize(words.len().div_ceil(64), 0);
        for distance in 1..=ROUNDS {
            place(table, simd, (indices, buckets, entries), is_fresh, farther);
            for (to, from) in farther.iter().map(|&from| from as usize).enumerate() {
                (indices[to], buckets[to], entries[to]) =
                    (indices[from], shape.wrap(buckets[from] + distance), entries[from] + 1);
            }
            indices.truncate(farther.len());
        }
        for &index in indices.iter() {
            match table.probe::<INSERT>(simd, shape.hash(words[index as usize], &[]), &[]) {
                Probe::Absent => refused.push(index),
                probe => is_fresh[index as usize / 64] |= u64::from(probe == Probe::Inserted) << (index % 64),
            }
        }
        for (group, &bits) in is_fresh.iter().enumerate() {
            fresh.extend(lanes(bits).map(|lane| (64 * group + lane) as u32));
        }
    }
}

/// One round. It lists the positions of the states whose buckets are full in `farther`.
#[inline(always)]
fn place<Head: Slot>(
    table: &SlotTable<Head, AtomicU64>,
    simd: impl Simd,
    (indices, buckets, entries): (&[u32], &[usize], &[u64]),
    is_fresh: &mut [u64],
    farther: &mut Vec<u32>,
) {
    let fetch = |bucket: usize| prefetch_to_write(table.heads.as_ptr().wrapping_add(bucket * Head::PER_BUCKET));
    farther.clear();
    buckets[..indices.len().min(LOOKAHEAD)].iter().copied().for_each(fetch);
    for (group, indices) in indices.chunks(64).enumerate() {
        let (first, mut missing) = (64 * group, 0);
        let (entries, soon) = (&entries[first..][..indices.len()], &buckets[first + LOOKAHEAD..][..indices.len()]);
        let buckets = &buckets[first..][..indices.len()];
        for lane in 0..indices.len() {
            fetch(soon[lane]);
            missing |= u64::from(Head::matches(simd, table.bucket(buckets[lane]), entries[lane]).equal == 0) << lane;
        }
        for lane in lanes(missing) {
            match table.claim_in(simd, buckets[lane], entries[lane]) {
                Some(is_new) => is_fresh[indices[lane] as usize / 64] |= u64::from(is_new) << (indices[lane] % 64),
                None => farther.push((first + lane) as u32),
            }
        }
    }
}

#[inline(always)]
pub fn probe_all<const INSERTS: bool, Head: Slot>(
    table: &SlotTable<Head, AtomicU64>,
    simd: impl Simd,
    states: &[u64],
    hashes: &mut Vec<u64>,
    record: &mut impl FnMut(usize, Probe),
) {
    let (shape, words) = (table.shape, table.shape.tail_words + 1);
    let fetch = |hash: u64| prefetch(&table.heads[shape.home(hash) * Head::PER_BUCKET]);
    hashes.resize(states.len() / words, 0);
    if words == 1 {
        for (hash, &state) in hashes.iter_mut().zip(states) {
            *hash = shape.hash(state, &[]);
        }
        hashes.iter().take(LOOKAHEAD).copied().for_each(fetch);
        for (index, &hash) in hashes.iter().enumerate() {
            if let Some(&soon) = hashes.get(index + LOOKAHEAD) {
                fetch(soon);
            }
            record(index, table.probe::<INSERTS>(simd, hash, &[]));
        }
        return;
    }
    for (hash, state) in hashes.iter_mut().zip(states.chunks_exact(words)) {
        *hash = shape.hash(state[0], &state[1..]);
    }
    hashes.iter().take(LOOKAHEAD).copied().for_each(fetch);
    for (index, (&hash, state)) in hashes.iter().zip(states.chunks_exact(words)).enumerate() {
        if let Some(&soon) = hashes.get(index + LOOKAHEAD) {
            fetch(soon);
        }
        // By now the bucket has arrived, and tells which tail will be needed.
        if let Some(&soon) = hashes.get(index + LOOKAHEAD / 2) {
            let lane = Head::matches(simd, table.bucket(shape.home(soon)), shape.entry(soon, 0))
                .candidates()
                .trailing_zeros() as usize;
            prefetch(&table.tail(shape.home(soon) * Head::PER_BUCKET + lane % Head::PER_BUCKET)[0]);
        }
        record(index, table.probe::<INSERTS>(simd, hash, &state[1..]));
    }
}
