//! What has changed between two reports: verdicts, findings and worst-case times.

use super::baseline::compare;
use super::pairing::pair;
use crate::diagnostic::Novelty;
use crate::report::diff::{Change, Diff, ModelDiff, VerdictChange, WorstCase};
use crate::report::{Finding, ModelReport, Report, Status};

/// Unless a side `is_folder`, two reports of one file each are about the same model, whatever it is called.
pub fn diff(old: Report, mut new: Report, is_folder: bool) -> Diff {
    let mut pairs = pair(&old.models, &new.models, |_| true);
    if let (Some(before), Some(now), false) = (sole_file(&old), sole_file(&new), is_folder) {
        let renamed = Vec::from_iter(old.models.iter().map(|model| renamed(model, before, now)));
        pairs = pair(&renamed, &new.models, |_| true);
    }
    let mut is_paired = vec![false; old.models.len()];
    let mut models = Vec::new();
    for (model, index) in new.models.iter_mut().zip(pairs) {
        index.inspect(|&index| is_paired[index] = true);
        let before = index.map(|index| &old.models[index]);
        compare(before, model);
        models.push(of_model(before, Some(model)));
    }
    for (model, _) in old.models.iter().zip(is_paired).filter(|(_, is_paired)| !is_paired) {
        models.push(of_model(Some(model), None));
    }
    let (status, compared) = (new.models.iter().map(ModelReport::gate).min().unwrap_or(Status::Ok), models.len());
    models.retain(ModelDiff::has_changed);
    Diff::new(status, compared - models.len(), models)
}

fn sole_file(report: &Report) -> Option<&str> {
    let mut given = report.models.iter().filter(|model| model.parent.is_none()).map(|model| &*model.path);
    given.next().filter(|&first| given.all(|other| other == first))
}

/// Only what it is paired by.
fn renamed(model: &ModelReport, from: &str, to: &str) -> ModelReport {
    let rename = |path: &String| if path == from { to.into() } else { path.clone() };
    let (path, parent) = (rename(&model.path), model.parent.as_ref().map(rename));
    ModelReport { path, parent, net: model.net.clone(), ..ModelReport::default() }
}

/// `new` has been compared with `old`.
fn of_model(old: Option<&ModelReport>, new: Option<&ModelReport>) -> ModelDiff {
    let mut verdicts = Vec::new();
    if let (Some(old), Some(new)) = (old, new) {
        let dropped = old.checks.iter().filter(|check| new.check(&check.name).is_none());
        for check in new.checks.iter().chain(dropped) {
            let verdict = both(old, new, |model| model.check(&check.name).map(|check| check.verdict));
            verdicts.extend(verdict.map(|verdict| VerdictChange { name: check.name.clone(), verdict }));
        }
    }
    let is_new = |finding: &Finding| finding.novelty == Some(Novelty::New);
    ModelDiff {
        title: new.or(old).map(ModelReport::title).unwrap_or_default(),
        path: Change { old: old.map(|model| model.path.clone()), new: new.map(|model| model.path.clone()) },
        status: Change { old: old.map(|model| model.status), new: new.map(|model| model.status) },
        verdicts,
        new_findings: new.into_iter().flat_map(Finding::all).filter(is_new).collect(),
        mended: new.and_then(|model| model.baseline.as_ref()).map(|it| it.mended.clone()).unwrap_or_default(),
        worst_case: old.zip(new).and_then(|(old, new)| both(old, new, WorstCase::of)),
        cases: old.zip(new).and_then(|(old, new)| both(old, new, |model| model.cases)),
    }
}

/// `None` if it is the same in both.
fn both<T: PartialEq>(
    old: &ModelReport,
    new: &ModelReport,
    read: impl Fn(&ModelReport) -> Option<T>,
) -> Option<Change<T>> {
    Some(Change { old: read(old), new: read(new) }).filter(|change| change.old != change.new)
}
