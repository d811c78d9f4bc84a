//! The two operations that the engine vectorises, for each instruction set, chosen at run time.
#![allow(unsafe_code)]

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

pub trait Simd: Copy {
    /// The lanes whose word passes the test.
    fn select(self, column: &Column, interval: &Interval) -> u64;
    /// At least the slots that are empty or hold `wanted`.
    fn candidates_32(self, bucket: &[AtomicU32; 16], wanted: u32) -> u32;
    /// The same, ignoring each slot's top bit.
    fn candidates_64(self, bucket: &[AtomicU64; 8], wanted: u64) -> u32;
}

/// A value of each variant proves that this processor has those instructions.
#[derive(Clone, Copy, Debug)]
pub enum InstructionSet {
    Portable(Portable),
    #[cfg(target_arch = "x86_64")]
    Avx2(x86::Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(x86::Avx512),
}

impl InstructionSet {
    /// From the plainest to the fastest.
    pub fn available() -> impl Iterator<Item = Self> {
        #[cfg(target_arch = "x86_64")]
        let vector = [x86::Avx2::detect().map(Self::Avx2), x86::Avx512::detect().map(Self::Avx512)];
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
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => "avx512",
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
            #[cfg(target_arch = "x86_64")]
            $crate::simd::InstructionSet::Avx512($simd) => $simd.run(
                #[inline(always)]
                || $body,
            ),
        }
    };
}
pub(crate) use vectorised;

