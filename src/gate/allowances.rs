//! Applies the severities and allowances that users have chosen to a finished report.

use super::policy::Policy;
use crate::diagnostic::{Allowance, Diagnostic, Severity};
use crate::options::Check;
use crate::properties::dead_transitions::MAY_BE_MORE;
use crate::report::{Allowed, CheckReport, ModelReport, Verdict};
use crate::words;

const BY_THE_PROJECT: &str = "allowed in gwcheck.toml";
/// A model that is too large to enumerate may deserve these without getting them.
const FOUND_BY_SEARCH: [&str; 10] = [
    "assumption",
    "count-not-value",
    "ignored-values",
    "missing-join",
    "needs-environment",
    "overlapping-cases",
    "overlapping-conditions",
    "rounded-number",
    "several-sinks",
    "shared-timer",
];

/// `allowances` are the model's own. If they `serve_others` too, as the same workflow on its own or the other
/// nets of its file, none is reported as unused.
pub fn judge(report: &mut ModelReport, policy: &Policy, allowances: &[Allowance], serve_others: bool) {
    let mut is_used = vec![false; allowances.len()];
    let mut reason_for = |code: &str, element: Option<&str>| {
        let mut reason = policy.allowed.contains(code).then(|| BY_THE_PROJECT.to_owned());
        for (allowance, is_used) in allowances.iter().zip(&mut is_used) {
            if allowance.covers(code, element) {
                (reason, *is_used) = (Some(allowance.reason.clone()), true);
            }
        }
        reason
    };
    for check in &mut report.checks {
        check.severity = policy.severity_of(check);
        if check.is(Check::NoDeadTransitions) && check.verdict == Verdict::Violated {
            allow_dead_transitions(check, &mut reason_for);
        }
    }
    let found = std::mem::take(&mut report.diagnostics);
    let reasons = Vec::from_iter(found.iter().map(|it| reason_for(&it.code, it.element.as_deref())));
    for (diagnostic, reason) in found.into_iter().zip(reasons) {
        match reason {
            Some(reason) => report.allowed.push(Allowed { diagnostic, reason }),
            None => report.diagnostics.push(diagnostic),
        }
    }
    if !serve_others && !policy.allowed.contains("unused-allowance") {
        let idle = allowances.iter().zip(is_used).filter(|(it, is_used)| !is_used && was_sought(&it.code, report));
        let warnings = Vec::from_iter(idle.map(|(allowance, _)| unused(allowance)));
        report.diagnostics.extend(warnings);
    }
    for diagnostic in &mut report.diagnostics {
        diagnostic.severity = policy.severities.get(&diagnostic.code).copied().unwrap_or(diagnostic.severity);
    }
    report.diagnostics.sort_by_key(|diagnostic| diagnostic.severity);
}

/// The verdict stays what it is. If all are meant, it only informs.
fn allow_dead_transitions(check: &mut CheckReport, reason_for: &mut impl FnMut(&str, Option<&str>) -> Option<String>) {
    let (mut reasons, mut meant, mut others) = (Vec::new(), Vec::new(), Vec::new());
    for id in std::mem::take(&mut check.evidence.elements) {
        let Some(reason) = reason_for(&check.name, Some(&id)) else {
            others.push(id);
            continue;
        };
        if reasons.last() != Some(&reason) {
            reasons.push(reason);
        }
        meant.push(id);
    }
    if !meant.is_empty() {
        check.evidence.notes.push(format!("allowed for {}: {}", words::names(&meant), words::list(reasons, "and")));
    }
    if others.is_empty() && !meant.is_empty() {
        check.severity = Severity::Note;
    }
    check.evidence.elements = others;
}

/// Whether the report would have every finding with this code that the model deserves.
pub fn was_sought(code: &str, report: &ModelReport) -> bool {
    if code == Check::NoDeadTransitions.name() {
        let is_whole = |check: &CheckReport| !check.evidence.notes.iter().any(|note| note == MAY_BE_MORE);
        return report.check(code).is_some_and(|check| check.verdict != Verdict::Unknown && is_whole(check));
    }
    let all = || report.diagnostics.iter().chain(report.allowed.iter().map(|allowed| &allowed.diagnostic));
    let was_cut_short = all().any(|it| ["cut-short", "distributed"].contains(&&*it.code));
    report.checks.iter().any(|check| check.verdict != Verdict::Unknown)
        && !all().any(|it| it.code == code && it.tallied().is_some())
        && (!FOUND_BY_SEARCH.contains(&code) || (report.complete && !was_cut_short))
}

fn unused(Allowance { code, element, location, .. }: &Allowance) -> Diagnostic {
    let owner = element.as_ref().map_or("this model".into(), |id| format!("`{id}`"));
    let warning =
        Diagnostic::warning("unused-allowance", format!("`{code}` is allowed, but {owner} has no such finding"));
    let warning = warning.at_location(location).help("remove the allowance, or move it to the element that needs it");
    Diagnostic { element: element.clone(), ..warning }
}
