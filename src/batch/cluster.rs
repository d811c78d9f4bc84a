//! A batch in which several processes work on each model together.

use std::path::Path;
use std::time::Duration;

use super::files::Input;
use super::{Job, Task, Venue};
use crate::budget::Budget;
use crate::dataflow::Sight;
use crate::diagnostic::{Diagnostic, Fallible};
use crate::engines::Brief;
use crate::engines::cluster::{Hosts, Link, SharedSearch, Topic, agree};
use crate::engines::distributed::inquire_together;
use crate::gate::baseline;
use crate::model::{Language, Model};
use crate::options::Options;
use crate::report::{ModelReport, Report, Status};
use crate::search::Tuning;
use crate::space::{Plan, Purpose};
use crate::{check, read};

/// The report is only whole on the process of rank 0, whose status all get.
pub fn run(
    hosts: &Path,
    rank: usize,
    patience: Duration,
    inputs: &[Input],
    job: Job,
    baseline: Option<&Report>,
) -> Fallible<(Report, Status)> {
    let link = Link::open(&Hosts::read(&read::open(hosts)?, rank)?, patience)?;
    let asked = |job: Job| format!("{} {:?} {:?}", job.question(), job.options.timeout, job.options.max_states);
    agree(&link, "was given other options", asked(job));
    let delegate = |model: &Model, options: &Options, tuning: Tuning, budget: &Budget| {
        let job = Job { options, ..job };
        agree_on_model(&link, Some(model));
        agree(&link, "has another gwcheck.toml", asked(job));
        decide(&link, model, job, tuning, budget)
    };
    let mut report = super::run(inputs, Job { venue: Venue::Delegate(&delegate), ..job });
    baseline::apply(baseline, &mut report);
    agree_on_model(&link, None);
    let status = link.gather(Topic::Status, report.status()).map_or(Status::Error, |statuses| statuses[0]);
    link.close().map(|()| (report, status))
}

/// A process that cannot read a file that the others can is at another model, or at the end.
fn agree_on_model(link: &Link, model: Option<&Model>) {
    agree(link, "has another model, or other settings for it", model.map(Model::digest).unwrap_or_default());
}

pub fn decide(link: &Link, model: &Model, job: Job, tuning: Tuning, budget: &Budget) -> ModelReport {
    if job.task == Task::Explore {
        return explore(link, model, tuning, budget);
    }
    let together = check::check_by_cases(model, job.options, tuning, budget, |subject, questions, report| {
        if model.language == Language::GWorkflowDl {
            let note = "across processes, the fastest and slowest run and the warnings that take a search are left out";
            report.diagnostics.push(Diagnostic::note("distributed", note));
        }
        let brief = Brief { questions, purpose: Purpose::Check, reduce: job.options.reduce, wants_all_states: false };
        inquire_together(link, subject, brief)
    });
    together.unwrap_or_else(|| {
        let mut report = check::check(model, job.options, Sight::Conditions, tuning, budget);
        let note = "this model needs symbolic values, which processes do not share, so one of them decided it alone";
        report.diagnostics.push(Diagnostic::note("distributed", note));
        report
    })
}

fn explore(link: &Link, model: &Model, tuning: Tuning, budget: &Budget) -> ModelReport {
    let before = link.bytes_sent();
    let mut report = check::explore_by(model, tuning, budget, |subject| {
        SharedSearch::new(link, subject).run(&Plan::new(Purpose::Count), &|_| false, |_| ())
    });
    let sent = link.gather(Topic::BytesSent, link.bytes_sent() - before).ok();
    if let Some(figures) = &mut report.exploration {
        figures.bytes_sent = sent.map(|sent| sent.into_iter().sum());
    }
    report
}
