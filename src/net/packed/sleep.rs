//! Sleep sets, one step deep, for a breadth-first search of any net. They spare the visited set most of
//! its probes, and preserve every state and its depth.
//!
//! The rules are ranked. Say a state was first reached by rule `t`, and a rule `u` of a later rank can fire
//! in it. If the two can be swapped, then `u` followed by `t` reaches the same successor at the same depth,
//! so this edge need only be counted. The same goes for `u` where an earlier rule with the same effect can
//! fire. That other edge may itself be skipped, but only in favour of a still earlier rule, so by induction
//! some edge into the successor is followed. A rule that undoes `t` is skipped too, since the parent is known.

use std::cmp::Reverse;

use hashbrown::HashMap;

use super::layout::Layout;
use crate::net::independence::Access;
use crate::net::{ByCounter, ByRule, CounterId, Rule, RuleId};
use crate::search::Block;
use crate::simd::Column;

/// The table is quadratic.
const MAX_RULES: usize = 4096;
/// Pairs of rules to compare, over all counters. Where there are more, few rules commute.
const MAX_PAIRS: usize = 1 << 25;

#[derive(Default)]
pub struct Sleep {
    /// Words in a row. Each rule has a row, with a bit for each rule that is skipped after it, and a last word
    /// with a bit for each heap that it adds to.
    stride: usize,
    rows: Vec<u64>,
    /// The union of all rows.
    sleepers: Vec<u64>,
    /// By rule: a number that it shares with the rules that have the same effect, if there are any.
    pub twins: Vec<Option<u32>>,
    pub twin_groups: usize,
    /// Counters that can hold several tokens. A rule that needs one may have had it before the last step added to it.
    pub heaps: ByCounter<Option<Heap>>,
}

#[derive(Clone, Copy)]
pub struct Heap {
    pub bit: usize,
    pub greatest_gain: u64,
}

impl Sleep {
    pub fn new(rules: &ByRule<Rule>, layout: &Layout) -> Self {
        if rules.len() > MAX_RULES {
            return Self::default();
        }
        let accesses = Access::by_counter(rules, layout.storage.len());
        if accesses.iter().map(|users| users.len() * users.len() / 2).sum::<usize>() > MAX_PAIRS {
            return Self::default();
        }
        let (stride, by_effect) = (rules.len().div_ceil(64) + 1, by_effect(rules));
        let (rows, twins) = (vec![0; stride * rules.len()], vec![None; rules.len()]);
        let mut sleep = Self { stride, rows, twins, heaps: heaps(rules, layout), ..Self::default() };
        let (mut order, mut ranks) = (along_the_flow(rules, layout.storage.len()), vec![0; rules.len()]);
        order.iter().enumerate().for_each(|(rank, &rule)| ranks[rule] = rank);
        for alike in by_effect.values().filter(|alike| alike.len() > 1) {
            // They fire in the order of their numbers, so that must be the order of their ranks.
            let mut own = Vec::from_iter(alike.iter().map(|&rule| ranks[rule]));
            own.sort_unstable();
            for (&rule, rank) in alike.iter().zip(own) {
                (order[rank], sleep.twins[rule]) = (rule, Some(sleep.twin_groups as u32));
            }
            sleep.twin_groups += 1;
        }
        let mut later = vec![0; stride];
        for &rule in order.iter().rev() {
            sleep.rows[rule * stride..][..stride].copy_from_slice(&later);
            later[rule / 64] |= 1 << (rule % 64);
        }
        for (accesses, heap) in accesses.iter().zip(&sleep.heaps) {
            for first in accesses {
                let row = &mut sleep.rows[first.rule.index() * stride..][..stride];
                for second in accesses.iter().filter(|second| second.must_follow(first, heap.is_some())) {
                    row[second.rule.index() / 64] &= !(1 << (second.rule.index() % 64));
                }
            }
        }
        for (effect, alike) in &by_effect {
            let opposite = Vec::from_iter(effect.iter().map(|&(counter, change)| (counter, -change)));
            for &undoer in by_effect.get(&opposite).into_iter().flatten() {
                alike.iter().for_each(|&rule| sleep.rows[rule * stride + undoer / 64] |= 1 << (undoer % 64));
            }
        }
        for (row, rule) in sleep.rows.chunks_exact_mut(stride).zip(rules) {
            rule.raised().filter_map(|counter| sleep.heaps[counter]).for_each(|heap| row[stride - 1] |= 1 << heap.bit);
        }
        let union = |word| sleep.rows.iter().skip(word).step_by(stride).fold(0, |all, row| all | row);
        sleep.sleepers = (0..stride).map(union).collect();
        sleep
    }

