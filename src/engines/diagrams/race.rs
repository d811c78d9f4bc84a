//! Saturates under several orders of the variables at once, until one has all the states.
//!
//! A good order can be a thousand times as fast as a bad one, and only trying tells which it is. Those that have found the most
//! states get the most time, and new ones join as time goes by.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use crate::budget::{Budget, Limit};
use crate::diagram::{Event, FIXED_ORDERS, Forest, Rehearsal, Set, order};
use crate::space::Explorer;

const FIRST_HEAT: Duration = Duration::from_millis(3);
const BEFORE_REHEARSAL: Duration = Duration::from_millis(120);
const FIRST_REHEARSAL: Duration = Duration::from_millis(60);
/// It may outlast the turn, since work on an order is lost if it is stopped.
const TIME_TO_ORDER: Duration = Duration::from_millis(100);
/// After the fixed orders, the nth joins once all have run for n² times this.
const JOINING_PACE: Duration = Duration::from_millis(1);
/// With more threads than this, few forests are large at once, and the budget itself guards their sum.
const MEMORY_SHARES: usize = 4;
/// So many orders may run out of memory before it gives up.
const MAX_DROPOUTS: usize = 8;

pub struct Race<'a> {
    events: Vec<Event>,
    starts: Vec<Vec<u64>>,
    explorer: Explorer<'a>,
    max_bytes: u64,
    field: Mutex<Field<'a>>,
    is_over: Arc<AtomicBool>,
}

#[derive(Default)]
struct Field<'a> {
    /// Those that no thread has at present.
    waiting: Vec<Runner<'a>>,
    /// Likewise, and only if the net has many tokens.
    rehearsal: Option<Rehearsal>,
    rehearsed: Duration,
    entered: usize,
    favoured_since: Duration,
    dropouts: usize,
    spent: Duration,
    progress: f64,
    result: Option<Result<(Forest<'a>, Set), Limit>>,
}

enum Entry {
    Numbered(usize),
    /// With the time that all had spent when it was entered.
    Favourite {
        order: Vec<usize>,
        since: Duration,
    },
}

struct Runner<'a> {
    entry: Entry,
    forest: Option<Forest<'a>>,
    spent: Duration,
    progress: f64,
}

impl Runner<'_> {
    fn new(entry: Entry) -> Self {
        Self { entry, forest: None, spent: Duration::ZERO, progress: 0.0 }
    }
}

impl<'a> Race<'a> {
    pub fn new(events: &[Event], starts: &[Vec<u64>], explorer: Explorer<'a>, max_bytes: u64) -> Self {
        let (events, starts) = (events.to_vec(), starts.to_vec());
        let field = Mutex::new(Field { rehearsal: Rehearsal::new(&starts[0]), ..Field::default() });
        Self { events, starts, explorer, max_bytes, field, is_over: Arc::default() }
    }

    /// For tests: the order with this number wins, however long it takes.
    #[cfg(feature = "internals")]
    pub fn fix(&mut self, order: usize, collects_eagerly: bool) {
        let mut forest = self.new_forest(&Entry::Numbered(order));
        if collects_eagerly {
            forest.collect_eagerly();
        }
        let states = self.saturate(&mut forest);
        self.field().result = Some(states.map(|states| (forest, states)));
    }

    /// Enters an order that is known to be good. It gets half of the heats from now on, until there is a newer one.
    pub fn favour(&self, order: Vec<usize>) {
        let mut field = self.field();
        let since = field.spent;
        field.waiting.push(Runner::new(Entry::Favourite { order, since }));
        field.favoured_since = since;
    }

    /// About how many states it has found.
    pub fn progress(&self) -> f64 {
        self.field().progress
    }

    /// After [`Limit::Time`] it can go on.
    pub fn run(&mut self, turn: &Budget) -> Result<(Forest<'a>, Set), Limit> {
        let run_heats = |_| {
            while turn.check_time().is_ok() && !self.is_over.load(Relaxed) {
                self.rehearse_if_due(turn);
                let Some((runner, max_bytes)) = self.next_runner() else { return };
                self.run_heat(runner, max_bytes, turn);
            }
        };
        match self.explorer.threads() {
            1 => run_heats(0),
            threads => (0..threads).into_par_iter().with_max_len(1).for_each(run_heats),
        }
        let mut field = self.field();
        // What is held between turns must not be what another engine lacks.
        if turn.free_bytes() < turn.max_bytes / 4 {
            field.waiting.iter_mut().for_each(|runner| runner.forest = None);
        }
        let (mut forest, states) = field.result.take().unwrap_or_else(|| turn.check_time().and(Err(Limit::Time)))?;
        field.waiting.clear();
        forest.is_overtaken = Arc::default();
        Ok((forest, states))
    }

