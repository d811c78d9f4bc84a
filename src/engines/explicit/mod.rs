//! Explicit-state enumeration: visits every reachable state, breadth first. It applies to any net
//! with finitely many states, preserves every property, and gives the shortest traces.

pub mod pace;
mod reduced;

use std::cell::OnceCell;
use std::time::{Duration, Instant};

use self::pace::Pace;
pub use self::reduced::{ReducedEnumeration, ReducedSpace};
use super::board::Board;
use super::explored::Explored;
use super::method::Technique;
use super::question::Ruling;
use super::{Engine, Status};
use crate::explain::Subject;
use crate::net::packed::Watch;
use crate::net::runs::has_more_states_than;
use crate::space::{Glance, PausedSearch, Plan, Purpose};

/// Of the original net. It keeps its states between turns, and does not yield while it is small.
pub struct Enumeration<'a> {
    subject: Subject<'a>,
    board: &'a Board<'a>,
    search: PausedSearch<'a>,
    is_surely_large: OnceCell<bool>,
    /// By question.
    is_evident: Vec<bool>,
    pub pace: Pace,
}

impl<'a> Enumeration<'a> {
    /// `also` is watched for, besides what the questions ask.
    pub fn new(subject: Subject<'a>, board: &'a Board<'a>, also: Vec<Watch>, purpose: Purpose) -> Self {
        let watches = board.questions.iter().flat_map(|question| question.watches()).chain(also).collect();
        let search = subject.explorer.begin(Plan { watches, ..Plan::new(purpose) });
        Self {
            subject,
            board,
            search,
            is_surely_large: false.into(),
            is_evident: vec![false; board.questions.len()],
            pace: Pace::default(),
        }
    }

    /// At its first pause it then estimates the size by random runs, in place of waiting to count it.
    pub fn yield_early_if_large(&mut self) {
        self.is_surely_large.take();
    }

    /// The questions that it cannot answer yet.
    pub fn unanswered(&self) -> impl Iterator<Item = usize> {
        (0..self.is_evident.len()).filter(|&index| !self.is_evident[index])
    }

    /// Goes on until it knows so many states. Unlike [`resume`](Engine::resume), it posts nothing.
    pub fn run_until(&mut self, states: u64) -> Status {
        while let Some(glance) = self.search.advance() {
            if glance.states >= states {
                return Status::Unfinished;
            }
        }
        Status::Finished
    }

    pub fn finish(self) -> Explored<'a> {
        Explored::new(self.subject, self.search.finish())
    }

    fn is_large(&self, glance: &Glance) -> bool {
        let small = self.subject.explorer.tuning.small;
        let estimate = || has_more_states_than(self.subject.net(), small);
        glance.states > small || glance.is_unbounded || *self.is_surely_large.get_or_init(estimate)
    }

    fn post(&mut self, glance: &Glance) {
        self.board.note_fired(glance.observations.fired_rules());
        for (index, question) in self.board.questions.iter().enumerate() {
            self.is_evident[index] = question.is_evident(glance);
            if self.is_evident[index] {
                self.board.withdraw(index);
                if let Some(answer) = question.evident_answer() {
                    self.board.announce(index, &Ruling::new(*question, answer, Technique::Enumeration.into()));
                }
            }
        }
    }
}

impl Engine for Enumeration<'_> {
    fn resume(&mut self, slice: Duration) -> Status {
        let began = Instant::now();
        while let Some(glance) = self.search.advance() {
            if self.is_large(&glance) && began.elapsed() >= slice {
                self.post(&glance);
                self.pace.note(&glance, began.elapsed());
                return Status::Unfinished;
            }
        }
        Status::Finished
    }
}
