//! Takes one file after another through an executor, each model within the same share of the machine.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rayon::ThreadPool;

use super::executor::{Digests, Executor, Reply, Request, Synopsis};
use super::record::{Attempt, Record};
use super::worker::Worker;
use crate::batch::files::{Content, Entry};
use crate::batch::job::{Job, Pictures, Venue};
use crate::batch::machine::{Share, thread_pool};
use crate::budget::Limit;
use crate::check::calls::CallTime;
use crate::diagnostic::{Diagnostic, Fallible};
use crate::explain::stopped;
use crate::report::{Finding, ModelReport, Picture};
use crate::source::digest;

/// The allocator keeps what a model has freed. A worker that holds this part of its share is replaced.
const KEPT_PART: u64 = 8;
const FRESH_WORKER_BYTES: u64 = 32 << 20;
/// A file with so many is a batch of its own.
const MANY_NETS: usize = 500;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Round {
    /// Files are only read.
    Inventory,
    /// A model that exhausts its share is left for the last round.
    Trial,
    Last,
}

enum Backend<'a> {
    Here(Executor<'a>, Arc<ThreadPool>),
    Away(Worker),
}

pub struct Lane<'a> {
    job: Job<'a>,
    settings: Option<&'a Content>,
    /// Of the batch, before a file's project has its say.
    whole: Share,
    /// Of the present file.
    share: Share,
    round: Round,
    backend: Option<Backend<'a>>,
    /// Whether the executor has read the present file.
    is_loaded: bool,
    /// Of the present file.
    call_times: Vec<CallTime>,
}

impl<'a> Lane<'a> {
    pub fn new(job: Job<'a>, settings: Option<&'a Content>, whole: Share, round: Round) -> Self {
        let share = if round == Round::Trial { whole.trial() } else { whole };
        Self { job, settings, whole, share, round, backend: None, is_loaded: false, call_times: Vec::new() }
    }

    /// In this process, the lane then runs on its executor's thread, so that no request has to wake another.
    pub fn run(mut self, work: impl FnOnce(Self) + Send) {
        if !matches!(self.job.venue, Venue::Workers)
            && let Ok(pool) = thread_pool(self.share.threads).map(Arc::new)
        {
            self.backend = Some(Backend::Here(Executor::new(self.job), Arc::clone(&pool)));
            return pool.install(|| work(self));
        }
        work(self);
    }

    pub fn work_on(&mut self, record: &mut Record) {
        if self.job.supervision.is_interrupted() {
            return;
        }
        self.take_limits_of(&record.entry);
        self.retire_above(self.share.max_bytes / KEPT_PART);
        let began = Instant::now();
        let loaded = self.load(&record.entry, record.spent);
        let reading = record.spent + began.elapsed();
        let manifest = match loaded {
            Reply::Stopped(_) if self.round == Round::Trial => return record.spent = reading,
            Reply::Loaded(manifest) => Ok(manifest),
            reply => Err(self.why_unread(&record.entry, reply)),
        };
        let models = manifest.as_ref().map_or(&[][..], |file| &file.models);
        record.results.resize(models.len(), Attempt::Open(Duration::ZERO));
        // Reading counts against the first model only, or a file of many nets would leave none of them any time.
        if let Some(Attempt::Open(spent)) = record.results.first_mut() {
            *spent += reading;
        }
        if self.round == Round::Last && models.len() >= MANY_NETS && self.lanes() > 1 {
            self.try_side_by_side(&record.entry, models, &mut record.results);
        }
        let awaits_children =
            record.call_times.is_none() && matches!(models, [model] if model.has_calls_that_inherit_time());
        if self.round != Round::Inventory && !awaits_children {
            self.call_times = record.call_times.clone().unwrap_or_default();
            self.attempt_all(&record.entry, models, 0, &mut record.results);
        }
        record.manifest = Some(manifest);
    }

    fn take_limits_of(&mut self, Entry { policy, .. }: &Entry) {
        let own = Share {
            timeout: policy.timeout_or(self.whole.timeout),
            max_states: policy.max_states.or(self.whole.max_states),
            max_bytes: policy.max_memory.unwrap_or(self.whole.max_bytes),
            ..self.whole
        };
        let lanes = self.whole.lanes() as u64;
        self.share =
            if self.round == Round::Trial { Share { max_bytes: own.max_bytes / lanes, ..own.trial() } } else { own };
    }

    /// How many trials can run in its place.
    pub fn lanes(&self) -> usize {
        if matches!(self.job.venue, Venue::Delegate(_)) { 1 } else { self.share.lanes() }
    }

    pub fn trial(&self) -> Self {
        Self::new(self.job, self.settings, self.whole, Round::Trial)
    }

    /// Each lane reads the file for itself.
    fn try_side_by_side(&mut self, entry: &Entry, models: &[Synopsis], results: &mut [Attempt]) {
        (self.backend, self.is_loaded) = (None, false);
        let size = results.len().div_ceil(self.lanes());
        std::thread::scope(|scope| {
            for (number, part) in results.chunks_mut(size).enumerate() {
                let mut lane = self.trial();
                lane.take_limits_of(entry);
                let work = move || {
                    if let Reply::Loaded(_) = lane.load(entry, Duration::ZERO) {
                        lane.attempt_all(entry, models, number * size, part);
                    }
                };
                let _ = std::thread::Builder::new().spawn_scoped(scope, work);
            }
        });
    }

    /// The results begin with that of the model `first`.
    fn attempt_all(&mut self, entry: &Entry, models: &[Synopsis], first: usize, results: &mut [Attempt]) {
        for (index, result) in (first..).zip(results) {
            if let Attempt::Open(spent) = *result {
                *result = self.attempt(entry, index, &models[index], spent);
            }
        }
    }

