//! One search across several processes. Each state belongs to one of them, by a hash.
//!
//! All run the same code, and meet in the same exchanges. So whatever decides the way that the code
//! takes must be known to all: a limit that one process hits is first told to the others.

mod batch;
mod expanders;
mod hosts;
mod link;
mod names;
mod part;
mod reach;
mod router;
mod search;
mod shared;
mod timed;

use std::path::Path;
use std::time::Duration;

pub use self::hosts::Hosts;
pub use self::link::Link;
use self::link::Topic;
pub use self::shared::decide;
use crate::batch::files::Input;
use crate::batch::{Job, Venue};
use crate::budget::{Budget, Limit};
use crate::diagnostic::{Diagnostic, Fallible};
use crate::model::Model;
use crate::read;
use crate::report::{Report, Status};
use crate::search::Tuning;

/// Why all processes give up on something.
#[derive(Clone, Copy)]
enum Stop {
    Limit(Limit),
    /// The link says why.
    Broken,
}

/// The report is only whole on the process of rank 0, whose status all get.
pub fn run(hosts: &Path, rank: usize, patience: Duration, inputs: &[Input], job: Job) -> Fallible<(Report, Status)> {
    let link = Link::open(&Hosts::read(&read::open(hosts)?, rank)?, patience)?;
    let options = format!("{} {:?} {:?}", job.question(), job.options.timeout, job.options.max_states);
    agree(&link, "was given other options", options);
    let delegate = |model: &Model, tuning: Tuning, budget: &Budget| {
        agree_on_model(&link, Some(model));
        decide(&link, model, job, tuning, budget)
    };
    let report = crate::batch::run(inputs, Job { venue: Venue::Delegate(&delegate), ..job });
    agree_on_model(&link, None);
    let status = link.gather(Topic::Status, report.status()).map_or(Status::Error, |statuses| statuses[0]);
    link.close().map(|()| (report, status))
}

/// A process that cannot read a file that the others can is at another model, or at the end.
fn agree_on_model(link: &Link, model: Option<&Model>) {
    agree(link, "has another model, or other settings for it", model.map(Model::digest).unwrap_or_default());
}

fn agree(link: &Link, complaint: &str, own: String) {
    let others = link.gather(Topic::Agreement, own.clone()).unwrap_or_default();
    if let Some(rank) = others.iter().position(|other| *other != own) {
        let error = Diagnostic::error("peer-mismatch", format!("{} {complaint}", link.name(rank)));
        link.fail(error.help("run the same command on the same files everywhere, apart from `--rank`"));
    }
}
