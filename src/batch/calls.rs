//! Calls of sub-workflows: where the called file is, and whether it does what the call states.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use super::files::folder;
use crate::check::calls::{CallTime, KnownTime};
use crate::diagnostic::Diagnostic;
use crate::model::{Model, OperationResult, Transition, in_seconds};
use crate::read::Caller;
use crate::report::ModelReport;
use crate::source::Location;
use crate::words;
use crate::xpath::Value;

/// Some values, by the name of a result.
pub type Results = BTreeMap<String, Vec<Value>>;

#[derive(Clone, Serialize, Deserialize)]
pub struct Call {
    /// Only the file name counts: the rest is a path on the machine where the workflow is deployed.
    pub file: String,
    pub caller: Caller,
    pub location: Location,
    transition: String,
    /// The least and the greatest that are stated.
    seconds: Option<(f64, Option<f64>)>,
    stated: Results,
}

impl Call {
    pub fn all(model: &Model, is_timed: bool) -> Vec<Self> {
        model.transitions.iter().filter_map(|transition| Self::of(transition, is_timed)).collect()
    }

    fn of(transition: &Transition, is_timed: bool) -> Option<Self> {
        let call = transition.operation.as_ref()?.call.as_ref()?;
        let stated = |result: &OperationResult| {
            let lists = result.stated.as_ref()?.iter().map(|item| item.values(&[]).ok());
            let is_constant = result.expressions().all(|expression| expression.uses.variables.is_empty());
            is_constant.then(|| Some((result.name.clone(), lists.collect::<Option<Vec<_>>>()?.concat())))?
        };
        Some(Self {
            file: call.file.rsplit(['/', '\\']).next().unwrap_or("").into(),
            caller: Caller {
                inputs: transition.variables.iter().map(|variable| variable.name.clone()).collect(),
                results: transition.results.iter().map(|result| result.name.clone()).collect(),
                is_timed,
            },
            location: call.span.locate(),
            transition: transition.id.clone(),
            seconds: transition.timing.duration.map(|time| (in_seconds(time.least), time.most.map(in_seconds))),
            stated: transition.results.iter().filter_map(stated).collect(),
        })
    }

    /// Whether it takes as long as its child does.
    pub fn inherits_time(&self) -> bool {
        self.caller.is_timed && self.seconds.is_none()
    }

    pub fn taking(&self, time: KnownTime) -> CallTime {
        CallTime { transition: self.transition.clone(), file: self.file.clone(), time }
    }

    fn locate(&self, diagnostic: Diagnostic) -> Diagnostic {
        Diagnostic { element: Some(self.transition.clone()), ..diagnostic.at_location(&self.location) }
    }

    pub fn not_found(&self) -> Diagnostic {
        let message = format!("the sub-workflow `{}` was not found, so it is not checked", self.file);
        self.locate(Diagnostic::note("sub-workflow-not-found", message))
            .help("put it beside this file, or name its folder with `--include`")
    }

    /// The caller is decided on what the call states, so its verdicts mean little if the child does otherwise.
    pub fn contradictions(&self, child: &ModelReport, delivered: &Results) -> Vec<Diagnostic> {
        let (name, file) = (&self.transition, &self.file);
        let warn = |stated: String, actual: String, property: &str| {
            let message = format!("`{name}` is stated to {stated}, but {file} {actual}");
            self.locate(Diagnostic::warning("call-contradicts-child", message))
                .help(format!("correct `{property}` on the call, or change the sub-workflow"))
        };
        let mut warnings = Vec::new();
        if let Some(((least, most), (shortest, longest))) = self.seconds.zip(times_found(child)) {
            if let Some(most) = most.filter(|&most| longest.is_none_or(|longest| longest > most)) {
                let longest = longest.map_or("any time".into(), words::duration);
                let stated = format!("take at most {}", words::duration(most));
                warnings.push(warn(stated, format!("can take {longest}"), "check.duration"));
            }
            if let Some(shortest) = shortest.filter(|&shortest| shortest < least) {
                let stated = format!("take at least {}", words::duration(least));
                warnings.push(warn(stated, format!("can finish in {}", words::duration(shortest)), "check.duration"));
            }
        }
        let show = |values: &mut dyn Iterator<Item = &Value>| {
            words::list(values.map(|value| words::value(&value.to_string())), "or")
        };
        for (result, stated) in &self.stated {
            let others = show(&mut delivered.get(result).into_iter().flatten().filter(|value| !stated.contains(value)));
            if !others.is_empty() {
                let stated = format!("return {} as `{result}`", show(&mut stated.iter()));
                warnings.push(warn(stated, format!("can deliver {others}"), &format!("check.result.{result}")));
            }
        }
        warnings
    }
}

/// Of the fastest run, if one completes, and of the slowest, unless it has no bound.
fn times_found(report: &ModelReport) -> Option<(Option<f64>, Option<f64>)> {
    match (&report.times, &report.time_bounds) {
        (Some(times), _) => Some((times.min_seconds, times.max_seconds)),
        (_, Some(bounds)) if bounds.slowest.is_some() => {
            Some((bounds.fastest_found_seconds, bounds.slowest_found_seconds))
        }
        _ => None,
    }
}

/// The folders that `--include` names. They are searched once, when the first file is sought there.
pub struct Library<'a> {
    folders: &'a [PathBuf],
    files: OnceLock<HashMap<OsString, PathBuf>>,
}

impl<'a> Library<'a> {
    pub fn new(folders: &'a [PathBuf]) -> Self {
        Self { folders, files: OnceLock::new() }
    }

    /// A dangling link counts as found, so that it is an error and not a note.
    pub fn locate(&self, name: &str, caller: Option<&Path>) -> Option<PathBuf> {
        let beside = caller.and_then(Path::parent).map(|folder| folder.join(name));
        let beside = beside.filter(|path| path.symlink_metadata().is_ok() && !path.is_dir());
        beside.or_else(|| self.files.get_or_init(|| self.index()).get(OsStr::new(name)).cloned())
    }

    fn index(&self) -> HashMap<OsString, PathBuf> {
        let mut files = HashMap::new();
        for found in self.folders.iter().flat_map(|root| folder::walk(root, |_| true)) {
            let path = found.map_or_else(|error| error.path().map(PathBuf::from), |found| Some(found.into_path()));
            if let Some(path) = path.filter(|path| !path.is_dir()) {
                files.entry(path.file_name().unwrap_or_default().into()).or_insert(path);
            }
        }
        files
    }
}
