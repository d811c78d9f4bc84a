//! Follows the searches of one graph, and posts what they show.
//!
//! Each reaches every ending, so it decides the claims about endings and gives one of the two extreme times. That
//! the workflow can always finish, or that a transition is dead, also takes a proof from the links. What holds of
//! the states in between is known only if the reductions have hidden none.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use super::cover::{Cover, NodeId};
use super::endless::{has_timed_loop, piles_up};
use super::graph::Graph;
use super::matrix::Phase;
use super::search::search;
use super::stepper::Label;
use super::timetable::{Stop, path_along};
use crate::engines::board::Board;
use crate::engines::claim::{Claim, Finding};
use crate::engines::method::Technique;
use crate::explain::{Durations, Subject};
use crate::model::{Query, Time};
use crate::net::{Path, RuleId};
use crate::space::timed::arrivals::Objective;

/// What may be spent on exact times where no verdict is waited for: about a tenth of a second.
const WORK_FOR_TIMES: u64 = 100_000_000;
/// A search with fewer zones is left to go on, even if tokens seem to pile up.
const ZONES_BEFORE_SUSPICION: NodeId = 4096;
const FIRST_LOOK: NodeId = 32;

/// A claim of which no bad state has been met.
struct Sought {
    index: usize,
    bad_state: Query,
    is_ending: bool,
}

pub struct Survey<'s> {
    subject: Subject<'s>,
    board: &'s Board<'s>,
    unrefuted: Vec<Sought>,
    completion: Query,
    deadlock: Query,
    /// A run that is under way after a deadline. One that completes says more, so this is posted last.
    late: Vec<(usize, Path)>,
    has_deadlock: bool,
    has_endless_wait: bool,
    needs_environment: bool,
    /// Of the current search.
    has_timed_loop: bool,
    next_look: NodeId,
}

/// Whether a search might decide it.
fn is_within_reach(claim: &Claim) -> bool {
    !matches!(claim, Claim::Live | Claim::Reversible | Claim::Temporal(_))
}

impl<'s> Survey<'s> {
    pub fn new(subject: Subject<'s>, board: &'s Board<'s>) -> Self {
        let sought = |index| {
            let claim = board.claim(index);
            Some(Sought { index, bad_state: claim.bad_state()?, is_ending: claim.bad_ending().is_some() })
        };
        Self {
            subject,
            board,
            unrefuted: board.open().filter_map(sought).collect(),
            completion: subject.goal.completion(),
            deadlock: subject.goal.deadlock(),
            late: Vec::new(),
            has_deadlock: false,
            has_endless_wait: false,
            needs_environment: false,
            has_timed_loop: false,
            next_look: FIRST_LOOK,
        }
    }

    /// Of the questions: lemmas are settled only in passing.
    pub fn open_claims(&self) -> impl Iterator<Item = &Claim> {
        let questions = self.board.open().filter(|&index| index < self.board.questions.len());
        questions.map(|index| self.board.claim(index)).filter(|claim| is_within_reach(claim))
    }

    /// `None` if another search would fare no better.
    pub fn search(&mut self, graph: &mut Graph, objective: Objective) -> Option<()> {
        (self.has_timed_loop, self.next_look) = (false, FIRST_LOOK);
        if self.open_claims().next().is_none() {
            graph.max_work = WORK_FOR_TIMES;
        }
        let (subject, mut observer) =
            (self.subject, |graph: &Graph, cover: &Cover, nodes| self.observe(graph, cover, nodes, objective));
        let found = search(subject, graph, objective, &mut observer);
        if let Some((cover, _lease)) = &found {
            self.conclude(graph, cover, objective);
        }
        if found.is_none() && graph.work > WORK_FOR_TIMES && !self.has_timed_loop {
            self.board.has_many_zones.store(true, Relaxed);
        }
        self.post_late_runs();
        (found.is_some() || self.has_timed_loop).then_some(())
    }

    pub fn post_late_runs(&mut self) {
        for (index, path) in self.late.drain(..) {
            self.board.settle(index, Finding::Late(path), Technique::Zones.into());
        }
    }

    fn observe(&mut self, graph: &Graph, cover: &Cover, nodes: Range<NodeId>, objective: Objective) -> Option<()> {
        self.board.states.fetch_max(nodes.end.into(), Relaxed);
        let mut last_state = None;
        for node in nodes.clone() {
            let state = cover.state(node);
            if !graph.is_expanded(state) && last_state.replace(state) != Some(state) {
                self.inspect(graph, cover, node);
            }
        }
        if objective == Objective::Slowest {
            self.look_for_late_runs(graph, cover, nodes.clone());
        }
        if nodes.end >= self.next_look {
            self.next_look = nodes.end + nodes.end / 4;
            let walk = cover.walk_to(graph, nodes.end - 1);
            if self.subject.net().runaway(nodes.end.into()).is_some()
                || (nodes.end >= ZONES_BEFORE_SUSPICION && piles_up(graph, &walk))
            {
                return None;
            }
            self.has_timed_loop |= objective == Objective::Slowest && has_timed_loop(graph, &walk);
        }
        if graph.work > WORK_FOR_TIMES {
            self.post_late_runs();
            return self.open_claims().next().filter(|_| !self.has_timed_loop).map(|_| ());
        }
        // A loop that takes time passes any deadline in the end.
        (!self.has_timed_loop || self.unpassed_deadlines().next().is_some()).then_some(())
    }

    fn unpassed_deadlines(&self) -> impl Iterator<Item = (usize, Time)> {
        let unpassed = self.board.open().filter(|&index| self.late.iter().all(|late| late.0 != index));
        unpassed.filter_map(|index| match self.board.claim(index) {
            &Claim::InTime(_, limit) => Some((index, limit)),
            _ => None,
        })
    }

