//! Fires every rule on a block of packed states.
//!
//! Each test yields a mask with one bit for each state, so a rule is enabled on 64 states by a few
//! ANDs, and the edges are counted without being visited.

use super::gauges::Readings;
use super::observations::{Observations, Observer, Witness};
use super::predicate::{Activity, Predicate};
use super::program::{PackedRule, Program};
use super::stubborn::{StubbornFilter, StubbornSets};
use crate::budget::{Budget, Limit, checkpoint};
use crate::net::cache::{Cache, Key};
use crate::net::{CounterId, RuleId};
use crate::search::{Block, Expander, Successors};
use crate::simd::{ByteRange, Bytes, InstructionSet, LANES, Simd, lanes, vectorised};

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
    readings: Readings,
    /// By test, the lanes that pass it.
    passed: Vec<u64>,
    /// A bit for each rule whose guards hold in some lane.
    listed: Vec<u64>,
    /// Which rules of one group of 64 each state skips, eight a plane, and the number of that group.
    asleep: ([Bytes; 8], usize),
    /// Which heaps the last step into each state has added to.
    raised: [Bytes; 8],
    /// For each group of rules with the same effect, the lanes in which one has fired.
    covered: Vec<u64>,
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
            readings: Readings::default(),
            passed: program.readiness.blank_results(),
            listed: vec![0; program.rules.len().div_ceil(64)],
            asleep: ([Bytes::ZERO; 8], usize::MAX),
            raised: [Bytes::ZERO; 8],
            covered: vec![0; program.sleep.twin_groups],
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
        let (ready, listed) = (&mut self.activity.fires[..], &mut self.listed[..]);
        if block.len == 1 {
            program.readiness.evaluate_first(block, ready, listed)
        } else {
            self.readings.take(simd, &program.gauges, block);
            if let Some(word) = program.sleep.word_of_heaps().filter(|_| self.output == Output::Skipping) {
                simd.split(&program.sleep.gather(word, block), &mut self.raised);
            }
            program.readiness.evaluate(simd, (block, &self.readings), &mut self.passed, ready, listed)
        }
        let (all, mut active) = (block.lanes(), 0);
        (self.activity.open, self.asleep.1) = (0, usize::MAX);
        self.covered.fill(0);
        for group in 0..self.listed.len() {
            let (mut fired, mut edges) = (self.listed[group], 0);
            for id in lanes(self.listed[group]).map(|bit| 64 * group + bit) {
                let (rule, mut fires) = (&program.rules[id], self.activity.fires[id]);
                if rule.key.is_some() || !rule.fits.is_empty() {
                    fires = self.fire_with_care(simd, id, rule, fires, block, successors)?;
                    self.activity.fires[id] = fires;
                    fired ^= u64::from(fires == 0) << (id % 64);
                } else {
                    edges += u64::from(fires.count_ones());
                    self.fire(simd, id, rule, fires, block, successors);
                }
                active |= fires;
            }
            self.observations.edges += edges;
            self.observations.fired.as_raw_mut_slice()[group] |= fired;
        }
        self.activity.ending = all & !active & !self.activity.open;
        self.observations.endings += u64::from(self.activity.ending.count_ones());
        if self.activity.ending != 0 {
            self.observations.nearest_ending.get_or_insert(block.depth);
        }
        if let Some(observer) = &mut self.observer {
            observer.observe(simd, self.instructions, (block, &self.readings), &self.activity, &mut self.observations);
        }
        Ok(())
    }

    /// For a rule that only adds constants.
    #[inline(always)]
    fn fire(&mut self, simd: impl Simd, id: usize, rule: &PackedRule, fires: u64, block: &Block, out: &mut Successors) {
        let mut wanted = if self.output == Output::Unwanted { 0 } else { fires };
        if let (Some(group), Output::Skipping) = (rule.twins, self.output) {
            wanted &= !self.covered[group as usize];
            self.covered[group as usize] |= fires;
        }
        wanted &= self.awake(simd, id, block);
        if wanted != 0 {
            emit(id, &rule.delta, wanted, block, out);
        }
    }

    /// For a rule that computes, or may overflow a field. Returns the lanes in which it had an outcome.
    #[inline(always)]
    fn fire_with_care(
        &mut self,
        simd: impl Simd,
        id: usize,
        rule: &PackedRule,
        ready: u64,
        block: &Block,
        out: &mut Successors,
    ) -> Result<u64, Limit> {
        let mut fires = ready;
        self.observations.tried.as_raw_mut_slice()[id / 64] |= u64::from(rule.key.is_some()) << (id % 64);
        match &rule.key {
            Some(key) if key.is_narrow() => fires = self.look_up(simd, id, key, ready, block, out)?,
            Some(key) => fires = self.compute(simd, id, key, ready, block, out)?,
            None => self.observations.edges += u64::from(ready.count_ones()),
        }
        for &(test, counter) in &rule.fits {
            let fits = if block.len == 1 {
                self.program.readiness.passes_first(test, block).into()
            } else {
                self.passed[test as usize]
            };
            if fires & !fits != 0 && !self.program.is_backward {
                return Err(self.overflow(id, counter, None, block, fires & !fits));
            }
            // A predecessor that does not fit was never visited.
            fires &= fits;
        }
        if rule.key.is_none() {
            self.fire(simd, id, rule, fires, block, out);
        }
        Ok(fires)
    }

    /// The lanes whose successors by this rule are wanted.
    #[inline(always)]
    fn awake(&mut self, simd: impl Simd, id: usize, block: &Block) -> u64 {
        let rule = &self.program.rules[id];
        if self.output != Output::Skipping || !rule.sleeps || block.len == 1 {
            return u64::MAX;
        }
        if std::mem::replace(&mut self.asleep.1, id / 64) != id / 64 {
            simd.split(&self.program.sleep.gather(id / 64, block), &mut self.asleep.0);
        }
        let mut awake = without_bit(simd, &self.asleep.0, id % 64);
        for &(heap, test) in &rule.surpluses {
            awake |= !(without_bit(simd, &self.raised, heap) | self.passed[test as usize]);
        }
        awake
    }

    /// The ready lanes that agree with the first of them on all that a rule reads. One look-up serves them all.
    #[inline(always)]
    fn like_first(&self, simd: impl Simd, key: &Key, ready: u64, block: &Block) -> u64 {
        if block.len == 1 {
            ready
        } else {
            ready & self.readings.like(simd, ready.trailing_zeros() as usize, &key.bytes)
        }
    }

    /// A rule over few values is a table, which fills as its rows are needed.
    #[inline(always)]
    fn look_up(
        &mut self,
        simd: impl Simd,
        id: usize,
        key: &Key,
        mut ready: u64,
        block: &Block,
        out: &mut Successors,
    ) -> Result<u64, Limit> {
        let (mut fires, awake) = (0, self.awake(simd, id, block));
        while ready != 0 {
            let (group, first) = (self.like_first(simd, key, ready, block), ready.trailing_zeros() as usize);
            let index = key.index(simd, block, first);
            let mut found = self.cache.look_up(id, index);
            if found.is_none() {
                found = self.work_out(id, &key.mask, block, first)?;
                found.inspect(|&at| self.cache.tabulate(id, index, at, &self.program.net.data().lease));
            }
            fires |= self.follow(id, found, group, awake, block, out);
            ready &= !group;
        }
        Ok(fires)
    }

    /// The cache of a rule over many values is large, so its entries are fetched ahead.
    #[inline(always)]
    fn compute(
        &mut self,
        simd: impl Simd,
        id: usize,
        key: &Key,
        mut ready: u64,
        block: &Block,
        out: &mut Successors,
    ) -> Result<u64, Limit> {
        let (mut fires, awake, mask) = (0, self.awake(simd, id, block), &key.mask[..]);
        let (mut hashes, mut groups, mut count) = ([0; LANES], [0; LANES], 0);
        while ready != 0 {
            groups[count] = self.like_first(simd, key, ready, block);
            hashes[count] = self.cache.announce(id, mask, block, ready.trailing_zeros() as usize);
            ready &= !groups[count];
            count += 1;
        }
        hashes[..count].iter().for_each(|&hash| self.cache.fetch_entry(hash));
        for (&hash, &group) in hashes.iter().zip(&groups).take(count) {
            let first = group.trailing_zeros() as usize;
            let mut found = self.cache.find(hash, id, mask, block, first);
            if found.is_none() {
                found = self.work_out(id, mask, block, first)?;
            }
            fires |= self.follow(id, found, group, awake, block, out);
        }
        Ok(fires)
    }

    /// Gives a group of lanes the outcomes that are cached at `found`. Returns the group, unless there are none.
    #[inline(always)]
    fn follow(
        &mut self,
        id: usize,
        found: Option<usize>,
        group: u64,
        awake: u64,
        block: &Block,
        out: &mut Successors,
    ) -> u64 {
        let Some(deltas) = found.map(|at| self.cache.outcomes(at)) else {
            self.activity.open |= group;
            return 0;
        };
        let outcomes = if block.columns.len() == 1 { deltas.len() } else { deltas.len() / block.columns.len() };
        self.observations.edges += outcomes as u64 * u64::from(group.count_ones());
        if outcomes == 0 {
            return 0;
        }
        for lane in lanes(group & awake) {
            emit_outcomes(id, deltas, outcomes, lane, block, out);
        }
        group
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

#[inline(always)]
fn emit_outcomes(id: usize, deltas: &[u64], count: usize, lane: usize, block: &Block, out: &mut Successors) {
    let (words, origins) = out.spare(count);
    if let [column] = &block.columns[..] {
        for ((word, origin), delta) in words.iter_mut().zip(origins).zip(deltas) {
            (*word, *origin) = (column.0[lane].wrapping_add(*delta), Successors::origin(id, lane));
        }
    } else {
        let width = block.columns.len();
        for (outcome, origin) in origins.iter_mut().enumerate() {
            *origin = Successors::origin(id, lane);
            for (at, column) in (outcome * width..).zip(&block.columns) {
                words[at] = column.0[lane].wrapping_add(deltas[at]);
            }
        }
    }
    out.keep(count);
}

/// The lanes in whose word this bit is not set.
#[inline(always)]
fn without_bit(simd: impl Simd, planes: &[Bytes; 8], bit: usize) -> u64 {
    simd.select_bytes(&planes[bit / 8 % 8], ByteRange { mask: 1 << (bit % 8), low: 0, span: 0 })
}
