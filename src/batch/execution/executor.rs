//! Does all the work on one file after another: reads it, and decides and draws its models. A batch
//! only sends requests, so the executor can be in another process.

use std::ffi::OsString;
use std::panic::{AssertUnwindSafe, catch_unwind};

use serde::{Deserialize, Serialize};

use crate::batch::calls::{Call, Results};
use crate::batch::files::{Content, Entry, Reason, load};
use crate::batch::job::{Job, Task, Venue};
use crate::batch::machine::Share;
use crate::budget::{Budget, Limit};
use crate::check::calls::{CallTime, check_with_calls};
use crate::check::cases;
use crate::dataflow::{Sight, known_values};
use crate::diagnostic::{Allowance, Diagnostic, Fallible, Severity};
use crate::gate::{self, Policy};
use crate::model::Model;
use crate::read::Reference;
use crate::report::{CheckReport, ModelReport, Picture, Verdict};
use crate::source::{Location, digest};
use crate::{check, replay};

/// A model is named by its index in the file that was loaded last.
#[derive(Serialize, Deserialize)]
pub enum Request {
    /// With the settings that the options name.
    Load(Box<Entry>, Option<Content>, Digests),
    Decide(usize, Vec<CallTime>),
    Draw(usize, #[serde(with = "super::packed")] Box<ModelReport>),
}

/// Only journals and shards need them, and they take time.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Digests {
    Wanted,
    Unwanted,
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Loaded(Manifest),
    /// The report, and whether a larger share might change it.
    Decided(#[serde(with = "super::packed")] Box<ModelReport>, bool),
    Drawn(Box<Picture>),
    /// The work had to be stopped, and has nothing to show.
    Stopped(Limit),
    Failed(Box<Diagnostic>),
}

/// What a file holds.
#[derive(Default, Serialize, Deserialize)]
pub struct Manifest {
    pub models: Vec<Synopsis>,
    /// The file that an activity's workflow is in.
    pub workflow: Option<OsString>,
    pub references: Vec<Fallible<(OsString, Location)>>,
}

/// What a batch knows of a model before it is decided.
#[derive(Serialize, Deserialize)]
pub struct Synopsis {
    pub id: String,
    /// Of its content, and of all that its result depends on.
    pub digests: Option<(String, String)>,
    /// A report with its size, and its checks without verdicts. Few are needed, so it stays in JSON until then.
    blank: String,
    pub states_time: bool,
    pub calls: Vec<Call>,
    pub allowances: Vec<Allowance>,
    /// For a called workflow: some values that it can deliver.
    pub delivered: Results,
}

impl Manifest {
    pub fn sole_model(&self) -> Option<&Synopsis> {
        self.models.first().filter(|_| self.models.len() == 1)
    }
}

impl Synopsis {
    pub fn blank_report(&self) -> Box<ModelReport> {
        serde_json::from_str(&self.blank).expect("it was written from a report")
    }

    pub fn has_calls_that_inherit_time(&self) -> bool {
        self.calls.iter().any(Call::inherits_time)
    }
}

pub struct Executor<'a> {
    job: Job<'a>,
    models: Vec<Model>,
    /// Of their file.
    policy: Policy,
}

impl<'a> Executor<'a> {
    pub fn new(job: Job<'a>) -> Self {
        Self { job, models: Vec::new(), policy: Policy::default() }
    }

    /// A panic costs only this request.
    pub fn serve(&mut self, request: Request, share: Share, budget: &Budget) -> Reply {
        let work = || match request {
            Request::Load(entry, settings, digests) => {
                self.load(&entry, settings.as_ref(), digests).map_or_else(Reply::Failed, Reply::Loaded)
            }
            Request::Decide(index, calls) => self.decide(&self.models[index], &calls, share, budget),
            Request::Draw(index, report) => cases::at_once(&self.models[index], report.cases)
                .map_or_else(Reply::Failed, |model| Reply::Drawn(replay::illustrate(&model, &report).into())),
        };
        survive(|| budget.required(work).unwrap_or_else(Reply::Stopped))
    }

