//! Puts the rounds of the reminders back into a run of the rest, by playing it on the interpreter.

use std::cmp::Reverse;

use hashbrown::HashMap;

use super::slice::Slice;
use crate::budget::Lease;
use crate::engines::derived::{Retelling, RetoldStep, rules_by_cause};
use crate::explain::Subject;
use crate::interpreter::{Action, State, StepKind};
use crate::model::{Event, Time, TransitionId};
use crate::net::timed::{Clock, Schedule};
use crate::net::{Cause, Hop, Path, RuleId};

/// A longer trace is of no use to anyone.
const MAX_HOPS: usize = 1_000_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    /// A round that can be left out is, and tails take their least time.
    Fast,
    /// A reminder goes before all else that is due at the same instant, and tails take their greatest time.
    Slow,
}

pub struct Playback<'p> {
    subject: Subject<'p>,
    pace: Pace,
    rules: HashMap<Cause, RuleId>,
    /// The transitions of the slice, in the order in which they are preferred.
    cut: Vec<TransitionId>,
    /// The timers that go off without being told to.
    timers: Vec<TransitionId>,
    pub state: State,
    pub path: Path,
    lease: Lease<'p>,
}

impl<'p> Playback<'p> {
    /// Where the rest comes to a halt and no reminder goes on, the tails finish, and the run arrives with its last step.
    pub fn of(subject: Subject<'p>, slice: &Slice, rest: Subject, path: &Path, pace: Pace) -> Option<Self> {
        let rules = rules_by_cause(subject.net());
        let counterpart = |cause| match cause {
            Cause::Step(action) if slice.has(action.transition) => None,
            Cause::LowerBoundExpiry(_) => None,
            _ => rules.get(&cause).copied(),
        };
        let Retelling { start, steps, end, last } = Retelling::of(subject.net(), rest, path, counterpart)?;
        let mut cut = Vec::from_iter(subject.model.transitions.indices().filter(|&id| slice.has(id)));
        cut.sort_by_key(|&id| Reverse(slice.spans[id]));
        if pace == Pace::Fast {
            cut.reverse();
        }
        let state = subject.interpreter.starts().ok()?.swap_remove(start);
        let path = Path { schedule: Some(Schedule::default()), ..Path::at(&subject.net().starts[start]) };
        let (timers, lease) = (cut.clone(), subject.budget().empty_lease());
        let mut playback = Self { subject, pace, rules, cut, timers, state, path, lease };
        for step in &steps {
            playback.wait_until(step.time)?;
            // The rest may see events while it waits for a last round that the model does not have.
            if playback.has_ended() {
                break;
            }
            playback.take(step)?;
        }
        if rest.interpreter.is_idle(&last) && !rest.interpreter.satisfies(&last, &slice.is_reminding()) {
            playback.drain()?;
        } else {
            playback.wait_until(end)?;
        }
        Some(playback)
    }

    /// Goes on past the end of the run, with every timer that comes.
    pub fn linger_until(&mut self, time: Time) -> Option<()> {
        self.timers = self.subject.model.transitions.indices().collect();
        self.wait_until(time)
    }

    fn has_ended(&self) -> bool {
        self.subject.interpreter.is_idle(&self.state) && self.subject.interpreter.is_ending(&self.state)
    }

    /// The rest must let that much time pass. It stops at an ending.
    fn wait_until(&mut self, time: Time) -> Option<()> {
        self.take_urgent_steps()?;
        let rounds = |id| (time - self.path.time()) / Clock::Timer(id).window(self.subject.model).1;
        let running = self.cut.iter().copied().filter(|id| self.state.pending.timers.contains_key(id));
        if running.map(rounds).any(|rounds| rounds > MAX_HOPS as Time / 2) && !self.has_ended() {
            return None;
        }
        while !self.has_ended() {
            let left = time - self.path.time();
            let is_eager = |cause| match cause {
                Cause::Event(_) => self.pace == Pace::Slow && self.subject.interpreter.urgent(&self.state).is_none(),
                _ => true,
            };
            match self.next_due().filter(|&(wait, cause)| wait < left || (wait == left && is_eager(cause))) {
                Some((wait, cause)) => self.let_come(wait, cause)?,
                None => return self.wait(left.max(0)),
            }
        }
        Some(())
    }

