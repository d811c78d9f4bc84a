//! The bits in which one counter is stored.

use crate::net::structure::Affine;

/// Never straddles two words, so firing is one addition a word.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Field {
    pub word: usize,
    pub shift: u32,
    pub bits: u32,
}

impl Field {
    pub fn largest(self) -> u64 {
        (1 << self.bits) - 1
    }

    pub fn mask(self) -> u64 {
        self.largest() << self.shift
    }

    pub fn range(self) -> std::ops::Range<usize> {
        let start = 64 * self.word + self.shift as usize;
        start..start + self.bits as usize
    }
}

#[derive(Clone, Debug)]
pub enum Storage {
    Plain(Field),
    /// A member of a group: it is 1 when the field holds its code, and 0 otherwise.
    Coded(Field, u64),
    /// The tokens of a place that holds at most one: it is 1 unless the field of its contents is 0.
    Presence(Field),
    Derived(Affine),
}
