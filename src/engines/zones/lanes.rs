//! Local time for independent lanes (after Bengtsson, Jonsson, Lilius and Yi, 1998).
//!
//! The end of an operation, with the firings and starts that must follow it, is a *handover*. Where nothing else
//! can see or disturb one, it is taken ahead of its time: the new due dates count from the old one, and its order
//! among the steps of other lanes is never chosen. Of two lanes that the same joins wait for, the one that ends
//! first is not seen either. This keeps every ending and its time, and every endless run.

use super::reactions::Reactions;
use crate::budget::checkpoint;
use crate::interpreter::{Action, StepKind};
use crate::model::{ByTransition, TransitionId};
use crate::net::structure::Structure;
use crate::net::timed::Timed;
use crate::net::{ByCounter, ByRule, CounterId, Rule, RuleId};

/// Arcs with large weights could make a handover of any length.
const MAX_RULES: usize = 4096;

pub struct Handover {
    pub rules: Vec<RuleId>,
    pub starts: Vec<TransitionId>,
    /// Sorted. They need a token that it leaves, and cannot be enabled before it.
    pub joins: Vec<TransitionId>,
    /// After it.
    pub counters: Vec<u64>,
}

impl Handover {
    /// Nothing waits for it, and the run cannot end before what it starts.
    pub fn is_unseen(&self) -> bool {
        self.joins.is_empty() && !self.starts.is_empty()
    }
}

pub struct Lanes<'n> {
    timed: Timed<'n>,
    /// The rule that ends an operation, if it may begin a handover.
    ends: ByTransition<Option<RuleId>>,
    /// The rule that may take a token from a counter ahead of time.
    takers: ByCounter<Option<RuleId>>,
    /// The transitions that watch a counter, if a token may be left there ahead of time.
    joins: ByCounter<Option<Vec<TransitionId>>>,
}

impl<'n> Lanes<'n> {
    pub fn new(timed: Timed<'n>, reactions: &Reactions) -> Self {
        let (net, rules) = (timed.net, &timed.reactive.untimed);
        let facts = Facts::of(timed, reactions);
        let mut takers: ByCounter<_> = net.counters.indices().map(|counter| facts.taker(counter)).collect();
        let is_after_loop = after_loops(timed, &takers);
        takers.iter_mut().for_each(|taker| _ = taker.take_if(|rule| is_after_loop[*rule]));
        let joins: ByCounter<_> = net.counters.indices().map(|counter| facts.joins(counter)).collect();
        let mut ends = timed.model().by_transition(None);
        for (id, rule) in rules.iter_enumerated() {
            // One with no upper bound may never end.
            if let Some(Action { transition, kind: StepKind::End }) = rule.action()
                && timed.model().duration(transition).most.is_some()
                && facts.is_quiet(id)
                && rule.raised().all(|counter| takers[counter].is_some() || joins[counter].is_some())
            {
                ends[transition] = Some(id);
            }
        }
        Self { timed, ends, takers, joins }
    }

    /// That of a running operation's oldest instance, in a state in which nothing is urgent.
    pub fn handover(&self, operation: TransitionId, counters: &[u64]) -> Option<Handover> {
        let (end, rules) = (self.ends[operation]?, &self.timed.reactive.untimed);
        let mut found =
            Handover { rules: Vec::new(), starts: Vec::new(), joins: Vec::new(), counters: counters.to_vec() };
        let (mut fed, mut next) = (Vec::new(), 0);
        found.add(end, &rules[end], &mut fed)?;
        while let Some(&counter) = fed.get(next) {
            match self.takers[counter].filter(|&taker| rules[taker].admits(&found.counters)) {
                Some(taker) => found.add(taker, &rules[taker], &mut fed)?,
                None => next += 1,
            }
        }
        for counter in fed.into_iter().filter(|&counter| found.counters[counter] > 0) {
            found.joins.extend(self.joins[counter].as_ref()?);
        }
        found.joins.sort_unstable();
        found.joins.dedup();
        Some(found)
    }
}

impl Handover {
    fn add(&mut self, id: RuleId, rule: &Rule, fed: &mut Vec<CounterId>) -> Option<()> {
        checkpoint();
        for &(counter, change) in &rule.changes {
            self.counters[counter] = self.counters[counter].checked_add_signed(change)?;
        }
        fed.extend(rule.raised());
        self.starts.extend(rule.action().filter(|action| action.kind == StepKind::Start).map(|it| it.transition));
        self.rules.push(id);
        (self.rules.len() <= MAX_RULES).then_some(())
    }
}

