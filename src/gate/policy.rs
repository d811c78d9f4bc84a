//! What a project, or the command line, sets for one file.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::diagnostic::Severity;
use crate::model::Model;
use crate::options::{Cases, Check, Options};
use crate::report::CheckReport;

/// `None` leaves a choice to the level below.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Policy {
    /// The names of the default checks.
    pub checks: Option<Vec<String>>,
    pub strict: Option<bool>,
    /// Zero for none.
    pub timeout: Option<Duration>,
    pub max_states: Option<u64>,
    pub max_memory: Option<u64>,
    pub cases: Option<Cases>,
    /// By the name of a check or the code of a diagnostic.
    pub severities: BTreeMap<String, Severity>,
    pub allowed: BTreeSet<String>,
}

impl Policy {
    /// What `later` states wins, and its allowances are added.
    pub fn overlay(&mut self, later: &Self) {
        self.checks = later.checks.clone().or(self.checks.take());
        self.strict = later.strict.or(self.strict);
        self.timeout = later.timeout.or(self.timeout);
        self.max_states = later.max_states.or(self.max_states);
        self.max_memory = later.max_memory.or(self.max_memory);
        self.cases = later.cases.or(self.cases);
        self.allowed.retain(|code| !later.severities.contains_key(code));
        self.allowed.extend(later.allowed.iter().cloned());
        self.severities.extend(later.severities.clone());
    }

    pub fn timeout_or(&self, otherwise: Option<Duration>) -> Option<Duration> {
        self.timeout.or(otherwise).filter(|timeout| !timeout.is_zero())
    }

    /// `--check` takes the place of all default checks, while a project's leave room for a stated deadline.
    pub fn options_for(&self, model: &Model, options: &Options) -> Options {
        let mut checks = options.checks.clone();
        if let Some(names) = self.checks.as_ref().filter(|_| checks.is_empty()) {
            checks.extend(names.iter().flat_map(|name| Check::named(name)).flatten());
            checks.extend(model.deadline.as_ref().map(|_| Check::Deadline));
        }
        Options {
            checks,
            strict: self.strict.unwrap_or(options.strict),
            timeout: self.timeout_or(options.timeout),
            max_states: self.max_states.or(options.max_states),
            max_memory: self.max_memory.or(options.max_memory),
            ..options.clone()
        }
    }

    /// A requirement may have any name, even that of a diagnostic, and is always an error.
    pub fn severity_of(&self, check: &CheckReport) -> Severity {
        self.severities.get(&check.name).filter(|_| check.formula.is_none()).copied().unwrap_or(check.severity)
    }
}
