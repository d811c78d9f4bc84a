//! The reachable states of a net, and those of them that satisfy a query.

use std::sync::Arc;

use hashbrown::HashMap;

use super::system::{System, as_variables};
use crate::budget::{Budget, Limit};
use crate::diagram::{Counter, Effect, Forest, Set, Weights};
use crate::model::{Formula, Query};
use crate::net::{ByRule, CounterId};

/// The search for the states that return to the start gets these steps, and one of so many of all.
const FIRST_STEPS: u64 = 100_000;
const RETURNING_SHARES: u64 = 3;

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
    returning: Option<Set>,
    spent_on_returning: u64,
    is_returning_too_large: bool,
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
            returning: None,
            spent_on_returning: 0,
            is_returning_too_large: false,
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
        self.returning = None;
        // If it is still too full, the next operation says so.
        let _ = self.forest.collect();
    }

    pub fn maximum(&mut self, terms: &[(CounterId, i64)]) -> Result<i128, Limit> {
        self.forest.greatest_sum(&self.states, &self.system.terms(terms))
    }

    /// By rule of the net.
    pub fn fires(&mut self) -> Result<&ByRule<bool>, Limit> {
        if self.fires.is_none() {
            let weights = vec![Weights::ONE_EACH; self.bounds.len()];
            let counter = Counter::new(&self.forest, &self.states, &weights, self.forest.budget())?;
            let guard = |&(variable, effect): &(usize, Effect)| (variable, Weights::Within(effect.least, effect.most));
            self.fires =
                Some(self.system.fired_rules(|event| counter.count_with(&Vec::from_iter(event.0.iter().map(guard))))?);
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

    /// The states that lead back to the start, and so to every state. With several starts there are none.
    pub fn returning(&mut self) -> Result<Set, Limit> {
        Ok(self.seek_returning(u64::MAX)?.expect("no work is too much"))
    }

    /// Those, or none while it is not worth finding them. They spare much work, but can take more than all the rest.
    pub fn known_to_return(&mut self) -> Result<Set, Limit> {
        let earned = (FIRST_STEPS + self.forest.work() / RETURNING_SHARES).saturating_sub(self.spent_on_returning);
        if !self.is_returning_too_large && earned > self.spent_on_returning / 4 {
            match self.seek_returning(earned) {
                Err(Limit::Memory) => {
                    self.is_returning_too_large = true;
                    self.forest.collect()?;
                }
                outcome => drop(outcome?),
            }
        }
        Ok(self.returning.clone().unwrap_or_else(|| self.forest.empty()))
    }

    fn seek_returning(&mut self, steps: u64) -> Result<Option<Set>, Limit> {
        if self.returning.is_none() {
            let only_start =
                self.forest.set_of(if self.system.starts.len() == 1 { &self.system.starts } else { &[] })?;
            let before = self.forest.work();
            let outcome = self.forest.attempt(steps, |forest| forest.leading_to(&only_start, &self.states));
            self.spent_on_returning += self.forest.work() - before;
            self.returning = outcome?;
        }
        Ok(self.returning.clone())
    }

    /// As the forest's, but where runs may go anywhere it begins with all that is known to lead everywhere.
    pub fn leading_to(&mut self, target: &Set, within: &Set) -> Result<Set, Limit> {
        if *within != self.states || target.is_empty() {
            return self.forest.leading_to(target, within);
        }
        let sure = self.known_to_return().and_then(|returning| self.forest.union(&returning, target))?;
        self.forest.leading_to(&sure, within)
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
                let terms = as_variables(terms);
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
