//! CTL by fixpoints on sets of states.
//!
//! Saturation makes the least fixpoints quick, but a greatest one may take a round for each step of the longest run.
//! Those are therefore cut short at first. Each part of the formula then lies between two sets, which often decides it.

use super::sets::{Iterate, Sets};
use crate::budget::Limit;
use crate::diagram::{Forest, Set};
use crate::model::{Formula, Runs};

/// The rounds that a greatest fixpoint gets in each try. With none, the least fixpoints are left out too.
const TRIES: [usize; 5] = [0, 2, 16, 128, EXACTLY];
const EXACTLY: usize = usize::MAX;
/// So many states that follow one state are looked at one by one, which is cheaper than a step back from a set.
const BREADTH: usize = 2048;

/// The states that surely satisfy a formula, and those that may.
type Bounds = [Set; 2];

/// Where `A[holding U goal]` is false.
pub struct Failures {
    /// Neither holds.
    pub broken: Set,
    /// Such a state can come before the goal.
    pub breaking: Set,
    /// It cannot, and the goal does not hold.
    pub waiting: Set,
}

impl<'a> Sets<'a> {
    pub fn satisfying(&mut self, formula: &Formula) -> Result<Set, Limit> {
        self.bounds(formula, EXACTLY).map(|[sure, _]| sure)
    }

    pub fn holds(&mut self, formula: &Formula, state: &[u64]) -> Result<bool, Limit> {
        for rounds in TRIES {
            if let Some(truth) = self.truth(formula, state, rounds, BREADTH)? {
                return Ok(truth);
            }
        }
        unreachable!("the last try is exact")
    }

    /// From the outside in, so that no set is made where the one state will do.
    fn truth(
        &mut self,
        formula: &Formula,
        state: &[u64],
        rounds: usize,
        breadth: usize,
    ) -> Result<Option<bool>, Limit> {
        self.forest.budget().check()?;
        match formula {
            Formula::State(query) => Ok(Some(self.system.satisfies(state, &self.system.translate(query)))),
            Formula::Next(_, then) if let Some(events) = self.few_enabled(state, breadth) => {
                let mut truth = Some(false);
                for &event in &events {
                    let next = self.system.events[event].apply(state).expect("it is enabled");
                    match self.truth(then, &next, rounds, breadth / events.len())? {
                        Some(true) => return Ok(Some(true)),
                        own => truth = truth.and(own),
                    }
                }
                Ok(truth)
            }
            Formula::Not(inner) => Ok(self.truth(inner, state, rounds, breadth)?.map(|truth| !truth)),
            Formula::All(parts) | Formula::Any(parts) => {
                let is_all = matches!(formula, Formula::All(_));
                let mut truth = Some(is_all);
                for part in parts {
                    match self.truth(part, state, rounds, breadth)? {
                        Some(own) if own != is_all => return Ok(Some(own)),
                        own => truth = truth.and(own),
                    }
                }
                Ok(truth)
            }
            Formula::Until(_, holding, goal) => {
                let is_reached = self.truth(goal, state, rounds, breadth)?;
                if is_reached == Some(true) || self.truth(holding, state, rounds, breadth)? == Some(false) {
                    return Ok(is_reached);
                }
                self.truth_by_sets(formula, state, rounds)
            }
            _ => self.truth_by_sets(formula, state, rounds),
        }
    }

    fn truth_by_sets(&mut self, formula: &Formula, state: &[u64], rounds: usize) -> Result<Option<bool>, Limit> {
        let [is_sure, is_possible] = if let Some(goal) = formula.awaited()
            && self.leads_everywhere(state, rounds)?
        {
            self.bounds(goal, rounds)?.map(|set| !set.is_empty())
        } else {
            self.bounds(formula, rounds)?.map(|set| self.forest.contains(&set, state))
        };
        Ok((is_sure == is_possible).then_some(is_sure))
    }

    fn few_enabled(&self, state: &[u64], most: usize) -> Option<Vec<usize>> {
        let events = Vec::from_iter(self.system.successors(state).take(most + 1).map(|(event, _)| event));
        (events.len() <= most).then_some(events)
    }

    /// Whether that is known of a state, with the work that these rounds allow.
    fn leads_everywhere(&mut self, state: &[u64], rounds: usize) -> Result<bool, Limit> {
        Ok(self.system.starts == [state]
            || (rounds > 0 && self.known_to_return().map(|set| self.forest.contains(&set, state))?))
    }

