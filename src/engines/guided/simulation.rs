//! Makes one run: first by a script if there is one, and then by a plan, with extreme durations.

use std::collections::VecDeque;

use fastrand::Rng;
use hashbrown::HashMap;

use super::script::{Cue, Prompter, Script};
use crate::dataflow::Outcome;
use crate::explain::Subject;
use crate::interpreter::{Action, State, StepKind};
use crate::model::{ByPlace, ByTransition, Event, Time, TransitionId, Trigger};
use crate::net::timed::Schedule;
use crate::net::{Cause, Path, RuleId};

/// Reminders included. A longer trace is of no use to anyone.
const MAX_STEPS: usize = 400_000;
/// For each transition, beyond those that are planned.
const FREE_STEPS: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    /// Everything happens as early as it can.
    Fast,
    /// Everything happens as late as it can. What has no upper bound happens once nothing else will.
    Slow,
    /// The same, but the environment raises no event that no timer competes with.
    Unaided,
    /// The same, and an operation with no upper bound never ends.
    Stalling,
}

/// What to do where there is a choice. What is not planned is left to chance.
#[derive(Clone, Default)]
pub struct Guidance<'g> {
    pub start: usize,
    /// What comes before the plan.
    pub script: Option<&'g Script>,
    /// The transitions to begin, in their order.
    pub plan: Vec<(TransitionId, &'g Outcome)>,
    /// Whether steps that are possible at once go in a random order, and not in that of the plan.
    pub shuffles: bool,
    /// Where no outcome is planned, it is always the one at this index. Chance would seldom let a hundred jobs all succeed.
    pub habit: Option<usize>,
    pub seed: u64,
}

/// What all runs of one model share.
pub struct Simulator<'s> {
    subject: Subject<'s>,
    starts: Vec<State>,
    rules: HashMap<Cause, RuleId>,
    /// Each transition that waits for an external event, with the event and the transitions that compete with it.
    listeners: Vec<(TransitionId, Event, Vec<TransitionId>)>,
}

impl<'s> Simulator<'s> {
    pub fn new(subject: Subject<'s>) -> Option<Self> {
        let model = subject.model;
        let mut takers: ByPlace<Vec<TransitionId>> = model.by_place(Vec::new());
        for (id, transition) in model.transitions.iter_enumerated() {
            transition.touches().iter().filter(|touch| touch.empties()).for_each(|touch| takers[touch.place].push(id));
        }
        let (mut first_listeners, mut listeners) = (HashMap::new(), Vec::new());
        for (id, transition) in model.transitions.iter_enumerated() {
            if let Some(Trigger::Event(name)) = model.trigger(id) {
                let inputs = transition.touches().iter().filter(|touch| touch.needs > 0);
                let rivals = inputs.flat_map(|touch| &takers[touch.place]).copied().filter(|&rival| rival != id);
                listeners.push((id, Event::External(*first_listeners.entry(name).or_insert(id)), rivals.collect()));
            }
        }
        let rules = subject.net().rules.iter_enumerated().map(|(id, rule)| (rule.cause, id)).collect();
        Some(Self { subject, starts: subject.interpreter.starts().ok()?, rules, listeners })
    }

    /// Goes on until the run ends or stalls, or is too long. `see` is shown every state, and the path to it.
    pub fn run(&self, guidance: &Guidance, pace: Pace, see: &mut dyn FnMut(&State, &Path)) -> (State, Path) {
        let mut run = self.begin(guidance, pace);
        see(&run.state, &run.path);
        if let Some(script) = guidance.script {
            run.follow(script, see);
        }
        while run.may_go_on() && run.advance().is_some() {
            see(&run.state, &run.path);
        }
        (run.state, run.path)
    }

    /// Stops where the script does.
    pub fn rehearse(&self, guidance: &Guidance) -> Path {
        let mut run = self.begin(guidance, Pace::Slow);
        if let Some(script) = guidance.script {
            run.follow(script, &mut |_, _| ());
        }
        run.path
    }

