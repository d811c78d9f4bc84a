//! Decides temporal formulas from as few states as they need.

use std::time::Duration;

use rayon::prelude::*;

use super::claim::{Board, Claim, Finding, Outcome};
use crate::search::Limit;
use crate::space::Engine;
use crate::temporal::decide_on_the_fly;

const METHOD: &str = "on-the-fly search";

/// Gives each formula this much time, and returns those for which more could help.
pub fn attempt(board: &Board, claims: &[usize], engine: Engine, time: Duration) -> Vec<usize> {
    let needs_time = |&index: &usize| {
        let Claim::Temporal(problem) = &board.claims[index] else { return false };
        let problem = problem.simplified(|query| board.rules_out(query));
        // One order of steps may miss for long what another finds at once.
        [time / 8, time / 8, time / 8, time].into_iter().zip(time.as_micros() as u64..).all(|(time, seed)| {
            let budget = engine.budget.part(time);
            match decide_on_the_fly(&problem, Engine { budget: &budget, ..engine }, seed) {
                Ok(conclusion) => {
                    board
                        .settle(index, Some(Outcome { finding: Finding::Temporal(conclusion), method: METHOD.into() }));
                    false
                }
                Err(limit) => limit == Limit::Time,
            }
        })
    };
    match engine.tuning.parallel {
        true => claims.par_iter().copied().with_max_len(1).filter(needs_time).collect(),
        false => claims.iter().copied().filter(needs_time).collect(),
    }
}
