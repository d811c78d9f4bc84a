//! Fires the rules on batches.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::batch::Batch;
use crate::budget::Limit;
use crate::net::packed::{Firing, Observations, Program};
use crate::search::{Block, Expander, Successors, Width};
use crate::simd::LANES;
use crate::space::Explorer;

/// A successor function for each thread.
pub struct Expanders<'p> {
    width: Width,
    by_thread: Vec<Mutex<(Firing<'p>, Block, Successors)>>,
}

impl<'p> Expanders<'p> {
    pub fn new(program: &'p Program<'p>, explorer: Explorer<'p>, adjust: impl Fn(Firing<'p>) -> Firing<'p>) -> Self {
        let width = program.layout.width;
        let new = |_| Mutex::new((adjust(explorer.firing(program)), Block::new(width), Successors::new(width)));
        Self { width, by_thread: (0..rayon::current_num_threads()).map(new).collect() }
    }

    fn of_thread(&self, index: usize) -> MutexGuard<'_, (Firing<'p>, Block, Successors)> {
        self.by_thread[index % self.by_thread.len()].lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Shows `visit` each block of the batch, once that is expanded.
    pub fn expand(
        &self,
        batch: &Batch,
        depth: usize,
        mut visit: impl FnMut(&Firing, &Block, &Successors),
    ) -> Result<(), Limit> {
        let ((firing, block, successors), words) =
            (&mut *self.of_thread(rayon::current_thread_index().unwrap_or(0)), self.width.words());
        for (index, states) in batch.words.chunks(LANES * words).enumerate() {
            (block.len, block.depth) = (states.len() / words, depth);
            for (word, column) in block.columns.iter_mut().enumerate() {
                column.0.iter_mut().zip(states.chunks_exact(words)).for_each(|(lane, state)| *lane = state[word]);
            }
            let rules = batch.rules.get(index * LANES..).unwrap_or_default();
            block.last_rules.fill(u16::MAX);
            block.last_rules.iter_mut().zip(rules).for_each(|(last, &rule)| *last = rule.min(u16::MAX.into()) as u16);
            successors.clear();
            firing.expand(block, successors)?;
            visit(firing, block, successors);
        }
        Ok(())
    }

    pub fn successors(&self, batch: &Batch, depth: usize) -> Result<Batch, Limit> {
        let mut made = Batch::default();
        self.expand(batch, depth, |_, _, successors| {
            made.words.extend_from_slice(successors.words());
            made.rules.extend(successors.rules());
        })?;
        Ok(made)
    }

    pub fn observations(&self) -> Observations {
        let all = Vec::from_iter((0..self.by_thread.len()).map(|index| self.of_thread(index).0.observations.clone()));
        Observations::merged(all.iter())
    }
}
