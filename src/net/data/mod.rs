//! The computed part of rules, on interned values and queues. XPath runs once per distinct binding.

mod growth;
mod queue;

use std::sync::{Arc, Mutex, PoisonError};

use hashbrown::HashMap;
use smallvec::{SmallVec, smallvec};

use self::growth::Growth;
pub use self::growth::Runaway;
pub use self::queue::Ids;
use self::queue::{Forest, List};
use super::interner::Interner;
use super::{Computed, Counter, CounterId, Rule};
use crate::budget::{Budget, Lease, checkpoint};
use crate::dataflow::{MAX_CHOICES, Obstacle, Rounding, combinations};
use crate::interpreter::{Action, Interpreter, State, StepKind};
use crate::model::{ByTransition, PlaceId, Transition, TransitionId};
use crate::net::ByCounter;
use crate::options::TokenOrder;
use crate::xpath::Value;

/// Bytes of bookkeeping for each interned or remembered thing, with room for its table to double.
const OVERHEAD: u64 = 112;

/// For each outcome, the tokens that the writing arcs put on seen places. `None` if a condition fails.
type Evaluation = Option<Arc<[Ids]>>;

/// What one transition's XPath gave, by binding.
#[derive(Default)]
struct Memory {
    evaluations: HashMap<(StepKind, Ids), Evaluation>,
    hits: usize,
}

impl Memory {
    fn recall(&mut self, key: &(StepKind, Ids)) -> Option<Evaluation> {
        self.evaluations.get(key).cloned().inspect(|_| self.hits += 1)
    }

    /// A counter never has the same value twice, and remembering each would only cost time.
    fn is_worth_adding_to(&self) -> bool {
        const ON_TRUST: usize = 4096;
        self.evaluations.len() < ON_TRUST + self.hits
    }
}

pub struct Data<'m> {
    pub interpreter: Interpreter<'m>,
    pub values: Interner<Value>,
    /// The values that one running instance has kept.
    kept: Interner<List>,
    /// Each place and operation numbers its own lists, which keeps their fields narrow.
    queues: HashMap<PlaceId, Interner<List>>,
    instances: HashMap<TransitionId, Interner<List>>,
    forest: Forest<'m>,
    evaluations: ByTransition<Mutex<Memory>>,
    pub growth: Growth<'m>,
    pub rounding: Rounding,
    pub lease: Lease<'m>,
}

/// The lists that a step works on, while it does.
#[derive(Clone)]
struct Lists {
    queues: SmallVec<[(PlaceId, List); 3]>,
    instances: Ids,
}

impl Lists {
    fn queue(&mut self, place: PlaceId) -> Option<&mut List> {
        self.queues.iter_mut().find(|queue| queue.0 == place).map(|queue| &mut queue.1)
    }
}

pub fn without_repeats(mut rows: Vec<Box<[u64]>>) -> Vec<Box<[u64]>> {
    if rows.len() > 1 {
        let mut seen = hashbrown::HashSet::new();
        rows.retain(|row| seen.insert(row.clone()));
    }
    rows
}

fn distinct(mut ids: Ids) -> Ids {
    ids.sort_unstable();
    ids.dedup();
    ids
}

impl<'m> Data<'m> {
    pub fn new(interpreter: Interpreter<'m>, budget: &'m Budget) -> Self {
        let Interpreter { model, dataflow, .. } = interpreter;
        let lists = || Interner::new(List::default());
        Self {
            interpreter,
            values: Interner::new(Value::Unknown),
            kept: lists(),
            queues: model.places.indices().filter(|&id| dataflow.sees(id)).map(|id| (id, lists())).collect(),
            instances: model
                .transitions
                .indices()
                .filter(|&id| !dataflow.kept(id).is_empty())
                .map(|id| (id, lists()))
                .collect(),
            evaluations: model.transitions.iter().map(|_| Mutex::default()).collect(),
            forest: Forest::new(budget),
            growth: Growth::new(model),
            rounding: Rounding::default(),
            lease: budget.empty_lease(),
        }
    }

