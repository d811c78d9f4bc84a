//! The edges between visited states, stored: for questions that a closure cannot answer.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use bitvec::vec::BitVec;
use hashbrown::HashMap;
use rayon::prelude::*;

use super::Tuning;
use super::block::{Block, Expander, Successors};
use super::history::History;
use super::probes::Probes;
use super::visited::Visited;
use crate::budget::{Budget, Lease, Limit};
use crate::simd::LANES;

const CHUNK: usize = 4096;
const NOWHERE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Edge {
    pub target: u32,
    pub rule: u32,
}

/// Its nodes are positions in the history. States that were not expanded have no edges.
pub struct Graph<'b> {
    chunks: Vec<Chunk>,
    len: usize,
    _lease: Lease<'b>,
}

struct Chunk {
    starts: Vec<u32>,
    edges: Vec<Edge>,
}

struct Scratch<E> {
    expander: E,
    block: Block,
    successors: Successors,
    probes: Probes,
}

impl<'b> Graph<'b> {
    /// The expanders must give every successor.
    pub fn new<E: Expander>(
        visited: &Visited,
        history: &History,
        new_expander: &(dyn Fn() -> E + Sync),
        tuning: Tuning,
        budget: &'b Budget,
    ) -> Result<Self, Limit> {
        if history.len() >= NOWHERE as usize {
            return Err(Limit::Memory);
        }
        visited.check_whole()?;
        let lease = budget.lease(0)?;
        let _positions_lease = budget.lease(4 * visited.slots() as u64)?;
        let mut positions = Vec::with_capacity(visited.slots());
        while positions.len() < visited.slots() {
            budget.check_time()?;
            positions.resize_with(visited.slots().min(positions.len() + (1 << 20)), || AtomicU32::new(NOWHERE));
        }
        let width = history.width();
        let scratch = || Scratch {
            expander: new_expander(),
            block: Block::new(width),
            successors: Successors::new(width),
            probes: Probes::default(),
        };
        let number = |scratch: &mut Scratch<E>, chunk: Range<usize>| {
            history.find(chunk, &mut scratch.block, |first, block| {
                let mut states = Vec::new();
                block.append_to(&mut states);
                visited.find_all(&states, &mut scratch.probes);
                for &(lane, slot) in &scratch.probes.found {
                    positions[slot].store(first as u32 + lane, Relaxed);
                }
                None::<()>
            });
            budget.check()
        };
        let connect = |scratch: &mut Scratch<E>, chunk: Range<usize>| {
            let chunk = Chunk::new(chunk, scratch, visited, history, &positions)?;
            lease.charge((size_of_val(&chunk.starts[..]) + size_of_val(&chunk.edges[..])) as u64);
            budget.check().map(|()| chunk)
        };
        let ranges: Vec<_> = history.chunks(CHUNK).collect();
        let chunks = if tuning.parallel && ranges.len() > 4 {
            let batch = ranges.len().div_ceil(8 * rayon::current_num_threads());
            ranges.par_iter().cloned().with_min_len(batch).try_for_each_init(scratch, number)?;
            ranges.into_par_iter().with_min_len(batch).map_init(scratch, connect).collect::<Result<_, _>>()?
        } else {
            let mut scratch = scratch();
            ranges.iter().try_for_each(|range| number(&mut scratch, range.clone()))?;
            ranges.into_iter().map(|range| connect(&mut scratch, range)).collect::<Result<_, _>>()?
        };
        Ok(Self { chunks, len: history.len(), _lease: lease })
    }

    /// The edges come with their sources, in the order of those.
    pub fn from_edges(
        len: usize,
        edges: impl Iterator<Item = (usize, Edge)>,
        budget: &'b Budget,
    ) -> Result<Self, Limit> {
        let (mut edges, lease, mut chunks) = (edges.peekable(), budget.empty_lease(), Vec::new());
        for first in (0..len).step_by(CHUNK) {
            let mut chunk = Chunk { starts: vec![0], edges: Vec::new() };
            for node in first..len.min(first + CHUNK) {
                chunk.edges.extend(std::iter::from_fn(|| edges.next_if(|edge| edge.0 == node)).map(|(_, edge)| edge));
                chunk.starts.push(chunk.edges.len() as u32);
            }
            lease.grow((size_of_val(&chunk.starts[..]) + size_of_val(&chunk.edges[..])) as u64)?;
            chunks.push(chunk);
        }
        Ok(Self { chunks, len, _lease: lease })
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn edges(&self, node: usize) -> &[Edge] {
        let chunk = &self.chunks[node / CHUNK];
        &chunk.edges[chunk.starts[node % CHUNK] as usize..chunk.starts[node % CHUNK + 1] as usize]
    }

    /// The nodes that can be reached from this one, itself included. It keeps no parents, so it
    /// takes a bit for a node where [`walk`](Self::walk) takes an entry in a map.
    pub fn descendants(&self, from: usize) -> BitVec<u64> {
        let (mut reached, mut pending) = (BitVec::repeat(false, self.len), vec![from]);
        while let Some(node) = pending.pop() {
            if !reached.replace(node, true) {
                pending.extend(self.edges(node).iter().map(|edge| edge.target as usize));
            }
        }
        reached
    }

    /// A shortest walk that ends with an edge that is a goal. Unlike the frontier, it fires nothing.
    pub fn walk(&self, from: usize, is_goal: impl Fn(&Edge) -> bool) -> Option<Vec<Edge>> {
        let mut arrivals = HashMap::<u32, (u32, Edge)>::new();
        let mut queue = VecDeque::from([from as u32]);
        while let Some(node) = queue.pop_front() {
            for &edge in self.edges(node as usize) {
                if is_goal(&edge) {
                    let backwards = std::iter::successors(Some((node, edge)), |(node, _)| arrivals.get(node).copied());
                    let mut walk: Vec<Edge> = backwards.map(|(_, edge)| edge).collect();
                    walk.reverse();
                    return Some(walk);
                }
                if edge.target as usize != from && arrivals.try_insert(edge.target, (node, edge)).is_ok() {
                    queue.push_back(edge.target);
                }
            }
        }
        None
    }
}

impl Chunk {
    fn new<E: Expander>(
        nodes: Range<usize>,
        scratch: &mut Scratch<E>,
        visited: &Visited,
        history: &History,
        positions: &[AtomicU32],
    ) -> Result<Self, Limit> {
        let Scratch { expander, block, successors, probes } = scratch;
        let (mut starts, mut edges) = (Vec::with_capacity(nodes.len() + 1), Vec::new());
        let expanded = nodes.start..nodes.end.min(history.expanded());
        let stopped = history.find(expanded, block, |_, block| {
            successors.clear();
            if let Err(limit) = expander.expand(block, successors) {
                return Some(limit);
            }
            visited.find_all(successors.words(), probes);
            // Successors come rule by rule, and are wanted parent by parent.
            let mut next = [0; LANES];
            probes.found.iter().for_each(|&(index, _)| next[successors.lane(index as usize)] += 1);
            let mut end = edges.len();
            for slot in &mut next[..block.len] {
                starts.push(end as u32);
                end += std::mem::replace(slot, end);
            }
            edges.resize(end, Edge::default());
            for &(index, slot) in &probes.found {
                let at = &mut next[successors.lane(index as usize)];
                edges[*at] =
                    Edge { target: positions[slot].load(Relaxed), rule: successors.rule(index as usize) as u32 };
                *at += 1;
            }
            None
        });
        starts.resize(nodes.len() + 1, edges.len() as u32);
        edges.shrink_to_fit();
        stopped.map_or(Ok(Self { starts, edges }), Err)
    }
}
