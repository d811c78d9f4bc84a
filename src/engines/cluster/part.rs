//! The states that this process owns, level by level, and the ways to any state of any process.

use rayon::prelude::*;

use super::Stop;
use super::batch::Batch;
use super::expanders::Expanders;
use super::link::Topic;
use super::router::Router;
use crate::budget::{Lease, Limit};
use crate::net::Path;
use crate::net::packed::Witness;
use crate::search::{Probes, Visited};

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

    /// Of the states that the processes offer, the one with the least key.
    pub(super) fn elect(&self, own: Option<Witness>, key: fn(usize) -> isize) -> Result<Option<Witness>, Stop> {
        let offers = self
            .router
            .link
            .gather(Topic::Witness, own.map(|witness| (witness.depth, self.router.public(&witness.state))))?;
        let best = offers.into_iter().flatten().min_by_key(|offer| key(offer.0));
        Ok(best.map(|(depth, state)| Witness { state: self.router.local(state), depth }))
    }

    /// A shortest one. Each process looks for a parent among its own states of the level above.
    pub(super) fn path_to(&self, witness: &Witness) -> Result<Path, Stop> {
        let (router, mut state, mut hops) = (self.router, witness.state.clone(), Vec::new());
        let expanders = Expanders::new(router.program, router.explorer, |firing| firing);
        for level in self.levels[..witness.depth].iter().rev() {
            let parent_in = |batch: &Batch| {
                let mut parent = None;
                let expanded = expanders.expand(batch, 0, |_, block, successors| {
                    if let Some(index) = (0..successors.len()).find(|&index| successors.state(index).iter().eq(&state))
                    {
                        parent.get_or_insert_with(|| {
                            (router.public(&block.state(successors.lane(index))), successors.rule(index))
                        });
                    }
                });
                expanded.ok().and(parent)
            };
            let parents = router.link.gather(Topic::Parent, level.par_iter().find_map_first(parent_in))?;
            let (parent, rule) =
                parents.into_iter().flatten().next().expect("every state has a parent in the level above");
            hops.push(router.program.layout.hop_to(router.explorer.net, rule, &state));
            state = router.local(parent);
        }
        hops.reverse();
        Ok(Path { start: router.program.layout.unpack(&state), hops, schedule: None })
    }
}
