//! JUnit XML: a suite for each model, and a case for each check.

use std::io::{self, Write};

use super::escape::{printable, xml_text};
use super::text::{check_text, diagnostic_text};
use super::{CheckReport, ModelReport, Report, Status, Verdict};
use crate::diagnostic::Severity;
use crate::source::Location;

struct Case<'r> {
    name: &'r str,
    /// `failure` or `error`, and its message.
    problem: Option<(&'static str, &'r str)>,
    location: Option<&'r Location>,
    details: String,
}

impl<'r> Case<'r> {
    /// An undecided check is an error, because a skipped one would look like a pass.
    fn of_check(check: &'r CheckReport, model: &ModelReport) -> Self {
        let element = match check.verdict {
            Verdict::Violated if check.is_failure() || model.fails_on_warnings() => Some("failure"),
            Verdict::Unknown => Some("error"),
            _ => None,
        };
        Self {
            name: &check.name,
            problem: element.map(|element| (element, check.evidence.message.as_str())),
            location: check.evidence.labels.first().map(|label| &label.location),
            details: if check.verdict == Verdict::Holds { String::new() } else { check_text(check) },
        }
    }

    fn of_diagnostics(model: &'r ModelReport) -> Self {
        let first = model.diagnostics.first();
        let element = match model.status {
            Status::Error | Status::Unknown if model.checks.is_empty() => Some("error"),
            _ => first.filter(|first| model.fails_on_warnings() && first.severity < Severity::Note).map(|_| "failure"),
        };
        Self {
            name: "input",
            problem: element.map(|element| (element, first.map_or("", |first| first.message.as_str()))),
            location: first.and_then(|first| first.location.as_ref()),
            details: model.diagnostics.iter().map(diagnostic_text).collect::<Vec<_>>().join("\n"),
        }
    }
}

fn cases(model: &ModelReport) -> Vec<Case<'_>> {
    let checks = model.checks.iter().map(|check| Case::of_check(check, model));
    std::iter::once(Case::of_diagnostics(model)).chain(checks).collect()
}

fn totals<'r>(cases: impl Iterator<Item = &'r Case<'r>> + Clone, seconds: f64) -> String {
    let count = |element| cases.clone().filter(|case| case.problem.is_some_and(|problem| problem.0 == element)).count();
    let (tests, failures, errors) = (cases.clone().count(), count("failure"), count("error"));
    format!(r#"tests="{tests}" failures="{failures}" errors="{errors}" time="{seconds:.6}""#)
}

pub fn write_junit(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let (suites, text) = (Vec::from_iter(report.models.iter().map(cases)), |text: &str| xml_text(&printable(text)));
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    let seconds = report.models.iter().fold(0.0, |sum, model| sum + model.seconds);
    writeln!(out, r#"<testsuites name="gwcheck" {}>"#, totals(suites.iter().flatten(), seconds))?;
    for (model, cases) in report.models.iter().zip(&suites) {
        let title = text(&model.title());
        writeln!(out, r#"  <testsuite name="{title}" {}>"#, totals(cases.iter(), model.seconds))?;
        for Case { name, problem, location, details } in cases {
            let (file, line) = model.place_of(*location);
            let (name, file) = (text(name), text(file));
            write!(out, r#"    <testcase classname="{title}" name="{name}" file="{file}" line="{line}""#)?;
            let details = details.lines().map(xml_text).collect::<Vec<_>>().join("\n");
            match problem {
                Some((element, message)) => {
                    let message = text(message);
                    writeln!(out, r#"><{element} type="{name}" message="{message}">{details}</{element}></testcase>"#)?;
                }
                None if details.is_empty() => writeln!(out, "/>")?,
                None => writeln!(out, "><system-out>{details}</system-out></testcase>")?,
            }
        }
        writeln!(out, "  </testsuite>")?;
    }
    writeln!(out, "</testsuites>")
}