/// What the side conditions ask about a net.
struct Facts<'f> {
    timed: Timed<'f>,
    reactions: &'f Reactions,
    /// By invariants, which hold whatever the times are. So while one token is on its way, no other can come.
    is_safe: ByCounter<bool>,
    is_computed_with: ByCounter<bool>,
    producers: ByCounter<usize>,
}

impl<'f> Facts<'f> {
    fn of(timed: Timed<'f>, reactions: &'f Reactions) -> Self {
        let net = timed.net;
        let bounds = Structure::from_invariants(net, &vec![0; net.counters.len()]).bounds;
        let is_safe = bounds.iter().map(|bound| bound.is_some_and(|bound| bound <= 1)).collect();
        let (mut is_computed_with, mut producers) = (net.by_counter(false), net.by_counter(0));
        for rule in &timed.reactive.untimed {
            rule.inputs().for_each(|counter| is_computed_with[counter] = true);
            rule.raised().for_each(|counter| producers[counter] += 1);
        }
        Self { timed, reactions, is_safe, is_computed_with, producers }
    }

    /// It has one outcome, and other transitions notice only the tokens that it adds.
    fn is_quiet(&self, id: RuleId) -> bool {
        let rule = &self.timed.reactive.untimed[id];
        let is_own = |&watcher: &TransitionId| self.timed.net.beginnings[watcher] == id;
        let is_hidden = |&(counter, change): &(CounterId, i64)| {
            !self.is_computed_with[counter] && (change > 0 || self.reactions.watchers[counter].iter().all(is_own))
        };
        rule.computed.is_none() && self.reactions.listeners[id].is_empty() && rule.changes.iter().all(is_hidden)
    }

    fn taker(&self, counter: CounterId) -> Option<RuleId> {
        let &[transition] = &self.reactions.watchers[counter][..] else { return None };
        let id = self.timed.net.beginnings[transition];
        let rule = &self.timed.reactive.untimed[id];
        let takes_one_of_each =
            rule.guards.iter().all(|guard| guard.least == 1 && !guard.has_limit() && rule.change(guard.counter) == -1);
        // Tokens from one source keep their order, but a join might pair them with the wrong partners.
        let keeps_order = self.is_safe[counter] || (self.producers[counter] == 1 && rule.guards.len() == 1);
        let is_automatic = self.timed.model().trigger(transition).is_none() && takes_one_of_each;
        (keeps_order && is_automatic && self.is_quiet(id)).then_some(id)
    }

    fn joins(&self, counter: CounterId) -> Option<Vec<TransitionId>> {
        let (watchers, net) = (&self.reactions.watchers[counter], self.timed.net);
        let is_blocked = |&id: &TransitionId| {
            self.is_safe[counter] && net.rules[net.beginnings[id]].needed().any(|needed| needed == counter)
        };
        watchers.iter().all(is_blocked).then(|| watchers.clone())
    }
}

/// The rules that are on a loop of handovers, or after one. Such a lane would run ahead of the others for ever.
fn after_loops(timed: Timed, takers: &ByCounter<Option<RuleId>>) -> ByRule<bool> {
    let rules = &timed.reactive.untimed;
    let mut followers = takers.clone();
    for (id, rule) in rules.iter_enumerated() {
        if rule.action().is_some_and(|action| action.kind == StepKind::End) {
            rule.needed().for_each(|running| followers[running] = Some(id));
        }
    }
    let mut is_follower = timed.net.by_rule(false);
    followers.iter().flatten().for_each(|&id| is_follower[id] = true);
    let after = |id: RuleId| rules[id].raised().filter_map(|counter| followers[counter]);
    let mut entering = timed.net.by_rule(0_usize);
    rules.indices().filter(|&id| is_follower[id]).flat_map(after).for_each(|next| entering[next] += 1);
    let mut free: Vec<RuleId> = rules.indices().filter(|&id| is_follower[id] && entering[id] == 0).collect();
    while let Some(id) = free.pop() {
        for next in after(id) {
            entering[next] -= 1;
            free.extend((entering[next] == 0).then_some(next));
        }
    }
    entering.iter().map(|&count| count > 0).collect()
}
