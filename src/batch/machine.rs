//! The threads and the memory that a run may use.

use std::num::NonZero;

use rayon::{ThreadPool, ThreadPoolBuilder};
use sysinfo::{MemoryRefreshKind, System};

use super::job::Share;
use crate::diagnostic::{Diagnostic, Fallible};
use crate::options::Options;
use crate::search::Tuning;

/// XPath's parser and evaluator recurse. Only the part of a stack that is used takes memory.
const STACK: usize = 256 << 20;
/// The program itself and the allocator's reserves, and each thread's buffers.
const PROCESS_OVERHEAD: u64 = 18 << 20;
const THREAD_OVERHEAD: u64 = 1 << 20;

pub struct Machine {
    pool: ThreadPool,
    pub threads: usize,
    memory: u64,
}

impl Machine {
    pub fn new(options: &Options) -> Fallible<Self> {
        let threads = options
            .threads
            .filter(|&threads| threads > 0)
            .unwrap_or_else(|| std::thread::available_parallelism().map_or(1, NonZero::get));
        let pool = ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK).build();
        let pool =
            pool.map_err(|error| Diagnostic::error("usage", format!("cannot start {threads} threads: {error}")))?;
        Ok(Self { pool, threads, memory: options.max_memory.unwrap_or_else(most_of_the_memory) })
    }

    pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.pool.install(work)
    }

    /// For one model that has it to itself.
    pub fn whole(&self, options: &Options) -> Share {
        Share {
            tuning: Tuning::new(self.threads > 1),
            timeout: options.timeout,
            max_states: options.max_states,
            max_bytes: self.memory,
            overhead: PROCESS_OVERHEAD + THREAD_OVERHEAD * self.threads as u64,
            is_trial: false,
        }
    }
}

fn most_of_the_memory() -> u64 {
    let mut system = System::new();
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    match system.total_memory() {
        0 => u64::MAX,
        total => system.cgroup_limits().map_or(total, |limits| limits.total_memory.min(total)) / 5 * 4,
    }
}
