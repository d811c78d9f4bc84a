//! Decides a model with a short loop inside a long wait on its [widened zone graph](super::widening).
//!
//! That graph covers every run, so it proves that nothing bad happens, that runs end, and how long they and
//! their waits take at most. What it shows to be possible counts only once a [real run](super::witness) is found.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use hashbrown::HashMap;

use super::locations::{Locations, Stopwatch, earliest, latest};
use super::widening::{Link, Measure, Node, WidenedGraph};
use super::witness::Hunt;
use crate::budget::Budget;
use crate::engines::board::Board;
use crate::engines::claim::{Claim, Finding};
use crate::engines::method::Technique;
use crate::engines::problem::Conclusion;
use crate::engines::temporal::Response;
use crate::engines::{Engine, Status};
use crate::explain::{Durations, Subject};
use crate::model::{Model, Query, Time, TransitionId};
use crate::net::timed::{Clock, FOREVER, Zone};
use crate::net::{Path, RuleId};

/// The first try widens every loop with this many rounds, which gives a smaller graph and weaker bounds.
const FEW_ROUNDS: Time = 4;

pub struct Polling<'a> {
    pub subject: Subject<'a>,
    pub board: &'a Board<'a>,
    /// It leaves a model alone unless some loop fits into some wait this many times.
    pub min_rounds: Time,
}

impl Polling<'_> {
    pub const MANY_ROUNDS: Time = 32;
}

impl Engine for Polling<'_> {
    fn resume(&mut self, slice: Duration) -> Status {
        let budget = self.subject.budget().part(slice);
        if has_short_loop(self.subject.model, self.min_rounds) {
            // Periods nest, as hours do in days, so a long wait may have no single loop with many rounds.
            let coarse = self.min_rounds.min(FEW_ROUNDS);
            let _ = budget.optional(|| {
                self.decide(coarse, &budget)?;
                (coarse < self.min_rounds && !self.board.is_answered()).then(|| self.decide(self.min_rounds, &budget))
            });
        }
        if budget.ran_out() { Status::Unfinished } else { Status::Finished }
    }
}

/// Whether some clock that starts again and again is that much shorter than another.
fn has_short_loop(model: &Model, min_rounds: Time) -> bool {
    let lengths = |id: TransitionId| [Clock::Timer(id), Clock::Operation(id, 0)].map(|clock| clock.window(model).1);
    let is_repeating = model.repeating();
    let repeated = model.transitions.indices().filter(|&id| is_repeating[id]).flat_map(lengths);
    let longest = model.transitions.indices().flat_map(lengths).max().unwrap_or(0);
    repeated.filter(|&length| length > 0).min().is_some_and(|shortest| longest / shortest >= min_rounds)
}

impl Polling<'_> {
    fn decide(&self, min_rounds: Time, budget: &Budget) -> Option<()> {
        let mut locations = Locations::new(self.subject.net().timed()?, budget);
        let mut analyse = |measure, analysis: &dyn Fn(&Analysis) -> Option<()>| {
            let graph = WidenedGraph::of(&mut locations, measure, min_rounds, budget)?;
            self.board.states.fetch_max(graph.nodes.len() as u64, Relaxed);
            analysis(&Analysis {
                subject: self.subject,
                board: self.board,
                locations: &locations,
                graph: &graph,
                budget,
            });
            Some(())
        };
        analyse(Measure::Run(Stopwatch::Earliest), &|analysis| analysis.decide_states())?;
        analyse(Measure::Run(Stopwatch::Latest), &|analysis| analysis.decide_runs());
        for index in self.board.open() {
            if let Claim::Temporal(problem) = self.board.claim(index)
                && let Some(response) = Response::of(&problem.property)
            {
                analyse(Measure::Wait(response), &|analysis| analysis.decide_response(index, response.limit));
            }
        }
        Some(())
    }
}

struct Analysis<'a> {
    subject: Subject<'a>,
    board: &'a Board<'a>,
    locations: &'a Locations<'a>,
    graph: &'a WidenedGraph<'a>,
    budget: &'a Budget,
}

