//! The nodes of all sets, each stored once, and the collection of those that are no longer used.
//!
//! Every path has a node for every variable. A node lists only the values that occur, so no domain has to be known.

use std::hash::BuildHasher;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use hashbrown::{DefaultHashBuilder, HashMap, HashTable};

use super::events::{Chains, Event, LinkId};
use crate::budget::{Budget, Lease, Limit};
use crate::search::widened;

/// A variable that passes this most likely has no bound, and would only fill the memory.
pub const MAX_VALUE: u64 = 1 << 20;

const STEPS_PER_LOOK: u32 = 2048;
/// A collection also costs cached results, so none is made in a forest smaller than this.
const FIRST_COLLECTION: u64 = 512 << 20;

pub(super) type Node = u32;

pub(super) const EMPTY: Node = 0;
/// Below the last variable.
pub(super) const END: Node = 1;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Branch {
    pub value: u32,
    pub child: Node,
}

/// A set of states. Its nodes are kept for as long as it exists. Equal sets of one forest compare equal.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Set(Arc<Node>);

impl Set {
    pub(super) fn root(&self) -> Node {
        *self.0
    }

    pub fn is_empty(&self) -> bool {
        self.root() == EMPTY
    }
}

/// Where a node's branches are.
#[derive(Clone, Copy, Default)]
struct Extent {
    start: u32,
    len: u32,
}

pub(super) const ONE_STEP: usize = 0;
pub(super) const ANY_STEPS: usize = 1;

#[derive(Default)]
pub(super) struct Caches {
    /// By operation and operands.
    pub combined: HashMap<(u32, Node, Node), Node>,
    /// For one step and for any number, by chain and source.
    pub fired: [HashMap<(LinkId, Node), Node>; 2],
    /// The same backwards, by chain, target and constraint.
    pub undone: [HashMap<(LinkId, Node, Node), Node>; 2],
}

/// When the image under an event is saturated. Either can be many times as fast as the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Saturation {
    /// Node by node, as it is made. That makes the fewest nodes for each image.
    Eager,
    /// Only with the known states, and only if it adds to them. Most images add nothing.
    Lazy,
}

impl Saturation {
    pub const BOTH: [Self; 2] = [Self::Eager, Self::Lazy];
}

pub struct Forest<'b> {
    pub(super) chains: Arc<Chains>,
    pub saturation: Saturation,
    extents: Vec<Extent>,
    branches: Vec<Branch>,
    /// Each node with its hash, so that growing need not visit the branches.
    unique: HashTable<(Node, u32)>,
    hasher: DefaultHashBuilder,
    free: Vec<Node>,
    sets: Vec<Weak<Node>>,
    pub(super) caches: Caches,
    /// By depth, the node that an image or a fixpoint is working on. Its children survive a collection.
    pub(super) drafts: Vec<Vec<Branch>>,
    /// The branches of nodes that are being built, during which nothing is collected.
    pub(super) stack: Vec<Branch>,
    /// Since the last look at the limits, and before it.
    steps: (u32, u64),
    /// After so many steps it stops as if its time were up.
    max_work: u64,
    is_collection_due: bool,
    next_collection: u64,
    max_bytes: u64,
    lease: Lease<'b>,
    /// For the present turn.
    budget: Budget,
    /// Another forest has won the race.
    pub is_overtaken: Arc<AtomicBool>,
}

impl<'b> Forest<'b> {
    /// `order` has every variable, of which there is at least one, from the root down.
    pub fn new(events: &[Event], order: Vec<usize>, saturation: Saturation, budget: &'b Budget) -> Self {
        Self::of_chains(Arc::new(Chains::new(events, order)), saturation, budget)
    }

    fn of_chains(chains: Arc<Chains>, saturation: Saturation, budget: &'b Budget) -> Self {
        Self {
            drafts: vec![Vec::new(); chains.order.len()],
            chains,
            saturation,
            extents: vec![Extent::default(); 2],
            branches: Vec::new(),
            unique: HashTable::new(),
            hasher: DefaultHashBuilder::default(),
            free: Vec::new(),
            sets: Vec::new(),
            caches: Caches::default(),
            stack: Vec::new(),
            steps: (0, 0),
            max_work: u64::MAX,
            is_collection_due: false,
            next_collection: FIRST_COLLECTION,
            max_bytes: budget.max_bytes,
            lease: budget.empty_lease(),
            budget: budget.clone(),
            is_overtaken: Arc::default(),
        }
    }

    /// A forest with only this set, for another thread to work in.
    pub fn copy_of(&self, set: &Set, budget: &'b Budget) -> Result<(Self, Set), Limit> {
        let mut copy = Self::of_chains(Arc::clone(&self.chains), self.saturation, budget);
        let mut copies = HashMap::<_, _>::from([(EMPTY, EMPTY), (END, END)]);
        for &node in self.layers(set).iter().rev().flatten() {
            copy.stack.extend(self.branches(node).iter().map(|&it| Branch { child: copies[&it.child], ..it }));
            copies.insert(node, copy.node_from_stack(0)?);
        }
        (copy.is_collection_due, copy.next_collection) =
            (self.next_collection == 0, self.next_collection.min(FIRST_COLLECTION));
        let set = copy.keep(copies[&set.root()]);
        Ok((copy, set))
    }

