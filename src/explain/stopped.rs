//! Says that work had to be stopped outside the search, and which limit did that.

use crate::budget::{Budget, Limit};
use crate::diagnostic::Diagnostic;
use crate::report::{Evidence, ModelReport};
use crate::words;

/// "the time limit of 5.0 s ran out", with the flag to raise.
pub fn reason(budget: &Budget, limit: Limit) -> Evidence {
    match limit {
        Limit::Interrupted => Evidence::new("the run was interrupted"),
        Limit::Memory => Evidence::new(format!("the memory limit of {} was reached", words::bytes(budget.max_bytes)))
            .with_help("raise `--max-memory`, or check a smaller instance"),
        _ => {
            let seconds = words::seconds(budget.timeout.unwrap_or_default().as_secs_f64());
            Evidence::new(format!("the time limit of {seconds} ran out"))
                .with_help("raise `--timeout`, or set it to 0 for no limit")
        }
    }
}

pub fn unread(file: &str, budget: &Budget, limit: Limit) -> Diagnostic {
    let Evidence { message, help, .. } = reason(budget, limit);
    Diagnostic { help, ..Diagnostic::warning("incomplete", format!("{message} while {file} was being read")) }
}

/// Gives the reason to each check of a report that has no verdicts, or else to the report as a whole.
pub fn abandon(report: &mut ModelReport, budget: &Budget, limit: Limit) {
    let evidence = reason(budget, limit);
    report.checks.iter_mut().for_each(|check| check.evidence = evidence.clone());
    if report.checks.is_empty() {
        report.diagnostics.push(incomplete(evidence));
    }
}

pub fn incomplete(reason: Evidence) -> Diagnostic {
    let location = reason.labels.into_iter().next().map(|label| label.location);
    Diagnostic { location, help: reason.help, ..Diagnostic::warning("incomplete", reason.message) }
}

pub fn gave_way(what: &str, budget: &Budget, limit: Limit) -> Diagnostic {
    let Evidence { message, help, .. } = reason(budget, limit);
    Diagnostic { help, ..Diagnostic::note("cut-short", format!("{what} are left out, because {message}")) }
}
