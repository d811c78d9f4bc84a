//! A race on the smaller net that reductions with equations leave. It finds a good order sooner, and its states
//! settle what needs no run: bounds, which rules fire, and simple invariants.

use std::time::Duration;

use super::race::Race;
use super::system::{System, as_variables};
use crate::budget::{Budget, Limit};
use crate::diagram::{Forest, Merged, Set, Solutions};
use crate::engines::board::Board;
use crate::engines::claim::{Claim, Finding};
use crate::engines::method::Technique;
use crate::model::Query;
use crate::space::Explorer;

/// With many tokens, a net that is only a little smaller is hardly easier. It is given up after a rehearsal this long.
const SHORT_REHEARSAL: Duration = Duration::from_millis(150);
/// It may outlast the turn, since there is only one try.
const TIME_TO_SETTLE: Duration = Duration::from_millis(500);

pub struct Scouts<'a> {
    explorer: Explorer<'a>,
    merged: Merged,
    pub race: Race<'a>,
}

impl<'a> Scouts<'a> {
    pub fn new(explorer: Explorer<'a>, system: &System, max_bytes: u64) -> Option<Self> {
        let merged = Merged::of(&system.events, &system.starts)?;
        let race = Race::new(&merged.events, std::slice::from_ref(&merged.start), explorer, max_bytes);
        Some(Self { explorer, merged, race })
    }

    /// Returns an order for the system itself, unless it gives up. After [`Limit::Time`] it can go on.
    pub fn run(&mut self, system: &System, board: &Board, turn: &Budget) -> Result<Option<Vec<usize>>, Limit> {
        let is_much_smaller = 3 * self.merged.start.len() <= 2 * system.starts[0].len();
        let (mut forest, states) = match self.race.run(turn) {
            Err(Limit::Time) if !is_much_smaller && self.race.rehearsed() > SHORT_REHEARSAL => return Ok(None),
            outcome => outcome?,
        };
        let budget = self.explorer.budget.part(TIME_TO_SETTLE);
        forest.allow(budget.clone(), turn.max_bytes);
        // What is left open is settled on the diagram of the system itself.
        let _ = budget.optional(|| self.settle(system, board, &mut forest, &states));
        Ok(Some(self.merged.original_order(forest.order())))
    }

    fn settle(&self, system: &System, board: &Board, forest: &mut Forest, states: &Set) -> Result<(), Limit> {
        let solutions = Solutions::new(&self.merged, forest, states);
        for index in board.wanted() {
            let sum = board.questions.get(index).and_then(|question| question.wanted_maximum());
            let finding = match (sum, board.claim(index)) {
                (Some(terms), _) => Some(Finding::Maximum(solutions.maximum(forest, &system.terms(terms))?)),
                (_, Claim::Fires(groups)) => {
                    let counter = solutions.counter(forest, states, forest.budget())?;
                    let fires = system.fired_rules(|event| solutions.count_enabling(&counter, event))?;
                    Finding::of_firings(groups, |rule| Some(fires[rule]))
                }
                (_, claim) if let Some(bad_state) = claim.bad_state().filter(|_| claim.is_invariant()) => {
                    rules_out(&solutions, forest, &system.translate(&bad_state))?.then_some(Finding::Proved)
                }
                _ => None,
            };
            finding.into_iter().for_each(|finding| board.settle(index, finding, Technique::Diagrams.into()));
        }
        Ok(())
    }
}

/// Whether the greatest values of its sums show that no state satisfies a translated query.
fn rules_out(solutions: &Solutions, forest: &mut Forest, query: &Query) -> Result<bool, Limit> {
    match query {
        Query::AtLeast(terms, least) => Ok(solutions.maximum(forest, &as_variables(terms))? < *least),
        Query::All(parts) => {
            parts.iter().try_fold(false, |is_out, part| Ok(is_out || rules_out(solutions, forest, part)?))
        }
        Query::Any(parts) => {
            parts.iter().try_fold(true, |is_out, part| Ok(is_out && rules_out(solutions, forest, part)?))
        }
        _ => Ok(false),
    }
}
