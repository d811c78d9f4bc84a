//! Which results of an operation or an event a hop stands for. The rules keep only their effect.

use std::collections::BTreeSet;

use hashbrown::HashMap;
use smallvec::{SmallVec, smallvec};

use super::knowledge::{Cell, KnownResults, Valued, is_partition};
use super::{Cause, Counter, CounterId, Hop, Net, RuleId};
use crate::interpreter::{Action, Instance, State, StepKind};
use crate::model::{Event, Tokens};
use crate::xpath::Value;

/// Tells apart the results of one rule.
pub type ResultId = u32;
/// Several results can have the same effect.
pub type ResultIds = SmallVec<[ResultId; 2]>;

/// The names of the lists of values that a rule uses or leaves.
type Lists = Vec<(CounterId, u64)>;

pub struct Results<'n> {
    net: &'n Net<'n>,
    /// By whether the operation fails, and what it returns.
    ids: HashMap<(bool, Vec<Value>), ResultId>,
    /// By the lists before a step, and then by those after it.
    known: HashMap<(RuleId, Lists), HashMap<Lists, ResultIds>>,
    /// With symbolic values: the cells into which the unknown results were first seen to fall, and the first one's ID.
    partitions: HashMap<(RuleId, KnownResults), (BTreeSet<Cell>, ResultId)>,
    cells: ResultId,
}

impl<'n> Results<'n> {
    pub fn new(net: &'n Net<'n>) -> Self {
        Self { net, ids: HashMap::new(), known: HashMap::new(), partitions: HashMap::new(), cells: 0 }
    }

    /// Never empty. `value` gives the counters before the hop.
    pub fn of(&mut self, hop: &Hop, value: impl Fn(CounterId) -> u64) -> ResultIds {
        let (net, rule) = (self.net, &self.net.rules[hop.rule]);
        if let Some(valued) = net.valued() {
            return self.of_symbols(valued, hop, &Vec::from_iter(net.counters.indices().map(value)));
        }
        let written = rule.writes().iter().copied().zip(hop.written.iter().copied());
        let after: Lists = written.filter(|&(counter, _)| self.is_list_of(rule.cause, counter)).collect();
        match rule.cause {
            Cause::Event(Event::Change(_)) => {
                let (counter, contents) = after[0];
                let (old, new) = (net.list(counter, value(counter)), net.list(counter, contents));
                let count = |list: &[u32], wanted: u32| list.iter().filter(|&&id| id == wanted).count();
                new.iter().copied().filter(|&id| count(&new, id) > count(&old, id)).collect()
            }
            Cause::Step(action) if !after.is_empty() && self.has_results(action) => {
                let inputs = rule.inputs().filter(|&counter| self.is_list_of(rule.cause, counter));
                let key = (hop.rule, inputs.map(|counter| (counter, value(counter))).collect::<Lists>());
                if !self.known.contains_key(&key) {
                    let effects = self.effects(action, &key.1, &after);
                    self.known.insert(key.clone(), effects);
                }
                self.known[&key].get(&after).expect("the interpreter takes every step that the rules do").clone()
            }
            _ => smallvec![0],
        }
    }

    /// Where a state divides the results in another way than the first did, each hop counts for all of them.
    fn of_symbols(&mut self, valued: Valued, hop: &Hop, before: &[u64]) -> ResultIds {
        let all =
            Vec::from_iter(self.net.hops(hop.rule, before).iter().flat_map(|other| valued.results(before, other)));
        let mut ids = ResultIds::new();
        for (known, cell) in valued.results(before, hop) {
            let here: Option<BTreeSet<Cell>> = all.iter().filter(|it| it.0 == known).map(|it| it.1.clone()).collect();
            let (cells, first) = self.partitions.entry((hop.rule, known)).or_insert_with(|| {
                let cells = here.clone().filter(is_partition).unwrap_or_else(|| [Cell::new()].into());
                self.cells += cells.len() as ResultId;
                (cells.clone(), self.cells - cells.len() as ResultId)
            });
            let is_taken = |other: &Cell| here.as_ref() != Some(cells) || cell.as_ref() == Some(other);
            ids.extend(cells.iter().zip(*first..).filter(|(other, _)| is_taken(other)).map(|(_, id)| id));
        }
        ids
    }

    fn has_results(&self, action: Action) -> bool {
        let model = self.net.model();
        let can_fail = action.kind == StepKind::End && model.continues_after_failure;
        can_fail || (action.kind != StepKind::Start && !model.transitions[action.transition].results.is_empty())
    }

    fn is_list_of(&self, cause: Cause, counter: CounterId) -> bool {
        match (cause, self.net.counters[counter]) {
            (Cause::Step(action), Counter::Contents(place)) => {
                self.net.model().transitions[action.transition].touch(place).is_some()
            }
            (Cause::Step(action), Counter::Instances(id)) => id == action.transition,
            (Cause::Event(Event::Change(changed)), Counter::Contents(place)) => place == changed,
            _ => false,
        }
    }

    /// The results of a step, by what they make of the counters in `written`.
    fn effects(&mut self, action: Action, before: &Lists, written: &Lists) -> HashMap<Lists, ResultIds> {
        let (net, interpreter) = (self.net, self.net.data().interpreter);
        let mut state = self.surroundings(action, before);
        let mut effects = HashMap::<Lists, ResultIds>::new();
        for step in interpreter.moves(&state, action).unwrap_or_default() {
            let after = interpreter.preview(&mut state, &step, |after| {
                let name = |counter: CounterId| net.data().encode(after, net.counters[counter]).unwrap_or(0);
                written.iter().map(|&(counter, _)| (counter, name(counter))).collect()
            });
            // An unseen result is given some value, which may vary with the tokens.
            let results = step.outcome.results.into_iter().enumerate();
            let seen = results.filter(|&(index, _)| interpreter.dataflow.sees_result(action.transition, index));
            let next = self.ids.len() as ResultId;
            let id = *self.ids.entry((step.outcome.failed, seen.map(|(_, value)| value).collect())).or_insert(next);
            effects.entry(after).or_default().push(id);
        }
        effects
    }

    /// A state with these lists, and with just what else the step needs.
    fn surroundings(&self, action: Action, lists: &Lists) -> State {
        let (net, model, id) = (self.net, self.net.model(), action.transition);
        let transition = &model.transitions[id];
        let mut state = State::with(model.by_place(Tokens::default()));
        for touch in transition.touches().iter().filter(|touch| touch.needs > 0) {
            state.places[touch.place].push(Value::Unknown, touch.needs);
        }
        state.pending.triggered.insert(id);
        if let Some(signal) = model.buffered_signal(id) {
            state.pending.buffered.insert(signal.into(), 1);
        }
        let instance = |kept: &[u32]| {
            let variables = net.data().interpreter.dataflow.kept(id).iter().map(|&index| &transition.variables[index]);
            let known = variables.zip(kept).map(|(variable, &value)| (variable.place, net.data().values.get(value)));
            let others = transition.variables.iter().map(|variable| (variable.place, Value::Unknown));
            Instance { binding: known.chain(others).collect(), age: model.duration(id).least }
        };
        let mut instances = vec![instance(&[])];
        for &(counter, name) in lists {
            let list = net.list(counter, name);
            match net.counters[counter] {
                Counter::Contents(place) => {
                    state.places[place] = list.iter().map(|&value| net.data().values.get(value)).collect();
                }
                _ => instances = list.iter().map(|&kept| instance(&net.data().kept_ids(kept))).collect(),
            }
        }
        if action.kind == StepKind::End {
            state.running.insert(id, instances);
        }
        state
    }
}
