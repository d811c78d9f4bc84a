//! Names each finding by what it is about, and never by its lines, its wording or its trace.
//!
//! Reports that users keep have these names, so the way they are made must not change.

use hashbrown::HashMap;

use crate::diagnostic::Diagnostic;
use crate::model::{Finals, Model, PlaceId, Touch, Transition};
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

/// A digest of what a model says, whatever its order, its indentation and the text between its elements.
pub fn essence(model: &Model) -> String {
    let name = |place: PlaceId| &model.places[place].id;
    let mut parts = vec![format!("{} {:?}", model.continues_after_failure, model.circumstances.get(1))];
    parts.extend(model.places.iter().map(|it| format!("place {:?}", (&it.id, it.tokens.len(), it.capacity))));
    parts
        .extend(model.globals.iter().map(|it| format!("variable {:?}", (&it.name, it.domain, it.initial.to_string()))));
    if let Finals::Items(lists) | Finals::Markings(lists) = &model.finals {
        let list = |list: &Vec<(PlaceId, u64)>| Vec::from_iter(list.iter().map(|&(place, count)| (name(place), count)));
        parts.extend(lists.iter().map(|it| format!("final {:?}", list(it))));
    }
    for Transition { id, guard, results, .. } in &model.transitions {
        let (test, writes) = (guard.as_ref().and_then(|it| it.test.as_ref()), results.iter().map(|it| &it.name));
        parts.push(format!("transition {:?}", (id, test.map(|test| &test.text), Vec::from_iter(writes))));
    }
    for transition in &model.transitions {
        let arcs = |it: &Touch| (name(it.place), it.needs, it.takes, it.adds, it.below, it.resets);
        parts.extend(transition.touches().iter().map(|touch| format!("arcs {:?}", (&transition.id, arcs(touch)))));
    }
    for (span, owner) in &model.extents {
        parts.push(format!("text {:?}", (model.id_of(*owner), Vec::from_iter(span.text().split_whitespace()))));
    }
    parts.sort_unstable();
    digest(parts.iter().map(String::as_str))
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
        let name_for_good = check.lasting_name().to_owned();
        let verdict = if check.verdict == Verdict::Violated { "violated" } else { "unknown" };
        for evidence in std::iter::once(&mut check.evidence).chain(&mut check.others) {
            evidence.elements.sort();
            let mut parts = vec![verdict, &name_for_good, check.formula.as_deref().unwrap_or("")];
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
