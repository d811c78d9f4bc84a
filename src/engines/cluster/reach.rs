//! Forward and backward closures across processes, in a space that is complete. Marks spread as the
//! search did. A plain net fires backwards; any other keeps each edge where it arrives.

use std::sync::OnceLock;

use bitvec::vec::BitVec;
use rayon::prelude::*;

use super::Stop;
use super::batch::Batch;
use super::expanders::Expanders;
use super::link::Topic;
use super::part::Part;
use super::router::Router;
use crate::budget::{Lease, Limit};
use crate::model::{Query, TransitionId};
use crate::net::packed::{Firing, Predicate, Program, Witness};
use crate::net::{Path, RuleId};
use crate::search::Pick;
use crate::simd::lanes;
use crate::space::liveness::{Liveness, RootCover};

/// The edges into the states of this process.
pub struct Parents<'p> {
    /// Sorted: the target's slot, the rule, and the number of the source.
    edges: Vec<(usize, u32, u32)>,
    sources: Vec<u64>,
    words: usize,
    _lease: Lease<'p>,
}

impl Parents<'_> {
    pub fn of(&self, slot: usize) -> impl Iterator<Item = (&[u64], RuleId)> {
        let first = self.edges.partition_point(|edge| edge.0 < slot);
        let own = self.edges[first..].iter().take_while(move |edge| edge.0 == slot);
        own.map(|&(_, rule, source)| {
            (&self.sources[source as usize * self.words..][..self.words], RuleId::new(rule as usize))
        })
    }
}

pub struct Reach<'r, 'p> {
    pub part: &'r Part<'p>,
    parents: OnceLock<Parents<'p>>,
}

/// By slot.
type Marks = BitVec<u64>;

impl<'r, 'p> Reach<'r, 'p> {
    pub fn new(part: &'r Part<'p>) -> Self {
        Self { part, parents: OnceLock::new() }
    }

