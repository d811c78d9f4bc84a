//! The result of one check, and the evidence for it.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::step::Step;
use super::timeline::Timeline;
use crate::diagnostic::{Novelty, Severity};
use crate::options::{Check, Fairness};
use crate::source::{Location, Span};

/// The methods that need no mention in a text report.
pub(crate) const ENUMERATION: &str = "enumeration";
pub(crate) const SYMBOLIC_VALUES: &str = "symbolic values";

/// The answer to one check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Verdict {
    /// Proved.
    Holds,
    /// Disproved.
    Violated,
    /// Neither, for the reason in the message.
    Unknown,
}

/// The result of one check on one model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CheckReport {
    /// Such as `deadlock-free`, or the name of a formula.
    pub name: String,
    /// The formula or pattern, if it is one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub formula: Option<String>,
    /// The answer.
    pub verdict: Verdict,
    /// Whether a violation fails the run.
    pub severity: Severity,
    /// How it was decided, such as `enumeration`.
    pub method: String,
    /// The fairness that was assumed, where that matters.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fairness: Option<Fairness>,
    /// What was found.
    #[serde(flatten)]
    pub evidence: Evidence,
    /// Violations with other causes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub others: Vec<Evidence>,
}

/// What happens, how to get there, and where to look.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Evidence {
    /// One sentence.
    pub message: String,
    /// The values chosen for unknown initial tokens, by place.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub inputs: BTreeMap<String, Vec<String>>,
    /// A run that shows it. Equal steps share their memory.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trace: Option<Vec<Arc<Step>>>,
    /// The index of the first step of the part that repeats for ever.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub loop_from: Option<usize>,
    /// The number of steps after which the workflow can no longer finish.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub point_of_no_return: Option<usize>,
    /// How long the run lasts, where that is the point: for a late run, the fastest and the slowest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run_seconds: Option<f64>,
    /// Where the time goes, for a late run and the slowest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeline: Option<Box<Timeline>>,
    /// The parts of the file that are involved.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<Label>,
    /// Further facts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// What to do about it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    /// Lines for a settings file, with blanks to fill in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub settings: Option<String>,
    /// The IDs of the places or transitions that are at fault.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) elements: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) fingerprint: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) baseline: Option<Novelty>,
}

/// A remark on one position in a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Label {
    /// The remark.
    pub message: String,
    /// The position.
    #[serde(flatten)]
    pub location: Location,
}

impl Verdict {
    pub(crate) fn name(self) -> &'static str {
        ["holds", "violated", "unknown"][self as usize]
    }
}

impl CheckReport {
    /// Rather than a requirement.
    pub(crate) fn is(&self, check: Check) -> bool {
        self.name == check.name() && self.formula.is_none()
    }

    /// The number of a `--formula` depends on its place among the others.
    pub(crate) fn lasting_name(&self) -> &str {
        let is_numbered = self.name.strip_prefix("formula-").is_some_and(|number| number.parse::<u32>().is_ok());
        if is_numbered { "formula" } else { &self.name }
    }

    /// It is violated, and that is meant.
    pub(crate) fn is_allowed(&self) -> bool {
        self.severity == Severity::Note
    }

    pub(crate) fn findings(&self) -> impl Iterator<Item = &Evidence> {
        std::iter::once(&self.evidence).chain(&self.others)
    }

    pub(crate) fn is_failure(&self) -> bool {
        self.verdict == Verdict::Violated && self.severity == Severity::Error
    }

    /// The verdict in one word, with `warning` for a violation that does not fail the run.
    pub(crate) fn outcome(&self) -> &'static str {
        match self.verdict {
            Verdict::Violated if self.is_allowed() => "allowed",
            Verdict::Violated if !self.is_failure() => "warning",
            verdict => verdict.name(),
        }
    }

    /// What was assumed, and how it was decided if not by enumeration.
    pub(crate) fn basis(&self) -> Option<String> {
        let fairness =
            self.fairness.map(|fairness| format!("assuming {} fairness", fairness.name().replace("none", "no")));
        let method = (![ENUMERATION, SYMBOLIC_VALUES].contains(&&*self.method)).then(|| format!("by {}", self.method));
        fairness.into_iter().chain(method).reduce(|first, second| format!("{first}, {second}"))
    }
}

impl Evidence {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), ..Self::default() }
    }

    pub(crate) fn label(&mut self, span: &Span, message: impl Into<String>) {
        self.labels.push(Label { message: message.into(), location: span.locate() });
    }

    pub(crate) fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}
