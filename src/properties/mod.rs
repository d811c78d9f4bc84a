//! The questions that can be asked of a model, one a file.

pub mod bounded;
mod can_finish;
mod causes;
mod clean_finish;
mod coloured;
pub mod contest;
pub mod dead_transitions;
pub mod deadline;
mod deadlock;
pub mod further_causes;
mod live;
mod reversible;
mod safe;
pub mod temporal;
pub mod terminates;

use crate::engines::Question;
use crate::explain::Subject;
use crate::options::Check;

pub fn question<'a>(check: Check, subject: Subject<'a>) -> Box<dyn Question + 'a> {
    if let Some(question) = coloured::question(check, subject) {
        return question;
    }
    match check {
        Check::DeadlockFree => Box::new(deadlock::DeadlockFree(subject)),
        Check::CanFinish => Box::new(can_finish::CanFinish(subject)),
        Check::CleanFinish => Box::new(clean_finish::CleanFinish(subject)),
        Check::NoDeadTransitions => Box::new(dead_transitions::NoDeadTransitions(subject)),
        Check::Bounded => Box::new(bounded::Bounded(subject)),
        Check::Live => Box::new(live::Live(subject)),
        Check::Safe => Box::new(safe::Safe(subject)),
        Check::Reversible => Box::new(reversible::Reversible(subject)),
        Check::Terminates => Box::new(terminates::Terminates(subject)),
        Check::Deadline => Box::new(deadline::Deadline(subject)),
    }
}
