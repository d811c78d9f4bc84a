//! Guesses how high each counter goes, from seeded random runs, so that few fields overflow.

use crate::net::{ByRule, Net, RuleId};

const STEPS: usize = 12_000;
const LONGEST_RUN: usize = 1500;
/// A step costs the cube of the clocks that run, and a run may start ever more of them.
const MAX_CLOCKS: usize = 16;

pub fn sample_peaks(net: &Net, peaks: &mut [u64]) {
    let mut readers = net.by_counter(Vec::<RuleId>::new());
    for (id, rule) in net.rules.iter_enumerated() {
        rule.needed().for_each(|counter| readers[counter].push(id));
    }
    let mut random = fastrand::Rng::with_seed(0);
    let mut steps = 0;
    while steps < STEPS {
        // A run that favours some rules over others piles tokens up where a fair one would not.
        let weights: ByRule<u32> = net.rules.iter().map(|_| 1 << random.u32(0..12)).collect();
        let mut counters = net.starts[random.usize(..net.starts.len())].clone();
        let mut candidates: Vec<RuleId> = net.rules.indices().collect();
        let mut is_candidate = net.by_rule(true);
        steps += 1 + net.rules.len() / 32;
        for _ in 0..LONGEST_RUN {
            if net.timed().is_some_and(|timed| timed.clocks(&counters).running.len() > MAX_CLOCKS) {
                break;
            }
            candidates.retain(|&rule| {
                is_candidate[rule] = net.rules[rule].guards.iter().all(|guard| counters[guard.counter] >= guard.least);
                is_candidate[rule]
            });
            steps += 1 + candidates.len() / 32;
            let mut ticket = random.u32(..candidates.iter().map(|&rule| weights[rule]).fold(1, u32::saturating_add));
            let first = candidates
                .iter()
                .position(|&rule| ticket.checked_sub(weights[rule]).map(|left| ticket = left).is_none());
            let in_turn = candidates.iter().cycle().skip(first.unwrap_or(0)).take(candidates.len());
            let Some(hops) = in_turn.map(|&rule| net.hops(rule, &counters)).find(|hops| !hops.is_empty()) else {
                break;
            };
            let hop = &hops[random.usize(..hops.len())];
            net.apply(&mut counters, hop);
            for counter in net.rules[hop.rule].changed() {
                peaks[counter] = peaks[counter].max(counters[counter]);
                candidates.extend(
                    readers[counter].iter().filter(|&&reader| !std::mem::replace(&mut is_candidate[reader], true)),
                );
            }
        }
    }
}
