//! The states that this process owns, level by level, and the ways to any state of any process.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::Stop;
use super::batch::Batch;
use super::expanders::Expanders;
use super::link::Topic;
use super::router::Router;
use crate::budget::{Lease, Limit};
use crate::net::Path;
use crate::net::packed::Witness;
use crate::search::{Pick, Probes, Visited};
use crate::space::paths::{parent_in, trace_back};

pub struct Part<'p> {
    pub router: Router<'p>,
    pub visited: Visited<'p>,
    pub levels: Vec<Vec<Batch>>,
    pub states: u64,
    /// The bytes of the levels.
    stored: u64,
    lease: Lease<'p>,
}

impl<'p> Part<'p> {
    pub fn new(router: Router<'p>) -> Result<Self, Limit> {
        let (layout, explorer) = (router.program.layout, router.explorer);
        let visited = Visited::new(layout.width, layout.codec.clone(), explorer.tuning.instructions, explorer.budget)?;
        Ok(Self { router, visited, levels: Vec::new(), states: 0, stored: 0, lease: explorer.budget.empty_lease() })
    }

    /// Adds to `next` the states that are new.
    pub fn admit(&mut self, mut arrived: Vec<Batch>, next: &mut Vec<Batch>) -> Result<(), Limit> {
        self.visited.check_whole()?;
        let (mut was_refused, tuning) = (false, self.router.explorer.tuning);
        while !arrived.is_empty() {
            let likely = arrived.iter().map(|batch| batch.rules.len() as u64).sum::<u64>() / 2;
            while std::mem::take(&mut was_refused) || self.states + likely > self.visited.capacity() {
                self.visited.grow(&tuning)?;
            }
            let insert = |probes: &mut Probes, batch: &Batch| {
                self.visited.insert_all(&batch.words, probes);
                (batch.pick(probes.fresh.iter().copied()), batch.pick(probes.refused.iter().copied()))
            };
            let (fresh, refused): (Vec<Batch>, Vec<Batch>) =
                arrived.par_iter().map_init(Probes::default, insert).unzip();
            self.states += fresh.iter().map(|batch| batch.rules.len() as u64).sum::<u64>();
            self.lease.charge(fresh.iter().map(Batch::bytes).sum());
            fresh.iter().for_each(|batch| batch.add_to(next));
            (arrived, was_refused) = (refused.into_iter().filter(|batch| !batch.rules.is_empty()).collect(), true);
        }
        Ok(())
    }

    /// Keeps a level that was expanded, for traces and for the analyses. `next` is counted too.
    pub fn store(&mut self, mut level: Vec<Batch>, next: &[Batch]) {
        level.iter_mut().for_each(|batch| batch.rules = Vec::new());
        self.levels.push(level);
        let bytes = |level: &[Batch]| level.iter().map(Batch::bytes).sum::<u64>();
        self.stored += bytes(&self.levels[self.levels.len() - 1]);
        self.lease.set(self.stored + bytes(next));
    }

    /// The number of each state's slot, with the state's index.
    pub fn slots(&self, states: &[u64]) -> Vec<(u32, usize)> {
        let mut probes = Probes::default();
        self.visited.find_all(states, &mut probes);
        probes.found
    }

    /// The states of a batch that this process owns, each with its slot.
    pub fn owned<'b>(&self, batch: &'b Batch) -> impl Iterator<Item = (&'b [u64], usize)> + use<'b> {
        let words = self.router.program.layout.width.words();
        let slots = self.slots(&batch.words).into_iter();
        slots.map(move |(index, slot)| (&batch.words[index as usize * words..][..words], slot))
    }

    /// A state of any process that is wanted, given its slot.
    pub(super) fn find(
        &self,
        pick: Pick,
        is_wanted: impl Fn(&[u64], usize) -> bool + Sync,
    ) -> Result<Option<Witness>, Stop> {
        let in_batch = |batch| self.owned(batch).find(|&(state, slot)| is_wanted(state, slot));
        let own = pick.find_map(self.levels.iter().enumerate(), |(depth, level)| {
            Some((depth, self.router.public(level.par_iter().find_map_first(in_batch)?.0)))
        });
        let offers = self.router.link.gather(Topic::Witness, own)?.into_iter().flatten();
        let best = match pick {
            Pick::Nearest => offers.min_by_key(|offer| offer.0),
            Pick::Farthest => offers.min_by_key(|offer| Reverse(offer.0)),
        };
        Ok(best.map(|(depth, state)| Witness { state: self.router.local(state), depth }))
    }

    /// A shortest one. Each process looks for a parent among its own states of the level above.
    pub(super) fn path_to(&self, witness: &Witness) -> Result<Path, Stop> {
        let (router, mut levels) = (self.router, self.levels[..witness.depth].iter());
        let expanders = Expanders::new(router.program, router.explorer, |firing| firing);
        trace_back(router.program, &mut witness.state.clone(), |state| {
            let Some(level) = levels.next_back() else { return Ok(None) };
            let in_batch = |batch: &Batch| {
                let mut parent = None;
                let expanded = expanders.expand(batch, 0, |_, block, successors| {
                    parent = parent.take().or_else(|| parent_in(block, successors, state));
                });
                expanded.ok().and(parent).map(|(parent, rule)| (router.public(&parent), rule))
            };
            let found = router.link.first(Topic::Parent, level.par_iter().find_map_first(in_batch))?;
            let (parent, rule) = found.expect("every state has a parent in the level above");
            Ok(Some((router.local(parent), rule)))
        })
    }
}
