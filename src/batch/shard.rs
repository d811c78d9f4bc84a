//! Splits a batch among machines, and joins their reports.

use hashbrown::HashMap;

use super::execution::Round;
use super::files::Entry;
use super::job::{MAX_SHARDS, Portion};
use super::schedule::{File, Scheduler};
use super::{assemble, decide};
use crate::diagnostic::Diagnostic;
use crate::report::{Folder, ModelReport, Report, Shard};
use crate::source::digest;
use crate::words;

impl Portion {
    pub(super) fn report(self, entries: Vec<Entry>, folders: Vec<Folder>, scheduler: &Scheduler) -> Report {
        let own: Vec<usize> = (self.number - 1..entries.len()).step_by(self.count).collect();
        let own_entries = own.iter().map(|&position| entries[position].clone()).collect();
        let batch = fingerprint(entries, scheduler);
        let (mut positions, mut links, mut models) = (Vec::new(), Vec::new(), Vec::new());
        for listed in decide(own_entries, scheduler) {
            positions.push(own[listed.root]);
            links.push(listed.link);
            models.push(listed.report);
        }
        let shard = Shard { number: self.number, count: self.count, batch, folders, positions, links };
        Report { shard: Some(shard), ..Report::new(models) }
    }
}

/// A digest of what is asked, and of every file that any shard reads, so that a stale shard cannot pass for a fresh one.
fn fingerprint(entries: Vec<Entry>, scheduler: &Scheduler) -> String {
    // A folder may be somewhere else on each machine.
    let name = |entry: &Entry| {
        let relative = entry.folder().and_then(|folder| entry.name.strip_prefix(folder)).unwrap_or(&entry.name);
        relative.trim_start_matches(['/', '\\']).to_owned()
    };
    let mut parts: Vec<String> = entries.iter().map(name).collect();
    parts.push(scheduler.job.question());
    // Limits may differ between machines.
    let asked = |Entry { policy, .. }: &Entry| {
        serde_json::json!([policy.checks, policy.strict, policy.cases, policy.severities, policy.allowed]).to_string()
    };
    parts.extend(entries.iter().map(asked));
    for File { record, .. } in scheduler.run(entries, Round::Inventory) {
        match record.manifest {
            Some(Ok(manifest)) => {
                parts.push(format!("{} {}", manifest.models.len(), manifest.references.len()));
                parts.extend(manifest.models.into_iter().filter_map(|model| Some(model.digests?.0)));
            }
            Some(Err(error)) => parts.push(error.code),
            None => {}
        }
    }
    digest(parts.iter().map(String::as_str))
}

/// Each report comes with its file. Whatever is amiss with the shards is an error at the end of the result.
pub fn merge(reports: Vec<(String, Report)>) -> Report {
    let Some((first_file, first)) =
        reports.iter().find_map(|(file, report)| Some((file.clone(), report.shard.clone()?)))
    else {
        return Report::new(reports.into_iter().flat_map(|(_, report)| report.models).collect());
    };
    let mut files = vec![None::<String>; first.count.min(MAX_SHARDS)];
    let (mut placed, mut errors) = (Vec::new(), Vec::new());
    let mut refuse =
        |file: &str, why: String| errors.push(ModelReport::failed(file, Diagnostic::error("bad-shards", why)));
    for (file, Report { shard, models, .. }) in reports {
        let fits = |shard: &Shard| {
            (&shard.batch, shard.count, shard.positions.len()) == (&first.batch, first.count, models.len())
        };
        match shard.filter(fits).and_then(|shard| Some((files.get_mut(shard.number.checked_sub(1)?)?, shard))) {
            None => {
                let cause = "the files, the options or the version differ";
                refuse(&file, format!("this is no shard of the same batch as {first_file}: {cause}"));
            }
            Some((Some(earlier), Shard { number, count, .. })) => {
                refuse(&file, format!("shard {number} of {count} is repeated: {earlier} has it too"));
            }
            Some((slot, shard)) => {
                *slot = Some(file);
                let links = shard.links.into_iter().chain(std::iter::repeat(String::new()));
                placed.extend(shard.positions.into_iter().zip(links.zip(models)));
            }
        }
    }
    let missing: Vec<usize> = (1..=files.len()).filter(|number| files[number - 1].is_none()).collect();
    if !missing.is_empty() {
        let (noun, verb) = if missing.len() == 1 { ("shard", "is") } else { ("shards", "are") };
        refuse("gwcheck", format!("{noun} {} of {} {verb} missing", words::list(&missing, "and"), first.count));
    }
    placed.sort_by_key(|&(position, _)| position);
    // Several shards may have come upon the same call.
    let mut listers = HashMap::new();
    placed.retain(|(position, (link, _))| {
        link.is_empty() || *listers.entry(link.clone()).or_insert(*position) == *position
    });
    let placed = placed.into_iter().map(|(position, (_, model))| (position, model));
    let mut report = assemble(if missing.is_empty() { &first.folders } else { &[] }, placed);
    report.models.extend(errors);
    report
}
