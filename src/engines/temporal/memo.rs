//! A number for each node, zero at first. Only the pages that are written take memory.

use super::states::Node;
use crate::budget::Lease;

const PAGE: usize = 1 << 10;
/// With room for the stacks of a search that has all these nodes on them.
const BYTES_PER_PAGE: u64 = 16 * PAGE as u64;

#[derive(Clone, Default)]
pub struct Memo {
    pages: Vec<Option<Box<[u32; PAGE]>>>,
}

impl Memo {
    #[inline]
    pub fn get(&self, node: Node) -> u32 {
        self.pages.get(node as usize / PAGE).and_then(Option::as_ref).map_or(0, |page| page[node as usize % PAGE])
    }

    #[inline]
    pub fn set(&mut self, node: Node, value: u32, lease: &Lease) {
        let page = node as usize / PAGE;
        if self.pages.len() <= page {
            self.pages.resize(page + 1, None);
        }
        let blank = || {
            lease.charge(BYTES_PER_PAGE);
            Box::new([0; PAGE])
        };
        self.pages[page].get_or_insert_with(blank)[node as usize % PAGE] = value;
    }
}
