//! Finds out, in one pass over a trace, what each step had to wait for last.
//!
//! Steps are urgent, so a step goes at the instant at which an earlier one lets it, or a trigger does.
//! Mostly that earlier step has made one of its tokens. Otherwise it has changed a value or made room.

use std::collections::VecDeque;
use std::sync::Arc;

use hashbrown::HashMap;

use super::supply::Supply;
use crate::budget::checkpoint;
use crate::interpreter::StepKind;
use crate::model::{ByPlace, ByTransition, Model, PlaceId, Time, Touch, TransitionId, Trigger, from_seconds};
use crate::report::Step;

/// One firing of a transition, or one run of its operation.
pub struct Job {
    pub transition: TransitionId,
    /// The index of the step that fires or starts it.
    pub step: usize,
    /// What it needed last, unless that was there from the start.
    pub cause: Option<Cause>,
    /// The last to come of what it needs, resources aside.
    pub input: Option<Cause>,
    /// From then on it only lacked its timer or event.
    pub enabled: Time,
    /// `None` while its operation runs.
    pub end: Option<Time>,
}

#[derive(Clone, Copy)]
pub struct Cause {
    pub step: usize,
    pub via: Via,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Via {
    Token(PlaceId),
    Resource(PlaceId),
    Room(PlaceId),
    Signal,
    /// Its own last firing has set its timer going again.
    Restart,
}

pub struct Jobs {
    pub all: Vec<Job>,
    pub is_resource: ByPlace<bool>,
    /// By step. An event belongs to no job.
    pub job_of: Vec<Option<usize>>,
    pub times: Vec<Time>,
}

/// What the steps so far have left behind. Steps are given by their indices, in rising order.
struct Tracer<'t> {
    model: &'t Model,
    jobs: Jobs,
    tokens: ByPlace<Supply>,
    signals: HashMap<&'t str, Supply>,
    changed_by: ByPlace<Vec<usize>>,
    vacated_by: ByPlace<Vec<usize>>,
    last_beginning: ByTransition<Option<usize>>,
}

/// The index of each start of an operation, and of its end. Of like instances, the oldest ends first.
pub fn operations(steps: &[Arc<Step>]) -> Vec<(usize, Option<usize>)> {
    let (mut operations, mut running) = (Vec::new(), HashMap::<_, VecDeque<usize>>::new());
    for (index, step) in steps.iter().enumerate() {
        let key = (&step.transition, &step.variables);
        if step.step == StepKind::Start {
            running.entry(key).or_default().push_back(operations.len());
            operations.push((index, None));
        } else if step.step == StepKind::End
            && let Some(oldest) = running.get_mut(&key).and_then(VecDeque::pop_front)
        {
            operations[oldest].1 = Some(index);
        }
    }
    operations
}

impl Jobs {
    /// `None` if the steps are no timed run of the model.
    pub fn of(model: &Model, steps: &[Arc<Step>]) -> Option<Self> {
        let ids: HashMap<&str, TransitionId> =
            model.transitions.iter_enumerated().map(|(id, transition)| (transition.id.as_str(), id)).collect();
        let transitions: Vec<Option<TransitionId>> = steps
            .iter()
            .map(|step| ids.get(step.transition.as_str()).copied().filter(|_| step.step != StepKind::Event))
            .collect();
        let starts: HashMap<usize, usize> =
            operations(steps).into_iter().filter_map(|(start, end)| Some((end?, start))).collect();
        let jobs = Self {
            all: Vec::new(),
            is_resource: resources(model, steps, &transitions),
            job_of: vec![None; steps.len()],
            times: steps.iter().map(|step| step.time.map(from_seconds)).collect::<Option<_>>()?,
        };
        let mut tracer = Tracer::new(model, jobs);
        for (index, step) in steps.iter().enumerate() {
            checkpoint();
            let Some(id) = transitions[index] else { continue };
            let job = match step.step {
                StepKind::End => tracer.jobs.job_of[*starts.get(&index)?]?,
                _ => tracer.begin(id, index),
            };
            tracer.jobs.job_of[index] = Some(job);
            if step.step != StepKind::Start {
                tracer.end(job, index, &step.sends);
            }
        }
        Some(tracer.jobs)
    }

    pub fn time_of(&self, cause: Option<Cause>) -> Time {
        cause.map_or(0, |cause| self.times[cause.step])
    }

    pub fn behind(&self, cause: Cause) -> Option<&Job> {
        Some(&self.all[self.job_of[cause.step]?])
    }
}

/// Places that an operation borrows from, and those that start with tokens, get tokens back and are not used up.
fn resources(model: &Model, steps: &[Arc<Step>], transitions: &[Option<TransitionId>]) -> ByPlace<bool> {
    let mut left: ByPlace<i128> = model.places.iter().map(|place| i128::from(place.tokens.len())).collect();
    let mut running = 0;
    for (step, id) in steps.iter().zip(transitions).filter_map(|(step, id)| Some((step.step, (*id)?))) {
        checkpoint();
        running += i64::from(step == StepKind::Start) - i64::from(step == StepKind::End);
        for touch in model.transitions[id].touches().iter().filter(|_| step != StepKind::End) {
            left[touch.place] += i128::from(touch.adds) - i128::from(touch.takes);
        }
    }
    let mut is_resource = model.by_place(false);
    for transition in &model.transitions {
        for touch in transition.touches().iter().filter(|touch| touch.adds > 0) {
            let is_kept = !model.places[touch.place].starts_empty() && (left[touch.place] > 0 || running > 0);
            is_resource[touch.place] |= is_kept || (transition.is_operation() && touch.takes > 0);
        }
    }
    is_resource
}

