//! The reachable states of a net, and those of them that satisfy a query.

use std::sync::Arc;

use hashbrown::HashMap;

use super::system::System;
use crate::budget::{Budget, Limit};
use crate::diagram::{Counter, Forest, Set, Weights};
use crate::model::{Formula, Query};
use crate::net::{ByRule, CounterId};

pub struct Sets<'a> {
    pub forest: Forest<'a>,
    pub system: Arc<System<'a>>,
    /// All that are reachable.
    pub states: Set,
    /// By variable.
    bounds: Vec<u64>,
    pub known: HashMap<Formula, Set>,
    /// For each greatest fixpoint, how far it has come.
    pub iterates: HashMap<(Set, Set), Iterate>,
    /// The parts of queries, so that a long one can be stopped and begun again.
    selected: HashMap<(Query, Set), Set>,
    endings: Option<Set>,
    fires: Option<ByRule<bool>>,
}

#[derive(Clone)]
pub struct Iterate {
    pub set: Set,
    pub rounds: usize,
    pub is_final: bool,
}

impl<'a> Sets<'a> {
    pub fn new(forest: Forest<'a>, states: Set, system: &Arc<System<'a>>) -> Self {
        let (bounds, (known, iterates, selected)) = (forest.bounds(&states), Default::default());
        Self {
            forest,
            system: Arc::clone(system),
            states,
            bounds,
            known,
            iterates,
            selected,
            endings: None,
            fires: None,
        }
    }

    pub fn allow(&mut self, budget: Budget, max_bytes: u64) {
        self.forest.allow(budget, max_bytes);
    }

    /// Frees all but the states themselves.
    pub fn forget(&mut self) {
        self.known.clear();
        self.iterates.clear();
        self.selected.clear();
        // If it is still too full, the next operation says so.
        let _ = self.forest.collect();
    }

    pub fn maximum(&mut self, terms: &[(CounterId, i64)]) -> Result<i128, Limit> {
        self.forest.greatest_sum(&self.states, &self.system.terms(terms))
    }

    /// By rule of the net.
    pub fn fires(&mut self) -> Result<&ByRule<bool>, Limit> {
        if self.fires.is_none() {
            let (mut fires, weights) = (self.system.net.by_rule(false), vec![Weights::ONE_EACH; self.bounds.len()]);
            let counter = Counter::new(&self.forest, &self.states, &weights, self.forest.budget())?;
            for (index, event) in self.system.events.iter().enumerate() {
                let guards = Vec::from_iter(
                    event.0.iter().map(|&(variable, it)| (variable, Weights::Within(it.least, it.most))),
                );
                fires[self.system.original_rule(index)] |= !counter.count_with(&guards)?.is_zero();
            }
            self.fires = Some(fires);
        }
        Ok(self.fires.get_or_insert_default())
    }

    pub fn others_than(&mut self, set: &Set) -> Result<Set, Limit> {
        self.forest.difference(&self.states, set)
    }

    pub fn endings(&mut self) -> Result<Set, Limit> {
        if let Some(endings) = &self.endings {
            return Ok(endings.clone());
        }
        let active = self.forest.predecessors(&self.states, &self.states)?;
        let endings = self.others_than(&active)?;
        Ok(self.endings.insert(endings).clone())
    }

    pub fn matching(&mut self, query: &Query) -> Result<Set, Limit> {
        let formula = Formula::State(query.clone());
        if let Some(known) = self.known.get(&formula) {
            return Ok(known.clone());
        }
        let set = match query {
            Query::Not(inner) => self.matching(inner).and_then(|inner| self.others_than(&inner))?,
            _ => self.select(&self.system.translate(query), &self.states.clone())?,
        };
        self.known.insert(formula, set.clone());
        Ok(set)
    }

    /// For a translated query.
    fn select(&mut self, query: &Query, among: &Set) -> Result<Set, Limit> {
        let key = (query.clone(), among.clone());
        if let Some(known) = self.selected.get(&key) {
            return Ok(known.clone());
        }
        let set = self.select_anew(query, among)?;
        self.selected.insert(key, set.clone());
        Ok(set)
    }

    fn select_anew(&mut self, query: &Query, among: &Set) -> Result<Set, Limit> {
        match query {
            Query::AtLeast(terms, least) => {
                let terms =
                    Vec::from_iter(terms.iter().map(|&(counter, factor)| (counter.index(), i128::from(factor))));
                let most: i128 =
                    terms.iter().map(|&(variable, factor)| factor.max(0) * i128::from(self.bounds[variable])).sum();
                if most < *least {
                    Ok(self.forest.empty())
                } else if let Some(limit) = as_limit(query) {
                    self.forest.with_values(among, &[limit])
                } else {
                    self.forest.with_sum_at_least(among, &terms, *least)
                }
            }
            Query::Not(inner) => {
                let excluded = self.select(inner, among)?;
                self.forest.difference(among, &excluded)
            }
            Query::All(parts) => {
                let within = self.forest.with_values(among, &Vec::from_iter(parts.iter().filter_map(as_limit)))?;
                parts
                    .iter()
                    .filter(|part| as_limit(part).is_none())
                    .try_fold(within, |left, part| self.select(part, &left))
            }
            Query::Any(parts) => parts.iter().try_fold(self.forest.empty(), |found, part| {
                let more = self.select(part, among)?;
                self.forest.union(&found, &more)
            }),
            Query::Ending => {
                let endings = self.endings()?;
                self.forest.intersection(among, &endings)
            }
            _ => unreachable!("a translated query has only sums and endings"),
        }
    }
}

/// The variable, and its least and greatest value, if the query says no more than that.
fn as_limit(query: &Query) -> Option<(usize, u64, u64)> {
    let Query::AtLeast(terms, least) = query else { return None };
    match terms[..] {
        [(counter, 1)] => Some((counter.index(), u64::try_from(*least).ok()?, u64::MAX)),
        [(counter, -1)] => Some((counter.index(), 0, u64::try_from(-least).ok()?)),
        _ => None,
    }
}
