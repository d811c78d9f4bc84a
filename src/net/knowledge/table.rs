//! The stores that a search has met, and the transfers between them. Each is worked out once.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bitvec::vec::BitVec;
use hashbrown::HashMap;

use super::closing::Closing;
use super::components::{Components, Member};
use super::liveness::{Liveness, Sources, flags};
use super::precision::{Precision, Thresholds};
use super::step::Draft;
use super::store::{Choices, Slot, Store, Transfer};
use crate::budget::{Budget, Lease};
use crate::dataflow::Obstacle;
use crate::interpreter::{Action, StepKind};
use crate::model::{ByTransition, Event, PlaceId, TransitionId};
use crate::net::interner::Interner;
use crate::net::{ByCounter, ByRule, Cause, Counter, CounterId, Guard, Rule};
use crate::symbolic::{Branch, Program, Symbol, Test, branches, some_branches};

/// What the runs that could not be confirmed have shown.
#[derive(Clone, Default)]
pub struct Lessons {
    /// To remember their outcomes would rule out such a run.
    pub tests: BTreeSet<Test>,
    /// Something was left open that a more precise search might settle.
    pub wants_more: bool,
    /// A step could not be worked out, which no precision would change.
    pub has_met_obstacle: bool,
    /// For a run that may be real: the tests that no values were found for, and what they ask in words.
    pub suspect: Option<(Vec<Test>, Vec<String>)>,
}

/// All that the transfers of a step depend on.
#[derive(PartialEq, Eq, Hash)]
struct Situation {
    /// `None` for the start.
    cause: Option<Cause>,
    fails: bool,
    store: u64,
    ready: BitVec,
    to_come: BitVec,
}

type Transfers = Result<Arc<[Arc<Transfer>]>, Obstacle>;

struct Group {
    counter: CounterId,
    liveness: Liveness,
    /// For each test, what must hold for it to have its turn.
    turns: Vec<Vec<Guard>>,
    stores: Interner<Arc<Store>>,
    transfers: Mutex<HashMap<Situation, Transfers>>,
}

pub struct Knowledge<'m> {
    pub program: &'m Program<'m>,
    precision: &'m Precision,
    components: Components,
    groups: Vec<Group>,
    /// The counter of each operation's running instances.
    running: ByTransition<Option<CounterId>>,
    /// The counter of the first probe.
    probes: CounterId,
    thresholds: Option<Thresholds>,
    repeats: ByTransition<bool>,
    stores: AtomicUsize,
    is_exact: AtomicBool,
    keeps_clocks_apart: AtomicBool,
    lessons: Mutex<Lessons>,
    budget: &'m Budget,
    lease: Lease<'m>,
}

impl<'m> Knowledge<'m> {
    /// Adds its counters, and makes the rules that have to do with values compute them.
    pub fn install(
        program: &'m Program<'m>,
        precision: &'m Precision,
        running: &ByTransition<Option<CounterId>>,
        (counters, rules): (&mut ByCounter<Counter>, &mut ByRule<Rule>),
        budget: &'m Budget,
    ) -> Self {
        let (model, components, mut sources) = (program.model, Components::of(program), Sources::of(program));
        let begins = |rule: &&Rule| rule.action().is_some_and(|action| action.kind != StepKind::End);
        let beginnings: ByTransition<&Rule> = rules.iter().filter(begins).collect();
        let turn = |&test: &Test| match (program.transition_of(test), test) {
            (None, Test::Probe(index)) => {
                model.probes[index].variables.iter().map(|variable| Guard::at_least(variable.place.into(), 1)).collect()
            }
            (id, _) => id.map(|id| beginnings[id].guards.clone()).unwrap_or_default(),
        };
        let mut groups = Vec::new();
        for (index, component) in components.all.iter().enumerate() {
            groups.push(Group {
                counter: counters.push(Counter::Knowledge(index)),
                liveness: Liveness::of(program, &mut sources, component),
                turns: component.tests.iter().map(turn).collect(),
                stores: Interner::new(Arc::default()),
                transfers: Mutex::default(),
            });
        }
        let probes = counters.next_idx();
        counters.extend((0..model.probes.len()).map(Counter::Probe));
        let knowledge = Self {
            program,
            precision,
            components,
            groups,
            running: running.clone(),
            probes,
            thresholds: precision.depth.map(|depth| Thresholds::new(program, depth)),
            repeats: model.repeating(),
            stores: 0.into(),
            is_exact: true.into(),
            keeps_clocks_apart: true.into(),
            lessons: Mutex::default(),
            budget,
            lease: budget.empty_lease(),
        };
        knowledge.attach(counters.len(), rules);
        knowledge
    }