    /// Work that is stopped by this budget can be begun again, and then finds in the caches what it has done.
    pub fn allow(&mut self, budget: Budget, max_bytes: u64) {
        (self.budget, self.max_bytes) = (budget, max_bytes);
    }

    /// Has it collect whenever it can, so that small tests reach that.
    #[cfg(feature = "internals")]
    pub fn collect_eagerly(&mut self) {
        (self.is_collection_due, self.next_collection) = (true, 0);
    }

    pub fn order(&self) -> &[usize] {
        &self.chains.order
    }

    pub fn budget(&self) -> &Budget {
        &self.budget
    }

    pub fn leased_bytes(&self) -> u64 {
        self.lease.bytes()
    }

    pub(super) fn depths(&self) -> usize {
        self.chains.order.len()
    }

    /// Every node's number is below this.
    pub(super) fn numbers(&self) -> usize {
        self.extents.len()
    }

    /// The nodes of a set, by depth.
    pub(super) fn layers(&self, set: &Set) -> Vec<Vec<Node>> {
        let mut is_listed = vec![false; self.extents.len()];
        let mut layers = vec![Vec::from_iter(Some(set.root()).filter(|&root| root != EMPTY))];
        for depth in 1..self.depths() {
            let children = layers[depth - 1].iter().flat_map(|&node| self.branches(node)).map(|branch| branch.child);
            layers.push(children.filter(|&child| !std::mem::replace(&mut is_listed[child as usize], true)).collect());
        }
        layers
    }

    /// In the order of their values.
    #[inline]
    pub(super) fn branches(&self, node: Node) -> &[Branch] {
        let Extent { start, len } = self.extents[node as usize];
        &self.branches[start as usize..][..len as usize]
    }

    #[inline]
    pub(super) fn child(&self, node: Node, value: u64) -> Node {
        let branches = self.branches(node);
        position(branches, value).map_or(EMPTY, |index| branches[index].child)
    }

    pub fn empty(&mut self) -> Set {
        self.keep(EMPTY)
    }

    pub fn contains(&self, set: &Set, state: &[u64]) -> bool {
        self.chains.order.iter().fold(set.root(), |node, &variable| self.child(node, state[variable])) == END
    }

    /// Runs an operation, whose operands must be sets.
    pub(super) fn build(&mut self, work: impl FnOnce(&mut Self) -> Result<Node, Limit>) -> Result<Set, Limit> {
        // The last one may have been stopped halfway.
        self.stack.clear();
        self.drafts.iter_mut().for_each(Vec::clear);
        self.budget.check_time()?;
        self.collect_if_due()?;
        let root = work(self)?;
        Ok(self.keep(root))
    }

    fn keep(&mut self, root: Node) -> Set {
        if self.sets.len() == self.sets.capacity() {
            self.sets.retain(|set| set.strong_count() > 0);
            self.sets.reserve(self.sets.len());
        }
        let set = Arc::new(root);
        self.sets.push(Arc::downgrade(&set));
        Set(set)
    }

    /// The node with the branches on the stack from this index on, which it takes off.
    #[inline]
    pub(super) fn node_from_stack(&mut self, from: usize) -> Result<Node, Limit> {
        let Self { stack, extents, branches, unique, .. } = self;
        let own = &stack[from..];
        if own.is_empty() {
            return Ok(EMPTY);
        }
        let hash = self.hasher.hash_one(own) as u32;
        let is_it = |&(node, stored): &(Node, u32)| {
            stored == hash && {
                let Extent { start, len } = extents[node as usize];
                branches[start as usize..][..len as usize] == *own
            }
        };
        let node = match unique.find(widened(hash), is_it) {
            Some(&(node, _)) => node,
            None => {
                let end = u32::try_from(branches.len() + own.len()).map_err(|_| Limit::Memory)?;
                let node = self.free.pop().unwrap_or_else(|| {
                    extents.push(Extent::default());
                    extents.len() as Node - 1
                });
                extents[node as usize] = Extent { start: end - own.len() as u32, len: own.len() as u32 };
                branches.extend_from_slice(own);
                unique.insert_unique(widened(hash), (node, hash), |entry| widened(entry.1));
                node
            }
        };
        stack.truncate(from);
        Ok(node)
    }

    pub(super) fn node_from_draft(&mut self, depth: usize) -> Result<Node, Limit> {
        let from = self.stack.len();
        self.stack.extend(self.drafts[depth].drain(..).filter(|branch| branch.child != EMPTY));
        self.node_from_stack(from)
    }

