//! Works through the files of a batch, and those that they call or refer to, each once.
//!
//! Every model first gets one thread and a small budget, side by side with others. Those that need
//! more then run one at a time, with the whole machine. A model whose calls take the times of
//! their children waits until those are decided.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use hashbrown::HashMap;

use super::calls::{Call, Library};
use super::execution::{Lane, Record, Round};
use super::files::{Content, Entry, Reason};
use super::job::Job;
use super::machine::Share;
use crate::budget::Progress;
use crate::read::Caller;

/// The files that were given come first, in their order.
pub type FileId = usize;

pub struct File {
    pub record: Record,
    pub links: Links,
}

/// Where a file's calls and references lead, in the order of its manifest. Each has the path as it is spelt there.
#[derive(Default)]
pub struct Links {
    /// By model.
    pub calls: Vec<Vec<Option<(FileId, String)>>>,
    pub references: Vec<Option<(FileId, String)>>,
}

#[derive(Default)]
struct Agenda {
    /// A lane takes a file out while it works on it.
    files: Vec<Option<File>>,
    known: HashMap<(PathBuf, Option<Caller>), FileId>,
    queue: VecDeque<FileId>,
    done: usize,
}

pub struct Scheduler<'a> {
    pub job: Job<'a>,
    pub settings: Option<&'a Content>,
    pub whole: Share,
    pub library: Library<'a>,
}

impl Scheduler<'_> {
    /// `last` is the kind of the round with the whole machine.
    pub fn run(&self, entries: Vec<Entry>, last: Round) -> Vec<File> {
        let mut agenda = Agenda::default();
        for entry in entries {
            agenda.add(entry);
        }
        let agenda = Mutex::new(agenda);
        self.work_through(&agenda, last);
        while last == Round::Last && lock(&agenda).release_callers() {
            self.work_through(&agenda, last);
        }
        agenda.into_inner().unwrap_or_else(PoisonError::into_inner).files.into_iter().flatten().collect()
    }

    fn work_through(&self, agenda: &Mutex<Agenda>, last: Round) {
        let whole = Lane::new(self.job, self.settings, self.whole, last);
        let lanes = whole.lanes().min(lock(agenda).queue.len());
        if lanes > 1 && last == Round::Last {
            std::thread::scope(|scope| {
                // A lane that cannot be started leaves its files to the others.
                for _ in 0..lanes {
                    let lane = whole.trial();
                    let _ = std::thread::Builder::new()
                        .spawn_scoped(scope, move || lane.run(|lane| self.drain(agenda, lane)));
                }
            });
            let mut agenda = lock(agenda);
            agenda.queue = agenda.matching(|file| !file.record.is_done() && !file.record.awaits_children());
        }
        self.drain(agenda, whole);
    }

    fn drain(&self, agenda: &Mutex<Agenda>, mut lane: Lane) {
        let next = || {
            let mut agenda = lock(agenda);
            self.job.supervision.tell(Progress::Batch { done: agenda.done, files: agenda.files.len() });
            let id = agenda.queue.pop_front()?;
            Some((id, agenda.files[id].take()?.record))
        };
        while let Some((id, mut record)) = next() {
            lane.work_on(&mut record);
            let links = self.follow(&record, agenda);
            let mut agenda = lock(agenda);
            agenda.done += usize::from(record.is_done());
            agenda.files[id] = Some(File { record, links });
        }
    }

    /// Adds the files that are new to the agenda.
    fn follow(&self, record: &Record, agenda: &Mutex<Agenda>) -> Links {
        let Some(Ok(manifest)) = &record.manifest else { return Links::default() };
        let link = |path: &Path, caller: Option<&Caller>| {
            let entry = Entry::file(path, caller.cloned().map_or(Reason::Referenced, Reason::Called));
            let entry = entry.governed(self.job.projects);
            // Settings and sub-workflows are sought beside the name, so two links to one file may differ.
            let folder = path.parent().map(|folder| folder.join(".")).and_then(|folder| folder.canonicalize().ok());
            let key = (folder.zip(path.file_name()).map_or(path.into(), |(at, name)| at.join(name)), caller.cloned());
            let (name, mut agenda) = (entry.name.clone(), lock(agenda));
            let id = agenda.known.get(&key).copied().unwrap_or_else(|| agenda.add(entry));
            agenda.known.insert(key, id);
            (id, name)
        };
        let own = manifest.workflow.as_ref().map(Path::new).or(record.entry.path());
        let mut links = Links::default();
        for model in &manifest.models {
            let calls = model.calls.iter();
            let calls = calls.map(|call| Some(link(&self.library.locate(&call.file, own)?, Some(&call.caller))));
            links.calls.push(calls.collect());
        }
        links.references =
            manifest.references.iter().map(|path| Some(link(path.as_ref().ok()?.0.as_ref(), None))).collect();
        links
    }
}

impl Agenda {
    fn add(&mut self, entry: Entry) -> FileId {
        self.queue.push_back(self.files.len());
        self.files.push(Some(File { record: Record::new(entry), links: Links::default() }));
        self.files.len() - 1
    }

    fn matching(&self, test: impl Fn(&File) -> bool) -> VecDeque<FileId> {
        (0..self.files.len()).filter(|&id| self.files[id].as_ref().is_some_and(&test)).collect()
    }

    /// The calls that take their time from a child, each with that child.
    fn heirs<'f>(&'f self, file: &'f File) -> impl Iterator<Item = (&'f Call, &'f Record)> {
        let calls = file.record.sole_model().into_iter().flat_map(|model| &model.calls);
        let linked = calls.zip(file.links.calls.iter().flatten()).filter(|(call, _)| call.inherits_time());
        linked.filter_map(|(call, link)| Some((call, &self.files[link.as_ref()?.0].as_ref()?.record)))
    }

    /// Queues the callers whose children are decided. If there are none, all that wait lead into a
    /// recursion, and go without the times of each other. Returns whether any were waiting.
    fn release_callers(&mut self) -> bool {
        let is_ready = |file: &File| self.heirs(file).all(|(_, child)| !child.awaits_children());
        let mut released = self.matching(|file| file.record.awaits_children() && is_ready(file));
        if released.is_empty() {
            released = self.matching(|file| file.record.awaits_children());
        }
        for &id in &released {
            let heirs = self.files[id].iter().flat_map(|file| self.heirs(file));
            let times = heirs.filter_map(|(call, child)| Some(call.taking(child.time()?))).collect();
            if let Some(file) = &mut self.files[id] {
                file.record.call_times = Some(times);
            }
        }
        self.queue = released;
        !self.queue.is_empty()
    }
}

fn lock(agenda: &Mutex<Agenda>) -> MutexGuard<'_, Agenda> {
    agenda.lock().unwrap_or_else(PoisonError::into_inner)
}
