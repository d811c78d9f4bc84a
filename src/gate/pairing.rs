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
    let mut by_file = HashMap::<_, Vec<usize>>::new();
    for (index, model) in old.iter().enumerate() {
        by_file.entry((path(&model.path), model.net.as_deref())).or_default().push(index);
    }
    let origin = |text: &str| origins.get(&path(text)).cloned().unwrap_or_else(|| path(text));
    let mut all_nets = HashMap::new();
    for (file, indices) in
        by_file.iter().filter_map(|((file, net), indices)| Some((file, indices)).filter(|_| net.is_some()))
    {
        all_nets.entry(file).or_insert_with(Vec::<usize>::new).extend(indices);
    }
    let mut is_taken = vec![false; old.len()];
    let earlier = |model: &ModelReport| {
        // A net only has its ID in a report while its file has several.
        let file = origin(&model.path);
        let same_net =
            by_file.get(&(file.clone(), model.net.as_deref())).or_else(|| by_file.get(&(file.clone(), None)));
        let candidates = same_net.or_else(|| all_nets.get(&file).filter(|_| model.net.is_none()))?;
        // A sub-workflow is there once for each way to call it, and may have got a new caller.
        let parent = model.parent.as_deref().map(origin);
        let distance = |&index: &usize| {
            let before = &old[index];
            let is_other_size = (before.places, before.transitions) != (model.places, model.transitions);
            (
                before.parent.as_deref().map(path) != parent,
                before.parent.is_some() != parent.is_some(),
                is_taken[index],
                is_other_size,
            )
        };
        candidates.iter().copied().min_by_key(distance).inspect(|&index| is_taken[index] = true)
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
