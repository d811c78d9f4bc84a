//! Splits a batch among machines, and joins their reports.

use std::str::FromStr;

use super::input::Entry;
use super::load::settings;
use super::{Job, assemble, folders};
use crate::diagnostic::Diagnostic;
use crate::options::Options;
use crate::report::{ModelReport, Report, Shard};
use crate::source::digest;
use crate::words;

const MOST_SHARDS: usize = 1_000_000;

/// Every `count`th file, beginning with the `number`th.
#[derive(Clone, Copy)]
pub struct Portion {
    number: usize,
    count: usize,
}

impl FromStr for Portion {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parsed = text.split_once('/').and_then(|(number, count)| {
            Some(Self { number: number.trim().parse().ok()?, count: count.trim().parse().ok()? })
        });
        let is_valid = |portion: &Self| (1..=portion.count).contains(&portion.number) && portion.count <= MOST_SHARDS;
        parsed.filter(is_valid).ok_or("expected K/N, with K from 1 to N, such as 2/7")
    }
}

impl Portion {
    pub(super) fn has(self, position: usize) -> bool {
        position % self.count == self.number - 1
    }

    pub(super) fn report(
        self,
        entries: &[Entry],
        job: Job,
        placed: impl Iterator<Item = (usize, ModelReport)>,
    ) -> Report {
        // A folder may be somewhere else on each machine.
        let names = entries.iter().map(|entry| {
            entry.folder.as_deref().and_then(|folder| entry.name.strip_prefix(folder)).unwrap_or(&entry.name)
        });
        let question = job.question();
        let contents: Vec<String> = entries.iter().map(|entry| content(entry, job.options)).collect();
        let names = names.map(|name| name.trim_start_matches(['/', '\\']));
        let batch = digest(names.chain(contents.iter().map(String::as_str)).chain([question.as_str()]));
        let (positions, models) = placed.unzip();
        Report {
            shard: Some(Shard { number: self.number, count: self.count, batch, folders: folders(entries), positions }),
            ..Report::new(models)
        }
    }
}

/// A digest of a file and its settings, so that a stale shard cannot pass for a fresh one.
fn content(entry: &Entry, options: &Options) -> String {
    let sources = [entry.open().ok(), settings(entry.path(), options).ok().flatten()];
    digest(sources.iter().flatten().map(|source| source.text.as_str()))
}

/// Each report comes with its file. Whatever is amiss with the shards is an error at the end of the result.
pub fn merge(reports: Vec<(String, Report)>) -> Report {
    let Some((first_file, first)) =
        reports.iter().find_map(|(file, report)| Some((file.clone(), report.shard.clone()?)))
    else {
        return Report::new(reports.into_iter().flat_map(|(_, report)| report.models).collect());
    };
    let error = |file: &str, message: String| ModelReport::failed(file, Diagnostic::error("bad-shards", message));
    let (mut files, mut placed, mut errors) =
        (vec![None::<String>; first.count.min(MOST_SHARDS)], Vec::new(), Vec::new());
    for (file, Report { shard, models, .. }) in reports {
        let fits = |shard: &Shard| {
            (&shard.batch, shard.count, shard.positions.len()) == (&first.batch, first.count, models.len())
        };
        match shard.filter(fits).and_then(|shard| Some((files.get_mut(shard.number.checked_sub(1)?)?, shard))) {
            None => errors.push(error(
                &file,
                format!(
                    "this is no shard of the same batch as {first_file}: the files, the options or the version differ"
                ),
            )),
            Some((Some(earlier), shard)) => errors.push(error(
                &file,
                format!("shard {} of {} is repeated: {earlier} has it too", shard.number, shard.count),
            )),
            Some((slot, shard)) => {
                *slot = Some(file);
                placed.extend(shard.positions.into_iter().zip(models));
            }
        }
    }
    let missing: Vec<usize> = (1..=files.len()).filter(|number| files[number - 1].is_none()).collect();
    if !missing.is_empty() {
        let (noun, verb) = if missing.len() == 1 { ("shard", "is") } else { ("shards", "are") };
        errors.push(error(
            "gwcheck",
            format!("{noun} {} of {} {verb} missing", words::list(&missing, "and"), first.count),
        ));
    }
    placed.sort_by_key(|&(position, _)| position);
    let mut report = assemble(if missing.is_empty() { &first.folders } else { &[] }, placed.into_iter());
    report.models.extend(errors);
    report
}
