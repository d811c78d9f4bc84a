//! A *siphon* is a set of places that only its own tokens can refill. Once it has too few, the rules
//! that wait for it never fire again. This applies to any net, and errs only towards "possible".

use crate::net::independence::Use;
use crate::net::{ByRule, PlainNet};

/// False for a rule that can never fire in a run from one of the states.
pub fn possible_rules(net: &PlainNet, states: &[Vec<u64>]) -> ByRule<bool> {
    let rules = &net.rules;
    // By counter: the rules that wait for it to fall, and to rise.
    let mut waiting = net.by_counter([Vec::new(), Vec::new()]);
    let mut hindrances = net.by_rule(0usize);
    for (id, rule) in rules.iter_enumerated() {
        for guard in &rule.guards {
            let is_too_high = states.iter().all(|state| state[guard.counter] > guard.most);
            let is_too_low = states.iter().all(|state| state[guard.counter] < guard.least);
            if guard.least > guard.most {
                hindrances[id] += 1;
            } else if is_too_high || is_too_low {
                hindrances[id] += 1;
                waiting[guard.counter][usize::from(is_too_low)].push(id);
            }
        }
    }
    let mut pending: Vec<_> = rules.indices().filter(|&id| hindrances[id] == 0).collect();
    while let Some(id) = pending.pop() {
        for (counter, usage) in rules[id].uses().filter(|(_, usage)| usage.is_change()) {
            for waiter in std::mem::take(&mut waiting[counter][usize::from(usage == Use::Raises)]) {
                hindrances[waiter] -= 1;
                if hindrances[waiter] == 0 {
                    pending.push(waiter);
                }
            }
        }
    }
    hindrances.into_iter().map(|left| left == 0).collect()
}
