//! Constant propagation over sets: finds the places and results that only ever hold one of a few known values.
//! It ignores conditions and the order of steps, so each set is a superset of the real one.

use std::collections::{BTreeSet, VecDeque};

use super::choices::combinations;
use super::flow::{Flow, Holder, Site};
use crate::model::{Item, Model, Written};
use crate::xpath::{Scope, Value};

/// A holder with more values than this counts as computed.
pub const MAX_CONSTANTS: usize = 256;

pub struct Constants {
    /// For each holder, a superset of its values, if there is a small one.
    values: Vec<Option<BTreeSet<Value>>>,
    /// What has not been passed on yet: a holder's new value, or `None` if it has ceased to be constant.
    news: VecDeque<(Holder, Option<Value>)>,
}

impl Constants {
    pub fn of(model: &Model, flow: &Flow, seen: &[bool]) -> Self {
        let values = seen.iter().map(|&seen| seen.then(BTreeSet::new)).collect();
        let mut constants = Self { values, news: VecDeque::new() };
        constants.add_given(model, flow);
        for site in flow.sites.iter().filter(|site| site.variables.is_empty()) {
            if let Some(target) = site.target {
                constants.add(target, site.expression.value(&[]).ok().map(|value| vec![value]));
            }
        }
        while let Some((holder, value)) = constants.news.pop_front() {
            for &place in &flow.written_to[holder] {
                constants.add(place, value.clone().map(|value| vec![value]));
            }
            for site in flow.readers[holder].iter().map(|&site| &flow.sites[site]) {
                if let Some(target) = site.target.filter(|&target| constants.values[target].is_some()) {
                    let values = value.as_ref().and_then(|value| constants.values_with(site, holder, value));
                    constants.add(target, values);
                }
            }
        }
        constants
    }

    pub fn values(&self, holder: Holder) -> Option<&BTreeSet<Value>> {
        self.values[holder].as_ref()
    }

    fn add_given(&mut self, model: &Model, flow: &Flow) {
        for (id, place) in model.places.iter().enumerate() {
            let tokens = place.tokens.runs().map(|(value, _)| value);
            let given = tokens.filter(|&value| *value != Value::Unknown || place.choices.is_empty());
            self.add(id, Some(given.chain(&place.choices).chain(&place.values).cloned().collect()));
        }
        for (id, transition) in model.transitions.iter_enumerated() {
            let may_fail = model.continues_after_failure && transition.is_operation();
            for (place, _) in transition.writes().filter(|(_, written)| matches!(written, Written::Control)) {
                self.add(place.index(), Some(vec![Value::control(true), Value::control(!may_fail)]));
            }
            for (index, result) in transition.results.iter().enumerate() {
                let holder = flow.result(id, index);
                self.add(holder, result.stated.as_ref().map(|_| Vec::from_iter(may_fail.then(Value::fault))));
                for item in result.stated.iter().flatten().filter(|item| !matches!(item, Item::Expression(_))) {
                    self.add(holder, item.values(&[]).ok());
                }
            }
        }
    }

    /// What a site can give when one of its variables has the new `value` of `holder`.
    fn values_with(&self, site: &Site, holder: Holder, value: &Value) -> Option<Vec<Value>> {
        let mut count = 1usize;
        for &(_, source) in &site.variables {
            count = count.saturating_mul(self.values(source)?.len());
        }
        if count > MAX_CONSTANTS {
            return None;
        }
        let mut values = Vec::new();
        for &(fixed, _) in site.variables.iter().filter(|variable| variable.1 == holder) {
            let mut lists = Vec::new();
            for &(name, source) in &site.variables {
                lists.push(if name == fixed { vec![(name, value)] } else { self.bindings(name, source)? });
            }
            for scope in combinations(&lists, MAX_CONSTANTS)? {
                values.push(site.expression.value(&scope).ok()?);
            }
        }
        Some(values)
    }

    fn add(&mut self, holder: Holder, values: Option<Vec<Value>>) {
        const MAX_BYTES: usize = 1 << 16;
        let Some(known) = &mut self.values[holder] else { return };
        let mut is_constant = values.is_some();
        for value in values.into_iter().flatten() {
            is_constant = value != Value::Unknown && value.size() < MAX_BYTES;
            if is_constant && known.insert(value.clone()) {
                self.news.push_back((holder, Some(value)));
            }
            is_constant &= known.len() <= MAX_CONSTANTS;
            if !is_constant {
                break;
            }
        }
        if !is_constant {
            self.values[holder] = None;
            // This goes first, since it spares the work on the values before it.
            self.news.push_front((holder, None));
        }
    }

    fn bindings<'a>(&'a self, name: &'a str, holder: Holder) -> Option<Vec<(&'a str, &'a Value)>> {
        Some(self.values(holder)?.iter().map(|value| (name, value)).collect())
    }

    /// Applies `compute` to every combination of the variables' values, if they are all constants.
    pub fn map_scopes<T>(&self, variables: &[(&str, Holder)], compute: impl Fn(&Scope) -> Option<T>) -> Option<Vec<T>> {
        let lists = variables.iter().map(|&(name, holder)| self.bindings(name, holder));
        let scopes = combinations(&lists.collect::<Option<Vec<_>>>()?, MAX_CONSTANTS)?;
        scopes.iter().map(|scope| compute(scope)).collect()
    }
}