    pub fn ever_skips(&self, rule: usize) -> bool {
        self.sleepers.get(rule / 64).is_some_and(|word| word >> (rule % 64) & 1 == 1)
    }

    /// The word of a row that says which heaps were added to, if there are any.
    pub fn word_of_heaps(&self) -> Option<usize> {
        self.sleepers.last().filter(|&&heaps| heaps != 0).map(|_| self.stride - 1)
    }

    /// One word of the row of each state's last rule.
    #[inline(always)]
    pub fn gather(&self, word: usize, block: &Block) -> Column {
        let mut column = Column([0; _]);
        for (bits, &last) in column.0.iter_mut().zip(&block.last_rules[..block.len]) {
            *bits = self.rows.get(usize::from(last) * self.stride + word).copied().unwrap_or(0);
        }
        column
    }
}

fn by_effect(rules: &ByRule<Rule>) -> HashMap<Vec<(CounterId, i64)>, Vec<usize>> {
    let mut by_effect = HashMap::<_, Vec<_>>::new();
    for (id, rule) in rules.iter().enumerate().filter(|(_, rule)| rule.computed.is_none()) {
        let mut effect = rule.changes.clone();
        effect.sort_unstable();
        by_effect.entry(effect).or_default().push(id);
    }
    by_effect
}

fn heaps(rules: &ByRule<Rule>, layout: &Layout) -> ByCounter<Option<Heap>> {
    let mut gains = ByCounter::from_vec(vec![0; layout.storage.len()]);
    for &(counter, change) in rules.iter().flat_map(|rule| &rule.changes) {
        gains[counter] = gains[counter].max(change.max(0) as u64);
    }
    rules.iter().flat_map(Rule::inputs).for_each(|counter| gains[counter] = 0);
    let mut bits = 0..u64::BITS as usize;
    let heap = |(counter, &greatest_gain): (CounterId, &u64)| {
        let is_heap = greatest_gain > 0 && layout.expected[counter] > greatest_gain;
        Some(Heap { bit: is_heap.then(|| bits.next())??, greatest_gain })
    };
    gains.iter_enumerated().map(heap).collect()
}

/// Sleep sets spare the most where the rules that move one token have neighbouring ranks. This is the reverse
/// postorder of a depth-first walk that follows each token to the rules that take it.
fn along_the_flow(rules: &ByRule<Rule>, counters: usize) -> Vec<usize> {
    enum Step {
        Enter(RuleId),
        Leave(RuleId),
    }
    let mut takers = ByCounter::from_vec(vec![Vec::new(); counters]);
    for (id, rule) in rules.iter_enumerated() {
        rule.changes.iter().filter(|change| change.1 < 0).for_each(|change| takers[change.0].push(id));
    }
    let (mut order, mut is_seen) = (Vec::new(), vec![false; rules.len()]);
    let mut pending = Vec::from_iter(rules.indices().rev().map(Step::Enter));
    while let Some(step) = pending.pop() {
        match step {
            Step::Leave(rule) => order.push(rule.index()),
            Step::Enter(rule) if is_seen[rule.index()] => {}
            Step::Enter(rule) => {
                is_seen[rule.index()] = true;
                pending.push(Step::Leave(rule));
                // A counter with many takers is a shared resource, not the token's way, so it is followed last.
                let mut raised = Vec::from_iter(rules[rule].raised());
                raised.sort_by_key(|&counter| Reverse(takers[counter].len()));
                for counter in raised {
                    pending.extend(takers[counter].iter().rev().map(|&taker| Step::Enter(taker)));
                }
            }
        }
    }
    order.reverse();
    order
}
