//! Measures the process from a thread of its own, and ends it if work overdraws its budget and does
//! not stop. This needs no help from the work, so it also covers other people's parsers and solvers.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use super::{Budget, Limit, Margin};

/// Memory is not filled faster than this, so the watchdog sleeps longer the more is free.
const BYTES_PER_SECOND: f64 = 8e9;
const MIN_SLEEP: Duration = Duration::from_millis(1);
const MAX_SLEEP: Duration = Duration::from_millis(20);

pub struct Watchdog {
    watched: Arc<Mutex<Option<Budget>>>,
}

impl Watchdog {
    /// `judge` is called after each look at the work, with the limit for which it must end the process, if any.
    pub fn start(judge: impl Fn(Option<Limit>) + Send + 'static) -> Self {
        let watched = Arc::new(Mutex::new(None::<Budget>));
        let shared = Arc::clone(&watched);
        thread::spawn(move || {
            let mut free_bytes = 0;
            loop {
                // The lock is held to the end, so that work which has just finished cannot write as well.
                if let Some(budget) = &*shared.lock().unwrap_or_else(PoisonError::into_inner) {
                    budget.supervision.resident_bytes.store(resident_bytes(), Relaxed);
                    judge(budget.overdraft(Margin::Last));
                    free_bytes = budget.free_bytes();
                }
                let sleep = Duration::from_secs_f64(free_bytes as f64 / BYTES_PER_SECOND);
                thread::sleep(sleep.clamp(MIN_SLEEP, MAX_SLEEP));
            }
        });
        Self { watched }
    }

    pub fn watch<T>(&self, budget: &Budget, work: impl FnOnce() -> T) -> T {
        let set = |budget| *self.watched.lock().unwrap_or_else(PoisonError::into_inner) = budget;
        set(Some(budget.clone()));
        let result = work();
        set(None);
        result
    }
}

/// Zero where the system does not tell.
pub fn resident_bytes() -> u64 {
    memory_stats::memory_stats().map_or(0, |usage| usage.physical_mem as u64)
}
