//! Improves an order by simulated annealing, which moves blocks of variables.
//!
//! It judges an order by an estimate of saturation's work: at each cut, the nodes that the invariants across it call for,
//! times the events that cross it.

use fastrand::Rng;

use super::hypergraph::Hypergraph;
use super::invariants::Invariants;
use super::sifting::Row;
use crate::budget::checkpoint;
use crate::diagram::events::Event;

/// The invariants take a bit for each pair.
const MAX_VARIABLES: usize = 4096;
/// Events times variables. To find the invariants takes a step for each.
const MAX_ENTRIES: usize = 1 << 24;
/// For each variable, unless they are very few.
const SWAPS: usize = 2000;
/// The least and the most by which an invariant across a cut multiplies its nodes, for the tokens that a net has.
const GROWTH: (f64, f64) = (1.5, 25.0);
const LONGEST_BLOCK: usize = 32;
const FURTHEST_MOVE: usize = 100;
/// At first a move may typically add so much of the work at its own cuts, and in the end nothing.
const FIRST_HEAT: f64 = 0.7;
/// A block is moved no further once it has added so many times the whole work.
const HOPELESS: f64 = 4.0;

pub(super) struct Annealing<'g> {
    row: Row<'g>,
    invariants: Invariants,
    /// By position: the events that cross the cut below it.
    crossing: Vec<isize>,
    /// By the number of invariants across a cut.
    nodes: Vec<f64>,
    swaps: usize,
}

impl<'g> Annealing<'g> {
    /// `None` if the net is too large.
    pub fn new(events: &[Event], start: &[u64], graph: &'g Hypergraph, order: &[usize]) -> Option<Self> {
        if order.len() > MAX_VARIABLES || order.len() * events.len() > MAX_ENTRIES {
            return None;
        }
        let (row, mut crossing) = (Row::new(graph, order.to_vec()), vec![0; order.len()]);
        for &(first, last) in &row.ends {
            checkpoint();
            crossing[first..last].iter_mut().for_each(|events| *events += 1);
        }
        let tokens = start.iter().copied().max().unwrap_or(0) as f64;
        let growth = tokens.powf(0.7).clamp(GROWTH.0, GROWTH.1);
        let nodes = (0..=order.len()).map(|across| growth.powi(across as i32).min(1e100)).collect();
        Some(Self { row, invariants: Invariants::new(events, order), crossing, nodes, swaps: 0 })
    }

    pub fn order(&self) -> &[usize] {
        &self.row.order
    }

    pub fn whole_work(&self) -> f64 {
        self.work(0..self.order().len())
    }

    pub fn anneal(&mut self, random: &mut Rng) {
        let variables = self.order().len();
        let swaps = variables * SWAPS.min(variables.pow(3));
        while self.swaps < swaps {
            checkpoint();
            self.move_a_block(FIRST_HEAT * (1.0 - self.swaps as f64 / swaps as f64), random);
            // To add up the work takes time too.
            self.swaps += 1 + variables / 16;
        }
    }

    fn work_at(&self, cut: usize) -> f64 {
        self.nodes[self.invariants.across[cut] as usize] * (1 + self.crossing[cut]) as f64
    }

    fn work(&self, cuts: std::ops::Range<usize>) -> f64 {
        cuts.map(|cut| self.work_at(cut)).sum()
    }

    fn move_a_block(&mut self, heat: f64, random: &mut Rng) {
        let variables = self.row.order.len();
        let len = 1 + (random.f64().powi(3) * (variables / 2).min(LONGEST_BLOCK) as f64) as usize;
        let (from, sinks) = (random.usize(..=variables - len), random.bool());
        let end = if sinks { (from + FURTHEST_MOVE).min(variables - len) } else { from.saturating_sub(FURTHEST_MOVE) };
        let tolerance = -random.f64().ln() * heat * self.work(from..from + len) / len as f64;
        let (mut at, mut added, hopeless) = (from, 0.0, HOPELESS * self.whole_work());
        let mut best = (tolerance, from);
        while at != end && added < hopeless {
            added += self.shift(&mut at, len, sinks);
            if added < best.0 {
                best = (added, at);
            }
        }
        while at != best.1 {
            self.shift(&mut at, len, !sinks);
        }
    }

    /// Moves a block by one position. This and the next return what they add to the work.
    fn shift(&mut self, at: &mut usize, len: usize, sinks: bool) -> f64 {
        let from = std::mem::replace(at, if sinks { *at + 1 } else { *at - 1 });
        (0..len).map(|index| self.swap(if sinks { from + len - 1 - index } else { from + index - 1 })).sum()
    }

    fn swap(&mut self, upper: usize) -> f64 {
        let before = self.work_at(upper);
        self.invariants.swap(upper, self.row.order[upper], self.row.order[upper + 1]);
        self.crossing[upper] += self.row.swap(upper);
        self.swaps += 1;
        self.work_at(upper) - before
    }
}
