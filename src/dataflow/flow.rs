//! The graph along which values travel: from places and results, through expressions, to other
//! places and to conditions.

use crate::budget::checkpoint;
use crate::model::{ByTransition, Item, Model, TransitionId, Written};
use crate::xpath::{Expression, Field, Form, Relation, XPathTerm};

/// Somewhere a value can be: a place, under its own number, or a result.
pub type Holder = usize;

/// The way from a value's root to one of its parts.
pub type Path = Vec<Field>;

/// An expression where it stands in the model.
pub struct Site<'m> {
    pub expression: &'m Expression,
    /// Where its value goes; nowhere for a condition.
    pub target: Option<Holder>,
    pub variables: Vec<(&'m str, Holder)>,
}

/// What an expression does with a variable.
pub enum Use<'m> {
    /// The part at the path is the expression's whole value.
    Copied(Path),
    Compared {
        path: Path,
        with: XPathTerm<'m>,
        relation: Relation,
    },
    Computed,
}

pub struct Flow<'m> {
    pub sites: Vec<Site<'m>>,
    /// For each holder, the sites that use it.
    pub readers: Vec<Vec<usize>>,
    /// For each result, the places that it is written to as it is.
    pub written_to: Vec<Vec<Holder>>,
    first_result: ByTransition<Holder>,
}

impl<'m> Flow<'m> {
    pub fn of(model: &'m Model) -> Self {
        let mut holders = model.places.len();
        let mut first_result = ByTransition::new();
        for transition in &model.transitions {
            first_result.push(holders);
            holders += transition.results.len();
        }
        let mut flow = Self {
            sites: Vec::new(),
            readers: vec![Vec::new(); holders],
            written_to: vec![Vec::new(); holders],
            first_result,
        };
        for (id, transition) in model.transitions.iter_enumerated() {
            for condition in &transition.conditions {
                flow.add_site(model, id, condition, None);
            }
            for (index, result) in transition.results.iter().enumerate() {
                for item in result.stated.iter().flatten() {
                    if let Item::Expression(expression) = item {
                        flow.add_site(model, id, expression, Some(flow.result(id, index)));
                    }
                }
            }
            for (place, written) in transition.writes() {
                match written {
                    Written::Control => {}
                    Written::Result(index) => flow.written_to[flow.first_result[id] + index].push(place.index()),
                    Written::Expression(expression) => flow.add_site(model, id, expression, Some(place.index())),
                }
            }
        }
        for probe in &model.probes {
            let tested = probe.variables.iter().filter(|variable| probe.test.uses.includes(&variable.name));
            flow.push_site(&probe.test, None, tested.map(|it| (it.name.as_str(), it.place.index())).collect());
        }
        flow
    }

    fn add_site(&mut self, model: &'m Model, id: TransitionId, expression: &'m Expression, target: Option<Holder>) {
        let transition = &model.transitions[id];
        let bound = transition.variables.iter().filter(|variable| expression.uses.includes(&variable.name));
        let mut variables: Vec<_> = bound.map(|variable| (variable.name.as_str(), variable.place.index())).collect();
        for (index, result) in transition.results.iter().enumerate() {
            if expression.uses.variables.contains(&result.name) && transition.variable(&result.name).is_none() {
                variables.push((&result.name, self.result(id, index)));
            }
        }
        self.push_site(expression, target, variables);
    }

    fn push_site(&mut self, expression: &'m Expression, target: Option<Holder>, variables: Vec<(&'m str, Holder)>) {
        for &(_, holder) in &variables {
            self.readers[holder].push(self.sites.len());
        }
        self.sites.push(Site { expression, target, variables });
    }

    pub fn result(&self, transition: TransitionId, index: usize) -> Holder {
        self.first_result[transition] + index
    }

    /// Which holders have a value that can reach a condition.
    pub fn seen(&self) -> Vec<bool> {
        let mut sources = vec![Vec::new(); self.readers.len()];
        let mut pending = Vec::new();
        for site in &self.sites {
            let list = site.target.map_or(&mut pending, |target| &mut sources[target]);
            list.extend(site.variables.iter().map(|&(_, holder)| holder));
        }
        for (result, places) in self.written_to.iter().enumerate() {
            places.iter().for_each(|&place| sources[place].push(result));
        }
        let mut seen = vec![false; sources.len()];
        while let Some(holder) = pending.pop() {
            if !std::mem::replace(&mut seen[holder], true) {
                pending.extend(&sources[holder]);
            }
        }
        seen
    }
}

/// What the surroundings of a term take from it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Wanted {
    Truth,
    Value,
}

impl<'m> Site<'m> {
    pub fn uses_of(&self, name: &str) -> Vec<Use<'m>> {
        checkpoint();
        let term = self.expression.term();
        let mut uses = Vec::new();
        match (self.target, self.path_into(term, name)) {
            _ if self.expression.uses.everything => uses.push(Use::Computed),
            (Some(_), Some(path)) => uses.push(Use::Copied(path)),
            (Some(_), None) => self.collect(term, name, Wanted::Value, &mut uses),
            (None, _) => self.collect(term, name, Wanted::Truth, &mut uses),
        }
        uses
    }

    fn collect(&self, term: XPathTerm<'m>, name: &str, wanted: Wanted, uses: &mut Vec<Use<'m>>) {
        let term = term.unwrapped();
        match (self.path_into(term, name), term.form()) {
            // A bare variable is true whatever it holds.
            (Some(path), _) if path.is_empty() && wanted == Wanted::Truth => {}
            (Some(_), _) => uses.push(Use::Computed),
            (_, Form::Comparison(left, relation, right)) => {
                for (side, with, relation) in [(left, right, relation), (right, left, relation.mirrored())] {
                    match self.path_into(side, name) {
                        Some(path) => uses.push(Use::Compared { path, with, relation }),
                        None => self.collect(side, name, Wanted::Value, uses),
                    }
                }
            }
            (_, Form::Path) if term.uses().includes(name) => uses.push(Use::Computed),
            (_, Form::Path) => {}
            (_, Form::Logic) => term.operands().for_each(|operand| self.collect(operand, name, Wanted::Truth, uses)),
            _ => term.operands().for_each(|operand| self.collect(operand, name, Wanted::Value, uses)),
        }
    }

    /// The path, if `term` only steps down from the variable `name` by plain names.
    fn path_into(&self, term: XPathTerm, name: &str) -> Option<Path> {
        let (_, steps) = term.variable_path().filter(|&(variable, _)| variable == name)?;
        steps.map(|step| self.expression.field(step)).collect()
    }
}
