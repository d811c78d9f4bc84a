//! Saturates under several orders of the variables at once, until one has all the states.
//!
//! A good order can be a thousand times as fast as a bad one, and only trying tells which it is.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::field::{Field, Runner, Task};
use crate::budget::{Budget, Limit};
use crate::diagram::{Event, Forest, Rehearsal, Set, order};
use crate::space::Explorer;

const BEFORE_REHEARSAL: Duration = Duration::from_millis(100);
const FIRST_REHEARSAL: Duration = Duration::from_millis(60);
/// It may outlast the turn, since work on an order is lost if it is stopped.
const FIRST_TIME_TO_ORDER: Duration = Duration::from_millis(400);
/// With more threads than this, few forests are large at once, and the budget itself guards their sum.
const MEMORY_SHARES: usize = 4;
/// So many runners may run out of memory before it gives up.
const MAX_DROPOUTS: usize = 16;

pub struct Race<'a> {
    events: Vec<Event>,
    starts: Vec<Vec<u64>>,
    explorer: Explorer<'a>,
    max_bytes: u64,
    shared: Mutex<Shared<'a>>,
    is_over: Arc<AtomicBool>,
}

#[derive(Default)]
struct Shared<'a> {
    field: Field<'a>,
    /// Only if the net has many tokens, and no thread has it at present.
    rehearsal: Option<Rehearsal>,
    rehearsed: Duration,
    dropouts: usize,
    result: Option<Result<(Forest<'a>, Set), Limit>>,
}

impl<'a> Race<'a> {
    pub fn new(events: &[Event], starts: &[Vec<u64>], explorer: Explorer<'a>, max_bytes: u64) -> Self {
        let (events, starts) = (events.to_vec(), starts.to_vec());
        let shared = Mutex::new(Shared { rehearsal: Rehearsal::new(&starts[0]), ..Shared::default() });
        Self { events, starts, explorer, max_bytes, shared, is_over: Arc::default() }
    }

    /// For tests: the order with this number wins, however long it takes.
    #[cfg(feature = "internals")]
    pub fn fix(
        &mut self,
        number: usize,
        is_reversed: bool,
        saturation: crate::diagram::Saturation,
        collects_eagerly: bool,
    ) {
        let order = order(&self.events, &self.starts[0], number)[usize::from(is_reversed)].variables.clone();
        let mut forest = Forest::new(&self.events, order, saturation, self.explorer.budget);
        if collects_eagerly {
            forest.collect_eagerly();
        }
        let states = self.saturate(&mut forest);
        self.finish(states.map(|states| (forest, states)));
    }

    /// Enters an order that is known to be good.
    pub fn favour(&self, order: &[usize]) {
        self.shared().field.favour(order);
    }

    /// About how many states it has found.
    pub fn progress(&self) -> f64 {
        self.shared().field.progress
    }

    /// Zero unless the net has many tokens.
    pub fn rehearsed(&self) -> Duration {
        self.shared().rehearsed
    }

    /// After [`Limit::Time`] it can go on.
    pub fn run(&mut self, turn: &Budget) -> Result<(Forest<'a>, Set), Limit> {
        let run_heats = |_| {
            while turn.check_time().is_ok() && !self.is_over.load(Relaxed) {
                self.rehearse_if_due(turn);
                let task = self.shared().field.next_task();
                match task {
                    Task::Order(number) => self.enter(number),
                    Task::Heat(runner) => self.run_heat(*runner, turn),
                }
            }
        };
        match self.explorer.threads() {
            1 => run_heats(0),
            threads => (0..threads).into_par_iter().with_max_len(1).for_each(run_heats),
        }
        let Shared { field, result, .. } = &mut *self.shared();
        // What is held between turns must not be what another engine lacks.
        if turn.free_bytes() < turn.max_bytes / 4 {
            field.waiting.iter_mut().for_each(|runner| runner.forest = None);
        }
        let (mut forest, states) = result.take().unwrap_or_else(|| turn.check_time().and(Err(Limit::Time)))?;
        field.waiting.clear();
        forest.is_overtaken = Arc::default();
        Ok((forest, states))
    }

    fn shared(&self) -> MutexGuard<'_, Shared<'a>> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn finish(&self, result: Result<(Forest<'a>, Set), Limit>) {
        self.shared().result.get_or_insert(result);
        self.is_over.store(true, Relaxed);
    }

    fn enter(&self, number: usize) {
        let (began, time) = (Instant::now(), FIRST_TIME_TO_ORDER.max(self.shared().field.spent / 2));
        let order = self.explorer.budget.part(time).optional(|| order(&self.events, &self.starts[0], number));
        self.shared().field.enter(number, order.ok(), began.elapsed());
    }

    /// Those that wait keep at most half of the memory, the best first. Returns what a heat may take.
    fn make_room(&self) -> u64 {
        let mut room = self.max_bytes / 2;
        for waiting in &mut self.shared().field.waiting {
            match room.checked_sub(waiting.forest.as_ref().map_or(0, Forest::leased_bytes)) {
                Some(left) => room = left,
                None => waiting.forest = None,
            }
        }
        (self.max_bytes / 2 + room) / self.explorer.threads().min(MEMORY_SHARES) as u64
    }

    fn run_heat(&self, mut runner: Runner<'a>, turn: &Budget) {
        let (began, (order, saturation)) = (Instant::now(), &runner.plan);
        let new_forest = || Forest::new(&self.events, order.clone(), *saturation, self.explorer.budget);
        let mut forest = runner.forest.take().unwrap_or_else(new_forest);
        forest.is_overtaken = Arc::clone(&self.is_over);
        forest.allow(turn.part(runner.next_heat()), self.make_room());
        let outcome = self.saturate(&mut forest);
        let progress = outcome.as_ref().map_or_else(|_| forest.progress(), |states| forest.size(states));
        let mut shared = self.shared();
        shared.field.note_heat(&mut runner, began.elapsed(), progress);
        match outcome {
            Err(Limit::Time) => {
                runner.forest = Some(forest);
                shared.field.waiting.push(runner);
            }
            Err(Limit::Memory) if shared.dropouts < MAX_DROPOUTS => shared.dropouts += 1,
            outcome => {
                drop(shared);
                self.finish(outcome.map(|states| (forest, states)));
            }
        }
    }

    /// It gets a third of the time, once the quick orders have had a try.
    fn rehearse_if_due(&self, turn: &Budget) {
        let (began, mut shared) = (Instant::now(), self.shared());
        let (is_due, time) =
            (shared.field.spent > 2 * shared.rehearsed + BEFORE_REHEARSAL, FIRST_REHEARSAL.max(shared.rehearsed / 2));
        let Some(mut rehearsal) = shared.rehearsal.take_if(|_| is_due) else { return };
        shared.field.waiting.iter().for_each(|runner| rehearsal.consider(&runner.plan.0));
        drop(shared);
        rehearsal.improve(&self.events, &turn.part(time), &self.is_over);
        let mut shared = self.shared();
        shared.rehearsed += began.elapsed();
        shared.field.favour_for_now(|| rehearsal.offer());
        shared.rehearsal = Some(rehearsal);
    }

    fn saturate(&self, forest: &mut Forest) -> Result<Set, Limit> {
        let starts = forest.set_of(&self.starts)?;
        forest.reachable_from(&starts)
    }
}
