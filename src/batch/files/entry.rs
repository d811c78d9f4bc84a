//! The files of a batch.

use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::pipe;
use crate::budget::Budget;
use crate::diagnostic::{Diagnostic, Fallible};
use crate::gate::{CONFIG_NAME, Policy, Projects};
use crate::read::{self, Caller};
use crate::source::Source;

/// What can be read any number of times, by any process.
#[derive(Clone, Serialize, Deserialize)]
pub enum Content {
    /// Unlike a path, this can be serialised even if it is not UTF-8.
    File(OsString),
    Text(Arc<str>),
    /// Why there is none. A warning means that a limit ran out first.
    Missing(Box<Diagnostic>),
}

/// Why a file is in the batch.
#[derive(Clone, Serialize, Deserialize)]
pub enum Reason {
    Named,
    InFolder(Arc<str>),
    Called(Caller),
    /// A controller document refers to it.
    Referenced,
}

/// One file to read.
#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    pub name: String,
    pub content: Content,
    pub reason: Reason,
    /// Settings files near it that belong to no model, and were probably meant for this one.
    pub strays: Vec<String>,
    pub policy: Policy,
}

impl Content {
    /// A pipe is read now, because a model may be read twice and a pipe cannot.
    pub fn of(path: &Path, budget: &Budget) -> Self {
        // A name such as `/dev/stdin` would mean another file in another process.
        let is_descriptor = path.starts_with("/dev/stdin") || path.starts_with("/dev/fd") || path.starts_with("/proc");
        if !path.exists() || (path.is_file() && !is_descriptor) {
            return Self::File(path.into());
        }
        let owned = path.to_owned();
        pipe::read(&path.display().to_string(), move || File::open(owned), budget).into()
    }

    pub fn open(&self, name: &str) -> Fallible<Arc<Source>> {
        match self {
            Self::File(path) => read::open(path.as_ref()),
            Self::Text(text) => Ok(Source::new(name, &**text)),
            Self::Missing(reason) => Err(reason.clone()),
        }
    }
}

impl From<Fallible<Arc<Source>>> for Content {
    fn from(read: Fallible<Arc<Source>>) -> Self {
        read.map_or_else(Self::Missing, |source| Self::Text(source.text.as_str().into()))
    }
}

impl Entry {
    pub fn file(path: &Path, reason: Reason) -> Self {
        Self::new(path.display().to_string(), Content::File(path.into()), reason)
    }

    pub fn new(name: String, content: Content, reason: Reason) -> Self {
        Self { name, content, reason, strays: Vec::new(), policy: Policy::default() }
    }

    /// Where its project's settings are bad, their error takes its place.
    pub fn governed(self, projects: &Projects) -> Self {
        match projects.policy_for(self.path()) {
            Ok(policy) => Self { policy, ..self },
            Err(error) => {
                let name = error.location.as_ref().map_or(CONFIG_NAME.into(), |at| at.file.clone());
                Self::new(name, Content::Missing(error), self.reason)
            }
        }
    }

    pub fn path(&self) -> Option<&Path> {
        if let Content::File(path) = &self.content { Some(path.as_ref()) } else { None }
    }

    pub fn folder(&self) -> Option<&str> {
        if let Reason::InFolder(folder) = &self.reason { Some(folder) } else { None }
    }

    /// The same for every path that leads to the file.
    pub fn identity(&self) -> PathBuf {
        self.path().and_then(|path| path.canonicalize().ok()).unwrap_or_else(|| self.name.clone().into())
    }
}
