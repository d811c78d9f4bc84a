//! Which of the visited states satisfy a query.

use bitvec::vec::BitVec;
use rayon::prelude::*;

use super::Space;
use crate::budget::Limit;
use crate::model::Query;
use crate::net::packed::{Predicate, Program};
use crate::net::timed::quiescence;
use crate::search::{Block, Expander, Successors};

const CHUNK: usize = 1 << 15;

/// What a predicate needs to know of a state.
#[derive(PartialEq)]
enum Basis {
    Counters,
    Firing,
}

impl Space<'_> {
    /// By query, the positions of the expanded states that satisfy it.
    pub fn matching(&self, queries: &[Query]) -> Result<Vec<BitVec<u64>>, Limit> {
        let net = self.explorer.net;
        // In a plain net every query is arithmetic, so nothing needs to fire.
        let compile =
            |query| Predicate::new(&if net.is_plain() { net.relaxed(query) } else { query.clone() }, net, &self.layout);
        let basis = if net.is_plain() { Basis::Counters } else { Basis::Firing };
        self.label(&queries.iter().map(compile).collect::<Vec<_>>(), basis, |_| true)
    }

    /// The positions of the states that satisfy a query that only endings can.
    pub fn matching_endings(&self, query: &Query) -> Result<BitVec<u64>, Limit> {
        let (history, predicate) = (self.history()?, Predicate::new(query, self.explorer.net, &self.layout));
        if self.prefers_closures() {
            let first = self.observations.nearest_ending.map_or(history.len(), |depth| history.level(depth).start);
            return self.scan(predicate, |position| position >= first);
        }
        if let Some(timed) = self.explorer.net.timed() {
            let (layout, counter) = (&self.layout, timed.reactive.quiescence);
            return self.scan(predicate, |node| layout.value(&history.state(node), counter) >= quiescence::ENDED);
        }
        let (graph, _) = self.graph()?;
        self.scan(predicate, |node| graph.edges(node).is_empty())
    }

    /// The states whose successors are not all known.
    pub fn unexpanded(&self) -> Result<BitVec<u64>, Limit> {
        let history = self.history()?;
        let mut open = if self.observations.obstacle.is_some() {
            self.scan(Predicate::Open, |_| true)?
        } else {
            BitVec::repeat(false, history.len())
        };
        open[history.expanded()..].fill(true);
        Ok(open)
    }

    fn scan(&self, predicate: Predicate, is_candidate: impl Fn(usize) -> bool + Sync) -> Result<BitVec<u64>, Limit> {
        Ok(self.label(&[predicate], Basis::Firing, is_candidate)?.remove(0))
    }

    /// Only candidates can satisfy the predicates.
    fn label(
        &self,
        predicates: &[Predicate],
        basis: Basis,
        is_candidate: impl Fn(usize) -> bool + Sync,
    ) -> Result<Vec<BitVec<u64>>, Limit> {
        let (explorer, history) = (self.explorer, self.history()?);
        let program = Program::forward(explorer.net, &self.layout);
        let _lease = explorer.budget.lease((predicates.len() * history.len() / 8) as u64)?;
        let mut labels = vec![BitVec::repeat(false, history.len()); predicates.len()];
        let mut chunks: Vec<Vec<&mut [u64]>> = (0..history.len().div_ceil(CHUNK)).map(|_| Vec::new()).collect();
        for label in &mut labels {
            for (chunk, masks) in chunks.iter_mut().zip(label.as_raw_mut_slice().chunks_mut(CHUNK / 64)) {
                chunk.push(masks);
            }
        }
        let fill = |(chunk, mut masks): (usize, Vec<&mut [u64]>)| {
            let mut firing = explorer.firing(&program).silent();
            let (mut block, mut successors) = (Block::new(history.width()), Successors::new(history.width()));
            let positions = chunk * CHUNK..history.expanded().min((chunk + 1) * CHUNK);
            let stopped = history.find(positions, &mut block, |first, block| {
                (first..first + block.len).find(|&position| is_candidate(position))?;
                successors.clear();
                if basis == Basis::Firing
                    && let Err(limit) = firing.expand(block, &mut successors)
                {
                    return Some(limit);
                }
                for (masks, predicate) in masks.iter_mut().zip(predicates) {
                    masks[first % CHUNK / 64] = firing.select(predicate, block);
                }
                None
            });
            stopped.map_or_else(|| explorer.budget.check(), Err)
        };
        if explorer.tuning.parallel {
            chunks.into_par_iter().enumerate().try_for_each(fill)?;
        } else {
            chunks.into_iter().enumerate().try_for_each(fill)?;
        }
        Ok(labels)
    }
}
