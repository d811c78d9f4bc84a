//! Decides temporal formulas from as few states as they need.

use std::time::Duration;

use rayon::prelude::*;

use super::lazy::decide_on_the_fly;
use crate::budget::Limit;
use crate::engines::claim::{Board, Claim, Finding, Outcome};
use crate::space::Explorer;

const METHOD: &str = "on-the-fly search";

/// Gives each formula this much time, and returns those for which more could help.
pub fn attempt(board: &Board, claims: &[usize], explorer: Explorer, time: Duration) -> Vec<usize> {
    let needs_time = |&index: &usize| {
        let Claim::Temporal(problem) = &board.claims[index] else { return false };
        let problem = problem.simplified(|query| board.rules_out(query));
        // One order of steps may miss for long what another finds at once.
        [time / 8, time / 8, time / 8, time].into_iter().zip(time.as_micros() as u64..).all(|(time, seed)| {
            let budget = explorer.budget.part(time);
            match decide_on_the_fly(&problem, Explorer { budget: &budget, ..explorer }, seed) {
                Ok(conclusion) => {
                    board
                        .settle(index, Some(Outcome { finding: Finding::Temporal(conclusion), method: METHOD.into() }));
                    false
                }
                Err(limit) => limit == Limit::Time,
            }
        })
    };
    match explorer.tuning.parallel {
        true => claims.par_iter().copied().with_max_len(1).filter(needs_time).collect(),
        false => claims.iter().copied().filter(needs_time).collect(),
    }
}
