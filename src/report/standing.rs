//! How a model's findings stand with its team: allowed, known, new or mended.

use serde::{Deserialize, Serialize};

use super::{ModelReport, Report, Status, Verdict};
use crate::diagnostic::{Diagnostic, Novelty, Severity};
use crate::source::Location;
use crate::words;

/// A warning or note that is meant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Allowed {
    #[serde(flatten)]
    pub diagnostic: Diagnostic,
    pub reason: String,
}

/// With a baseline.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Comparison {
    /// If only the new findings count.
    pub status: Status,
    pub mended: Vec<Mended>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mended {
    /// Of the check, or the code of the diagnostic.
    pub name: String,
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<String>,
}

/// A violation, an undecided check, an error or a warning, in short.
#[derive(Serialize)]
pub struct Finding {
    pub name: String,
    pub message: String,
    pub fingerprint: Option<String>,
    #[serde(flatten)]
    pub location: Option<Location>,
    #[serde(skip)]
    pub novelty: Option<Novelty>,
    /// That of a model with no other finding.
    pub status: Status,
}

impl Finding {
    pub fn all(model: &ModelReport) -> Vec<Self> {
        let status = |severity| match severity {
            _ if model.checks.is_empty() => model.status,
            severity if model.fails_on(severity) => Status::Violated,
            _ => Status::Ok,
        };
        let mut findings = Vec::new();
        for check in model.checks.iter().filter(|check| check.verdict != Verdict::Holds && !check.is_allowed()) {
            findings.extend(check.findings().map(|evidence| Self {
                name: check.name.clone(),
                message: evidence.message.clone(),
                fingerprint: evidence.fingerprint.clone(),
                location: evidence.labels.first().map(|label| label.location.clone()),
                novelty: evidence.baseline,
                status: if check.verdict == Verdict::Unknown { Status::Unknown } else { status(check.severity) },
            }));
        }
        findings.extend(model.diagnostics.iter().filter(|it| it.severity != Severity::Note).map(|diagnostic| Self {
            name: diagnostic.code.clone(),
            message: diagnostic.message.clone(),
            fingerprint: diagnostic.fingerprint.clone(),
            location: diagnostic.location.clone(),
            novelty: diagnostic.baseline,
            status: status(diagnostic.severity),
        }));
        findings
    }
}

impl ModelReport {
    pub(crate) fn status_of_new_findings(&self) -> Status {
        let new = Finding::all(self).into_iter().filter(|finding| finding.novelty != Some(Novelty::Known));
        new.map(|finding| finding.status).min().unwrap_or(Status::Ok)
    }

    /// The status that counts for the exit code.
    pub(crate) fn gate(&self) -> Status {
        self.baseline.as_ref().map_or(self.status, |comparison| comparison.status)
    }
}

impl Report {
    /// "1 new, 40 known, 2 mended", if there is a baseline.
    pub(crate) fn baseline_summary(&self) -> Option<String> {
        let mended = self.models.iter().filter_map(|model| Some(model.baseline.as_ref()?.mended.len()));
        let (mended, findings) =
            (mended.reduce(|a, b| a + b)?, Vec::from_iter(self.models.iter().flat_map(Finding::all)));
        let count = |novelty| findings.iter().filter(|finding| finding.novelty == Some(novelty)).count();
        let [new, known, mended] =
            [count(Novelty::New), count(Novelty::Known), mended].map(|it| words::number(it as u64));
        let is_harmless = count(Novelty::New) > 0 && self.status() == Status::Ok;
        Some(format!("{new} new{}, {known} known, {mended} mended", if is_harmless { " (only warnings)" } else { "" }))
    }
}