    fn begin<'r>(&'r self, guidance: &'r Guidance, pace: Pace) -> Simulation<'r> {
        let (transitions, mut random) = (self.subject.model.transitions.len(), Rng::with_seed(guidance.seed));
        let mut planned: ByTransition<_> = self.subject.model.by_transition(VecDeque::new());
        for (position, &(transition, outcome)) in guidance.plan.iter().enumerate() {
            let position = if guidance.shuffles { random.usize(..guidance.plan.len()) } else { position };
            planned[transition].push_back((position, outcome));
        }
        let start = guidance.start % self.starts.len();
        Simulation {
            simulator: self,
            pace,
            habit: guidance.habit,
            state: self.starts[start].clone(),
            path: Path { schedule: Some(Schedule::default()), ..Path::at(&self.subject.net().starts[start]) },
            planned,
            outcomes: self.subject.model.by_transition(VecDeque::new()),
            lots: (0..transitions).map(|_| draw(&mut random)).collect(),
            steps_left: 3 * guidance.plan.len() + FREE_STEPS * transitions,
            random,
        }
    }
}

/// A position after those of any plan.
fn draw(random: &mut Rng) -> usize {
    random.usize(usize::MAX / 2..)
}

struct Simulation<'r> {
    simulator: &'r Simulator<'r>,
    pace: Pace,
    habit: Option<usize>,
    state: State,
    path: Path,
    /// By transition: the positions in the plan that are still to come, with their outcomes.
    planned: ByTransition<VecDeque<(usize, &'r Outcome)>>,
    /// By transition: those of its running instances.
    outcomes: ByTransition<VecDeque<Option<&'r Outcome>>>,
    /// By transition: its position once the plan has no more for it.
    lots: ByTransition<usize>,
    steps_left: usize,
    random: Rng,
}