    /// Counts some work, and now and then looks at the limits.
    #[inline]
    pub(super) fn step(&mut self, work: usize) -> Result<(), Limit> {
        self.steps.0 += work as u32;
        if self.steps.0 >= STEPS_PER_LOOK { self.look() } else { Ok(()) }
    }

    /// All its steps so far.
    pub fn work(&self) -> u64 {
        self.steps.1 + u64::from(self.steps.0)
    }

    /// `None` if the operations take many more steps than these. What they have done stays in the caches.
    pub fn attempt(
        &mut self,
        steps: u64,
        operations: impl FnOnce(&mut Self) -> Result<Set, Limit>,
    ) -> Result<Option<Set>, Limit> {
        self.max_work = self.work().saturating_add(steps);
        let outcome = operations(self);
        let is_exhausted = self.work() > std::mem::replace(&mut self.max_work, u64::MAX);
        if is_exhausted && outcome == Err(Limit::Time) { Ok(None) } else { outcome.map(Some) }
    }

    #[cold]
    fn look(&mut self) -> Result<(), Limit> {
        self.steps = (0, self.work());
        let bytes = self.bytes();
        // A table that doubles is there twice for a moment.
        self.lease.set(2 * bytes);
        self.is_collection_due = bytes > self.next_collection.min(self.max_bytes / 4);
        if 2 * bytes > self.max_bytes {
            return self.budget.refuse(Limit::Memory);
        }
        if self.is_overtaken.load(Relaxed) || self.work() > self.max_work {
            Err(Limit::Time)
        } else {
            self.budget.check()
        }
    }

    fn bytes(&self) -> u64 {
        let Caches { combined, fired, undone } = &self.caches;
        let tables = combined.allocation_size() + self.unique.allocation_size();
        let images = fired.iter().map(HashMap::allocation_size).chain(undone.iter().map(HashMap::allocation_size));
        let lists = size_of::<Branch>() * self.branches.capacity() + size_of::<Extent>() * self.extents.capacity();
        (tables + images.sum::<usize>() + lists) as u64
    }

    /// Only where every node that is still needed lies below a set or a draft.
    #[inline]
    pub(super) fn collect_if_due(&mut self) -> Result<(), Limit> {
        if self.is_collection_due { self.collect() } else { Ok(()) }
    }

    /// Nodes keep their numbers, and only their branches move.
    #[cold]
    pub fn collect(&mut self) -> Result<(), Limit> {
        let mut is_live = vec![false; self.extents.len()];
        let mut pending = vec![EMPTY, END];
        pending.extend(self.sets.iter().filter_map(Weak::upgrade).map(|root| *root));
        pending.extend(self.drafts.iter().flatten().map(|branch| branch.child));
        let mut branches = Vec::new();
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut is_live[node as usize], true) {
                let start = branches.len() as u32;
                branches.extend_from_slice(self.branches(node));
                pending.extend(self.branches(node).iter().map(|branch| branch.child));
                self.extents[node as usize].start = start;
            }
        }
        self.branches = branches;
        self.extents.truncate(is_live.iter().rposition(|&is_live| is_live).unwrap_or(0) + 1);
        self.extents.shrink_to_fit();
        self.free = (0..self.extents.len() as Node).rev().filter(|&node| !is_live[node as usize]).collect();
        let are_live = |nodes: &[Node]| nodes.iter().all(|&node| is_live[node as usize]);
        self.unique.retain(|&mut (node, _)| are_live(&[node]));
        self.unique.shrink_to_fit(|entry| widened(entry.1));
        self.caches.combined = HashMap::new();
        for cache in &mut self.caches.fired {
            cache.retain(|&(_, node), &mut result| are_live(&[node, result]));
            cache.shrink_to_fit();
        }
        for cache in &mut self.caches.undone {
            cache.retain(|&(_, node, constraint), &mut result| are_live(&[node, constraint, result]));
            cache.shrink_to_fit();
        }
        let bytes = self.bytes();
        self.lease.set(2 * bytes);
        self.is_collection_due = self.next_collection == 0;
        if !self.is_collection_due {
            self.next_collection = self.next_collection.max(4 * bytes);
        }
        // Any fuller, it would do little but collect.
        if bytes > self.max_bytes / 8 { self.budget.refuse(Limit::Memory) } else { Ok(()) }
    }
}

#[inline]
pub(super) fn narrowed(value: u64) -> Result<u32, Limit> {
    if value > MAX_VALUE { Err(Limit::Width) } else { Ok(value as u32) }
}

/// Where the branch for a value is, or would go. Values mostly have no gaps, so that is tried first.
#[inline]
pub(super) fn position(branches: &[Branch], value: u64) -> Result<usize, usize> {
    let guess = value.wrapping_sub(branches.first().map_or(0, |first| first.value.into())) as usize;
    match branches.get(guess) {
        Some(branch) if u64::from(branch.value) == value => Ok(guess),
        _ => branches.binary_search_by_key(&value, |branch| branch.value.into()),
    }
}
