//! The operations that the engine vectorises, for each instruction set, chosen at run time.
#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
mod x86;

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

/// States in a block: one for each bit of a mask.
pub const LANES: usize = 64;

/// One word of each state in a block.
#[derive(Clone)]
#[repr(align(64))]
pub struct Column(pub [u64; LANES]);

/// The test `low <= word & mask <= low + span`, in wrapping arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Interval {
    pub mask: u64,
    pub low: u64,
    pub span: u64,
}

impl Interval {
    #[inline(always)]
    pub fn contains(&self, word: u64) -> bool {
        (word & self.mask).wrapping_sub(self.low) <= self.span
    }
}

/// One byte of each state in a block.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Bytes(pub [u8; LANES]);

impl Bytes {
    pub const ZERO: Self = Self([0; LANES]);
}

/// An [`Interval`] of bytes.
#[derive(Clone, Copy)]
pub struct ByteRange {
    pub mask: u8,
    pub low: u8,
    pub span: u8,
}

/// Bit masks of the slots of a bucket.
pub struct Matches {
    pub equal: u32,
    pub empty: u32,
}

pub trait Simd: Copy {
    /// Each plane gets one byte of each word, the lowest first.
    fn split(self, column: &Column, planes: &mut [Bytes; 8]);
    /// The bits from `shift` on, which is below 8, of the numbers that have these two bytes.
    fn extract(self, low: &Bytes, high: &Bytes, shift: u32, mask: u8) -> Bytes;
    fn select_bytes(self, bytes: &Bytes, range: ByteRange) -> u64;
    /// The bits of the word that the mask has, side by side.
    fn compress(self, word: u64, mask: u64) -> u64;
    /// The lanes whose word passes the test.
    fn select(self, column: &Column, interval: &Interval) -> u64;
    fn matches_32(self, bucket: &[AtomicU32; 16], wanted: u32) -> Matches;
    /// It ignores each slot's top bit.
    fn matches_64(self, bucket: &[AtomicU64; 8], wanted: u64) -> Matches;
}

/// A value of each variant proves that this processor has those instructions.
#[derive(Clone, Copy, Debug)]
pub enum InstructionSet {
    Portable(Portable),
    #[cfg(target_arch = "x86_64")]
    Avx2(x86::Avx2),
}

impl InstructionSet {
    /// From the plainest to the fastest.
    pub fn available() -> impl Iterator<Item = Self> {
        #[cfg(target_arch = "x86_64")]
        let vector = [x86::Avx2::detect().map(Self::Avx2)];
        #[cfg(not(target_arch = "x86_64"))]
        let vector = [None];
        std::iter::once(Self::Portable(Portable)).chain(vector.into_iter().flatten())
    }

    #[cfg(feature = "internals")]
    pub fn name(self) -> &'static str {
        match self {
            Self::Portable(_) => "portable",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => "avx2",
        }
    }

    pub fn best() -> Self {
        Self::available().last().unwrap_or(Self::Portable(Portable))
    }
}

/// Compiles `$body` once for each instruction set, and runs the one for `$set`. Whatever it calls
/// must be inlined to benefit.
macro_rules! vectorised {
    ($set:expr, |$simd:ident| $body:expr) => {
        match $set {
            $crate::simd::InstructionSet::Portable($simd) => $body,
            #[cfg(target_arch = "x86_64")]
            $crate::simd::InstructionSet::Avx2($simd) => $simd.run(
                #[inline(always)]
                || $body,
            ),
        }
    };
}
pub(crate) use vectorised;

#[inline(always)]
pub fn prefetch<T>(target: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64, and a prefetch accesses nothing.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(target.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch accesses nothing.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) target, options(nostack, readonly, preserves_flags));
    }
    let _ = target;
}

/// The same for a line that may be written. It then need not be asked for a second time, from the other cores.
#[inline(always)]
pub fn prefetch_to_write<T>(target: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch accesses nothing, and a processor without this one skips it.
    unsafe {
        std::arch::asm!("prefetchw [{}]", in(reg) target, options(nostack, readonly, preserves_flags));
    }
    #[cfg(not(target_arch = "x86_64"))]
    prefetch(target);
}

/// The positions of the set bits, lowest first.
#[inline(always)]
pub fn lanes(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % LANES);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

#[derive(Clone, Copy, Debug)]
pub struct Portable;

