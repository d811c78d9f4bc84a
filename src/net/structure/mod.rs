//! What invariants say about how to store a state: bounds, groups of places that share one token,
//! and counters that follow from others.

mod equation;
mod exact;
mod exclusion;
mod incidence;
mod invariants;
mod siphons;
mod traps;

use std::collections::BinaryHeap;

pub use self::equation::{Equation, Solution};
pub use self::exact::proportions;
use self::exclusion::leaky_groups;
pub use self::incidence::{Linear, effect};
pub use self::invariants::gcd;
use self::invariants::{Invariant, Sparse, coefficient, combine, invariants};
pub use self::siphons::possible_rules;
use super::{Counter, CounterId, PlainNet, Rule};
use crate::net::ByCounter;

const WORK: usize = 6_000_000;
/// A derived counter costs time in every state, so none is derived once a state is this small.
const SMALL_ENOUGH: u32 = 40;
const LONGEST_FORMULA: usize = 96;

/// `constant + Σ factor * counter`.
#[derive(Clone, Debug)]
pub struct Affine {
    pub constant: i64,
    pub terms: Sparse,
}

impl Affine {
    fn constant(value: u64) -> Self {
        Self { constant: value as i64, terms: Vec::new() }
    }
}

pub struct Structure {
    /// Proven for every reachable state.
    pub bounds: ByCounter<Option<u64>>,
    /// At most one member of each holds a token, and then only one.
    pub groups: Vec<Vec<CounterId>>,
    /// Formulas mention no derived counter.
    pub derived: ByCounter<Option<Affine>>,
    /// All the invariants that were found.
    pub pools: Vec<Invariant>,
    /// For the tokens of a place, the counter that names their values. It is 0 just when there are none.
    pub contents: ByCounter<Option<CounterId>>,
}

pub fn bits_for(value: u64) -> u32 {
    u64::BITS - value.leading_zeros()
}

impl Structure {
    /// Only what costs nothing to see: the counters that never change.
    pub fn plain(net: &PlainNet) -> Self {
        let first = &net.starts[0];
        let mut is_constant: ByCounter<bool> =
            net.counters.indices().map(|id| net.starts.iter().all(|start| start[id] == first[id])).collect();
        net.rules.iter().flat_map(Rule::changed).for_each(|counter| is_constant[counter] = false);
        let bounds: ByCounter<_> =
            first.iter().zip(is_constant).map(|(&value, is_constant)| is_constant.then_some(value)).collect();
        let derived = bounds.iter().map(|bound| bound.map(Affine::constant)).collect();
        let mut contents = net.by_counter(None);
        for (id, &counter) in net.counters.iter_enumerated() {
            if let Counter::Contents(place) = counter {
                contents[CounterId::from(place)] = Some(id);
            }
        }
        Self { bounds, groups: Vec::new(), derived, pools: Vec::new(), contents }
    }

    /// `peaks` are the largest values seen so far.
    pub fn from_invariants(net: &PlainNet, peaks: &[u64]) -> Self {
        let mut structure = Self::plain(net);
        let mut invariants = invariants(net, WORK);
        invariants.sort_by_key(|invariant| invariant.weights.len());
        for invariant in &invariants {
            for &(counter, weight) in &invariant.weights {
                let bound = (invariant.total / weight) as u64;
                structure.bounds[counter] = Some(structure.bounds[counter].map_or(bound, |known| known.min(bound)));
            }
        }
        for counter in net.counters.indices().filter(|&counter| structure.bounds[counter] == Some(0)) {
            structure.derived[counter] = Some(Affine::constant(0));
        }
        structure.choose_groups(&invariants);
        let mut is_free = net.linear_counters();
        is_free.iter_mut().zip(&structure.bounds).for_each(|(is_free, bound)| *is_free &= bound.is_none());
        is_free.iter_mut().zip(peaks).for_each(|(is_free, &peak)| *is_free &= peak <= 1);
        for group in leaky_groups(net, is_free) {
            group.iter().for_each(|&member| structure.bounds[member] = Some(1));
            structure.groups.push(group);
        }
        structure.derive(&invariants, peaks);
        structure.pools = invariants;
        structure
    }

    /// Greedily, the largest sets first. Two places exclude each other if their weights exceed the total.
    fn choose_groups(&mut self, invariants: &[Invariant]) {
        let mut is_free: ByCounter<bool> = self.derived.iter().map(Option::is_none).collect();
        let members = |invariant: &Invariant, is_free: &ByCounter<bool>| -> Vec<CounterId> {
            let heavy = invariant.weights.iter().filter(|entry| entry.1 > invariant.total / 2);
            heavy.map(|entry| entry.0).filter(|&counter| is_free[counter]).collect()
        };
        let sizes = invariants.iter().map(|invariant| members(invariant, &is_free).len());
        let mut queue: BinaryHeap<(usize, usize)> = sizes.zip(0..).collect();
        while let Some((size, index)) = queue.pop().filter(|&(size, _)| size > 1) {
            let group = members(&invariants[index], &is_free);
            if group.len() < size {
                queue.push((group.len(), index));
            } else {
                group.iter().for_each(|&counter| is_free[counter] = false);
                self.groups.push(group);
            }
        }
    }