    fn transition(&self, action: Action) -> &'m Transition {
        &self.interpreter.model.transitions[action.transition]
    }

    fn is_any_order(&self) -> bool {
        self.interpreter.model.token_order == TokenOrder::Any
    }

    pub fn value_id(&self, value: &Value) -> (u32, bool) {
        let (id, is_new) = self.values.intern(value.clone());
        if is_new {
            self.lease.charge(value.size() as u64 + OVERHEAD);
        }
        (id, is_new)
    }

    /// The name that a `Contents` or `Instances` counter has for this list.
    pub fn name(&self, counter: Counter, ids: Ids) -> u64 {
        self.name_list(counter, List::Flat(ids))
    }

    fn name_list(&self, counter: Counter, list: List) -> u64 {
        let order =
            if let Counter::Contents(_) = counter { self.interpreter.model.token_order } else { TokenOrder::Any };
        self.lists_of(counter).map_or(0, |lists| self.intern(lists, list, order).into())
    }

    /// The name for the values that one running instance has kept.
    pub fn kept_id(&self, ids: Ids) -> u32 {
        self.intern(&self.kept, List::Flat(ids), TokenOrder::Fifo)
    }

    fn intern(&self, interner: &Interner<List>, mut list: List, order: TokenOrder) -> u32 {
        match &mut list {
            List::Flat(ids) if order == TokenOrder::Any => ids.sort_unstable(),
            _ => list = self.forest.canonical(list),
        }
        let bytes = OVERHEAD + if let List::Flat(ids) = &list { 5 * ids.len() as u64 } else { 0 };
        let (id, is_new) = interner.intern(list);
        if is_new {
            self.lease.charge(bytes);
        }
        id
    }

    pub fn kept_ids(&self, kept: u32) -> Ids {
        self.forest.items(self.kept.get(kept))
    }

    pub fn lists_of(&self, counter: Counter) -> Option<&Interner<List>> {
        match counter {
            Counter::Contents(place) => self.queues.get(&place),
            Counter::Instances(transition) => self.instances.get(&transition),
            _ => None,
        }
    }

    /// What a `Contents` or `Instances` counter names.
    pub fn list(&self, counter: Counter, id: u64) -> Ids {
        self.lists_of(counter).map(|lists| self.forest.items(lists.get(id as u32))).unwrap_or_default()
    }

    pub fn encode(&self, state: &State, counter: Counter) -> Option<u64> {
        checkpoint();
        Some(match counter {
            Counter::Quiescence | Counter::Clocks | Counter::Knowledge(_) => return None,
            Counter::Probe(index) => self.interpreter.passes(state, index).into(),
            Counter::Triggered(id) => state.pending.triggered.contains(&id).into(),
            Counter::Buffered(id) => {
                state.pending.buffered.get(self.interpreter.model.buffered_signal(id)?).copied().unwrap_or(0)
            }
            Counter::Tokens(place) => state.places[place].len(),
            Counter::Running(id) => state.instances(id).len() as u64,
            Counter::Occupancy(place) => self.interpreter.occupancy(state, place),
            Counter::Contents(place) => {
                let ids = state.places[place].iter().map(|value| self.value_id(value).0).collect();
                self.name(counter, ids)
            }
            Counter::Instances(id) => {
                let instances = state.instances(id).iter().map(|instance| {
                    let scope = self.interpreter.scope(id, &instance.binding);
                    let kept =
                        self.interpreter.dataflow.kept(id).iter().map(|&variable| self.value_id(scope[variable].1).0);
                    self.kept_id(kept.collect())
                });
                self.name(counter, instances.collect())
            }
        })
    }

    pub fn outcomes(
        &self,
        action: Action,
        computed: &Computed,
        counters: &ByCounter<Counter>,
        value: impl Fn(CounterId) -> u64,
    ) -> Result<Vec<Box<[u64]>>, Obstacle> {
        let before = self.lists(computed, counters, &value);
        let after =
            if action.kind == StepKind::End { self.end(action, &before)? } else { self.begin(action, &before)? };
        let new_value = |lists: &mut Lists, id: CounterId| match counters[id] {
            Counter::Contents(place) => {
                let queue = lists.queue(place).map(std::mem::take).unwrap_or_default();
                self.growth.note_queue(place, action.transition, queue.len());
                self.name_list(counters[id], queue)
            }
            Counter::Instances(_) => self.name(counters[id], std::mem::take(&mut lists.instances)),
            Counter::Tokens(place) | Counter::Occupancy(place) => {
                self.new_count(action, counters[id], value(place.into()), value(id))
            }
            _ => value(id),
        };
        let row = |mut lists: Lists| computed.writes.iter().map(|&id| new_value(&mut lists, id)).collect();
        Ok(without_repeats(after.into_iter().map(row).collect()))
    }

    fn lists(&self, computed: &Computed, counters: &ByCounter<Counter>, value: impl Fn(CounterId) -> u64) -> Lists {
        let mut before = Lists { queues: SmallVec::new(), instances: Ids::new() };
        for &id in computed.writes.iter().chain(computed.reads.iter()) {
            match counters[id] {
                Counter::Contents(place) => before.queues.push((place, self.queues[&place].get(value(id) as u32))),
                Counter::Instances(_) => before.instances = self.list(counters[id], value(id)),
                _ => {}
            }
        }
        before
    }

    /// Whether the conditions of a transition that has its tokens hold.
    pub fn accepts(
        &self,
        transition: TransitionId,
        rule: &Rule,
        counters: &ByCounter<Counter>,
        value: impl Fn(CounterId) -> u64,
    ) -> Result<bool, Obstacle> {
        let action = Action { transition, kind: StepKind::Start };
        let Some(computed) = rule.computed.as_ref().filter(|_| !self.transition(action).conditions.is_empty()) else {
            return Ok(true);
        };
        for binding in self.bindings(action, &self.lists(computed, counters, value))? {
            if self.evaluate(action, self.variables(action, &binding))?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The other queues that the environment can turn this one into.
    pub fn changed(&self, place: PlaceId, contents: u64) -> Vec<u64> {
        let queue = self.list(Counter::Contents(place), contents);
        let mut changed = Vec::new();
        for old in self.candidates(&List::Flat(queue.clone())) {
            let Some(position) = queue.iter().position(|&id| id == old) else { continue };
            for value in &self.interpreter.model.places[place].values {
                let mut queue = queue.clone();
                queue[position] = self.value_id(value).0;
                changed.push(self.name(Counter::Contents(place), queue));
            }
        }
        changed.retain(|&other| other != contents);
        changed
    }

    /// A count that a reset arc clears, or that a write arc may refill.
    pub fn new_count(&self, action: Action, counter: Counter, tokens: u64, before: u64) -> u64 {
        let (Counter::Tokens(place) | Counter::Occupancy(place)) = counter else { return before };
        let Some(touch) = self.transition(action).touch(place) else { return before };
        let left = if action.kind == StepKind::End { tokens } else { tokens - touch.takes };
        let refilled = u64::from(left == 0);
        match counter {
            _ if touch.resets => touch.adds,
            Counter::Occupancy(_) if action.kind == StepKind::End => before - touch.takes + refilled,
            Counter::Occupancy(_) => before - touch.takes + refilled + touch.adds,
            _ => left + refilled + touch.adds,
        }
    }

    /// The tokens that an arc may pick.
    fn candidates(&self, queue: &List) -> Ids {
        if self.is_any_order() {
            distinct(self.forest.items(queue.clone()))
        } else {
            self.forest.first(queue).into_iter().collect()
        }
    }

    fn bindings(&self, action: Action, before: &Lists) -> Result<Vec<Vec<(PlaceId, u32)>>, Obstacle> {
        let transition = self.transition(action);
        let needed =
            before.queues.iter().filter(|(place, _)| transition.touch(*place).is_some_and(|touch| touch.needs > 0));
        let picks: Vec<Vec<_>> =
            needed.map(|(place, queue)| self.candidates(queue).into_iter().map(|id| (*place, id)).collect()).collect();
        combinations(&picks, MAX_CHOICES).ok_or_else(|| Obstacle::TooManyChoices(transition.span.clone()))
    }

    fn variables(&self, action: Action, binding: &[(PlaceId, u32)]) -> Ids {
        let bound = |place: PlaceId| binding.iter().find(|pick| pick.0 == place).map_or(0, |pick| pick.1);
        self.transition(action).variables.iter().map(|variable| bound(variable.place)).collect()
    }

    fn begin(&self, action: Action, before: &Lists) -> Result<Vec<Lists>, Obstacle> {
        let transition = self.transition(action);
        let mut after = Vec::new();
        for binding in self.bindings(action, before)? {
            let variables = self.variables(action, &binding);
            let Some(outcomes) = self.evaluate(action, variables.clone())? else { continue };
            let mut lists = before.clone();
            let mut untaken = Vec::new();
            for &(place, id) in &binding {
                match lists.queue(place).filter(|_| transition.touch(place).is_some_and(|touch| touch.takes > 0)) {
                    Some(queue) => self.forest.remove(queue, id),
                    None => untaken.push((place, id)),
                }
            }
            if action.kind == StepKind::Start {
                let kept =
                    self.interpreter.dataflow.kept(action.transition).iter().map(|&variable| variables[variable]);
                lists.instances.push(self.kept_id(kept.collect()));
                after.push(lists);
            } else {
                for tokens in outcomes.iter() {
                    after.extend(self.write(action, lists.clone(), tokens, untaken.clone()));
                }
            }
        }
        Ok(after)
    }

    fn end(&self, action: Action, before: &Lists) -> Result<Vec<Lists>, Obstacle> {
        let kept = self.interpreter.dataflow.kept(action.transition);
        let mut after = Vec::new();
        for instance in if kept.is_empty() { smallvec![0] } else { distinct(before.instances.clone()) } {
            let mut variables: Ids = smallvec![0; self.transition(action).variables.len()];
            kept.iter().zip(self.kept_ids(instance).iter()).for_each(|(&variable, &id)| variables[variable] = id);
            let mut lists = before.clone();
            if let Some(index) = lists.instances.iter().position(|&found| found == instance) {
                lists.instances.remove(index);
            }
            for tokens in self.evaluate(action, variables)?.iter().flat_map(|outcomes| outcomes.iter()) {
                after.extend(self.write(action, lists.clone(), tokens, Vec::new()));
            }
        }
        Ok(after)
    }

    /// `bound` has the tokens that this very step bound and left in place: a write arc replaces those.
    fn write(&self, action: Action, lists: Lists, tokens: &[u32], mut bound: Vec<(PlaceId, u32)>) -> Vec<Lists> {
        let mut variants = vec![lists];
        let arcs = self.transition(action).writing_arcs().filter(|(arc, _)| self.interpreter.dataflow.sees(arc.place));
        for ((arc, _), &token) in arcs.zip(tokens) {
            if !arc.is_output() {
                let own = bound.iter().position(|pick| pick.0 == arc.place).map(|index| bound.remove(index).1);
                let without_one = |mut lists: Lists| {
                    let victims = own.map_or_else(
                        || lists.queue(arc.place).map_or(Ids::new(), |queue| self.candidates(queue)),
                        |own| smallvec![own],
                    );
                    let mut variants = vec![lists; victims.len().max(1)];
                    for (lists, victim) in variants.iter_mut().zip(victims) {
                        if let Some(queue) = lists.queue(arc.place) {
                            self.forest.remove(queue, victim);
                        }
                    }
                    variants
                };
                variants = variants.into_iter().flat_map(without_one).collect();
            }
            for queue in variants.iter_mut().filter_map(|lists| lists.queue(arc.place)) {
                self.forest.push(queue, token);
            }
        }
        variants
    }

    fn evaluate(&self, action: Action, variables: Ids) -> Result<Evaluation, Obstacle> {
        let remembered = || self.evaluations[action.transition].lock().unwrap_or_else(PoisonError::into_inner);
        let key = (action.kind, variables);
        if let Some(evaluation) = remembered().recall(&key) {
            return Ok(evaluation);
        }
        let evaluation = self.run_xpath(action, &key.1)?;
        let mut memory = remembered();
        if !memory.is_worth_adding_to() {
            return Ok(evaluation);
        }
        let outcomes = evaluation.iter().flat_map(|outcomes| outcomes.iter());
        self.lease.charge(
            2 * OVERHEAD + 4 * key.1.len() as u64 + outcomes.map(|tokens| 48 + 4 * tokens.len() as u64).sum::<u64>(),
        );
        memory.evaluations.insert(key, evaluation.clone());
        Ok(evaluation)
    }

    fn run_xpath(&self, action: Action, variables: &[u32]) -> Result<Evaluation, Obstacle> {
        let Interpreter { model, dataflow, .. } = self.interpreter;
        let (id, transition) = (action.transition, self.transition(action));
        let values: Vec<Value> = variables.iter().map(|&value| self.values.get(value)).collect();
        let scope: Vec<_> = transition.variables.iter().map(|variable| variable.name.as_str()).zip(&values).collect();
        if action.kind != StepKind::End {
            self.rounding.note_conditions(transition, &scope);
        }
        for condition in transition.conditions.iter().filter(|_| action.kind != StepKind::End) {
            if !condition.holds(&scope)? {
                return Ok(None);
            }
        }
        if action.kind == StepKind::Start {
            return Ok(Some(Arc::default()));
        }
        let mut outcomes = Vec::new();
        for outcome in dataflow.outcomes(model, id, &scope)? {
            let mut tokens = Ids::new();
            for (index, (place, written)) in
                transition.writes().enumerate().filter(|(_, (place, _))| dataflow.sees(*place))
            {
                let value = outcome.token(model, id, written, &scope)?;
                self.rounding.note_write(transition, &scope, place, written, &value);
                let (token, is_new) = self.value_id(&value);
                if is_new {
                    self.growth.note_value(place, id, index, value);
                }
                tokens.push(token);
            }
            outcomes.push(tokens);
        }
        Ok(Some(outcomes.into()))
    }
}
