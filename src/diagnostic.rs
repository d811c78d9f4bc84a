//! Errors, warnings and notes about an input.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

use crate::budget::checkpoint;
use crate::source::{Location, Span};

const TALLY: &str = "more of this kind";

pub type Fallible<T> = Result<T, Box<Diagnostic>>;

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// Fails the run.
    Error,
    /// Fails the run only when it is strict.
    Warning,
    /// Only informs.
    Note,
}

impl Severity {
    pub(crate) fn name(self) -> &'static str {
        ["error", "warning", "note"][self as usize]
    }
}

/// Something to know about an input, apart from the verdicts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// How much it matters.
    pub severity: Severity,
    /// A stable name for its kind, such as `bare-boolean`.
    pub code: String,
    /// What was found.
    pub message: String,
    /// Where it was found.
    #[serde(flatten)]
    pub location: Option<Location>,
    /// How to fix it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    /// The ID of the place or transition that it is in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) element: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) fingerprint: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) baseline: Option<Novelty>,
}

/// Whether a baseline has a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Novelty {
    New,
    Known,
}

/// An author's statement that a warning is meant.
#[derive(Clone, Serialize, Deserialize)]
pub struct Allowance {
    pub code: String,
    /// The ID of a place or transition; `None` for the whole model.
    pub element: Option<String>,
    pub reason: String,
    pub location: Location,
}

impl Novelty {
    pub fn name(self) -> &'static str {
        ["new", "known"][self as usize]
    }
}

impl Allowance {
    pub fn covers(&self, code: &str, element: Option<&str>) -> bool {
        self.code == code && (self.element.is_none() || self.element.as_deref() == element)
    }
}

impl Diagnostic {
    fn new(severity: Severity, code: &str, message: String) -> Self {
        Self {
            severity,
            code: code.into(),
            message,
            location: None,
            help: None,
            element: None,
            fingerprint: None,
            baseline: None,
        }
    }

    pub(crate) fn error(code: &str, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, code, message.into())
    }

    pub(crate) fn warning(code: &str, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, code, message.into())
    }

    pub(crate) fn note(code: &str, message: impl Into<String>) -> Self {
        Self::new(Severity::Note, code, message.into())
    }

    pub(crate) fn unreadable(name: impl Display, cause: impl Display) -> Self {
        Self::error("unreadable", format!("cannot read {name}: {cause}"))
    }

    /// Stands for the warnings of one kind that are too many to list.
    pub(crate) fn tally(code: &str, count: usize) -> Self {
        Self::warning(code, format!("and {count} {TALLY}"))
    }

    /// How many it stands for, if it is a tally.
    pub(crate) fn tallied(&self) -> Option<usize> {
        self.message.strip_prefix("and ")?.strip_suffix(TALLY)?.trim().parse().ok()
    }

    pub(crate) fn at(self, span: &Span) -> Self {
        Self { location: Some(span.locate()), ..self }
    }

    pub(crate) fn at_location(self, location: &Location) -> Self {
        Self { location: Some(location.clone()), ..self }
    }

    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Replaces the help with "did you mean", if one of `known` is close to `given`.
    pub(crate) fn suggest<'a>(self, given: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        match closest(given, known) {
            Some(name) => self.help(format!("did you mean `{name}`?")),
            None => self,
        }
    }

    pub(crate) fn fail<T>(self) -> Fallible<T> {
        Err(Box::new(self))
    }
}

/// The name that `given` is probably a misspelling of.
pub fn closest<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    checkpoint();
    const LONGEST_NAME: usize = 200;
    let given = given.to_lowercase();
    let allowed = (given.chars().count() / 3).clamp(1, 3);
    known
        .into_iter()
        .filter(|name| name.len() <= LONGEST_NAME && name.len().abs_diff(given.len()) <= 2 * allowed)
        .map(|name| (strsim::osa_distance(&given, &name.to_lowercase()), name))
        .filter(|&(distance, _)| distance <= allowed)
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, name)| name)
}
