//! What the scheduler is asked to find out about one model, and what it has found.

use super::explored::Explored;
use super::question::{Question, Ruling};
use crate::explain::{Durations, Subject};
use crate::net::packed::Watch;
use crate::space::Purpose;

pub struct Brief<'q> {
    pub questions: &'q [&'q dyn Question],
    pub purpose: Purpose,
    /// Whether the portfolio takes part.
    pub reduce: bool,
    /// The enumeration has more to find out than the answers, so the portfolio's do not end it.
    pub wants_all_states: bool,
}

#[derive(Default)]
pub struct Inquiry {
    /// By question.
    pub rulings: Vec<Ruling>,
    pub states: u64,
    pub edges: u64,
    pub is_complete: bool,
    /// The enumeration has found a loop that adds tokens.
    pub has_pump: bool,
    pub durations: Durations,
}

/// The scheduler, for an engine that hands it a simpler model.
pub type Inquire = fn(Subject, &Brief, Vec<Watch>, &mut dyn FnMut(&Explored)) -> Inquiry;
