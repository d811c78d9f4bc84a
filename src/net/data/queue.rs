//! Lists of interned values in which a long queue shares its memory with the queues that it came from.
//!
//! A short list is stored as it is. A long one is a *Braun tree*: the first item is the root, those at
//! odd positions make the left subtree, and the others the right. There is only one shape for each
//! length, and nodes are interned, so equal queues have equal roots. Taking the first item or adding a
//! last one makes a logarithmic number of new nodes.

use smallvec::SmallVec;

use crate::budget::{Budget, Lease};
use crate::net::interner::{Interner, Numbering};

/// Interned values, or interned lists of them.
pub type Ids = SmallVec<[u32; 6]>;

const MAX_FLAT: usize = 64;
const EMPTY: u32 = 0;
/// With room for its table to double.
const NODE_BYTES: u64 = 48;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum List {
    Flat(Ids),
    Tree { root: u32, len: usize },
}

impl Default for List {
    fn default() -> Self {
        Self::Flat(Ids::new())
    }
}

impl List {
    pub fn len(&self) -> usize {
        match self {
            Self::Flat(ids) => ids.len(),
            Self::Tree { len, .. } => *len,
        }
    }
}

/// An item, and the left and the right subtree.
type Node = (u32, u32, u32);

/// The nodes of all trees.
pub struct Forest<'b> {
    nodes: Interner<Node>,
    lease: Lease<'b>,
}

impl<'b> Forest<'b> {
    pub fn new(budget: &'b Budget) -> Self {
        Self { nodes: Interner::new((u32::MAX, EMPTY, EMPTY)), lease: budget.empty_lease() }
    }

    /// The one form of this queue.
    pub fn canonical(&self, list: List) -> List {
        match list {
            List::Flat(ids) if ids.len() > MAX_FLAT => {
                List::Tree { root: self.grow(|nodes| build(nodes, &ids, 0, 1)), len: ids.len() }
            }
            List::Tree { len, .. } if len <= MAX_FLAT => List::Flat(self.items(list)),
            list => list,
        }
    }

    pub fn items(&self, list: List) -> Ids {
        let (root, len) = match list {
            List::Flat(ids) => return ids,
            List::Tree { root, len } => (root, len),
        };
        let (mut ids, mut pending) = (Ids::from_elem(0, len), vec![(root, 0, 1)]);
        while let Some((node, first, stride)) = pending.pop() {
            if node != EMPTY {
                let (item, left, right) = self.nodes.get(node);
                ids[first] = item;
                pending.extend([(left, first + stride, 2 * stride), (right, first + 2 * stride, 2 * stride)]);
            }
        }
        ids
    }

    pub fn first(&self, list: &List) -> Option<u32> {
        match *list {
            List::Flat(ref ids) => ids.first().copied(),
            List::Tree { root, len } => (len > 0).then(|| self.nodes.get(root).0),
        }
    }

    pub fn push(&self, list: &mut List, item: u32) {
        match list {
            List::Flat(ids) => ids.push(item),
            List::Tree { root, len } => {
                (*root, *len) = (self.grow(|nodes| with_last(nodes, *root, *len, item)), *len + 1)
            }
        }
    }

    /// Removes the first item that is equal to this one.
    pub fn remove(&self, list: &mut List, item: u32) {
        match *list {
            List::Tree { root, len } if self.first(list) == Some(item) => {
                *list = List::Tree { root: self.grow(|nodes| without_first(nodes, root)), len: len - 1 }
            }
            _ => {
                let mut ids = self.items(std::mem::take(list));
                if let Some(index) = ids.iter().position(|&found| found == item) {
                    ids.remove(index);
                }
                *list = List::Flat(ids);
            }
        }
    }

    /// Makes one tree, and pays for its new nodes.
    fn grow(&self, make: impl FnOnce(&mut Numbering<Node>) -> u32) -> u32 {
        let mut nodes = self.nodes.write();
        let known = nodes.last_id();
        let root = make(&mut nodes);
        self.lease.charge(NODE_BYTES * u64::from(nodes.last_id() - known));
        root
    }
}

fn build(nodes: &mut Numbering<Node>, ids: &[u32], first: usize, stride: usize) -> u32 {
    let Some(&item) = ids.get(first) else { return EMPTY };
    let [left, right] = [stride, 2 * stride].map(|offset| build(nodes, ids, first + offset, 2 * stride));
    nodes.intern((item, left, right)).0
}

fn with_last(nodes: &mut Numbering<Node>, root: u32, len: usize, last: u32) -> u32 {
    let (item, left, right) = nodes.get(root);
    let node = match len {
        0 => (last, EMPTY, EMPTY),
        _ if len % 2 == 1 => (item, with_last(nodes, left, len / 2, last), right),
        _ => (item, left, with_last(nodes, right, len / 2 - 1, last)),
    };
    nodes.intern(node).0
}

fn without_first(nodes: &mut Numbering<Node>, root: u32) -> u32 {
    let (_, left, right) = nodes.get(root);
    if left == EMPTY {
        return EMPTY;
    }
    let node = (nodes.get(left).0, right, without_first(nodes, left));
    nodes.intern(node).0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_behaves_as_a_vector_and_equal_lists_have_one_form() {
        let budget = Budget::unlimited();
        for seed in 0..40 {
            let (forest, mut random) = (Forest::new(&budget), fastrand::Rng::with_seed(seed));
            let mut plain: Vec<u32> = (0..random.usize(..3 * MAX_FLAT)).map(|_| random.u32(..9)).collect();
            let mut list = forest.canonical(List::Flat(plain[..].into()));
            for _ in 0..200 {
                let item = if random.bool() { random.u32(..9) } else { plain.first().copied().unwrap_or(0) };
                if random.bool() {
                    forest.push(&mut list, item);
                    plain.push(item);
                } else {
                    forest.remove(&mut list, item);
                    plain.iter().position(|&found| found == item).map(|index| plain.remove(index));
                }
                list = forest.canonical(list);
                assert_eq!((forest.first(&list), list.len()), (plain.first().copied(), plain.len()), "seed {seed}");
                assert_eq!(forest.items(list.clone())[..], plain[..], "seed {seed}");
                assert!(list == forest.canonical(List::Flat(plain[..].into())), "seed {seed}");
            }
        }
    }
}
