//! Reductions that keep an equation (Berthomieu, Le Botlan and Dal Zilio, 2020). Variables are merged into *heaps*,
//! such that the original's states are exactly the solutions of the equations for the states of the smaller system.
//!
//! - Where tokens can go to and fro between two variables, or one is only fed from the other, just their sum is kept.
//! - Where two variables always change alike, just the lower is kept.

use std::collections::BTreeMap;

use dashu_int::UBig;
use hashbrown::{HashMap, HashSet};

use super::count::Weights;
use super::events::{Change, Effect, Event};
use super::forest::MAX_VALUE;
use crate::budget::checkpoint;

/// Effects times rounds. A variable with many partners takes a round for each, and to stop early does no harm.
const MAX_WORK: usize = 1 << 20;

/// What a variable of the smaller system stands for.
enum Heap {
    Original(usize),
    /// Every way to share its value among these.
    Sum(Vec<Heap>),
    /// The first has its value, and the second so much more.
    Twins(Box<[Heap; 2]>, u64),
}

#[derive(Clone, Copy)]
enum Merger {
    Sum,
    Twins(u64),
}

pub struct Merged {
    pub events: Vec<Event>,
    pub start: Vec<u64>,
    heaps: Vec<Heap>,
    /// By original variable.
    heap_of: Vec<usize>,
}

impl Merged {
    pub fn unreduced(events: &[Event], start: &[u64]) -> Self {
        let (heaps, heap_of) = ((0..start.len()).map(Heap::Original).collect(), (0..start.len()).collect());
        Self { events: events.to_vec(), start: start.to_vec(), heaps, heap_of }
    }

    /// `None` unless that leaves fewer variables, for which there must be just one start.
    pub fn of(events: &[Event], starts: &[Vec<u64>]) -> Option<Self> {
        let [start] = starts else { return None };
        let mut merged = Self::unreduced(events, start);
        merged.reduce();
        (merged.start.len() < start.len()).then_some(merged)
    }

    fn reduce(&mut self) {
        let effects: usize = self.events.iter().map(|event| event.0.len()).sum();
        for _ in 0..=MAX_WORK / (effects + self.start.len()) {
            self.tidy_events();
            let mergers = self.find_mergers();
            if mergers.is_empty() {
                return;
            }
            self.merge(&mergers);
        }
    }

    /// Drops what has no bearing on which states are reached.
    fn tidy_events(&mut self) {
        let mut is_constant = vec![true; self.start.len()];
        for &(variable, effect) in self.events.iter().flat_map(|event| &event.0) {
            is_constant[variable] &= !effect.is_change();
        }
        let mut known = HashSet::new();
        self.events.retain_mut(|event| {
            checkpoint();
            let is_blocked =
                event.0.iter().any(|&(at, effect)| is_constant[at] && effect.apply(self.start[at]).is_none());
            event.0.retain(|&(variable, effect)| !is_constant[variable] && effect != Effect::NONE);
            !is_blocked && event.0.iter().any(|(_, effect)| effect.is_change()) && known.insert(event.clone())
        });
    }

    /// Each with the variable that stays and the one that goes. No variable is in two.
    fn find_mergers(&self) -> Vec<(usize, usize, Merger)> {
        let len = self.start.len();
        let (mut changes, mut givers) = (vec![Vec::new(); len], vec![0; len]);
        // An upper limit or a reset would tell the parts of a heap apart.
        let mut is_free = Vec::from_iter(self.start.iter().map(|&value| value <= MAX_VALUE));
        for (index, event) in self.events.iter().enumerate() {
            for &(variable, Effect { least, most, change }) in &event.0 {
                let Change::Add(amount) = change else {
                    is_free[variable] = false;
                    continue;
                };
                is_free[variable] &= most == u64::MAX && least.max(amount.unsigned_abs()) <= MAX_VALUE;
                changes[variable].extend((amount != 0).then_some((index, amount)));
                givers[variable] += usize::from(least.saturating_add_signed(amount) > 0);
            }
        }
        let mut mergers = Vec::new();
        let mut propose = |stays: usize, goes: usize, merger| {
            if is_free[stays] && is_free[goes] {
                (is_free[stays], is_free[goes]) = (false, false);
                mergers.push((stays, goes, merger));
            }
        };
        let moves = Vec::from_iter(self.events.iter().filter_map(as_move));
        let is_move: HashSet<_> = moves.iter().copied().collect();
        for &(from, to) in &moves {
            if is_move.contains(&(to, from)) || (givers[to] == 1 && self.start[to] == 0) {
                propose(from, to, Merger::Sum);
            }
        }
        let mut alike = HashMap::new();
        for variable in (0..len).filter(|&variable| !changes[variable].is_empty()) {
            if let Some(twin) = alike.insert(&changes[variable], variable) {
                let (lower, higher) =
                    if self.start[twin] <= self.start[variable] { (twin, variable) } else { (variable, twin) };
                propose(lower, higher, Merger::Twins(self.start[higher] - self.start[lower]));
            }
        }
        mergers
    }

