//! AVX2. AVX-512 is left out, since it measured slower.

use std::arch::asm;
use std::arch::x86_64::*;
use std::sync::atomic::{AtomicU32, AtomicU64};

use super::{ByteRange, Bytes, Column, Interval, Matches, Simd};

#[derive(Clone, Copy, Debug)]
pub struct Avx2(());

impl Avx2 {
    pub fn detect() -> Option<Self> {
        let bits =
            is_x86_feature_detected!("bmi1") && is_x86_feature_detected!("bmi2") && is_x86_feature_detected!("popcnt");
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
                let offset = _mm256_sub_epi64(_mm256_and_si256(_mm256_loadu_si256(words.as_ptr().cast()), mask), low);
                outside |=
                    (_mm256_movemask_pd(_mm256_castsi256_pd(_mm256_cmpgt_epi64(offset, span))) as u64) << (4 * index);
            }
            !outside
        }
    }

    #[inline(always)]
    fn split(self, column: &Column, planes: &mut [Bytes; 8]) {
        // SAFETY: `self` proves AVX2. Each load reads two words of the column, and each store writes half a plane.
        unsafe {
            let paired =
                _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15));
            for (half, words) in column.0.chunks_exact(32).enumerate() {
                // Each half of a vector is a row of an 8 by 8 matrix of byte pairs, which three rounds transpose.
                let mut rows = [_mm256_setzero_si256(); 8];
                for (index, row) in rows.iter_mut().enumerate() {
                    let (low, high) = (words[2 * index..].as_ptr(), words[16 + 2 * index..].as_ptr());
                    *row = _mm256_shuffle_epi8(_mm256_loadu2_m128i(high.cast(), low.cast()), paired);
                }
                let (mut twos, mut fours) = (rows, rows);
                for index in 0..4 {
                    twos[index] = _mm256_unpacklo_epi16(rows[2 * index], rows[2 * index + 1]);
                    twos[index + 4] = _mm256_unpackhi_epi16(rows[2 * index], rows[2 * index + 1]);
                }
                for (from, to) in [(0, 0), (2, 1), (4, 4), (6, 5)] {
                    fours[to] = _mm256_unpacklo_epi32(twos[from], twos[from + 1]);
                    fours[to + 2] = _mm256_unpackhi_epi32(twos[from], twos[from + 1]);
                }
                for at in [0, 2, 4, 6] {
                    let (even, odd) = (
                        _mm256_unpacklo_epi64(fours[at], fours[at + 1]),
                        _mm256_unpackhi_epi64(fours[at], fours[at + 1]),
                    );
                    _mm256_storeu_si256(planes[at].0[32 * half..].as_mut_ptr().cast(), even);
                    _mm256_storeu_si256(planes[at + 1].0[32 * half..].as_mut_ptr().cast(), odd);
                }
            }
        }
    }

    #[inline(always)]
    fn extract(self, low: &Bytes, high: &Bytes, shift: u32, mask: u8) -> Bytes {
        // SAFETY: `self` proves AVX2, and the bytes are two vectors.
        unsafe {
            // There are only shifts of 16 bits, so what crosses into a neighbour is masked out.
            let (down, up) = (_mm_cvtsi32_si128(shift as i32), _mm_cvtsi32_si128(8 - shift as i32));
            let from_low = u8::MAX >> shift;
            let masks = (_mm256_set1_epi8((mask & from_low) as i8), _mm256_set1_epi8((mask & !from_low) as i8));
            let (mut result, high) = (vectors(low), vectors(high));
            for (low, high) in result.iter_mut().zip(high) {
                let upper = _mm256_and_si256(_mm256_sll_epi16(high, up), masks.1);
                *low = _mm256_or_si256(_mm256_and_si256(_mm256_srl_epi16(*low, down), masks.0), upper);
            }
            std::mem::transmute::<[__m256i; 2], Bytes>(result)
        }
    }

    #[inline(always)]
    fn select_bytes(self, bytes: &Bytes, ByteRange { mask, low, span }: ByteRange) -> u64 {
        // SAFETY: `self` proves AVX2.
        unsafe {
            let (mask, low, span) =
                (_mm256_set1_epi8(mask as i8), _mm256_set1_epi8(low as i8), _mm256_set1_epi8(span as i8));
            let mut inside = 0;
            for (index, half) in vectors(bytes).into_iter().enumerate() {
                let offset = _mm256_sub_epi8(_mm256_and_si256(half, mask), low);
                let passes = _mm256_cmpeq_epi8(_mm256_min_epu8(offset, span), offset);
                inside |= u64::from(_mm256_movemask_epi8(passes) as u32) << (32 * index);
            }
            inside
        }
    }

    #[inline(always)]
    fn compress(self, word: u64, mask: u64) -> u64 {
        // SAFETY: `self` proves BMI2.
        unsafe { _pext_u64(word, mask) }
    }

    #[inline(always)]
    fn matches_32(self, bucket: &[AtomicU32; 16], wanted: u32) -> Matches {
        // SAFETY: `self` proves AVX2.
        unsafe {
            let (wanted, zero, mut found) =
                (_mm256_set1_epi32(wanted as i32), _mm256_setzero_si256(), Matches { equal: 0, empty: 0 });
            for (index, half) in load_bucket(bucket).into_iter().enumerate() {
                found.equal |=
                    (_mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpeq_epi32(half, wanted))) as u32) << (8 * index);
                found.empty |=
                    (_mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpeq_epi32(half, zero))) as u32) << (8 * index);
            }
            found
        }
    }

    #[inline(always)]
    fn matches_64(self, bucket: &[AtomicU64; 8], wanted: u64) -> Matches {
        // SAFETY: `self` proves AVX2.
        unsafe {
            let (wanted, zero, mut found) =
                (_mm256_set1_epi64x((wanted << 1) as i64), _mm256_setzero_si256(), Matches { equal: 0, empty: 0 });
            for (index, half) in load_bucket(bucket).into_iter().enumerate() {
                let half = _mm256_slli_epi64::<1>(half);
                found.equal |=
                    (_mm256_movemask_pd(_mm256_castsi256_pd(_mm256_cmpeq_epi64(half, wanted))) as u32) << (4 * index);
                found.empty |=
                    (_mm256_movemask_pd(_mm256_castsi256_pd(_mm256_cmpeq_epi64(half, zero))) as u32) << (4 * index);
            }
            found
        }
    }
}

#[inline(always)]
fn vectors(bytes: &Bytes) -> [__m256i; 2] {
    // SAFETY: both are 64 bytes, of which any pattern is valid.
    unsafe { std::mem::transmute::<Bytes, [__m256i; 2]>(*bytes) }
}