#[inline(always)]
pub fn prefetch<T>(target: &T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64, and a prefetch accesses nothing.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(std::ptr::from_ref(target).cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch accesses nothing.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) target, options(nostack, readonly, preserves_flags));
    }
    let _ = target;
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
    fn candidates_32(self, _: &[AtomicU32; 16], _: u32) -> u32 {
        0xffff
    }

    #[inline(always)]
    fn candidates_64(self, _: &[AtomicU64; 8], _: u64) -> u32 {
        0xff
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::asm;
    use std::arch::x86_64::*;
    use std::sync::atomic::{AtomicU32, AtomicU64};

    use super::{Column, Interval, Simd};

    #[derive(Clone, Copy, Debug)]
    pub struct Avx2(());

    #[derive(Clone, Copy, Debug)]
    pub struct Avx512(Avx2);

    impl Avx2 {
        pub fn detect() -> Option<Self> {
            let bits = is_x86_feature_detected!("bmi1")
                && is_x86_feature_detected!("bmi2")
                && is_x86_feature_detected!("popcnt");
            (bits && is_x86_feature_detected!("avx2")).then_some(Self(()))
        }

        #[inline(always)]
        pub fn run<R>(self, body: impl FnOnce() -> R) -> R {
            #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
            fn enabled<R>(body: impl FnOnce() -> R) -> R {
                body()
            }
            // SAFETY: `self` exists only if these features were detected.
            unsafe { enabled(body) }
        }
    }

    impl Avx512 {
        pub fn detect() -> Option<Self> {
            let wide = is_x86_feature_detected!("avx512f")
                && is_x86_feature_detected!("avx512dq")
                && is_x86_feature_detected!("avx512bw");
            Avx2::detect().filter(|_| wide).map(Self)
        }

        #[inline(always)]
        pub fn run<R>(self, body: impl FnOnce() -> R) -> R {
            #[target_feature(enable = "avx512f,avx512dq,avx512bw,avx2,bmi1,bmi2,popcnt")]
            fn enabled<R>(body: impl FnOnce() -> R) -> R {
                body()
            }
            // SAFETY: `self` exists only if these features were detected.
            unsafe { enabled(body) }
        }
    }

    /// Both halves of a 64-byte bucket. Other threads may be writing to it, which the load
    /// intrinsics do not allow; in assembly it is a relaxed atomic load of each slot.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn load_bucket<T>(bucket: &T) -> [__m256i; 2] {
        const { assert!(size_of::<T>() == 64) };
        let (low, high);
        // SAFETY: the 64 bytes are borrowed, and x86 never tears an aligned element of a vector load.
        unsafe {
            asm!(
                "vmovdqu {low}, [{at}]",
                "vmovdqu {high}, [{at} + 32]",
                at = in(reg) bucket, low = out(ymm_reg) low, high = out(ymm_reg) high,
                options(nostack, readonly, preserves_flags),
            );
        }
        [low, high]
    }

    impl Simd for Avx2 {
        #[inline(always)]
        fn select(self, column: &Column, interval: &Interval) -> u64 {
            // AVX2 only compares signed numbers, so both sides move down by 2^63.
            const SIGN: u64 = 1 << 63;
            // SAFETY: `self` proves AVX2, and each load reads one chunk of the column.
            unsafe {
                let mask = _mm256_set1_epi64x(interval.mask as i64);
                let low = _mm256_set1_epi64x((interval.low ^ SIGN) as i64);
                let span = _mm256_set1_epi64x((interval.span ^ SIGN) as i64);
                let mut outside = 0;
                for (index, words) in column.0.chunks_exact(4).enumerate() {
                    let offset =
                        _mm256_sub_epi64(_mm256_and_si256(_mm256_loadu_si256(words.as_ptr().cast()), mask), low);
                    outside |= (_mm256_movemask_pd(_mm256_castsi256_pd(_mm256_cmpgt_epi64(offset, span))) as u64)
                        << (4 * index);
                }
                !outside
            }
        }

        #[inline(always)]
        fn candidates_32(self, bucket: &[AtomicU32; 16], wanted: u32) -> u32 {
            // SAFETY: `self` proves AVX2.
            unsafe {
                let (wanted, zero) = (_mm256_set1_epi32(wanted as i32), _mm256_setzero_si256());
                let mut found = 0;
                for (index, half) in load_bucket(bucket).into_iter().enumerate() {
                    let hits = _mm256_or_si256(_mm256_cmpeq_epi32(half, wanted), _mm256_cmpeq_epi32(half, zero));
                    found |= (_mm256_movemask_ps(_mm256_castsi256_ps(hits)) as u32) << (8 * index);
                }
                found
            }
        }

        #[inline(always)]
        fn candidates_64(self, bucket: &[AtomicU64; 8], wanted: u64) -> u32 {
            // SAFETY: `self` proves AVX2.
            unsafe {
                let (wanted, zero) = (_mm256_set1_epi64x((wanted << 1) as i64), _mm256_setzero_si256());
                let mut found = 0;
                for (index, half) in load_bucket(bucket).into_iter().enumerate() {
                    let half = _mm256_slli_epi64::<1>(half);
                    let hits = _mm256_or_si256(_mm256_cmpeq_epi64(half, wanted), _mm256_cmpeq_epi64(half, zero));
                    found |= (_mm256_movemask_pd(_mm256_castsi256_pd(hits)) as u32) << (4 * index);
                }
                found
            }
        }
    }

    impl Simd for Avx512 {
        #[inline(always)]
        fn select(self, column: &Column, interval: &Interval) -> u64 {
            // SAFETY: `self` proves AVX-512, and each load reads one chunk of the column.
            unsafe {
                let mask = _mm512_set1_epi64(interval.mask as i64);
                let low = _mm512_set1_epi64(interval.low as i64);
                let span = _mm512_set1_epi64(interval.span as i64);
                let mut inside = [0u8; 8];
                for (byte, words) in inside.iter_mut().zip(column.0.chunks_exact(8)) {
                    let offset =
                        _mm512_sub_epi64(_mm512_and_si512(_mm512_loadu_si512(words.as_ptr().cast()), mask), low);
                    *byte = _mm512_cmple_epu64_mask(offset, span);
                }
                u64::from_le_bytes(inside)
            }
        }

        #[inline(always)]
        fn candidates_32(self, bucket: &[AtomicU32; 16], wanted: u32) -> u32 {
            self.0.candidates_32(bucket, wanted)
        }

        #[inline(always)]
        fn candidates_64(self, bucket: &[AtomicU64; 8], wanted: u64) -> u32 {
            self.0.candidates_64(bucket, wanted)
        }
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
}
