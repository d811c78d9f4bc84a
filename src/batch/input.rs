//! What the caller names, and the files that this comes to.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::WalkDir;

use super::strays;
use crate::diagnostic::{Diagnostic, Fallible};
use crate::read;
use crate::source::Source;

/// Where models come from.
#[derive(Clone, Debug)]
pub struct Input(Origin);

#[derive(Clone, Debug)]
enum Origin {
    Path(PathBuf),
    Bytes {
        name: String,
        bytes: Arc<[u8]>,
    },
    /// A part of a folder that could not be listed, or a folder with no files.
    Nothing(Option<String>),
}

/// One file to read.
pub struct Entry {
    pub name: String,
    /// The folder in which it was found, if it was not asked for by name.
    pub folder: Option<Arc<str>>,
    /// Settings files near it that belong to no model, and were probably meant for this one.
    pub strays: Vec<PathBuf>,
    origin: Origin,
}

impl Input {
    /// A file, or a folder to search for `.gwdl`, `.pnml` and `.xml` files.
    pub fn path(path: impl Into<PathBuf>) -> Self {
        Self(Origin::Path(path.into()))
    }

    /// A document in memory, and what to call it in the report.
    pub fn bytes(name: impl Into<String>, bytes: impl AsRef<[u8]>) -> Self {
        Self(Origin::Bytes { name: name.into(), bytes: bytes.as_ref().into() })
    }

    /// It is read now, because a model may be run twice and a pipe cannot.
    pub(crate) fn standard_input() -> Self {
        match read::read_bytes(std::io::stdin()) {
            Ok(bytes) => Self::bytes("-", bytes),
            Err(error) => Self(Origin::Nothing(Some(error.to_string()))),
        }
    }

    pub(crate) fn entries(&self) -> Vec<Entry> {
        let name = match &self.0 {
            Origin::Path(path) if path.is_dir() => return search(path),
            Origin::Path(path) => path.display().to_string(),
            Origin::Bytes { name, .. } => name.clone(),
            Origin::Nothing(_) => "-".into(),
        };
        let mut entry = Entry { name, folder: None, strays: Vec::new(), origin: self.0.clone() };
        entry
            .strays
            .extend(entry.path().map(|path| path.with_added_extension("check.toml")).filter(|path| path.is_file()));
        vec![entry]
    }
}

/// A folder with nothing to check is more likely a mistake than a success.
pub fn no_model(folder: &str) -> Diagnostic {
    Diagnostic::error("no-model", format!("there is no workflow or net in {folder}"))
        .help("models are `.gwdl`, `.pnml` and `.xml` files")
}

fn search(root: &Path) -> Vec<Entry> {
    let folder: Arc<str> = root.display().to_string().into();
    let entry = |path: &Path, origin| Entry { folder: Some(Arc::clone(&folder)), origin, ..Entry::file(path.into()) };
    let mut settings = Vec::new();
    let is_model = |path: &Path| {
        path.extension()
            .is_some_and(|found| ["gwdl", "pnml", "xml"].iter().any(|wanted| found.eq_ignore_ascii_case(wanted)))
    };
    // Hidden files are the business of other tools: version control, editors, and macOS's `._` twins.
    let is_visible =
        |found: &walkdir::DirEntry| found.depth() == 0 || !found.file_name().as_encoded_bytes().starts_with(b".");
    let found =
        WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_visible).filter_map(
            |found| match found {
                Ok(file) if file.file_name().as_encoded_bytes().ends_with(b".check.toml") => {
                    settings.push(file.into_path());
                    None
                }
                Ok(file) => (file.file_type().is_file() && is_model(file.path()))
                    .then(|| entry(file.path(), Origin::Path(file.path().into()))),
                Err(error) if error.loop_ancestor().is_some() => None,
                Err(error) => error
                    .path()
                    .filter(|path| is_model(path) || path.is_dir())
                    .map(|path| entry(path, Origin::Nothing(Some(error.to_string())))),
            },
        );
    let mut entries: Vec<_> = found.collect();
    strays::assign(settings, &mut entries);
    if entries.is_empty() { vec![entry(root, Origin::Nothing(None))] } else { entries }
}

impl Entry {
    pub fn file(path: PathBuf) -> Self {
        Self { name: path.display().to_string(), folder: None, strays: Vec::new(), origin: Origin::Path(path) }
    }

    pub fn path(&self) -> Option<&Path> {
        match &self.origin {
            Origin::Path(path) => Some(path),
            _ => None,
        }
    }

    pub fn open(&self) -> Fallible<Arc<Source>> {
        match &self.origin {
            Origin::Path(path) => read::open(path),
            Origin::Bytes { name, bytes } => read::decode(name, bytes),
            Origin::Nothing(Some(error)) => {
                Diagnostic::error("unreadable", format!("cannot read {}: {error}", self.name)).fail()
            }
            Origin::Nothing(None) => no_model(&self.name).fail(),
        }
    }
}
