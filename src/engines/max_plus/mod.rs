//! Decides timed workflows from their structure, without zones.
//!
//! It follows the choices of a workflow in one order of its concurrent steps, and gives each token an
//! earliest and a latest time. That covers every real run, and perhaps more, so it proves that nothing
//! bad happens and bounds the time. Guided runs give the other side. Where a run meets its bound, the
//! time is exact. That is so for task graphs, choices, timeouts and counted retries, in any nesting.

mod choices;
mod roles;
mod timestamps;

use std::time::Duration;

use self::choices::{Choices, Occurrence};
use self::roles::Roles;
use self::timestamps::{Bounds, Timestamps, Way};
use super::board::Board;
use super::claim::{Claim, Finding};
use super::guided::{Guidance, Pace, Runs};
use super::method::Technique;
use super::{Engine, Status};
use crate::dataflow::Outcome;
use crate::explain::{Durations, Subject};
use crate::interpreter::State;
use crate::model::{Query, Transition, TransitionId};
use crate::net::RuleId;
use crate::space::Explorer;

/// Runs with the jobs in other orders, where those can matter.
const SHUFFLED_RUNS: u64 = 4;
/// Plans to try for what the graph says can happen, and no run has shown yet.
const MAX_PLANS: usize = 200;

pub struct MaxPlus<'a> {
    pub subject: Subject<'a>,
    pub board: &'a Board<'a>,
}

impl Engine for MaxPlus<'_> {
    fn resume(&mut self, slice: Duration) -> Status {
        let budget = self.subject.budget().part(slice);
        let subject = Subject { explorer: Explorer { budget: &budget, ..self.subject.explorer }, ..self.subject };
        let _ = budget.optional(|| decide(subject, self.board));
        if budget.ran_out() { Status::Unfinished } else { Status::Finished }
    }
}

fn decide(subject: Subject, board: &Board) -> Option<()> {
    let runs = Runs::new(subject, board)?;
    let roles = Roles::of(subject.interpreter);
    let Some(analysis) = roles.as_ref().and_then(|roles| Analysis::of(subject, roles)) else {
        runs.try_some_at_random();
        return None;
    };
    board.states.fetch_max(analysis.choices.nodes.len() as u64, std::sync::atomic::Ordering::Relaxed);
    let is_help_explained = analysis.timestamps.waits_for_environment.is_none_or(|way| {
        runs.try_one(&analysis.plan_through(way), Pace::Unaided);
        board.durations().needs_environment.is_some()
    });
    analysis.try_extremes(&runs);
    analysis.prove(board, is_help_explained);
    analysis.try_bad_endings(&runs);
    analysis.try_unfired_transitions(&runs);
    Some(())
}

/// A graph of choices that is known to cover every run.
struct Analysis<'a> {
    subject: Subject<'a>,
    roles: &'a Roles<'a>,
    choices: Choices<'a>,
    order: Vec<usize>,
    timestamps: Timestamps,
    /// By their nodes.
    endings: Vec<(usize, State)>,
}

impl<'a> Analysis<'a> {
    fn of(subject: Subject<'a>, roles: &'a Roles<'a>) -> Option<Self> {
        let Subject { model, interpreter, .. } = subject;
        let choices = Choices::explore(interpreter, roles, subject.budget())?;
        let order = choices.topological_order()?;
        let timestamps = Timestamps::of(interpreter, roles, &choices, &order)?;
        let mut endings = Vec::new();
        for (id, node) in choices.nodes.iter().enumerate().filter(|(_, node)| node.stretches.is_empty()) {
            let (_, mut state) = interpreter.with_every_trigger();
            node.marking.iter().for_each(|(place, tokens)| state.places[*place] = tokens.clone());
            // A token that is stuck may have held up others: those behind it, or those that wait for its pool.
            let is_queue = |place| {
                timestamps.is_crowded[place] && interpreter.dataflow.sees(place) && !roles.users[place].is_empty()
            };
            let holds_up = |place| is_queue(place) || roles.pools.iter().any(|pool| pool.held.contains(&place));
            let is_still_reminded = model.transitions.indices().any(|id| interpreter.is_enabled(&state, id));
            if is_still_reminded || node.marking.iter().any(|entry| holds_up(entry.0)) {
                return None;
            }
            endings.push((id, interpreter.start_with(state.places)));
        }
        Some(Self { subject, roles, choices, order, timestamps, endings })
    }

