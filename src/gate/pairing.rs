//! Finds the earlier result for each model, although the two reports may have been made in different folders.

use std::cmp::Reverse;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use hashbrown::{HashMap, HashSet};

use super::projects::absolute;
use crate::report::ModelReport;

/// Beyond so many files of one name, only equal paths are paired.
const MAX_NAMESAKES: usize = 2000;

/// For each new model, the index of its old one. An old model is only paired with a file at another
/// path if it `may_have_moved`: then with the one whose path has the longest end in common with its own.
pub fn pair(old: &[ModelReport], new: &[ModelReport], may_have_moved: impl Fn(&Path) -> bool) -> Vec<Option<usize>> {
    let here = std::env::current_dir().unwrap_or_default();
    let path = |text: &str| absolute(&here, Path::new(&text.replace('\\', "/")));
    let files = |models: &[ModelReport]| HashSet::from_iter(models.iter().map(|model| path(&model.path)));
    let origins = origins(&files(old), &files(new), may_have_moved);
    let mut by_key = HashMap::<_, Vec<usize>>::new();
    for (index, model) in old.iter().enumerate().rev() {
        by_key
            .entry((path(&model.path), model.parent.as_deref().map(path), model.net.clone()))
            .or_default()
            .push(index);
    }
    let origin = |text: &str| origins.get(&path(text)).cloned().unwrap_or_else(|| path(text));
    let earlier = |model: &ModelReport| {
        let key = (origin(&model.path), model.parent.as_deref().map(origin), model.net.clone());
        // A file that is given twice has the same result twice.
        by_key
            .get_mut(&key)
            .and_then(|indices| if indices.len() > 1 { indices.pop() } else { indices.first().copied() })
    };
    new.iter().map(earlier).collect()
}

/// The old path of each new file that has moved.
fn origins(
    old: &HashSet<PathBuf>,
    new: &HashSet<PathBuf>,
    may_have_moved: impl Fn(&Path) -> bool,
) -> HashMap<PathBuf, PathBuf> {
    let mut namesakes = HashMap::<Option<&OsStr>, [Vec<&Path>; 2]>::new();
    for path in old.difference(new).filter(|path| may_have_moved(path)) {
        namesakes.entry(path.file_name()).or_default()[0].push(path);
    }
    for path in new.difference(old) {
        namesakes.entry(path.file_name()).or_default()[1].push(path);
    }
    let mut origins = HashMap::new();
    for [gone, come] in namesakes.values().filter(|sides| sides.iter().all(|side| side.len() <= MAX_NAMESAKES)) {
        for &path in come {
            if let Some(origin) = closest(path, gone).filter(|origin| closest(origin, come) == Some(path)) {
                origins.insert(path.into(), origin.into());
            }
        }
    }
    origins
}

/// `None` for a tie.
fn closest<'p>(path: &Path, others: &[&'p Path]) -> Option<&'p Path> {
    let common_end = |other: &Path| path.iter().rev().zip(other.iter().rev()).take_while(|(a, b)| a == b).count();
    let mut ranked = Vec::from_iter(others.iter().map(|&other| (Reverse(common_end(other)), other)));
    ranked.sort_by_key(|&(rank, _)| rank);
    match ranked[..] {
        [(best, _), (next, _), ..] if best == next => None,
        _ => ranked.first().map(|&(_, other)| other),
    }
}