    fn merge(&mut self, mergers: &[(usize, usize, Merger)]) {
        let mut heaps = Vec::from_iter(self.heaps.drain(..).map(Some));
        let mut fates = vec![None; heaps.len()];
        for &(stays, goes, merger) in mergers {
            let pair = [stays, goes].map(|variable| heaps[variable].take().expect("no variable is in two mergers"));
            heaps[stays] = Some(match merger {
                Merger::Sum => Heap::Sum(pair.into_iter().flat_map(Heap::into_summands).collect()),
                Merger::Twins(more) => Heap::Twins(pair.into(), more),
            });
            self.start[stays] += if let Merger::Sum = merger { self.start[goes] } else { 0 };
            fates[goes] = Some((stays, merger));
        }
        let kept = Vec::from_iter((0..heaps.len()).filter(|&variable| fates[variable].is_none()));
        let mut renamed = vec![0; heaps.len()];
        kept.iter().enumerate().for_each(|(new, &old)| renamed[old] = new);
        mergers.iter().for_each(|&(stays, goes, _)| renamed[goes] = renamed[stays]);
        for event in &mut self.events {
            checkpoint();
            let mut effects = BTreeMap::new();
            effects
                .extend(event.0.iter().filter(|it| fates[it.0].is_none()).map(|&(old, effect)| (renamed[old], effect)));
            for &(old, effect) in &event.0 {
                let Some((_, merger)) = fates[old] else { continue };
                let joint = effects.entry(renamed[old]).or_insert(Effect::NONE);
                match (merger, &mut joint.change, effect.change) {
                    (Merger::Twins(more), ..) => joint.least = joint.least.max(effect.least.saturating_sub(more)),
                    (Merger::Sum, Change::Add(sum), Change::Add(amount)) => {
                        (*sum, joint.least) = (*sum + amount, joint.least + effect.least)
                    }
                    _ => unreachable!("a variable that is reset is not merged"),
                }
            }
            event.0 = effects.into_iter().collect();
        }
        self.start = kept.iter().map(|&variable| self.start[variable]).collect();
        self.heaps = heaps.into_iter().flatten().collect();
        self.heap_of.iter_mut().for_each(|heap| *heap = renamed[*heap]);
    }

    /// For each variable, given its greatest value: how many of the original's states each value stands for.
    pub fn weights(&self, bounds: &[u64]) -> Vec<Weights> {
        self.heaps.iter().zip(bounds).map(|(heap, &bound)| heap.weights(bound, &Event(Vec::new()))).collect()
    }

    /// Those that differ where only the states count in which an event of the original is enabled.
    pub fn weights_enabling(&self, event: &Event, bounds: &[u64]) -> Vec<(usize, Weights)> {
        let guarded = event.0.iter().filter(|(_, effect)| effect.least > 0 || effect.most < u64::MAX);
        let heaps: HashSet<usize> = guarded.map(|&(variable, _)| self.heap_of[variable]).collect();
        heaps.into_iter().map(|heap| (heap, self.heaps[heap].weights(bounds[heap], event))).collect()
    }

    /// An order of the original variables in which the parts of each heap lie together.
    pub fn original_order(&self, order: &[usize]) -> Vec<usize> {
        let (mut original, mut pending) = (Vec::new(), Vec::from_iter(order.iter().map(|&heap| &self.heaps[heap])));
        while let Some(heap) = pending.pop() {
            match heap {
                Heap::Original(variable) => original.push(*variable),
                Heap::Sum(parts) => pending.extend(parts),
                Heap::Twins(pair, _) => pending.extend(pair.iter()),
            }
        }
        original.reverse();
        original
    }

    /// The greatest value of each original variable.
    pub fn original_bounds(&self, bounds: &[u64]) -> Vec<u64> {
        let mut original = vec![0; self.heap_of.len()];
        let mut pending = Vec::from_iter(self.heaps.iter().zip(bounds.iter().copied()));
        while let Some((heap, bound)) = pending.pop() {
            match heap {
                Heap::Original(variable) => original[*variable] = bound,
                Heap::Sum(parts) => pending.extend(parts.iter().map(|part| (part, bound))),
                Heap::Twins(pair, more) => pending.extend([(&pair[0], bound), (&pair[1], bound + more)]),
            }
        }
        original
    }

