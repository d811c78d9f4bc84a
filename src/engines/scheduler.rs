//! Shares the time between the enumeration and the portfolio, and takes each answer from whichever has it.
//!
//! A small model is only enumerated, which gives the shortest traces. Once it proves larger, the two
//! take turns. If it is plain from the start that it is large, the portfolio goes first.

use std::cell::{LazyCell, RefCell};
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::claim::{Claim, Finding, Outcome};
use super::portfolio::Portfolio;
use super::question::Question;
use crate::check::{Answer, Decision, Inconclusive, Subject, Survey, sightings};
use crate::explain::{stopped, undecided};
use crate::net::packed::{Observations, Watch};
use crate::net::runs::{has_more_states_than, min_states, run_length};
use crate::report::{ENUMERATION, Evidence, Verdict};
use crate::space::{End, Purpose};

/// What the portfolio may spend before the enumeration has earned it any time.
const HEAD_START: Duration = Duration::from_millis(30);
/// An enumeration that is over by then should not be held up much.
const SHORT_ENUMERATION: Duration = Duration::from_secs(2);
/// About what it takes to store an edge, and so what is worth spending to avoid that.
const TIME_PER_EDGE: Duration = Duration::from_nanos(10);
const MIN_BYTES_PER_STATE: f64 = 4.0;

pub struct Ruling {
    pub verdict: Verdict,
    /// Never empty.
    pub evidence: Vec<Evidence>,
    pub method: String,
}

#[derive(Default)]
pub struct Inquiry {
    /// By question.
    pub rulings: Vec<Ruling>,
    pub states: u64,
    pub edges: u64,
    pub is_complete: bool,
}

pub struct Brief<'q> {
    pub questions: &'q [&'q dyn Question],
    pub purpose: Purpose,
    /// Whether the portfolio takes part.
    pub reduce: bool,
    /// The enumeration has more to find out than the answers, so the portfolio's do not end it.
    pub wants_all_states: bool,
}

/// `also` is watched for too, for `review`, which sees the enumeration if there is one.
pub fn inquire(
    subject: Subject,
    brief: &Brief,
    also: impl FnOnce() -> Vec<Watch>,
    review: impl FnOnce(&Survey),
) -> Inquiry {
    let mut shortcuts = Shortcuts::new(subject, brief);
    if brief.reduce {
        shortcuts.go_first();
    }
    let mut inquiry = Inquiry::default();
    let mut rulings: Vec<Option<Ruling>> = brief.questions.iter().map(|_| None).collect();
    if brief.wants_all_states || (0..rulings.len()).any(|index| shortcuts.outcome(index).is_none()) {
        let survey = shortcuts.beside_survey(also());
        let space = &survey.space;
        (inquiry.states, inquiry.edges, inquiry.is_complete) =
            (space.states, space.observations.edges, space.is_complete());
        let is_small = space.is_complete() && space.states <= subject.explorer.tuning.small;
        let (slow, quick) =
            (0..rulings.len()).partition(|&index| !is_small && brief.questions[index].needs_edges(&survey));
        shortcuts.put_to_survey(quick, &survey, is_small, false, &mut rulings);
        shortcuts.learn(&survey);
        if slow.iter().any(|&index| shortcuts.outcome(index).is_none()) {
            shortcuts.work(shortcuts.spent() + TIME_PER_EDGE.mul_f64(space.observations.edges as f64));
            shortcuts.put_to_survey(slow, &survey, false, subject.explorer.tuning.parallel, &mut rulings);
        }
        review(&survey);
        let is_violated = rulings.iter().flatten().any(|ruling| ruling.verdict == Verdict::Violated);
        let is_hurried = matches!(space.end, End::Unbounded) && is_violated && space.observations.obstacle.is_none();
        let more_time = match space.end {
            // What the author must do first is in the report already.
            _ if space.observations.obstacle.is_some() => Duration::ZERO,
            End::Runaway(_) => Duration::ZERO,
            _ if is_hurried => HEAD_START,
            _ => Duration::MAX,
        };
        drop(survey);
        shortcuts.work(shortcuts.spent().saturating_add(more_time));
        if is_hurried && let Some(portfolio) = &shortcuts.portfolio {
            let _ = subject.explorer.budget.optional(|| portfolio.try_proofs());
        }
    }
    if let Some(portfolio) = shortcuts.portfolio.as_ref().filter(|_| inquiry.states == 0) {
        (inquiry.states, inquiry.edges) = (portfolio.board.states.load(Relaxed), portfolio.board.edges.load(Relaxed));
    }
    for (index, (&question, surveyed)) in brief.questions.iter().zip(rulings).enumerate() {
        let found = || shortcuts.outcome(index).map(|outcome| from_outcome(question, subject, outcome));
        let ruling = match surveyed {
            Some(ruling) if ruling.verdict != Verdict::Unknown => Some(ruling),
            surveyed => found().or(surveyed),
        };
        inquiry.rulings.push(ruling.expect("what has no outcome was put to the survey"));
    }
    inquiry
}