    fn look_for_late_runs(&mut self, graph: &Graph, cover: &Cover, nodes: Range<NodeId>) {
        let Some((Some(ticks), node)) = nodes.map(|node| (cover.nodes[node as usize].time, node)).max() else { return };
        let passed = self.unpassed_deadlines().filter(|&(_, limit)| ticks * graph.stepper.tick > limit);
        let with_run = |(index, _)| Some((index, path_along(graph, &cover.walk_to(graph, node), Stop::LatestMoment)?));
        let found: Vec<_> = passed.filter_map(with_run).collect();
        self.late.extend(found);
    }

    /// Looks at a discrete state that is reached for the first time.
    fn inspect(&mut self, graph: &Graph, cover: &Cover, node: NodeId) {
        let (board, net, state) = (self.board, self.subject.net(), &graph.states[cover.state(node)]);
        let (counters, has_ended) = (state.counters(net), state.phase == Phase::Ended);
        let path = || path_along(graph, &cover.walk_to(graph, node), Stop::LastStep(Objective::Fastest));
        let arrival = cover.nodes[node as usize].arrival;
        if let Some(&Label::Rule(rule)) = arrival.parent.map(|parent| &cover.edge(graph, parent, arrival.edge).label) {
            board.note_fired([rule]);
        }
        // With a lane ahead of its time, the counters may be those of no moment.
        let is_bad = |sought: &mut Sought| {
            (has_ended || !(sought.is_ending || graph.is_reduced)) && net.satisfies(&counters, &sought.bad_state)
        };
        for Sought { index, .. } in self.unrefuted.extract_if(.., is_bad) {
            if let Some(path) = path().filter(|path| board.claim(index).is_refuted_by(path)) {
                board.settle(index, Finding::Run(path), Technique::Zones.into());
            }
        }
        let waits_for_ever = state.phase.lets_time_pass()
            && state.clocks.iter().all(|&clock| graph.stepper.window(clock).most.is_none());
        let first = |is_so: bool, was_so: &mut bool| (is_so && !std::mem::replace(was_so, true)).then(path).flatten();
        let found = Durations {
            deadlock: first(has_ended && net.satisfies(&counters, &self.deadlock), &mut self.has_deadlock),
            endless_wait: first(waits_for_ever, &mut self.has_endless_wait),
            needs_environment: first(net.satisfies(&counters, &Query::NeedsEnvironment), &mut self.needs_environment),
            ..Durations::default()
        };
        if found.deadlock.is_some() || found.endless_wait.is_some() || found.needs_environment.is_some() {
            board.post_durations(found, Technique::Zones);
        }
    }

    fn conclude(&self, graph: &Graph, cover: &Cover, objective: Objective) {
        let terminates = cover.is_acyclic();
        let can_always_end = terminates || cover.can_always_end(graph);
        self.post_extreme(graph, cover, objective, can_always_end);
        self.post_firings(graph, cover, can_always_end);
        // A pass of `can-finish` that counts on the environment must say so.
        let is_help_explained = !self.needs_environment || self.board.durations().needs_environment.is_some();
        for index in self.board.open() {
            let is_unrefuted = self.unrefuted.iter().any(|sought| sought.index == index);
            let holds = match self.board.claim(index) {
                Claim::NoEnding(_) => is_unrefuted,
                Claim::AlwaysEnding(_) => is_unrefuted && can_always_end && is_help_explained,
                Claim::Never(_) | Claim::OneSafe(_) => is_unrefuted && !graph.is_reduced,
                Claim::Bounded => terminates || !graph.is_reduced,
                Claim::Terminates => terminates,
                _ => false,
            };
            if holds {
                self.board.settle(index, Finding::Proved, Technique::Zones.into());
            }
        }
    }

    fn post_extreme(&self, graph: &Graph, cover: &Cover, objective: Objective, can_always_end: bool) {
        let net = self.subject.net();
        let is_completion = |&node: &NodeId| {
            let state = &graph.states[cover.state(node)];
            state.phase == Phase::Ended && net.satisfies(&state.counters(net), &self.completion)
        };
        let completions = (0..cover.nodes.len() as NodeId).filter(is_completion);
        let timed = completions.filter_map(|node| Some((cover.nodes[node as usize].time? * graph.stepper.tick, node)));
        let Some((time, node)) = (if objective == Objective::Slowest { timed.max() } else { timed.min() }) else {
            return;
        };
        let path = path_along(graph, &cover.walk_to(graph, node), Stop::LastStep(objective));
        let is_bounded = can_always_end && !self.has_deadlock && !self.has_endless_wait;
        let found = match objective {
            Objective::Fastest => Durations { fastest: path, at_least: time, ..Durations::default() },
            Objective::Slowest => {
                Durations { slowest: path, at_most: is_bounded.then_some(time), ..Durations::default() }
            }
        };
        self.board.post_durations(found, Technique::Zones);
    }

    fn post_firings(&self, graph: &Graph, cover: &Cover, can_always_end: bool) {
        let board = self.board;
        for link in &cover.links {
            let label = &cover.edge(graph, link.from, link.edge).label;
            // A loop might stop time before a handover is due.
            if can_always_end || matches!(label, Label::Rule(_)) {
                board.note_fired(label.rules());
            }
        }
        // A loop can make the reductions put a step off for ever, but not on the way to an ending.
        let is_complete = can_always_end || !graph.is_reduced;
        let fires = |rule: RuleId| (is_complete || board.has_fired(rule)).then(|| board.has_fired(rule));
        for index in board.open() {
            if let Claim::Fires(groups) = board.claim(index)
                && let Some(finding) = Finding::of_firings(groups, fires)
            {
                board.settle(index, finding, Technique::Zones.into());
            }
        }
    }
}
