//! The result of `gwcheck diff`.

use serde::Serialize;

use super::{Finding, Mended, ModelReport, Status, Verdict};
use crate::words;

const SCHEMA: u32 = 1;

#[derive(Serialize)]
pub struct Diff {
    schema: u32,
    /// If only the new findings count.
    pub status: Status,
    pub unchanged: usize,
    pub models: Vec<ModelDiff>,
}

#[derive(Serialize)]
pub struct ModelDiff {
    pub title: String,
    pub path: Change<String>,
    pub status: Change<Status>,
    pub verdicts: Vec<VerdictChange>,
    pub new_findings: Vec<Finding>,
    pub mended: Vec<Mended>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worst_case: Option<Change<WorstCase>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cases: Option<Change<u32>>,
}

/// `None` on the side that does not have the thing.
#[derive(Serialize)]
pub struct Change<T> {
    pub old: Option<T>,
    pub new: Option<T>,
}

#[derive(Serialize)]
pub struct VerdictChange {
    pub name: String,
    #[serde(flatten)]
    pub verdict: Change<Verdict>,
}

/// The greatest time that a run takes.
#[derive(Clone, Copy, PartialEq, Serialize)]
pub struct WorstCase {
    /// `None` if there is no bound, or none is proved.
    pub seconds: Option<f64>,
    /// Otherwise it is an upper bound.
    pub exact: bool,
}

impl Diff {
    pub fn new(status: Status, unchanged: usize, models: Vec<ModelDiff>) -> Self {
        Self { schema: SCHEMA, status, unchanged, models }
    }
}

impl ModelDiff {
    pub fn has_changed(&self) -> bool {
        let has_findings = !self.new_findings.is_empty() || !self.mended.is_empty();
        self.status.old != self.status.new
            || !self.verdicts.is_empty()
            || has_findings
            || self.worst_case.is_some()
            || self.cases.is_some()
    }
}

impl WorstCase {
    pub fn of(model: &ModelReport) -> Option<Self> {
        if let Some(times) = &model.times {
            return Some(Self { seconds: times.max_seconds, exact: true });
        }
        model.time_bounds.as_ref().map(|it| Self { seconds: it.at_most_seconds, exact: it.endless_run().is_some() })
    }

    pub fn in_words(self) -> String {
        match (self.seconds.map(words::duration), self.exact) {
            (Some(time), true) => time,
            (Some(time), false) => format!("at most {time}"),
            (None, true) => "no bound".into(),
            (None, false) => "no bound proved".into(),
        }
    }
}