impl Simulation<'_> {
    fn may_go_on(&self) -> bool {
        self.path.hops.len() < MAX_STEPS && self.simulator.subject.budget().check().is_ok()
    }

    fn follow(&mut self, script: &Script, see: &mut dyn FnMut(&State, &Path)) -> Option<()> {
        let mut prompter = Prompter::new(self.simulator.subject.interpreter, script);
        while self.may_go_on() {
            match prompter.next(&self.state, self.path.time())? {
                Cue { time, .. } if time > self.path.time() => self.wait(time - self.path.time())?,
                Cue { cause: Some(Cause::Step(action)), outcome, .. } => self.take(action, outcome.as_ref())?,
                Cue { cause: Some(Cause::Event(event)), .. } => self.occur(event)?,
                _ => return None,
            }
            see(&self.state, &self.path);
        }
        None
    }

    fn wait(&mut self, time: Time) -> Option<()> {
        let interpreter = self.simulator.subject.interpreter;
        interpreter.longest_wait(&self.state).is_none_or(|(longest, _)| time <= longest).then_some(())?;
        let schedule = self.path.schedule.as_mut()?;
        schedule.end = schedule.end.checked_add(time)?;
        interpreter.wait(&mut self.state, time);
        Some(())
    }

    fn position(&self, id: TransitionId) -> usize {
        self.planned[id].front().map_or(self.lots[id], |next| next.0)
    }

    /// Takes one step, after any wait. `None` if there is none.
    fn advance(&mut self) -> Option<()> {
        let (Subject { model, interpreter, .. }, is_fast) = (self.simulator.subject, self.pace == Pace::Fast);
        if let Some(id) = self.first_urgent() {
            return self.step(Action::beginning(model, id));
        }
        loop {
            let is_rival_due =
                |rivals: &[TransitionId]| rivals.iter().any(|id| self.state.pending.timers.get(id) == Some(&0));
            if let Some(event) = self.wanted_event(|rivals| is_fast || is_rival_due(rivals)) {
                return self.occur(event);
            }
            let end = self.ends().min();
            let will_matter =
                |&id: &TransitionId| !model.transitions[id].only_reminds() && interpreter.is_enabled(&self.state, id);
            if end.is_none() && !self.state.pending.timers.keys().any(will_matter) {
                return self.end_open_wait();
            }
            // A slow run just misses a tick of the clock, and a fast one just catches it.
            let is_tick = |id: TransitionId| matches!(model.trigger(id), Some(Trigger::When { .. }));
            let due = self.state.pending.timers.iter().filter(|(_, left)| **left == 0).map(|(&id, _)| id);
            let timer = due.min_by_key(|&id| (is_tick(id) == is_fast, self.position(id)));
            match (timer, end) {
                (Some(id), _) if is_tick(id) && !is_fast => return self.occur(Event::Timer(id)),
                (_, Some((0, transition))) => return self.step(Action { transition, kind: StepKind::End }),
                (Some(id), _) => return self.occur(Event::Timer(id)),
                (None, _) => {}
            }
            let wait = self.state.pending.timers.values().copied().chain(end.map(|end| end.0)).min()?;
            self.wait(wait)?;
        }
    }

    fn first_urgent(&self) -> Option<TransitionId> {
        let (Subject { model, interpreter, .. }, mut first) = (self.simulator.subject, None);
        for id in model.transitions.indices() {
            let is_sooner = first.is_none_or(|first| self.position(id) < self.position(first));
            if is_sooner && interpreter.has_trigger(&self.state, id) && interpreter.is_enabled(&self.state, id) {
                first = Some(id);
            }
        }
        first
    }

    /// The event for a transition that is to go before all its rivals.
    fn wanted_event(&self, is_time: impl Fn(&[TransitionId]) -> bool) -> Option<Event> {
        let is_wanted = |(id, _, rivals): &&(TransitionId, Event, Vec<TransitionId>)| {
            is_time(rivals)
                && rivals.iter().all(|&rival| self.position(*id) < self.position(rival))
                && self.simulator.subject.interpreter.is_enabled(&self.state, *id)
        };
        self.simulator.listeners.iter().find(is_wanted).map(|listener| listener.1)
    }

    /// For each operation that will end, how long its oldest instance still takes.
    fn ends(&self) -> impl Iterator<Item = (Time, TransitionId)> {
        self.state.running.iter().filter_map(|(&id, instances)| {
            let duration = self.simulator.subject.model.duration(id);
            let time = match self.pace {
                Pace::Fast => duration.least,
                Pace::Slow | Pace::Unaided => duration.most.unwrap_or(duration.least),
                Pace::Stalling => duration.most?,
            };
            Some(((time - instances.first()?.age).max(0), id))
        })
    }

    /// Nothing is due, now or later, so only the environment can help.
    fn end_open_wait(&mut self) -> Option<()> {
        if matches!(self.pace, Pace::Unaided | Pace::Stalling) {
            return None;
        }
        let interpreter = self.simulator.subject.interpreter;
        let listeners =
            self.simulator.listeners.iter().filter(|listener| interpreter.is_enabled(&self.state, listener.0));
        self.occur(listeners.min_by_key(|listener| self.position(listener.0))?.1)
    }

    fn step(&mut self, action: Action) -> Option<()> {
        let id = action.transition;
        if !self.simulator.subject.model.transitions[id].only_reminds() {
            self.steps_left = self.steps_left.checked_sub(1)?;
        }
        let wanted = match action.kind {
            StepKind::End => self.outcomes[id].pop_front().flatten(),
            _ => self.planned[id].pop_front().map(|next| next.1),
        };
        if action.kind == StepKind::Start {
            self.outcomes[id].push_back(wanted);
        }
        self.lots[id] = draw(&mut self.random);
        self.take(action, wanted)
    }

    /// Of an operation's instances, the oldest ends.
    fn take(&mut self, action: Action, wanted: Option<&Outcome>) -> Option<()> {
        let interpreter = self.simulator.subject.interpreter;
        let mut moves = interpreter.moves(&self.state, action).ok()?;
        let oldest = moves.first()?.age;
        moves.retain(|step| step.age == oldest);
        let planned = moves.iter().find(|step| action.kind != StepKind::Start && Some(&step.outcome) == wanted);
        let habitual = self.habit.map(|index| &moves[index % moves.len()]);
        interpreter.apply(&mut self.state, planned.or(habitual).or_else(|| self.random.choice(&moves))?);
        self.record(Cause::Step(action))
    }

    fn occur(&mut self, event: Event) -> Option<()> {
        let interpreter = self.simulator.subject.interpreter;
        let occurrence = interpreter.occurrences(&self.state, event).pop()?;
        interpreter.occur(&mut self.state, &occurrence);
        self.record(Cause::Event(event))
    }

    fn record(&mut self, cause: Cause) -> Option<()> {
        self.path.hops.push(self.simulator.subject.net().hop_into(*self.simulator.rules.get(&cause)?, &self.state));
        let schedule = self.path.schedule.as_mut()?;
        schedule.times.push(schedule.end);
        Some(())
    }
}
