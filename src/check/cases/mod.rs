//! Several instances of a workflow at once, which compete for its resources.

mod copies;
mod sharing;

use std::borrow::Cow;

use hashbrown::HashSet;

use self::copies::Copier;
use super::calls::CallTime;
use crate::diagnostic::{Diagnostic, Fallible};
use crate::model::Model;
use crate::options::Cases;
use crate::report::{CheckReport, ModelReport, Verdict};
use crate::words;

/// The net that a report with this many cases is about.
pub fn at_once(model: &Model, cases: Option<u32>) -> Fallible<Cow<'_, Model>> {
    match cases {
        Some(2..) if model.colouring.is_some() => {
            let error = Diagnostic::error("unsupported", "a coloured net cannot be copied for several cases");
            error.at(&model.span).help("give each case a colour in the net itself").fail()
        }
        Some(cases @ 2..) => Copier::new(model).at_once(cases).map(Cow::Owned),
        _ => Ok(Cow::Borrowed(model)),
    }
}

/// Tries each number in turn, and reports on the first that has a check which `fails` or is undecided, or else on the last.
pub fn check_cases(
    model: &Model,
    calls: &[CallTime],
    Cases { least, most }: Cases,
    fails: impl Fn(&CheckReport) -> bool,
    check: impl Fn(&Model, &[CallTime]) -> ModelReport,
) -> Fallible<ModelReport> {
    let (copier, mut cases) = (Copier::new(model), least);
    let mut report = loop {
        let copy = |call: &CallTime, case| CallTime { transition: copier.name(&call.transition, case), ..call.clone() };
        let all_calls = Vec::from_iter((1..=cases).flat_map(|case| calls.iter().map(move |call| copy(call, case))));
        let report = check(&*at_once(model, Some(cases))?, &all_calls);
        if cases == most || report.checks.iter().any(|check| check.verdict == Verdict::Unknown || fails(check)) {
            break report;
        }
        cases += 1;
    };
    (report.cases, report.cases_from) = (Some(cases), (least < most).then_some(least));
    if cases > 1 {
        drop_repetitions(&copier, &mut report);
        report.diagnostics.push(assumption(&copier, model));
    }
    Ok(report)
}

/// The cases are alike, so what is found in one is found in each. It is about the elements in the file.
fn drop_repetitions(copier: &Copier, report: &mut ModelReport) {
    for check in &mut report.checks {
        for evidence in std::iter::once(&mut check.evidence).chain(&mut check.others) {
            let originals = evidence.elements.iter().map(|id| copier.original(id).unwrap_or(id).to_owned());
            evidence.elements = originals.collect::<std::collections::BTreeSet<_>>().into_iter().collect();
            evidence.settings = evidence.settings.as_ref().map(|settings| without_copies(copier, settings));
        }
        let mut seen = HashSet::<_>::from_iter([check.evidence.elements.clone()]);
        check.others.retain(|evidence| seen.insert(evidence.elements.clone()));
    }
    let mut seen = HashSet::new();
    report.diagnostics.retain(|diagnostic| match &diagnostic.location {
        // The copies of one remark differ in names, and so in nothing but marks and digits.
        Some(at) => {
            let wording = diagnostic.message.replace(|c: char| c == '#' || c.is_ascii_digit(), "");
            seen.insert((diagnostic.code.clone(), at.file.clone(), at.line, at.column, wording))
        }
        None => true,
    });
}

/// What a settings file states for an element goes for each of its copies.
fn without_copies(copier: &Copier, settings: &str) -> String {
    let mut is_copy = false;
    let is_kept = |line: &&str| {
        if line.starts_with('[') {
            is_copy = line.rsplit_once('"').is_some_and(|(name, _)| copier.original(name).is_some());
        }
        !is_copy
    };
    settings.split_inclusive('\n').filter(is_kept).collect()
}

fn assumption(copier: &Copier, model: &Model) -> Diagnostic {
    let shared = Vec::from_iter(model.places.iter().zip(&copier.is_shared).filter_map(|(it, &is)| is.then_some(it)));
    let mut message = match words::names(shared.iter().map(|place| place.name())) {
        names if names.is_empty() => "the cases share no place, so they cannot get in each other's way".into(),
        names => format!("the cases share {names}, and each has its own copy of all else"),
    };
    message += &format!("; `{}` after a name marks the second case", copier.name("", 2));
    if !model.requirements.is_empty() {
        message += ", and requirements speak of one case and the shared places";
    }
    let note = Diagnostic::note("assumption", message).help("to choose otherwise, set `check.shared` on a place");
    note.at(shared.first().map_or(&model.span, |place| &place.span))
}