    fn endings_with(&self, query: &Query) -> impl Iterator<Item = usize> {
        self.endings.iter().filter(|(_, state)| self.subject.interpreter.satisfies(state, query)).map(|ending| ending.0)
    }

    fn has_no_ending_with(&self, query: &Query) -> bool {
        self.endings_with(query).next().is_none()
    }

    /// A pass of `can-finish` that counts on the environment must say so, which takes a run that shows it.
    fn prove(&self, board: &Board, is_help_explained: bool) {
        let (Subject { model, goal, .. }, bounds) = (self.subject, &self.timestamps.bounds);
        let latest = self.endings.iter().try_fold(0, |latest, (node, _)| Some(bounds[*node].latest?.max(latest)));
        let durations = Durations {
            at_least: self.endings_with(&goal.is_met()).map(|node| bounds[node].earliest).min().unwrap_or(0),
            at_most: latest.filter(|_| self.has_no_ending_with(&!goal.is_met())),
            ..Durations::default()
        };
        board.post_durations(durations, Technique::MaxPlus);
        let possible = self.transitions_in_graph();
        for index in board.open() {
            let holds = match board.claim(index) {
                Claim::NoEnding(query) => self.has_no_ending_with(query),
                Claim::AlwaysEnding(query) => is_help_explained && self.has_no_ending_with(&!query.clone()),
                Claim::Never(query) => self.never_overlaps(query),
                Claim::Bounded => true,
                Claim::Terminates => latest.is_some() || !model.transitions.iter().any(Transition::only_reminds),
                Claim::OneSafe(_) => {
                    let mut first_tokens =
                        self.choices.nodes[..self.choices.starts].iter().flat_map(|node| &node.marking);
                    first_tokens.all(|entry| entry.1.len() <= 1) && !self.timestamps.is_crowded.contains(&true)
                }
                Claim::Fires(groups) => {
                    let is_dead = |rule: RuleId| {
                        let action = self.subject.net().rules[rule].action();
                        action.is_some_and(|action| {
                            !possible.contains(&action.transition)
                                && !model.transitions[action.transition].only_reminds()
                        })
                    };
                    let fires = |rule| (board.has_fired(rule) || is_dead(rule)).then(|| board.has_fired(rule));
                    if let Some(finding) = Finding::of_firings(groups, fires) {
                        board.settle(index, finding, Technique::MaxPlus.into());
                    }
                    false
                }
                _ => false,
            };
            if holds {
                board.settle(index, Finding::Proved, Technique::MaxPlus.into());
            }
        }
    }

    /// For "an operation runs while one of its own places is marked". If such a place is never crowded, each
    /// token on it is gone before the operation starts, or follows from its end.
    fn never_overlaps(&self, query: &Query) -> bool {
        let Query::All(parts) = query else { return false };
        let [Query::Running(id), Query::Any(markings)] = &parts[..] else { return false };
        let changed = self.roles.flow(*id).filter(|touch| !touch.only_reads()).map(|touch| touch.place);
        let single = changed.filter(|&place| !self.timestamps.is_crowded[place]);
        let single: hashbrown::HashSet<Query> = single.map(Query::marked).collect();
        markings.iter().all(|marked| single.contains(marked))
    }

    fn transitions_in_graph(&self) -> hashbrown::HashSet<TransitionId> {
        let stretches = self.choices.nodes.iter().flat_map(|node| &node.stretches);
        stretches.flat_map(|stretch| &stretch.occurrences).map(|occurrence| occurrence.transition).collect()
    }

    fn occurrences(&self, (node, index): Way) -> impl DoubleEndedIterator<Item = (TransitionId, &Outcome)> {
        self.choices.nodes[node].stretches[index].occurrences.iter().map(|it| (it.transition, &it.outcome))
    }

