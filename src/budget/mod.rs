//! The limits on one model's time, states and memory, and three ways to keep them: a search asks its
//! budget, other work passes [checkpoints](checkpoint), and a [`Watchdog`] ends what does neither.

mod checkpoint;
mod watchdog;

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use crossbeam::channel::Sender;
use serde::{Deserialize, Serialize};

pub use self::checkpoint::checkpoint;
pub use self::watchdog::{Watchdog, resident_bytes};

const BETWEEN_REPORTS: Duration = Duration::from_millis(100);
/// How long after a timeout or a signal the traces may still be built.
const WIND_UP_TIME: Duration = Duration::from_millis(400);
/// Traces take longer after a long search, so that ends early by this part of the timeout.
const WIND_UP_PART: u32 = 20;
/// How long after that the checkpoints have to stop the work.
const UNWINDING_TIME: Duration = Duration::from_millis(200);

/// A process needs this much to read a small model at all, so a lower limit binds only the search.
const MIN_PROCESS_BYTES: u64 = 48 << 20;

/// How far past its budget work may go.
#[derive(Clone, Copy)]
enum Margin {
    None,
    Optional,
    WindUp,
    Last,
}

/// Why a search ended early.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Limit {
    Time,
    States,
    Memory,
    /// A successor does not fit in the bits of a state.
    Width,
    /// A run would last longer than a time can say.
    Duration,
    /// A formula has more atoms or temporal operators than a search can follow.
    Formula,
    /// A step cannot be worked out, and the search cannot go round it.
    Obstacle,
    /// It could not be worked out which symbolic values a loop lets out.
    Values,
    Interrupted,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Progress {
    Search { states: u64, bytes: u64 },
    Batch { done: usize, files: usize },
}

/// How a caller follows a run, and ends it.
#[derive(Clone, Debug, Default)]
pub struct Supervision {
    pub progress: Option<Sender<Progress>>,
    pub interrupted: Arc<AtomicBool>,
    /// When the interruption was first noticed.
    pub interrupted_at: Arc<OnceLock<Instant>>,
    /// What a watchdog has measured, or zero.
    pub resident_bytes: Arc<AtomicU64>,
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

/// Its clones draw on the same time and memory.
#[derive(Clone)]
pub struct Budget {
    pub timeout: Option<Duration>,
    pub max_states: Option<u64>,
    pub max_bytes: u64,
    began: Instant,
    /// How long before the timeout a search ends.
    reserve: Duration,
    memory: Arc<Memory>,
    ran_out: Arc<AtomicBool>,
    supervision: Supervision,
    last_report: Arc<Mutex<Instant>>,
}

impl Budget {
    pub fn new(timeout: Option<Duration>, max_states: Option<u64>, max_bytes: u64, supervision: Supervision) -> Self {
        let began = Instant::now();

        Self {
            timeout,
            max_states,
            max_bytes,
            began,
            reserve: timeout.map_or(Duration::ZERO, |timeout| (timeout / WIND_UP_PART).saturating_sub(WIND_UP_TIME)),
            memory: Arc::default(),
            ran_out: Arc::default(),
            supervision,
            last_report: Arc::new(Mutex::new(began)),
        }
    }

    pub fn unlimited() -> Self {
        Self::new(None, None, u64::MAX, Supervision::default())
    }

    /// The same, with some of its time used up.
    pub fn after(self, spent: Duration) -> Self {
        Self { began: self.began.checked_sub(spent).unwrap_or(self.began), ..self }
    }

    /// The same, with only one in `parts` of the time that is left. It still names the whole timeout.
    pub fn fraction(&self, parts: u32) -> Self {
        let left = self.timeout.map_or(Duration::ZERO, |_| self.time_left());
        self.clone().after(left - left / parts)
    }

    /// For an attempt that may take at most `time`. It draws on the same memory.
    pub fn part(&self, time: Duration) -> Self {
        let timeout = Some(time.min(self.time_left()));
        Self {
            memory: Arc::clone(&self.memory),
            reserve: Duration::ZERO,
            ..Self::new(timeout, self.max_states, self.max_bytes, self.supervision.clone())
        }
    }

    pub fn time_left(&self) -> Duration {
        self.timeout.map_or(Duration::MAX, |timeout| timeout.saturating_sub(self.elapsed() + self.reserve))
    }

    pub fn elapsed(&self) -> Duration {
        self.began.elapsed()
    }

    pub fn peak_bytes(&self) -> u64 {
        self.memory.peak_bytes.load(Relaxed)
    }

    pub fn free_bytes(&self) -> u64 {
        let measured = self.max_resident_bytes().saturating_sub(self.supervision.resident_bytes.load(Relaxed));
        self.max_bytes.saturating_sub(self.memory.bytes.load(Relaxed)).min(measured)
    }

    pub fn max_resident_bytes(&self) -> u64 {
        self.max_bytes.max(MIN_PROCESS_BYTES)
    }

    pub fn check(&self) -> Result<(), Limit> {
        self.overdraft(Margin::None).map_or(Ok(()), |limit| self.refuse(limit))
    }

    /// For work that has its memory already.
    pub fn check_time(&self) -> Result<(), Limit> {
        self.overdraft(Margin::None).filter(|&limit| limit != Limit::Memory).map_or(Ok(()), |limit| self.refuse(limit))
    }

    /// The limit that is passed by more than the margin.
    fn overdraft(&self, margin: Margin) -> Option<Limit> {
        let resident = self.supervision.resident_bytes.load(Relaxed);
        // What is counted includes room for tables to grow, which only a search needs.
        let is_full = matches!(margin, Margin::None) && self.memory.bytes.load(Relaxed) > self.max_bytes;
        let (early, late, bytes) = match margin {
            Margin::None => (self.reserve, Duration::ZERO, resident),
            Margin::Optional => (self.reserve, Duration::ZERO, resident / 100 * 99),
            Margin::WindUp => (Duration::ZERO, WIND_UP_TIME, resident / 100 * 97),
            Margin::Last => (Duration::ZERO, WIND_UP_TIME + UNWINDING_TIME, resident / 100 * 95),
        };
        let interrupted_at = || self.supervision.interrupted_at.get_or_init(Instant::now);
        if self.supervision.is_interrupted() && interrupted_at().elapsed() >= late {
            Some(Limit::Interrupted)
        } else if self.timeout.is_some_and(|timeout| self.elapsed() + early >= timeout.saturating_add(late)) {
            Some(Limit::Time)
        } else {
            (is_full || bytes > self.max_resident_bytes()).then_some(Limit::Memory)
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
