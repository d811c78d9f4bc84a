//! SARIF 2.1.0: a result for each finding and diagnostic, with its trace as a code flow.

mod message;
mod rules;

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde_json::{Value, json};

use self::message::message;
use self::rules::rule;
use super::escape::{printable, url_text};
use super::json::write_json;
use super::text::sentence;
use super::{CheckReport, Evidence, ModelReport, Report, Status, Verdict, unique_titles};
use crate::diagnostic::{Diagnostic, Novelty};
use crate::source::{Location, digest};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// A longer trace loses its beginning. Code scanning services refuse very long ones.
const MAX_STEPS: usize = 1000;

pub fn write_sarif(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let titles = unique_titles(&report.models);
    let results = Vec::from_iter(report.models.iter().zip(&titles).flat_map(|(model, title)| results(model, title)));
    let checks = report.models.iter().flat_map(|model| &model.checks).filter(|check| check.verdict != Verdict::Holds);
    let formulas = BTreeMap::from_iter(checks.filter_map(|it| Some((printable(&it.name), it.formula.as_deref()?))));
    let ids = results.iter().filter_map(|result| result["ruleId"].as_str());
    let rules = BTreeMap::from_iter(ids.map(|id| (id, formulas.get(id).copied())));
    let rules = Vec::from_iter(rules.into_iter().map(|(id, formula)| rule(id, formula)));
    let is_whole = report.models.iter().all(|model| model.status != Status::Error && !model.is_unchecked());
    let mut log = json!({
        "$schema": SCHEMA,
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

/// What is allowed is left out, since code scanning services show even a suppressed result.
fn results(model: &ModelReport, title: &str) -> Vec<Value> {
    let identified = |mut result: Value, fingerprint: &Option<String>, novelty: Option<Novelty>| {
        if let Some(fingerprint) = fingerprint {
            let whole = json!({"gwcheck/v1": digest([title.replace('\\', "/").trim_start_matches("./"), fingerprint])});
            (result["fingerprints"], result["partialFingerprints"]) = (whole, json!({"finding/v1": fingerprint}));
        }
        if let Some(novelty) = novelty {
            result["baselineState"] = if novelty == Novelty::New { "new" } else { "unchanged" }.into();
        }
        result
    };
    let mut results = Vec::new();
    for check in model.checks.iter().filter(|check| check.verdict != Verdict::Holds && !check.is_allowed()) {
        results.extend(check.findings().map(|it| identified(finding(model, check, it), &it.fingerprint, it.baseline)));
    }
    results.extend(model.diagnostics.iter().map(|it| identified(remark(model, it), &it.fingerprint, it.baseline)));
    results
}

fn remark(
    model: &ModelReport,
    Diagnostic { severity, code, message: text, location: at, help, .. }: &Diagnostic,
) -> Value {
    let text = help.as_ref().map_or(text.clone(), |help| format!("{text}. Help: {help}"));
    json!({"ruleId": code, "level": severity.name(), "message": message(&text), "locations": [location(model, at.as_ref())]})
}

fn finding(model: &ModelReport, check: &CheckReport, evidence: &Evidence) -> Value {
    let lead = if check.verdict == Verdict::Unknown { "undecided: " } else { "" };
    let notes = evidence.notes.iter().map(|note| format!(". Note: {note}"));
    let cases =
        model.summaries().filter(|(topic, _)| *topic == "cases").map(|(_, summary)| format!(". Cases: {summary}"));
    let text: String = cases.chain(notes).chain(evidence.help.iter().map(|help| format!(". Help: {help}"))).collect();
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
        let (end_line, end_column) = at.end();
        physical["region"] =
            json!({"startLine": line, "startColumn": at.column, "endLine": end_line, "endColumn": end_column});
    }
    json!({"physicalLocation": physical})
}

fn physical(file: &str, line: usize) -> Value {
    let path = file.replace(std::path::MAIN_SEPARATOR, "/");
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    let uri = format!("{scheme}{}", url_text(path.trim_start_matches("./")));
    json!({"artifactLocation": {"uri": uri}, "region": {"startLine": line.max(1), "endLine": line.max(1)}})
}
