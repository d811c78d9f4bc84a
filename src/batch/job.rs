//! Everything that is done for one file: its models, and the workflows that they call.

use std::path::Path;
use std::time::{Duration, Instant};

use super::children::Children;
use super::input::Entry;
use crate::check;
use crate::diagnostic::Fallible;
use crate::expr::Sight;
use crate::model::Model;
use crate::options::Options;
use crate::read::{self, Document};
use crate::report::ModelReport;
use crate::search::{Budget, Supervision, Tuning};

/// Bytes that a model takes, in all its forms, for each place, transition and arc.
const BYTES_PER_PART: u64 = 600;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Task {
    Check,
    Explore,
}

/// What one model may use.
pub struct Share {
    pub tuning: Tuning,
    pub timeout: Option<Duration>,
    pub max_states: Option<u64>,
    pub max_bytes: u64,
    /// The part of `max_bytes` that is gone before the search begins.
    pub overhead: u64,
}

impl Share {
    pub fn spend<T>(&self, model: &Model, supervision: &Supervision, work: impl FnOnce(&Budget) -> T) -> T {
        let budget = Budget::new(self.timeout, self.max_states, self.max_bytes, supervision.clone());
        let parts =
            model.places.len() + model.transitions.iter().map(|transition| 1 + transition.arcs().len()).sum::<usize>();
        let fixed = budget.empty_lease();
        fixed.charge(self.overhead + BYTES_PER_PART * parts as u64);
        work(&budget)
    }
}

#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub task: Task,
    pub options: &'a Options,
    pub supervision: &'a Supervision,
}

pub fn load(entry: &Entry, options: &Options) -> Fallible<Vec<Model>> {
    let Some(source) = entry.open()? else { return Ok(Vec::new()) };
    let settings = || match (&options.settings, entry.path()) {
        (Some(path), _) => read::open(path).map(Some),
        (None, Some(path)) => read::settings_beside(path),
        (None, None) => Ok(None),
    };
    match read::read(&source, settings, None, options)? {
        Document::Models(models) => Ok(models),
        Document::Foreign(_) if entry.folder.is_some() => Ok(Vec::new()),
        Document::Foreign(error) => Err(error),
    }
}

impl Job<'_> {
    /// The reports, and whether a larger share might change them.
    pub fn run(self, entry: &Entry, share: &Share) -> (Vec<ModelReport>, bool) {
        let mut run = Run {
            job: self,
            share,
            reports: Vec::new(),
            children: Children::new(self.options),
            ran_out: false,
            since: Instant::now(),
        };
        match load(entry, self.options) {
            Ok(models) => {
                for model in &models {
                    let net = (models.len() > 1).then(|| model.id.clone());
                    run.model(
                        model,
                        entry.path(),
                        ModelReport { path: entry.name.clone(), net, ..ModelReport::default() },
                    );
                }
            }
            Err(error) => run.reports.push(ModelReport::failed(&entry.name, *error)),
        }
        (run.reports, run.ran_out)
    }
}

struct Run<'a> {
    job: Job<'a>,
    share: &'a Share,
    reports: Vec<ModelReport>,
    children: Children<'a>,
    ran_out: bool,
    since: Instant,
}

impl Run<'_> {
    /// `identity` has the fields that say which model this is.
    fn model(&mut self, model: &Model, path: Option<&Path>, identity: ModelReport) {
        let Job { task, options, supervision } = self.job;
        let mut report = self.share.spend(model, supervision, |budget| {
            let report = match task {
                Task::Check => check::check(model, options, Sight::Conditions, self.share.tuning, budget),
                Task::Explore => check::explore(model, self.share.tuning, budget),
            };
            self.ran_out |= budget.ran_out();
            report
        });
        let calls =
            if task == Task::Check { self.children.find(model, path, &mut report.diagnostics) } else { Vec::new() };
        let seconds = std::mem::replace(&mut self.since, Instant::now()).elapsed().as_micros() as f64 / 1e6;
        let parent = Some(identity.path.clone());
        self.reports.push(ModelReport {
            path: identity.path,
            net: identity.net,
            parent: identity.parent,
            seconds,
            ..report
        });
        for call in calls {
            let name = call.path.display().to_string();
            match call.load(options) {
                Ok(child) => self.model(
                    &child,
                    Some(&call.path),
                    ModelReport { path: name, parent: parent.clone(), ..ModelReport::default() },
                ),
                Err(error) => {
                    self.reports.push(ModelReport { parent: parent.clone(), ..ModelReport::failed(&name, *error) })
                }
            }
        }
    }
}
