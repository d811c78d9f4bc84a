//! Finds the places and results that only ever hold one of a few known values.

use std::collections::BTreeSet;

use super::expression::Scope;
use super::flow::{Flow, Holder};
use super::outcome::combinations;
use super::value::Value;
use crate::model::{Item, Model, Written};

/// A holder with more values than this counts as computed.
const MOST_VALUES: usize = 256;

/// For each holder, a superset of its values, if there is a small one.
pub struct Constants(Vec<Option<BTreeSet<Value>>>);

impl Constants {
    pub fn of(model: &Model, flow: &Flow, seen: &[bool]) -> Self {
        let mut constants = Self(seen.iter().map(|&seen| seen.then(BTreeSet::new)).collect());
        constants.add_given(model, flow);
        let mut pending: BTreeSet<Holder> = (0..seen.len()).filter(|&holder| seen[holder]).collect();
        for site in (0..flow.sites.len()).filter(|&site| flow.sites[site].variables.is_empty()) {
            constants.propagate(flow, site);
        }
        while let Some(holder) = pending.pop_first() {
            for &place in &flow.written_to[holder] {
                let values = constants.0[holder].clone().map(Vec::from_iter);
                pending.extend(constants.add(place, values));
            }
            pending.extend(flow.readers[holder].iter().filter_map(|&site| constants.propagate(flow, site)));
        }
        constants
    }

    fn add_given(&mut self, model: &Model, flow: &Flow) {
        for (id, place) in model.places.iter().enumerate() {
            let given = place
                .tokens
                .runs()
                .map(|(value, _)| value)
                .filter(|&value| *value != Value::Unknown || place.choices.is_empty());
            self.add(id, Some(given.chain(&place.choices).chain(&place.values).cloned().collect()));
        }
        for (id, transition) in model.transitions.iter().enumerate() {
            let may_fail = model.continues_after_failure && transition.is_operation();
            for (place, _) in transition.writes().filter(|(_, written)| matches!(written, Written::Control)) {
                self.add(place, Some(vec![Value::control(true), Value::control(!may_fail)]));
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

    /// Returns the site's target if that has gained values.
    fn propagate(&mut self, flow: &Flow, site: usize) -> Option<Holder> {
        let site = &flow.sites[site];
        let target = site.target.filter(|&target| self.0[target].is_some())?;
        let values = self.map_scopes(&site.variables, |scope| site.expression.value(scope).ok());
        self.add(target, values)
    }

    fn add(&mut self, holder: Holder, values: Option<Vec<Value>>) -> Option<Holder> {
        const LARGEST: usize = 1 << 16;
        let known = self.0[holder].as_mut()?;
        let before = known.len();
        match values.filter(|values| values.iter().all(|value| *value != Value::Unknown && value.size() < LARGEST)) {
            Some(values) => known.extend(values),
            None => return self.0[holder].take().map(|_| holder),
        }
        let grew = known.len() > before;
        if known.len() > MOST_VALUES {
            self.0[holder] = None;
        }
        grew.then_some(holder)
    }

    /// Applies `compute` to every combination of the variables' values, if they are all constants.
    pub fn map_scopes<T>(&self, variables: &[(&str, Holder)], compute: impl Fn(&Scope) -> Option<T>) -> Option<Vec<T>> {
        let lists = variables
            .iter()
            .map(|&(name, holder)| Some(self.0[holder].as_ref()?.iter().map(|value| (name, value)).collect()));
        let scopes = combinations(&lists.collect::<Option<Vec<Vec<_>>>>()?, MOST_VALUES)?;
        scopes.iter().map(|scope| compute(scope)).collect()
    }
}
