//! Looks for violations along single runs.

mod guide;

pub use self::guide::Guide;
use super::claim::Claim;
use super::view::View;
use crate::budget::Budget;
use crate::model::Query;
use crate::net::runs::{Walker, first_cycle};
use crate::net::structure::possible_rules;
use crate::net::{Path, RuleId};
use crate::space::Lasso;

const LONGEST_RUN: usize = 1 << 19;
/// Counter values to hold while looking for a pump.
const PUMP_SEARCH_SIZE: usize = 1 << 17;

/// Walks for about `steps` steps. `hints` say how often each rule might fire on the way to a violation.
pub fn walk(view: &View, hints: &[Vec<u64>], seed: u64, mut steps: usize, budget: &Budget) {
    let net = view.net();
    let mut tour =
        Tour { view, budget, walker: Walker::new(net, &net.starts[0], seed), has_fired: vec![false; net.rules.len()] };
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
    has_fired: Vec<bool>,
}

impl Tour<'_> {
    fn seeks_firings(&self) -> bool {
        self.view.open().any(|(_, claim)| matches!(claim, Claim::Fires(_)))
    }

    fn unfired_rule(&mut self) -> Option<RuleId> {
        let rules = if self.seeks_firings() { self.has_fired.len() } else { 0 };
        self.walker.random.choice((0..rules).filter(|&rule| !self.has_fired[rule]).collect::<Vec<_>>())
    }

    fn run(&mut self, mut guide: Guide, length: usize) {
        let method = if guide.is_random() { "a random walk" } else { "guided search" };
        let (view, net, seeks_firings) = (self.view, self.view.net(), self.seeks_firings());
        let mut sought: Vec<_> =
            view.open().filter(|(_, claim)| matches!(claim, Claim::Never(_) | Claim::OneSafe(_))).collect();
        let mut newly_fired = Vec::new();
        self.walker.restart();
        for step in 0..length {
            let Walker { counters, path, ready, .. } = &self.walker;
            for (index, _) in sought.extract_if(.., |(_, claim)| self.shows(claim)) {
                view.refute(index, path, method);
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
            let Some(rule) = (!is_over).then(|| self.walker.step(wish)).flatten() else { break };
            newly_fired.extend((!std::mem::replace(&mut self.has_fired[rule], true)).then_some(rule));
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

    fn judge_run(&self, method: &str) {
        let (view, Walker { net, counters, path, .. }) = (self.view, &self.walker);
        let has_ended = net.satisfies(counters, &Query::Ending);
        let prefix = |hops: usize| Path { start: path.start.clone(), hops: path.hops[..hops].to_vec(), schedule: None };
        let lasso = |steps: std::ops::Range<usize>| Lasso { path: prefix(steps.end), loop_from: steps.start };
        let pump = || net.find_pump(&prefix(path.hops.len().min(PUMP_SEARCH_SIZE / (net.counters.len() + 1)).min(100)));
        for (index, claim) in view.open() {
            match claim {
                _ if has_ended && claim.bad_ending().is_some_and(|query| net.satisfies(counters, &query)) => {
                    view.refute(index, path, method)
                }
                Claim::Bounded => {
                    pump().into_iter().for_each(|steps| view.refute_by_loop(index, &lasso(steps), method))
                }
                Claim::Terminates => {
                    let found = first_cycle(net, path).or_else(pump);
                    found.into_iter().for_each(|steps| view.refute_by_loop(index, &lasso(steps), method));
                }
                Claim::Live => {
                    let lost = |hops: usize| {
                        let is_possible = possible_rules(&net.rules, &[net.end_of(&prefix(hops))]);
                        view.lost((0..net.rules.len()).filter(|&rule| is_possible[rule]))
                    };
                    if !lost(path.hops.len()).is_empty() {
                        let first = Vec::from_iter(0..path.hops.len()).partition_point(|&hops| lost(hops).is_empty());
                        view.refute_by_loss(index, &prefix(first), lost(first), &format!("{method} and siphons"));
                    }
                }
                _ => {}
            }
        }
    }
}
