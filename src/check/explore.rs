//! Enumerates every state, and reports figures rather than verdicts.

use super::{Survey, blank_report, bounded, undecided, with_subject};
use crate::diagnostic::{Diagnostic, Severity};
use crate::expr::Sight;
use crate::model::Model;
use crate::report::{Evidence, Exploration, ModelReport, Status};
use crate::search::{Budget, Tuning};
use crate::space::Purpose;

pub fn explore(model: &Model, tuning: Tuning, budget: &Budget) -> ModelReport {
    let mut report = blank_report(model);
    let shortfall = with_subject(model, Sight::Conditions, tuning, budget, |subject| {
        let subject = match subject {
            Ok(subject) => subject,
            Err(evidence) => return Some(evidence),
        };
        let survey = subject.survey(&subject.engine.net.starts, Vec::new(), Purpose::Count, |_, _| false);
        (report.states, report.edges, report.complete) =
            (survey.space.states, survey.space.findings.edges, survey.space.is_complete());
        report.exploration = Some(figures(&survey));
        let pump = survey.space.pump.as_ref().and_then(|pump| bounded::explain(subject, pump).ok());
        pump.or_else(|| (!report.complete).then(|| undecided::incomplete(&survey)))
    });
    report.status = if shortfall.is_some() { Status::Unknown } else { Status::Ok };
    report.diagnostics.extend(shortfall.map(as_diagnostic));
    report.diagnostics.sort_by_key(|diagnostic| diagnostic.severity);
    report
}

fn as_diagnostic(evidence: Evidence) -> Diagnostic {
    let help = if evidence.settings.is_some() {
        Some("`gwcheck check` prints the settings to fill in".into())
    } else {
        evidence.help
    };
    let location = evidence.labels.into_iter().next().map(|label| label.location);
    Diagnostic { severity: Severity::Warning, code: "incomplete".into(), message: evidence.message, location, help }
}

fn figures(Survey { subject, space, .. }: &Survey) -> Exploration {
    let budget = subject.engine.budget;
    let rate = |count: u64| (count as f64 / budget.elapsed().as_secs_f64()) as u64;
    Exploration {
        dead_markings: space.findings.endings,
        depth: space.depth.saturating_sub(1) as u64,
        bounds: subject
            .model
            .places
            .iter()
            .map(|place| place.id.clone())
            .zip(space.findings.peaks.iter().copied())
            .collect(),
        max_tokens_per_marking: space.findings.peak_total.try_into().unwrap_or(u64::MAX),
        state_bits: space.layout.width.bits as u64,
        memory_bytes: budget.peak_bytes(),
        states_per_second: rate(space.states),
        edges_per_second: rate(space.findings.edges),
    }
}
