//! How far the work on one file has come.

use std::time::Duration;

use super::executor::{Manifest, Synopsis};
use crate::batch::files::Entry;
use crate::check::calls::{CallTime, KnownTime};
use crate::diagnostic::Fallible;
use crate::report::ModelReport;

pub struct Record {
    pub entry: Entry,
    /// `None` until it is read.
    pub manifest: Option<Fallible<Manifest>>,
    /// By model.
    pub results: Vec<Attempt>,
    /// What its calls take from their children; `None` until those are decided.
    pub call_times: Option<Vec<CallTime>>,
    /// What a trial has spent on reading it in vain.
    pub(super) spent: Duration,
}

#[derive(Clone)]
pub enum Attempt {
    /// With the time that it has had.
    Open(Duration),
    Done(Box<ModelReport>),
}

impl Record {
    pub fn new(entry: Entry) -> Self {
        Self { entry, manifest: None, results: Vec::new(), call_times: None, spent: Duration::ZERO }
    }

    pub fn is_done(&self) -> bool {
        self.manifest.is_some() && self.results.iter().all(|result| matches!(result, Attempt::Done(_)))
    }

    /// A file that makes calls, or is called, has one.
    pub fn sole_model(&self) -> Option<&Synopsis> {
        self.manifest.as_ref()?.as_ref().ok()?.sole_model()
    }

    pub fn awaits_children(&self) -> bool {
        self.call_times.is_none() && self.sole_model().is_some_and(Synopsis::has_calls_that_inherit_time)
    }

    pub fn inherits_time(&self) -> bool {
        self.call_times.as_ref().is_some_and(|times| !times.is_empty())
    }

    /// `None` unless it is decided and has times, its own or those of its children.
    pub fn time(&self) -> Option<KnownTime> {
        let [Attempt::Done(report)] = &self.results[..] else { return None };
        let is_timed = self.sole_model()?.states_time || self.inherits_time();
        KnownTime::of(report).filter(|_| is_timed)
    }
}
