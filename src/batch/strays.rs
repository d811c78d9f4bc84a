//! Settings files with a wrong name, whose requirements would be dropped without a word.

use std::path::{Path, PathBuf};

use hashbrown::HashSet;

use super::input::Entry;
use crate::diagnostic::Diagnostic;
use crate::model::Model;
use crate::read::settings_of;

/// Comparing names costs the square of a folder's size.
const MOST_STRAYS: usize = 100;

/// Gives each settings file that belongs to no model to the model in its folder with the closest name.
pub fn assign(mut settings: Vec<PathBuf>, entries: &mut [Entry]) {
    if settings.is_empty() {
        return;
    }
    let expected: Vec<(usize, PathBuf)> =
        entries.iter().enumerate().filter_map(|(index, entry)| Some((index, settings_of(entry.path()?)))).collect();
    let claimed: HashSet<&PathBuf> = expected.iter().map(|(_, path)| path).collect();
    settings.retain(|path| !claimed.contains(path));
    for stray in settings.into_iter().take(MOST_STRAYS) {
        let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let neighbours = expected.iter().filter(|(_, path)| path.parent() == stray.parent());
        let distances = neighbours.map(|(index, path)| (strsim::osa_distance(&name(path), &name(&stray)), *index));
        if let Some((_, closest)) = distances.min() {
            entries[closest].strays.push(stray);
        }
    }
}

pub fn warn(entry: &Entry, model: &mut Model) {
    let Some(path) = entry.path() else { return };
    for stray in &entry.strays {
        let message = format!("{} belongs to no model, so it is not read", stray.display());
        model.circumstances.push(message.clone());
        let help = format!("if it is meant for this one, rename it to {}", settings_of(path).display());
        model.diagnostics.push(Diagnostic::warning("stray-settings", message).help(help));
    }
}
