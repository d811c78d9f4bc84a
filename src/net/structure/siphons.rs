//! A *siphon* is a set of places that only its own tokens can refill. Once it has too few, the rules
//! that wait for it never fire again.

use crate::net::Rule;

/// By rule: false if it can never fire in a run from one of the states.
pub fn possible_rules(rules: &[Rule], states: &[Vec<u64>]) -> Vec<bool> {
    // By counter: the rules that wait for it to fall, and to rise.
    let mut waiting = vec![[Vec::new(), Vec::new()]; states[0].len()];
    let mut hindrances = vec![0usize; rules.len()];
    for (id, rule) in rules.iter().enumerate() {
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
    let mut pending: Vec<_> = (0..rules.len()).filter(|&id| hindrances[id] == 0).collect();
    while let Some(id) = pending.pop() {
        let computed = rules[id].writes().iter().flat_map(|&counter| [(counter, -1), (counter, 1)]);
        for (counter, change) in rules[id].changes.iter().copied().chain(computed) {
            for waiter in std::mem::take(&mut waiting[counter][usize::from(change > 0)]) {
                hindrances[waiter] -= 1;
                pending.extend((hindrances[waiter] == 0).then_some(waiter));
            }
        }
    }
    hindrances.into_iter().map(|left| left == 0).collect()
}
