//! Names each finding by what it is about, and never by its lines, its wording or its trace.
//!
//! Reports that users keep have these names, so the way they are made must not change.

use hashbrown::HashMap;

use crate::diagnostic::Diagnostic;
use crate::model::Model;
use crate::options::Check;
use crate::report::{CheckReport, ModelReport, Status, Verdict};
use crate::source::digest;

/// A model gets one of these, at whichever element the search came to first.
const ONCE_A_MODEL: [&str; 3] = ["missing-join", "needs-environment", "rounded-number"];

/// How a check's findings relate to the causes of its violation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Listing {
    /// Each cause is named.
    EveryCause,
    /// The finding is about one place or a few, and may hide others.
    OneCause,
    /// The finding is about the whole workflow, and its elements are only those of the run that is shown.
    OneRun,
    /// A run may end anywhere, so its elements tell nothing.
    VerdictOnly,
}

impl Listing {
    pub fn of(check: &CheckReport) -> Self {
        use Check::{Bounded, CanFinish, CleanFinish, Deadline, DeadlockFree, NoDeadTransitions, Safe, Terminates};
        match Check::ALL.iter().find(|&&known| check.is(known) && check.verdict == Verdict::Violated) {
            Some(DeadlockFree | CleanFinish | NoDeadTransitions) => Self::EveryCause,
            Some(Safe | Bounded) => Self::OneCause,
            Some(CanFinish | Deadline | Terminates) => Self::OneRun,
            _ => Self::VerdictOnly,
        }
    }
}

/// Says of each diagnostic which place or transition it is in.
pub fn name_elements(model: &Model, diagnostics: &mut [Diagnostic]) {
    for diagnostic in diagnostics {
        diagnostic.element = diagnostic.location.as_ref().and_then(|at| model.element_at(at)).map(String::from);
    }
}

pub fn add_fingerprints(report: &mut ModelReport) {
    // Findings that are alike are told apart by their order.
    let mut counts = HashMap::<String, usize>::new();
    let mut name = |parts: Vec<&str>| {
        let alike = digest(parts);
        let count = counts.entry_ref(&alike).and_modify(|count| *count += 1).or_insert(1);
        Some(digest([alike.as_str(), &count.to_string()])[..16].to_owned())
    };
    for check in report.checks.iter_mut().filter(|check| check.verdict != Verdict::Holds) {
        let is_about_elements = matches!(Listing::of(check), Listing::EveryCause | Listing::OneCause);
        let verdict = if check.verdict == Verdict::Violated { "violated" } else { "unknown" };
        for evidence in std::iter::once(&mut check.evidence).chain(&mut check.others) {
            evidence.elements.sort();
            let mut parts = vec![verdict, &check.name, check.formula.as_deref().unwrap_or("")];
            parts.extend(evidence.elements.iter().map(String::as_str).filter(|_| is_about_elements));
            evidence.fingerprint = name(parts);
        }
    }
    for diagnostic in &mut report.diagnostics {
        let subject = match &diagnostic.element {
            // Reading stops at its first error, so the next may be another of the same kind.
            _ if report.status == Status::Error && diagnostic.location.is_some() => &*diagnostic.message,
            _ if diagnostic.tallied().is_some() => &diagnostic.message,
            Some(element) if !ONCE_A_MODEL.contains(&&*diagnostic.code) => element,
            _ => "",
        };
        diagnostic.fingerprint = name(vec![&diagnostic.code, subject]);
    }
}
