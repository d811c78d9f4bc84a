//! A run as a list of timed steps, which need not fit the model exactly.

use std::collections::VecDeque;

use crate::dataflow::Outcome;
use crate::explain::Subject;
use crate::interpreter::{Action, Interpreter, State, StepKind};
use crate::model::{Event, Time};
use crate::net::{Cause, Path};

/// Steps outside the script that may be taken to reach the rest of it, beyond one for each of its own.
const SPARE_STEPS: usize = 200;

#[derive(Clone)]
pub struct Cue {
    pub time: Time,
    /// `None` only waits.
    pub cause: Option<Cause>,
    pub outcome: Option<Outcome>,
}

/// In the order of time.
#[derive(Clone, Default)]
pub struct Script {
    pub cues: Vec<Cue>,
}

impl Script {
    /// The steps of a path, and the state in which it starts.
    pub fn of(subject: Subject, path: &Path) -> Option<(Self, State)> {
        let (net, interpreter) = (subject.net(), subject.interpreter);
        let schedule = path.schedule.clone().or_else(|| net.timed()?.schedule(path, Some))?;
        let start = interpreter.starts().ok()?.into_iter().find(|state| net.agrees_fully(state, &path.start))?;
        let (mut state, mut now, mut cues) = (start.clone(), 0, Vec::new());
        for (hop, &time) in path.hops.iter().zip(&schedule.times) {
            interpreter.wait(&mut state, time - std::mem::replace(&mut now, time));
            let cause = net.rules[hop.rule].cause;
            let outcome = match cause {
                Cause::Step(action) => {
                    let step = subject.move_for(&mut state, action, hop)?;
                    interpreter.apply(&mut state, &step);
                    Some(step.outcome)
                }
                Cause::Event(event) => {
                    let occurrence = subject.occurrence_for(&state, event, hop)?;
                    interpreter.occur(&mut state, &occurrence);
                    None
                }
                Cause::LowerBoundExpiry(_) | Cause::Composite => continue,
            };
            cues.push(Cue { time, cause: Some(cause), outcome });
        }
        cues.push(Cue { time: schedule.end, cause: None, outcome: None });
        Some((Self { cues }, start))
    }

    pub fn until(&self, end: Time) -> Self {
        Self { cues: self.cues.iter().take_while(|cue| cue.time <= end).cloned().collect() }
    }

    pub fn length(&self) -> Time {
        self.cues.last().map_or(0, |cue| cue.time)
    }
}

/// Gives each cue as close to its time as the model allows. One that is not possible yet is kept for later.
pub struct Prompter<'p> {
    interpreter: Interpreter<'p>,
    pending: VecDeque<&'p Cue>,
    spare_steps: usize,
}

impl<'p> Prompter<'p> {
    pub fn new(interpreter: Interpreter<'p>, script: &'p Script) -> Self {
        Self { interpreter, pending: script.cues.iter().collect(), spare_steps: script.cues.len() + SPARE_STEPS }
    }

    /// A step for now, or a time to wait for. `None` once the script is over, or cannot go on.
    pub fn next(&mut self, state: &State, now: Time) -> Option<Cue> {
        let (model, limit) = (self.interpreter.model, self.interpreter.longest_wait(state));
        let is_urgent = matches!(limit, Some((0, _))) && self.interpreter.urgent(state).is_some();
        while self.pending.front().is_some_and(|cue| cue.cause.is_none() && cue.time <= now) {
            self.pending.pop_front();
        }
        if self.pending.is_empty() || (!is_urgent && self.interpreter.is_ending(state)) {
            return None;
        }
        let due = self.pending.partition_point(|cue| cue.time <= now);
        if let Some(index) = self.pending.range(..due).position(|cue| self.is_possible(state, cue, is_urgent)) {
            return self.pending.remove(index).cloned();
        }
        if let Some((0, id)) = limit {
            let cause = match state.pending.timers.get(&id) {
                _ if is_urgent => Cause::Step(Action::beginning(model, id)),
                Some(0) => Cause::Event(Event::Timer(id)),
                _ => Cause::Step(Action { transition: id, kind: StepKind::End }),
            };
            return self.forced(state, now, cause, is_urgent);
        }
        let ripening = state.running.iter().map(|(&id, instances)| model.duration(id).least - instances[0].age);
        let waits = ripening.filter(|&wait| wait > 0).chain(limit.map(|(wait, _)| wait));
        let time = waits.map(|wait| now.saturating_add(wait)).chain(self.pending.get(due).map(|cue| cue.time)).min()?;
        Some(Cue { time, cause: None, outcome: None })
    }

    /// Time cannot pass, so a later cue is given early. Among urgent transitions, any may go.
    fn forced(&mut self, state: &State, now: Time, cause: Cause, is_urgent: bool) -> Option<Cue> {
        let begins = |cue: &Cue| matches!(cue.cause, Some(Cause::Step(action)) if action.kind != StepKind::End);
        let will_do =
            |cue: &&Cue| cue.cause == Some(cause) || (is_urgent && begins(cue) && self.is_possible(state, cue, true));
        if let Some(index) = self.pending.iter().position(will_do) {
            return self.pending.remove(index).map(|cue| Cue { time: now, ..cue.clone() });
        }
        self.spare_steps = self.spare_steps.checked_sub(1)?;
        Some(Cue { time: now, cause: Some(cause), outcome: None })
    }

    fn is_possible(&self, state: &State, cue: &Cue, is_urgent: bool) -> bool {
        let interpreter = self.interpreter;
        match cue.cause {
            Some(Cause::Step(Action { transition, kind: StepKind::End })) => {
                let least = interpreter.model.duration(transition).least;
                state.instances(transition).first().is_some_and(|oldest| oldest.age >= least)
            }
            Some(Cause::Step(Action { transition, .. })) => {
                interpreter.has_trigger(state, transition) && interpreter.is_enabled(state, transition)
            }
            _ if is_urgent => false,
            Some(Cause::Event(Event::External(first))) => {
                let mut listeners = interpreter
                    .model
                    .trigger(first)
                    .into_iter()
                    .flat_map(|event| interpreter.model.waiting_for(event.clone()));
                listeners.any(|id| interpreter.is_enabled(state, id))
            }
            Some(Cause::Event(event)) => !interpreter.occurrences(state, event).is_empty(),
            _ => false,
        }
    }
}
