//! Fires every rule on a block of packed states.
//!
//! Each test yields a mask with one bit for each state, so a rule is enabled on 64 states by a few
//! ANDs, and the edges are counted without being visited.

use super::observations::{Observations, Observer, Witness};
use super::predicate::{Activity, Predicate};
use super::program::{PackedRule, Program};
use super::stubborn::{StubbornFilter, StubbornSets};
use crate::budget::{Budget, Limit, checkpoint};
use crate::net::cache::Cache;
use crate::net::{CounterId, RuleId};
use crate::search::{Block, Expander, Successors};
use crate::simd::{Column, InstructionSet, Interval, LANES, Simd, lanes, vectorised};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Output {
    Every,
    /// Leaves out successors that a breadth-first search will reach another way.
    Skipping,
    /// The successors are of no interest.
    Unwanted,
}

pub struct Firing<'p> {
    program: &'p Program<'p>,
    instructions: InstructionSet,
    output: Output,
    passed: Vec<u64>,
    /// Which rules of one group of 64 each state skips, and the number of that group.
    asleep: (Column, usize),
    activity: Activity,
    cache: Cache,
    misses: u64,
    budget: &'p Budget,
    observer: Option<Observer<'p>>,
    filter: Option<StubbornFilter<'p>>,
    pub observations: Observations,
}

impl<'p> Firing<'p> {
    /// Gives every successor.
    pub fn new(program: &'p Program<'p>, instructions: InstructionSet, budget: &'p Budget) -> Self {
        Self {
            program,
            instructions,
            output: Output::Every,
            passed: vec![0; program.tests.len()],
            asleep: (Column([0; LANES]), usize::MAX),
            activity: Activity { fires: vec![0; program.rules.len()], ..Activity::default() },
            cache: program.net.caches.take(program.layout.id),
            misses: 0,
            budget,
            observer: None,
            filter: None,
            observations: Observations::new(program.rules.len()),
        }
    }

    pub fn skipping(mut self) -> Self {
        self.output = Output::Skipping;
        self
    }

    /// Gives only the successors in a stubborn set, and then skips none of those.
    pub fn pruned(mut self, stubborn_sets: Option<&'p StubbornSets>) -> Self {
        if let Some(stubborn_sets) = stubborn_sets {
            (self.output, self.filter) = (Output::Every, Some(StubbornFilter::new(self.program, stubborn_sets)));
        }
        self
    }

    pub fn silent(mut self) -> Self {
        self.output = Output::Unwanted;
        self
    }

    pub fn observing(mut self, watches: &'p [(Predicate, usize)]) -> Self {
        self.observer = Some(Observer::new(self.program, watches, &mut self.observations));
        self
    }

    /// Has the observer also find the most tokens in any one state.
    pub fn tracking_total(mut self, is_wanted: bool) -> Self {
        if is_wanted && let Some(observer) = &mut self.observer {
            observer.track_total();
        }
        self
    }

    /// The lanes of the block that was just expanded which satisfy the predicate.
    pub fn select(&self, predicate: &Predicate, block: &Block) -> u64 {
        predicate.select(block.lanes(), block, &self.activity, self.program, self.instructions)
    }

    #[inline(always)]
    fn fire_all(&mut self, simd: impl Simd, block: &Block, successors: &mut Successors) -> Result<(), Limit> {
        let program = self.program;
        // For a lone state it is cheaper to stop at each rule's first failing test.
        let is_lone = block.len == 1;
        if !is_lone {
            for (passed, test) in self.passed.iter_mut().zip(&program.tests) {
                *passed = test.select(simd, block);
            }
        }
        let (all, mut active) = (block.lanes(), 0);
        (self.activity.open, self.asleep.1) = (0, usize::MAX);
        for (id, rule) in program.rules.iter().enumerate() {
            let guards = &program.guards[rule.guards.clone()];
            let mut fires = if is_lone {
                u64::from(guards.iter().all(|&test| program.tests[test as usize].passes_first(block)))
            } else {
                guards.iter().fold(all, |fires, &test| fires & self.passed[test as usize])
            };
            if fires != 0 {
                fires = self.fire(simd, id, rule, fires, block, successors)?;
                active |= fires;
            }
            self.activity.fires[id] = fires;
        }
        self.activity.ending = all & !active & !self.activity.open;
        self.observations.endings += u64::from(self.activity.ending.count_ones());
        if self.activity.ending != 0 {
            self.observations.nearest_ending.get_or_insert(block.depth);
        }
        if let Some(observer) = &mut self.observer {
            observer.observe(simd, self.instructions, block, &self.activity, &mut self.observations);
        }
        Ok(())
    }