    fn derive(&mut self, invariants: &[Invariant], peaks: &[u64]) {
        let mut group_of = ByCounter::from_vec(vec![None; self.bounds.len()]);
        let mut sizes: Vec<u64> = self.groups.iter().map(|group| group.len() as u64).collect();
        for (index, group) in self.groups.iter().enumerate() {
            group.iter().for_each(|&counter| group_of[counter] = Some(index));
        }
        let widths: ByCounter<u32> =
            self.bounds.iter().zip(peaks).map(|(bound, &peak)| bits_for(bound.unwrap_or(peak)).max(1)).collect();
        let alone = widths.indices().filter(|&counter| group_of[counter].is_none() && self.derived[counter].is_none());
        let mut bits: u32 =
            alone.map(|counter| widths[counter]).sum::<u32>() + sizes.iter().map(|&size| bits_for(size)).sum::<u32>();
        let mut users = ByCounter::from_vec(vec![Vec::new(); widths.len()]);
        // An invariant that is just one group comes first: deriving one member costs nothing.
        let is_one_group = |invariant: &&Invariant| {
            let group = group_of[invariant.weights[0].0];
            group.is_some() && invariant.weights.iter().all(|entry| group_of[entry.0] == group)
        };
        let (free, costly): (Vec<_>, Vec<_>) = invariants.iter().partition(is_one_group);
        for (index, invariant) in free.iter().chain(&costly).enumerate().take(4 * widths.len()) {
            if index >= free.len() && bits <= SMALL_ENOUGH {
                break;
            }
            let Some(zero) = self.substituted(Affine { constant: -invariant.total, terms: invariant.weights.clone() })
            else {
                continue;
            };
            let divisor = zero.terms.iter().fold(0, |divisor, term| gcd(divisor, term.1));
            // In 1/1024 of a bit: a small group is the easiest to shrink.
            let saving = |counter: CounterId| {
                group_of[counter].map_or(1024 * u64::from(widths[counter]), |group: usize| 1024 / sizes[group])
            };
            let pivots = zero.terms.iter().filter(|term| term.1.abs() == divisor);
            let Some(&(pivot, factor)) = pivots.max_by_key(|term| saving(term.0)) else { continue };
            if index >= free.len() && (zero.terms.len() > LONGEST_FORMULA || saving(pivot) < 1024 / 8) {
                continue;
            }
            let terms =
                zero.terms.iter().filter(|term| term.0 != pivot).map(|&(counter, weight)| (counter, -weight / factor));
            let definition = Affine { constant: -zero.constant / factor, terms: terms.collect() };
            if self.define(pivot, definition, &mut users).is_some() {
                bits -= match group_of[pivot] {
                    None => widths[pivot],
                    Some(group) => {
                        sizes[group] -= 1;
                        bits_for(sizes[group] + 1) - bits_for(sizes[group])
                    }
                };
            }
        }
        self.groups.iter_mut().for_each(|group| group.retain(|&counter| self.derived[counter].is_none()));
        self.groups.retain(|group| group.len() > 1);
    }

    /// The same formula, in stored counters only.
    fn substituted(&self, formula: Affine) -> Option<Affine> {
        let derived: Vec<_> =
            formula.terms.iter().filter_map(|&(counter, _)| Some((counter, self.derived[counter].as_ref()?))).collect();
        derived.into_iter().try_fold(formula, |formula, (counter, definition)| replace(&formula, counter, definition))
    }

    /// `users` has, for each counter, the derived ones whose formulas may mention it.
    fn define(&mut self, pivot: CounterId, definition: Affine, users: &mut ByCounter<Vec<CounterId>>) -> Option<()> {
        let rewrite = |&user: &CounterId| Some((user, replace(self.derived[user].as_ref()?, pivot, &definition)?));
        let rewritten = users[pivot].iter().map(rewrite).collect::<Option<Vec<_>>>()?;
        for (counter, formula) in rewritten.into_iter().chain([(pivot, definition.clone())]) {
            for &(used, _) in &definition.terms {
                if !users[used].contains(&counter) {
                    users[used].push(counter);
                }
            }
            self.derived[counter] = Some(formula);
        }
        Some(())
    }
}

fn replace(formula: &Affine, counter: CounterId, definition: &Affine) -> Option<Affine> {
    let factor = coefficient(&formula.terms, counter);
    let mut terms = combine(1, &formula.terms, factor, &definition.terms)?;
    terms.retain(|term| term.0 != counter);
    let constant = formula.constant.checked_add(factor.checked_mul(definition.constant)?)?;
    (constant != i64::MIN).then_some(Affine { constant, terms })
}
