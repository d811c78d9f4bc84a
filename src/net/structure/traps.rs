//! A *trap* is a set of places that no rule empties. One that starts with a token always has one,
//! which rules out solutions of the state equation that no run reaches.

use super::incidence::Linear;
use crate::net::{ByCounter, CounterId, Guard, PlainNet, RuleId};

pub struct Traps<'n> {
    net: &'n PlainNet,
    /// The rules after which a counter surely has a token.
    fillers: ByCounter<Vec<RuleId>>,
    is_linear: ByCounter<bool>,
}

impl<'n> Traps<'n> {
    pub fn new(net: &'n PlainNet, linear: &Linear) -> Self {
        let mut fillers = net.by_counter(Vec::new());
        for (id, rule) in net.rules.iter_enumerated() {
            let leaves_some = |guard: &&Guard| guard.least.saturating_add_signed(rule.change(guard.counter).min(0)) > 0;
            let kept = rule.guards.iter().filter(leaves_some).map(|guard| guard.counter);
            kept.chain(rule.raised()).for_each(|counter| fillers[counter].push(id));
        }
        Self { net, fillers, is_linear: linear.rows.iter().map(Option::is_some).collect() }
    }

    /// The largest trap among the candidates, if it starts with a token.
    pub fn marked_among(&self, is_candidate: impl Fn(CounterId) -> bool) -> Option<Vec<CounterId>> {
        let mut is_member: ByCounter<bool> =
            self.fillers.indices().map(|id| self.is_linear[id] && is_candidate(id)).collect();
        let mut refills = self.net.by_rule(0usize);
        for id in is_member.indices().filter(|&id| is_member[id]) {
            self.fillers[id].iter().for_each(|&rule| refills[rule] += 1);
        }
        let mut leaks: Vec<RuleId> = refills.indices().filter(|&rule| refills[rule] == 0).collect();
        while let Some(leak) = leaks.pop() {
            for &(counter, _) in self.net.rules[leak].changes.iter().filter(|change| change.1 < 0) {
                if std::mem::take(&mut is_member[counter]) {
                    for &rule in &self.fillers[counter] {
                        refills[rule] -= 1;
                        if refills[rule] == 0 {
                            leaks.push(rule);
                        }
                    }
                }
            }
        }
        let trap: Vec<CounterId> = is_member.indices().filter(|&id| is_member[id]).collect();
        trap.iter().any(|&id| self.net.starts[0][id] > 0).then_some(trap)
    }
}
