//! Hash partitioning: brings states to their owners, in rounds of a bounded size.

use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use rayon::prelude::*;

use super::Stop;
use super::batch::Batch;
use super::link::{Link, Topic};
use super::names::Names;
use crate::budget::Limit;
use crate::net::packed::Program;
use crate::space::Explorer;

/// What one thread makes in a round, about. Less keeps it in the cache, and more saves exchanges.
const ROUND_BYTES: u64 = 1 << 20;
/// What is made, sorted, serialised and received is there at once, and so is the round before.
const COPIES: u64 = 7;
/// Timely's buffers for each connection.
const BYTES_PER_PEER: u64 = 3 << 20;

#[derive(Clone, Copy)]
pub struct Router<'p> {
    pub link: &'p Link,
    pub explorer: Explorer<'p>,
    pub program: &'p Program<'p>,
    pub names: &'p RwLock<Names>,
}

impl<'p> Router<'p> {
    pub fn names(self) -> RwLockReadGuard<'p, Names> {
        self.names.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn public(self, state: &[u64]) -> Vec<u64> {
        let mut state = state.to_vec();
        self.names().to_public(self.program.layout, &mut state);
        state
    }

    pub fn local(self, mut state: Vec<u64>) -> Vec<u64> {
        self.names().to_local(self.program.layout, &mut state);
        state
    }

    /// Of a state with public names.
    pub fn owner(self, state: &[u64]) -> usize {
        owner(state, self.link.peers())
    }

    /// Every process makes records from its batches, and is given those that it owns.
    pub(super) fn spread(
        self,
        mut batches: &[Batch],
        make: impl Fn(&Batch) -> Result<Batch, Limit> + Sync,
        mut admit: impl FnMut(Vec<Batch>) -> Result<(), Limit>,
    ) -> Result<(), Stop> {
        let (budget, lease) = (self.explorer.budget, self.explorer.budget.empty_lease());
        let aim = (ROUND_BYTES * rayon::current_num_threads() as u64).min(budget.max_bytes / 16 / COPIES);
        lease.charge(COPIES * aim + BYTES_PER_PEER * (self.link.peers() as u64 - 1));
        let (mut count, mut admitted) = (rayon::current_num_threads(), Ok(()));
        let mut waiting = Vec::new();
        loop {
            let now = batches.split_off(..count.min(batches.len())).unwrap_or_default();
            let made: Result<Vec<Batch>, Limit> =
                admitted.and_then(|()| budget.check()).and_then(|()| now.par_iter().map(&make).collect());
            let bytes: usize = made.iter().flatten().map(|batch| 8 * batch.words.len() + 4 * batch.rules.len()).sum();
            count = (now.len() * aim as usize / (bytes + 1)).clamp(1, 8 * count);
            // The last round is admitted while this one travels, so that no process waits for another.
            let admit_waiting = || admitted = admitted.and_then(|()| admit(waiting));
            let (arrived, has_more) = self.deliver(made, !batches.is_empty(), admit_waiting)?;
            if !has_more {
                return self.link.together(Topic::Admitted, admitted.and_then(|()| admit(arrived)));
            }
            waiting = arrived;
        }
    }

    /// One round. It also says whether any process has more to send.
    fn deliver(
        self,
        mut made: Result<Vec<Batch>, Limit>,
        has_more: bool,
        meanwhile: impl FnOnce(),
    ) -> Result<(Vec<Batch>, bool), Stop> {
        let layout = self.program.layout;
        if self.names().are_needed() {
            self.names.write().unwrap_or_else(PoisonError::into_inner).publish(self.link, self.explorer)?;
            made = self.names().overflow(layout).map_or(made, |_| Err(Limit::Width));
        }
        let mut outgoing = vec![(Vec::new(), (made.as_ref().err().copied(), has_more)); self.link.peers()];
        for sorted in made.unwrap_or_default().into_par_iter().map(|batch| self.sort(batch)).collect::<Vec<_>>() {
            for (rank, batch) in sorted.into_iter().enumerate().filter(|(_, batch)| !batch.rules.is_empty()) {
                outgoing[rank].0.push(batch);
            }
        }
        let (mut arrived, statuses) = self.link.all_to_all_while(Topic::States, outgoing, meanwhile)?;
        if let Some(limit) = statuses.iter().find_map(|status| status.0) {
            return Err(Stop::Limit(limit));
        }
        arrived.iter_mut().for_each(|batch| self.names().to_local(layout, &mut batch.words));
        Ok((arrived, statuses.iter().any(|status| status.1)))
    }

    /// By owner.
    fn sort(self, mut batch: Batch) -> Vec<Batch> {
        let (peers, words) = (self.link.peers(), self.program.layout.width.words());
        self.names().to_public(self.program.layout, &mut batch.words);
        let room = batch.rules.len() / peers + batch.rules.len() / 8 / peers + 8;
        let mut sorted: Vec<Batch> = (0..peers).map(|_| Batch::with_room(room, batch.stride())).collect();
        if batch.words.len() == batch.rules.len() {
            // Most records are one word, and the loop for them alone has no inner one.
            for (&word, &rule) in batch.words.iter().zip(&batch.rules) {
                sorted[owner(&[word], peers)].push(&[word], rule);
            }
        } else {
            batch.records().for_each(|(record, rule)| sorted[owner(&record[..words], peers)].push(record, rule));
        }
        sorted
    }
}

#[inline]
fn owner(state: &[u64], peers: usize) -> usize {
    let mix = |hash: u64, word: &u64| {
        let product = u128::from(hash ^ word) * 0xd6e8_feb8_6659_fd93;
        product as u64 ^ (product >> 64) as u64
    };
    ((u128::from(state.iter().fold(0, mix).wrapping_mul(0xff51_afd7_ed55_8ccd)) * peers as u128) >> 64) as usize
}