    /// Terms and a constant that give the most that a weighted sum of original variables can be in a state of this system.
    pub fn greatest_sum(&self, terms: &[(usize, i128)]) -> (Vec<(usize, i128)>, i128) {
        let mut factors = vec![0; self.heap_of.len()];
        terms.iter().for_each(|&(variable, factor)| factors[variable] += factor);
        let (slopes, offsets): (Vec<_>, Vec<_>) = self.heaps.iter().map(|heap| heap.greatest_sum(&factors)).unzip();
        (slopes.into_iter().enumerate().collect(), offsets.into_iter().sum())
    }
}

/// From where to where, if all that the event does is to move one token.
fn as_move(event: &Event) -> Option<(usize, usize)> {
    const TAKE: Effect = Effect { least: 1, change: Change::Add(-1), ..Effect::NONE };
    const GIVE: Effect = Effect { change: Change::Add(1), ..Effect::NONE };
    match event.0[..] {
        [(from, TAKE), (to, GIVE)] | [(to, GIVE), (from, TAKE)] => Some((from, to)),
        _ => None,
    }
}

impl Heap {
    fn into_summands(self) -> Vec<Self> {
        if let Self::Sum(parts) = self { parts } else { vec![self] }
    }

    fn weights(&self, bound: u64, event: &Event) -> Weights {
        match self {
            Self::Original(variable) => {
                let Effect { least, most, .. } = guard(event, *variable);
                Weights::Within(least, most)
            }
            _ => Weights::Table(self.ways(bound as usize + 1, event)),
        }
    }

    /// For each value below `len`, the number of solutions that pass the event's guards.
    fn ways(&self, len: usize, event: &Event) -> Vec<UBig> {
        checkpoint();
        match self {
            Self::Original(variable) => {
                let guard = guard(event, *variable);
                (0..len as u64).map(|value| UBig::from(guard.apply(value).is_some())).collect()
            }
            Self::Twins(pair, more) => {
                let higher = pair[1].ways(len + *more as usize, event).split_off(*more as usize);
                pair[0].ways(len, event).into_iter().zip(higher).map(|(first, second)| first * second).collect()
            }
            Self::Sum(parts) => {
                let is_unlimited =
                    |part: &&Self| matches!(part, Self::Original(it) if guard(event, *it).most == u64::MAX);
                let (originals, nested): (Vec<_>, Vec<_>) = parts.iter().partition(is_unlimited);
                let just_zero = || (0..len).map(|value| UBig::from(value == 0)).collect();
                let mut ways =
                    nested.iter().map(|part| part.ways(len, event)).reduce(convolution).unwrap_or_else(just_zero);
                // A convolution with ones is a running total, which takes linear time.
                for part in originals {
                    let Self::Original(variable) = part else { continue };
                    checkpoint();
                    let (least, mut total) = (guard(event, *variable).least.min(len as u64) as usize, UBig::ZERO);
                    ways.splice(..0, vec![UBig::ZERO; least]);
                    ways.truncate(len);
                    for way in &mut ways {
                        total += &*way;
                        way.clone_from(&total);
                    }
                }
                ways
            }
        }
    }

    /// As a slope and an offset for its value.
    fn greatest_sum(&self, factors: &[i128]) -> (i128, i128) {
        match self {
            Self::Original(variable) => (factors[*variable], 0),
            Self::Sum(parts) => {
                let lines = parts.iter().map(|part| part.greatest_sum(factors));
                lines.fold((i128::MIN, 0), |line, part| (line.0.max(part.0), line.1 + part.1))
            }
            Self::Twins(pair, more) => {
                let (lower, higher) = (pair[0].greatest_sum(factors), pair[1].greatest_sum(factors));
                (lower.0 + higher.0, lower.1 + higher.1 + higher.0 * i128::from(*more))
            }
        }
    }
}

fn guard(event: &Event, variable: usize) -> Effect {
    event.0.iter().find(|effect| effect.0 == variable).map_or(Effect::NONE, |effect| effect.1)
}

fn convolution(first: Vec<UBig>, second: Vec<UBig>) -> Vec<UBig> {
    let term = |value: usize| {
        checkpoint();
        first[..=value].iter().zip(second[..=value].iter().rev()).map(|(first, second)| first * second).sum()
    };
    (0..first.len()).map(term).collect()
}
