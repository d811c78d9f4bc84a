//! The discrete states that were met, and their steps. Those are worked out once, for all zones and all searches.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};
use rayon::prelude::*;

use super::discrete::Discrete;
use super::matrix::Update;
use super::stepper::{Label, Step, Stepper};
use crate::budget::{Budget, Lease};
use crate::explain::Subject;
use crate::net::Hop;
use crate::search::Tuning;

const COUNTERS_AT_ONCE: usize = 1 << 16;
const WORK_PER_STEP: usize = 1000;
/// At whether one transition is enabled.
const WORK_PER_LOOK: usize = 50;
/// Makes a page of the tuning about as much work as it takes to wake the other threads.
const WORK_PER_PAGE_ENTRY: usize = 64;

pub struct Edge {
    pub label: Label,
    pub update: Update,
    pub target: usize,
}

pub struct Graph<'a> {
    pub stepper: Stepper<'a>,
    pub states: Vec<Discrete>,
    /// By start of the net: how its dates are set, and its state.
    pub starts: Vec<(Update, usize)>,
    /// Whether any state has lost a step to a reduction.
    pub is_reduced: bool,
    /// Of all searches so far, in numbers read or written. Unlike time, it is the same in every run.
    pub work: u64,
    /// Beyond this, no state is expanded.
    pub max_work: u64,
    /// By state.
    edges: Vec<Option<Box<[Edge]>>>,
    /// Each state's hash and index.
    table: HashTable<(u64, usize)>,
    hasher: DefaultHashBuilder,
    lease: Lease<'a>,
}

impl<'a> Graph<'a> {
    pub fn new(subject: Subject<'a>, reduces: bool) -> Option<Self> {
        let mut graph = Self {
            stepper: Stepper::new(subject.net().timed()?, reduces),
            states: Vec::new(),
            starts: Vec::new(),
            is_reduced: false,
            work: 0,
            max_work: u64::MAX,
            edges: Vec::new(),
            table: HashTable::new(),
            hasher: DefaultHashBuilder::default(),
            lease: subject.budget().empty_lease(),
        };
        for start in &subject.net().starts {
            let (update, state) = graph.stepper.start(start)?;
            let state = graph.intern(state);
            graph.starts.push((update, state));
        }
        Some(graph)
    }

    /// Empty until the state is expanded.
    pub fn edges(&self, state: usize) -> &[Edge] {
        self.edges[state].as_deref().unwrap_or_default()
    }

    pub fn is_expanded(&self, state: usize) -> bool {
        self.edges[state].is_some()
    }

    pub fn expand(&mut self, states: &[usize], tuning: &Tuning, budget: &Budget) -> Option<()> {
        let counters = self.stepper.timed.net.counters.len();
        // In parts, so that what is not yet counted against the budget stays small.
        for part in states.chunks((COUNTERS_AT_ONCE / counters).max(1)) {
            (self.work <= self.max_work).then_some(())?;
            let is_shared = is_worth_sharing(part.len() * WORK_PER_STEP, tuning);
            let found = try_each(part, is_shared, budget, |&state| self.stepper.successors(&self.states[state]))?;
            for (&state, successors) in part.iter().zip(found) {
                self.is_reduced |= successors.are_reduced;
                let edge = |(label, update, next): Step| {
                    let looks: usize = label.rules().map(|rule| self.stepper.audience(rule)).sum();
                    self.work += (WORK_PER_STEP + 4 * counters + WORK_PER_LOOK * looks) as u64;
                    let lists = label.rules().count() * size_of::<Hop>() + size_of_val(&*update.sources);
                    self.lease.charge((size_of::<Edge>() + lists + size_of_val(&*update.started)) as u64);
                    Edge { label, update, target: self.intern(next) }
                };
                let edges = successors.steps.into_iter().map(edge).collect();
                self.edges[state] = Some(edges);
            }
        }
        Some(())
    }

    fn intern(&mut self, state: Discrete) -> usize {
        let hash = self.hasher.hash_one(&state);
        if let Some(&(_, known)) = self.table.find(hash, |entry| entry.0 == hash && self.states[entry.1] == state) {
            return known;
        }
        // The lists and the table grow by doubling.
        self.lease.charge((state.bytes() + size_of::<Discrete>() + 64) as u64);
        self.table.insert_unique(hash, (hash, self.states.len()), |entry| entry.0);
        self.states.push(state);
        self.edges.push(None);
        self.states.len() - 1
    }
}

pub fn is_worth_sharing(work: usize, tuning: &Tuning) -> bool {
    tuning.parallel && work >= (tuning.page - 1) * WORK_PER_PAGE_ENTRY
}

/// The results in order. `None` if one fails or the budget runs out.
pub fn try_each<T: Sync, R: Send>(
    items: &[T],
    on_all_threads: bool,
    budget: &Budget,
    work: impl Fn(&T) -> Option<R> + Sync,
) -> Option<Vec<R>> {
    let within_budget = |item: &T| budget.check().ok().and_then(|()| work(item));
    if on_all_threads {
        items.par_iter().map(within_budget).collect()
    } else {
        items.iter().map(within_budget).collect()
    }
}
