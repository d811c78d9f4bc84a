//! Tries to give times to a run of the untimed model: a depth-first search of the zone graph that follows the run
//! as closely as urgency and the clocks allow. What it finds is a real run. Finding none proves nothing.

use std::cmp::Reverse;
use std::collections::VecDeque;

use hashbrown::HashSet;

use crate::engines::derived::{Retelling, RetoldStep};
use crate::explain::Subject;
use crate::model::{Event, Query, Steps};
use crate::net::{ByRule, Cause, Hop, Path, RuleId};

/// The search gives up after this many states for each step of the plan and each rule.
const STATES_PER_STEP: usize = 4;
const MIN_STATES: usize = 500;

pub struct Rehearsal<'r> {
    subject: Subject<'r>,
    plan: &'r Retelling,
    /// By rule: its positions in the plan that are still to come.
    planned: ByRule<VecDeque<usize>>,
    excluded: Option<&'r Steps>,
}

/// A state on the current path.
struct Frame {
    counters: Vec<u64>,
    /// The best last.
    rules: Vec<RuleId>,
    hops: Vec<Hop>,
    /// The rule that led here, and the position in the plan that it used up.
    used: Option<(RuleId, usize)>,
}

impl<'r> Rehearsal<'r> {
    pub fn new(subject: Subject<'r>, plan: &'r Retelling, excluded: Option<&'r Steps>) -> Self {
        let mut planned = subject.net().by_rule(VecDeque::new());
        plan.steps.iter().enumerate().for_each(|(position, step)| planned[step.rule].push_back(position));
        Self { subject, plan, planned, excluded }
    }

    /// `is_goal` is given a path, the state in which it arrives, and whether the whole plan is done.
    pub fn run(mut self, is_goal: impl Fn(&Path, &[u64], bool) -> bool) -> Option<Path> {
        let (net, budget) = (self.subject.net(), self.subject.budget());
        let mut path = Path::at(&net.starts[self.plan.start]);
        let (mut frames, mut seen) = (vec![self.frame(path.start.clone(), None)], HashSet::new());
        let (mut steps_left, lease) = (self.plan.steps.len(), budget.empty_lease());
        let most = MIN_STATES + STATES_PER_STEP * (self.plan.steps.len() + net.rules.len());
        while !is_goal(&path, &frames.last()?.counters, steps_left == 0) {
            (seen.len() < most && budget.check().is_ok()).then_some(())?;
            let frame = frames.last_mut()?;
            let Some(hop) = self.next_hop(frame) else {
                if let Some((rule, position)) = frames.pop()?.used {
                    self.planned[rule].push_front(position);
                    steps_left += 1;
                }
                path.hops.pop();
                continue;
            };
            let mut counters = frame.counters.clone();
            net.apply(&mut counters, &hop);
            let is_planned = !self.planned[hop.rule].is_empty();
            if seen.insert((counters.clone(), steps_left - usize::from(is_planned))) {
                lease.charge((2 * size_of_val(&counters[..]) + size_of::<RuleId>() * net.rules.len()) as u64);
                steps_left -= usize::from(is_planned);
                let used = self.planned[hop.rule].pop_front().map(|position| (hop.rule, position));
                frames.push(self.frame(counters, used));
                path.hops.push(hop);
            }
        }
        Some(path)
    }

    fn frame(&self, counters: Vec<u64>, used: Option<(RuleId, usize)>) -> Frame {
        let net = self.subject.net();
        let is_allowed = |&id: &RuleId| {
            net.rules[id].admits(&counters) && self.excluded.is_none_or(|steps| !net.rules[id].is_among(steps))
        };
        let mut rules = Vec::from_iter(net.rules.indices().filter(is_allowed));
        rules.sort_by_cached_key(|&rule| Reverse(self.position(rule, &counters)));
        Frame { counters, rules, hops: Vec::new(), used }
    }

    /// How soon the plan wants a rule. An event is wanted when a transition is that it would trigger.
    fn position(&self, rule: RuleId, counters: &[u64]) -> usize {
        let (model, net) = (self.subject.model, self.subject.net());
        let next = |rule: RuleId| self.planned[rule].front().copied();
        let triggered = |id| next(net.beginnings[id]).filter(|_| net.is_ready(id, counters));
        let (position, otherwise) = match net.rules[rule].cause {
            Cause::Event(Event::Timer(id)) => (triggered(id), 1),
            Cause::Event(Event::External(first)) => {
                (model.trigger(first).and_then(|it| model.waiting_for(it.clone()).filter_map(triggered).min()), 2)
            }
            Cause::Event(Event::Change(_)) => (next(rule), 2),
            _ => (next(rule), 0),
        };
        position.unwrap_or(self.plan.steps.len() + otherwise)
    }

    /// The first position in the plan of a transition that the hop enables.
    fn first_enabled(&self, hop: &Hop, before: &[u64]) -> usize {
        let (net, mut after) = (self.subject.net(), before.to_vec());
        net.apply(&mut after, hop);
        let is_new = |id| net.satisfies(&after, &Query::Ready(id)) && !net.satisfies(before, &Query::Ready(id));
        let enabled = net.beginnings.indices().filter(|&id| is_new(id));
        enabled.filter_map(|id| self.planned[net.beginnings[id]].front().copied()).min().unwrap_or(usize::MAX)
    }

    /// Of a rule's hops, those with the planned values come first, and else those that let the plan go on.
    fn next_hop(&self, frame: &mut Frame) -> Option<Hop> {
        let net = self.subject.net();
        while frame.hops.is_empty() {
            let rule = frame.rules.pop()?;
            frame.hops = net.hops(rule, &frame.counters);
            frame.hops.reverse();
            if let Some(RetoldStep { values, .. }) = self.planned[rule].front().map(|&next| &self.plan.steps[next]) {
                let written = |hop: &Hop| net.rules[rule].writes().iter().copied().zip(hop.written.clone());
                let matches = |hop: &Hop| written(hop).filter(|value| values.contains(value)).count();
                frame.hops.sort_by_cached_key(|hop| (matches(hop), Reverse(self.first_enabled(hop, &frame.counters))));
            }
        }
        frame.hops.pop()
    }
}