    fn attempt(&mut self, entry: &Entry, index: usize, synopsis: &Synopsis, spent: Duration) -> Attempt {
        let key = self.journal_key(synopsis);
        let journal = self.job.journal.zip(key.as_ref());
        let began = Instant::now();
        let mut report = match journal.and_then(|(journal, key)| journal.recall(key)) {
            Some(known) => known.into(),
            None => {
                let (mut report, ran_out) = self.decide(entry, index, synopsis, spent);
                if ran_out {
                    self.retire_above(self.share.max_bytes / 2);
                }
                if ran_out && self.round == Round::Trial && !self.job.supervision.is_interrupted() {
                    return Attempt::Open(spent + began.elapsed());
                }
                report.seconds = (spent + began.elapsed()).as_micros() as f64 / 1e6;
                if let Some((journal, key)) = journal.filter(|_| !self.job.supervision.is_interrupted()) {
                    journal.enter(key, &report);
                }
                report
            }
        };
        let has_finding = || !Finding::all(&report).is_empty();
        if self.job.pictures == Pictures::All || (self.job.pictures == Pictures::OfFindings && has_finding()) {
            self.draw(entry, index, &mut report, spent + began.elapsed());
        }
        Attempt::Done(report)
    }

    /// The result of a caller also depends on the times of its children.
    fn journal_key(&self, synopsis: &Synopsis) -> Option<String> {
        let (_, own) = synopsis.digests.as_ref()?;
        if self.call_times.is_empty() {
            return Some(own.clone());
        }
        Some(digest([own.as_str(), &serde_json::json!(self.call_times).to_string()]))
    }

    /// The report, and whether a larger share might change it.
    fn decide(
        &mut self,
        entry: &Entry,
        index: usize,
        synopsis: &Synopsis,
        spent: Duration,
    ) -> (Box<ModelReport>, bool) {
        let reply = if self.job.supervision.is_interrupted() {
            Reply::Stopped(Limit::Interrupted)
        } else {
            self.ask_about(entry, Request::Decide(index, self.call_times.clone()), spent)
        };
        match reply {
            Reply::Decided(report, ran_out) => (report, ran_out),
            Reply::Stopped(limit) => {
                let mut report = synopsis.blank_report();
                stopped::abandon(&mut report, &self.share.budget(self.job.supervision), limit);
                if !report.checks.is_empty() {
                    report.settle_status(self.job.options.strict);
                }
                (report, true)
            }
            reply => (ModelReport::failed(&entry.name, *self.why_unread(entry, reply)).into(), false),
        }
    }

    /// It has what is left of the model's time, and at least the margin for winding up.
    fn draw(&mut self, entry: &Entry, index: usize, report: &mut Box<ModelReport>, spent: Duration) {
        let spent = spent.min(self.share.timeout.unwrap_or(spent));
        // A worker that was ended would have to read the file again, past the limit.
        let reply = self.is_loaded.then(|| self.ask_about(entry, Request::Draw(index, report.clone()), spent));
        report.picture = Some(match reply {
            Some(Reply::Drawn(picture)) => picture,
            _ => Picture::omitted("a limit ran out first").into(),
        });
    }

    fn why_unread(&self, entry: &Entry, reply: Reply) -> Box<Diagnostic> {
        match reply {
            Reply::Failed(error) => error,
            Reply::Stopped(limit) => {
                stopped::unread(&entry.name, &self.share.budget(self.job.supervision), limit).into()
            }
            _ => unreachable!("the reply answers another request"),
        }
    }

    fn load(&mut self, entry: &Entry, spent: Duration) -> Reply {
        let is_wanted = self.job.journal.is_some() || self.round == Round::Inventory;
        let digests = if is_wanted { Digests::Wanted } else { Digests::Unwanted };
        let reply = self.ask(Request::Load(Box::new(entry.clone()), self.settings.cloned(), digests), spent);
        self.is_loaded = matches!(reply, Reply::Loaded(_));
        reply
    }

    /// A new worker first reads the file again.
    fn ask_about(&mut self, entry: &Entry, request: Request, spent: Duration) -> Reply {
        if !self.is_loaded
            && let failure @ (Reply::Stopped(_) | Reply::Failed(_)) = self.load(entry, spent)
        {
            return failure;
        }
        self.ask(request, spent)
    }

    fn ask(&mut self, request: Request, spent: Duration) -> Reply {
        let (share, supervision) = (Share { spent, ..self.share }, self.job.supervision);
        let backend = match self.backend.take().map_or_else(|| self.start(), Ok) {
            Ok(backend) => self.backend.insert(backend),
            Err(error) => return Reply::Failed(error),
        };
        match backend {
            Backend::Here(executor, pool) => {
                pool.install(|| executor.serve(request, share, &share.budget(supervision)))
            }
            Backend::Away(worker) => worker.ask(&request, share, supervision).unwrap_or_else(|reply| {
                (self.backend, self.is_loaded) = (None, false);
                reply
            }),
        }
    }

    /// Where no process can be started, the checkpoints still keep the limits.
    fn start(&self) -> Fallible<Backend<'a>> {
        if let Venue::Workers = self.job.venue
            && let Ok(worker) = Worker::start(self.share.threads, self.job.supervision)
        {
            return Ok(Backend::Away(worker));
        }
        Ok(Backend::Here(Executor::new(self.job), thread_pool(self.share.threads)?.into()))
    }

    fn retire_above(&mut self, bytes: u64) {
        if matches!(&self.backend, Some(Backend::Away(worker)) if worker.resident_bytes > bytes.max(FRESH_WORKER_BYTES))
        {
            (self.backend, self.is_loaded) = (None, false);
        }
    }
}
