//! The expressions of a model that have a bearing on its tests, ready to be evaluated on symbols.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::realize::realize;
use super::shapes::Shapes;
use super::variable::{Aspect, Root, Subject, Symbol, Token, Variable};
use crate::dataflow::Dataflow;
use crate::linear::Relation;
use crate::model::{ByTransition, Global, Item, Model, PlaceId, Probe, TokenType, TransitionId, Written};
use crate::xpath::{Application, Expression, Sketch, Type};

pub use super::shapes::Holder;

/// What asks a question about values.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Test {
    Transition(TransitionId),
    Probe(usize),
}

/// An expression where it stands in the model.
pub struct Site<'m> {
    pub expression: &'m Expression,
    pub sketch: Sketch,
    /// The variables that it uses.
    pub names: Vec<String>,
    pub sources: Vec<Holder>,
    /// Where its value goes, unless it is a test.
    pub target: Option<Holder>,
    /// If it computes a number that may come back to it, and so grow for ever: the index of that source.
    pub counted: Option<usize>,
}

#[derive(Default)]
pub struct Sites<'m> {
    /// Its conditions, or its guard.
    pub tests: Vec<Site<'m>>,
    /// By writing arc: its expression, if it has one and the place is seen.
    pub writes: Vec<Option<Site<'m>>>,
    /// By result, and then by the item of its list, in the same way.
    pub stated: Vec<Vec<Option<Site<'m>>>>,
}

pub struct Program<'m> {
    pub model: &'m Model,
    pub dataflow: &'m Dataflow,
    pub transitions: ByTransition<Sites<'m>>,
    pub probes: Vec<Site<'m>>,
    /// Results, each with a place or a global that gets it as it is.
    pub copies: Vec<(Holder, Holder)>,
    pub shapes: Shapes,
}

impl<'m> Site<'m> {
    fn new(expression: &'m Expression, mut variables: Vec<(String, Holder)>, target: Option<Holder>) -> Self {
        variables.retain(|(name, _)| expression.uses.includes(name));
        let (names, sources): (Vec<String>, Vec<Holder>) = variables.into_iter().unzip();
        let sketch = Sketch::of(expression, &Vec::from_iter(names.iter().map(String::as_str)));
        Self { expression, sketch, names, sources, target, counted: None }
    }

    pub fn is_counter(&self) -> bool {
        self.counted.is_some()
    }

    fn of_transition(model: &Model, id: TransitionId, expression: &'m Expression, target: Option<Holder>) -> Self {
        let transition = &model.transitions[id];
        let bound = transition.variables.iter().map(|it| (it.name.clone(), Holder::Place(it.place)));
        let mut variables = Vec::from_iter(bound);
        for (index, result) in transition.results.iter().enumerate() {
            if expression.uses.variables.contains(&result.name) && transition.variable(&result.name).is_none() {
                variables.push((result.name.clone(), Holder::Result(id, index)));
            }
        }
        Self::new(expression, variables, target)
    }

    fn of_guard(model: &Model, id: TransitionId, test: &'m Expression, writes: &[usize]) -> Self {
        let before = (0..model.globals.len()).map(|global| (Global::before(global), Holder::Global(global)));
        let after =
            writes.iter().enumerate().map(|(index, &global)| (Global::after(global), Holder::Result(id, index)));
        Self::new(test, before.chain(after).collect(), None)
    }

    fn of_probe(model: &Model, probe: &'m Probe) -> Self {
        let bound = probe.variables.iter().map(|it| (it.name.clone(), Holder::Place(it.place)));
        let globals = model.globals.iter().enumerate().map(|(index, it)| (it.name.clone(), Holder::Global(index)));
        let is_free = |(name, _): &(String, Holder)| probe.variables.iter().all(|bound| bound.name != *name);
        Self::new(&probe.test, bound.chain(globals.filter(is_free)).collect(), None)
    }
}

