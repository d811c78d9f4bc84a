//! Guided runs of a timed workflow, on the interpreter. A run can show a violation, that a transition
//! fires, or how long the workflow can take. It is never a proof of the opposite.

mod script;
mod simulation;

pub use self::script::{Cue, Script};
use self::simulation::Simulator;
pub use self::simulation::{Guidance, Pace};
use super::board::Board;
use super::claim::{Claim, Finding};
use super::method::Technique;
use crate::explain::{Durations, Subject};
use crate::interpreter::State;
use crate::model::Query;
use crate::net::Path;

const MIN_RANDOM_RUNS: usize = 12;
/// The first few each have a habit.
const HABITS: usize = 3;

/// Makes runs, and posts all that they show.
pub struct Runs<'r> {
    subject: Subject<'r>,
    pub board: &'r Board<'r>,
    simulator: Simulator<'r>,
}

impl<'r> Runs<'r> {
    pub fn new(subject: Subject<'r>, board: &'r Board<'r>) -> Option<Self> {
        Some(Self { subject, board, simulator: Simulator::new(subject)? })
    }

    /// A run that stops where its script does. Nothing is posted.
    pub fn rehearse(&self, guidance: &Guidance) -> Path {
        self.simulator.rehearse(guidance)
    }

    /// While a transition is sought, it makes three times as many as it took to show the last new one.
    pub fn try_some_at_random(&self) {
        let fired = || self.subject.net().beginnings.iter().filter(|&&rule| self.board.has_fired(rule)).count();
        let (mut number, mut last_fruitful) = (0, 0);
        while number < MIN_RANDOM_RUNS || (self.seeks_firings() && number < 3 * last_fruitful) {
            let (before, habit) = (fired(), (number < HABITS).then_some(number));
            let guidance = Guidance { start: number, seed: number as u64, habit, ..Guidance::default() };
            let has_ended = self.run(&guidance, if number % 3 == 2 { Pace::Fast } else { Pace::Slow });
            if fired() > before {
                last_fruitful = number;
            } else if !has_ended && habit.is_none() {
                // Runs that do not end are the dearest.
                break;
            }
            number += 1;
        }
    }

    pub fn seeks_firings(&self) -> bool {
        self.board.open().any(|index| matches!(self.board.claim(index), Claim::Fires(_)))
    }

    pub fn try_one(&self, guidance: &Guidance, pace: Pace) {
        self.run(guidance, pace);
    }

    /// Returns whether it has come to an ending.
    fn run(&self, guidance: &Guidance, pace: Pace) -> bool {
        let Self { subject, board, simulator } = self;
        let bad_states = |at_endings: bool| -> Vec<(usize, Query)> {
            let claims = board.open().filter(|&index| board.claim(index).bad_ending().is_some() == at_endings);
            claims.filter_map(|index| Some((index, board.claim(index).bad_state()?))).collect()
        };
        let refute = |sought: &mut Vec<(usize, Query)>, state: &State, path: &Path| {
            for (index, _) in sought.extract_if(.., |(_, query)| subject.interpreter.satisfies(state, query)) {
                if board.claim(index).is_refuted_by(path) {
                    board.settle(index, Finding::Run(path.clone()), Technique::GuidedRun.into());
                }
            }
        };
        let mut sought = bad_states(false);
        let (end, path) = simulator.run(guidance, pace, &mut |state, path| refute(&mut sought, state, path));
        refute(&mut bad_states(true), &end, &path);
        board.note_fired(path.hops.iter().map(|hop| hop.rule));
        for index in board.open() {
            if let Claim::Fires(groups) = board.claim(index)
                && groups.iter().all(|group| group.iter().any(|&rule| board.has_fired(rule)))
            {
                board.settle(index, Finding::Proved, Technique::GuidedRun.into());
            }
        }
        let cut_short = (!subject.interpreter.is_ending(&end)).then(|| path.clone());
        board.post_durations(Durations::of_run(*subject, &end, path), Technique::GuidedRun);
        for index in board.open() {
            if let (&Claim::InTime(_, limit), Some(path)) = (board.claim(index), &cut_short)
                && path.time() > limit
            {
                board.settle(index, Finding::Late(path.clone()), Technique::GuidedRun.into());
            }
        }
        cut_short.is_none()
    }
}
