//! JUnit XML: a suite for each model, and a case for each check.

use std::io::{self, Write};

use super::escape::{printable, xml_text};
use super::text::{abridged, check_text, diagnostic_text};
use super::{CheckReport, ModelReport, Report, Status, Verdict, unique_titles};
use crate::diagnostic::Novelty;
use crate::source::Location;

struct Case<'r> {
    name: &'r str,
    /// `failure`, `error` or `skipped`, and its message.
    problem: Option<(&'static str, &'r str)>,
    location: Option<&'r Location>,
    details: String,
}

impl<'r> Case<'r> {
    /// An undecided check is an error, because a skipped one would look like a pass.
    fn of_check(check: &'r CheckReport, model: &ModelReport) -> Self {
        let element = match check.verdict {
            Verdict::Violated if model.fails_on(check.severity) => Some("failure"),
            Verdict::Unknown => Some("error"),
            _ => None,
        };
        let shown = check.findings().find(|it| it.baseline != Some(Novelty::Known)).unwrap_or(&check.evidence);
        Self {
            name: &check.name,
            problem: element.map(|element| (unless_known(element, shown.baseline), shown.message.as_str())),
            location: shown.labels.first().map(|label| &label.location),
            details: if check.verdict == Verdict::Holds { String::new() } else { check_text(check) },
        }
    }

    fn of_diagnostics(model: &'r ModelReport) -> Self {
        let is_unchecked = model.checks.is_empty() && model.status != Status::Ok;
        let failing = model.diagnostics.iter().filter(|it| is_unchecked || model.fails_on(it.severity));
        let worst = failing.min_by_key(|diagnostic| diagnostic.baseline == Some(Novelty::Known));
        let element = if is_unchecked { "error" } else { "failure" };
        Self {
            name: "input",
            problem: worst.map(|worst| (unless_known(element, worst.baseline), worst.message.as_str())),
            location: worst.or(model.diagnostics.first()).and_then(|shown| shown.location.as_ref()),
            details: Vec::from_iter(abridged(model.diagnostics.iter()).iter().map(diagnostic_text)).join("\n"),
        }
    }
}

/// What a baseline knows does not fail the run.
fn unless_known(element: &'static str, novelty: Option<Novelty>) -> &'static str {
    if novelty == Some(Novelty::Known) { "skipped" } else { element }
}

fn cases(model: &ModelReport) -> Vec<Case<'_>> {
    let checks = model.checks.iter().map(|check| Case::of_check(check, model));
    std::iter::once(Case::of_diagnostics(model)).chain(checks).collect()
}

fn totals<'r>(cases: impl Iterator<Item = &'r Case<'r>> + Clone, seconds: f64) -> String {
    let count = |element| cases.clone().filter(|case| case.problem.is_some_and(|problem| problem.0 == element)).count();
    let (tests, failures, errors) = (cases.clone().count(), count("failure"), count("error"));
    let skipped = count("skipped");
    format!(r#"tests="{tests}" failures="{failures}" errors="{errors}" skipped="{skipped}" time="{seconds:.6}""#)
}

pub fn write_junit(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let (suites, text) = (Vec::from_iter(report.models.iter().map(cases)), |text: &str| xml_text(&printable(text)));
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    let seconds = report.models.iter().fold(0.0, |sum, model| sum + model.seconds);
    writeln!(out, r#"<testsuites name="gwcheck" {}>"#, totals(suites.iter().flatten(), seconds))?;
    for ((model, cases), title) in report.models.iter().zip(&suites).zip(unique_titles(&report.models)) {
        let title = text(&title);
        writeln!(out, r#"  <testsuite name="{title}" {}>"#, totals(cases.iter(), model.seconds))?;
        for Case { name, problem, location, details } in cases {
            let (file, line) = model.place_of(*location);
            let (name, file) = (text(name), text(file));
            write!(out, r#"    <testcase classname="{title}" name="{name}" file="{file}" line="{line}""#)?;
            let details = details.lines().map(xml_text).collect::<Vec<_>>().join("\n");
            match problem {
                Some(("skipped", message)) => {
                    let message = text(message);
                    writeln!(
                        out,
                        r#"><skipped message="known: {message}"/><system-out>{details}</system-out></testcase>"#
                    )?;
                }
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