fn from_survey(question: &dyn Question, survey: &Survey) -> Ruling {
    let why_not = |cause| match cause {
        Some(cause) => undecided::cause(survey, &cause),
        None => undecided::incomplete(survey),
    };
    let decision = survey.subject.explorer.budget.required(|| question.decide(survey));
    ruling(question, decision.unwrap_or_else(|limit| Err(limit.into())), ENUMERATION, why_not)
}

pub fn from_outcome(question: &dyn Question, subject: Subject, outcome: &Outcome) -> Ruling {
    let budget = subject.explorer.budget;
    let decision = budget.required(|| question.conclude(subject, &outcome.finding));
    let why_not = |cause| match cause {
        Some(Inconclusive::Limit(limit)) => stopped::reason(budget, limit),
        _ => undecided::no_replay(),
    };
    ruling(question, decision.unwrap_or_else(|limit| Err(limit.into())), &outcome.method, why_not)
}

fn ruling(
    question: &dyn Question,
    decision: Decision,
    method: &str,
    why_not: impl Fn(Option<Inconclusive>) -> Evidence,
) -> Ruling {
    let (verdict, evidence) = match decision {
        Ok(Answer::Holds) => (Verdict::Holds, vec![Evidence::new(question.promise())]),
        Ok(Answer::Shown(witness)) => (Verdict::Holds, vec![Evidence { message: question.promise(), ..witness }]),
        Ok(Answer::Violated(evidence)) => (Verdict::Violated, evidence),
        Ok(Answer::Unanswerable(reason)) => (Verdict::Unknown, vec![reason]),
        Ok(Answer::Open) => (Verdict::Unknown, vec![why_not(None)]),
        Err(cause) => (Verdict::Unknown, vec![why_not(Some(cause))]),
    };
    Ruling { verdict, evidence, method: method.into() }
}

/// The portfolio, which is not set up until it is needed.
struct Shortcuts<'a, 'q> {
    subject: Subject<'a>,
    brief: &'q Brief<'q>,
    portfolio: Option<Portfolio<'a>>,
    /// By question: where its claim is on the board.
    claims: Vec<Option<usize>>,
    is_withdrawn: Vec<bool>,
}

impl<'a, 'q> Shortcuts<'a, 'q> {
    fn new(subject: Subject<'a>, brief: &'q Brief<'q>) -> Self {
        let count = brief.questions.len();
        Self { subject, brief, portfolio: None, claims: vec![None; count], is_withdrawn: vec![!brief.reduce; count] }
    }

