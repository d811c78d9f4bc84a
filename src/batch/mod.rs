//! Runs many models within one budget of threads and memory, so that none can harm another.

mod calls;
#[cfg(feature = "cluster")]
pub mod cluster;
pub mod execution;
pub mod files;
mod job;
mod journal;
mod listing;
mod machine;
mod schedule;
mod shard;

use self::calls::Library;
use self::execution::Round;
use self::files::{Content, Entry, Input, folder, without_own_settings};
pub use self::job::{Job, Portion, Task, Venue};
pub use self::journal::Journal;
use self::listing::Listed;
pub use self::machine::{Share, thread_pool};
use self::schedule::Scheduler;
pub use self::shard::merge;
use crate::report::{Folder, ModelReport, Report, Status};

/// In a larger batch, only the models that are not `ok` get a picture.
const MAX_FILES_WITH_PICTURES: usize = 200;

pub fn run(inputs: &[Input], job: Job) -> Report {
    let (options, whole) = (job.options, Share::whole(job.options));
    let settings = options.settings.as_ref().map(|path| Content::of(path, &whole.budget(job.supervision)));
    let inputs = without_own_settings(inputs, options);
    let entries: Vec<Entry> = inputs.iter().flat_map(|input| input.entries(&whole.budget(job.supervision))).collect();
    let best_status = if entries.len() > MAX_FILES_WITH_PICTURES { Status::Unknown } else { Status::Ok };
    let job = Job { pictures: job.pictures.map(|_| best_status), ..job };
    let scheduler = Scheduler { job, settings: settings.as_ref(), whole, library: Library::new(&options.include) };
    let folders = folders(&entries);
    match job.portion {
        Some(portion) => portion.report(entries, folders, &scheduler),
        None => assemble(&folders, decide(entries, &scheduler).into_iter().map(|listed| (listed.root, listed.report))),
    }
}

fn decide(entries: Vec<Entry>, scheduler: &Scheduler) -> Vec<Listed> {
    let roots = entries.len();
    listing::list(&scheduler.run(entries, Round::Last), roots, scheduler.job.options)
}

fn folders(entries: &[Entry]) -> Vec<Folder> {
    let (mut folders, mut end) = (Vec::new(), 0);
    for group in entries.chunk_by(|a, b| a.folder() == b.folder()) {
        end += group.len();
        folders.extend(group[0].folder().map(|path| Folder { path: path.into(), files: end - group.len()..end }));
    }
    folders
}

/// `placed` has each model with the position of its file, in order.
fn assemble(folders: &[Folder], placed: impl Iterator<Item = (usize, ModelReport)>) -> Report {
    let (mut placed, mut models) = (placed.peekable(), Vec::new());
    for Folder { path, files } in folders {
        models.extend(std::iter::from_fn(|| placed.next_if(|(at, _)| *at < files.start)).map(|(_, model)| model));
        if !placed.peek().is_some_and(|(at, _)| files.contains(at)) {
            models.push(ModelReport::failed(path, folder::no_model(path)));
        }
    }
    models.extend(placed.map(|(_, model)| model));
    Report::new(models)
}
