//! Zeroed, cache-aligned memory for the visited set, in huge pages where it is large.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicU64};

use memmap2::{MmapMut, MmapRaw};

use crate::budget::Limit;

const HUGE_PAGE: usize = 2 << 20;
const LINE: usize = 64;

/// An atomic integer.
///
/// # Safety
/// Every bit pattern must be valid, and all access must be atomic.
pub unsafe trait Atomic: Sync {}
// SAFETY: it is an atomic integer.
unsafe impl Atomic for AtomicU32 {}
// SAFETY: it is an atomic integer.
unsafe impl Atomic for AtomicU64 {}

enum Storage {
    Heap(Box<[AtomicU64]>),
    Mapped(MmapRaw),
}

/// It has one type for life, because atomic accesses of different sizes must not overlap.
pub struct Region<T> {
    storage: Storage,
    /// From the start of the storage to the first aligned byte.
    offset: usize,
    bytes: usize,
    element: PhantomData<T>,
}

impl<T: Atomic> Region<T> {
    pub fn zeroed(bytes: usize) -> Result<Self, Limit> {
        if bytes < HUGE_PAGE / 8 {
            let words: Box<[AtomicU64]> = (0..(bytes + LINE) / 8).map(|_| AtomicU64::new(0)).collect();
            let offset = words.as_ptr().addr().wrapping_neg() % LINE;
            return Ok(Self { storage: Storage::Heap(words), offset, bytes, element: PhantomData });
        }
        let map = MmapRaw::from(MmapMut::map_anon(bytes + HUGE_PAGE).map_err(|_| Limit::Memory)?);
        let offset = map.as_ptr().addr().wrapping_neg() % HUGE_PAGE;
        // Only advice: small pages work too.
        #[cfg(target_os = "linux")]
        let _ = map.advise_range(memmap2::Advice::HugePage, offset, bytes);
        Ok(Self { storage: Storage::Mapped(map), offset, bytes, element: PhantomData })
    }

    #[inline(always)]
    pub fn view(&self) -> &[T] {
        let start: *const u8 = match &self.storage {
            Storage::Heap(words) => words.as_ptr().cast(),
            Storage::Mapped(map) => map.as_ptr(),
        };
        // SAFETY: the storage has `bytes` initialised bytes past `offset`, aligned to a cache line,
        // and it is only ever accessed as `T`, an atomic.
        unsafe { std::slice::from_raw_parts(start.add(self.offset).cast(), self.bytes / size_of::<T>()) }
    }

    /// Gives a part that will not be read again back to the system. It may read as zeros afterwards.
    pub fn release(&self, bytes: Range<usize>) {
        #[cfg(target_os = "linux")]
        if let Storage::Mapped(map) = &self.storage {
            let (start, end) =
                (bytes.start.next_multiple_of(HUGE_PAGE), bytes.end.min(self.bytes) / HUGE_PAGE * HUGE_PAGE);
            if start < end {
                // SAFETY: the range is inside the mapping, and atomics may change under a shared borrow.
                let _ = unsafe {
                    map.unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, self.offset + start, end - start)
                };
            }
        }
        let _ = bytes;
    }
}