    /// Goes back from a node to a start, by the ways that `way_in` chooses.
    fn plan_to(&self, mut node: usize, way_in: impl Fn(usize) -> Option<Way>) -> Guidance<'_> {
        let mut plan = Vec::new();
        while let Some(way) = way_in(node) {
            plan.extend(self.occurrences(way).rev());
            node = way.0;
        }
        plan.reverse();
        Guidance { start: node, plan, ..Guidance::default() }
    }

    fn plan_through(&self, way: Way) -> Guidance<'_> {
        let mut guidance = self.plan_to(way.0, |node| self.timestamps.bounds[node].slowest);
        guidance.plan.extend(self.occurrences(way));
        guidance
    }

    fn try_extremes(&self, runs: &Runs) {
        let (bounds, completions) =
            (&self.timestamps.bounds, Vec::from_iter(self.endings_with(&self.subject.goal.is_met())));
        if let Some(&node) = completions.iter().min_by_key(|&&node| bounds[node].earliest) {
            runs.try_one(&self.plan_to(node, |node| bounds[node].fastest), Pace::Fast);
        }
        let lateness = |Bounds { latest, .. }: Bounds| (latest.is_none(), latest);
        let Some(&node) = completions.iter().max_by_key(|&&node| lateness(bounds[node])) else { return };
        let slowest = self.plan_to(node, |node| bounds[node].slowest);
        if bounds[node].latest.is_none() {
            runs.try_one(&slowest, Pace::Stalling);
        }
        runs.try_one(&slowest, Pace::Slow);
        for seed in (0..SHUFFLED_RUNS).filter(|_| !self.roles.pools.is_empty()) {
            runs.try_one(&Guidance { shuffles: true, seed, ..slowest.clone() }, Pace::Slow);
        }
    }

    fn try_bad_endings(&self, runs: &Runs) {
        for index in runs.board.open() {
            let Some(query) = runs.board.claim(index).bad_ending() else { continue };
            for node in self.endings_with(&query).take(MAX_PLANS).take_while(|_| runs.board.is_open(index)) {
                runs.try_one(&self.plan_to(node, |node| self.timestamps.bounds[node].fastest), Pace::Fast);
                runs.try_one(&self.plan_to(node, |node| self.timestamps.bounds[node].slowest), Pace::Slow);
            }
        }
    }

    /// Again and again, follows the path with the most transitions that were neither seen nor tried.
    fn try_unfired_transitions(&self, runs: &Runs) {
        let (board, net, model) = (runs.board, self.subject.net(), self.subject.model);
        let mut tried = hashbrown::HashSet::new();
        for _ in 0..MAX_PLANS {
            if !runs.seeks_firings() {
                return;
            }
            // A reminder goes off in the longest wait for what it reads.
            let is_unfired = |&id: &TransitionId| !board.has_fired(net.beginnings[id]);
            let mut wanted = hashbrown::HashSet::new();
            for id in model.transitions.indices().filter(is_unfired) {
                wanted.insert(id);
                let read = model.transitions[id].touches().iter().filter(|_| model.transitions[id].only_reminds());
                wanted.extend(read.flat_map(|touch| &self.roles.users[touch.place]));
            }
            let mut best: Vec<(usize, Option<Way>)> = vec![(0, None); self.choices.nodes.len()];
            for &node in &self.order {
                for (index, stretch) in self.choices.nodes[node].stretches.iter().enumerate() {
                    let is_new = |it: &&Occurrence| wanted.contains(&it.transition) && !tried.contains(&it.transition);
                    let gain = best[node].0 + stretch.occurrences.iter().filter(is_new).count();
                    best[stretch.target] = best[stretch.target].max((gain, Some((node, index))));
                }
            }
            let Some(node) = (0..best.len()).filter(|&node| best[node].0 > 0).max_by_key(|&node| best[node].0) else {
                break;
            };
            let guidance = self.plan_to(node, |node| best[node].1);
            runs.try_one(&guidance, Pace::Slow);
            if guidance.plan.iter().any(|(id, _)| is_unfired(id)) {
                runs.try_one(&guidance, Pace::Fast);
            }
            tried.extend(guidance.plan.iter().map(|&(id, _)| id));
        }
    }
}
