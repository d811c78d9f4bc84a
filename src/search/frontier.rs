//! The frontier of a breadth-first search: one level of states on its way to becoming the next,
//! shared out by work stealing. Enumeration and closures both run on it, each with its own sieve.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use crossbeam::utils::CachePadded;
use rayon::prelude::*;

use super::block::{Block, Expander, NO_RULE, Successors, Width};
use super::page::Page;
use super::probes::Probes;
use crate::budget::{Budget, Limit};
use crate::simd::LANES;

/// Successors to gather before probing, so that the memory system has a long run to work ahead on.
const BATCH: usize = 1024;

/// Decides which successors go on to the next level, and lists them in [`Probes::fresh`].
pub trait Sieve: Sync {
    fn sift(&self, states: &[u64], probes: &mut Probes);
}

/// Some states, each with the rule that reached it.
struct WorkUnit {
    states: Page,
    last_rules: Vec<u16>,
}

struct FrontierWorker<E> {
    expander: E,
    block: Block,
    successors: Successors,
    probes: Probes,
    next: Vec<WorkUnit>,
    /// Saves an allocation for each level of a long chain.
    spare: Option<WorkUnit>,
    refused: Vec<u64>,
    admitted: u64,
    stopped: Option<Limit>,
}

pub struct Frontier<'a, E> {
    width: Width,
    page: usize,
    new_expander: &'a (dyn Fn() -> E + Sync),
    /// Each thread locks only its own, so none ever waits.
    workers: Vec<CachePadded<Mutex<FrontierWorker<E>>>>,
    level: Vec<Option<WorkUnit>>,
    pub depth: usize,
}

impl<'a, E: Expander> Frontier<'a, E> {
    pub fn new(width: Width, page: usize, new_expander: &'a (dyn Fn() -> E + Sync)) -> Self {
        let mut frontier = Self { width, page, new_expander, workers: Vec::new(), level: Vec::new(), depth: 0 };
        frontier.add_workers(1);
        frontier
    }

    fn add_workers(&mut self, count: usize) {
        while self.workers.len() < count {
            self.workers.push(CachePadded::new(Mutex::new(FrontierWorker {
                expander: (self.new_expander)(),
                block: Block::new(self.width),
                successors: Successors::new(self.width),
                probes: Probes::default(),
                next: Vec::new(),
                spare: None,
                refused: Vec::new(),
                admitted: 0,
                stopped: None,
            })));
        }
    }

    fn workers(&mut self) -> impl Iterator<Item = &mut FrontierWorker<E>> {
        self.workers.iter_mut().map(unlocked)
    }

    pub fn expanders(&mut self) -> impl Iterator<Item = &mut E> {
        self.workers().map(|worker| &mut worker.expander)
    }

    /// Offers states for the next level, and returns how many the sieve let through.
    pub fn offer(&mut self, states: &[u64], sieve: &impl Sieve) -> u64 {
        let (width, page, worker) = (self.width, self.page, unlocked(&mut self.workers[0]));
        states.chunks_exact(width.words()).for_each(|state| worker.successors.push(state, NO_RULE.into()));
        worker.flush(sieve, width, page);
        std::mem::take(&mut worker.admitted)
    }

    /// The states that the sieve had no room for.
    pub fn take_refused(&mut self) -> Vec<u64> {
        self.workers().flat_map(|worker| std::mem::take(&mut worker.refused)).collect()
    }

    /// Makes the states gathered so far the current level.
    pub fn next_level(&mut self) {
        self.level.clear();
        for worker in &mut self.workers {
            self.level.extend(unlocked(worker).next.drain(..).map(Some));
        }
    }

    pub fn pages(&self) -> impl Iterator<Item = &Page> {
        self.level.iter().flatten().map(|unit| &unit.states)
    }

    pub fn is_empty(&self) -> bool {
        self.level.is_empty()
    }

    /// The memory held by the states of this level and the next.
    pub fn bytes(&mut self) -> u64 {
        let units = self.level.len() + self.workers().map(|worker| worker.next.len()).sum::<usize>();
        units as u64 * self.page as u64 * self.bytes_per_state()
    }

