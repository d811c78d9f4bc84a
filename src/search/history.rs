//! Every state in the order of its discovery. A state's index here is its *position*.
//! With the depths, this is all it takes to rebuild a shortest trace: no state stores its parent.

use std::ops::Range;

use super::block::{Block, NO_RULE, Width};
use super::page::Page;
use crate::simd::LANES;

const PAGE: usize = 1 << 13;

pub struct History {
    width: Width,
    pages: Vec<Page>,
    /// The position just past each depth.
    level_ends: Vec<usize>,
    len: usize,
    /// States from here on may have successors that were never stored.
    expanded: usize,
}

impl History {
    pub(super) fn new(width: Width) -> Self {
        Self { width, pages: Vec::new(), level_ends: Vec::new(), len: 0, expanded: 0 }
    }

    pub(super) fn push_level<'a>(&mut self, pages: impl Iterator<Item = &'a Page>) {
        for page in pages {
            let mut copied = 0;
            while copied < page.len() {
                if self.len.is_multiple_of(PAGE) {
                    self.pages.push(Page::with_capacity(self.width, if self.len == 0 { LANES } else { PAGE }));
                }
                let count = (page.len() - copied).min(PAGE - self.len % PAGE);
                self.pages[self.len / PAGE].copy_from(page, copied, count);
                copied += count;
                self.len += count;
            }
        }
        self.level_ends.push(self.len);
    }

    pub(super) fn mark_expanded(&mut self) {
        self.expanded = self.len;
    }

    pub fn width(&self) -> Width {
        self.width
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn expanded(&self) -> usize {
        self.expanded
    }

    pub(super) fn bytes(&self) -> u64 {
        (self.len * self.width.bytes() + self.level_ends.capacity() * size_of::<usize>()) as u64
    }

    pub fn level(&self, depth: usize) -> Range<usize> {
        depth.checked_sub(1).map_or(0, |above| self.level_ends[above])..self.level_ends[depth]
    }

    pub fn starts(&self) -> usize {
        self.level_ends.first().copied().unwrap_or(0)
    }

    pub fn depth_of(&self, position: usize) -> usize {
        self.level_ends.partition_point(|&end| end <= position)
    }

    pub fn state(&self, position: usize) -> Vec<u64> {
        let mut block = Block::new(self.width);
        self.load(position..position + 1, &mut block);
        block.state(0)
    }

    /// Fills the block with the first of these states.
    pub fn load(&self, positions: Range<usize>, block: &mut Block) {
        self.pages[positions.start / PAGE].load(positions.start % PAGE, positions.len(), block);
        block.last_rules[..block.len].fill(NO_RULE);
    }

    /// Shows `visit` each block of these states, with its first position, until it finds something.
    pub fn find<T>(
        &self,
        mut positions: Range<usize>,
        block: &mut Block,
        mut visit: impl FnMut(usize, &Block) -> Option<T>,
    ) -> Option<T> {
        while !positions.is_empty() {
            self.load(positions.clone(), block);
            if let Some(found) = visit(positions.start, block) {
                return Some(found);
            }
            positions.start += block.len;
        }
        None
    }
}
