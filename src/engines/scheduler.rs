//! Shares the time between the enumeration and the portfolio, and takes each answer from whichever has it.
//!
//! A small model is only enumerated, which gives the shortest traces. Once it proves larger, the two
//! take turns. If it is plain from the start that it is large, the portfolio goes first.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use rayon::prelude::*;

use super::board::{Audience, Board};
use super::claim::{Claim, Finding};
use super::explicit::Enumeration;
use super::explicit::pace::{HEAD_START, TIME_PER_EDGE, are_too_many};
use super::explored::Explored;
use super::inquiry::{Brief, Inquire, Inquiry};
use super::method::Technique;
use super::portfolio::Portfolio;
use super::question::{Answer, Question, Ruling};
use super::state_space::StateSpace;
use super::timed_portfolio::{self, wants_zones_alone};
use super::{Engine, Status};
use crate::explain::{Subject, undecided};
use crate::net::packed::Watch;
use crate::net::runs::{min_states, run_length};
use crate::report::Verdict;
use crate::space::{End, Space};

/// In states times rules times counters: a few milliseconds, and about a second.
const FIRST_TIMED_WORK: u64 = 4_000_000;
const WORK_FOR_EXACT_TIMES: u64 = 200_000_000;

pub const INQUIRE: Inquire = |subject, brief, also, review| inquire(subject, brief, || also, review);

/// `also` is watched for too, for `review`, which sees the enumerated states if there are any.
pub fn inquire(
    subject: Subject,
    brief: &Brief,
    also: impl FnOnce() -> Vec<Watch>,
    review: impl FnOnce(&Explored),
) -> Inquiry {
    schedule(subject, brief, &Board::new(brief.questions, subject.net()), also, review)
}

/// `hear` is told of the answers as they are found, each with the index of its question.
pub fn inquire_aloud(subject: Subject, brief: &Brief, hear: &(dyn Fn(usize, &Ruling) + Sync)) -> Inquiry {
    let mut board = Board::new(brief.questions, subject.net());
    board.audience = Some(Audience { budget: subject.budget(), hear });
    schedule(subject, brief, &board, Vec::new, |_| ())
}

fn schedule(
    subject: Subject,
    brief: &Brief,
    board: &Board,
    also: impl FnOnce() -> Vec<Watch>,
    review: impl FnOnce(&Explored),
) -> Inquiry {
    let mut scheduler = Scheduler::new(subject, brief, board);
    scheduler.let_portfolio_go_first();
    if brief.wants_all_states || !board.is_answered() {
        let explored = scheduler.take_turns(also());
        scheduler.examine(&explored);
        review(&explored);
        scheduler.use_the_time_left(explored.space);
    }
    scheduler.gather_rulings()
}

struct Scheduler<'a> {
    subject: Subject<'a>,
    brief: &'a Brief<'a>,
    board: &'a Board<'a>,
    portfolio: Portfolio<'a>,
    /// By question: what the enumerated states say.
    examined: Vec<Option<Ruling>>,
    inquiry: Inquiry,
}

impl<'a> Scheduler<'a> {
    fn new(subject: Subject<'a>, brief: &'a Brief<'a>, board: &'a Board<'a>) -> Self {
        let portfolio = Portfolio::new(subject.explorer, board, brief.purpose);
        let examined = vec![None; brief.questions.len()];
        Self { subject, brief, board, portfolio, examined, inquiry: Inquiry::default() }
    }

    /// Lets the portfolio work until it has spent this much in all.
    fn allow(&mut self, total: Duration) {
        if self.brief.reduce {
            // If it has to give way, what it has settled by then is on the board.
            let _ = self.subject.budget().optional(|| self.portfolio.work(total));
        }
    }

    fn allow_more(&mut self, time: Duration) {
        self.allow(self.portfolio.spent.saturating_add(time));
    }

    fn let_portfolio_go_first(&mut self) {
        if !self.brief.reduce {
            return;
        }
        let (net, states) = (self.subject.net(), min_states(self.subject.net()));
        let cost_of = |states: usize| TIME_PER_EDGE.mul_f64(states as f64 * net.rules.len() as f64);
        if are_too_many(states, self.subject.budget()) {
            self.allow(Duration::MAX);
        } else if states > self.subject.explorer.tuning.small as f64 {
            self.allow(HEAD_START);
        } else if cost_of(net.rules.len()) > HEAD_START && net.timed().is_none() {
            let min_cost = cost_of(run_length(net));
            if min_cost > HEAD_START {
                self.allow(min_cost);
            }
        }
    }

