//! Lower bounds on the number of states, at a fraction of what it costs to visit them.

use super::shorten::without_cycles;
use super::walker::Walker;
use crate::net::{ByRule, CounterId, Net, Rule, RuleId};

/// More than any search can visit.
const COUNTLESS: f64 = 1e15;
/// Steps at which to look even if no more rules are ready than before.
const FIRST_STEPS: usize = 64;

/// Random runs give up once they mostly pass by states that they know.
const FREE_STEPS: u64 = 600;
const STATES_PER_STEP: u64 = 3;
const MAX_COMBINED: usize = 12;
const HASH_BITS: u32 = 21;

/// Steps that do not affect each other can be taken in any combination.
pub fn min_states(net: &Net) -> f64 {
    if net.timed().is_some() {
        return 1.0;
    }
    let mut walker = Walker::new(net, &net.starts[0], 0);
    let (mut least, mut widest) = (1.0, 0);
    for step in 0..FIRST_STEPS.min(4 * net.rules.len()).max(net.rules.len()) {
        if walker.ready.len() > widest + widest / 8 || (step < FIRST_STEPS && walker.ready.len() > 2) {
            widest = widest.max(walker.ready.len());
            least = combinations(&walker).max(least);
        }
        if least > COUNTLESS || walker.step(walker.ready.first().copied().filter(|_| step % 2 == 0)).is_none() {
            break;
        }
    }
    least
}

/// The states on one random run. A long sequence has few states, but every rule is tried on each.
pub fn run_length(net: &Net) -> usize {
    let mut walker = Walker::new(net, &net.starts[0], 0);
    while walker.path.hops.len() < net.rules.len() && walker.step(None).is_some() {}
    without_cycles(net, &walker.path).hops.len()
}

fn combinations(walker: &Walker) -> f64 {
    independent_rules(walker).map(|id| 1.0 + repetitions(&walker.net.rules[id], &walker.counters) as f64).product()
}

/// Enabled rules that each take something, and of which none changes what another tests.
fn independent_rules<'w>(Walker { net, counters, ready, .. }: &'w Walker) -> impl Iterator<Item = RuleId> + 'w {
    // By counter: whether a chosen rule tests it, and whether one changes it.
    let mut is_used = net.by_counter([false; 2]);
    ready.iter().copied().filter(move |&id| {
        let rule = &net.rules[id];
        let is_independent = rule.uses().all(|(counter, usage)| !is_used[counter][usize::from(!usage.is_change())])
            && rule.changes.iter().any(|change| change.1 < 0)
            && (rule.computed.is_none() || !net.hops(id, counters).is_empty());
        if is_independent {
            rule.uses().for_each(|(counter, usage)| is_used[counter][usize::from(usage.is_change())] = true);
        }
        is_independent
    })
}

/// How often in a row an enabled rule can surely fire.
fn repetitions(rule: &Rule, counters: &[u64]) -> u64 {
    if rule.computed.is_some() || rule.guards.iter().any(|guard| guard.has_limit()) {
        return 1;
    }
    let lowered = rule.changes.iter().filter(|change| change.1 < 0).filter_map(|&(counter, change)| {
        let guard = rule.guards.iter().find(|guard| guard.counter == counter)?;
        Some(1 + (counters[counter] - guard.least) / change.unsigned_abs())
    });
    lowered.min().unwrap_or(1)
}

/// Whether random runs pass by more than `count` states. They are told apart by a hash, whose
/// collisions can only make them seem fewer.
pub fn has_more_states_than(net: &Net, count: u64) -> bool {
    if !net.is_plain() {
        return false;
    }
    let mut walker = Walker::new(net, &net.starts[0], 0);
    let weights: Vec<u64> = net.counters.iter().map(|_| walker.random.u64(..)).collect();
    let weigh = |sum: u64, (counter, value): (CounterId, u64)| sum.wrapping_add(weights[counter].wrapping_mul(value));
    let shift = |rule: &Rule| rule.changes.iter().map(|&(counter, change)| (counter, change as u64)).fold(0, weigh);
    let shifts: ByRule<u64> = net.rules.iter().map(shift).collect();
    let start = net.counters.indices().zip(net.starts[0].iter().copied()).fold(0, weigh);
    let (mut is_known, mut known, mut steps, mut hashes) = (vec![0u64; 1 << (HASH_BITS - 6)], 0, 0, Vec::new());
    while known <= count && steps <= FREE_STEPS + known / STATES_PER_STEP {
        walker.restart();
        // Following one token for long stretches leads to other states than taking turns does.
        let (loyalty, mut hash) = (walker.random.u8(..200), start);
        for step in 0..4 * net.rules.len() {
            if step % 2 == 0 && walker.ready.len() > 1 {
                hashes.splice(.., [hash]);
                for rule in independent_rules(&walker).take(MAX_COMBINED) {
                    (0..hashes.len()).for_each(|index| hashes.push(hashes[index].wrapping_add(shifts[rule])));
                }
                for bit in hashes.iter().map(|hash| (hash >> (64 - HASH_BITS)) as usize) {
                    known += !is_known[bit / 64] >> (bit % 64) & 1;
                    is_known[bit / 64] |= 1 << (bit % 64);
                }
            }
            let wish = walker.ready.last().copied().filter(|_| walker.random.u8(..) < loyalty);
            let Some(rule) = walker.step(wish).filter(|_| known <= count) else { break };
            hash = hash.wrapping_add(shifts[rule]);
        }
        steps += 1 + walker.path.hops.len() as u64;
    }
    known > count
}
