//! Puts the results of a batch in the order of its report: each file that was given, and after each
//! model the workflows that it calls. A call is listed once in the whole batch.

use std::path::PathBuf;

use hashbrown::HashSet;

use super::execution::{Attempt, Manifest};
use super::files::{Entry, Reason};
use super::schedule::{File, FileId};
use crate::diagnostic::Diagnostic;
use crate::gate;
use crate::options::Options;
use crate::read::{Caller, any_reference};
use crate::report::ModelReport;
use crate::source::{Location, digest};

pub struct Listed {
    /// The file that was given, and that leads to it.
    pub root: FileId,
    /// A digest of the call or reference that leads to it; empty if there is none.
    pub link: String,
    pub report: ModelReport,
}

/// A file that is still to be listed.
struct Visit<'f> {
    id: FileId,
    name: &'f str,
    parent: Option<&'f str>,
    caller: Option<&'f Caller>,
    /// Of the call or reference.
    location: Option<&'f Location>,
}

enum Unlisted<'f> {
    File(Visit<'f>),
    Report(String, Box<ModelReport>),
}

struct Lister<'f> {
    files: &'f [File],
    options: &'f Options,
    links: HashSet<String>,
    /// The documents that the present root has led to, which ends cycles.
    followed: HashSet<PathBuf>,
}

/// The first `roots` files are those that were given.
pub fn list(files: &[File], roots: usize, options: &Options) -> Vec<Listed> {
    let mut lister = Lister { files, options, links: HashSet::new(), followed: HashSet::new() };
    let mut listed = Vec::new();
    for (root, file) in files[..roots].iter().enumerate() {
        let (name, before) = (&file.record.entry.name, listed.len());
        let mut pending = vec![Unlisted::File(Visit { id: root, name, parent: None, caller: None, location: None })];
        lister.followed.clear();
        while let Some(next) = pending.pop() {
            match next {
                Unlisted::File(visit) => pending.extend(lister.open(&visit).into_iter().rev()),
                Unlisted::Report(link, mut report) => {
                    gate::add_fingerprints(&mut report);
                    listed.push(Listed { root, link, report: *report });
                }
            }
        }
        if listed.len() == before && !file.links.references.is_empty() {
            let error = Diagnostic::error("no-model", "the references lead to no model");
            listed.push(Listed { root, link: String::new(), report: ModelReport::failed(name, error) });
        }
    }
    listed
}

impl<'f> Lister<'f> {
    /// The reports of a file, each followed by the files that it leads to.
    fn open(&mut self, visit: &Visit<'f>) -> Vec<Unlisted<'f>> {
        let File { record, links } = &self.files[visit.id];
        let is_document = matches!(record.entry.reason, Reason::Referenced) || !links.references.is_empty();
        if is_document && !self.followed.insert(record.entry.identity()) {
            return Vec::new();
        }
        // Whether the caller is timed only makes a difference where that is the reason for a time.
        let is_timed_by_calls = record.inherits_time() && record.sole_model().is_some_and(|model| !model.states_time);
        let names =
            serde_json::json!([visit.caller.map(|it| (&it.inputs, &it.results)), is_timed_by_calls]).to_string();
        let link = visit.parent.map_or(String::new(), |parent| digest([parent, visit.name, &names]));
        if !link.is_empty() && !self.links.insert(link.clone()) {
            return Vec::new();
        }
        let entry = |report: ModelReport| {
            let (path, parent) = (visit.name.into(), visit.parent.map(String::from));
            Unlisted::Report(link.clone(), ModelReport { path, parent, ..report }.into())
        };
        let manifest = match &record.manifest {
            Some(Ok(manifest)) => manifest,
            Some(Err(error)) => {
                return vec![entry(ModelReport::failed(visit.name, at_reference(error, visit.location)))];
            }
            None => return vec![entry(ModelReport::unchecked(visit.name))],
        };
        let mut pending = Vec::new();
        for (index, model) in manifest.models.iter().enumerate() {
            pending.push(entry(self.report(visit.id, manifest, index)));
            for (call, target) in model.calls.iter().zip(&links.calls[index]) {
                let Some((id, name)) = target else { continue };
                let (caller, location) = (Some(&call.caller), Some(&call.location));
                pending.push(Unlisted::File(Visit { id: *id, name, parent: Some(visit.name), caller, location }));
            }
        }
        let parent = (!manifest.models.is_empty()).then_some(visit.name);
        for (reference, target) in manifest.references.iter().zip(&links.references) {
            if let (Ok((_, location)), Some((id, name))) = (reference, target) {
                pending.push(Unlisted::File(Visit { id: *id, name, parent, caller: None, location: Some(location) }));
            } else if let Err(error) = reference {
                pending.push(Unlisted::Report(link.clone(), ModelReport::failed(visit.name, *error.clone()).into()));
            }
        }
        pending
    }

    /// With what the workflows that it calls have to say about it, and what its author and its project make of it all.
    fn report(&self, id: FileId, manifest: &Manifest, index: usize) -> ModelReport {
        let (file, model) = (&self.files[id], &manifest.models[index]);
        let Attempt::Done(report) = &file.record.results[index] else { return ModelReport::unchecked("") };
        let mut report = ModelReport {
            workflow: manifest.workflow.as_ref().map(|path| path.display().to_string()),
            net: (manifest.models.len() > 1).then(|| model.id.clone()),
            ..(**report).clone()
        };
        for (call, target) in model.calls.iter().zip(&file.links.calls[index]) {
            let Some(child) = target.as_ref().map(|(id, _)| &self.files[*id].record) else {
                report.diagnostics.push(call.not_found());
                continue;
            };
            if let (Some(Ok(manifest)), [Attempt::Done(result)]) = (&child.manifest, &child.results[..]) {
                report.diagnostics.extend(call.contradictions(result, &manifest.models[0].delivered));
            }
        }
        if !report.checks.is_empty() {
            let Entry { policy, reason, .. } = &file.record.entry;
            let serve_others = matches!(reason, Reason::Called(_)) || manifest.models.len() > 1;
            gate::judge(&mut report, policy, &model.allowances, serve_others);
            report.settle_status(policy.strict.unwrap_or(self.options.strict));
        }
        report
    }
}

/// A file is read once for all calls with the same names, so an error in the call gets its position only here.
fn at_reference(error: &Diagnostic, reference: Option<&Location>) -> Diagnostic {
    match reference.filter(|_| error.location == Some(any_reference().locate())) {
        Some(location) => error.clone().at_location(location),
        None => error.clone(),
    }
}
