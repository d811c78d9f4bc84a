//! Finds the files of the workflows that a model calls.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::diagnostic::{Diagnostic, Fallible};
use crate::model::Model;
use crate::options::Options;
use crate::read::{self, Caller};

pub struct Call {
    pub path: PathBuf,
    caller: Caller,
}

pub struct Children<'a> {
    include: &'a [PathBuf],
    /// Each way to call a file is checked once, which also ends recursion.
    known: BTreeSet<(PathBuf, BTreeSet<String>, BTreeSet<String>)>,
}

impl<'a> Children<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self { include: &options.include, known: BTreeSet::new() }
    }

    /// The calls that are new. Each file that is not found adds a note.
    pub fn find(&mut self, parent: &Model, parent_path: Option<&Path>, notes: &mut Vec<Diagnostic>) -> Vec<Call> {
        let mut calls = Vec::new();
        for transition in &parent.transitions {
            let Some(call) = transition.operation.as_ref().and_then(|operation| operation.call.as_ref()) else {
                continue;
            };
            let name = call.file.rsplit(['/', '\\']).next().unwrap_or("");
            let Some(path) = self.locate(name, parent_path) else {
                let note = Diagnostic::note(
                    "sub-workflow-not-found",
                    format!("the sub-workflow `{name}` was not found, so it is not checked"),
                );
                notes.push(note.at(&call.span).help("put it beside this file, or name its folder with `--include`"));
                continue;
            };
            let inputs: Vec<_> = transition.variables.iter().map(|variable| variable.name.clone()).collect();
            let results: Vec<_> = transition.results.iter().map(|result| result.name.clone()).collect();
            if self.known.insert((
                path.canonicalize().unwrap_or(path.clone()),
                inputs.iter().cloned().collect(),
                results.iter().cloned().collect(),
            )) {
                calls.push(Call { path, caller: Caller { inputs, results, span: call.span.clone() } });
            }
        }
        calls
    }

    /// Only the file name counts: the rest is a path on the machine where the workflow is deployed.
    fn locate(&self, name: &str, parent: Option<&Path>) -> Option<PathBuf> {
        let beside = parent.and_then(Path::parent).map(|folder| folder.join(name));
        let included = self.include.iter().flat_map(|folder| WalkDir::new(folder).sort_by_file_name()).flatten();
        beside
            .into_iter()
            .chain(included.filter(|found| found.file_name() == name).map(|found| found.into_path()))
            .find(|path| path.is_file())
    }
}

impl Call {
    pub fn load(&self, options: &Options) -> Fallible<Model> {
        read::read(
            &read::open(&self.path)?,
            || read::settings_beside(&self.path),
            read::Start::Called(&self.caller),
            options,
        )?
        .into_model(&self.caller.span)
    }
}