    fn set_up(&mut self) -> Option<&mut Portfolio<'a>> {
        if self.portfolio.is_none() && self.is_withdrawn.contains(&false) {
            let mut claims = Vec::new();
            for (index, question) in
                self.brief.questions.iter().enumerate().filter(|(index, _)| !self.is_withdrawn[*index])
            {
                if let Some(claim) = question.claim(self.subject) {
                    self.claims[index] = Some(claims.len());
                    claims.push(claim);
                }
            }
            self.portfolio = Some(Portfolio::new(self.subject.explorer, claims, self.brief.purpose));
        }
        self.portfolio.as_mut()
    }

    fn work(&mut self, allowance: Duration) {
        let budget = self.subject.explorer.budget;
        if let Some(portfolio) = self.set_up() {
            // What it has settled by then is on its board.
            let _ = budget.optional(|| portfolio.work(allowance));
        }
    }

    fn spent(&self) -> Duration {
        self.portfolio.as_ref().map_or(Duration::ZERO, |portfolio| portfolio.spent)
    }

    fn outcome(&self, index: usize) -> Option<&Outcome> {
        let outcome = self.portfolio.as_ref()?.board.outcome(self.claims[index]?)?;
        self.brief.questions[index].accepts(&outcome.finding).then_some(outcome)
    }

    fn withdraw(&mut self, index: usize) {
        self.is_withdrawn[index] = true;
        self.portfolio
            .iter()
            .zip(self.claims[index])
            .for_each(|(portfolio, claim)| portfolio.board.settle(claim, None));
    }

    fn put_to_survey(
        &mut self,
        mut indices: Vec<usize>,
        survey: &Survey,
        is_small: bool,
        side_by_side: bool,
        rulings: &mut [Option<Ruling>],
    ) {
        indices.retain(|&index| is_small || self.outcome(index).is_none());
        let questions = self.brief.questions;
        let rule = |index: usize| (index, from_survey(questions[index], survey));
        let found: Vec<_> = match side_by_side && !indices.is_empty() && survey.space.edges().is_ok() {
            true => indices.into_par_iter().with_max_len(1).map(rule).collect(),
            false => indices.into_iter().map(rule).collect(),
        };
        for (index, ruling) in found {
            if rulings[index].insert(ruling).verdict != Verdict::Unknown {
                self.withdraw(index);
            }
        }
    }

    fn learn(&mut self, survey: &Survey) {
        self.note_fired(&survey.space.observations);
        let Some(Portfolio { board, .. }) = &self.portfolio else { return };
        for index in
            board.open().filter(|&index| matches!(&board.claims[index], Claim::Never(query) if survey.rules_out(query)))
        {
            board.settle(index, Some(Outcome { finding: Finding::Proved, method: ENUMERATION.into() }));
        }
    }

    fn note_fired(&mut self, observations: &Observations) {
        self.set_up().into_iter().for_each(|portfolio| portfolio.board.note_fired(observations.fired.iter_ones()));
    }

    fn go_first(&mut self) {
        let explorer = self.subject.explorer;
        let states = min_states(explorer.net);
        let cost_of = |states: usize| TIME_PER_EDGE.mul_f64(states as f64 * explorer.net.rules.len() as f64);
        if states * MIN_BYTES_PER_STATE > explorer.budget.max_bytes as f64 {
            self.work(Duration::MAX);
        } else if states > explorer.tuning.small as f64 {
            self.work(HEAD_START);
        } else if cost_of(explorer.net.rules.len()) > HEAD_START && explorer.net.timed().is_none() {
            let min_cost = cost_of(run_length(explorer.net));
            if min_cost > HEAD_START {
                self.work(min_cost);
            }
        }
    }

    fn beside_survey(&mut self, also: Vec<Watch>) -> Survey<'a> {
        let (subject, brief) = (self.subject, self.brief);
        let own: Vec<Vec<Watch>> = brief.questions.iter().map(|question| question.watches(subject)).collect();
        let watches = own.iter().flatten().cloned().chain(also).collect();
        let small = subject.explorer.tuning.small;
        let is_surely_large = LazyCell::new(|| brief.reduce && has_more_states_than(subject.explorer.net, small));
        let (began, before, this) = (Instant::now(), self.spent(), RefCell::new(self));
        subject.survey(&subject.explorer.net.starts, watches, brief.purpose, |watches, glance| {
            if glance.states <= small && !glance.is_unbounded && !*is_surely_large {
                return false;
            }
            let observations = &glance.observations;
            let mut this = this.borrow_mut();
            let is_evident = |index: usize| {
                let seen: Vec<_> =
                    own[index].iter().map(|watch| sightings(watches, observations, &watch.query)).collect();
                brief.questions[index].is_evident(subject, &seen, observations)
            };
            let (evident, open): (Vec<usize>, Vec<usize>) = (0..own.len()).partition(|&index| is_evident(index));
            evident.into_iter().for_each(|index| this.withdraw(index));
            let enumerating = began.elapsed().saturating_sub(this.spent() - before);
            this.note_fired(observations);
            this.work(HEAD_START + enumerating - enumerating.min(SHORT_ENUMERATION).mul_f64(0.6));
            open.iter().all(|&index| !brief.wants_all_states && this.outcome(index).is_some())
        })
    }
}
