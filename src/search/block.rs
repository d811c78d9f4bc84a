//! What the search hands to a successor function, and what it gets back.

use crate::budget::Limit;
use crate::simd::{Column, LANES};

/// Stands in [`Block::last_rules`] where the rule is not known.
pub const NO_RULE: u16 = u16::MAX;

/// The size of a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Width {
    pub bits: usize,
}

impl Width {
    pub fn words(self) -> usize {
        self.bits.div_ceil(64).max(1)
    }

    pub fn bytes(self) -> usize {
        self.bits.div_ceil(8).max(1)
    }
}

/// Up to 64 states of one depth, word by word. Lanes past `len` hold leftovers.
pub struct Block {
    pub columns: Vec<Column>,
    /// The rule by which each state was first reached.
    pub last_rules: [u16; LANES],
    pub len: usize,
    pub depth: usize,
}

impl Block {
    pub fn new(width: Width) -> Self {
        Self { columns: vec![Column([0; LANES]); width.words()], last_rules: [NO_RULE; LANES], len: 0, depth: 0 }
    }

    pub fn set_to(&mut self, state: &[u64]) {
        self.columns.iter_mut().zip(state).for_each(|(column, &word)| column.0[0] = word);
        self.last_rules[0] = NO_RULE;
        self.len = 1;
    }

    #[inline(always)]
    pub fn lanes(&self) -> u64 {
        u64::MAX.checked_shr((LANES - self.len) as u32).unwrap_or(0)
    }

    /// Appends its states, one after another.
    pub fn append_to(&self, states: &mut Vec<u64>) {
        (0..self.len).for_each(|lane| states.extend(self.columns.iter().map(|column| column.0[lane])));
    }

    pub fn state(&self, lane: usize) -> Vec<u64> {
        self.columns.iter().map(|column| column.0[lane]).collect()
    }
}

/// States, each with the rule that made it and the lane of its parent.
pub struct Successors {
    words_each: usize,
    len: usize,
    words: Vec<u64>,
    origins: Vec<u32>,
}

impl Successors {
    pub fn new(width: Width) -> Self {
        Self { words_each: width.words(), len: 0, words: Vec::new(), origins: Vec::new() }
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub fn clear(&mut self) {
        self.len = 0;
    }

    pub fn words(&self) -> &[u64] {
        &self.words[..self.len * self.words_each]
    }

    #[inline(always)]
    pub fn state(&self, index: usize) -> &[u64] {
        &self.words[index * self.words_each..][..self.words_each]
    }

    #[inline(always)]
    pub fn rule(&self, index: usize) -> usize {
        self.origins[index] as usize / LANES
    }

    #[cfg(feature = "cluster")]
    pub fn rules(&self) -> impl Iterator<Item = u32> {
        self.origins[..self.len].iter().map(|origin| origin / LANES as u32)
    }

    pub fn lane(&self, index: usize) -> usize {
        self.origins[index] as usize % LANES
    }

    #[inline(always)]
    pub fn origin(rule: usize, lane: usize) -> u32 {
        (rule * LANES + lane) as u32
    }

    /// Space for `count` more states and their origins. They count once they are [kept](Self::keep).
    #[inline(always)]
    pub fn spare(&mut self, count: usize) -> (&mut [u64], &mut [u32]) {
        if self.origins.len() < self.len + count {
            self.enlarge(count);
        }
        (
            &mut self.words[self.len * self.words_each..][..count * self.words_each],
            &mut self.origins[self.len..][..count],
        )
    }

    #[cold]
    fn enlarge(&mut self, count: usize) {
        self.origins.resize((self.len + count).next_multiple_of(256), 0);
        self.words.resize(self.origins.len() * self.words_each, 0);
    }

    #[inline(always)]
    pub fn keep(&mut self, count: usize) {
        self.len += count;
    }

    /// Of the states from index `from` on, keeps those whose rule and lane are wanted.
    pub fn retain(&mut self, from: usize, is_wanted: impl Fn(usize, usize) -> bool) {
        let (all, words) = (std::mem::replace(&mut self.len, from), self.words_each);
        for index in from..all {
            if is_wanted(self.rule(index), self.lane(index)) {
                self.words.copy_within(index * words..(index + 1) * words, self.len * words);
                self.origins[self.len] = self.origins[index];
                self.len += 1;
            }
        }
    }

    pub fn push(&mut self, state: &[u64], rule: usize) {
        let (words, origins) = self.spare(1);
        words.copy_from_slice(state);
        origins[0] = Self::origin(rule, 0);
        self.keep(1);
    }
}

/// A successor function. Each thread has its own.
pub trait Expander: Send {
    /// Appends the successors of the block's states.
    fn expand(&mut self, block: &Block, successors: &mut Successors) -> Result<(), Limit>;
}