    fn load(&mut self, entry: &Entry, settings: Option<&Content>, digests: Digests) -> Fallible<Manifest> {
        self.models.clear();
        let loaded = load(entry, settings, self.job.options)?;
        (self.models, self.policy) = (loaded.models, entry.policy.clone());
        // Each call runs an instance of its own.
        self.policy.cases.take_if(|_| matches!(entry.reason, Reason::Called(_)));
        let located = |Reference { path, span }| (path.into(), span.locate());
        Ok(Manifest {
            models: self.models.iter().map(|model| self.synopsis(model, entry, digests)).collect(),
            workflow: loaded.workflow.map(OsString::from),
            references: loaded.references.into_iter().map(|found| found.map(located)).collect(),
        })
    }

    fn synopsis(&self, model: &Model, entry: &Entry, digests: Digests) -> Synopsis {
        let states_time = model.states_time();
        // Several processes do not work out times, so they have none to hand up.
        let is_timed = (states_time || matches!(&entry.reason, Reason::Called(caller) if caller.is_timed))
            && !matches!(self.job.venue, Venue::Delegate(_));
        let options = &self.policy.options_for(model, self.job.options);
        let (mut blank, calls) = match self.job.task {
            Task::Check => (check::unanswered(model, options), Call::all(model, is_timed)),
            Task::Explore | Task::Count => (check::size_report(model), Vec::new()),
        };
        gate::name_elements(model, &mut blank.diagnostics);
        let mut delivered = Results::new();
        if let Reason::Called(caller) = &entry.reason
            && !caller.results.is_empty()
        {
            let values = model.places.iter().zip(known_values(model));
            let results = values.filter(|(place, _)| caller.results.contains(&place.id));
            delivered = results.map(|(place, values)| (place.id.clone(), Vec::from_iter(values))).collect();
        }
        let digests = (digests == Digests::Wanted)
            .then(|| (model.digest(), Job { options, ..self.job }.journal_key(model, &self.policy)));
        Synopsis {
            id: model.id.clone(),
            digests,
            blank: serde_json::to_string(&blank).expect("a report is JSON"),
            states_time,
            calls,
            allowances: model.allowances.clone(),
            delivered,
        }
    }

    fn decide(&self, model: &Model, calls: &[CallTime], share: Share, budget: &Budget) -> Reply {
        let (Job { task, venue, .. }, tuning) = (self.job, share.tuning());
        let options = &self.policy.options_for(model, self.job.options);
        let decide = |model: &Model, calls: &[CallTime]| {
            let _reserved = share.reserve(model, budget);
            match (venue, task) {
                (Venue::Delegate(delegate), _) => delegate(model, options, tuning, budget),
                (_, Task::Check) if !calls.is_empty() => check_with_calls(model, calls, options, tuning, budget),
                (_, Task::Check) => check::check(model, options, Sight::Conditions, tuning, budget),
                (_, Task::Explore) => check::explore(model, tuning, budget),
                (_, Task::Count) => check::explore_symbolically(model, tuning, budget),
            }
        };
        let fails = |check: &CheckReport| {
            check.verdict == Verdict::Violated && self.policy.severity_of(check) == Severity::Error
        };
        let mut report = match self.policy.cases.map(|range| cases::check_cases(model, calls, range, fails, decide)) {
            Some(Ok(report)) => report,
            Some(Err(error)) => return Reply::Failed(error),
            None => decide(model, calls),
        };
        gate::name_elements(model, &mut report.diagnostics);
        if report.checks.iter().any(|check| check.verdict == Verdict::Violated) {
            let meaning = format!("{:?}", (&options.finals, options.token_order, options.fairness));
            report.digest = Some(digest([&*gate::essence(model), &meaning, &serde_json::json!(calls).to_string()]));
        }
        // A large model that the portfolio decided has no more to gain from a longer enumeration.
        let is_settled = task == Task::Check
            && options.reduce
            && report.states >= tuning.small
            && !model.states_time()
            && calls.is_empty()
            && report.checks.iter().all(|check| check.verdict != Verdict::Unknown);
        Reply::Decided(report.into(), budget.ran_out() && !is_settled)
    }
}

impl Reply {
    pub fn internal_error(cause: impl std::fmt::Display) -> Self {
        let error = Diagnostic::error("internal", format!("gwcheck failed on this model: {cause}"));
        Self::Failed(error.help("this is a bug in gwcheck; please report it with this model").into())
    }
}

fn survive(work: impl FnOnce() -> Reply) -> Reply {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Reply::internal_error(cause.unwrap_or("no message"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error_of_its_model() {
        let Reply::Failed(error) = survive(|| panic!("out of order")) else { panic!("no error") };
        assert_eq!(error.message, "gwcheck failed on this model: out of order");
    }
}
