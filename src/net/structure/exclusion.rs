//! Sub-invariants: groups of places that share at most one token, where that token may also vanish, so
//! that no invariant covers them. They are grown greedily; each holds in every reachable state.

use crate::net::{ByCounter, ByRule, CounterId, PlainNet, RuleId};

/// Changes to look at, for all groups together.
const WORK: usize = 400_000;

/// A set that starts with at most one token, and to which no rule adds more than it takes.
struct Group<'n> {
    net: &'n PlainNet,
    /// The rules that change each counter.
    changers: ByCounter<Vec<(RuleId, i64)>>,
    is_free: ByCounter<bool>,
    members: Vec<CounterId>,
    /// What each rule adds to the set.
    gains: ByRule<i128>,
    tokens: u64,
    work: usize,
}

/// Disjoint groups among the linear counters that `is_free` allows.
pub fn leaky_groups(net: &PlainNet, is_free: ByCounter<bool>) -> Vec<Vec<CounterId>> {
    let changers = net.incidence();
    let mut group = Group { net, changers, is_free, members: Vec::new(), gains: net.by_rule(0), tokens: 0, work: WORK };
    let mut groups = Vec::new();
    for seed in net.counters.indices().filter(|&counter| net.starts[0][counter] == 1) {
        group.admit(seed);
        group.follow_the_token();
        let members = group.members.clone();
        group.shrink_to(0);
        if members.len() > 1 {
            members.iter().for_each(|&member| group.is_free[member] = false);
            groups.push(members);
        }
    }
    groups
}

impl Group<'_> {
    /// Adds the places that the token moves on to, as far as the set stays valid.
    fn follow_the_token(&mut self) {
        let mut next = 0;
        while let Some(&member) = self.members.get(next) {
            for (rule, _) in self.changers[member].clone() {
                for target in self.net.rules[rule].raised() {
                    if self.gains[rule] < 0 {
                        self.admit(target);
                    }
                }
            }
            next += 1;
        }
    }

    /// Adds a counter, and a source for each rule that would then add to the set; or else nothing.
    fn admit(&mut self, counter: CounterId) {
        let (before, mut pending) = (self.members.len(), Vec::new());
        let mut is_valid = self.push(counter, &mut pending);
        while let Some(rule) = pending.pop().filter(|_| is_valid) {
            if self.gains[rule] > 0 {
                let fits = |&&(source, change): &&(CounterId, i64)| {
                    change < 0 && self.is_free[source] && self.tokens + self.net.starts[0][source] <= 1
                };
                let source = self.net.rules[rule].changes.iter().find(fits);
                pending.push(rule);
                is_valid = source.is_some_and(|&(source, _)| self.push(source, &mut pending));
            }
        }
        if !is_valid {
            self.shrink_to(before);
        }
    }

    fn push(&mut self, counter: CounterId, pending: &mut Vec<RuleId>) -> bool {
        self.work = self.work.saturating_sub(1 + self.changers[counter].len());
        if self.work == 0 || !self.is_free[counter] || self.tokens + self.net.starts[0][counter] > 1 {
            return false;
        }
        self.is_free[counter] = false;
        self.tokens += self.net.starts[0][counter];
        self.members.push(counter);
        for &(rule, change) in &self.changers[counter] {
            self.gains[rule] += i128::from(change);
            pending.push(rule);
        }
        true
    }

    fn shrink_to(&mut self, len: usize) {
        for counter in self.members.split_off(len) {
            self.is_free[counter] = true;
            self.tokens -= self.net.starts[0][counter];
            self.changers[counter].iter().for_each(|&(rule, change)| self.gains[rule] -= i128::from(change));
        }
    }
}
