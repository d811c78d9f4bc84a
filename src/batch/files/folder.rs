//! Finds the models in a folder.

use std::cell::Cell;
use std::path::Path;
use std::sync::Arc;

use hashbrown::HashSet;
use walkdir::{DirEntry, WalkDir};

use super::entry::{Content, Entry, Reason};
use super::strays;
use crate::budget::Budget;
use crate::diagnostic::Diagnostic;
use crate::gate::{CONFIG_NAME, Projects};

/// A folder with nothing to check is more likely a mistake than a success.
pub fn no_model(folder: &str) -> Diagnostic {
    Diagnostic::error("no-model", format!("there is no workflow or net in {folder}"))
        .help("models are `.gwdl`, `.pnml`, `.pnmlx` and `.xml` files")
}

pub fn is_settings(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().ends_with(b".check.toml")
}

fn is_model(path: &Path) -> bool {
    path.extension()
        .is_some_and(|found| ["gwdl", "pnml", "pnmlx", "xml"].iter().any(|name| found.eq_ignore_ascii_case(name)))
}

/// Hidden files are the business of other tools: version control, editors, and macOS's `._` twins.
fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// In name order. A folder that several links lead to is entered once.
pub fn walk(root: &Path, is_wanted: impl Fn(&Path) -> bool) -> impl Iterator<Item = Result<DirEntry, walkdir::Error>> {
    let mut entered = HashSet::new();
    let is_new = move |found: &DirEntry| {
        (found.depth() == 0 || is_wanted(found.path()))
            && (!found.file_type().is_dir() || entered.insert(found.path().canonicalize().ok()))
    };
    let found = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_new);
    found.filter(|found| !found.as_ref().is_err_and(|error| error.loop_ancestor().is_some()))
}

pub fn search(root: &Path, projects: &Projects, budget: &Budget) -> Vec<Entry> {
    let folder: Arc<str> = root.display().to_string().into();
    let file = |path: &Path| Entry::file(path, Reason::InFolder(Arc::clone(&folder)));
    let missing = |path: &Path, reason| Entry { content: Content::Missing(Box::new(reason)), ..file(path) };
    let (mut entries, mut settings) = (Vec::new(), Vec::new());
    let has_excluded = Cell::new(false);
    let is_excluded = |path: &Path| {
        let is_excluded = projects.excludes(path);
        has_excluded.set(has_excluded.get() || is_excluded);
        is_excluded
    };
    // An excluded model stays until the settings files are assigned, or its own would seem stray.
    for found in walk(root, |path| !(is_hidden(path) || (is_excluded(path) && path.is_dir()))) {
        match found {
            Ok(found) if is_settings(found.path()) => settings.push(found.into_path()),
            Ok(found) if is_model(found.path()) && !found.file_type().is_dir() => {
                entries.push(Entry { content: Content::of(found.path(), budget), ..file(found.path()) })
            }
            Ok(_) => {}
            Err(error) => {
                // A dangling link may have led to a folder of models.
                let path = error.path().unwrap_or(root);
                if is_settings(path) {
                    settings.push(path.into());
                } else if !is_hidden(path) && (is_model(path) || path.is_dir() || may_name_a_folder(path)) {
                    let cause = error.io_error().map_or(error.to_string(), ToString::to_string);
                    entries.push(missing(path, Diagnostic::unreadable(path.display(), cause)));
                }
            }
        }
    }
    strays::assign(settings, &mut entries);
    entries.retain(|entry| !projects.excludes(entry.name.as_ref()));
    if entries.is_empty() && has_excluded.get() {
        let error = Diagnostic::error("no-model", format!("{CONFIG_NAME} excludes all that {folder} has to check"));
        entries.push(missing(root, error.help("name the files themselves, or add `--no-config`")));
    } else if entries.is_empty() {
        entries.push(missing(root, no_model(&folder)));
    }
    entries
}

/// `flows` and `release-1.2` may, and `notes.txt` does not.
fn may_name_a_folder(path: &Path) -> bool {
    path.extension().is_none_or(|extension| !extension.as_encoded_bytes().iter().all(u8::is_ascii_alphabetic))
}
