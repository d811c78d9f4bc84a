//! Sorts the findings of a report into those that an earlier one knew and those that are new.

use hashbrown::HashSet;

use super::allowances::was_sought;
use super::fingerprint::Listing;
use super::pairing::pair;
use crate::diagnostic::{Diagnostic, Novelty, Severity};
use crate::options::Check;
use crate::properties::{dead_transitions, further_causes};
use crate::report::{CheckReport, Comparison, Evidence, Mended, ModelReport, Report, Status, Verdict};

/// Rather than of a model. To have met it before is no excuse.
pub fn is_fault_of_the_run(diagnostic: &Diagnostic) -> bool {
    let codes =
        ["bad-config", "bad-hosts", "bad-report", "bad-shards", "internal", "interrupted", "no-model", "unreadable"];
    codes.contains(&&*diagnostic.code) || diagnostic.code.starts_with("peer-")
}

pub fn apply(baseline: Option<&Report>, report: &mut Report) {
    let Some(baseline) = baseline else { return };
    let pairs = pair(&baseline.models, &report.models, |path| !path.exists());
    for (model, index) in report.models.iter_mut().zip(pairs) {
        compare(index.map(|index| &baseline.models[index]), model);
    }
}

pub fn compare(old: Option<&ModelReport>, new: &mut ModelReport) {
    let nothing = ModelReport::default();
    let old = old.unwrap_or(&nothing);
    let is_unchanged = new.digest.is_some() && (&new.digest, new.cases) == (&old.digest, old.cases);
    let fails_sooner = new.cases.unwrap_or(1) < old.cases.unwrap_or(1) && new.cases_from.is_some();
    let novelty = |is_known| Some(if is_known { Novelty::Known } else { Novelty::New });
    for check in new.checks.iter_mut().filter(|check| check.verdict != Verdict::Holds) {
        let before = counterpart(old, check).filter(|it| it.verdict == check.verdict && !fails_sooner);
        let known = before.map(|before| Known::of(before, old));
        for evidence in std::iter::once(&mut check.evidence).chain(&mut check.others) {
            evidence.baseline = novelty(known.as_ref().is_some_and(|known| is_unchanged || known.covers(evidence)));
        }
    }
    for diagnostic in &mut new.diagnostics {
        let is_known = old.diagnostics.iter().any(|before| is_same(before, diagnostic));
        diagnostic.baseline = novelty(is_known && !is_fault_of_the_run(diagnostic));
    }
    let mut mended = mended_checks(old, new, is_unchanged);
    mended.extend(mended_diagnostics(old, new));
    new.baseline = Some(Comparison { status: new.status_of_new_findings(), mended });
}

fn counterpart<'r>(model: &'r ModelReport, check: &CheckReport) -> Option<&'r CheckReport> {
    model.checks.iter().find(|other| (other.lasting_name(), &other.formula) == (check.lasting_name(), &check.formula))
}

/// Reports without fingerprints have only their wording to go by.
fn is_same(before: &Diagnostic, now: &Diagnostic) -> bool {
    match (&before.fingerprint, &now.fingerprint) {
        (Some(before), Some(now)) => before == now,
        _ => (&before.code, &before.message) == (&now.code, &now.message),
    }
}

/// What a check's earlier findings were about. Another search may group the same causes in another way, so
/// it is the elements that are compared.
struct Known<'r> {
    listing: Listing,
    /// `None` if only the verdict can be compared.
    elements: Option<HashSet<&'r String>>,
}

impl<'r> Known<'r> {
    fn of(check: &'r CheckReport, model: &'r ModelReport) -> Self {
        let (listing, mut elements) = (Listing::of(check), elements(check));
        let is_comparable = match listing {
            Listing::EveryCause | Listing::OneCause => check.evidence.fingerprint.is_some(),
            Listing::OneRun => !elements.is_empty(),
            Listing::VerdictOnly => false,
        };
        if listing == Listing::OneRun {
            // Once the deadlock that it showed is mended, it shows the next.
            elements.extend(model.check(Check::DeadlockFree.name()).map(self::elements).unwrap_or_default());
        }
        Self { listing, elements: is_comparable.then_some(elements) }
    }

    fn covers(&self, evidence: &Evidence) -> bool {
        let Some(known) = &self.elements else { return true };
        let mut own = evidence.elements.iter();
        match self.listing {
            Listing::EveryCause => own.all(|element| known.contains(element)),
            _ => own.len() == 0 || own.any(|element| known.contains(element)),
        }
    }
}

fn elements(check: &CheckReport) -> HashSet<&String> {
    check.findings().flat_map(|evidence| &evidence.elements).collect()
}

/// A finding is only called mended if it would have been found.
fn mended_checks(old: &ModelReport, new: &ModelReport, is_unchanged: bool) -> Vec<Mended> {
    let mut mended = Vec::new();
    for before in old.checks.iter().filter(|check| check.verdict != Verdict::Holds && !check.is_allowed()) {
        let Some(now) = counterpart(new, before).filter(|_| new.cases.unwrap_or(1) >= old.cases.unwrap_or(1)) else {
            continue;
        };
        let is_partial =
            |note: &String| [further_causes::MAY_BE_MORE, dead_transitions::MAY_BE_MORE].contains(&&**note);
        let lists_all = Listing::of(now) == Listing::EveryCause
            && !is_unchanged
            && !now.is_allowed()
            && !now.findings().any(|evidence| evidence.notes.iter().any(is_partial));
        let left = elements(now);
        let is_gone = |it: &Evidence| !it.elements.is_empty() && !it.elements.iter().any(|id| left.contains(id));
        for evidence in before.findings().filter(|it| now.verdict == Verdict::Holds || (lists_all && is_gone(it))) {
            let lead = if before.verdict == Verdict::Unknown { "it was undecided: " } else { "" };
            let (message, fingerprint) = (format!("{lead}{}", evidence.message), evidence.fingerprint.clone());
            mended.push(Mended { name: before.name.clone(), message, fingerprint });
        }
    }
    mended
}

fn mended_diagnostics(old: &ModelReport, new: &ModelReport) -> Vec<Mended> {
    let is_allowed = |before: &Diagnostic| {
        new.allowed.iter().any(|it| it.diagnostic.code == before.code && it.diagnostic.element == before.element)
    };
    let is_mended = |before: &&Diagnostic| {
        before.severity != Severity::Note
            && new.status != Status::Error
            && was_sought(&before.code, new)
            && !new.diagnostics.iter().any(|now| is_same(before, now))
            && !is_allowed(before)
    };
    let entry = |it: &Diagnostic| Mended {
        name: it.code.clone(),
        message: it.message.clone(),
        fingerprint: it.fingerprint.clone(),
    };
    old.diagnostics.iter().filter(is_mended).map(entry).collect()
}