impl<'m> Sites<'m> {
    fn of(model: &'m Model, dataflow: &Dataflow, id: TransitionId) -> Self {
        let transition = &model.transitions[id];
        let site = |expression, target| Site::of_transition(model, id, expression, target);
        let mut tests = Vec::from_iter(transition.conditions.iter().map(|condition| site(condition, None)));
        if let Some(guard) = &transition.guard {
            tests.extend(guard.test.as_ref().map(|test| Site::of_guard(model, id, test, &guard.writes)));
        }
        let write = |(place, written): (PlaceId, &'m Written)| {
            written.expression().filter(|_| dataflow.sees(place)).map(|it| site(it, Some(Holder::Place(place))))
        };
        let stated = transition.results.iter().enumerate().map(|(index, result)| {
            let item = |item: &'m Item| match item {
                Item::Expression(expression) if dataflow.sees_result(id, index) => {
                    Some(site(expression, Some(Holder::Result(id, index))))
                }
                _ => None,
            };
            result.stated.iter().flatten().map(item).collect()
        });
        Self { tests, writes: transition.writes().map(write).collect(), stated: stated.collect() }
    }

    pub fn all(&self) -> impl Iterator<Item = &Site<'m>> {
        self.tests.iter().chain(self.writes.iter().chain(self.stated.iter().flatten()).flatten())
    }
}

impl<'m> Program<'m> {
    pub fn new(model: &'m Model, dataflow: &'m Dataflow) -> Self {
        let mut program = Self {
            model,
            dataflow,
            transitions: model.transitions.indices().map(|id| Sites::of(model, dataflow, id)).collect(),
            probes: model.probes.iter().map(|probe| Site::of_probe(model, probe)).collect(),
            copies: copies(model, dataflow),
            shapes: Shapes::default(),
        };
        program.find_counters();
        let mut shapes = Shapes::of_declarations(model, dataflow);
        program.copies.iter().for_each(|&(from, to)| shapes.add_copy(from, to));
        program.sites().for_each(|site| shapes.add_site(model, &site.sketch, &site.sources, site.target));
        shapes.finish();
        let mut tried = BTreeSet::new();
        for site in program.sites() {
            site.sketch.walk(&mut |part| {
                if let Sketch::Opaque(application) = part
                    && tried.insert(&application.function)
                    && is_never_the_number_it_is_taken_for(&shapes, site, application)
                {
                    shapes.doubt_number(shapes.of_term(&application.function));
                }
            });
        }
        Self { shapes, ..program }
    }

    /// With the guard of one transition, and nothing else.
    pub fn of_guard(model: &'m Model, dataflow: &'m Dataflow, id: TransitionId) -> Self {
        let sites = |other| if other == id { Sites::of(model, dataflow, id) } else { Sites::default() };
        let transitions = model.transitions.indices().map(sites).collect();
        Self { model, dataflow, transitions, probes: Vec::new(), copies: Vec::new(), shapes: Shapes::default() }
    }

