//! Sleep sets, one step deep, for a breadth-first search of any net. They spare the visited set most of
//! its probes, and preserve every state and its depth.
//!
//! Say a state was first reached by rule `t`, and a rule `u < t` can fire in it. If the two can
//! always be swapped, then `u` followed by `t` reaches the same successor at the same depth, so this
//! edge need only be counted. The swapped edge may itself be skipped, but only in favour of a still
//! higher rule, so by induction some edge into that successor is followed.

use bitvec::prelude::*;

use crate::net::independence::Access;
use crate::net::{ByRule, Rule};
use crate::search::Block;
use crate::simd::Column;

/// The table is quadratic.
const MAX_RULES: usize = 4096;
/// Pairs of rules to compare, over all counters. Where there are more, few rules commute.
const MAX_PAIRS: usize = 1 << 25;

pub struct Sleep {
    /// Words in a row. Each rule has a row, with a bit for each rule that is skipped after it.
    stride: usize,
    rows: Vec<u64>,
    /// The union of all rows.
    sleepers: Vec<u64>,
}

impl Sleep {
    /// It skips nothing.
    pub fn none() -> Self {
        Self { stride: 0, rows: Vec::new(), sleepers: Vec::new() }
    }

    pub fn new(rules: &ByRule<Rule>, counters: usize) -> Self {
        let mut users = vec![0usize; counters];
        for rule in rules.iter().take(MAX_RULES) {
            rule.guards
                .iter()
                .map(|guard| guard.counter)
                .chain(rule.inputs())
                .for_each(|counter| users[counter.index()] += 1);
        }
        if rules.len() > MAX_RULES || users.iter().map(|users| users * users / 2).sum::<usize>() > MAX_PAIRS {
            return Self::none();
        }
        let stride = rules.len() / 64 + 1;
        let mut rows = vec![0u64; stride * rules.len()];
        for (rule, row) in rows.chunks_exact_mut(stride).enumerate() {
            row.view_bits_mut::<Lsb0>()[..rule].fill(true);
        }
        for accesses in Access::by_counter(rules, counters) {
            for (index, second) in accesses.iter().enumerate() {
                for first in accesses[index + 1..].iter().filter(|first| second.must_follow(first)) {
                    let (row, bit) = (first.rule.index(), second.rule.index());
                    rows[row * stride + bit / 64] &= !(1 << (bit % 64));
                }
            }
        }
        let sleepers =
            (0..stride).map(|word| rows.iter().skip(word).step_by(stride).fold(0, |all, row| all | row)).collect();
        Self { stride, rows, sleepers }
    }

    pub fn ever_skips(&self, rule: usize) -> bool {
        self.sleepers.get(rule / 64).is_some_and(|word| word >> (rule % 64) & 1 == 1)
    }

    /// For each state of the block, which of the 64 rules in `group` it skips.
    #[inline(always)]
    pub fn gather(&self, group: usize, block: &Block, column: &mut Column) {
        for (word, &last) in column.0.iter_mut().zip(&block.last_rules[..block.len]) {
            *word = self.rows.get(usize::from(last) * self.stride + group).copied().unwrap_or(0);
        }
    }
}
