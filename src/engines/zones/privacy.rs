//! The side conditions of [local time](super::lanes): which steps nothing else can see or disturb.
//!
//! Most rest on a place being safe by an invariant, which holds whatever the times are. So while one token is on
//! its way there, the place is empty, and no other can come.

use super::reactions::Reactions;
use crate::budget::checkpoint;
use crate::interpreter::{Action, StepKind};
use crate::model::{ByTransition, TransitionId};
use crate::net::structure::Structure;
use crate::net::timed::Timed;
use crate::net::{ByCounter, Counter, CounterId, Rule, RuleId};

pub struct Privacy {
    /// The rule that ends an operation, if it may be taken ahead of time.
    pub ends: ByTransition<Option<RuleId>>,
    /// All the transitions that take from a counter, if they may do so ahead of time; or else none.
    pub takers: ByCounter<Vec<TransitionId>>,
    /// The transitions that need a counter, if a token may be left there ahead of time.
    pub joins: ByCounter<Option<Vec<TransitionId>>>,
}

impl Privacy {
    pub fn of(timed: Timed, reactions: &Reactions) -> Self {
        let (net, model, facts) = (timed.net, timed.model(), Facts::of(timed, reactions));
        let mut privacy = Self {
            ends: model.by_transition(None),
            takers: net.counters.indices().map(|counter| facts.takers(counter)).collect(),
            joins: net.counters.indices().map(|counter| facts.joins(counter)).collect(),
        };
        for (id, rule) in timed.reactive.untimed.iter_enumerated() {
            let has_a_way_on =
                |counter: CounterId| !privacy.takers[counter].is_empty() || privacy.joins[counter].is_some();
            // One with no upper bound may never end.
            if let Some(Action { transition, kind: StepKind::End }) = rule.action()
                && model.duration(transition).most.is_some()
                && facts.is_quiet(id, &[])
                && rule.raised().all(has_a_way_on)
            {
                privacy.ends[transition] = Some(id);
            }
        }
        privacy.cut_loops(timed);
        privacy
    }

    /// A lane with a loop of handovers would run ahead of the others for ever. A search in depth finds one place on each.
    fn cut_loops(&mut self, timed: Timed) {
        let net = timed.net;
        let (mut is_visited, mut is_on_path) = (net.by_counter(false), net.by_counter(false));
        for root in net.counters.indices() {
            let mut path = vec![(None, vec![root])];
            while let Some((counter, unfollowed)) = path.last_mut() {
                checkpoint();
                match unfollowed.pop() {
                    Some(next) if is_on_path[next] => self.takers[next].clear(),
                    Some(next) if !is_visited[next] => {
                        (is_visited[next], is_on_path[next]) = (true, true);
                        path.push((Some(next), self.places_after(next, timed)));
                    }
                    Some(_) => {}
                    None => {
                        counter.iter().for_each(|&counter| is_on_path[counter] = false);
                        path.pop();
                    }
                }
            }
        }
    }

    /// Where a token may go next ahead of time, also by way of an operation.
    fn places_after(&self, counter: CounterId, timed: Timed) -> Vec<CounterId> {
        let steps =
            self.takers[counter].iter().flat_map(|&id| self.ends[id].into_iter().chain([timed.net.beginnings[id]]));
        steps.flat_map(|rule| timed.reactive.untimed[rule].raised()).collect()
    }
}

struct Facts<'f> {
    timed: Timed<'f>,
    reactions: &'f Reactions,
    is_safe: ByCounter<bool>,
    /// Whether a write arc or a reset arc sets it.
    is_computed: ByCounter<bool>,
    producers: ByCounter<usize>,
}

impl<'f> Facts<'f> {
    fn of(timed: Timed<'f>, reactions: &'f Reactions) -> Self {
        let net = timed.net;
        let bounds = Structure::from_invariants(net, &vec![0; net.counters.len()]).bounds;
        let is_safe = bounds.iter().map(|bound| bound.is_some_and(|bound| bound <= 1)).collect();
        let (mut is_computed, mut producers) = (net.by_counter(false), net.by_counter(0));
        for rule in &timed.reactive.untimed {
            rule.writes().iter().for_each(|&counter| is_computed[counter] = true);
            rule.raised().for_each(|counter| producers[counter] += 1);
        }
        Self { timed, reactions, is_safe, is_computed, producers }
    }

    /// Apart from its `rivals`, transitions notice only the tokens that it adds.
    fn is_quiet(&self, id: RuleId, rivals: &[TransitionId]) -> bool {
        let rule = &self.timed.reactive.untimed[id];
        let is_hidden = |&(counter, change): &(CounterId, i64)| {
            let watchers = &self.reactions.watchers[counter];
            !self.is_computed[counter] && (change > 0 || watchers.is_empty() || watchers == rivals)
        };
        self.reactions.listeners[id].is_empty()
            && rule.changes.iter().all(is_hidden)
            && rule.inputs().all(|counter| self.goes_with_its_token(counter, rule))
    }

    /// Whether the values of a counter are those of a single token, which the rule brings or takes.
    fn goes_with_its_token(&self, values: CounterId, rule: &Rule) -> bool {
        let tokens = match self.timed.net.counters[values] {
            Counter::Contents(place) if self.timed.model().places[place].values.is_empty() => Some(place.into()),
            Counter::Instances(id) => self.timed.net.running(id),
            _ => None,
        };
        tokens.is_some_and(|tokens| self.is_safe[tokens] && rule.change(tokens) != 0)
    }

    /// They form a free choice: all wait for the same tokens, and for nothing else.
    fn takers(&self, counter: CounterId) -> Vec<TransitionId> {
        let watchers = &self.reactions.watchers[counter];
        let may_go_ahead = |&transition: &TransitionId| {
            checkpoint();
            let id = self.timed.net.beginnings[transition];
            let rule = &self.timed.reactive.untimed[id];
            let takes_one_of_each = rule.guards.iter().all(|guard| rule.change(guard.counter) == -1);
            // Tokens from one source keep their order, but a join might pair them with the wrong partners.
            let keeps_order = self.is_safe[counter] || (self.producers[counter] == 1 && rule.guards.len() == 1);
            let is_untriggered = self.timed.model().trigger(transition).is_none();
            keeps_order && is_untriggered && takes_one_of_each && self.is_quiet(id, watchers)
        };
        if watchers.iter().all(may_go_ahead) { watchers.clone() } else { Vec::new() }
    }

    fn joins(&self, counter: CounterId) -> Option<Vec<TransitionId>> {
        let (watchers, net) = (&self.reactions.watchers[counter], self.timed.net);
        let is_blocked = |&id: &TransitionId| {
            self.is_safe[counter] && net.rules[net.beginnings[id]].needed().any(|needed| needed == counter)
        };
        watchers.iter().all(is_blocked).then(|| watchers.clone())
    }
}