    /// A rule has to do with a component if it moves its tokens, or can give one of its tests a turn.
    fn attach(&self, counters: usize, rules: &mut ByRule<Rule>) {
        let mut watchers = ByCounter::from_vec(vec![BTreeSet::new(); counters]);
        let mut reads = Vec::new();
        for (index, group) in self.groups.iter().enumerate() {
            let mut own: BTreeSet<CounterId> = group.turns.iter().flatten().map(|guard| guard.counter).collect();
            own.iter().for_each(|&counter| _ = watchers[counter].insert(index));
            let (places, transitions) = group.liveness.inputs();
            own.extend(places.map(CounterId::from).chain(transitions.filter_map(|id| self.running[id])));
            reads.push(Arc::<[CounterId]>::from_iter(own));
        }
        for rule in rules {
            crate::budget::checkpoint();
            let mut groups: BTreeSet<usize> = rule.changed().flat_map(|counter| &watchers[counter]).copied().collect();
            groups.extend(rule.action().into_iter().flat_map(|action| self.moved_by(action)));
            let Some(&first) = groups.first() else { continue };
            let computed = rule.computed.get_or_insert_default();
            computed.writes.extend(groups.iter().flat_map(|&group| self.counters_of(group)));
            computed.reads = match groups.len() {
                1 => Arc::clone(&reads[first]),
                _ => {
                    BTreeSet::from_iter(groups.iter().flat_map(|&group| &*reads[group]).copied()).into_iter().collect()
                }
            };
        }
    }

    fn moved_by(&self, Action { transition: id, kind }: Action) -> impl Iterator<Item = usize> {
        let moved = self.program.model.transitions[id].touches().iter().filter(move |touch| {
            (kind != StepKind::End && touch.takes > 0) || (kind != StepKind::Start && touch.fills())
        });
        moved.filter_map(|touch| self.components.of_place(touch.place)).chain(self.home(id))
    }

    fn home(&self, id: TransitionId) -> Option<usize> {
        self.components.group(Member::Owner(Test::Transition(id)))
    }

    pub(super) fn counters_of(&self, group: usize) -> impl Iterator<Item = CounterId> {
        let probe = |test: &Test| if let Test::Probe(index) = *test { Some(self.probes + index) } else { None };
        std::iter::once(self.groups[group].counter).chain(self.components.all[group].tests.iter().filter_map(probe))
    }

    /// Those that a change of the place's token computes. None, if no test can see it.
    pub fn counters_for(&self, place: PlaceId) -> Vec<CounterId> {
        self.components.of_place(place).into_iter().flat_map(|group| self.counters_of(group)).collect()
    }

    pub(super) fn group_of(&self, member: Member) -> Option<usize> {
        self.components.group(member)
    }

    pub(super) fn groups(&self) -> std::ops::Range<usize> {
        0..self.groups.len()
    }

    pub(super) fn counter(&self, group: usize) -> CounterId {
        self.groups[group].counter
    }

    pub(super) fn store(&self, group: usize, name: u64) -> Arc<Store> {
        self.groups[group].stores.get(name as u32)
    }

    pub fn names_used(&self, group: usize) -> u64 {
        self.groups[group].stores.last_id().into()
    }

    /// For a transition that has its tokens and room: whether values let it go, now or after the environment changes some.
    pub fn accepts(&self, id: TransitionId, after_changes: bool, counters: &[u64]) -> bool {
        let Some(group) = self.home(id).filter(|_| self.program.is_tested(id)) else { return true };
        let verdicts = &self.store(group, counters[self.counter(group)]).verdicts;
        verdicts.enabled.iter().any(|(own, _)| *own == id) || (after_changes && verdicts.hopeful.contains(&id))
    }

    /// Whether every state so far holds just the values that real runs bring there.
    pub fn is_exact(&self) -> bool {
        self.is_exact.load(Relaxed)
    }

    /// False once two runs of a timed operation have kept different values. Their clocks do not know whose they are.
    pub fn keeps_clocks_apart(&self) -> bool {
        self.keeps_clocks_apart.load(Relaxed)
    }

    pub(super) fn samples(&self) -> bool {
        self.precision.samples
    }

    pub fn is_full(&self) -> bool {
        self.precision.max_stores.is_some_and(|most| self.stores.load(Relaxed) > most)
    }

    pub fn lessons(&self) -> MutexGuard<'_, Lessons> {
        self.lessons.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn remembers(&self, test: Option<Test>) -> bool {
        self.precision.remembers(test)
    }

