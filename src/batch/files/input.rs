//! What the caller names, and the files that this comes to.

use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{folder, pipe};
use crate::budget::Budget;
use crate::diagnostic::{Diagnostic, Fallible};
use crate::read::{self, Caller};
use crate::source::Source;

/// Where models come from.
#[derive(Clone, Debug)]
pub struct Input(Given);

#[derive(Clone, Debug)]
enum Given {
    Path(PathBuf),
    Bytes { name: String, bytes: Arc<[u8]> },
    StandardInput,
}

/// What can be read any number of times, by any process.
#[derive(Clone, Serialize, Deserialize)]
pub enum Content {
    /// Unlike a path, this can be serialised even if it is not UTF-8.
    File(OsString),
    Text(Arc<str>),
    /// Why there is none. A warning means that a limit ran out first.
    Missing(Diagnostic),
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
}

impl Input {
    /// A file, or a folder to search for `.gwdl`, `.pnml` and `.xml` files.
    pub fn path(path: impl Into<PathBuf>) -> Self {
        Self(Given::Path(path.into()))
    }

    /// A document in memory, and what to call it in the report.
    pub fn bytes(name: impl Into<String>, bytes: impl AsRef<[u8]>) -> Self {
        Self(Given::Bytes { name: name.into(), bytes: bytes.as_ref().into() })
    }

    pub(crate) fn standard_input() -> Self {
        Self(Given::StandardInput)
    }

    pub(super) fn as_path(&self) -> Option<&Path> {
        if let Given::Path(path) = &self.0 { Some(path) } else { None }
    }

    /// A pipe is read now, within the budget.
    pub(crate) fn entries(&self, budget: &Budget) -> Vec<Entry> {
        let (name, content) = match &self.0 {
            Given::Path(path) if path.is_dir() => return folder::search(path, budget),
            Given::Path(path) => (path.display().to_string(), Content::of(path, budget)),
            Given::Bytes { name, bytes } => (name.clone(), read::decode(name, bytes).into()),
            Given::StandardInput => ("-".into(), pipe::read("-", || Ok(std::io::stdin()), budget).into()),
        };
        let misnamed = self.as_path().map(|path| path.with_added_extension("check.toml")).filter(|path| path.is_file());
        let strays = misnamed.iter().map(|path| path.display().to_string()).collect();
        vec![Entry { name, content, reason: Reason::Named, strays }]
    }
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
            Self::Missing(reason) => reason.clone().fail(),
        }
    }
}

impl From<Fallible<Arc<Source>>> for Content {
    fn from(read: Fallible<Arc<Source>>) -> Self {
        read.map_or_else(|error| Self::Missing(*error), |source| Self::Text(source.text.as_str().into()))
    }
}

impl Entry {
    pub fn file(path: &Path, reason: Reason) -> Self {
        Self { name: path.display().to_string(), content: Content::File(path.into()), reason, strays: Vec::new() }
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
