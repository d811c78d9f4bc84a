//! What the caller names, and the files that this comes to.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hashbrown::HashSet;

use super::entry::{Content, Entry, Reason};
use super::{folder, pipe};
use crate::budget::Budget;
use crate::gate::{CONFIG_NAME, Projects};
use crate::options::Options;
use crate::read::{self, settings_of};

/// Where models come from.
#[derive(Clone, Debug)]
pub struct Input(Given);

#[derive(Clone, Debug)]
enum Given {
    Path(PathBuf),
    Bytes { name: String, bytes: Arc<[u8]> },
    StandardInput,
}

impl Input {
    /// A file, or a folder to search for `.gwdl`, `.pnml`, `.pnmlx` and `.xml` files.
    pub fn path(path: impl Into<PathBuf>) -> Self {
        Self(Given::Path(path.into()))
    }

    /// A document in memory, and what to call it in the report.
    pub fn bytes(name: impl Into<String>, bytes: impl AsRef<[u8]>) -> Self {
        Self(Given::Bytes { name: name.into(), bytes: bytes.as_ref().into() })
    }

    /// As on a command line, `-` is standard input.
    pub(crate) fn argument(path: &Path) -> Self {
        if path == "-" { Self(Given::StandardInput) } else { Self::path(path) }
    }

    fn as_path(&self) -> Option<&Path> {
        if let Given::Path(path) = &self.0 { Some(path) } else { None }
    }

    /// A pipe is read now, within the budget.
    pub(crate) fn entries(&self, projects: &Projects, budget: &Budget) -> Vec<Entry> {
        let (name, content) = match &self.0 {
            Given::Path(path) if path.is_dir() => return folder::search(path, projects, budget),
            Given::Path(path) => (path.display().to_string(), Content::of(path, budget)),
            Given::Bytes { name, bytes } => (name.clone(), read::decode(name, bytes).into()),
            Given::StandardInput => ("-".into(), pipe::read("-", || Ok(std::io::stdin()), budget).into()),
        };
        let misnamed = self.as_path().map(|path| path.with_added_extension("check.toml")).filter(|path| path.is_file());
        let strays = misnamed.iter().map(|path| path.display().to_string()).collect();
        vec![Entry { strays, ..Entry::new(name, content, Reason::Named) }]
    }
}

/// A shell passes the settings files too for `folder/*`. Each is read with its model, and is none itself.
pub fn without_own_settings<'i>(inputs: &'i [Input], options: &Options) -> Vec<&'i Input> {
    let models = inputs.iter().filter_map(Input::as_path).filter(|path| !folder::is_settings(path));
    let claimed: HashSet<PathBuf> = models.map(settings_of).chain(options.settings.clone()).collect();
    let is_settings = |path: &Path| claimed.contains(path) || path.ends_with(CONFIG_NAME);
    let kept = Vec::from_iter(inputs.iter().filter(|input| !input.as_path().is_some_and(is_settings)));
    if kept.is_empty() { inputs.iter().collect() } else { kept }
}
