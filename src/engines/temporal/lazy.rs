//! On-the-fly model checking: a state space that is made as a search asks for it. It needs no end, and
//! often only a sliver of it decides a formula.

use std::hash::BuildHasher;
use std::ops::Range;
use std::time::Duration;

use fastrand::Rng;
use hashbrown::{DefaultHashBuilder, HashTable};

use super::states::{Atoms, Letter, Node, States};
use super::{Conclusion, Effort, Problem};
use crate::budget::{Lease, Limit};
use crate::net::packed::{Firing, Layout, Predicate, Program};
use crate::search::{Block, Edge, Expander, Successors};
use crate::space::{Encoding, Explorer};

/// As a power of two.
const MAX_PERSISTENCE: u32 = 16;

/// Makes one try after another, until one is in time. Each has its seed, and with that another order of the steps.
pub fn decide_on_the_fly(
    problem: &Problem,
    explorer: Explorer,
    tries: impl IntoIterator<Item = (Duration, u64)>,
) -> Result<Conclusion, Limit> {
    let (net, atoms) = (explorer.net, Atoms::of(&problem.property, explorer.net));
    if atoms.0.len() > Letter::BITS as usize {
        return Err(Limit::Formula);
    }
    let (mut encoding, mut tries) = (Encoding::roomy(net, explorer.budget), tries.into_iter().peekable());
    loop {
        let layout = encoding.layout();
        let program = Program::sleepless(net, &layout);
        let predicates = Vec::from_iter(atoms.0.iter().map(|query| Predicate::new(query, net, &layout)));
        loop {
            let &(time, seed) = tries.peek().ok_or(Limit::Time)?;
            let explorer = Explorer { budget: &explorer.budget.part(time), ..explorer };
            let mut states = Lazy::new(&program, &predicates, explorer, seed);
            match problem.decide(explorer, &atoms, &mut states, Effort::Quick, seed) {
                Err(Limit::Time) => _ = tries.next(),
                Err(Limit::Width) if encoding.widen(&layout, &states.firing.observations) => break,
                result => return result,
            }
        }
    }
}

#[derive(Clone, Default)]
struct Known {
    letter: Option<Letter>,
    edges: Option<Range<u32>>,
}

struct Lazy<'p> {
    explorer: Explorer<'p>,
    layout: &'p Layout,
    firing: Firing<'p>,
    predicates: &'p [Predicate],
    block: Block,
    successors: Successors,
    /// The node whose successors those are.
    fired: Option<Node>,
    firings: u64,
    random: Rng,
    /// The seed of the order in which the rules are tried, and for how many more nodes it holds.
    priorities: (u64, u64),
    /// For how many nodes each holds. An order that lasts piles tokens up and runs into short loops, which chance seldom does.
    persistence: u64,
    hasher: DefaultHashBuilder,
    table: HashTable<Node>,
    packed: Vec<u64>,
    known: Vec<Known>,
    edges: Vec<Edge>,
    starts: Node,
    lease: Lease<'p>,
}

impl<'p> Lazy<'p> {
    fn new(program: &'p Program<'p>, predicates: &'p [Predicate], explorer: Explorer<'p>, seed: u64) -> Self {
        let (layout, mut random) = (program.layout, Rng::with_seed(seed));
        let mut this = Self {
            explorer,
            layout,
            firing: Firing::new(program, explorer.tuning.instructions, explorer.budget),
            predicates,
            block: Block::new(layout.width),
            successors: Successors::new(layout.width),
            fired: None,
            firings: 0,
            priorities: (0, 0),
            persistence: 1 << random.u32(..MAX_PERSISTENCE).saturating_sub(1),
            random,
            hasher: DefaultHashBuilder::default(),
            table: HashTable::new(),
            packed: Vec::new(),
            known: Vec::new(),
            edges: Vec::new(),
            starts: 0,
            lease: explorer.budget.empty_lease(),
        };
        for (index, start) in explorer.net.starts.iter().enumerate() {
            this.successors.push(&layout.pack(start), 0);
            this.starts = this.starts.max(this.node_of(index) + 1);
        }
        this
    }

