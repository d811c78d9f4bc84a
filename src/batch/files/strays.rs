//! Settings files that are not read, whose requirements would be dropped without a word.

use std::path::{Path, PathBuf};

use hashbrown::HashSet;

use super::entry::Entry;
use crate::diagnostic::Diagnostic;
use crate::model::Model;
use crate::options::Options;
use crate::read::settings_of;

/// Comparing names costs the square of a folder's size.
const MAX_STRAYS: usize = 100;

/// Gives each settings file that belongs to no model to the model in its folder with the closest name.
pub fn assign(mut settings: Vec<PathBuf>, entries: &mut [Entry]) {
    if settings.is_empty() {
        return;
    }
    let expected: Vec<(usize, PathBuf)> =
        entries.iter().enumerate().filter_map(|(index, entry)| Some((index, settings_of(entry.path()?)))).collect();
    let claimed: HashSet<&PathBuf> = expected.iter().map(|(_, path)| path).collect();
    settings.retain(|path| !claimed.contains(path));
    for stray in settings.into_iter().take(MAX_STRAYS) {
        let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let neighbours = expected.iter().filter(|(_, path)| path.parent() == stray.parent());
        let distances = neighbours.map(|(index, path)| (strsim::osa_distance(&name(path), &name(&stray)), *index));
        if let Some((_, closest)) = distances.min() {
            entries[closest].strays.push(stray.display().to_string());
        }
    }
}

pub fn warn(entry: &Entry, options: &Options, model: &mut Model) {
    let Some(own) = entry.path().map(settings_of) else { return };
    let mut add = |warning: Diagnostic| {
        model.circumstances.push(warning.message.clone());
        model.diagnostics.push(warning);
    };
    match &options.settings {
        Some(given) if own.symlink_metadata().is_ok() && own.canonicalize().ok() != given.canonicalize().ok() => {
            let message = format!("{} is not read, because `--settings` takes its place", own.display());
            let help = format!("copy what it states into {} and remove it, or leave out `--settings`", given.display());
            add(Diagnostic::warning("stray-settings", message).help(help));
        }
        Some(_) => {}
        None => {
            for stray in &entry.strays {
                let message = format!("{stray} belongs to no model, so it is not read");
                let help = format!("if it is meant for this one, rename it to {}", own.display());
                add(Diagnostic::warning("stray-settings", message).help(help));
            }
        }
    }
}
