//! Local time for independent lanes (after Bengtsson, Jonsson, Lilius and Yi, 1998).
//!
//! The end of an operation, with the firings and starts that must follow it, is a *handover*. Where nothing else
//! can see or disturb one, it is taken ahead of its time: the new due dates count from the old one, and its order
//! among the steps of other lanes is never chosen. Of two lanes that the same joins wait for, the one that ends
//! first is not seen either. This keeps every ending and its time, and every endless run.

use super::privacy::Privacy;
use super::reactions::Reactions;
use crate::budget::checkpoint;
use crate::interpreter::StepKind;
use crate::model::TransitionId;
use crate::net::timed::Timed;
use crate::net::{CounterId, Hop, RuleId};

/// For all outcomes of a handover. Choices side by side multiply them.
const MAX_HOPS: usize = 4096;
const MAX_OUTCOMES: usize = 32;

pub struct Handover {
    pub outcomes: Vec<Outcome>,
    /// Sorted. They need a token that some outcome leaves, so they cannot be enabled before it.
    pub joins: Vec<TransitionId>,
}

impl Handover {
    /// Nothing waits for it, and the run cannot end before what it starts.
    pub fn is_unseen(&self) -> bool {
        self.joins.is_empty() && self.outcomes.iter().all(|outcome| !outcome.starts.is_empty())
    }
}

#[derive(Clone, Default)]
pub struct Outcome {
    /// Each has what its rule would write without events and time.
    pub hops: Vec<Hop>,
    pub starts: Vec<TransitionId>,
    pub counters: Vec<u64>,
    /// The counters that were raised, and how many of them have been passed on.
    fed: Vec<CounterId>,
    passed_on: usize,
}

pub struct Lanes<'n> {
    timed: Timed<'n>,
    privacy: Privacy,
}

impl<'n> Lanes<'n> {
    pub fn new(timed: Timed<'n>, reactions: &Reactions) -> Self {
        Self { timed, privacy: Privacy::of(timed, reactions) }
    }

    /// That of a running operation's oldest instance, in a state in which nothing is urgent.
    pub fn handover(&self, operation: TransitionId, counters: &[u64]) -> Option<Handover> {
        let end = self.privacy.ends[operation]?;
        let (mut found, mut pending) = (Handover { outcomes: Vec::new(), joins: Vec::new() }, Vec::new());
        let before = Outcome { counters: counters.to_vec(), ..Outcome::default() };
        self.branch(before, vec![end], &mut pending)?;
        while let Some(mut outcome) = pending.pop() {
            checkpoint();
            if outcome.hops.len() > MAX_HOPS || found.outcomes.len() + pending.len() >= MAX_OUTCOMES {
                return None;
            }
            if let Some(&counter) = outcome.fed.get(outcome.passed_on) {
                let enabled = self.enabled_takers(counter, &outcome.counters)?;
                if enabled.is_empty() {
                    outcome.passed_on += 1;
                    pending.push(outcome);
                } else {
                    self.branch(outcome, enabled, &mut pending)?;
                }
            } else {
                for &counter in outcome.fed.iter().filter(|&&counter| outcome.counters[counter] > 0) {
                    found.joins.extend(self.privacy.joins[counter].as_ref()?);
                }
                found.outcomes.push(outcome);
            }
        }
        found.joins.sort_unstable();
        found.joins.dedup();
        Some(found)
    }

    fn enabled_takers(&self, counter: CounterId, counters: &[u64]) -> Option<Vec<RuleId>> {
        let mut enabled = Vec::new();
        for &taker in &self.privacy.takers[counter] {
            enabled.extend(self.timed.is_enabled(taker, counters).ok()?.then_some(self.timed.net.beginnings[taker]));
        }
        Some(enabled)
    }

    /// Adds one continuation for each of the rules and each of its results.
    fn branch(&self, outcome: Outcome, rules: Vec<RuleId>, pending: &mut Vec<Outcome>) -> Option<()> {
        let (net, untimed) = (self.timed.net, &self.timed.reactive.untimed);
        let mut hops = Vec::new();
        for rule in rules {
            let results = net.untimed_outcomes(&untimed[rule], |counter| outcome.counters[counter]).ok()?;
            hops.extend(results.into_iter().map(|written| Hop { rule, written }));
        }
        let count = (!hops.is_empty()).then_some(hops.len())?;
        for (mut next, hop) in std::iter::repeat_n(outcome, count).zip(hops) {
            let rule = &untimed[hop.rule];
            net.apply(&mut next.counters, &hop);
            next.fed.extend(rule.raised());
            next.starts.extend(rule.action().filter(|action| action.kind == StepKind::Start).map(|it| it.transition));
            next.hops.push(hop);
            pending.push(next);
        }
        Some(())
    }
}
