//! Everything that is done for one file: its models, and the workflows that they call.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::children::Children;
use super::input::Entry;
use super::load::load;
use super::{Journal, Portion};
use crate::diagnostic::Diagnostic;
use crate::expr::Sight;
use crate::model::Model;
use crate::options::{Options, TokenOrder};
use crate::report::{ModelReport, Status, Verdict};
use crate::search::{Budget, Supervision, Tuning};
use crate::{check, replay};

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
    /// A model that exhausts it gets another.
    pub is_trial: bool,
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

type Delegate<'a> = &'a (dyn Fn(&Model, Tuning, &Budget) -> ModelReport + Sync);

#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub task: Task,
    pub options: &'a Options,
    pub supervision: &'a Supervision,
    pub journal: Option<&'a Journal>,
    pub portion: Option<Portion>,
    /// The best status at which a model gets a picture.
    pub pictures: Option<Status>,
    /// Takes the place of the search in this process, for one model after another.
    pub delegate: Option<Delegate<'a>>,
}

impl<'a> Job<'a> {
    pub fn new(task: Task, options: &'a Options, supervision: &'a Supervision) -> Self {
        Self { task, options, supervision, journal: None, portion: None, pictures: None, delegate: None }
    }

    /// What is asked, apart from the limits. The wording is part of a journal's keys.
    pub fn question(self) -> String {
        let Options { checks, formulas, fairness, strict, finals, token_order, reduce, .. } = self.options;
        let checks: Vec<_> = checks.iter().map(|check| check.name()).collect();
        let (is_check, is_fifo) = (self.task == Task::Check, *token_order == TokenOrder::Fifo);
        serde_json::json!([
            env!("CARGO_PKG_VERSION"),
            is_check,
            checks,
            formulas,
            fairness,
            strict,
            finals,
            is_fifo,
            reduce
        ])
        .to_string()
    }

    /// The reports, and whether a larger share might change them.
    pub(super) fn run(self, entry: &Entry, share: &Share) -> (Vec<ModelReport>, bool) {
        let mut run = Run {
            job: self,
            share,
            reports: Vec::new(),
            children: Children::new(self.options),
            followed: BTreeSet::new(),
            ran_out: false,
            since: Instant::now(),
        };
        run.document(entry, None);
        (run.reports, run.ran_out)
    }
}

struct Run<'a> {
    job: Job<'a>,
    share: &'a Share,
    reports: Vec<ModelReport>,
    children: Children<'a>,
    /// Each document that references lead to is read once, which also ends cycles.
    followed: BTreeSet<PathBuf>,
    ran_out: bool,
    since: Instant,
}

impl Run<'_> {
    fn document(&mut self, entry: &Entry, parent: Option<&str>) {
        if entry.path().and_then(|path| path.canonicalize().ok()).is_some_and(|path| !self.followed.insert(path)) {
            return;
        }
        let parent = parent.map(String::from);
        let loaded = match load(entry, self.job.options) {
            Ok(loaded) => loaded,
            Err(error) => return self.reports.push(ModelReport { parent, ..ModelReport::failed(&entry.name, *error) }),
        };
        for model in &loaded.models {
            let net = (loaded.models.len() > 1).then(|| model.id.clone());
            let path = loaded.workflow.as_deref().or(entry.path());
            self.model(
                model,
                path,
                ModelReport {
                    path: entry.name.clone(),
                    workflow: loaded.workflow.as_ref().map(|path| path.display().to_string()),
                    net,
                    parent: parent.clone(),
                    ..ModelReport::default()
                },
            );
        }
        let is_list = loaded.models.is_empty() && !loaded.references.is_empty();
        for reference in loaded.references {
            match reference {
                Ok(path) => self.document(&Entry::file(path), (!is_list).then_some(&entry.name)),
                Err(error) => self.reports.push(ModelReport::failed(&entry.name, *error)),
            }
        }
        if is_list && self.reports.is_empty() {
            self.reports.push(ModelReport::failed(
                &entry.name,
                Diagnostic::error("no-model", "the references lead to no model"),
            ));
        }
    }

    /// The report, and whether a larger share might change it.
    fn decide(&self, model: &Model) -> (ModelReport, bool) {
        let Job { task, options, supervision, .. } = self.job;
        self.share.spend(model, supervision, |budget| {
            let report = match task {
                _ if let Some(delegate) = self.job.delegate => delegate(model, self.share.tuning, budget),
                Task::Check => check::check(model, options, Sight::Conditions, self.share.tuning, budget),
                Task::Explore => check::explore(model, self.share.tuning, budget),
            };
            // A large model that the portfolio decided has no more to gain from a longer enumeration.
            let is_settled = task == Task::Check
                && options.reduce
                && report.states >= self.share.tuning.small
                && !model.states_time()
                && report.checks.iter().all(|check| check.verdict != Verdict::Unknown);
            (report, budget.ran_out() && !is_settled)
        })
    }

    /// From the journal, or else decided and entered there.
    fn report(&mut self, model: &Model) -> ModelReport {
        let entry = self.job.journal.map(|journal| (journal, Journal::key(model, self.job)));
        if let Some(known) = entry.as_ref().and_then(|(journal, key)| journal.recall(key)) {
            return known;
        }
        let (mut report, ran_out) = self.decide(model);
        report.seconds = self.since.elapsed().as_micros() as f64 / 1e6;
        self.ran_out |= ran_out;
        if !(ran_out && self.share.is_trial || self.job.supervision.is_interrupted()) {
            entry.into_iter().for_each(|(journal, key)| journal.enter(key, &report));
        }
        report
    }

    /// `identity` has the fields that say which model this is.
    fn model(&mut self, model: &Model, path: Option<&Path>, identity: ModelReport) {
        let (Job { task, options, pictures, .. }, mut report) = (self.job, self.report(model));
        let calls =
            if task == Task::Check { self.children.find(model, path, &mut report.diagnostics) } else { Vec::new() };
        let picture =
            pictures.filter(|&best| report.status <= best).map(|_| replay::illustrate(model, &report)).map(Box::new);
        let (parent, ModelReport { path, workflow, net, parent: own_parent, .. }) =
            (Some(identity.path.clone()), identity);
        self.reports.push(ModelReport { path, workflow, net, parent: own_parent, picture, ..report });
        self.since = Instant::now();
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
