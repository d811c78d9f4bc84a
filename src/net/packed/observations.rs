//! What a search notices about the states that it expands.

use bitvec::vec::BitVec;

use super::gauges::{ByteTest, Gauge, Readings};
use super::linear::{Sum, Test};
use super::predicate::{Activity, Predicate};
use super::program::Program;
use crate::dataflow::Obstacle;
use crate::model::TransitionId;
use crate::net::{CounterId, Net, RuleId};
use crate::search::Block;
use crate::simd::{InstructionSet, Simd, lanes};

/// A visited state, with what it takes to find the way to it.
#[derive(Clone, Debug)]
pub struct Witness {
    pub state: Vec<u64>,
    pub depth: usize,
}

impl Witness {
    pub(super) fn new(block: &Block, lane: usize) -> Self {
        Self { state: block.state(lane), depth: block.depth }
    }
}

#[derive(Clone, Default)]
pub struct Sightings {
    /// Exact, unless only one witness was asked for.
    pub count: u64,
    /// The nearest first.
    pub witnesses: Vec<Witness>,
}

#[derive(Clone, Default)]
pub struct Observations {
    pub edges: u64,
    pub endings: u64,
    /// The depth of the first.
    pub nearest_ending: Option<usize>,
    /// By rule.
    pub fired: BitVec<u64>,
    /// By rule: its guards held, whatever came of its computed part.
    pub tried: BitVec<u64>,
    /// By watch.
    pub sightings: Vec<Sightings>,
    /// The largest value of each counter that counts something.
    pub peaks: Vec<u64>,
    /// The most tokens in one state.
    pub peak_total: u128,
    /// The latest state that took a count to a new peak above one: the way there may hold a pump.
    pub climber: Option<Witness>,
    /// A counter that does not fit its field, and the value that it needs.
    pub overflow: Option<(CounterId, u64)>,
    pub obstacle: Option<Obstacle>,
}

impl Observations {
    pub fn new(rules: usize) -> Self {
        Self { fired: BitVec::repeat(false, rules), tried: BitVec::repeat(false, rules), ..Self::default() }
    }

    pub fn has_fired(&self, rule: RuleId) -> bool {
        self.fired[rule.index()]
    }

    pub fn fired_rules(&self) -> impl Iterator<Item = RuleId> {
        self.fired.iter_ones().map(RuleId::new)
    }

    pub fn merged<'a>(parts: impl Iterator<Item = &'a Self>) -> Self {
        parts.cloned().reduce(Self::merge).unwrap_or_default()
    }

    fn merge(mut self, other: Self) -> Self {
        self.edges += other.edges;
        self.endings += other.endings;
        self.nearest_ending = self.nearest_ending.into_iter().chain(other.nearest_ending).min();
        self.fired |= &other.fired;
        self.tried |= &other.tried;
        for (mine, theirs) in self.sightings.iter_mut().zip(other.sightings) {
            mine.count += theirs.count;
            mine.witnesses.extend(theirs.witnesses);
            mine.witnesses.sort_by_key(|witness| witness.depth);
        }
        self.peaks.iter_mut().zip(other.peaks).for_each(|(mine, theirs)| *mine = theirs.max(*mine));
        self.peak_total = self.peak_total.max(other.peak_total);
        self.climber = self.climber.into_iter().chain(other.climber).max_by_key(|witness| witness.depth);
        self.overflow = self.overflow.or(other.overflow);
        self.obstacle = self.obstacle.or(other.obstacle);
        self
    }
}

impl Net<'_> {
    /// The transitions that were not seen to fire or start.
    pub fn unfired(&self, observations: &Observations) -> impl Iterator<Item = TransitionId> {
        self.beginnings.indices().filter(|&transition| !observations.has_fired(self.beginnings[transition]))
    }
}

/// That a number is above its peak so far.
struct Record {
    test: Test,
    on_bytes: Option<ByteTest>,
}