    fn drain(&mut self) -> Option<()> {
        self.timers = self.subject.model.transitions.indices().collect();
        self.take_urgent_steps()?;
        while !self.state.running.is_empty() {
            let (wait, cause) = self.next_due()?;
            self.let_come(wait, cause)?;
        }
        Some(())
    }

    /// The next timer or end that it sees to, and the time until then.
    fn next_due(&self) -> Option<(Time, Cause)> {
        let timer = |&id: &TransitionId| Some((*self.state.pending.timers.get(&id)?, Cause::Event(Event::Timer(id))));
        let end = |&transition: &TransitionId| {
            let (age, duration) =
                (self.state.instances(transition).first()?.age, self.subject.model.duration(transition));
            let time = if self.pace == Pace::Fast { duration.least } else { duration.most? };
            Some((time - age, Cause::Step(Action { transition, kind: StepKind::End })))
        };
        self.cut.iter().filter_map(end).chain(self.timers.iter().filter_map(timer)).min_by_key(|due| due.0)
    }

    fn let_come(&mut self, wait: Time, cause: Cause) -> Option<()> {
        self.wait(wait)?;
        self.take_any(cause)?;
        self.take_urgent_steps()
    }

    fn take_urgent_steps(&mut self) -> Option<()> {
        let Subject { model, interpreter, .. } = self.subject;
        let is_urgent = |state: &State, id| interpreter.has_trigger(state, id) && interpreter.is_enabled(state, id);
        while let Some(id) = self.cut.iter().copied().find(|&id| is_urgent(&self.state, id)) {
            self.take_any(Cause::Step(Action::beginning(model, id)))?;
        }
        Some(())
    }

    fn wait(&mut self, time: Time) -> Option<()> {
        self.subject.interpreter.wait(&mut self.state, time);
        self.path.schedule.as_mut()?.end += time;
        Some(())
    }

    fn take_any(&mut self, cause: Cause) -> Option<()> {
        self.take(&RetoldStep { rule: *self.rules.get(&cause)?, values: Vec::new(), time: self.path.time() })
    }

    fn take(&mut self, step: &RetoldStep) -> Option<()> {
        let (interpreter, net, state) = (self.subject.interpreter, self.subject.net(), &mut self.state);
        let has_values = |after: &State| net.agrees(after, step.values.iter().copied());
        match net.rules[step.rule].cause {
            Cause::Step(action) => {
                let moves = interpreter.moves(state, action).ok()?;
                let chosen = moves.iter().find(|it| moves.len() == 1 || interpreter.preview(state, it, has_values))?;
                interpreter.apply(state, chosen);
            }
            Cause::Event(event) => {
                let occurrences = interpreter.occurrences(state, event);
                let fits = |occurrence: &_| {
                    let mut after = state.clone();
                    interpreter.occur(&mut after, occurrence);
                    has_values(&after)
                };
                let chosen = occurrences.iter().find(|it| occurrences.len() == 1 || fits(it))?;
                interpreter.occur(state, chosen);
            }
            Cause::LowerBoundExpiry(_) | Cause::Composite => return None,
        }
        let hop = net.hop_into(step.rule, state);
        self.lease.grow(2 * (size_of::<Hop>() + size_of::<Time>()) as u64 + size_of_val(&*hop.written) as u64).ok()?;
        self.path.hops.push(hop);
        let schedule = self.path.schedule.as_mut()?;
        schedule.times.push(schedule.end);
        (self.path.hops.len() <= MAX_HOPS).then_some(())
    }
}
