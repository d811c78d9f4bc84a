//! Every state in the order of its discovery. A state's index here is its *position*.
//! With the depths, this is all it takes to rebuild a shortest trace: no state stores its parent.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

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

/// The pages of one level, as one run of states.
struct Level<'a> {
    /// Each with the number of states before it.
    pages: Vec<(usize, &'a Page)>,
    len: usize,
    width: Width,
    codec: Option<&'a Codec>,
}

impl<'a> Level<'a> {
    fn new<'p: 'a>(pages: impl Iterator<Item = &'p Page>, width: Width, codec: Option<&'a Codec>) -> Self {
        let mut level = Self { pages: Vec::new(), len: 0, width, codec };
        for page in pages {
            level.pages.push((level.len, page));
            level.len += page.len();
        }
        level
    }

    fn store(&self, states: Range<usize>, to: &mut Page) {
        let first = self.pages.partition_point(|(before, page)| before + page.len() <= states.start);
        for &(before, page) in self.pages[first..].iter().take_while(|(before, _)| *before < states.end) {
            let part = states.start.saturating_sub(before)..page.len().min(states.end - before);
            match self.codec {
                Some(codec) => self.store_keys(codec, page, part, to),
                None => to.copy_from(page, part.start, part.len()),
            }
        }
    }

    fn store_keys(&self, codec: &Codec, page: &Page, part: Range<usize>, to: &mut Page) {
        let (mut block, mut states, mut keys) = (Block::new(self.width), Vec::new(), Vec::new());
        for from in part.clone().step_by(LANES) {
            page.load(from, part.end - from, &mut block);
            block.append_to(&mut states);
        }
        to.extend(codec.encode_all(&states, self.width.words(), &mut keys).chunks(1));
    }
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
        is_parallel: bool,
        budget: &Budget,
    ) -> Result<(), Limit> {
        let level = Level::new(pages, self.width, self.codec.as_deref());
        let room = (self.len.next_multiple_of(PAGE) - self.len).min(level.len);
        if let Some(last) = self.pages.last_mut() {
            level.store(0..room, last);
        }
        let stored_width = self.stored_width();
        let new_page = |index: usize| {
            if index > 0 {
                budget.check_time()?;
            }
            let (from, is_first) = (room + index * PAGE, self.len == 0 && index == 0);
            let mut page = Page::with_capacity(stored_width, if is_first { LANES } else { PAGE });
            level.store(from..level.len.min(from + PAGE), &mut page);
            Ok(page)
        };
        let count = (level.len - room).div_ceil(PAGE);
        let new_pages: Result<Vec<_>, Limit> = if is_parallel && count > 1 {
            (0..count).into_par_iter().map(new_page).collect()
        } else {
            (0..count).map(new_page).collect()
        };
        self.pages.extend(new_pages?);
        self.len += level.len;
        self.level_ends.push(self.len);
        Ok(())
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
    fn levels_of_any_size_come_back_in_their_order() {
        let (width, budget, mut random) = (Width { bits: 40 }, Budget::unlimited(), fastrand::Rng::with_seed(3));
        let (mut history, mut all) = (History::new(width, None), Vec::new());
        for depth in 0..40 {
            let (start, mut pages) = (all.len(), Vec::new());
            for _ in 0..random.choice([0, 1, 5, 90]).unwrap() {
                let states = Vec::from_iter((0..random.usize(..600)).map(|_| random.u64(..1 << 40)));
                let mut page = Page::with_capacity(width, 0);
                page.extend(states.chunks(1));
                pages.push(page);
                all.extend(states);
            }
            history.push_level(pages.iter(), random.bool(), &budget).unwrap();
            assert_eq!(history.level(depth), start..all.len());
        }
        assert!(history.states(0..all.len()) == all);
    }

    #[test]
    fn a_wide_level_is_dropped_whole_when_the_time_is_up() {
        let (width, budget) = (Width { bits: 20 }, Budget::unlimited().part(std::time::Duration::ZERO));
        let mut page = Page::with_capacity(width, 1000);
        page.extend(Vec::from_iter(0..1000).chunks(1));
        let mut history = History::new(width, None);
        assert_eq!(history.push_level([&page; 2].into_iter(), false, &budget), Ok(()));
        assert_eq!(history.push_level([&page; 20].into_iter(), false, &budget), Err(Limit::Time));
        assert_eq!((history.len(), history.level(0), history.state(1999)), (2000, 0..2000, vec![999]));
    }
}