impl Record {
    fn above(sum: &Sum, gauge: Option<Gauge>, peak: i128) -> Self {
        Self {
            test: sum.within(peak + 1, i128::MAX),
            on_bytes: gauge.and_then(|gauge| gauge.within(peak + 1, i128::MAX)),
        }
    }

    #[inline(always)]
    fn select(&self, simd: impl Simd, block: &Block, readings: &Readings) -> u64 {
        block.lanes()
            & match self.on_bytes {
                Some(test) if block.len > 1 => readings.select(simd, test),
                _ => self.test.select(simd, block),
            }
    }
}

pub(super) struct Observer<'p> {
    program: &'p Program<'p>,
    watches: &'p [(Predicate, usize)],
    /// The counters that could still rise.
    rising: Vec<(CounterId, Record)>,
    total: Option<Record>,
}

impl<'p> Observer<'p> {
    pub fn new(program: &'p Program<'p>, watches: &'p [(Predicate, usize)], observations: &mut Observations) -> Self {
        let Program { net, layout, .. } = *program;
        observations.sightings = vec![Sightings::default(); watches.len()];
        observations.peaks = net.starts[0].clone();
        let can_rise = |&counter: &CounterId| {
            net.counters[counter].is_count() && observations.peaks[counter] < layout.largest[counter]
        };
        let rising = net
            .counters
            .indices()
            .filter(can_rise)
            .map(|counter| (counter, above(program, counter, observations.peaks[counter])));
        Self { program, watches, rising: rising.collect(), total: None }
    }

    pub fn track_total(&mut self) {
        self.total = Some(Record { test: Test::Constant(true), on_bytes: None });
    }

    /// The readings are those of the block, unless it has a lone state.
    #[inline(always)]
    pub fn observe(
        &mut self,
        simd: impl Simd,
        instructions: InstructionSet,
        (block, readings): (&Block, &Readings),
        activity: &Activity,
        observations: &mut Observations,
    ) {
        let all = block.lanes();
        for index in (0..self.rising.len()).rev() {
            let higher = self.rising[index].1.select(simd, block, readings);
            if higher != 0 {
                self.raise_peak(index, higher, block, observations);
            }
        }
        let (sum, gauge) = &self.program.total;
        if let Some(record) = &self.total
            && let Some(peak) = lanes(record.select(simd, block, readings)).map(|lane| sum.value(block, lane)).max()
        {
            observations.peak_total = peak as u128;
            self.total = Some(Record::above(sum, *gauge, peak)).filter(|record| record.test != Test::Constant(false));
        }
        for ((predicate, keep), sightings) in self.watches.iter().zip(&mut observations.sightings) {
            if (*keep > 1 || sightings.count == 0) && !predicate.is_constant(false) {
                let found = predicate.select(all, block, activity, self.program, instructions);
                sightings.count += u64::from(found.count_ones());
                let wanted = keep - sightings.witnesses.len();
                sightings.witnesses.extend(lanes(found).take(wanted).map(|lane| Witness::new(block, lane)));
            }
        }
    }

    #[cold]
    fn raise_peak(&mut self, index: usize, higher: u64, block: &Block, observations: &mut Observations) {
        let (counter, layout) = (self.rising[index].0, self.program.layout);
        let Some((peak, lane)) = lanes(higher).map(|lane| (layout.value(&block.state(lane), counter), lane)).max()
        else {
            return;
        };
        observations.peaks[counter] = peak;
        if peak > 1 && !layout.is_safe[counter] {
            observations.climber = Some(Witness::new(block, lane));
        }
        if peak < layout.largest[counter] {
            self.rising[index].1 = above(self.program, counter, peak);
        } else {
            self.rising.swap_remove(index);
        }
    }
}

fn above(program: &Program, counter: CounterId, peak: u64) -> Record {
    Record::above(&Sum::of(program.layout, counter), program.gauges.of_counter[counter], peak.into())
}
