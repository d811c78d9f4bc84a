//! On-the-fly model checking: evaluates a formula depth first, and makes only the states that it
//! needs. It applies to CTL and LTL on any net, finite or not, and can show both verdicts.

use std::time::Duration;

use rayon::prelude::*;

use super::lazy::decide_on_the_fly;
use crate::budget::Limit;
use crate::engines::board::Board;
use crate::engines::claim::{Claim, Finding};
use crate::engines::method::Technique;
use crate::engines::{Engine, Status};
use crate::space::Explorer;

/// Short tries grow from this, both in number and in length.
const SHORT_TRY: Duration = Duration::from_micros(250);

pub struct OnTheFly<'a> {
    pub explorer: Explorer<'a>,
    pub board: &'a Board<'a>,
    /// The entries for which more time could help.
    pub formulas: Vec<usize>,
}

impl OnTheFly<'_> {
    fn attempt(&self, index: usize, time: Duration) -> Status {
        let Claim::Temporal(problem) = self.board.claim(index) else { return Status::Finished };
        let problem = problem.simplified(|query| self.board.rules_out(query));
        // One order of steps may miss for long what another finds at once.
        let short_tries = time.div_duration_f64(SHORT_TRY).sqrt() as u32;
        let times = std::iter::repeat_n(time / short_tries.max(1), short_tries as usize).chain([time / 2]);
        let budget = self.explorer.budget.part(time.saturating_mul(2));
        let tries = times.zip(time.as_micros() as u64..).take_while(|_| budget.check().is_ok());
        match decide_on_the_fly(&problem, Explorer { budget: &budget, ..self.explorer }, tries) {
            Ok(conclusion) => self.board.settle(index, Finding::Temporal(conclusion), Technique::OnTheFly.into()),
            Err(Limit::Time) => return Status::Unfinished,
            Err(_) => {}
        }
        Status::Finished
    }
}

impl Engine for OnTheFly<'_> {
    /// Each formula gets the whole slice.
    fn resume(&mut self, slice: Duration) -> Status {
        let needs_time = |&index: &usize| self.board.is_open(index) && self.attempt(index, slice) == Status::Unfinished;
        self.formulas = if self.explorer.tuning.parallel {
            self.formulas.par_iter().copied().with_max_len(1).filter(needs_time).collect()
        } else {
            self.formulas.iter().copied().filter(needs_time).collect()
        };
        if self.formulas.is_empty() { Status::Finished } else { Status::Unfinished }
    }
}