impl Simd for Portable {
    #[inline(always)]
    fn select(self, column: &Column, interval: &Interval) -> u64 {
        column.0.iter().enumerate().fold(0, |mask, (lane, &word)| mask | u64::from(interval.contains(word)) << lane)
    }

    #[inline(always)]
    fn split(self, column: &Column, planes: &mut [Bytes; 8]) {
        for (index, plane) in planes.iter_mut().enumerate() {
            plane.0 = column.0.map(|word| (word >> (8 * index)) as u8);
        }
    }

    #[inline(always)]
    fn extract(self, low: &Bytes, high: &Bytes, shift: u32, mask: u8) -> Bytes {
        Bytes(std::array::from_fn(|lane| (u16::from_le_bytes([low.0[lane], high.0[lane]]) >> shift) as u8 & mask))
    }

    #[inline(always)]
    fn select_bytes(self, bytes: &Bytes, ByteRange { mask, low, span }: ByteRange) -> u64 {
        /// Multiplying by it brings the lowest bit of each byte into the highest byte.
        const GATHER: u64 = 0x0102_0408_1020_4080;
        let passes = bytes.0.map(|byte| u8::from((byte & mask).wrapping_sub(low) <= span));
        let eights = passes.as_chunks().0.iter().map(|&eight| u64::from_le_bytes(eight).wrapping_mul(GATHER) >> 56);
        eights.enumerate().fold(0, |lanes, (index, eight)| lanes | eight << (8 * index))
    }

    #[inline(always)]
    fn compress(self, word: u64, mask: u64) -> u64 {
        lanes(mask).enumerate().fold(0, |bits, (to, from)| bits | (word >> from & 1) << to)
    }

    #[inline(always)]
    fn matches_32(self, bucket: &[AtomicU32; 16], wanted: u32) -> Matches {
        Matches::among(bucket.iter().map(|slot| slot.load(Relaxed).into()), wanted.into())
    }

    #[inline(always)]
    fn matches_64(self, bucket: &[AtomicU64; 8], wanted: u64) -> Matches {
        Matches::among(bucket.iter().map(|slot| slot.load(Relaxed) << 1), wanted << 1)
    }
}

impl Matches {
    #[inline(always)]
    pub fn among(slots: impl Iterator<Item = u64>, wanted: u64) -> Self {
        slots.enumerate().fold(Self { equal: 0, empty: 0 }, |Self { equal, empty }, (lane, held)| Self {
            equal: equal | u32::from(held == wanted) << lane,
            empty: empty | u32::from(held == 0) << lane,
        })
    }

    /// The slots at which a probe ends.
    #[inline(always)]
    pub fn candidates(&self) -> u32 {
        self.equal | self.empty
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_instruction_set_selects_the_same_lanes() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let mut word = || random.u64(..) >> random.u32(0..64) << random.u32(0..2);
            let column = Column(std::array::from_fn(|_| word()));
            let interval = Interval { mask: !word(), low: word(), span: word() };
            for set in InstructionSet::available() {
                let selected = vectorised!(set, |simd| simd.select(&column, &interval));
                assert!(
                    (0..LANES).all(|lane| (selected >> lane & 1 == 1) == interval.contains(column.0[lane])),
                    "{set:?}"
                );
            }
        }
    }

    #[test]
    fn every_instruction_set_reads_and_tests_the_same_bytes() {
        let mut random = fastrand::Rng::with_seed(2);
        for (set, _) in InstructionSet::available().flat_map(|set| (0..2000).map(move |round| (set, round))) {
            let (column, mut planes) = (Column(std::array::from_fn(|_| random.u64(..))), [Bytes::ZERO; 8]);
            let (byte, shift, mask) = (random.usize(..7), random.u32(..8), random.u8(..));
            let range = ByteRange { mask: random.u8(..), low: random.u8(..), span: random.u8(..) };
            let (field, selected) = vectorised!(set, |simd| {
                simd.split(&column, &mut planes);
                let field = simd.extract(&planes[byte], &planes[byte + 1], shift, mask);
                (field, simd.select_bytes(&field, range))
            });
            for (lane, word) in column.0.iter().enumerate() {
                let expected = (word >> (8 * byte as u32 + shift)) as u8 & mask;
                let passes = (expected & range.mask).wrapping_sub(range.low) <= range.span;
                assert_eq!((field.0[lane], selected >> lane & 1 == 1), (expected, passes), "{set:?}");
            }
        }
    }
}
