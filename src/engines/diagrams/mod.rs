//! Symbolic model checking with decision diagrams: builds the set of all states by saturation, and answers on sets.
//!
//! It applies to untimed nets with finitely many states that are plain, but for resets, or whose data unfolds. It decides
//! every built-in check, bounds and CTL exactly, with both verdicts. Its cost follows the structure of the net, not
//! the number of states.

mod census;
mod ctl;
mod field;
mod race;
mod runs;
mod scouts;
mod sets;
mod space;
mod system;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rayon::prelude::*;

pub use self::census::{Counts, Tally};
pub use self::race::Race;
use self::scouts::Scouts;
use self::sets::Sets;
use self::space::Space;
pub use self::system::System;
use super::board::Board;
use super::claim::{Claim, Finding};
use super::method::Technique;
use super::{Engine, Status};
use crate::budget::{Budget, Limit};
use crate::explain::Inconclusive;
use crate::space::Explorer;

const FIRST_ATTEMPT: Duration = Duration::from_millis(10);
/// The other engines need memory too.
const MEMORY_SHARES: u64 = 2;
/// Below this, more memory helps a worker more than another worker would.
const BYTES_PER_WORKER: u64 = 2 << 30;

pub struct Diagrams<'a> {
    explorer: Explorer<'a>,
    board: &'a Board<'a>,
    system: Arc<System<'a>>,
    scouts: Option<Scouts<'a>>,
    /// Until the states are known.
    pub race: Option<Race<'a>>,
    /// From then on, one for each thread.
    workers: Vec<Sets<'a>>,
    jobs: Mutex<VecDeque<Job>>,
    /// About how many it has found.
    pub min_states: f64,
}

/// An entry of the board.
struct Job {
    index: usize,
    time: Duration,
    /// The one in whose caches the work so far is.
    worker: Option<usize>,
}

impl<'a> Diagrams<'a> {
    /// `None` if it can help with no claim, or does not apply to the net.
    pub fn new(
        explorer: Explorer<'a>,
        board: &'a Board<'a>,
        system: impl FnOnce() -> Option<System<'a>>,
    ) -> Option<Self> {
        let is_supported = |claim: &Claim| claim.is_ctl() || !matches!(claim, Claim::Temporal(_));
        let wanted = board.wanted().filter(|&index| is_supported(board.claim(index)));
        let jobs = VecDeque::from_iter(wanted.map(|index| Job { index, time: FIRST_ATTEMPT, worker: None }));
        let system = if jobs.is_empty() { None } else { system() }?;
        let max_bytes = explorer.budget.max_bytes / MEMORY_SHARES;
        let scouts = Scouts::new(explorer, &system, max_bytes);
        let race = Some(Race::new(&system.events, &system.starts, explorer, max_bytes));
        Some(Self {
            explorer,
            board,
            system: system.into(),
            scouts,
            race,
            workers: Vec::new(),
            jobs: jobs.into(),
            min_states: 0.0,
        })
    }

    fn jobs(&self) -> MutexGuard<'_, VecDeque<Job>> {
        let mut jobs = self.jobs.lock().unwrap_or_else(PoisonError::into_inner);
        jobs.retain(|job| self.board.is_wanted(job.index));
        jobs
    }

    fn find_states(&mut self, turn: &Budget) -> Result<(), Limit> {
        let Some(race) = &mut self.race else { return Ok(()) };
        if let Some(scouts) = &mut self.scouts {
            let order = scouts.run(&self.system, self.board, turn);
            self.min_states = scouts.race.progress();
            order?.iter().for_each(|order| race.favour(order));
            self.scouts = None;
            // The turn ends here, as they may have settled all.
            return Err(Limit::Time);
        }
        let outcome = race.run(turn);
        self.min_states = self.min_states.max(race.progress());
        let (forest, states) = outcome?;
        self.race = None;
        let affordable = (turn.max_bytes / MEMORY_SHARES / BYTES_PER_WORKER) as usize;
        let workers = self.explorer.threads().min(self.jobs().len()).min(affordable);
        let copy = || forest.copy_of(&states, self.explorer.budget);
        let copies = (0..workers.max(1)).map(|_| copy()).collect::<Result<Vec<_>, _>>()?;
        self.workers = copies.into_iter().map(|(forest, states)| Sets::new(forest, states, &self.system)).collect();
        Ok(())
    }

    /// Each job gets a short time, then a longer one, so that a hard one holds up no other.
    fn work(&self, (worker, sets): (usize, &mut Sets), workers: usize, turn: &Budget) {
        let next = || {
            let mut jobs = self.jobs();
            let own = jobs.iter().position(|job| job.worker.is_none_or(|own| own == worker));
            jobs.remove(own.unwrap_or(0))
        };
        while let Some(job) = turn.check_time().ok().and_then(|()| next()) {
            sets.allow(turn.part(job.time), turn.max_bytes / MEMORY_SHARES / workers as u64);
            match self.decide(job.index, sets) {
                Ok(Some(finding)) => self.board.settle(job.index, finding, Technique::Diagrams.into()),
                Ok(None) => self.board.withdraw(job.index),
                Err(Inconclusive::Limit(Limit::Time)) => {
                    self.jobs().push_back(Job { time: job.time.saturating_mul(2), worker: Some(worker), ..job })
                }
                Err(_) => sets.forget(),
            }
        }
    }

    /// `None` for a lemma that is false, which needs no run to show it.
    fn decide(&self, index: usize, sets: &mut Sets) -> Result<Option<Finding>, Inconclusive> {
        let claim = self.board.claim(index);
        let Some(question) = self.board.questions.get(index) else {
            let bad_state = claim.bad_state().ok_or(Inconclusive::Unsupported)?;
            return Ok(sets.matching(&bad_state)?.is_empty().then_some(Finding::Proved));
        };
        Ok(Some(match (question.wanted_maximum(), claim) {
            (Some(terms), _) => Finding::Maximum(sets.maximum(terms)?),
            (_, Claim::Temporal(problem)) => Finding::Temporal(sets.conclude(problem)?),
            _ => {
                let space = Space::new(sets);
                let finding = question.refute(&space);
                space.stopped.get().map_or(finding, |limit| Err(limit.into()))?
            }
        }))
    }
}

impl Engine for Diagrams<'_> {
    fn resume(&mut self, slice: Duration) -> Status {
        let turn = self.explorer.budget.part(slice);
        if self.jobs().is_empty() {
            return Status::Finished;
        }
        match self.find_states(&turn) {
            Ok(()) => {}
            Err(Limit::Time) if self.race.is_some() => return Status::Unfinished,
            Err(_) => return Status::Finished,
        }
        let mut workers = std::mem::take(&mut self.workers);
        match &mut workers[..] {
            [only] => self.work((0, only), 1, &turn),
            all => {
                let count = all.len();
                all.par_iter_mut().enumerate().for_each(|worker| self.work(worker, count, &turn));
            }
        }
        self.workers = workers;
        if self.jobs().is_empty() { Status::Finished } else { Status::Unfinished }
    }
}