    fn bounds(&mut self, formula: &Formula, rounds: usize) -> Result<Bounds, Limit> {
        if let Some(known) = self.known.get(formula) {
            return Ok([known.clone(), known.clone()]);
        }
        let (all, none) = (self.states.clone(), self.forest.empty());
        let [sure, possible] = match formula {
            Formula::State(query) => self.matching(query).map(|set| [set.clone(), set])?,
            Formula::Step(_) => [none.clone(), none],
            Formula::Not(inner) => {
                let [sure, possible] = self.bounds(inner, rounds)?;
                [self.others_than(&possible)?, self.others_than(&sure)?]
            }
            Formula::All(parts) => self.join(parts, rounds, (all, none), Forest::intersection)?,
            Formula::Any(parts) => self.join(parts, rounds, (none, all), Forest::union)?,
            Formula::Next(_, then) => {
                let [sure, possible] = self.bounds(then, rounds)?;
                [self.forest.predecessors(&sure, &all)?, self.forest.predecessors(&possible, &all)?]
            }
            Formula::Until(runs, holding, goal) => match self.bounds(goal, rounds)? {
                goal if goal[0] == all || goal[1] == none => goal,
                goal => self.bounds(holding, rounds).and_then(|holding| self.until(*runs, holding, goal, rounds))?,
            },
        };
        if sure == possible {
            self.known.insert(formula.clone(), sure.clone());
        }
        Ok([sure, possible])
    }

    fn join(
        &mut self,
        parts: &[Formula],
        rounds: usize,
        (neutral, decisive): (Set, Set),
        join: fn(&mut Forest<'a>, &Set, &Set) -> Result<Set, Limit>,
    ) -> Result<Bounds, Limit> {
        let mut joined = [neutral.clone(), neutral];
        for part in parts {
            if joined.iter().any(|bound| *bound != decisive) {
                let [sure, possible] = self.bounds(part, rounds)?;
                joined = [join(&mut self.forest, &joined[0], &sure)?, join(&mut self.forest, &joined[1], &possible)?];
            }
        }
        Ok(joined)
    }

    fn until(&mut self, runs: Runs, holding: Bounds, goal: Bounds, rounds: usize) -> Result<Bounds, Limit> {
        let within = [self.forest.union(&holding[0], &goal[0])?, self.forest.union(&holding[1], &goal[1])?];
        if rounds == 0 {
            return Ok([goal[0].clone(), within[1].clone()]);
        }
        if runs != Runs::Every {
            return Ok([self.leading_to(&goal[0], &within[0])?, self.leading_to(&goal[1], &within[1])?]);
        }
        let endings = self.endings()?;
        let mut bound = |side: usize| {
            let Failures { breaking, waiting, .. } = self.failures(&holding[side], &goal[side])?;
            let mut endless = self.iterate(&waiting, &endings, rounds)?;
            if side == 1 && !endless.is_final {
                endless.set = self
                    .forest
                    .intersection(&waiting, &endings)
                    .and_then(|ends| self.forest.leading_to(&ends, &waiting))?;
            }
            let failing = self.forest.union(&breaking, &endless.set)?;
            self.others_than(&failing)
        };
        Ok([bound(0)?, bound(1)?])
    }

    pub fn failures(&mut self, holding: &Set, goal: &Set) -> Result<Failures, Limit> {
        let short_of_goal = self.others_than(goal)?;
        let broken = self.forest.difference(&short_of_goal, holding)?;
        let breaking = self.forest.leading_to(&broken, &short_of_goal)?;
        Ok(Failures { waiting: self.forest.difference(&short_of_goal, &breaking)?, broken, breaking })
    }

    /// The states from which a run stays in the set for ever, or until it comes to one of `stops`.
    pub fn staying_in(&mut self, set: &Set, stops: &Set) -> Result<Set, Limit> {
        Ok(self.iterate(set, stops, EXACTLY)?.set)
    }

    /// The same, or more if that takes over so many rounds.
    fn iterate(&mut self, set: &Set, stops: &Set, rounds: usize) -> Result<Iterate, Limit> {
        let (key, stopped) = ((set.clone(), stops.clone()), self.forest.intersection(set, stops)?);
        let mut iterate =
            self.iterates.get(&key).cloned().unwrap_or(Iterate { set: set.clone(), rounds: 0, is_final: false });
        while !iterate.is_final && iterate.rounds < rounds {
            let moving = self.forest.predecessors(&iterate.set, &iterate.set)?;
            let set = self.forest.union(&moving, &stopped)?;
            iterate = Iterate { is_final: set == iterate.set, set, rounds: iterate.rounds + 1 };
            self.iterates.insert(key.clone(), iterate.clone());
        }
        Ok(iterate)
    }
}
