//! SARIF 2.1.0: a result for each finding and diagnostic, with its trace as a code flow.

use std::collections::BTreeSet;
use std::io::{self, Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::escape::printable;
use super::json::write_json;
use super::text::sentence;
use super::{CheckReport, Evidence, ModelReport, Report, Status, Verdict};
use crate::diagnostic::Diagnostic;
use crate::source::Location;

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
/// A longer trace loses its beginning. Code scanning services refuse very long ones.
const MAX_STEPS: usize = 1000;

pub fn write_sarif(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let results: Vec<Value> = report.models.iter().flat_map(results).collect();
    let ids: BTreeSet<&str> = results.iter().filter_map(|result| result["ruleId"].as_str()).collect();
    let rules: Vec<Value> =
        ids.into_iter().map(|id| json!({"id": id, "shortDescription": message(&id.replace('-', " "))})).collect();
    let is_whole = report.models.iter().all(|model| model.status != Status::Error && !model.is_unchecked());
    let mut log = json!({
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "gwcheck", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{"executionSuccessful": is_whole}],
            "columnKind": "unicodeCodePoints",
        }],
    });
    log["runs"][0]["results"] = results.into();
    write_json(&log, out)
}

fn results(model: &ModelReport) -> impl Iterator<Item = Value> {
    let checks = model.checks.iter().filter(|check| check.verdict != Verdict::Holds);
    let findings = checks.flat_map(move |check| check.findings().map(move |evidence| finding(model, check, evidence)));
    findings.chain(model.diagnostics.iter().map(|diagnostic| remark(model, diagnostic)))
}

fn remark(model: &ModelReport, Diagnostic { severity, code, message: text, location: at, help }: &Diagnostic) -> Value {
    let text = help.as_ref().map_or(text.clone(), |help| format!("{text}. Help: {help}"));
    json!({"ruleId": code, "level": severity.name(), "message": message(&text), "locations": [location(model, at.as_ref())]})
}

fn finding(model: &ModelReport, check: &CheckReport, evidence: &Evidence) -> Value {
    let lead = if check.verdict == Verdict::Unknown { "undecided: " } else { "" };
    let notes = evidence.notes.iter().map(|note| format!(". Note: {note}"));
    let text: String = notes.chain(evidence.help.iter().map(|help| format!(". Help: {help}"))).collect();
    let related = evidence.labels.iter().enumerate().map(|(id, label)| {
        let mut related = location(model, Some(&label.location));
        (related["id"], related["message"]) = (id.into(), message(&label.message));
        related
    });
    let mut result = json!({
        "ruleId": printable(&check.name),
        "level": if check.is_failure() { "error" } else { "warning" },
        "message": message(&format!("{lead}{}{text}", evidence.message)),
        "locations": [location(model, evidence.labels.iter().map(|label| &label.location).find(|at| at.is_in_a_file()))],
        "relatedLocations": related.collect::<Vec<_>>(),
    });
    if let Some(trace) = evidence.trace.as_ref().filter(|trace| !trace.is_empty()) {
        let file = model.workflow.as_ref().unwrap_or(&model.path);
        let steps = trace[trace.len().saturating_sub(MAX_STEPS)..].iter().map(|step| {
            json!({"location": {"physicalLocation": physical(file, step.line), "message": message(&sentence(step))}})
        });
        result["codeFlows"] = json!([{"threadFlows": [{"locations": steps.collect::<Vec<_>>()}]}]);
    }
    result
}

fn location(model: &ModelReport, at: Option<&Location>) -> Value {
    let (file, line) = model.place_of(at);
    let mut physical = physical(file, line);
    if let Some(at) = at.filter(|at| at.is_in_a_file()) {
        physical["region"]["startColumn"] = at.column.into();
        physical["region"]["endColumn"] = (at.column + at.excerpt[1].chars().count()).into();
    }
    json!({"physicalLocation": physical})
}

fn physical(file: &str, line: usize) -> Value {
    let path = file.replace(std::path::MAIN_SEPARATOR, "/");
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    let uri = format!("{scheme}{}", utf8_percent_encode(path.trim_start_matches("./"), ESCAPED_IN_PATHS));
    json!({"artifactLocation": {"uri": uri}, "region": {"startLine": line.max(1)}})
}

/// In SARIF even plain text has placeholders in braces, and links as in `[text](target)`.
fn message(text: &str) -> Value {
    let text = printable(text).replace('{', "{{").replace('}', "}}");
    json!({"text": if text.contains("](") { text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]") } else { text }})
}
