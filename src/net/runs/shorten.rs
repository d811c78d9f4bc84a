//! Finds where a path comes back to a state. States are told apart by a 128-bit hash, which is safe
//! because every trace is replayed.

use hashbrown::HashMap;

use crate::net::{ByCounter, Net, Path};

/// Of the state before each hop, and of the last.
fn fingerprints(net: &Net, path: &Path) -> Vec<u128> {
    let mut random = fastrand::Rng::with_seed(0);
    let weights: ByCounter<u128> = net.counters.iter().map(|_| random.u128(..)).collect();
    let (mut counters, mut fingerprints) = (path.start.clone(), vec![0u128]);
    for hop in &path.hops {
        let rule = &net.rules[hop.rule];
        let part = |counters: &[u64]| {
            rule.changed().map(|id| weights[id].wrapping_mul(counters[id].into())).fold(0, u128::wrapping_add)
        };
        let rest = fingerprints[fingerprints.len() - 1].wrapping_sub(part(&counters));
        net.apply(&mut counters, hop);
        fingerprints.push(rest.wrapping_add(part(&counters)));
    }
    fingerprints
}

pub fn without_cycles(net: &Net, path: &Path) -> Path {
    let fingerprints = fingerprints(net, path);
    let last_visits: HashMap<u128, usize> = fingerprints.iter().copied().zip(0..).collect();
    let (mut hops, mut position) = (Vec::new(), last_visits[&fingerprints[0]]);
    while let Some(hop) = path.hops.get(position) {
        hops.push(hop.clone());
        position = last_visits[&fingerprints[position + 1]];
    }
    Path { start: path.start.clone(), hops, schedule: None, aims: Vec::new() }
}

/// The hops of the first cycle.
pub fn first_cycle(net: &Net, path: &Path) -> Option<std::ops::Range<usize>> {
    let mut visits = HashMap::new();
    (0..).zip(fingerprints(net, path)).find_map(|(end, fingerprint)| Some(visits.insert(fingerprint, end)?..end))
}
