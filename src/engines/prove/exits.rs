//! An allocation, as in the theory of free-choice nets: at each free choice, only the way that leads out.
//! It preserves endings, so if the chosen rules alone terminate, every state can reach an ending.

use crate::net::structure::possible_rules;
use crate::net::{ByCounter, ByRule, Guard, PlainNet, Rule, RuleId};

/// Wherever any rule is enabled, so is one of those that are chosen.
pub fn exit_rules(net: &PlainNet) -> ByRule<bool> {
    let (rules, is_possible) = (&net.rules, possible_rules(net, &net.starts));
    let (mut waiters, mut raisers) = (net.by_counter(Vec::new()), net.by_counter(Vec::new()));
    for (id, rule) in rules.iter_enumerated().filter(|&(id, _)| is_possible[id]) {
        rule.needed().for_each(|counter| waiters[counter].push(id));
        rule.raised().for_each(|counter| raisers[counter].push(id));
    }
    // Working back from the end: a rule is chosen once all that wait for its outputs are dealt with.
    let mut open_waiters: ByCounter<usize> = waiters.iter().map(Vec::len).collect();
    let mut open_outputs: ByRule<usize> =
        rules.iter().map(|rule| rule.raised().filter(|&counter| open_waiters[counter] > 0).count()).collect();
    let mut pending: Vec<RuleId> = rules.indices().filter(|&id| is_possible[id] && open_outputs[id] == 0).collect();
    let (mut is_chosen, mut is_open) = (is_possible.clone(), is_possible);
    while let Some(id) = pending.pop() {
        let Some(input) = rules[id].changes.iter().find(|change| change.1 < 0).filter(|_| is_open[id]) else {
            continue;
        };
        for &other in waiters[input.0].iter().filter(|&&other| other == id || stands_in_for(&rules[id], &rules[other]))
        {
            if !std::mem::take(&mut is_open[other]) {
                continue;
            }
            is_chosen[other] = other == id;
            for counter in rules[other].needed() {
                open_waiters[counter] -= 1;
                for &raiser in raisers[counter].iter().filter(|_| open_waiters[counter] == 0) {
                    open_outputs[raiser] -= 1;
                    if open_outputs[raiser] == 0 {
                        pending.push(raiser);
                    }
                }
            }
        }
    }
    is_chosen
}

/// Whether the first is enabled wherever the second is.
fn stands_in_for(first: &Rule, second: &Rule) -> bool {
    let implies =
        |other: &Guard, own: &Guard| other.counter == own.counter && other.least >= own.least && other.most <= own.most;
    first.computed.is_none() && first.guards.iter().all(|own| second.guards.iter().any(|other| implies(other, own)))
}
