//! Random walks and guided search: follows single runs, with no memory of states. They apply to any
//! net, and can show a violation or that a rule fires, but never that there is no violation.

mod guide;

use std::sync::Arc;
use std::time::Duration;

pub use self::guide::Guide;
use super::board::Board;
use super::claim::{Claim, Finding};
use super::method::{Method, Technique};
use super::question::{Question, Ruling};
use super::view::{Hint, View};
use super::{Engine, Status};
use crate::budget::Budget;
use crate::explain::Subject;
use crate::model::Query;
use crate::net::runs::{Walker, first_cycle};
use crate::net::structure::possible_rules;
use crate::net::{ByRule, RuleId};
use crate::space::{Lasso, Purpose};

const LONGEST_RUN: usize = 1 << 19;
/// Counter values to hold while looking for a pump.
const PUMP_SEARCH_SIZE: usize = 1 << 17;

pub struct Walks<'a>(pub Arc<View<'a>>);

impl Engine for Walks<'_> {
    fn resume(&mut self, slice: Duration) -> Status {
        let (view, microseconds) = (&*self.0, slice.as_micros() as usize);
        // In a small net there is little to find, and the walk need not use up its time.
        let pace = if view.purpose == Purpose::Hunt { 100 } else { 1 + view.net().rules.len() / 32 };
        walk(view, &view.hints(), microseconds as u64, microseconds * pace, &view.budget().part(slice));
        Status::OpenEnded
    }
}

/// Walks alone, for a net that may lack some of the model's steps. A question has no ruling unless a run decides it.
pub fn decide(subject: Subject, questions: &[&dyn Question], steps: usize) -> Vec<Option<Ruling>> {
    let (board, budget, all) =
        (Board::new(questions, subject.net()), subject.budget(), Vec::from_iter(0..questions.len()));
    let open = Vec::from_iter(all.iter().copied().filter(|&index| board.is_open(index)));
    // What they have found when the time is up is on the board.
    let _ = budget.optional(|| {
        walk(&View::of_original(subject.explorer, &board, &open, Purpose::Check), &[], 0, steps, &budget.fraction(2))
    });
    all.into_iter().map(|index| Some(board.outcome(index)?.ruling(questions[index], budget))).collect()
}

/// Walks for about `steps` steps.
pub fn walk(view: &View, hints: &[Hint], seed: u64, mut steps: usize, budget: &Budget) {
    let net = view.net();
    let mut tour = Tour { view, budget, walker: Walker::new(net, &net.starts[0], seed), has_fired: net.by_rule(false) };
    let changers = Guide::changers(net);
    let goals: Vec<_> =
        view.open().filter_map(|(index, claim)| Some((index, net.relaxed(&claim.bad_state()?)))).collect();
    for run in 1usize.. {
        if steps == 0 || view.is_done() || budget.check().is_err() {
            return;
        }
        let unfired = tour.unfired_rule().map(|rule| (rule, net.rules[rule].query()));
        let random = &mut tour.walker.random;
        let open = goals.iter().filter(|(index, _)| view.board.is_open(*index)).map(|(_, goal)| goal);
        let goal = random.choice(open.chain(unfired.iter().map(|(_, goal)| goal)).collect::<Vec<_>>());
        // Most runs are short, and now and then one is much longer.
        let mut length = (2 * net.rules.len() + 32) << run.trailing_zeros();
        let guide = match (random.u8(..9), goal) {
            (choice, _) if !hints.is_empty() && (run <= hints.len() || choice == 0) => {
                let hint = &hints[run % hints.len()];
                length = length
                    .saturating_add(hint.iter().fold(0, |sum, &times| usize::saturating_add(sum, times as usize)));
                Guide::Counted(hint.clone())
            }
            (1, Some(goal)) => Guide::Closer(goal),
            (2 | 3, Some(goal)) => Guide::Backwards(goal, &changers),
            (4, _) => Guide::Narrowing,
            (5, _) => Guide::Biased(random.u64(..)),
            (6, _) => Guide::Newest,
            (7, _) => Guide::Repeating,
            _ => Guide::Uniform,
        };
        tour.run(guide, length.min(LONGEST_RUN.max(4 * net.rules.len())).min(steps));
        steps = steps.saturating_sub(1 + tour.walker.path.hops.len());
    }
}

struct Tour<'t> {
    view: &'t View<'t>,
    budget: &'t Budget,
    walker: Walker<'t>,
    has_fired: ByRule<bool>,
}

