//! The operations in which properties are defined, on sets of states.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use super::sets::Sets;
use crate::budget::Limit;
use crate::diagram::Set;
use crate::engines::claim::Finding;
use crate::engines::problem::Tail;
use crate::engines::state_space::{Found, StateSpace, Target};
use crate::explain::Inconclusive;
use crate::model::{Formula, Query, Runs, TransitionId};
use crate::net::{Path, RuleId};
use crate::space::Lasso;

pub struct Space<'s, 'a> {
    sets: RefCell<&'s mut Sets<'a>>,
    /// Why it could not tell which rules fire.
    pub stopped: Cell<Option<Limit>>,
}

impl<'s, 'a> Space<'s, 'a> {
    pub fn new(sets: &'s mut Sets<'a>) -> Self {
        Self { sets: RefCell::new(sets), stopped: Cell::new(None) }
    }
}

impl Sets<'_> {
    fn path_into(&mut self, target: &Set) -> Found<Path> {
        self.walk_into(target)?.map(|walk| self.path(&walk)).transpose()
    }

    fn cut_off_from(&mut self, query: Query) -> Result<Set, Limit> {
        self.satisfying(&!Formula::eventually(Runs::Some, Formula::State(query)))
    }

    /// Those from which the one start cannot be reached.
    fn of_no_return(&mut self) -> Result<Set, Limit> {
        let returning = self.returning()?;
        self.others_than(&returning)
    }
}

impl StateSpace for Space<'_, '_> {
    fn is_complete(&self) -> bool {
        true
    }

    fn fires(&self, rule: RuleId) -> Option<bool> {
        self.sets.borrow_mut().fires().map(|fires| fires[rule]).inspect_err(|&limit| self.stopped.set(Some(limit))).ok()
    }

    fn run_to(&self, query: &Query) -> Found<Path> {
        let mut sets = self.sets.borrow_mut();
        let target = sets.matching(query)?;
        sets.path_into(&target)
    }

    fn cut_off_from(&self, target: Target) -> Found {
        let mut sets = self.sets.borrow_mut();
        let doomed = match target {
            Target::Ending(query) => sets.cut_off_from(Query::all([Query::Ending, query.clone()]))?,
            Target::State(query) => sets.cut_off_from(query.clone())?,
            Target::Start if sets.system.starts.len() == 1 => sets.of_no_return()?,
            Target::Start => return Err(Inconclusive::Unsupported),
        };
        Ok(sets.path_into(&doomed)?.map(Finding::Doomed))
    }

    fn lost_transitions(&self) -> Found {
        let mut sets = self.sets.borrow_mut();
        let system = Arc::clone(&sets.system);
        let (transitions, fires) = (system.net.beginnings.indices(), sets.fires()?.clone());
        let never_fires = |id: TransitionId| !fires[system.net.beginnings[id]];
        if transitions.clone().any(never_fires) {
            return Ok(Some(Finding::Lost(
                Path::at(&system.net.starts[0]),
                transitions.filter(|&id| never_fires(id)).collect(),
            )));
        }
        // One fixpoint then does for all transitions.
        if system.starts.len() == 1 && sets.of_no_return()?.is_empty() {
            return Ok(None);
        }
        for id in transitions {
            let without = sets.cut_off_from(Query::Enabled(id))?;
            if let Some(path) = sets.path_into(&without)? {
                return Ok(Some(Finding::Lost(path, vec![id])));
            }
        }
        Ok(None)
    }

    /// The states are finite in number.
    fn pump(&self) -> Found {
        Ok(None)
    }

    fn cycle(&self) -> Found {
        let mut sets = self.sets.borrow_mut();
        let (all, none) = (sets.states.clone(), sets.forest.empty());
        let endless = sets.staying_in(&all, &none)?;
        let Some(mut walk) = sets.walk_into(&endless)? else { return Ok(None) };
        sets.go_round(&mut walk, &endless)?;
        let Tail::Loop(loop_from) = walk.tail else { unreachable!("the walk has gone round") };
        Ok(Some(Finding::Cycle(Lasso { path: sets.path(&walk)?, loop_from })))
    }
}
