//! Decides a model with reminders by its [slice](super::slice): every engine works on the rest, and
//! the runs that they find get their reminders back.
//!
//! That preserves what does not speak of a reminder or its tail: states, endings, linear properties and
//! response times. The least time is a lower bound, and the greatest an upper one. Both are met unless a
//! tail is the last thing to end.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::reinsertion::{Pace, Playback};
use super::slice::Slice;
use crate::engines::board::Board;
use crate::engines::claim::{Claim, Finding};
use crate::engines::derived::{self, Lemma, Timing, is_safety, negation};
use crate::engines::inquiry::{Brief, Inquire, Inquiry};
use crate::engines::method::{Method, Technique};
use crate::engines::problem::{Conclusion, Problem, Tail, Trail};
use crate::engines::question::Question;
use crate::engines::temporal::{Delay, Response};
use crate::engines::{Engine, Status};
use crate::explain::{Durations, Subject};
use crate::model::{Formula, Property, Query, SECOND, Time, TransitionId};
use crate::net::packed::Watch;
use crate::net::{Path, RuleId};
use crate::options::Fairness;
use crate::space::Purpose;

pub struct Reminders<'a> {
    pub subject: Subject<'a>,
    pub board: &'a Board<'a>,
    pub wants_times: bool,
    pub inquire: Inquire,
}

impl Engine for Reminders<'_> {
    fn resume(&mut self, time: Duration) -> Status {
        let (subject, budget) = (self.subject, self.subject.budget().part(time));
        // What is found by the end of the time is still retold.
        let _ = subject.budget().optional(|| {
            let slice = Slice::of(subject.interpreter)?;
            let finished = slice.at_endings(&subject.goal.finished);
            let knows_goal = finished.is_some();
            derived::with_subject(subject, &slice.rest(), finished.unwrap_or(Query::FALSE), &budget, |rest| {
                Sliced { engine: self, slice: &slice, rest, knows_goal }.decide();
                Some(())
            })
        });
        if budget.ran_out() { Status::Unfinished } else { Status::Finished }
    }
}

struct Sliced<'s> {
    engine: &'s Reminders<'s>,
    slice: &'s Slice<'s>,
    rest: Subject<'s>,
    /// Whether the rest can tell a completion from a deadlock.
    knows_goal: bool,
}

