//! Zone search with inclusion and partial-order reduction, for any timed model.
//!
//! One search finds the slowest run and another the fastest. Both preserve the endings and whether a run is endless,
//! but the reductions hide the states in between. A claim about those gets a third search, without them.

mod cover;
mod discrete;
mod endless;
mod graph;
mod lanes;
mod matrix;
mod privacy;
mod reactions;
mod search;
mod stepper;
mod stubborn;
mod survey;
mod timetable;

use std::time::Duration;

use self::graph::Graph;
use self::survey::Survey;
use super::board::Board;
use super::claim::Claim;
use super::{Engine, Status};
use crate::explain::Subject;
use crate::space::Explorer;
use crate::space::timed::arrivals::Objective;

pub struct Zones<'a> {
    pub subject: Subject<'a>,
    pub board: &'a Board<'a>,
}

impl Engine for Zones<'_> {
    fn resume(&mut self, slice: Duration) -> Status {
        let budget = self.subject.budget().part(slice);
        let subject = Subject { explorer: Explorer { budget: &budget, ..self.subject.explorer }, ..self.subject };
        let mut survey = Survey::new(subject, self.board);
        let _ = budget.optional(|| decide(subject, self.board, &mut survey));
        survey.post_late_runs();
        if budget.ran_out() { Status::Unfinished } else { Status::Finished }
    }
}

fn decide(subject: Subject, board: &Board, survey: &mut Survey) -> Option<()> {
    let mut graph = Graph::new(subject, true)?;
    for objective in [Objective::Slowest, Objective::Fastest] {
        if survey.open_claims().next().is_some() || !is_known(board, objective) {
            survey.search(&mut graph, objective)?;
        }
    }
    let needs_all_states =
        |claim: &Claim| matches!(claim, Claim::Never(_) | Claim::OneSafe(_) | Claim::Fires(_) | Claim::Bounded);
    if graph.is_reduced && survey.open_claims().any(needs_all_states) {
        drop(graph);
        survey.search(&mut Graph::new(subject, false)?, Objective::Fastest)?;
    }
    Some(())
}

/// Whether a run meets the bound on this side, or there is none.
fn is_known(board: &Board, objective: Objective) -> bool {
    let known = board.durations();
    match objective {
        Objective::Fastest => known.fastest.as_ref().is_some_and(|path| path.time() == known.at_least),
        Objective::Slowest if known.deadlock.is_some() || known.endless_wait.is_some() => true,
        Objective::Slowest => known.slowest.as_ref().is_some_and(|path| Some(path.time()) == known.at_most),
    }
}