    /// `after` gives the counts that the step leads to.
    pub(super) fn transfers(
        &self,
        index: usize,
        (cause, fails): (Option<Cause>, bool),
        store: u64,
        after: &dyn Fn(CounterId) -> u64,
    ) -> Transfers {
        let group = &self.groups[index];
        let has_turn = |guards: &Vec<Guard>| guards.iter().all(|guard| guard.admits(after(guard.counter)));
        let is_running = |id: TransitionId| self.running[id].is_some_and(|counter| after(counter) > 0);
        let to_come = group.liveness.to_come(|place| after(place.into()) > 0, is_running);
        let situation = Situation { cause, fails, store, ready: flags(&group.turns, has_turn), to_come };
        let known = || group.transfers.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(transfers) = known().get(&situation) {
            return transfers.clone();
        }
        let transfers = self.budget.optional(|| self.work_out(index, &situation)).map_err(Obstacle::Stopped)?;
        if transfers.as_ref().is_err_and(|obstacle| !matches!(obstacle, Obstacle::TooManyConstraints(_))) {
            self.lessons().has_met_obstacle = true;
        }
        self.lease.charge(256 + situation.ready.len() as u64 / 4);
        known().entry(situation).or_insert(transfers).clone()
    }

    fn work_out(&self, group: usize, Situation { cause, fails, store, ready, to_come }: &Situation) -> Transfers {
        let (model, tests) = (self.program.model, &self.components.all[group].tests);
        let (span, repeats) = match cause {
            Some(Cause::Step(action)) => (&model.transitions[action.transition].span, self.repeats[action.transition]),
            _ => (&model.span, cause.is_some()),
        };
        if self.is_full() {
            return Err(Obstacle::TooManyConstraints(span.clone()));
        }
        let is_tracked = |(is_to_come, &test): (bool, &Test)| is_to_come && self.remembers(Some(test));
        let closing = Closing {
            program: self.program,
            liveness: &self.groups[group].liveness,
            precision: self.precision,
            thresholds: self.thresholds.as_ref().filter(|_| repeats),
            before: &self.store(group, *store),
            to_come,
            tracked_to_come: &to_come.iter().by_vals().zip(tests).map(is_tracked).collect(),
        };
        let (before, hides_counters) = (closing.before, self.thresholds.is_some());
        let (given, next) =
            (Vec::from_iter(before.atoms().cloned()), Symbol { group: group as u32, index: before.symbols });
        let work = |branch: &mut Branch| {
            branch.orders_numbers = hides_counters;
            let (components, slots, choices) = (&self.components, before.slots.clone(), Choices::default());
            let mut draft = Draft { branch, components, group, hides_counters, slots, choices, heirs: Vec::new() };
            match *cause {
                None => draft.begin()?,
                Some(Cause::Step(action)) if !draft.take(before, action, *fails)? => return Ok(None),
                Some(Cause::Event(Event::Change(place))) => draft.change(place),
                Some(_) => {}
            }
            closing.tidy(&mut draft.slots);
            let settled = draft.branch.start_afresh();
            let verdicts = draft.settle(ready.iter_ones().map(|index| tests[index]))?;
            Ok(Some(closing.close(draft, settled, &verdicts)))
        };
        let split = if self.samples() { some_branches } else { branches };
        Ok(split(self.program, &given, next, span, work)?
            .into_iter()
            .flatten()
            .map(|(store, transfer, is_exact)| self.enter(store, transfer, is_exact))
            .collect())
    }

    fn enter(&self, store: Store, transfer: Transfer, is_exact: bool) -> Arc<Transfer> {
        let mixes_clocks = store.slots.iter().any(|(slot, tokens)| {
            let &Slot::Instances(id) = slot else { return false };
            let mut instances = tokens.chunks(self.program.dataflow.kept(id).len());
            self.program.model.duration(id) != Default::default() && instances.any(|own| !tokens.starts_with(own))
        });
        self.keeps_clocks_apart.fetch_and(!mixes_clocks, Relaxed);
        self.is_exact.fetch_and(is_exact && !mixes_clocks, Relaxed);
        let bytes = store.bytes();
        let (name, is_new) = self.groups[transfer.group].stores.intern(Arc::new(store));
        self.stores.fetch_add(is_new.into(), Relaxed);
        self.lease.charge((transfer.bytes() + if is_new { bytes } else { 0 }) as u64);
        Arc::new(Transfer { store: name.into(), ..transfer })
    }
}