    /// Fires a rule on the lanes that pass its guards, and returns those where it had an outcome.
    #[inline(always)]
    fn fire(
        &mut self,
        simd: impl Simd,
        id: usize,
        rule: &PackedRule,
        ready: u64,
        block: &Block,
        out: &mut Successors,
    ) -> Result<u64, Limit> {
        let mut fires = ready;
        match &rule.key {
            Some(mask) => fires = self.compute(simd, id, mask, ready, block, out)?,
            None => self.observations.edges += u64::from(ready.count_ones()),
        }
        for &(test, counter) in &rule.fits {
            let fits = if block.len == 1 {
                self.program.tests[test as usize].select(simd, block)
            } else {
                self.passed[test as usize]
            };
            if fires & !fits != 0 && !self.program.is_backward {
                return Err(self.overflow(id, counter, None, block, fires & !fits));
            }
            // A predecessor that does not fit was never visited.
            fires &= fits;
        }
        if rule.key.is_none() && self.output != Output::Unwanted {
            emit(id, &rule.delta, fires & self.awake(simd, id, block), block, out);
        }
        self.observations.fired.as_raw_mut_slice()[id / 64] |= u64::from(fires != 0) << (id % 64);
        Ok(fires)
    }

    /// The lanes whose successors by this rule are wanted.
    #[inline(always)]
    fn awake(&mut self, simd: impl Simd, id: usize, block: &Block) -> u64 {
        if self.output != Output::Skipping || !self.program.rules[id].sleeps || block.len == 1 {
            return u64::MAX;
        }
        if std::mem::replace(&mut self.asleep.1, id / 64) != id / 64 {
            self.program.sleep.gather(id / 64, block, &mut self.asleep.0);
        }
        simd.select(&self.asleep.0, &Interval { mask: 1 << (id % 64), low: 0, span: 0 })
    }

    /// Neighbouring states often agree on all that a rule reads, and then one look-up serves them all.
    #[inline(always)]
    fn compute(
        &mut self,
        simd: impl Simd,
        id: usize,
        mask: &[u64],
        mut ready: u64,
        block: &Block,
        out: &mut Successors,
    ) -> Result<u64, Limit> {
        self.observations.tried.as_raw_mut_slice()[id / 64] |= 1 << (id % 64);
        let (mut fires, awake) = (0, self.awake(simd, id, block));
        let mut hashes = [0; LANES];
        let mut groups = [0; LANES];
        let (mut count, mut loners) = (0, 0);
        while ready != 0 {
            let lane = ready.trailing_zeros() as usize;
            let mut group = 1 << lane;
            if loners < 3 {
                group = ready;
                for (column, &mask) in block.columns.iter().zip(mask).filter(|(_, mask)| **mask != 0) {
                    group &= simd.select(column, &Interval { mask, low: column.0[lane] & mask, span: 0 });
                }
                loners = if group.count_ones() < 3 { loners + 1 } else { 0 };
            }
            (hashes[count], groups[count]) = (self.cache.announce(id, mask, block, lane), group);
            count += 1;
            ready &= !group;
        }
        hashes[..count].iter().for_each(|&hash| self.cache.fetch_entry(hash));
        for (&hash, &group) in hashes.iter().zip(&groups).take(count) {
            let first = group.trailing_zeros() as usize;
            let mut found = self.cache.find(hash, id, mask, block, first);
            if found.is_none() {
                found = self.work_out(id, mask, block, first)?;
            }
            let Some(at) = found else {
                self.activity.open |= group;
                continue;
            };
            for delta in self.cache.outcomes(at).chunks_exact(mask.len()) {
                for lane in lanes(group & awake) {
                    let (words, origins) = out.spare(1);
                    for ((word, column), delta) in words.iter_mut().zip(&block.columns).zip(delta) {
                        *word = column.0[lane].wrapping_add(*delta);
                    }
                    origins[0] = Successors::origin(id, lane);
                    out.keep(1);
                }
                self.observations.edges += u64::from(group.count_ones());
                fires |= group;
            }
        }
        Ok(fires)
    }

