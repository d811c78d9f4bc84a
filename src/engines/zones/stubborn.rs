//! Stubborn sets while urgency stops time (Bønneland, Jensen, Larsen, Muñiz and Srba, 2018).
//!
//! The set has an urgent step that nothing outside it can disable, so until one of its steps is taken, only
//! other steps of the same instant can happen. Following just the set keeps every state in which time can
//! pass, with its dates, and every endless run.

use bitvec::vec::BitVec;

use super::reactions::Reactions;
use crate::budget::checkpoint;
use crate::interpreter::StepKind;
use crate::model::TransitionId;
use crate::net::independence::Use;
use crate::net::timed::Timed;
use crate::net::{ByCounter, ByRule, CounterId, RuleId};

/// Urgent steps from which a set is grown, in search of a small one.
const MAX_SEEDS: usize = 4;
/// Two ways to enable a rule are equally bad if each has so many more rules.
const MAX_COST: usize = 8;
const USES: usize = 4;

/// All the rules that use a counter in one way.
type Users = (CounterId, Use);

pub struct Stubborn<'n> {
    timed: Timed<'n>,
    uses: ByRule<Vec<(CounterId, Use)>>,
    /// By counter, and then by use.
    users: ByCounter<[Vec<RuleId>; USES]>,
}

/// A set in the making.
struct Members {
    rules: BitVec,
    /// By counter, and then by use: whether all those users are in.
    users: BitVec,
    pending: Vec<RuleId>,
}

fn position((counter, usage): Users) -> usize {
    USES * counter.index() + usage as usize
}

impl<'n> Stubborn<'n> {
    pub fn new(timed: Timed<'n>, Reactions { watchers, listeners }: &Reactions) -> Self {
        let net = timed.net;
        let mut stubborn = Self { timed, uses: ByRule::new(), users: net.by_counter(Default::default()) };
        for (id, untimed) in timed.reactive.untimed.iter_enumerated() {
            checkpoint();
            let (rule, mut uses) = (&net.rules[id], Vec::from_iter(untimed.uses()));
            // Triggers and buffered signals.
            uses.extend(rule.needed().map(|counter| (counter, Use::Needs)));
            uses.extend(rule.changes.iter().map(|&(counter, change)| (counter, Use::towards(change))));
            let raised = listeners[id].iter().filter_map(|&listener| timed.own_trigger(listener));
            uses.extend(raised.map(|flag| (flag, Use::Raises)));
            // A trigger or a timer is lost if its transition is disabled in passing, so all that bears on it is ordered.
            let affected = untimed.changed().flat_map(|counter| &watchers[counter]).chain(&listeners[id]);
            for flag in affected.filter_map(|&transition| timed.own_trigger(transition)) {
                uses.extend([(flag, Use::Needs), (flag, Use::Lowers)]);
            }
            uses.sort_unstable_by_key(|&users| position(users));
            uses.dedup();
            uses.iter().for_each(|&(counter, usage)| stubborn.users[counter][usage as usize].push(id));
            stubborn.uses.push(uses);
        }
        stubborn
    }

    /// Those of the `possible` rules that must be followed. Both lists are sorted. The urgent rules are possible,
    /// and so are the ends of all running operations, which may or may not be due.
    pub fn choose(&self, counters: &[u64], possible: &[RuleId]) -> Vec<RuleId> {
        let mut best = possible.to_vec();
        for &seed in possible.iter().filter(|&&rule| self.ending(rule).is_none()).take(MAX_SEEDS) {
            if best.len() > 1
                && let Some(smaller) = self.closure(seed, counters, possible, best.len())
            {
                best = smaller;
            }
        }
        best.sort_unstable();
        best
    }

    /// `None` if it has `too_many` possible rules.
    fn closure(&self, seed: RuleId, counters: &[u64], possible: &[RuleId], too_many: usize) -> Option<Vec<RuleId>> {
        let (rules, users) = (BitVec::repeat(false, self.uses.len()), BitVec::repeat(false, USES * self.users.len()));
        let (mut members, mut chosen) = (Members { rules, users, pending: vec![seed] }, Vec::new());
        members.rules.set(seed.index(), true);
        while let Some(rule) = members.pending.pop() {
            if possible.binary_search(&rule).is_ok() {
                chosen.push(rule);
                if chosen.len() == too_many {
                    return None;
                }
                self.uses[rule].iter().for_each(|&(counter, usage)| self.add((counter, usage.rival()), &mut members));
            } else if !self.takes_time(rule) {
                self.add_enablers(rule, counters, &mut members);
            }
        }
        Some(chosen)
    }

    fn add(&self, users @ (counter, usage): Users, members: &mut Members) {
        if !members.users.replace(position(users), true) {
            let rules = self.users[counter][usage as usize].iter();
            members.pending.extend(rules.filter(|rule| !members.rules.replace(rule.index(), true)));
        }
    }

    /// Adds rules of which one must come before a disabled one.
    fn add_enablers(&self, id: RuleId, counters: &[u64], members: &mut Members) {
        let rules = &self.timed.net.rules;
        let remedies =
            rules[id].guards.iter().filter_map(|guard| Some((guard.counter, guard.remedy(counters[guard.counter])?)));
        if remedies.clone().any(|users| members.users[position(users)]) {
            return;
        }
        let is_out_of_reach = |rule: RuleId| self.takes_time(rule) && !rules[rule].admits(counters);
        let cost = |&(counter, usage): &Users| {
            let users = self.users[counter][usage as usize].iter();
            users.filter(|&&rule| !members.rules[rule.index()] && !is_out_of_reach(rule)).take(MAX_COST).count()
        };
        if let Some(scapegoat) = remedies.min_by_key(cost) {
            return self.add(scapegoat, members);
        }
        // A condition is false. A rule that writes a counter both raises and lowers it.
        self.timed.reactive.untimed[id].inputs().for_each(|counter| self.add((counter, Use::Raises), members));
    }

    fn ending(&self, rule: RuleId) -> Option<TransitionId> {
        let action = self.timed.net.rules[rule].action()?;
        (action.kind == StepKind::End).then_some(action.transition)
    }

    /// Whether it ends an operation, and never at the instant of its start.
    fn takes_time(&self, rule: RuleId) -> bool {
        self.ending(rule).is_some_and(|id| self.timed.model().duration(id).least > 0)
    }
}
