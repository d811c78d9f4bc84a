//! Place invariants (P-semiflows), by Farkas's elimination: weighted sums of linear counters that no rule
//! changes. There can be exponentially many, so the work is capped; each one that is returned is exact.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::net::{ByRule, CounterId, PlainNet, RuleId};

/// New rows from eliminating one rule.
const MAX_COMBINATIONS: usize = 2000;

/// Sorted by index, without zeros.
pub type Sparse<Id = CounterId> = Vec<(Id, i64)>;

/// In every reachable state, the sum of the counters, times their positive weights, is `total`.
pub struct Invariant {
    pub weights: Sparse,
    pub total: i64,
}

struct Row {
    weights: Sparse,
    /// What each rule adds to the sum.
    effects: Sparse<RuleId>,
    /// A hash of the counters in `weights`, to rule out subsets quickly.
    signature: u64,
}

/// `a * left + b * right`, unless it overflows.
pub fn combine<Id: Copy + Ord>(a: i64, left: &Sparse<Id>, b: i64, right: &Sparse<Id>) -> Option<Sparse<Id>> {
    let mut sum = Vec::with_capacity(left.len() + right.len());
    let (mut left, mut right) = (left.iter().peekable(), right.iter().peekable());
    while let Some(index) = left.peek().into_iter().chain(right.peek()).map(|entry| entry.0).min() {
        let x = left.next_if(|entry| entry.0 == index).map_or(0, |entry| entry.1);
        let y = right.next_if(|entry| entry.0 == index).map_or(0, |entry| entry.1);
        let value = a.checked_mul(x)?.checked_add(b.checked_mul(y)?).filter(|&value| value != i64::MIN)?;
        if value != 0 {
            sum.push((index, value));
        }
    }
    Some(sum)
}

pub fn coefficient<Id: Copy + Ord>(row: &Sparse<Id>, index: Id) -> i64 {
    row.binary_search_by_key(&index, |entry| entry.0).map_or(0, |at| row[at].1)
}

pub fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}

/// `work` is roughly the number of entries to touch before giving up.
pub fn invariants(net: &PlainNet, mut work: usize) -> Vec<Invariant> {
    let (effects, is_linear) = (net.incidence(), net.linear_counters());
    let mut matrix = Matrix {
        rows: Vec::new(),
        columns: net.by_rule(Vec::new()),
        signs: net.by_rule([0; 2]),
        queue: BinaryHeap::new(),
        live: Vec::new(),
    };
    for (counter, effects) in effects.into_iter_enumerated().filter(|&(counter, _)| is_linear[counter]) {
        matrix.insert(Row { weights: vec![(counter, 1)], effects, signature: signature(counter) });
    }
    while let Some(Reverse((cost, rule))) = matrix.queue.pop().filter(|_| work > 0) {
        if cost == matrix.cost(rule) && matrix.signs[rule] != [0, 0] {
            work = work.saturating_sub(matrix.eliminate(rule, work));
        }
    }
    let total = |weights: &Sparse| {
        weights.iter().try_fold(0i64, |total, &(counter, weight)| {
            total.checked_add(weight.checked_mul(net.starts[0][counter] as i64)?)
        })
    };
    let rows = matrix.rows.into_iter().flatten().filter(|row| row.effects.is_empty());
    rows.filter_map(|row| Some(Invariant { total: total(&row.weights)?, weights: row.weights })).collect()
}

fn signature(counter: CounterId) -> u64 {
    1 << ((counter.index() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 58)
}

struct Matrix {
    rows: Vec<Option<Row>>,
    /// For each rule, the rows that it changes, and some that are gone.
    columns: ByRule<Vec<usize>>,
    /// For each rule, how many rows it lowers and raises.
    signs: ByRule<[i64; 2]>,
    /// Rules, cheapest first, with stale entries.
    queue: BinaryHeap<Reverse<(i64, RuleId)>>,
    /// The rows, and some that are gone, each with its signature, so that a scan touches few of them.
    live: Vec<(usize, u64)>,
}

impl Matrix {
    /// How many rows eliminating the rule adds.
    fn cost(&self, rule: RuleId) -> i64 {
        let [lowered, raised] = self.signs[rule];
        lowered * raised - lowered - raised
    }

    fn count(&mut self, effects: &Sparse<RuleId>, step: i64) {
        for &(rule, effect) in effects {
            self.signs[rule][usize::from(effect > 0)] += step;
            self.queue.push(Reverse((self.cost(rule), rule)));
        }
    }

    fn insert(&mut self, row: Row) {
        self.count(&row.effects, 1);
        row.effects.iter().for_each(|&(rule, _)| self.columns[rule].push(self.rows.len()));
        self.live.push((self.rows.len(), row.signature));
        self.rows.push(Some(row));
    }

    /// Returns the work done.
    fn eliminate(&mut self, rule: RuleId, allowed: usize) -> usize {
        let mut gone: Vec<Row> =
            std::mem::take(&mut self.columns[rule]).into_iter().filter_map(|row| self.rows[row].take()).collect();
        gone.iter().for_each(|row| self.count(&row.effects, -1));
        gone.sort_by_key(|row| row.weights.len());
        let (raised, lowered): (Vec<&Row>, Vec<&Row>) =
            gone.iter().partition(|row| coefficient(&row.effects, rule) > 0);
        let side = MAX_COMBINATIONS / raised.len().min(lowered.len()).clamp(1, MAX_COMBINATIONS.isqrt());
        let pairs = raised.iter().take(side).flat_map(|up| lowered.iter().take(side).map(move |down| (up, down)));
        let mut combined: Vec<Row> = pairs.filter_map(|(up, down)| cancel(up, down, rule)).collect();
        combined.sort_by_key(|row| row.weights.len());
        let mut work: usize = combined.iter().map(|row| 4 * row.weights.len() + 16 * row.effects.len()).sum();
        // Merging two rows into one cannot make the matrix grow, so it need not be pruned.
        let prunes = combined.len() > 1;
        if prunes {
            self.live.retain(|&(row, _)| self.rows[row].is_some());
        }
        for row in combined {
            if !prunes || (work < allowed && !self.has_subset_of(&row, &mut work)) {
                self.insert(row);
            }
        }
        work + 1
    }

    fn has_subset_of(&self, row: &Row, work: &mut usize) -> bool {
        *work += self.live.len();
        let candidates = self.live.iter().filter(|&&(_, signature)| signature & !row.signature == 0);
        candidates.filter_map(|&(other, _)| self.rows[other].as_ref()).any(|other| {
            let mut counters = other.weights.iter().map(|entry| entry.0).inspect(|_| *work += 2);
            other.weights.len() <= row.weights.len() && counters.all(|counter| coefficient(&row.weights, counter) != 0)
        })
    }
}

fn cancel(up: &Row, down: &Row, rule: RuleId) -> Option<Row> {
    let (a, b) = (-coefficient(&down.effects, rule), coefficient(&up.effects, rule));
    let (a, b) = (a / gcd(a, b), b / gcd(a, b));
    let (mut weights, mut effects) =
        (combine(a, &up.weights, b, &down.weights)?, combine(a, &up.effects, b, &down.effects)?);
    let divisor = weights.iter().fold(0, |divisor, entry| gcd(divisor, entry.1));
    weights.iter_mut().for_each(|entry| entry.1 /= divisor);
    effects.iter_mut().for_each(|entry| entry.1 /= divisor);
    Some(Row { weights, effects, signature: up.signature | down.signature })
}
