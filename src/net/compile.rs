//! Turns places and transitions into counters and rules.

use super::cache::Caches;
use super::data::Data;
use super::knowledge::{Knowledge, Precision};
use super::timed::Reactive;
use super::{ByCounter, ByRule, Cause, Computed, Counter, CounterId, Guard, Net, PlainNet, Rule, RuleId, Workflow};
use crate::budget::{Budget, checkpoint};
use crate::dataflow::Obstacle;
use crate::interpreter::{Action, Interpreter, StepKind};
use crate::model::{ByPlace, ByTransition, CapacityRule, Touch, TransitionId};
use crate::symbolic::Program;

impl<'m> Net<'m> {
    /// Each unknown value is split into its cases when it is made.
    pub fn new(interpreter: Interpreter<'m>, budget: &'m Budget) -> Result<Self, Obstacle> {
        let net = Self::without_starts(interpreter, None, budget);
        let starts = interpreter.starts()?.iter().map(|state| net.encode(state)).collect();
        net.starting_from(starts)
    }

    /// Each unknown value is a symbol, which is split when it is tested.
    pub fn symbolic(
        interpreter: Interpreter<'m>,
        program: &'m Program<'m>,
        precision: &'m Precision,
        budget: &'m Budget,
    ) -> Result<Self, Obstacle> {
        let net = Self::without_starts(interpreter, Some((program, precision)), budget);
        let count = |counter: &Counter| match *counter {
            Counter::Tokens(place) | Counter::Occupancy(place) => interpreter.model.places[place].tokens.len(),
            _ => 0,
        };
        let starts = net.valued().expect("it has knowledge").starts(&Vec::from_iter(net.counters.iter().map(count)))?;
        net.starting_from(starts)
    }

    fn starting_from(mut self, mut starts: Vec<Vec<u64>>) -> Result<Self, Obstacle> {
        if let Some(timed) = self.timed() {
            starts.iter_mut().try_for_each(|start| timed.start(start))?;
        }
        self.plain.starts = starts;
        Ok(self)
    }

    fn without_starts(
        interpreter: Interpreter<'m>,
        symbolic: Option<(&'m Program<'m>, &'m Precision)>,
        budget: &'m Budget,
    ) -> Self {
        let model = interpreter.model;
        let compiler = Compiler::new(interpreter, symbolic.is_none());
        let mut rules: ByRule<Rule> = Action::all(model).map(|action| compiler.rule(action)).collect();
        let is_beginning = |&id: &RuleId| rules[id].action().is_some_and(|action| action.kind != StepKind::End);
        let beginnings = rules.indices().filter(is_beginning).collect();
        let Compiler { mut counters, running, .. } = compiler;
        let knowledge = symbolic.map(|(program, precision)| {
            Knowledge::install(program, precision, &running, (&mut counters, &mut rules), budget)
        });
        let reactive =
            model.is_reactive().then(|| Reactive::install(model, knowledge.as_ref(), &mut counters, &mut rules));
        let workflow = Some(Workflow { data: Data::new(interpreter, budget), running, reactive, knowledge });
        let plain = PlainNet { counters, rules, starts: Vec::new() };
        Self { plain, beginnings, workflow, caches: Caches::new(budget) }
    }
}

struct Compiler<'m> {
    interpreter: Interpreter<'m>,
    counters: ByCounter<Counter>,
    occupancy: ByPlace<Option<CounterId>>,
    contents: ByPlace<Option<CounterId>>,
    is_taken_from: ByPlace<bool>,
    running: ByTransition<Option<CounterId>>,
    instances: ByTransition<Option<CounterId>>,
}

impl<'m> Compiler<'m> {
    /// Without `has_lists`, it leaves the values to others.
    fn new(interpreter: Interpreter<'m>, has_lists: bool) -> Self {
        let Interpreter { model, dataflow, .. } = interpreter;
        let (places, transitions) = (model.places.indices(), model.transitions.indices());
        let mut is_held = model.by_place(false);
        let mut is_taken_from = model.by_place(false);
        for transition in &model.transitions {
            for touch in transition.touches() {
                is_held[touch.place] |= transition.is_operation() && touch.takes + touch.adds > 0;
                is_taken_from[touch.place] |= touch.takes > 0;
            }
        }
        let mut counters: ByCounter<Counter> = places.clone().map(Counter::Tokens).collect();
        let mut add = |counter: Counter, is_needed: bool| is_needed.then(|| counters.push(counter));
        let is_operation = |id: TransitionId| model.transitions[id].is_operation();
        let running = transitions.clone().map(|id| add(Counter::Running(id), is_operation(id))).collect();
        let occupancy = places
            .clone()
            .map(|id| add(Counter::Occupancy(id), is_held[id] && model.places[id].capacity.is_some()))
            .collect();
        let contents = places.map(|id| add(Counter::Contents(id), has_lists && dataflow.sees(id))).collect();
        let instances = transitions
            .map(|id| add(Counter::Instances(id), has_lists && is_operation(id) && !dataflow.kept(id).is_empty()))
            .collect();
        Self { interpreter, counters, occupancy, contents, is_taken_from, running, instances }
    }

