//! A run of states, each in as few bytes as it needs.

use super::block::{Block, Width};
use crate::simd::LANES;

/// Lets every word be read and written whole, even the last state's last.
const PADDING: usize = 8;

pub struct Page {
    width: Width,
    len: usize,
    bytes: Vec<u8>,
}

impl Page {
    pub fn with_capacity(width: Width, states: usize) -> Self {
        Self { width, len: 0, bytes: vec![0; states * width.bytes() + PADDING] }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn clear(&mut self) {
        self.len = 0;
    }

    fn reserve(&mut self, states: usize) {
        if self.bytes.len() < (self.len + states) * self.width.bytes() + PADDING {
            let wanted = (self.len + states).next_power_of_two() * self.width.bytes() + PADDING;
            self.bytes.reserve_exact(wanted - self.bytes.len());
            self.bytes.resize(wanted, 0);
        }
    }

    #[inline(always)]
    pub fn extend<'a>(&mut self, states: impl ExactSizeIterator<Item = &'a [u64]>) {
        self.reserve(states.len());
        let stride = self.width.bytes();
        let (bytes, mut at) = (&mut self.bytes[..], self.len * stride);
        self.len += states.len();
        for state in states {
            match state {
                [word] => bytes[at..at + 8].copy_from_slice(&word.to_le_bytes()),
                _ => bytes[at..][..8 * state.len()]
                    .chunks_exact_mut(8)
                    .zip(state)
                    .for_each(|(to, word)| to.copy_from_slice(&word.to_le_bytes())),
            }
            at += stride;
        }
    }

    pub fn copy_from(&mut self, other: &Self, from: usize, count: usize) {
        self.reserve(count);
        let stride = self.width.bytes();
        self.bytes[self.len * stride..][..count * stride]
            .copy_from_slice(&other.bytes[from * stride..][..count * stride]);
        self.len += count;
    }

    /// Fills the block with up to `most` states, starting at `from`.
    #[inline(always)]
    pub fn load(&self, from: usize, most: usize, block: &mut Block) {
        let stride = self.width.bytes();
        block.len = (self.len - from).min(most).min(LANES);
        for (word, column) in block.columns.iter_mut().enumerate().take(self.width.words()) {
            let mask = u64::MAX >> (64 - 8 * (stride - 8 * word).min(8));
            let mut at = from * stride + 8 * word;
            for lane in &mut column.0[..block.len] {
                *lane = self.bytes[at..].first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes)) & mask;
                at += stride;
            }
        }
    }
}