impl Tour<'_> {
    fn seeks_firings(&self) -> bool {
        self.view.open().any(|(_, claim)| matches!(claim, Claim::Fires(_)))
    }

    fn unfired_rule(&mut self) -> Option<RuleId> {
        let rules = if self.seeks_firings() { self.has_fired.len() } else { 0 };
        self.walker
            .random
            .choice(self.has_fired.indices().take(rules).filter(|&rule| !self.has_fired[rule]).collect::<Vec<_>>())
    }

    fn run(&mut self, mut guide: Guide, length: usize) {
        let method = if guide.is_random() { Technique::RandomWalk } else { Technique::GuidedSearch };
        let (view, net, seeks_firings) = (self.view, self.view.net(), self.seeks_firings());
        let mut sought: Vec<_> =
            view.open().filter(|(_, claim)| matches!(claim, Claim::Never(_) | Claim::OneSafe(_))).collect();
        let mut newly_fired = Vec::new();
        self.walker.restart();
        for step in 0..length {
            let Walker { counters, path, ready, .. } = &self.walker;
            for (index, _) in sought.extract_if(.., |(_, claim)| self.shows(claim)) {
                view.settle(index, view.lift_run(index, path).map(Finding::Run), method);
            }
            for &rule in ready.iter().rev().take(if seeks_firings { 16 } else { 0 }) {
                if !self.has_fired[rule] && !net.hops(rule, counters).is_empty() {
                    self.has_fired[rule] = true;
                    newly_fired.push(rule);
                }
            }
            let has_ended = net.timed().is_some() && net.satisfies(counters, &Query::Ending);
            let wish = guide.wish(&mut self.walker);
            let is_over = has_ended || (step % 64 == 63 && (self.budget.check().is_err() || view.is_done()));
            if is_over {
                break;
            }
            let Some(rule) = self.walker.step(wish) else { break };
            if !std::mem::replace(&mut self.has_fired[rule], true) {
                newly_fired.push(rule);
            }
        }
        if !newly_fired.is_empty() {
            view.note_fired(newly_fired.into_iter(), method);
        }
        self.judge_run(method);
    }

    fn shows(&self, claim: &Claim) -> bool {
        let Walker { net, counters, path, .. } = &self.walker;
        match (claim, path.hops.last().map(|hop| &net.rules[hop.rule])) {
            (Claim::Never(query), _) => net.satisfies(counters, query),
            (Claim::OneSafe(watched), None) => watched.iter().any(|&counter| counters[counter] > 1),
            (Claim::OneSafe(watched), Some(rule)) => {
                let mut touched = rule.changes.iter().map(|change| &change.0).chain(rule.writes());
                touched.any(|counter| counters[*counter] > 1 && watched.binary_search(counter).is_ok())
            }
            _ => false,
        }
    }

    fn judge_run(&self, technique: Technique) {
        let (view, Walker { net, counters, path, .. }) = (self.view, &self.walker);
        let has_ended = net.satisfies(counters, &Query::Ending);
        let pump_search = path.hops.len().min(PUMP_SEARCH_SIZE / (net.counters.len() + 1)).min(100);
        let pump = || net.find_pump(&path.prefix(pump_search));
        for (index, claim) in view.open() {
            let lift = |steps: std::ops::Range<usize>| {
                view.lift_loop(index, &Lasso { path: path.prefix(steps.end), loop_from: steps.start })
            };
            match claim {
                _ if has_ended && claim.bad_ending().is_some_and(|query| net.satisfies(counters, &query)) => {
                    view.settle(index, view.lift_run(index, path).map(Finding::Run), technique)
                }
                Claim::Bounded => view.settle(index, pump().and_then(lift), technique),
                Claim::Terminates => view.settle(index, first_cycle(net, path).or_else(pump).and_then(lift), technique),
                Claim::Live => view.settle(index, self.first_loss(), Method(vec![technique, Technique::Siphons])),
                _ => {}
            }
        }
    }

    /// Where the run first empties a siphon that some transition needs.
    fn first_loss(&self) -> Option<Finding> {
        let Walker { net, path, .. } = &self.walker;
        let lost = |hops: usize| {
            let is_possible = possible_rules(net, &[net.end_of(&path.prefix(hops))]);
            self.view.lost(net.rules.indices().filter(|&rule| is_possible[rule]))
        };
        if lost(path.hops.len()).is_empty() {
            return None;
        }
        let first = Vec::from_iter(0..path.hops.len()).partition_point(|&hops| lost(hops).is_empty());
        Some(Finding::Lost(self.view.lift_path(&path.prefix(first))?, lost(first)))
    }
}
