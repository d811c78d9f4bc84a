//! Takes a trace out of a JSON report.

use std::path::Path;
use std::sync::Arc;

use super::Script;
use crate::diagnostic::{Diagnostic, Fallible};
use crate::report::{Evidence, ModelReport, Step, read_json};
use crate::source::Source;
use crate::words;

/// `wanted` is the name of a check, `fastest` or `slowest`; by default, the first that has a trace.
pub fn from_report(source: &Arc<Source>, model: &Path, wanted: Option<&str>) -> Fallible<Script> {
    let report = read_json(source, "bad-trace")?;
    let refuse = |message: String| Diagnostic::error("bad-trace", message).at(&source.span(0..0));
    let with = |same: &dyn Fn(&Path) -> bool| report.models.iter().find(|entry| same(Path::new(&entry.path)));
    let only = || report.models.first().filter(|_| report.models.iter().skip(1).all(|other| other.parent.is_some()));
    let entry =
        with(&|path| path == model).or_else(|| with(&|path| path.file_name() == model.file_name())).or_else(only);
    let entry = entry.ok_or_else(|| refuse(format!("the report says nothing about {}", model.display())))?;
    let traces = traces(entry);
    let Some((_, evidence)) = traces.iter().find(|(name, _)| wanted.is_none_or(|wanted| wanted == *name)) else {
        let subject = wanted.map_or("this model".into(), |name| format!("`{name}`"));
        let mut error = refuse(format!("the report has no trace for {subject}"));
        if !traces.is_empty() {
            error = error.help(format!("it has {}", words::names(traces.iter().map(|trace| trace.0))));
        }
        return error.fail();
    };
    Ok(Script { cases: entry.cases, ..Script::of(evidence) })
}

fn traces(entry: &ModelReport) -> Vec<(&str, &Evidence)> {
    let checks = entry.checks.iter().map(|check| (check.name.as_str(), &check.evidence));
    let slowest = entry.slowest().map(|run| ("slowest", run));
    let fastest = entry.times.iter().flat_map(|times| &times.fastest).map(|run| ("fastest", run));
    checks.chain(slowest).chain(fastest).filter(|(_, evidence)| evidence.trace.is_some()).collect()
}

impl Script {
    pub fn of(evidence: &Evidence) -> Self {
        let steps = evidence.trace.iter().flatten().map(|step| Step::clone(step)).collect();
        Self { inputs: evidence.inputs.clone(), steps, ..Self::default() }
    }
}
