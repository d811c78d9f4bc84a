//! Which of the visited states satisfy a query.

use bitvec::vec::BitVec;
use rayon::prelude::*;

use super::Space;
use crate::budget::Limit;
use crate::model::Query;
use crate::net::packed::{Firing, Predicate, Program};
use crate::search::{Block, Expander, Successors};

const CHUNK: usize = 1 << 15;

impl Space<'_> {
    /// By query, the positions of the expanded states that satisfy it.
    pub fn matching(&self, queries: &[Query]) -> Result<Vec<BitVec<u64>>, Limit> {
        let net = self.explorer.net;
        // In a plain net every query is arithmetic, so nothing needs to fire.
        let compile =
            |query| Predicate::new(&if net.is_plain() { net.relaxed(query) } else { query.clone() }, net, &self.layout);
        self.label(&queries.iter().map(compile).collect::<Vec<_>>(), !net.is_plain(), |_| true)
    }

    /// Only candidates can satisfy the predicates.
    pub(super) fn label(
        &self,
        predicates: &[Predicate],
        needs_firing: bool,
        is_candidate: impl Fn(usize) -> bool + Sync,
    ) -> Result<Vec<BitVec<u64>>, Limit> {
        let (explorer, history) = (self.explorer, self.history()?);
        let program = Program::forward(explorer.net, &self.layout);
        let _lease = explorer.budget.lease((predicates.len() * history.len() / 8) as u64)?;
        let mut labels = vec![BitVec::repeat(false, history.len()); predicates.len()];
        let mut chunks: Vec<Vec<&mut [u64]>> = (0..history.len().div_ceil(CHUNK)).map(|_| Vec::new()).collect();
        for label in &mut labels {
            chunks
                .iter_mut()
                .zip(label.as_raw_mut_slice().chunks_mut(CHUNK / 64))
                .for_each(|(chunk, masks)| chunk.push(masks));
        }
        let fill = |(chunk, mut masks): (usize, Vec<&mut [u64]>)| {
            let mut firing = Firing::new(&program, explorer.tuning.instructions, explorer.budget).silent();
            let (mut block, mut successors) = (Block::new(history.width()), Successors::new(history.width()));
            let positions = chunk * CHUNK..history.expanded().min((chunk + 1) * CHUNK);
            let stopped = history.find(positions, &mut block, |first, block| {
                (first..first + block.len).find(|&position| is_candidate(position))?;
                successors.clear();
                let stopped = needs_firing.then(|| firing.expand(block, &mut successors).err()).flatten();
                for (masks, predicate) in masks.iter_mut().zip(predicates) {
                    masks[first % CHUNK / 64] = firing.select(predicate, block);
                }
                stopped
            });
            stopped.map_or_else(|| explorer.budget.check(), Err)
        };
        match explorer.tuning.parallel {
            true => chunks.into_par_iter().enumerate().try_for_each(fill)?,
            false => chunks.into_iter().enumerate().try_for_each(fill)?,
        }
        Ok(labels)
    }
}