    pub(super) fn parents(&self) -> Result<&Parents<'p>, Stop> {
        if let Some(parents) = self.parents.get() {
            return Ok(parents);
        }
        let (part, router, words) = (self.part, self.part.router, self.part.router.program.layout.width.words());
        let expanders = Expanders::new(router.program, router.explorer, |firing| firing);
        let pairs = |batch: &Batch| {
            let mut made = Batch::default();
            expanders.expand(batch, 0, |_, block, successors| {
                for index in 0..successors.len() {
                    let pair = [successors.state(index), &block.state(successors.lane(index))].concat();
                    made.push(&pair, successors.rule(index) as u32);
                }
            })?;
            Ok(made)
        };
        let (mut edges, mut sources, lease) = (Vec::new(), Vec::new(), router.explorer.budget.empty_lease());
        let mut keep = |batch: Batch| {
            let targets: Vec<u64> = batch.records().flat_map(|(pair, _)| &pair[..words]).copied().collect();
            u32::try_from(edges.len() + batch.rules.len()).map_err(|_| Limit::Memory)?;
            // A vector that grows is there twice, for a moment.
            lease.grow(2 * (batch.rules.len() * (16 + 8 * words)) as u64)?;
            let (first, slots) = (edges.len() as u32, part.slots(&targets));
            edges.extend(slots.into_iter().map(|(index, slot)| (slot, batch.rules[index as usize], first + index)));
            sources.extend(batch.records().flat_map(|(pair, _)| &pair[words..]));
            Ok(())
        };
        for level in &part.levels {
            router.spread(level, pairs, |arrived| arrived.into_iter().try_for_each(&mut keep))?;
        }
        edges.par_sort_unstable();
        Ok(self.parents.get_or_init(|| Parents { edges, sources, words, _lease: lease }))
    }

    /// The states of this process that satisfy the query.
    pub(super) fn matching(&self, query: &Query) -> Result<Vec<Batch>, Stop> {
        let router = self.part.router;
        let predicate = Predicate::new(query, router.explorer.net, router.program.layout);
        let expanders = Expanders::new(router.program, router.explorer, Firing::silent);
        let select = |batch: &Batch| {
            let mut found = Batch::default();
            expanders.expand(batch, 0, |firing, block, _| {
                lanes(firing.select(&predicate, block)).for_each(|lane| found.push(&block.state(lane), Batch::NO_RULE))
            })?;
            router.explorer.budget.check().map(|()| found)
        };
        let found: Result<Vec<Batch>, Limit> = self.part.levels.par_iter().flatten().map(select).collect();
        let mut states = Vec::new();
        router.link.together(Topic::Matched, found)?.iter().for_each(|batch| batch.add_to(&mut states));
        Ok(states)
    }

    /// Marks all that `step` leads to from the seeds, or stops when a level was `enough`.
    fn closure(
        &self,
        marks: &mut Marks,
        seeds: &[Batch],
        step: impl Fn(&Batch) -> Result<Batch, Limit> + Sync,
        mut enough: impl FnMut() -> Result<bool, Stop>,
    ) -> Result<(), Stop> {
        let (part, router) = (self.part, self.part.router);
        let mut lease = router.explorer.budget.empty_lease();
        let mut mark = |arrived: Vec<Batch>, next: &mut Vec<Batch>| {
            let slots: Vec<_> = arrived.par_iter().map(|batch| part.slots(&batch.words)).collect();
            for (batch, mut found) in arrived.iter().zip(slots) {
                found.retain(|&(_, slot)| !marks.replace(slot, true));
                batch.pick(found.into_iter().map(|(index, _)| index)).add_to(next);
            }
            lease.set(marks.len() as u64 / 4 + 2 * next.len() as u64 * next.first().map_or(0, Batch::bytes));
            Ok(())
        };
        let mut level = Vec::new();
        router.spread(seeds, |seeds| Ok(seeds.clone()), |arrived| mark(arrived, &mut level))?;
        while router.link.gather(Topic::Frontier, level.is_empty())?.contains(&false) {
            let mut next = Vec::new();
            router.spread(&level, &step, |arrived| mark(arrived, &mut next))?;
            level = if enough()? { Vec::new() } else { next };
        }
        Ok(())
    }

    fn mark_ancestors(&self, marks: &mut Marks, seeds: &[Batch]) -> Result<(), Stop> {
        let (router, never) = (self.part.router, || Ok(false));
        if router.explorer.net.is_plain() {
            let backward = Program::backward(router.explorer.net, router.program.layout);
            let expanders = Expanders::new(&backward, router.explorer, Firing::skipping);
            return self.closure(marks, seeds, |batch| expanders.successors(batch, 0), never);
        }
        let parents = self.parents()?;
        let step = |batch: &Batch| {
            let slots = self.part.slots(&batch.words);
            let sources = slots.iter().flat_map(|&(_, slot)| parents.of(slot)).flat_map(|(source, _)| source);
            Ok(Batch::of(sources.copied().collect(), router.program.layout.width))
        };
        self.closure(marks, seeds, step, never)
    }

    fn no_marks(&self) -> Marks {
        Marks::repeat(false, self.part.visited.slots())
    }

    /// A path to a state from which none of the targets can be reached.
    pub(super) fn cut_off_from(&self, targets: &[Batch]) -> Result<Option<Path>, Stop> {
        let mut marks = self.no_marks();
        self.mark_ancestors(&mut marks, targets)?;
        self.part.find(Pick::Nearest, |_, slot| !marks[slot])?.map(|witness| self.part.path_to(&witness)).transpose()
    }

    /// A path after which some transitions never fire again.
    pub(super) fn lost_transitions(&self) -> Result<Option<(Path, Vec<TransitionId>)>, Stop> {
        let mut cover = SharedCover { reach: self, marks: self.no_marks() };
        let Liveness::Lost(root, lost) = cover.liveness(usize::MAX)? else { return Ok(None) };
        Ok(Some((self.part.path_to(&root)?, lost)))
    }

    fn seed(&self, root: &Witness) -> [Batch; 1] {
        [Batch::of(root.state.clone(), self.part.router.program.layout.width)]
    }
}

struct SharedCover<'c, 'r, 'p> {
    reach: &'c Reach<'r, 'p>,
    marks: Marks,
}

impl RootCover for SharedCover<'_, '_, '_> {
    type Root = Witness;
    type Error = Stop;

    fn farthest_unmarked(&self) -> Result<Option<Witness>, Stop> {
        self.reach.part.find(Pick::Farthest, |_, slot| !self.marks[slot])
    }

    fn unfired_from(&self, root: &Witness) -> Result<Vec<TransitionId>, Stop> {
        let (Router { link, explorer, program, .. }, mut lost) = (self.reach.part.router, Vec::new());
        let expanders = Expanders::new(program, explorer, Firing::skipping);
        let have_all_fired = || {
            lost = explorer.net.unfired(&expanders.observations()).collect();
            for unfired in link.gather(Topic::Unfired, lost.clone())? {
                lost.retain(|id| unfired.binary_search(id).is_ok());
            }
            Ok(lost.is_empty())
        };
        let step = |batch: &Batch| expanders.successors(batch, 0);
        self.reach.closure(&mut self.reach.no_marks(), &self.reach.seed(root), step, have_all_fired)?;
        Ok(lost)
    }

    fn mark_ancestors(&mut self, root: &Witness) -> Result<(), Stop> {
        self.reach.mark_ancestors(&mut self.marks, &self.reach.seed(root))
    }
}