    /// Until the enumeration ends, or every question is answered by one side or the other.
    fn take_turns(&mut self, also: Vec<Watch>) -> Explored<'a> {
        let (brief, board) = (self.brief, self.board);
        let mut enumeration = Enumeration::new(self.subject, board, also, brief.purpose);
        if brief.reduce {
            enumeration.yield_early_if_large();
        }
        let has_timed_engines = self.subject.model.states_time() && self.subject.net().valued().is_none();
        if brief.reduce && has_timed_engines && self.try_timed_engines(&mut enumeration) {
            return enumeration.finish();
        }
        while enumeration.resume(Duration::ZERO) == Status::Unfinished {
            if enumeration.pace.is_unbounded {
                self.portfolio.dismiss_diagrams();
            }
            // The diagrams may find in the first turn that the net is larger than was known.
            for _ in 0..2 {
                self.allow(enumeration.pace.allowance(self.portfolio.min_states(), self.subject.budget()));
            }
            if enumeration.unanswered().all(|index| !self.wants_times() && board.outcome(index).is_some()) {
                break;
            }
        }
        enumeration.finish()
    }

    fn wants_times(&self) -> bool {
        self.brief.wants_all_states && !self.board.durations().are_exact()
    }

    /// A timed state costs as much as the whole net, so few are visited before the engines that need
    /// fewer. Returns whether the enumeration can then stop.
    fn try_timed_engines(&mut self, enumeration: &mut Enumeration) -> bool {
        let (subject, board) = (self.subject, self.board);
        let states_for = |work: u64| work / (subject.net().rules.len() * subject.net().counters.len() + 1) as u64;
        let first_states = states_for(FIRST_TIMED_WORK).min(subject.explorer.tuning.small);
        if !wants_zones_alone() && enumeration.run_until(first_states) == Status::Finished {
            return true;
        }
        timed_portfolio::take_turns(subject, board, self.brief.wants_all_states, INQUIRE);
        if board.is_answered() && self.wants_times() && !board.has_many_zones.load(Relaxed) {
            enumeration.run_until(states_for(WORK_FOR_EXACT_TIMES));
        }
        board.is_answered()
    }

    /// Puts the questions to the enumerated states: the quick ones first, as the portfolio may spare the others.
    fn examine(&mut self, explored: &Explored) {
        let (space, board, questions) = (&explored.space, self.board, self.brief.questions);
        (self.inquiry.states, self.inquiry.edges) = (space.states, space.observations.edges);
        (self.inquiry.is_complete, self.inquiry.has_pump) = (space.is_complete(), space.pump.is_some());
        if space.pump.is_some() || matches!(space.end, End::Runaway(_)) {
            self.portfolio.dismiss_diagrams();
        }
        // A small space has the better traces, so it also gets the questions that are answered already.
        let is_small = space.is_complete() && explored.is_small();
        let is_wanted = |index: &usize| is_small || board.outcome(*index).is_none();
        let (mut slow, quick): (Vec<usize>, Vec<usize>) = (0..questions.len())
            .filter(is_wanted)
            .partition(|&index| !is_small && questions[index].needs_edges(explored));
        let rule = |index: usize| (index, ruling(questions[index], explored));
        self.record(quick.into_iter().map(rule).collect());
        self.post_lemmas(space);
        slow.retain(is_wanted);
        if slow.is_empty() {
            return;
        }
        self.allow_more(TIME_PER_EDGE.mul_f64(space.observations.edges as f64));
        slow.retain(is_wanted);
        if self.subject.explorer.tuning.parallel && !slow.is_empty() && space.edges().is_ok() {
            self.record(slow.into_par_iter().with_max_len(1).map(rule).collect());
        } else {
            self.record(slow.into_iter().map(rule).collect());
        }
    }

    fn record(&mut self, rulings: Vec<(usize, Ruling)>) {
        for (index, ruling) in rulings {
            if ruling.verdict != Verdict::Unknown {
                self.board.withdraw(index);
                self.board.announce(index, &ruling);
            }
            self.examined[index] = Some(ruling);
        }
    }

    fn post_lemmas(&self, space: &Space) {
        self.board.note_fired(space.observations.fired_rules());
        for index in self.board.open() {
            if matches!(self.board.claim(index), Claim::Never(query) if space.rules_out(query)) {
                self.board.settle(index, Finding::Proved, Technique::Enumeration.into());
            }
        }
    }

    /// Frees the states, and gives the portfolio what is left, unless the report already says what to mend first.
    fn use_the_time_left(&mut self, space: Space) {
        let needs_author = space.observations.obstacle.is_some() || matches!(space.end, End::Runaway(_));
        let is_unbounded = matches!(space.end, End::Unbounded);
        let is_violated = self.examined.iter().flatten().any(|ruling| ruling.verdict == Verdict::Violated);
        // Then only real values are missing for a run, which more time seldom finds.
        let lacks_values = space.is_complete() && self.subject.net().valued().is_some();
        drop(space);
        if needs_author || !self.brief.reduce {
            return;
        }
        if lacks_values {
            self.allow_more(HEAD_START);
        } else if is_unbounded && is_violated {
            self.allow_more(HEAD_START);
            let _ = self.subject.budget().optional(|| self.portfolio.try_proofs());
        } else {
            self.allow(Duration::MAX);
        }
    }

    fn gather_rulings(self) -> Inquiry {
        let Self { board, mut inquiry, .. } = self;
        inquiry.durations = std::mem::take(&mut board.durations());
        if inquiry.states == 0 || wants_zones_alone() {
            (inquiry.states, inquiry.edges) = (board.states.load(Relaxed), board.edges.load(Relaxed));
        }
        for (index, examined) in self.examined.into_iter().enumerate() {
            inquiry.rulings.push(match examined {
                Some(ruling) if ruling.verdict != Verdict::Unknown => ruling,
                _ => board.ruling(index, self.subject.budget()).or(examined).expect("what has no outcome was examined"),
            });
        }
        inquiry
    }
}

fn ruling(question: &dyn Question, explored: &Explored) -> Ruling {
    let decision = explored.subject.budget().required(|| question.examine(explored));
    let why_not = |cause| Answer::Unanswerable(undecided::reason(explored.subject, &explored.space, cause));
    let answer = decision.unwrap_or_else(|limit| Err(limit.into())).unwrap_or_else(why_not);
    Ruling::new(question, answer, Technique::Enumeration.into())
}
