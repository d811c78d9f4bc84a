//! Single runs through sets of states, and the run that shows why a formula of CTL is true or false.

use std::sync::Arc;

use super::ctl::Failures;
use super::sets::Sets;
use crate::budget::Limit;
use crate::diagram::Set;
use crate::engines::problem::{Conclusion, Problem, Tail, Trail};
use crate::explain::Inconclusive;
use crate::model::{Formula, Runs};
use crate::net::Path;

pub struct Walk {
    start: usize,
    events: Vec<usize>,
    state: Vec<u64>,
    pub tail: Tail,
    /// It shows something, even if it has no step.
    has_moved: bool,
}

impl Sets<'_> {
    fn walk_from(&self, start: usize) -> Walk {
        Walk { start, events: Vec::new(), state: self.system.starts[start].clone(), tail: Tail::Open, has_moved: false }
    }

    pub fn path(&self, walk: &Walk) -> Result<Path, Inconclusive> {
        self.system.path(walk.start, &walk.events).ok_or(Inconclusive::Replay)
    }

    /// A shortest walk into a set of reachable states, unless that is empty.
    pub fn walk_into(&mut self, target: &Set) -> Result<Option<Walk>, Limit> {
        if target.is_empty() {
            return Ok(None);
        }
        let system = Arc::clone(&self.system);
        let (start, rings) = self.rings(target, &self.states.clone(), &system.starts)?;
        let mut walk = self.walk_from(start);
        rings.iter().rev().for_each(|ring| self.step_into(&mut walk, ring));
        Ok(Some(walk))
    }

    /// The states within 0, 1, 2 and more steps of the target, until the next ring would have one of `origins`, and which that is.
    fn rings(&mut self, target: &Set, within: &Set, origins: &[Vec<u64>]) -> Result<(usize, Vec<Set>), Limit> {
        let (mut rings, mut ring) = (Vec::new(), target.clone());
        loop {
            if let Some(origin) = origins.iter().position(|origin| self.forest.contains(&ring, origin)) {
                return Ok((origin, rings));
            }
            let before = self.forest.predecessors(&ring, within)?;
            let wider = self.forest.union(&ring, &before)?;
            assert_ne!(wider, ring, "the target is known to be in reach");
            rings.push(std::mem::replace(&mut ring, wider));
        }
    }

    fn step_into(&self, walk: &mut Walk, set: &Set) {
        let step = self.system.successors(&walk.state).find(|(_, next)| self.forest.contains(set, next));
        let (event, next) = step.expect("the state is known to have a successor there");
        walk.events.push(event);
        (walk.state, walk.has_moved) = (next, true);
    }

    fn go_to(&mut self, walk: &mut Walk, target: &Set, within: &Set) -> Result<(), Limit> {
        let (_, rings) = self.rings(target, within, std::slice::from_ref(&walk.state))?;
        rings.iter().rev().for_each(|ring| self.step_into(walk, ring));
        walk.has_moved = true;
        Ok(())
    }

    /// Goes on into a loop, in a set in which every state has a successor.
    pub fn go_round(&mut self, walk: &mut Walk, within: &Set) -> Result<(), Limit> {
        // The tries get rarer, as each costs a fixpoint.
        for steps in 1.. {
            let here = self.forest.set_of(std::slice::from_ref(&walk.state))?;
            let returning = self.forest.leading_to(&here, within)?;
            if self.system.successors(&walk.state).any(|(_, next)| self.forest.contains(&returning, &next)) {
                walk.tail = Tail::Loop(walk.events.len());
                self.step_into(walk, &returning);
                return self.go_to(walk, &here, &returning);
            }
            (0..steps).for_each(|_| self.step_into(walk, within));
        }
        Ok(())
    }

    pub fn conclude(&mut self, problem: &Problem) -> Result<Conclusion, Inconclusive> {
        let (formula, system) =
            (problem.property.formula().ok_or(Inconclusive::Unsupported)?, Arc::clone(&self.system));
        let mut failing = None;
        for (start, state) in system.starts.iter().enumerate() {
            if failing.is_none() && !self.holds(formula, state)? {
                failing = Some(start);
            }
        }
        let (holds, mut walk) = (failing.is_none(), self.walk_from(failing.unwrap_or(0)));
        if !problem.wants_trail {
            return Ok(Conclusion { holds, trail: None });
        }
        let shows = self.show(formula, holds, &mut walk)?;
        // With several starts, even an empty run tells which inputs fail.
        let is_telling = walk.has_moved || (!holds && (system.starts.len() > 1 || shows != Formula::TRUE));
        let path = self.path(&walk)?;
        Ok(Conclusion { holds, trail: is_telling.then_some(Trail { path, tail: walk.tail, shows }) })
    }

    /// Extends a walk at whose end the formula has this truth, and says in LTL what that shows.
    fn show(&mut self, formula: &Formula, truth: bool, walk: &mut Walk) -> Result<Formula, Limit> {
        let plain = |part: &Formula, otherwise| part.query().map_or(Formula::constant(otherwise), |_| part.clone());
        Ok(match formula {
            Formula::State(_) => formula.clone().being(truth),
            Formula::Not(inner) => self.show(inner, !truth, walk)?,
            Formula::All(parts) | Formula::Any(parts) => {
                let (needs_all, before) = (matches!(formula, Formula::All(_)) == truth, (walk.events.len(), walk.tail));
                let mut shown = Vec::new();
                for part in parts {
                    let is_wanted = (walk.events.len(), walk.tail) == before && (needs_all || shown.is_empty());
                    if is_wanted && self.holds(part, &walk.state)? == truth {
                        shown.push(self.show(part, truth, walk)?);
                    }
                }
                Formula::conjunction(shown)
            }
            Formula::Next(_, then) if truth => {
                self.satisfying(then).map(|then| self.step_into(walk, &then))?;
                Formula::next(Runs::This, self.show(then, true, walk)?)
            }
            Formula::Until(Runs::Some, holding, goal) if truth => {
                let (target, within) = (self.satisfying(goal)?, self.satisfying(holding)?);
                self.go_to(walk, &target, &within)?;
                Formula::until(Runs::This, plain(holding, true), self.show(goal, true, walk)?)
            }
            Formula::Until(Runs::Every, holding, goal) if !truth => {
                let sets = (self.satisfying(holding)?, self.satisfying(goal)?);
                self.failures(&sets.0, &sets.1).and_then(|failures| self.follow_failure(walk, failures))?;
                let is_visible = walk.tail != Tail::Open || holding.query().is_some();
                if is_visible {
                    !Formula::until(Runs::This, plain(holding, true), plain(goal, false))
                } else {
                    Formula::TRUE
                }
            }
            _ => Formula::TRUE,
        })
    }

    fn follow_failure(
        &mut self,
        walk: &mut Walk,
        Failures { broken, breaking, waiting }: Failures,
    ) -> Result<(), Limit> {
        if self.forest.contains(&breaking, &walk.state) {
            return self.go_to(walk, &broken, &breaking);
        }
        let endings = self.endings().and_then(|endings| self.forest.intersection(&endings, &waiting))?;
        let ending = self.forest.leading_to(&endings, &waiting)?;
        if self.forest.contains(&ending, &walk.state) {
            walk.tail = Tail::Rests;
            return self.go_to(walk, &endings, &ending);
        }
        self.staying_in(&waiting, &endings).and_then(|endless| self.go_round(walk, &endless))
    }
}