    /// Caches the rule's outcomes in this lane, unless there is an obstacle.
    #[cold]
    #[inline(never)]
    fn work_out(&mut self, id: usize, mask: &[u64], block: &Block, lane: usize) -> Result<Option<usize>, Limit> {
        let Program { net, layout, .. } = *self.program;
        let state = block.state(lane);
        // XPath can be slow enough that the check after each page would come too late.
        self.misses += 1;
        if self.observer.is_some() && self.misses.is_multiple_of(8) {
            self.budget.check()?;
        }
        let outcomes = match net.outcomes(RuleId::new(id), |counter| layout.value(&state, counter)) {
            Ok(outcomes) => outcomes,
            Err(obstacle) => {
                self.observations.obstacle.get_or_insert(obstacle);
                return Ok(None);
            }
        };
        let mut deltas = vec![0u64; outcomes.len() * mask.len()];
        for (delta, written) in deltas.chunks_exact_mut(mask.len()).zip(&outcomes) {
            self.program.rules[id].delta.iter().for_each(|&(word, change)| delta[word] = change);
            for (&counter, &value) in net.rules[id].writes().iter().zip(written) {
                if value > layout.largest[counter] {
                    return Err(self.overflow(id, counter, Some(value), block, 1 << lane));
                }
                let (word, unit) = layout.unit(counter);
                delta[word] =
                    delta[word].wrapping_add(value.wrapping_sub(layout.value(&state, counter)).wrapping_mul(unit));
            }
        }
        Ok(Some(self.cache.insert(id, mask, block, lane, &deltas, &net.data().lease)))
    }

    #[cold]
    fn overflow(&mut self, id: usize, counter: CounterId, value: Option<u64>, block: &Block, lanes: u64) -> Limit {
        let witness = Witness::new(block, lanes.trailing_zeros() as usize);
        let change = self.program.net.rules[id].change(counter);
        let needed =
            value.unwrap_or_else(|| self.program.layout.value(&witness.state, counter).saturating_add_signed(change));
        self.observations.overflow = Some((counter, needed));
        self.observations.climber = Some(witness);
        Limit::Width
    }
}

impl Drop for Firing<'_> {
    fn drop(&mut self) {
        self.program.net.caches.give_back(std::mem::take(&mut self.cache));
    }
}

impl Expander for Firing<'_> {
    fn expand(&mut self, block: &Block, successors: &mut Successors) -> Result<(), Limit> {
        checkpoint();
        let from = successors.len();
        vectorised!(self.instructions, |simd| self.fire_all(simd, block, successors))?;
        if let Some(filter) = &mut self.filter {
            filter.prune(block, &self.activity.fires, successors, from);
        }
        Ok(())
    }
}

#[inline(always)]
fn emit(id: usize, delta: &[(usize, u64)], fires: u64, block: &Block, out: &mut Successors) {
    let count = fires.count_ones() as usize;
    let (words, origins) = out.spare(count);
    if let [column] = &block.columns[..] {
        let (change, mut left) = (delta.first().map_or(0, |entry| entry.1), fires);
        for (word, origin) in words.iter_mut().zip(origins) {
            let lane = left.trailing_zeros() as usize % LANES;
            (*word, *origin) = (column.0[lane].wrapping_add(change), Successors::origin(id, lane));
            left &= left.wrapping_sub(1);
        }
    } else {
        for ((state, origin), lane) in words.chunks_exact_mut(block.columns.len()).zip(origins).zip(lanes(fires)) {
            state.iter_mut().zip(&block.columns).for_each(|(word, column)| *word = column.0[lane]);
            delta.iter().for_each(|&(word, change)| state[word] = state[word].wrapping_add(change));
            *origin = Successors::origin(id, lane);
        }
    }
    out.keep(count);
}
