//! One thread's memory of what computed rules do, keyed by the bits that they depend on.

use std::sync::{Mutex, PoisonError};

use crate::budget::{Budget, Lease};
use crate::search::Block;
use crate::simd::{Simd, prefetch};

/// The most words to hold before starting afresh.
const LARGEST: usize = 16 << 20;

/// A key of so few bits is an index into a table, and needs no hash.
const NARROW_KEY: u32 = 12;

/// The bits of a state that a rule's computed part depends on.
pub struct Key {
    pub mask: Vec<u64>,
    /// The bytes of the mask that are not zero, each with its number.
    pub bytes: Vec<(usize, u8)>,
    bits: u32,
}

impl Key {
    pub fn new(mask: Vec<u64>) -> Self {
        let bytes =
            mask.iter().flat_map(|word| word.to_le_bytes()).enumerate().filter(|&(_, byte)| byte != 0).collect();
        Self { bits: mask.iter().map(|word| word.count_ones()).sum(), bytes, mask }
    }

    pub fn is_narrow(&self) -> bool {
        self.bits <= NARROW_KEY
    }

    /// For a narrow one.
    #[inline(always)]
    pub fn index(&self, simd: impl Simd, block: &Block, lane: usize) -> usize {
        let mut index = 0;
        for (&mask, column) in self.mask.iter().zip(&block.columns) {
            index = index << mask.count_ones() | simd.compress(column.0[lane], mask);
        }
        index as usize
    }
}

#[derive(Default)]
pub struct Cache {
    /// By rule and narrow key: one past where the outcomes end, or 0.
    tables: Vec<Vec<u32>>,
    /// Open addressing, so that a slot can be fetched ahead: the low half of a hash, and where its entry ends.
    slots: Vec<(u32, u32)>,
    len: usize,
    /// One after another: the outcomes, their length, the key and the rule.
    entries: Vec<u64>,
    largest: usize,
    layout: u64,
    charged: u64,
}

/// Keeps caches warm from one pass over the states to the next.
pub struct Caches {
    idle: Mutex<Vec<Cache>>,
    largest: usize,
}

impl Caches {
    pub fn new(budget: &Budget) -> Self {
        Self {
            idle: Mutex::default(),
            largest: LARGEST.min((budget.max_bytes / 512 / rayon::current_num_threads() as u64) as usize),
        }
    }

    /// A cache is good for one layout, which is given by its ID.
    pub fn take(&self, layout: u64) -> Cache {
        let mut cache = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop().unwrap_or_default();
        if cache.layout != layout {
            cache.clear();
        }
        Cache { largest: self.largest, layout, ..cache }
    }

    pub fn give_back(&self, cache: Cache) {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(cache);
    }
}

#[inline(always)]
fn hash(rule: usize, key: impl Iterator<Item = u64>) -> u32 {
    key.fold((rule as u64).wrapping_mul(0xd6e8_feb8_6659_fd93), |hash, word| {
        let product = u128::from(hash ^ word) * 0x9e37_79b9_7f4a_7c15;
        product as u64 ^ (product >> 64) as u64
    }) as u32
}

#[inline(always)]
fn key<'a>(mask: &'a [u64], block: &'a Block, lane: usize) -> impl Iterator<Item = u64> + 'a {
    mask.iter().zip(&block.columns).map(move |(mask, column)| column.0[lane] & mask)
}

impl Cache {
    fn clear(&mut self) {
        self.slots.fill((0, 0));
        self.entries.clear();
        self.tables.clear();
        self.len = 0;
    }

    #[inline(always)]
    fn slot(&self, index: usize) -> Option<&(u32, u32)> {
        self.slots.get(index & self.slots.len().wrapping_sub(1))
    }

    /// Starts to fetch the slot for a key, and returns the key's hash.
    #[inline(always)]
    pub fn announce(&self, rule: usize, mask: &[u64], block: &Block, lane: usize) -> u32 {
        let hash = hash(rule, key(mask, block, lane));
        if let Some(slot) = self.slot(hash as usize) {
            prefetch(slot);
        }
        hash
    }

    /// Starts to fetch the entry that an announced slot points to.
    #[inline(always)]
    pub fn fetch_entry(&self, hash: u32) {
        if let Some(&(_, end)) = self.slot(hash as usize) {
            [1, 8]
                .into_iter()
                .filter_map(|back| self.entries.get((end as usize).saturating_sub(back)))
                .for_each(|entry| prefetch(entry));
        }
    }

    /// Where the outcomes end.
    #[inline(always)]
    pub fn find(&self, hash: u32, rule: usize, mask: &[u64], block: &Block, lane: usize) -> Option<usize> {
        let mut index = hash as usize;
        loop {
            let &(stored, end) = self.slot(index).filter(|slot| slot.1 != 0)?;
            if stored == hash {
                let start = end as usize - mask.len() - 1;
                let entry = &self.entries[start..end as usize];
                if entry[mask.len()] == rule as u64
                    && entry.iter().zip(key(mask, block, lane)).all(|(&stored, word)| stored == word)
                {
                    return Some(start - 1);
                }
            }
            index += 1;
        }
    }

    /// The same, by the index of a narrow key.
    #[inline(always)]
    pub fn look_up(&self, rule: usize, index: usize) -> Option<usize> {
        (*self.tables.get(rule)?.get(index)? as usize).checked_sub(1)
    }

    #[cold]
    pub fn tabulate(&mut self, rule: usize, index: usize, end: usize, lease: &Lease) {
        self.tables.resize(self.tables.len().max(rule + 1), Vec::new());
        if let Some(more) = (index + 1).checked_sub(self.tables[rule].len()) {
            self.tables[rule].resize(index + 1, 0);
            lease.charge((more * size_of::<u32>()) as u64);
        }
        self.tables[rule][index] = end as u32 + 1;
    }

    /// As words to add to the state.
    #[inline(always)]
    pub fn outcomes(&self, end: usize) -> &[u64] {
        &self.entries[end - self.entries[end] as usize..end]
    }

    /// Returns where the outcomes end.
    pub fn insert(
        &mut self,
        rule: usize,
        mask: &[u64],
        block: &Block,
        lane: usize,
        outcomes: &[u64],
        lease: &Lease,
    ) -> usize {
        if self.entries.len() > self.largest {
            self.clear();
        }
        self.len += 1;
        if 2 * self.len > self.slots.len() {
            let old = std::mem::replace(&mut self.slots, vec![(0, 0); (2 * self.len).next_power_of_two().max(64)]);
            old.into_iter().filter(|slot| slot.1 != 0).for_each(|slot| self.place(slot));
        }
        self.entries.extend(outcomes);
        let end = self.entries.len();
        self.entries.extend([outcomes.len() as u64].into_iter().chain(key(mask, block, lane)).chain([rule as u64]));
        self.place((hash(rule, key(mask, block, lane)), self.entries.len() as u32));
        // What has doubled may not have given back its smaller self yet.
        let bytes = 12 * (self.entries.capacity() + self.slots.len()) as u64;
        if bytes > self.charged {
            lease.charge(bytes - std::mem::replace(&mut self.charged, bytes));
        }
        end
    }

    fn place(&mut self, slot: (u32, u32)) {
        let (mut index, last) = (slot.0 as usize, self.slots.len() - 1);
        while self.slots[index & last].1 != 0 {
            index += 1;
        }
        self.slots[index & last] = slot;
    }
}
