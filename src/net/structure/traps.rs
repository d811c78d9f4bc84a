//! A *trap* is a set of places that no rule empties. One that starts with a token always has one,
//! which rules out solutions of the state equation that no run reaches.

use super::incidence::Linear;
use crate::net::{CounterId, Guard, PlainNet, RuleId};

pub struct Traps<'n> {
    net: &'n PlainNet,
    /// By counter: the rules after which it surely has a token.
    fillers: Vec<Vec<RuleId>>,
    is_linear: Vec<bool>,
}

impl<'n> Traps<'n> {
    pub fn new(net: &'n PlainNet, linear: &Linear) -> Self {
        let mut fillers = vec![Vec::new(); net.counters.len()];
        for (id, rule) in net.rules.iter().enumerate() {
            let leaves_some = |guard: &&Guard| guard.least.saturating_add_signed(rule.change(guard.counter).min(0)) > 0;
            let kept = rule.guards.iter().filter(leaves_some).map(|guard| guard.counter);
            kept.chain(rule.raised()).for_each(|counter| fillers[counter].push(id));
        }
        Self { net, fillers, is_linear: linear.rows.iter().map(Option::is_some).collect() }
    }

    /// The largest trap among the candidates, if it starts with a token.
    pub fn marked_among(&self, is_candidate: impl Fn(CounterId) -> bool) -> Option<Vec<CounterId>> {
        let mut is_member: Vec<bool> =
            (0..self.fillers.len()).map(|id| self.is_linear[id] && is_candidate(id)).collect();
        let mut refills = vec![0usize; self.net.rules.len()];
        for id in (0..is_member.len()).filter(|&id| is_member[id]) {
            self.fillers[id].iter().for_each(|&rule| refills[rule] += 1);
        }
        let mut leaks: Vec<RuleId> = (0..refills.len()).filter(|&rule| refills[rule] == 0).collect();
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
        let trap: Vec<CounterId> = (0..is_member.len()).filter(|&id| is_member[id]).collect();
        trap.iter().any(|&id| self.net.starts[0][id] > 0).then_some(trap)
    }
}