    pub fn bytes_per_state(&self) -> u64 {
        // An eighth more for what the allocator rounds up.
        (self.width.bytes() + size_of::<u16>()) as u64 * 9 / 8 + 1
    }

    /// Expands the level until it is empty, or about `room` states were admitted, and adds those to
    /// `admitted`. Each thread gets a share of the room in advance, so they count nothing together.
    pub fn expand(
        &mut self,
        sieve: &impl Sieve,
        room: u64,
        parallel: bool,
        budget: &Budget,
        admitted: &mut u64,
    ) -> Result<(), Limit> {
        // A narrow level is done sooner than another thread could join in.
        let is_narrow =
            self.level.len() <= self.workers.len() && self.pages().map(Page::len).sum::<usize>() <= self.page;
        let threads = if parallel && !is_narrow { rayon::current_num_threads() } else { 1 };
        self.add_workers(threads);
        let (width, page, depth, share) = (self.width, self.page, self.depth, room.div_ceil(threads as u64));
        let paused = AtomicBool::new(false);
        let work = |worker: &mut FrontierWorker<E>, slot: &mut Option<WorkUnit>| {
            if let Some(unit) = slot.take_if(|_| !paused.load(Relaxed)) {
                worker.block.depth = depth;
                worker.stopped = worker.expand(unit, sieve, width, page).and_then(|()| budget.check()).err();
                if worker.stopped.is_some() || worker.admitted >= share || !worker.refused.is_empty() {
                    paused.store(true, Relaxed);
                }
            }
        };
        if threads == 1 {
            let worker = unlocked(&mut self.workers[0]);
            self.level.iter_mut().for_each(|slot| work(worker, slot));
        } else {
            self.level.par_iter_mut().with_max_len(2).for_each(|slot| {
                let worker = &self.workers[rayon::current_thread_index().unwrap_or(0) % threads];
                work(&mut worker.lock().unwrap_or_else(PoisonError::into_inner), slot);
            });
        }
        self.level.retain(Option::is_some);
        *admitted += self.workers().map(|worker| std::mem::take(&mut worker.admitted)).sum::<u64>();
        self.workers().find_map(|worker| worker.stopped).map_or(Ok(()), Err)
    }
}

fn unlocked<T>(worker: &mut CachePadded<Mutex<T>>) -> &mut T {
    worker.get_mut().unwrap_or_else(PoisonError::into_inner)
}

impl<E: Expander> FrontierWorker<E> {
    fn expand(&mut self, mut unit: WorkUnit, sieve: &impl Sieve, width: Width, page: usize) -> Result<(), Limit> {
        for from in (0..unit.states.len()).step_by(LANES) {
            unit.states.load(from, LANES, &mut self.block);
            self.block.last_rules[..self.block.len].copy_from_slice(&unit.last_rules[from..][..self.block.len]);
            self.expander.expand(&self.block, &mut self.successors)?;
            if self.successors.len() >= BATCH {
                self.flush(sieve, width, page);
            }
        }
        unit.states.clear();
        unit.last_rules.clear();
        self.spare = Some(unit);
        self.flush(sieve, width, page);
        Ok(())
    }

    fn flush(&mut self, sieve: &impl Sieve, width: Width, page: usize) {
        let successors = &self.successors;
        sieve.sift(successors.words(), &mut self.probes);
        self.admitted += self.probes.fresh.len() as u64;
        self.refused.extend(self.probes.refused.iter().flat_map(|&index| successors.state(index as usize)));
        let mut fresh = &self.probes.fresh[..];
        while !fresh.is_empty() {
            let mut unit =
                self.next.pop_if(|unit| unit.states.len() < page).or_else(|| self.spare.take()).unwrap_or_else(|| {
                    let capacity = if self.next.is_empty() { 0 } else { page };
                    WorkUnit { states: Page::with_capacity(width, capacity), last_rules: Vec::with_capacity(capacity) }
                });
            let (now, later) = fresh.split_at(fresh.len().min(page - unit.states.len()));
            unit.states.extend(now.iter().map(|&index| successors.state(index as usize)));
            unit.last_rules.extend(now.iter().map(|&index| successors.rule(index as usize).min(NO_RULE.into()) as u16));
            self.next.push(unit);
            fresh = later;
        }
        self.successors.clear();
    }
}