impl Sliced<'_> {
    fn decide(&self) {
        let Reminders { board, wants_times, inquire, .. } = *self.engine;
        let wants_times = wants_times && self.knows_goal;
        let asked = board.open().filter(|&index| index < board.questions.len());
        let (entries, mut lemmas): (Vec<usize>, Vec<Lemma>) =
            asked.filter_map(|index| Some((index, Lemma::new(self.translate(board.claim(index))?)))).unzip();
        let asks_finish = entries.iter().position(|&index| matches!(board.claim(index), Claim::AlwaysEnding(_)));
        if wants_times && asks_finish.is_none() {
            lemmas.push(Lemma::new(Claim::AlwaysEnding(self.rest.goal.is_met())));
        }
        if lemmas.is_empty() {
            return;
        }
        let questions = Vec::from_iter(lemmas.iter().map(|lemma| lemma as &dyn Question));
        let brief =
            Brief { questions: &questions, purpose: Purpose::Check, reduce: true, wants_all_states: wants_times };
        let (mut timing, watches) = (Timing::default(), [self.needs_environment(), self.rest.goal.deadlock()]);
        let inquiry = inquire(self.rest, &brief, watches.map(Watch::first).into(), &mut |explored| {
            let can_finish = lemmas.get(asks_finish.unwrap_or(entries.len())).is_some_and(Lemma::is_proved);
            if wants_times {
                timing = Timing::of(explored, &self.needs_environment(), can_finish);
            }
        });
        let Inquiry { rulings, states, edges, durations, .. } = inquiry;
        board.states.fetch_max(states, Relaxed);
        board.edges.fetch_max(edges, Relaxed);
        let durations = timing.durations.merged(durations);
        // A pass of `can-finish` that counts on the environment must say so, which takes a run that shows it.
        self.post_run(&durations.needs_environment, Pace::Fast);
        let is_help_explained = !timing.needs_help || board.durations().needs_environment.is_some();
        for ((&index, lemma), ruling) in entries.iter().zip(&lemmas).zip(&rulings) {
            if matches!(board.claim(index), Claim::AlwaysEnding(_)) && lemma.is_proved() && !is_help_explained {
                continue;
            }
            if let Some(finding) = lemma.finding().and_then(|finding| self.retell(index, finding, &durations)) {
                board.settle(index, finding, sliced(&ruling.method));
            }
        }
        if wants_times {
            self.post_times(&durations, timing.endless_loop);
        }
        for ((&index, lemma), ruling) in entries.iter().zip(&lemmas).zip(&rulings) {
            if let (Claim::Fires(groups), Some(finding)) = (board.claim(index), lemma.finding())
                && let Some(finding) = self.firings(groups, finding)
            {
                board.settle(index, finding, sliced(&ruling.method));
            }
        }
    }

    fn needs_environment(&self) -> Query {
        Query::conjunction([Query::NeedsEnvironment, !self.slice.is_reminding()])
    }

    /// The claim about the rest that decides one about the model, or helps to.
    fn translate(&self, claim: &Claim) -> Option<Claim> {
        let is_met = || self.knows_goal.then(|| self.rest.goal.is_met());
        Some(match claim {
            Claim::Never(query) => Claim::Never(self.slice.in_rest(query)?),
            Claim::NoEnding(query) => Claim::NoEnding(self.slice.at_endings(query)?),
            Claim::AlwaysEnding(_) => Claim::AlwaysEnding(is_met()?),
            Claim::InTime(_, limit) => Claim::InTime(is_met()?, *limit),
            Claim::OneSafe(_) | Claim::Bounded | Claim::Terminates => claim.clone(),
            Claim::Fires(_) => Claim::Fires(self.kept().map(|id| vec![self.rest.net().beginnings[id]]).collect()),
            Claim::Temporal(problem) => Claim::Temporal(self.translate_problem(problem)?),
            Claim::Live | Claim::Reversible => return None,
        })
    }

    fn kept(&self) -> impl Iterator<Item = TransitionId> {
        self.engine.subject.model.transitions.indices().filter(|&id| !self.slice.has(id))
    }

    /// A round makes other steps impossible for an instant, which weakens fairness, so none is assumed.
    fn translate_problem(&self, Problem { property, .. }: &Problem) -> Option<Problem> {
        // Reminders make it a run to wait for ever for an operation, which is none in the rest.
        let model = self.rest.model;
        let may_stall = |id: TransitionId| model.transitions[id].is_operation() && model.duration(id).most.is_none();
        if matches!(property, Property::Ltl(_)) && !is_safety(property) && self.kept().any(may_stall) {
            return None;
        }
        let property = match property {
            Property::Ltl(Formula::Any(parts)) => {
                Property::Ltl(Formula::disjunction(parts.iter().filter_map(|part| self.slice.formula_in_rest(part))))
            }
            _ => self.slice.property_in_rest(property)?,
        };
        Some(Problem { property, fairness: Fairness::None, wants_trail: true })
    }

    /// The run with its reminders.
    fn play(&self, path: &Path, pace: Pace) -> Option<Playback<'_>> {
        let subject = self.engine.subject;
        let playback = Playback::of(subject, self.slice, self.rest, path, pace)?;
        self.engine.board.note_fired(playback.path.hops.iter().map(|hop| hop.rule));
        Some(playback)
    }

    /// What a finding about the rest says about the claim at this index.
    fn retell(&self, index: usize, finding: &Finding, durations: &Durations) -> Option<Finding> {
        let (claim, interpreter) = (self.engine.board.claim(index), self.engine.subject.interpreter);
        // A finite time has only so many rounds.
        let has_last_round = durations.at_most.is_some();
        match (claim, finding) {
            (Claim::Fires(_), _) => None,
            (Claim::InTime(..), Finding::Proved) => Some(Finding::Proved),
            (Claim::OneSafe(_), Finding::Proved) => self.slice.is_safe().then_some(Finding::Proved),
            (Claim::Bounded, Finding::Proved) => (has_last_round || !self.slice.has_log()).then_some(Finding::Proved),
            (Claim::Terminates, Finding::Proved) => has_last_round.then_some(Finding::Proved),
            (Claim::Temporal(_), _) if finding.is_proof() => {
                Some(Finding::Temporal(Conclusion { holds: true, trail: None }))
            }
            (_, Finding::Proved) => Some(Finding::Proved),
            (_, Finding::Run(path)) => {
                let playback = self.play(path, Pace::Fast)?;
                if interpreter.satisfies(&playback.state, &claim.bad_state()?) {
                    return Some(Finding::Run(playback.path));
                }
                // Only reminders are left, and they go on for ever.
                matches!(claim, Claim::AlwaysEnding(_) | Claim::InTime(..)).then_some(Finding::Doomed(playback.path))
            }
            (_, Finding::Doomed(path)) => Some(Finding::Doomed(self.play(path, Pace::Fast)?.path)),
            (_, Finding::Late(path)) => self.too_late(index, path),
            (Claim::Temporal(problem), Finding::Temporal(Conclusion { trail: Some(trail), .. })) => {
                self.counterexample(index, problem, trail)
            }
            _ => None,
        }
    }

    fn confirmed(&self, index: usize, finding: Finding) -> Option<Finding> {
        self.engine.board.questions[index].conclude(&finding).is_ok().then_some(finding)
    }

    /// For a run of the rest that passes a limit, or in which the rest will do no more by itself.
    fn too_late(&self, index: usize, path: &Path) -> Option<Finding> {
        let mut playback = self.play(path, Pace::Slow)?;
        let beyond: Time = match self.engine.board.claim(index) {
            Claim::InTime(_, limit) => *limit,
            Claim::Temporal(problem) => playback.path.time() + Response::of(&problem.property)?.limit,
            _ => return None,
        };
        self.confirmed(index, Finding::Late(playback.path.clone())).or_else(|| {
            playback.linger_until(beyond + SECOND)?;
            self.confirmed(index, Finding::Late(playback.path))
        })
    }

    /// A loop of the rest is none of the model, whose reminders are at another point of their period each time.
    fn counterexample(&self, index: usize, problem: &Problem, trail: &Trail) -> Option<Finding> {
        let is_confirmed_by_replay = problem.wants_trail && Response::of(&problem.property).is_none();
        if !is_confirmed_by_replay || matches!(trail.tail, Tail::Loop(_)) {
            return None;
        }
        let Playback { path, state, .. } = self.play(&trail.path, Pace::Fast)?;
        // Whether it is fair to wait is judged on zones, and this path has none.
        let may_rest = problem.fairness == Fairness::None || self.engine.subject.interpreter.is_ending(&state);
        let tail = if may_rest { trail.tail } else { Tail::Open };
        let trail = Some(Trail { path, tail, shows: negation(&problem.property) });
        self.confirmed(index, Finding::Temporal(Conclusion { holds: false, trail }))
    }

    fn post_run(&self, path: &Option<Path>, pace: Pace) {
        let Reminders { subject, board, .. } = *self.engine;
        if let Some(Playback { state, path, .. }) = path.as_ref().and_then(|path| self.play(path, pace)) {
            board.post_durations(Durations::of_run(subject, &state, path), Technique::Slicing);
        }
    }

    fn post_times(&self, rest: &Durations, endless_loop: Option<Delay>) {
        let board = self.engine.board;
        let bounds = Durations { at_least: rest.at_least, at_most: rest.at_most, ..Durations::default() };
        board.post_durations(bounds, Technique::Slicing);
        for path in [&rest.fastest, &rest.deadlock, &rest.endless_wait] {
            self.post_run(path, Pace::Fast);
        }
        self.post_run(&rest.slowest, Pace::Slow);
        let deadline = board.open().find_map(|index| match board.claim(index) {
            Claim::InTime(_, limit) => Some((index, *limit)),
            _ => None,
        });
        if let Some((index, limit)) = deadline
            && let Some(path) =
                rest.endless_wait.clone().or_else(|| endless_loop?.past(limit, self.rest.net().timed()?))
            && let Some(finding) = self.too_late(index, &path)
        {
            board.settle(index, finding, Technique::Slicing.into());
        }
    }

    /// `finding` is about the transitions that are kept.
    fn firings(&self, groups: &[Vec<RuleId>], finding: &Finding) -> Option<Finding> {
        let Reminders { subject, board, .. } = *self.engine;
        let (dead, may_be_more) = match finding {
            Finding::Dead { groups, may_be_more } => (&groups[..], *may_be_more),
            _ => (&[][..], false),
        };
        let mut fires = subject.model.by_transition(Some(false));
        for (_, id) in self.kept().enumerate().filter(|(index, _)| dead.binary_search(index).is_err()) {
            fires[id] = (!may_be_more || board.has_fired(subject.net().beginnings[id])).then_some(true);
        }
        // A tail takes time, which a loop of urgent steps may not leave it.
        let may_stop_clock = subject.model.has_instant_loop();
        for reminder in &self.slice.reminders {
            fires[reminder.id] = self.goes_off(reminder.id);
            for &id in &reminder.tail {
                match fires[reminder.id] {
                    Some(false) => {}
                    Some(true) if !may_stop_clock => fires[id] = Some(true),
                    _ if fires[id] == Some(true) => {}
                    _ => fires[id] = board.has_fired(subject.net().beginnings[id]).then_some(true),
                }
            }
        }
        Finding::of_firings(groups, |rule| fires[subject.net().rules[rule].action()?.transition])
    }

    /// Whether a reminder fires in some run.
    fn goes_off(&self, id: TransitionId) -> Option<bool> {
        let Reminders { subject, board, inquire, .. } = *self.engine;
        if board.has_fired(subject.net().beginnings[id]) {
            return Some(true);
        }
        let budget = self.rest.budget();
        budget.check().ok()?;
        derived::with_subject(subject, &self.slice.with_first_firing(id), Query::TRUE, budget, |derived| {
            let lemma = Lemma::new(Claim::Fires(vec![vec![derived.net().beginnings[id]]]));
            let brief = Brief { questions: &[&lemma], purpose: Purpose::Check, reduce: true, wants_all_states: false };
            inquire(derived, &brief, Vec::new(), &mut |_| ());
            lemma.finding().map(Finding::is_proof)
        })
    }
}

fn sliced(method: &Method) -> Method {
    Method([&[Technique::Slicing], &method.0[..]].concat())
}
