//! A fair loop that stops the clock: the time at which it does, and what it keeps from happening.

use crate::engines::temporal::Pace;
use crate::explain::{Inconclusive, Run, Subject};
use crate::interpreter::{Action, State, StepKind};
use crate::model::{Event, TransitionId, in_seconds};
use crate::net::timed::{Schedule, Zone};
use crate::net::{Cause, Path};
use crate::options::Fairness;
use crate::words;

/// Times that enter the loop with the clock values at which it is fair, and that stay there.
pub fn schedule(subject: Subject, pace: Pace, path: &Path, loop_from: usize) -> Option<Schedule> {
    let net = subject.net();
    let timed = net.timed()?;
    let way_in = path.prefix(loop_from);
    let values = Zone::point(&pace.standstill(subject.model, &timed.clocks(&net.end_of(&way_in)))?);
    let mut schedule = timed.schedule(&way_in, |zone| zone.meeting(&values, |clock| clock))?;
    schedule.times.resize(path.hops.len(), schedule.end);
    Some(schedule)
}

/// Asks the interpreter, which has the run's own clock values, whether time can pass in the loop,
/// and whether an end or a timer is put off unfairly.
pub fn confirm(subject: Subject, fairness: Fairness, path: &Path, loop_from: usize) -> Result<(), Inconclusive> {
    let (interpreter, mut states, mut index) = (subject.interpreter, Vec::new(), 0);
    // A state is seen before the wait in it, so the loop's first is taken when it comes round again.
    let (run, _) = subject.replay_in_two_parts(path, loop_from, &mut |state| {
        if index > loop_from {
            states.push(state.clone());
        }
        index += 1;
    })?;
    states.push(run.end);
    let is_possible = |state: &State, cause| match cause {
        Cause::Step(action) => interpreter.moves(state, action).is_ok_and(|moves| !moves.is_empty()),
        Cause::Event(event) => !interpreter.occurrences(state, event).is_empty(),
        _ => false,
    };
    let is_neglected = |cause: Cause| {
        let is_owed = match fairness {
            Fairness::Strong => states.iter().any(|state| is_possible(state, cause)),
            _ => states.iter().all(|state| is_possible(state, cause)),
        };
        is_owed && !takes(subject, path, loop_from, cause)
    };
    let is_still = states.iter().all(|state| matches!(interpreter.longest_wait(state), Some((0, _))));
    if is_still && !states.iter().flat_map(awaited).any(is_neglected) { Ok(()) } else { Err(Inconclusive::Replay) }
}

/// The ends and the timers that a state has yet to see.
fn awaited(state: &State) -> impl Iterator<Item = Cause> {
    let ends = state.running.keys().map(|&transition| Cause::Step(Action { transition, kind: StepKind::End }));
    ends.chain(state.pending.timers.keys().map(|&id| Cause::Event(Event::Timer(id))))
}

fn takes(subject: Subject, path: &Path, loop_from: usize, cause: Cause) -> bool {
    path.hops[loop_from..].iter().any(|hop| subject.net().rules[hop.rule].cause == cause)
}

/// For a loop that was given a [`schedule`].
pub fn note(subject: Subject, run: &Run, path: &Path, loop_from: usize) -> Option<String> {
    path.schedule.as_ref()?;
    let name = |id: TransitionId| subject.model.transitions[id].name();
    let missed = awaited(&run.end).find(|&cause| !takes(subject, path, loop_from, cause));
    let consequence = match missed {
        Some(Cause::Step(action)) => format!(", so `{}` never ends", name(action.transition)),
        Some(Cause::Event(Event::Timer(id))) => format!(", so the timer of `{}` never goes off", name(id)),
        _ => String::new(),
    };
    let moment = match run.now {
        0 => "at the start".into(),
        now => format!("{} into the run", words::duration(in_seconds(now))),
    };
    Some(format!("the loop takes no time, and stops the clock {moment}{consequence}"))
}
