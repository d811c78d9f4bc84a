//! What a batch is asked to do with each model.

use super::journal::Journal;
use super::shard::Portion;
use crate::budget::{Budget, Supervision};
use crate::model::Model;
use crate::options::{Options, TokenOrder};
use crate::report::{ModelReport, Status};
use crate::search::Tuning;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Task {
    Check,
    Explore,
}

type Delegate<'a> = &'a (dyn Fn(&Model, Tuning, &Budget) -> ModelReport + Sync);

/// Where models are read and decided.
#[derive(Clone, Copy)]
pub enum Venue<'a> {
    ThisProcess,
    /// Processes that run this command again, and that can be ended without ending the batch.
    Workers,
    /// This process reads them one after another, and the function takes the place of its search.
    #[cfg_attr(not(feature = "cluster"), expect(dead_code))]
    Delegate(Delegate<'a>),
}

#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub task: Task,
    pub options: &'a Options,
    pub supervision: &'a Supervision,
    pub venue: Venue<'a>,
    pub journal: Option<&'a Journal>,
    pub portion: Option<Portion>,
    /// The best status at which a model gets a picture.
    pub pictures: Option<Status>,
}

impl<'a> Job<'a> {
    pub fn new(task: Task, options: &'a Options, supervision: &'a Supervision) -> Self {
        Self { task, options, supervision, venue: Venue::ThisProcess, journal: None, portion: None, pictures: None }
    }

    /// What is asked, apart from the limits. The wording is part of a journal's keys.
    pub fn question(self) -> String {
        let Options { checks, formulas, fairness, strict, finals, token_order, reduce, .. } = self.options;
        let checks: Vec<_> = checks.iter().map(|check| check.name()).collect();
        let (is_check, is_fifo) = (self.task == Task::Check, *token_order == TokenOrder::Fifo);
        let version = env!("CARGO_PKG_VERSION");
        serde_json::json!([version, is_check, checks, formulas, fairness, strict, finals, is_fifo, reduce]).to_string()
    }
}
