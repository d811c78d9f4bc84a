//! What a batch is asked to do with each model.

use std::str::FromStr;
use std::sync::LazyLock;

use super::journal::Journal;
use crate::budget::{Budget, Supervision};
use crate::gate::{Policy, Projects};
use crate::model::Model;
use crate::options::{Options, TokenOrder};
use crate::report::ModelReport;
use crate::search::Tuning;
use crate::source::digest;

pub const MAX_SHARDS: usize = 1_000_000;

/// Every `count`th file, beginning with the `number`th.
#[derive(Clone, Copy)]
pub struct Portion {
    pub number: usize,
    pub count: usize,
}

impl FromStr for Portion {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parsed = text.split_once('/').and_then(|(number, count)| {
            Some(Self { number: number.trim().parse().ok()?, count: count.trim().parse().ok()? })
        });
        let is_valid = |portion: &Self| (1..=portion.count).contains(&portion.number) && portion.count <= MAX_SHARDS;
        parsed.filter(is_valid).ok_or("expected K/N, with K from 1 to N, such as 2/7")
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Task {
    Check,
    Explore,
    /// Explores with decision diagrams.
    Count,
}

type Delegate<'a> = &'a (dyn Fn(&Model, &Options, Tuning, &Budget) -> ModelReport + Sync);

/// Where models are read and decided.
#[derive(Clone, Copy)]
pub enum Venue<'a> {
    ThisProcess,
    /// Processes that run this command again, and that can be ended without ending the batch.
    Workers,
    /// This process reads them one after another, and the function takes the place of its search.
    #[cfg_attr(not(feature = "cluster"), allow(dead_code))]
    Delegate(Delegate<'a>),
}

#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub task: Task,
    pub options: &'a Options,
    pub supervision: &'a Supervision,
    pub projects: &'a Projects,
    pub venue: Venue<'a>,
    pub journal: Option<&'a Journal>,
    pub portion: Option<Portion>,
    pub pictures: Pictures,
}

/// Which models are drawn.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pictures {
    None,
    OfFindings,
    All,
}

impl<'a> Job<'a> {
    pub fn new(task: Task, options: &'a Options, supervision: &'a Supervision) -> Self {
        static NO_PROJECTS: LazyLock<Projects> = LazyLock::new(Projects::default);
        Self {
            task,
            options,
            supervision,
            projects: &NO_PROJECTS,
            venue: Venue::ThisProcess,
            journal: None,
            portion: None,
            pictures: Pictures::None,
        }
    }

    /// Covers all that a result depends on. A sub-workflow has a key of its own.
    pub fn journal_key(self, model: &Model, policy: &Policy) -> String {
        let Options { timeout, max_states, max_memory, .. } = self.options;
        let limits = serde_json::json!([timeout.map(|timeout| timeout.as_secs_f64()), max_states, max_memory]);
        let settings = model.settings_file.as_deref().unwrap_or("");
        // The severities decide where a range of cases ends.
        let cases = policy.cases.map(|cases| serde_json::json!([cases, policy.severities]).to_string());
        digest(
            [&model.digest(), model.span.file(), settings, &self.question(), &limits.to_string()]
                .into_iter()
                .chain(cases.as_deref()),
        )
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