    fn field(&self) -> MutexGuard<'_, Field<'a>> {
        self.field.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// With the memory that it may take.
    fn next_runner(&self) -> Option<(Runner<'a>, u64)> {
        let mut field = self.field();
        if field.result.is_some() {
            return None;
        }
        field.waiting.sort_by(|a, b| b.progress.total_cmp(&a.progress));
        let claim = |&rank: &usize| field.waiting[rank].spent.saturating_mul(rank as u32 + 1);
        let is_joining = field.entered < FIXED_ORDERS || field.spent > JOINING_PACE * field.entered.pow(2) as u32;
        let is_ahead = |runner: &Runner| match runner.entry {
            Entry::Favourite { since, .. } => {
                since == field.favoured_since && runner.spent <= (field.spent - since) / 2
            }
            Entry::Numbered(_) => false,
        };
        let favourite = field.waiting.iter().position(is_ahead);
        let runner = match favourite.or((0..field.waiting.len()).min_by_key(claim).filter(|_| !is_joining)) {
            Some(rank) => field.waiting.remove(rank),
            None => {
                field.entered += 1;
                Runner::new(Entry::Numbered(field.entered - 1))
            }
        };
        let mut room = self.max_bytes / 2;
        for waiting in &mut field.waiting {
            match room.checked_sub(waiting.forest.as_ref().map_or(0, Forest::leased_bytes)) {
                Some(left) => room = left,
                None => waiting.forest = None,
            }
        }
        Some((runner, (self.max_bytes / 2 + room) / self.explorer.threads().min(MEMORY_SHARES) as u64))
    }

    fn run_heat(&self, mut runner: Runner<'a>, max_bytes: u64, turn: &Budget) {
        let (began, ordering) = (Instant::now(), self.explorer.budget.part(TIME_TO_ORDER.max(2 * runner.spent)));
        let forest = runner.forest.take().map_or_else(|| ordering.optional(|| self.new_forest(&runner.entry)), Ok);
        let heat =
            (runner.spent / 2).max(if let Entry::Numbered(_) = runner.entry { FIRST_HEAT } else { FIRST_REHEARSAL });
        let outcome = forest.and_then(|mut forest| {
            forest.allow(turn.part(heat), max_bytes);
            match self.saturate(&mut forest) {
                Ok(states) => {
                    runner.progress = forest.size(&states);
                    Ok((forest, states))
                }
                Err(limit) => {
                    (runner.progress, runner.forest) = (runner.progress.max(forest.progress()), Some(forest));
                    Err(limit)
                }
            }
        });
        runner.spent += began.elapsed();
        let mut field = self.field();
        (field.spent, field.progress) = (field.spent + began.elapsed(), field.progress.max(runner.progress));
        match outcome {
            Err(Limit::Time) => field.waiting.push(runner),
            Err(Limit::Memory) if field.dropouts < MAX_DROPOUTS => field.dropouts += 1,
            outcome => {
                field.result.get_or_insert(outcome);
                self.is_over.store(true, Relaxed);
            }
        }
    }

    /// It gets a third of the time, once the fixed orders have had a try.
    fn rehearse_if_due(&self, turn: &Budget) {
        let (began, mut field) = (Instant::now(), self.field());
        let (is_due, time) =
            (field.spent > 2 * field.rehearsed + BEFORE_REHEARSAL, FIRST_REHEARSAL.max(field.rehearsed / 2));
        let Some(mut rehearsal) = field.rehearsal.take_if(|_| is_due) else { return };
        drop(field);
        rehearsal.improve(&self.events, &turn.part(time), &self.is_over);
        let mut field = self.field();
        field.rehearsed += began.elapsed();
        // A favourite needs time to finish, so each has twice as long as the one before.
        let order = (field.spent > 2 * field.favoured_since).then(|| rehearsal.offer()).flatten();
        field.rehearsal = Some(rehearsal);
        drop(field);
        order.into_iter().for_each(|order| self.favour(order));
    }

    fn new_forest(&self, entry: &Entry) -> Forest<'a> {
        let order = match entry {
            &Entry::Numbered(number) => order(&self.events, self.starts[0].len(), number),
            Entry::Favourite { order, .. } => order.clone(),
        };
        let mut forest = Forest::new(&self.events, order, self.explorer.budget);
        forest.is_overtaken = Arc::clone(&self.is_over);
        forest
    }

    fn saturate(&self, forest: &mut Forest) -> Result<Set, Limit> {
        let starts = forest.set_of(&self.starts)?;
        forest.reachable_from(&starts)
    }
}
