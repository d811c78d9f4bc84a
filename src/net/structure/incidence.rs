//! The rows of the incidence matrix that a linear solver can be trusted with.

use crate::net::{ByCounter, CounterId, PlainNet, RuleId};

/// Past this, a floating-point solver no longer tells one token from none.
const LARGEST: u64 = 1 << 36;
/// Changes, in all rules together, that the solver is asked to take on.
const MAX_ENTRIES: usize = 100_000;

pub struct Linear {
    /// What each rule adds to the counter, if nothing else changes it and it has one initial value.
    pub rows: ByCounter<Option<Vec<(RuleId, i64)>>>,
    /// A bound that the guards of the rules that raise it keep.
    pub ceilings: ByCounter<Option<u64>>,
}

impl Linear {
    pub fn of(net: &PlainNet) -> Option<Self> {
        let start = &net.starts[0];
        let is_linear = net.linear_counters();
        let has_one_start =
            |id: CounterId| start[id] <= LARGEST && net.starts.iter().all(|other| other[id] == start[id]);
        let mut rows: ByCounter<_> =
            net.counters.indices().map(|id| (is_linear[id] && has_one_start(id)).then(Vec::new)).collect();
        let mut ceilings: ByCounter<_> = start.iter().copied().map(Some).collect();
        if net.rules.iter().map(|rule| rule.changes.len()).sum::<usize>() > MAX_ENTRIES {
            return None;
        }
        for (id, rule) in net.rules.iter_enumerated() {
            for &(counter, change) in &rule.changes {
                rows[counter].take_if(|_| change.unsigned_abs() > LARGEST);
                if let Some(row) = &mut rows[counter] {
                    row.push((id, change));
                }
                if change > 0 {
                    let most = rule.guards.iter().find(|guard| guard.counter == counter && guard.most <= LARGEST);
                    ceilings[counter] =
                        ceilings[counter].zip(most).map(|(known, guard)| known.max(guard.most + change as u64));
                }
            }
        }
        ceilings.iter_mut().zip(&rows).for_each(|(ceiling, row)| *ceiling = ceiling.filter(|_| row.is_some()));
        Some(Self { rows, ceilings })
    }
}

/// What a rule adds to the weighted sum of the counters, unless that overflows.
pub fn effect(changes: &[(CounterId, i64)], weights: &ByCounter<i128>) -> Option<i128> {
    changes
        .iter()
        .try_fold(0i128, |sum, &(counter, change)| sum.checked_add(weights[counter].checked_mul(change.into())?))
}