impl Analysis<'_> {
    fn settle(&self, index: usize, finding: Finding) {
        self.board.settle(index, finding, Technique::Widening.into());
    }

    fn post(&self, durations: Durations) {
        self.board.post_durations(durations, Technique::Widening);
    }

    /// By node.
    fn matching(&self, query: &Query) -> Vec<bool> {
        let mut known = HashMap::new();
        let matches =
            |node: &Node| *known.entry(node.location).or_insert_with(|| self.locations.satisfies(node.location, query));
        self.graph.nodes.iter().map(matches).collect()
    }

    fn hunt(&self, is_timed: bool, score: &dyn Fn(usize, &Zone) -> Option<Time>) -> Option<Path> {
        let Self { locations, graph, budget, .. } = *self;
        let path = Hunt { locations, graph, budget, is_timed, score }.best_run()?;
        self.board.note_fired(path.hops.iter().map(|hop| hop.rule));
        Some(path)
    }

    fn run_to(&self, is_target: &[bool]) -> Option<Path> {
        self.hunt(false, &|node, _| is_target[node].then_some(0))
    }

    /// Which states there are, and the least time.
    fn decide_states(&self) -> Option<()> {
        let (board, nodes) = (self.board, &self.graph.nodes);
        for index in board.open() {
            let claim = board.claim(index);
            if matches!(claim, Claim::Bounded) {
                self.settle(index, Finding::Proved);
            }
            let Some(is_bad) = claim.bad_state().map(|query| self.matching(&query)) else { continue };
            if !is_bad.contains(&true) && claim.is_invariant() {
                self.settle(index, Finding::Proved);
            } else if let Some(path) = self.run_to(&is_bad).filter(|path| claim.is_refuted_by(path)) {
                self.settle(index, Finding::Run(path));
            }
        }
        let is_completion = self.matching(&self.subject.goal.completion());
        let least = (0..nodes.len()).filter(|&node| is_completion[node]).map(|node| earliest(&nodes[node].zone)).min();
        self.post(Durations {
            at_least: least.unwrap_or(0),
            fastest: self.hunt(true, &|node, zone| is_completion[node].then(|| -earliest(zone))),
            deadlock: self.run_to(&self.matching(&self.subject.goal.deadlock())),
            ..Durations::default()
        });
        Some(())
    }

    /// Whether runs end, and the greatest time.
    fn decide_runs(&self) -> Option<()> {
        let (Subject { goal, .. }, board, nodes) = (self.subject, self.board, &self.graph.nodes);
        let most = nodes.iter().map(|node| latest(&node.zone)).max().filter(|&most| most < FOREVER);
        let terminates = !self.may_step_for_ever(|_| true, most.is_some())?;
        let can_finish = terminates && !self.matching(&goal.deadlock()).contains(&true);
        let is_idle = self.matching(&Query::NeedsEnvironment);
        let needs_environment = self.run_to(&is_idle);
        // A pass that counts on the environment must say so, which takes a run that shows it.
        let is_help_explained = needs_environment.is_some() || !is_idle.contains(&true);
        self.post(Durations { needs_environment, ..Durations::default() });
        for index in board.open() {
            match board.claim(index) {
                Claim::Terminates if terminates => self.settle(index, Finding::Proved),
                Claim::AlwaysEnding(_) if can_finish && is_help_explained => self.settle(index, Finding::Proved),
                _ => {}
            }
        }
        let is_open_wait = |node: &Node| {
            let location = &self.locations.all[node.location];
            !location.has_ended && location.clocks.is_stable && location.clocks.running.is_empty()
        };
        let endless_wait = self.run_to(&Vec::from_iter(nodes.iter().map(is_open_wait)));
        self.post(Durations { at_most: most.filter(|_| can_finish), endless_wait, ..Durations::default() });
        if most.is_some() {
            let is_completion = self.matching(&goal.completion());
            let slowest = self.hunt(true, &|node, zone| is_completion[node].then(|| latest(zone)));
            self.post(Durations { slowest, ..Durations::default() });
        }
        for index in board.open() {
            match *board.claim(index) {
                Claim::InTime(_, limit) => {
                    let late = self.hunt(true, &|_, zone| (latest(zone) > limit).then_some(limit + 1));
                    late.into_iter().for_each(|path| self.settle(index, Finding::Late(path)));
                }
                Claim::Fires(ref groups) => {
                    self.firings(groups).into_iter().for_each(|found| self.settle(index, found))
                }
                _ => {}
            }
        }
        Some(())
    }

    /// A transition that begins in a node is urgent, so it does with all clock values.
    fn firings(&self, groups: &[Vec<RuleId>]) -> Option<Finding> {
        let mut is_possible = self.subject.net().by_rule(false);
        self.graph.links().for_each(|(_, _, link)| is_possible[self.locations.rule(link.step)] = true);
        for &rule in groups.iter().flatten().rev().filter(|&&rule| is_possible[rule] && !self.board.has_fired(rule)) {
            let offers = |node: &Node| node.links.iter().any(|link| self.locations.rule(link.step) == rule);
            self.board.note_fired(self.run_to(&Vec::from_iter(self.graph.nodes.iter().map(offers))).map(|_| rule));
        }
        Finding::of_firings(groups, |rule| {
            (self.board.has_fired(rule) || !is_possible[rule]).then_some(is_possible[rule])
        })
    }

    fn decide_response(&self, index: usize, limit: Time) -> Option<()> {
        let nodes = &self.graph.nodes;
        let is_waiting = |node: usize| nodes[node].stopwatch != Stopwatch::Off;
        let has_ended = |node: usize| self.locations.all[nodes[node].location].has_ended;
        let is_late = |node, zone: &Zone| is_waiting(node) && (has_ended(node) || latest(zone) > limit);
        if (0..nodes.len()).any(|node| is_late(node, &nodes[node].zone)) {
            self.settle(index, Finding::Late(self.hunt(true, &|node, zone| is_late(node, zone).then_some(limit + 1))?));
        } else if !self.may_step_for_ever(|link| is_waiting(link.target) && !link.restarts_stopwatch, true)? {
            self.settle(index, Finding::Temporal(Conclusion { holds: true, trail: None }));
        }
        Some(())
    }

    /// Whether a run along these links may take steps without end. A run that stays in a component has only so
    /// much time if a clock runs all through it. It then takes a step that needs time only so often.
    fn may_step_for_ever(&self, is_allowed: impl Fn(&Link) -> bool, is_time_limited: bool) -> Option<bool> {
        let (graph, Locations { all, steps, .. }, model) = (self.graph, self.locations, self.subject.model);
        let needs_time = |link: &Link| steps[link.step].due.is_some_and(|clock| clock.window(model).0 > 0);
        let is_kept_at_first = |link: &Link| is_allowed(link) && !(is_time_limited && needs_time(link));
        let mut is_kept =
            Vec::from_iter(graph.nodes.iter().map(|node| Vec::from_iter(node.links.iter().map(is_kept_at_first))));
        loop {
            let components = graph.components(|node, index| is_kept[node][index], self.budget)?;
            let is_inside = |&(node, index, link): &(usize, usize, &Link)| {
                is_kept[node][index] && components.are_joined(node, link.target)
            };
            let inside = Vec::from_iter(graph.links().filter(is_inside));
            let mut lasting: HashMap<usize, Vec<Clock>> = HashMap::new();
            for &(node, _, link) in &inside {
                let running = &all[graph.nodes[node].location].clocks.running;
                let clocks = lasting.entry(components.of_node(node)).or_insert_with(|| running.clone());
                clocks.retain(|clock| running.contains(clock) && steps[link.step].due != Some(*clock));
            }
            let is_spent = |(node, _, link): &&(usize, usize, &Link)| {
                needs_time(link) && !lasting[&components.of_node(*node)].is_empty()
            };
            let spent = Vec::from_iter(inside.iter().filter(is_spent));
            if spent.is_empty() {
                return Some(
                    inside
                        .iter()
                        .any(|(_, _, link)| self.subject.net().rules[self.locations.rule(link.step)].is_step()),
                );
            }
            spent.into_iter().for_each(|&(node, index, _)| is_kept[node][index] = false);
        }
    }
}
