//! Repeats a warning where a finding points at the same text, since it often is the explanation.

use crate::diagnostic::{Diagnostic, Severity};
use crate::report::{ModelReport, Verdict};
use crate::source::Location;

pub fn repeat_warnings(report: &mut ModelReport) {
    for check in report.checks.iter_mut().filter(|check| check.verdict == Verdict::Violated) {
        for evidence in std::iter::once(&mut check.evidence).chain(&mut check.others) {
            for label in &mut evidence.labels {
                label.message += &warnings_at(&label.location, &report.diagnostics);
            }
        }
    }
}

/// Text to add to a remark on this position; empty if it has no warning.
pub fn warnings_at(location: &Location, diagnostics: &[Diagnostic]) -> String {
    let columns = location.column..location.column + location.excerpt[1].chars().count().max(1);
    let is_here = |other: &Location| {
        other.line == location.line && columns.contains(&other.column) && other.file == location.file
    };
    let mut text = String::new();
    for warning in diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Warning) {
        if warning.location.as_ref().is_some_and(is_here) {
            let fix = warning.help.as_ref().map_or(String::new(), |help| format!("; {help}"));
            text += &format!(" (warning: {}{fix})", warning.message);
        }
    }
    text
}
