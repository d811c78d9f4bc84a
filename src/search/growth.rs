//! Moves the states of a table into a larger one.

use std::ops::Range;
use std::sync::atomic::AtomicU64;

use super::table::{Shape, Slot, SlotTable, offset};
use crate::simd::Simd;

/// A table below this size grows fourfold, since its memory matters less than the time to move it.
const SMALL_BYTES: u64 = 8 << 20;
/// From this size on it grows by a half and a third in turn, so that it is never less than 60% full.
const LARGE_BYTES: u64 = 64 << 20;

pub fn next_shape(shape: Shape, bytes: u64) -> Shape {
    let with_more_bits = |bits| Shape::new(shape.hash_bits, shape.bucket_bits + bits, shape.tail_words);
    match bytes {
        ..SMALL_BYTES => with_more_bits(2),
        LARGE_BYTES.. if !shape.is_between => shape.half_as_large_again(),
        _ => with_more_bits(1),
    }
}

/// Moves some buckets into their own part of the new table, where no other thread writes.
/// Returns the hashes and tails of the states that belong outside that part.
#[inline(always)]
pub fn move_buckets<A: Slot, B: Slot>(
    simd: impl Simd,
    from: &SlotTable<A, AtomicU64>,
    to: &SlotTable<B, AtomicU64>,
    buckets: Range<usize>,
) -> Vec<(u64, Vec<u64>)> {
    let scaled = |bucket: usize| (bucket as u128 * to.shape.buckets() as u128 / from.shape.buckets() as u128) as usize;
    let first = scaled(buckets.start);
    let mut filled = vec![0u8; scaled(buckets.end) - first];
    let mut strays = Vec::new();
    for bucket in buckets {
        let slots = from.bucket(bucket);
        let len = (A::matches(simd, slots, 0).empty.trailing_zeros() as usize).min(A::PER_BUCKET);
        for (lane, entry) in slots[..len].iter().map(Slot::get).enumerate() {
            let (hash, tail) = (from.shape.hash_of(entry, bucket), from.tail(bucket * A::PER_BUCKET + lane));
            let home = to.shape.home(hash).wrapping_sub(first);
            let distance = match filled.get(home) {
                Some(&count) if usize::from(count) < B::PER_BUCKET => Some(0),
                _ => nearest_room(&filled, home, to.shape.reach(), B::PER_BUCKET),
            };
            let Some(distance) = distance else {
                strays.push((hash, tail.iter().map(Slot::get).collect()));
                continue;
            };
            let target = home + offset(distance);
            let slot = (first + target) * B::PER_BUCKET + usize::from(filled[target]);
            filled[target] += 1;
            to.heads[slot].set(to.shape.entry(hash, distance));
            if !tail.is_empty() {
                to.tail(slot).iter().zip(tail).for_each(|(new, old)| new.set(old.get()));
            }
        }
    }
    strays
}

#[cold]
fn nearest_room(filled: &[u8], home: usize, reach: usize, slots: usize) -> Option<usize> {
    let mut nearby = (0..reach).map_while(|distance| filled.get(home..)?.get(offset(distance)));
    nearby.position(|&count| usize::from(count) < slots)
}