    fn rule(&self, action: Action) -> Rule {
        checkpoint();
        let transition = &self.interpreter.model.transitions[action.transition];
        let mut rule = Rule { cause: Cause::Step(action), guards: Vec::new(), changes: Vec::new(), computed: None };
        let mut computed = Computed::default();
        for touch in transition.touches() {
            if action.kind != StepKind::End {
                self.add_guards(touch, &mut rule.guards);
            }
            self.add_counts(action.kind, touch, &mut rule.changes, &mut computed);
            self.add_contents(action, touch, &mut computed);
        }
        if let Some(counter) = self.running[action.transition] {
            let is_end = action.kind == StepKind::End;
            if is_end {
                rule.guards.push(Guard::at_least(counter, 1));
            }
            rule.changes.push((counter, if is_end { -1 } else { 1 }));
        }
        computed.writes.extend(self.instances[action.transition]);
        rule.changes.retain(|&(_, change)| change != 0);
        let has_conditions = action.kind != StepKind::End && !transition.conditions.is_empty();
        rule.computed = (has_conditions || !computed.writes.is_empty()).then_some(computed);
        rule
    }

    fn add_guards(&self, touch: &Touch, guards: &mut Vec<Guard>) {
        let model = self.interpreter.model;
        let mut tokens = Guard::at_least(touch.place.into(), touch.needs);
        let at_most = |guard: &mut Guard, most: Option<u64>| match most {
            Some(most) => guard.most = guard.most.min(most),
            None => (guard.least, guard.most) = (guard.least.max(1), 0),
        };
        if let Some(below) = touch.below {
            at_most(&mut tokens, below.checked_sub(1));
        }
        if let Some(capacity) = model.places[touch.place].capacity.filter(|_| touch.adds > 0) {
            match (model.capacity_rule, self.occupancy[touch.place]) {
                (CapacityRule::AfterFiring, _) if touch.resets => {
                    at_most(&mut tokens, (touch.adds <= capacity).then_some(Guard::NO_LIMIT))
                }
                (CapacityRule::AfterFiring, _) => {
                    at_most(&mut tokens, (capacity + touch.takes).checked_sub(touch.adds))
                }
                (CapacityRule::BeforeTaking, None) => at_most(&mut tokens, capacity.checked_sub(touch.adds)),
                (CapacityRule::BeforeTaking, Some(counter)) => {
                    let mut room = Guard { counter, least: 0, most: Guard::NO_LIMIT };
                    at_most(&mut room, capacity.checked_sub(touch.adds));
                    guards.push(room);
                }
            }
        }
        if tokens.least > 0 || tokens.has_limit() {
            guards.push(tokens);
        }
    }

    fn add_counts(&self, kind: StepKind, touch: &Touch, changes: &mut Vec<(CounterId, i64)>, computed: &mut Computed) {
        let (takes, adds) = (touch.takes as i64, touch.adds as i64);
        // A write arc adds a token if it finds its place empty.
        let (tokens, occupancy, may_refill) = match kind {
            StepKind::Start => (-takes, adds, false),
            StepKind::End => (adds, -takes, self.is_taken_from[touch.place]),
            _ => (adds - takes, adds - takes, takes > 0),
        };
        let counters = std::iter::once((touch.place.into(), tokens))
            .chain(self.occupancy[touch.place].map(|counter| (counter, occupancy)));
        if touch.resets || (touch.replaces && may_refill) {
            computed.writes.extend(counters.map(|(counter, _)| counter));
        } else {
            changes.extend(counters);
        }
    }

    fn add_contents(&self, action: Action, touch: &Touch, computed: &mut Computed) {
        let Some(counter) = self.contents[touch.place] else { return };
        let (binds, writes) = (action.kind != StepKind::End, action.kind != StepKind::Start);
        let model = self.interpreter.model;
        let has_variable =
            model.transitions[action.transition].variables.iter().any(|variable| variable.place == touch.place);
        if (binds && touch.takes > 0) || (writes && (touch.adds > 0 || touch.replaces)) {
            computed.writes.push(counter);
        } else if binds && has_variable {
            computed.reads = computed.reads.iter().copied().chain([counter]).collect();
        }
    }
}
