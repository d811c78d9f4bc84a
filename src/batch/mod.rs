//! Runs many models on one pool of threads, within one memory budget.

mod children;
mod input;
mod job;
mod journal;
mod load;
mod machine;
mod shard;
mod strays;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use rayon::prelude::*;

pub use input::Input;
pub use job::{Job, Share, Task};
pub use journal::Journal;
pub use load::load;
pub use machine::Machine;
pub use shard::{Portion, merge};

use self::input::Entry;
use crate::diagnostic::Diagnostic;
use crate::report::{Folder, ModelReport, Report, Status};
use crate::search::{Progress, Tuning};

/// What a model may use while it runs beside others.
const TRIAL_TIME: Duration = Duration::from_secs(1);
/// In a larger batch, only the models that are not `ok` get a picture.
const MOST_FILES_WITH_PICTURES: usize = 200;

pub fn run(inputs: &[Input], job: Job) -> Report {
    let machine = match Machine::new(job.options) {
        Ok(machine) => machine,
        Err(error) => return Report::new(vec![ModelReport::failed("", *error)]),
    };
    let entries: Vec<Entry> = inputs.iter().flat_map(Input::entries).collect();
    let job = Job {
        pictures: job
            .pictures
            .map(|_| if entries.len() > MOST_FILES_WITH_PICTURES { Status::Unknown } else { Status::Ok }),
        ..job
    };
    let positions: Vec<usize> =
        (0..entries.len()).filter(|&at| job.portion.is_none_or(|portion| portion.has(at))).collect();
    let results =
        machine.install(|| schedule(&Vec::from_iter(positions.iter().map(|&at| &entries[at])), job, &machine));
    let placed = positions
        .into_iter()
        .zip(results)
        .flat_map(|(at, reports)| reports.into_iter().map(move |report| (at, report)));
    match job.portion {
        Some(portion) => portion.report(&entries, job, placed),
        None => assemble(&folders(&entries), placed),
    }
}

fn folders(entries: &[Entry]) -> Vec<Folder> {
    let (mut folders, mut end) = (Vec::new(), 0);
    for group in entries.chunk_by(|a, b| a.folder == b.folder) {
        end += group.len();
        folders.extend(
            group[0].folder.iter().map(|path| Folder { path: path.to_string(), files: end - group.len()..end }),
        );
    }
    folders
}

/// `placed` has each model with the position of its file, in order.
fn assemble(folders: &[Folder], placed: impl Iterator<Item = (usize, ModelReport)>) -> Report {
    let (mut placed, mut models) = (placed.peekable(), Vec::new());
    for Folder { path, files } in folders {
        models.extend(std::iter::from_fn(|| placed.next_if(|(at, _)| *at < files.start)).map(|(_, model)| model));
        if !placed.peek().is_some_and(|(at, _)| files.contains(at)) {
            models.push(ModelReport::failed(path, input::no_model(path)));
        }
    }
    models.extend(placed.map(|(_, model)| model));
    Report::new(models)
}

/// Every model first gets one thread and a small budget, side by side with others. Those that need
/// more then run one at a time, with the whole machine.
fn schedule(entries: &[&Entry], job: Job, machine: &Machine) -> Vec<Vec<ModelReport>> {
    let whole = machine.whole(job.options);
    let done = AtomicUsize::new(0);
    let count = |_: &Vec<ModelReport>| {
        job.supervision.tell(Progress::Batch { done: done.fetch_add(1, Relaxed) + 1, files: entries.len() })
    };
    job.supervision.tell(Progress::Batch { done: 0, files: entries.len() });
    if entries.len() == 1 || machine.threads == 1 || job.delegate.is_some() {
        return entries.iter().map(|entry| isolated(entry, job, &whole).0).inspect(count).collect();
    }
    let tuning = Tuning::new(false);
    let trial = Share {
        tuning,
        timeout: Some(whole.timeout.map_or(TRIAL_TIME, |timeout| timeout.min(TRIAL_TIME))),
        max_states: Some(whole.max_states.map_or(tuning.small, |most| most.min(tuning.small))),
        max_bytes: whole.max_bytes / machine.threads as u64,
        overhead: whole.overhead / machine.threads as u64,
        is_trial: true,
    };
    let tried: Vec<_> = entries
        .par_iter()
        .with_max_len(8)
        .map(|entry| {
            Some(isolated(entry, job, &trial))
                .filter(|(_, ran_out)| !ran_out)
                .map(|(reports, _)| reports)
                .inspect(count)
        })
        .collect();
    let in_full = |entry| Some(isolated(entry, job, &whole).0).inspect(count);
    tried.into_iter().zip(entries).flat_map(|(tried, entry)| tried.or_else(|| in_full(entry))).collect()
}

/// The reports, and whether a larger share might change them.
fn isolated(entry: &Entry, job: Job, share: &Share) -> (Vec<ModelReport>, bool) {
    if job.supervision.is_interrupted() {
        return (vec![ModelReport::unchecked(&entry.name)], false);
    }
    survive(entry, || job.run(entry, share))
}

/// A panic costs only this file.
fn survive(entry: &Entry, run: impl FnOnce() -> (Vec<ModelReport>, bool)) -> (Vec<ModelReport>, bool) {
    catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|panic| {
        let cause = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref::<&str>().copied())
            .unwrap_or("no message");
        let error = Diagnostic::error("internal", format!("gwcheck failed on this model: {cause}"))
            .help("this is a bug in gwcheck; please report it with this model");
        (vec![ModelReport::failed(&entry.name, error)], false)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error_of_its_file() {
        let (reports, _) = survive(&Entry::file("a.gwdl".into()), || panic!("out of order"));
        assert_eq!((reports[0].path.as_str(), reports[0].status), ("a.gwdl", Status::Error));
        assert_eq!(reports[0].diagnostics[0].message, "gwcheck failed on this model: out of order");
    }
}
