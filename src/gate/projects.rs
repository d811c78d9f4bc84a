//! Finds the `gwcheck.toml` that governs a file.

use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use hashbrown::HashMap;

use super::config::Config;
use super::policy::Policy;
use crate::diagnostic::{Diagnostic, Fallible};
use crate::read;

pub const CONFIG_NAME: &str = "gwcheck.toml";

/// Where a file's config is sought.
#[derive(Default)]
pub enum Lookup {
    #[default]
    Nowhere,
    /// In its folder, and then in each one above. Only the nearest counts.
    Upwards,
    Given(PathBuf),
}

struct Project {
    /// Its patterns start here.
    root: PathBuf,
    config: Fallible<Config>,
}

#[derive(Default)]
pub struct Projects {
    lookup: Lookup,
    /// What the command line sets, which wins.
    flags: Policy,
    here: PathBuf,
    by_folder: Mutex<HashMap<PathBuf, Option<Arc<Project>>>>,
}

impl Projects {
    pub fn new(lookup: Lookup, flags: Policy) -> Self {
        Self { lookup, flags, here: std::env::current_dir().unwrap_or_default(), by_folder: Mutex::default() }
    }

    /// Standard input has no path, and is taken to be in the current folder.
    pub fn policy_for(&self, file: Option<&Path>) -> Fallible<Policy> {
        let file = file.map(|file| absolute(&self.here, file));
        let mut policy = Policy::default();
        if let Some(project) = self.project_of(file.as_deref().and_then(Path::parent).unwrap_or(&self.here)) {
            let relative = file.as_deref().and_then(|file| file.strip_prefix(&project.root).ok());
            policy = project.config.as_ref().map_err(Clone::clone)?.policy_for(relative);
        }
        policy.overlay(&self.flags);
        Ok(policy)
    }

    /// For a file or a folder.
    pub fn excludes(&self, path: &Path) -> bool {
        let path = absolute(&self.here, path);
        let Some(project) = path.parent().and_then(|folder| self.project_of(folder)) else { return false };
        matches!((&project.config, path.strip_prefix(&project.root)), (Ok(config), Ok(rest)) if config.exclude.cover(rest))
    }

    fn project_of(&self, folder: &Path) -> Option<Arc<Project>> {
        let mut known = self.by_folder.lock().unwrap_or_else(PoisonError::into_inner);
        match &self.lookup {
            Lookup::Nowhere => None,
            Lookup::Given(file) => {
                known.entry_ref(file).or_insert_with(|| Some(self.open(&absolute(&self.here, file)))).clone()
            }
            Lookup::Upwards => folder.ancestors().find_map(|folder| {
                let find = || Some(folder.join(CONFIG_NAME)).filter(|file| file.symlink_metadata().is_ok());
                known.entry_ref(folder).or_insert_with(|| find().map(|file| self.open(&file))).clone()
            }),
        }
    }

    fn open(&self, file: &Path) -> Arc<Project> {
        let shown = file.strip_prefix(&self.here).unwrap_or(file);
        let config = if file.exists() && !file.is_file() {
            Diagnostic::unreadable(shown.display(), "it is not a regular file").fail()
        } else {
            read::open(shown).and_then(|source| Config::read(&source))
        };
        // Whatever is wrong with it, a baseline must not let it pass for a known fault of one model.
        let config = config.map_err(|error| Diagnostic { code: "bad-config".into(), ..*error }.into());
        Arc::new(Project { root: file.parent().unwrap_or(file).into(), config })
    }
}

/// Without following links, so that a linked folder belongs to the project that links to it.
pub fn absolute(here: &Path, path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for component in here.join(path).components() {
        match component {
            Component::ParentDir => _ = result.pop(),
            Component::CurDir => {}
            other => result.push(other),
        }
    }
    result
}
