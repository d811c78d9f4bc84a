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

use hashbrown::HashSet;

use self::calls::Library;
use self::execution::Round;
use self::files::{Content, Entry, Input, folder, without_own_settings};
pub use self::job::{Job, Pictures, Portion, Task, Venue};
pub use self::journal::Journal;
use self::listing::Listed;
pub use self::machine::{Share, thread_pool};
use self::schedule::Scheduler;
pub use self::shard::merge;
use crate::report::{Folder, ModelReport, Report};

/// In a larger batch, only the models that have a finding get a picture.
const MAX_FILES_WITH_PICTURES: usize = 200;

pub fn run(inputs: &[Input], job: Job) -> Report {
    let (options, whole) = (job.options, Share::whole(job.options));
    let settings = options.settings.as_ref().map(|path| Content::of(path, &whole.budget(job.supervision)));
    let inputs = without_own_settings(inputs, options);
    let found = inputs.iter().flat_map(|input| input.entries(job.projects, &whole.budget(job.supervision)));
    let mut entries = Vec::from_iter(found.map(|entry| entry.governed(job.projects)));
    // A bad gwcheck.toml is reported once, and not for each of its models.
    let mut bad_configs = HashSet::new();
    entries.retain(|entry| !is_bad_config(entry) || bad_configs.insert(entry.name.clone()));
    let affordable = if entries.len() > MAX_FILES_WITH_PICTURES { Pictures::OfFindings } else { Pictures::All };
    let job = Job { pictures: job.pictures.min(affordable), ..job };
    // So many models run side by side as the most generous project allows.
    let most = entries.iter().map(|entry| entry.policy.max_memory.unwrap_or(whole.max_bytes)).max();
    let whole = Share { max_bytes: most.unwrap_or(whole.max_bytes), ..whole };
    let scheduler = Scheduler { job, settings: settings.as_ref(), whole, library: Library::new(&options.include) };
    let folders = folders(&entries);
    match job.portion {
        Some(portion) => portion.report(entries, folders, &scheduler),
        None => assemble(&folders, decide(entries, &scheduler).into_iter().map(|listed| (listed.root, listed.report))),
    }
}

fn is_bad_config(entry: &Entry) -> bool {
    matches!(&entry.content, Content::Missing(error) if error.code == "bad-config")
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