    fn node_of(&mut self, successor: usize) -> Node {
        let Self { table, packed, known, hasher, successors, .. } = self;
        let state = successors.state(successor);
        let stored = |&node: &Node| &packed[node as usize * state.len()..][..state.len()];
        let entry =
            table.entry(hasher.hash_one(state), |node| stored(node) == state, |node| hasher.hash_one(stored(node)));
        let node = *entry.or_insert(known.len() as Node).get();
        if node as usize == known.len() {
            packed.extend_from_slice(state);
            known.push(Known::default());
        }
        node
    }

    fn fire(&mut self, node: Node) -> Result<(), Limit> {
        if self.fired.replace(node) == Some(node) {
            return Ok(());
        }
        self.firings += 1;
        if self.firings.is_multiple_of(32) {
            self.keep_within_limits()?;
        }
        let words = self.layout.width.words();
        self.block.set_to(&self.packed[node as usize * words..][..words]);
        self.successors.clear();
        self.firing.expand(&self.block, &mut self.successors)?;
        // A step that cannot be worked out leaves a hole that no formula may look through.
        if self.firing.observations.obstacle.is_some() { Err(Limit::Obstacle) } else { Ok(()) }
    }

    /// The edges from this one on.
    fn put_in_order(&mut self, first: usize) {
        if self.priorities.1 == 0 {
            self.priorities = (self.random.u64(..), self.persistence);
        }
        self.priorities.1 -= 1;
        let seed = self.priorities.0;
        // The edges of one rule have the same priority.
        self.random.shuffle(&mut self.edges[first..]);
        self.edges[first..].sort_by_cached_key(|edge| Rng::with_seed(seed ^ u64::from(edge.rule)).u64(..));
    }

    fn keep_within_limits(&mut self) -> Result<(), Limit> {
        let bytes = size_of_val(&self.packed[..]) + size_of_val(&self.known[..]) + size_of_val(&self.edges[..]);
        // A vector that grows is there twice, for a moment.
        self.lease.set(2 * (bytes + self.table.allocation_size()) as u64);
        let most = self.explorer.budget.max_states.unwrap_or(u64::MAX);
        if self.known.len() as u64 > most || self.edges.len() > i32::MAX as usize {
            Err(Limit::States)
        } else {
            self.explorer.budget.check()
        }
    }
}

impl States for Lazy<'_> {
    fn starts(&self) -> Node {
        self.starts
    }

    fn visit(&mut self, node: Node) -> Result<(), Limit> {
        if self.known[node as usize].edges.is_none() {
            let first = self.edges.len();
            if !self.holds(node, Atoms::ENDED)? {
                self.fire(node)?;
                for index in 0..self.successors.len() {
                    let target = self.node_of(index);
                    self.edges.push(Edge { target, rule: self.successors.rule(index) as u32 });
                }
            }
            self.put_in_order(first);
            self.known[node as usize].edges = Some(first as u32..self.edges.len() as u32);
        }
        Ok(())
    }

    fn edges(&self, node: Node) -> &[Edge] {
        let range = self.known[node as usize].edges.clone().unwrap_or_default();
        &self.edges[range.start as usize..range.end as usize]
    }

    fn holds(&mut self, node: Node, atom: usize) -> Result<bool, Limit> {
        Ok(self.letter(node)? >> atom & 1 == 1)
    }

    fn letter(&mut self, node: Node) -> Result<Letter, Limit> {
        if let Some(letter) = self.known[node as usize].letter {
            return Ok(letter);
        }
        self.fire(node)?;
        let truths = self.predicates.iter().rev().map(|predicate| self.firing.select(predicate, &self.block));
        Ok(*self.known[node as usize].letter.insert(truths.fold(0, |letter, truth| letter << 1 | Letter::from(truth))))
    }

    fn packed(&self, node: Node) -> (Vec<u64>, &Layout) {
        let words = self.layout.width.words();
        (self.packed[node as usize * words..][..words].to_vec(), self.layout)
    }
}