    pub fn sites(&self) -> impl Iterator<Item = &Site<'m>> {
        self.transitions.iter().flat_map(Sites::all).chain(&self.probes)
    }

    /// Each holder with one that its value flows into, sorted.
    pub fn flows(&self) -> BTreeSet<(Holder, Holder)> {
        let computed = self.sites().flat_map(|site| site.sources.iter().filter_map(|&from| Some((from, site.target?))));
        computed.chain(self.copies.iter().copied()).collect()
    }

    fn find_counters(&mut self) {
        let flows = Vec::from_iter(self.flows());
        let fed_back = |site: &Site| {
            let reached = reached(&flows, site.target);
            site.sources.iter().position(|source| reached.contains(source))
        };
        let repeats = self.model.repeating();
        for (_, sites) in self.transitions.iter_mut_enumerated().filter(|&(id, _)| repeats[id]) {
            for site in sites.writes.iter_mut().chain(sites.stated.iter_mut().flatten()).flatten() {
                site.counted = if site.sketch.result_type() == Type::Number { fed_back(site) } else { None };
            }
        }
    }

    /// Whether values have a say in whether the transition is enabled.
    pub fn is_tested(&self, id: TransitionId) -> bool {
        !self.transitions[id].tests.is_empty() || self.model.transitions[id].guard.is_some()
    }

    /// The transition without which the test is not made.
    pub fn transition_of(&self, test: Test) -> Option<TransitionId> {
        match test {
            Test::Transition(id) => Some(id),
            Test::Probe(index) => self.model.probes[index].transition,
        }
    }

    pub fn sites_of(&self, test: Test) -> &[Site<'m>] {
        match test {
            Test::Transition(id) => &self.transitions[id].tests,
            Test::Probe(index) => std::slice::from_ref(&self.probes[index]),
        }
    }

    pub fn has_counters(&self) -> bool {
        self.sites().any(|site| site.is_counter())
    }

    /// Whether a test compares a counter with a value of which nothing is stated. Such a loop has any number of rounds.
    pub fn has_open_counters(&self) -> bool {
        let flows = Vec::from_iter(self.flows());
        let counters = reached(&flows, self.sites().filter(|site| site.is_counter()).filter_map(|site| site.target));
        let unknowns = reached(&flows, self.dataflow.unknown_origins(self.model).map(Holder::from));
        let uses = |site: &Site, holders: &BTreeSet<Holder>| site.sources.iter().any(|source| holders.contains(source));
        self.sites().any(|site| site.target.is_none() && uses(site, &counters) && uses(site, &unknowns))
    }
}

/// To assume that `concat($x, ' EUR')` is a number would prove anything.
fn is_never_the_number_it_is_taken_for(shapes: &Shapes, site: &Site, application: &Application) -> bool {
    let shape = shapes.of_term(&application.function);
    let sort = shapes.sort(shape, TokenType::Any);
    if application.function.result_type() != Type::String || sort.is_number != Some(true) {
        return false;
    }
    let argument = |&index: &usize| {
        let own = shapes.of(site.sources[index]);
        let symbol = Symbol { group: 0, index: index as u32 };
        Token::Open(Subject::symbol(symbol, own, shapes.sort(own, TokenType::Any)))
    };
    let root = Root::Term(Arc::clone(&application.function), application.arguments.iter().map(argument).collect());
    let number = Variable::Of(Arc::new(Subject { root, path: Vec::new(), shape, sort }), Aspect::Number);
    let mut sides = [Relation::AtLeast, Relation::Below].into_iter().flat_map(|side| number.compared(side, 0));
    sides.all(|atom| realize(&[atom]).is_none())
}

/// `flows` is sorted.
fn reached(flows: &[(Holder, Holder)], starts: impl IntoIterator<Item = Holder>) -> BTreeSet<Holder> {
    let (mut pending, mut reached) = (Vec::from_iter(starts), BTreeSet::new());
    while let Some(holder) = pending.pop() {
        crate::budget::checkpoint();
        if reached.insert(holder) {
            let onwards = &flows[flows.partition_point(|flow| flow.0 < holder)..];
            pending.extend(onwards.iter().take_while(|flow| flow.0 == holder).map(|flow| flow.1));
        }
    }
    reached
}

fn copies(model: &Model, dataflow: &Dataflow) -> Vec<(Holder, Holder)> {
    let mut copies = Vec::new();
    for (id, transition) in model.transitions.iter_enumerated() {
        for (place, written) in transition.writes().filter(|&(place, _)| dataflow.sees(place)) {
            if let Written::Result(index) = written {
                copies.push((Holder::Result(id, *index), Holder::Place(place)));
            }
        }
        for (index, &global) in transition.guard.iter().flat_map(|guard| &guard.writes).enumerate() {
            copies.push((Holder::Result(id, index), Holder::Global(global)));
        }
    }
    copies
}
