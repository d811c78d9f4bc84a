//! The limits on one model's time, states and memory.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crossbeam::channel::Sender;
use serde::{Deserialize, Serialize};

const BETWEEN_REPORTS: Duration = Duration::from_millis(100);

/// Why a search ended early.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Limit {
    Time,
    States,
    Memory,
    /// A successor does not fit in the bits of a state.
    Width,
    Interrupted,
}

#[derive(Clone, Copy, Debug)]
pub enum Progress {
    Search { states: u64, bytes: u64 },
    Batch { done: usize, files: usize },
}

/// How a caller follows a run, and ends it.
#[derive(Clone, Debug, Default)]
pub struct Supervision {
    pub progress: Option<Sender<Progress>>,
    pub interrupted: Arc<AtomicBool>,
}

impl Supervision {
    pub fn is_interrupted(&self) -> bool {
        self.interrupted.load(Relaxed)
    }

    pub fn tell(&self, news: Progress) {
        // A display that is busy or gone is no reason to wait.
        self.progress.iter().for_each(|progress| _ = progress.try_send(news));
    }
}

#[derive(Default)]
struct Memory {
    bytes: AtomicU64,
    peak_bytes: AtomicU64,
}

pub struct Budget {
    pub timeout: Option<Duration>,
    pub max_states: Option<u64>,
    pub max_bytes: u64,
    began: Instant,
    memory: Arc<Memory>,
    ran_out: AtomicBool,
    supervision: Supervision,
    last_report: Mutex<Instant>,
}

impl Budget {
    pub fn new(timeout: Option<Duration>, max_states: Option<u64>, max_bytes: u64, supervision: Supervision) -> Self {
        let began = Instant::now();

        Self {
            timeout,
            max_states,
            max_bytes,
            began,
            memory: Arc::default(),
            ran_out: AtomicBool::new(false),
            supervision,
            last_report: Mutex::new(began),
        }
    }

    pub fn unlimited() -> Self {
        Self::new(None, None, u64::MAX, Supervision::default())
    }

    /// For an attempt that may take at most `time`. It draws on the same memory.
    pub fn part(&self, time: Duration) -> Self {
        let timeout = Some(time.min(self.time_left()));
        Self {
            memory: Arc::clone(&self.memory),
            ..Self::new(timeout, self.max_states, self.max_bytes, self.supervision.clone())
        }
    }

    pub fn time_left(&self) -> Duration {
        self.timeout.map_or(Duration::MAX, |timeout| timeout.saturating_sub(self.elapsed()))
    }

    pub fn elapsed(&self) -> Duration {
        self.began.elapsed()
    }

    pub fn peak_bytes(&self) -> u64 {
        self.memory.peak_bytes.load(Relaxed)
    }

    pub fn free_bytes(&self) -> u64 {
        self.max_bytes.saturating_sub(self.memory.bytes.load(Relaxed))
    }

    pub fn check(&self) -> Result<(), Limit> {
        if self.supervision.is_interrupted() {
            self.refuse(Limit::Interrupted)
        } else if self.timeout.is_some_and(|timeout| self.elapsed() >= timeout) {
            self.refuse(Limit::Time)
        } else if self.memory.bytes.load(Relaxed) > self.max_bytes {
            self.refuse(Limit::Memory)
        } else {
            Ok(())
        }
    }

    pub fn refuse<T>(&self, limit: Limit) -> Result<T, Limit> {
        self.ran_out.store(true, Relaxed);
        Err(limit)
    }

    /// Whether a larger budget might have given another result.
    pub fn ran_out(&self) -> bool {
        self.ran_out.load(Relaxed)
    }

    pub fn report(&self, states: u64) {
        if self.supervision.progress.is_some()
            && let Ok(mut last) = self.last_report.try_lock()
            && last.elapsed() >= BETWEEN_REPORTS
        {
            *last = Instant::now();
            self.supervision.tell(Progress::Search { states, bytes: self.memory.bytes.load(Relaxed) });
        }
    }

    /// Asks for memory before it is allocated.
    pub fn lease(&self, bytes: u64) -> Result<Lease<'_>, Limit> {
        let lease = self.empty_lease();
        lease.grow(bytes).map(|()| lease)
    }

    pub fn empty_lease(&self) -> Lease<'_> {
        Lease { budget: self, bytes: AtomicU64::new(0) }
    }
}

/// Memory that counts against a budget until this is dropped.
pub struct Lease<'b> {
    budget: &'b Budget,
    bytes: AtomicU64,
}

impl Lease<'_> {
    pub fn bytes(&self) -> u64 {
        self.bytes.load(Relaxed)
    }

    /// Counts memory that is in use already. The next [`Budget::check`] notices any excess.
    pub fn charge(&self, bytes: u64) {
        self.bytes.fetch_add(bytes, Relaxed);
        let total = self.budget.memory.bytes.fetch_add(bytes, Relaxed) + bytes;
        self.budget.memory.peak_bytes.fetch_max(total, Relaxed);
    }

    pub fn grow(&self, bytes: u64) -> Result<(), Limit> {
        if bytes > self.budget.free_bytes() {
            return self.budget.refuse(Limit::Memory);
        }
        self.charge(bytes);
        Ok(())
    }

    /// Counts `bytes` in place of what was counted before.
    pub fn set(&mut self, bytes: u64) {
        let before = *self.bytes.get_mut();
        if bytes > before {
            self.charge(bytes - before);
        } else if bytes < before {
            self.budget.memory.bytes.fetch_sub(before - bytes, Relaxed);
            *self.bytes.get_mut() = bytes;
        }
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        self.set(0);
    }
}
