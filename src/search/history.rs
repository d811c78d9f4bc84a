//! Every state in the order of its discovery. A state's index here is its *position*.
//! With the depths, this is all it takes to rebuild a shortest trace: no state stores its parent.

use std::ops::Range;
use std::sync::Arc;

use super::block::{Block, NO_RULE, Width};
use super::codec::Codec;
use super::page::Page;
use crate::budget::{Budget, Limit};
use crate::simd::LANES;

/// Whole blocks, and just short of a round size, which a page's padding would push into the allocator's next class.
const PAGE: usize = (1 << 13) - LANES;

pub struct History {
    width: Width,
    /// With one, the pages hold its keys.
    codec: Option<Arc<Codec>>,
    pages: Vec<Page>,
    /// The position just past each depth.
    level_ends: Vec<usize>,
    len: usize,
    /// States from here on may have successors that were never stored.
    expanded: usize,
}

impl History {
    pub(super) fn new(width: Width, codec: Option<Arc<Codec>>) -> Self {
        Self { width, codec, pages: Vec::new(), level_ends: Vec::new(), len: 0, expanded: 0 }
    }

    pub(super) fn stored_width(&self) -> Width {
        self.codec.as_ref().map_or(self.width, |codec| Width { bits: codec.bits })
    }

    /// If the time runs out, none of the level is kept, and no other can follow.
    pub(super) fn push_level<'a>(
        &mut self,
        pages: impl Iterator<Item = &'a Page>,
        budget: &Budget,
    ) -> Result<(), Limit> {
        let start = self.len;
        for page in pages {
            if self.len - start >= PAGE {
                budget.check_time().inspect_err(|_| self.len = start)?;
            }
            match &self.codec {
                Some(codec) => self.append(&self.encoded(codec, page)),
                None => self.append(page),
            }
        }
        self.level_ends.push(self.len);
        Ok(())
    }

    fn encoded(&self, codec: &Codec, page: &Page) -> Page {
        let (mut block, mut states, mut keys) = (Block::new(self.width), Vec::new(), Vec::new());
        for from in (0..page.len()).step_by(LANES) {
            page.load(from, LANES, &mut block);
            block.append_to(&mut states);
        }
        codec.encode_all(&states, self.width.words(), &mut keys);
        let mut encoded = Page::with_capacity(self.stored_width(), keys.len());
        encoded.extend(keys.chunks(1));
        encoded
    }

    fn append(&mut self, page: &Page) {
        let mut copied = 0;
        while copied < page.len() {
            if self.len.is_multiple_of(PAGE) {
                self.pages.push(Page::with_capacity(self.stored_width(), if self.len == 0 { LANES } else { PAGE }));
            }
            let count = (page.len() - copied).min(PAGE - self.len % PAGE);
            self.pages[self.len / PAGE].copy_from(page, copied, count);
            copied += count;
            self.len += count;
        }
    }

    pub(super) fn mark_expanded(&mut self) {
        self.expanded = self.len;
    }

    pub fn width(&self) -> Width {
        self.width
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub fn expanded(&self) -> usize {
        self.expanded
    }

    pub(super) fn bytes(&self) -> u64 {
        (self.len * self.stored_width().bytes() + self.level_ends.capacity() * size_of::<usize>()) as u64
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

    /// All positions, in ranges of this size.
    pub(super) fn chunks(&self, size: usize) -> impl DoubleEndedIterator<Item = Range<usize>> {
        (0..self.len).step_by(size).map(move |start| start..self.len.min(start + size))
    }

    pub fn state(&self, position: usize) -> Vec<u64> {
        self.states(position..position + 1)
    }

    /// One after another.
    pub(super) fn states(&self, positions: Range<usize>) -> Vec<u64> {
        let mut states = Vec::with_capacity(positions.len() * self.width.words());
        self.find(positions, &mut Block::new(self.width), |_, block| {
            block.append_to(&mut states);
            None::<()>
        });
        states
    }

    /// Fills the block with the first of these states.
    pub fn load(&self, positions: Range<usize>, block: &mut Block) {
        self.pages[positions.start / PAGE].load(positions.start % PAGE, positions.len(), block);
        if let Some(codec) = &self.codec {
            codec.decode(block);
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wide_level_is_dropped_whole_when_the_time_is_up() {
        let (width, budget) = (Width { bits: 20 }, Budget::unlimited().part(std::time::Duration::ZERO));
        let mut page = Page::with_capacity(width, 1000);
        page.extend(Vec::from_iter(0..1000).chunks(1));
        let mut history = History::new(width, None);
        assert_eq!(history.push_level([&page; 2].into_iter(), &budget), Ok(()));
        assert_eq!(history.push_level([&page; 20].into_iter(), &budget), Err(Limit::Time));
        assert_eq!((history.len(), history.level(0), history.state(1999)), (2000, 0..2000, vec![999]));
    }
}