impl<'t> Tracer<'t> {
    fn new(model: &'t Model, jobs: Jobs) -> Self {
        let mut tokens = model.by_place(Supply::default());
        tokens.iter_mut().zip(&model.places).for_each(|(supply, place)| supply.add(None, place.tokens.len()));
        Self {
            model,
            jobs,
            tokens,
            signals: HashMap::new(),
            changed_by: model.by_place(Vec::new()),
            vacated_by: model.by_place(Vec::new()),
            last_beginning: model.by_transition(None),
        }
    }

    /// A firing that puts a token straight back has not kept it from anyone, so it stays the same token.
    fn put_straight_back(&self, id: TransitionId, touch: &Touch) -> u64 {
        if self.model.transitions[id].is_operation() { 0 } else { touch.takes.min(touch.adds) }
    }

    fn via_token(&self, place: PlaceId) -> Via {
        if self.jobs.is_resource[place] { Via::Resource(place) } else { Via::Token(place) }
    }

    fn begin(&mut self, id: TransitionId, step: usize) -> usize {
        let (model, now) = (self.model, self.jobs.times[step]);
        let arrivals = self.arrivals(id);
        let is_input = |cause: &Cause| !matches!(cause.via, Via::Resource(_));
        let lateness = |cause: &Cause| (self.jobs.times[cause.step], is_input(cause), cause.step);
        let input = arrivals.iter().copied().filter(is_input).max_by_key(lateness);
        let mut cause = arrivals.into_iter().max_by_key(lateness);
        let enabled = match model.trigger(id) {
            Some(Trigger::After(delay)) => now - delay,
            Some(Trigger::When { .. } | Trigger::Event(_)) => self.jobs.time_of(cause),
            Some(Trigger::Signal(_)) | None => now,
        };
        if self.jobs.time_of(cause) != enabled {
            cause = self.enabler(id, enabled).or(cause.filter(|_| self.jobs.time_of(cause) < enabled));
        }
        for touch in model.transitions[id].touches().iter().filter(|touch| touch.takes > 0) {
            let taken = touch.takes - self.put_straight_back(id, touch);
            self.tokens[touch.place].take(taken);
            self.changed_by[touch.place].push(step);
        }
        if let Some(buffer) = model.buffered_signal(id).and_then(|signal| self.signals.get_mut(signal)) {
            buffer.take(1);
        }
        self.last_beginning[id] = Some(step);
        self.jobs.all.push(Job { transition: id, step, cause, input, enabled, end: None });
        self.jobs.all.len() - 1
    }

    /// The steps that have made the tokens and sent the signal that it needs.
    fn arrivals(&self, id: TransitionId) -> Vec<Cause> {
        let needed = self.model.transitions[id].touches().iter().filter(|touch| touch.needs > 0);
        let made = |touch: &Touch| {
            Some(Cause { step: self.tokens[touch.place].maker(touch.needs)?, via: self.via_token(touch.place) })
        };
        let sender = match self.model.trigger(id) {
            Some(Trigger::Signal(name)) => self.signals.get(name.as_str()).and_then(|sent| sent.maker(1)),
            _ => None,
        };
        needed.filter_map(made).chain(sender.map(|step| Cause { step, via: Via::Signal })).collect()
    }

    /// The step at `time` that has let it go, where the tokens that it takes do not tell. `None` if the environment has.
    fn enabler(&self, id: TransitionId, time: Time) -> Option<Cause> {
        let (transition, times) = (&self.model.transitions[id], &self.jobs.times);
        let last_at_time = |steps: &[usize], via| {
            let step = *steps[..steps.partition_point(|&step| times[step] <= time)].last()?;
            (times[step] == time).then_some(Cause { step, via })
        };
        let has_timer = matches!(self.model.trigger(id), Some(Trigger::After(_)));
        let restart = last_at_time(self.last_beginning[id].as_slice(), Via::Restart).filter(|_| has_timer);
        let changed = |place: PlaceId| last_at_time(&self.changed_by[place], Via::Token(place));
        let tested = transition.variables.iter().filter(|_| !transition.conditions.is_empty());
        let limited = transition.touches().iter().filter(|touch| touch.adds > 0);
        let vacated = limited.filter_map(|touch| last_at_time(&self.vacated_by[touch.place], Via::Room(touch.place)));
        let decisive = tested.filter_map(|variable| changed(variable.place)).chain(vacated);
        // A timer runs on while other steps exchange the tokens under it.
        let exchanged = transition.touches().iter().filter(|touch| has_timer && touch.needs > 0);
        restart
            .or_else(|| decisive.max_by_key(|cause| cause.step))
            .or_else(|| exchanged.filter_map(|touch| changed(touch.place)).max_by_key(|cause| cause.step))
    }

    fn end(&mut self, job: usize, step: usize, sends: &'t [String]) {
        let (model, id) = (self.model, self.jobs.all[job].transition);
        self.jobs.all[job].end = Some(self.jobs.times[step]);
        for touch in model.transitions[id].touches() {
            let (place, kept) = (touch.place, self.put_straight_back(id, touch));
            let is_written_anew = touch.replaces && self.tokens[place].is_empty();
            self.tokens[place].add(Some(step), touch.adds - kept + u64::from(is_written_anew));
            if touch.adds > 0 || touch.replaces {
                self.changed_by[place].push(step);
            }
            if touch.takes > kept && model.places[place].capacity.is_some() {
                self.vacated_by[place].push(step);
            }
        }
        for signal in sends {
            let sent = self.signals.entry(signal).or_default();
            if !model.buffers_signals {
                sent.take(1);
            }
            sent.add(Some(step), 1);
        }
    }
}
