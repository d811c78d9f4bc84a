//! The threads and the memory that a run may use, and each model's share of them.

use std::num::NonZero;
use std::time::Duration;

use rayon::{ThreadPool, ThreadPoolBuilder};
use serde::{Deserialize, Serialize};
use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::budget::{Budget, Lease, Supervision};
use crate::diagnostic::{Diagnostic, Fallible};
use crate::model::Model;
use crate::options::Options;
use crate::search::Tuning;

/// XPath's parser and evaluator recurse. Only the part of a stack that is used takes memory.
const STACK: usize = 64 << 20;
/// The program itself and the allocator's reserves, and each thread's buffers.
const PROCESS_OVERHEAD: u64 = 18 << 20;
const THREAD_OVERHEAD: u64 = 1 << 20;
/// Bytes that a model takes, in all its forms, for each place, transition and arc.
const BYTES_PER_PART: u64 = 600;
/// What a model may use while it runs beside others.
const TRIAL_TIME: Duration = Duration::from_secs(1);
const MIN_TRIAL_BYTES: u64 = 48 << 20;

pub fn thread_pool(threads: usize) -> Fallible<ThreadPool> {
    let pool = ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK).build();
    Ok(pool.map_err(|error| Diagnostic::error("usage", format!("cannot start {threads} threads: {error}")))?)
}

/// What one model may use.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Share {
    pub threads: usize,
    pub timeout: Option<Duration>,
    /// The part of the timeout that reading and an earlier trial have used.
    pub spent: Duration,
    pub max_states: Option<u64>,
    pub max_bytes: u64,
}

impl Share {
    /// For a model that has the machine to itself.
    pub fn whole(options: &Options) -> Self {
        let cores = || std::thread::available_parallelism().map_or(1, NonZero::get);
        Self {
            threads: options.threads.filter(|&threads| threads > 0).unwrap_or_else(cores),
            timeout: options.timeout,
            spent: Duration::ZERO,
            max_states: options.max_states,
            max_bytes: options.max_memory.unwrap_or_else(most_of_the_memory),
        }
    }

    /// How many models can be tried side by side.
    pub fn lanes(self) -> usize {
        (self.threads as u64).min(self.max_bytes / MIN_TRIAL_BYTES).max(1) as usize
    }

    /// For one of those. It leaves most of the time for a second run with the whole machine.
    pub fn trial(self) -> Self {
        let small = Tuning::sequential().small;
        Self {
            threads: 1,
            timeout: Some(self.timeout.map_or(TRIAL_TIME, |timeout| TRIAL_TIME.min(timeout / 4))),
            max_states: Some(self.max_states.map_or(small, |max| max.min(small))),
            max_bytes: self.max_bytes / self.lanes() as u64,
            ..self
        }
    }

    pub fn tuning(self) -> Tuning {
        Tuning { parallel: self.threads > 1, ..Tuning::sequential() }
    }

    pub fn budget(self, supervision: &Supervision) -> Budget {
        Budget::new(self.timeout, self.max_states, self.max_bytes, supervision.clone()).after(self.spent)
    }

    /// Counts the memory that is gone before a search begins.
    pub fn reserve<'b>(self, model: &Model, budget: &'b Budget) -> Lease<'b> {
        let arcs: usize = model.transitions.iter().map(|transition| transition.arcs().len()).sum();
        let parts = (model.places.len() + model.transitions.len() + arcs) as u64;
        let lease = budget.empty_lease();
        lease.charge(PROCESS_OVERHEAD + THREAD_OVERHEAD * self.threads as u64 + BYTES_PER_PART * parts);
        lease
    }
}

/// Slurm and systemd put their limit on the process's own cgroup, not on the root.
fn most_of_the_memory() -> u64 {
    let mut system = System::new();
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let own_cgroup = sysinfo::get_current_pid().ok().and_then(|pid| {
        let own = ProcessesToUpdate::Some(&[pid]);
        system.refresh_processes_specifics(own, false, ProcessRefreshKind::nothing().without_tasks());
        system.process(pid)?.cgroup_limits()
    });
    let cgroups = own_cgroup.into_iter().chain(system.cgroup_limits()).map(|limits| limits.total_memory);
    cgroups.chain([system.total_memory()]).filter(|&bytes| bytes > 0).min().map_or(u64::MAX, |bytes| bytes / 5 * 4)
}
