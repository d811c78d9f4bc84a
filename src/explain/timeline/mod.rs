//! The critical path of a replayed run, and its waits for resources.
//!
//! The path goes back from the run's last moment, each time to the step that supplied what was needed
//! last. That may be a resource, so this is what project planners call the critical chain. It explains
//! this one run: with a step on it made shorter, another path may take its place.

mod jobs;
mod supply;

use std::sync::Arc;

#[cfg(feature = "internals")]
pub use self::jobs::operations;
use self::jobs::{Job, Jobs, Via};
use crate::budget::checkpoint;
use crate::interpreter::StepKind;
use crate::model::{Model, PlaceId, Time, Touch, Transition, Trigger, from_seconds, in_seconds};
use crate::report::{Evidence, Segment, SegmentKind, Step, Timeline, Wait};

/// How far back the step that has borrowed a token is sought from the one that returns it.
const MAX_STEPS_HELD: usize = 64;

/// `None` unless the evidence is about how long its run takes, and that is some time.
pub fn timeline(model: &Model, evidence: &Evidence) -> Option<Timeline> {
    let (steps, length) = (evidence.trace.as_ref()?, from_seconds(evidence.run_seconds?));
    if length == 0 {
        return None;
    }
    let run = TimedRun { model, steps, length, jobs: Jobs::of(model, steps)? };
    let (critical_path, reach) = run.critical_path();
    let (mut off_path, mut waits) = (Vec::new(), Vec::new());
    for (job, reach) in run.jobs.all.iter().zip(reach) {
        checkpoint();
        waits.extend(run.wait(job, reach != Reach::None));
        if reach == Reach::None && !is_reminder(&model.transitions[job.transition]) {
            off_path.extend(run.pauses(job));
        }
        if reach != Reach::End {
            off_path.extend(run.operation(job).filter(|segment| segment.seconds() > 0.0));
        }
    }
    let deadline_seconds = model.deadline.as_ref().map(|deadline| in_seconds(deadline.0));
    Some(Timeline { deadline_seconds, critical_path, off_path, waits })
}

fn is_reminder(transition: &Transition) -> bool {
    let only_reads = |touch: &Touch| touch.takes == 0 && touch.adds == 0 && !touch.replaces;
    transition.touches().iter().all(only_reads) && !transition.is_operation()
}

/// How much of a job lies on the critical path.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    None,
    Start,
    End,
}

struct TimedRun<'r> {
    model: &'r Model,
    steps: &'r [Arc<Step>],
    length: Time,
    jobs: Jobs,
}

impl TimedRun<'_> {
    /// With the reach of each job.
    fn critical_path(&self) -> (Vec<Segment>, Vec<Reach>) {
        let (mut next, idle) = self.last_moment();
        let (mut backwards, mut reaches) = (Vec::from_iter(idle), vec![Reach::None; self.jobs.all.len()]);
        while let Some((index, reach)) = next {
            checkpoint();
            let job = &self.jobs.all[index];
            let mut segments = self.pauses(job);
            segments.extend(self.operation(job).filter(|_| reach == Reach::End));
            if segments.is_empty() {
                segments.push(self.segment(job, SegmentKind::Instant, self.start(job), self.start(job)));
            }
            segments[0].via = job.cause.and_then(|cause| self.name_of(job, cause.via));
            backwards.extend(segments.into_iter().rev());
            reaches[index] = reach;
            next = job.cause.and_then(|cause| self.job_up_to(cause.step));
        }
        backwards.reverse();
        (backwards, reaches)
    }

    fn job_up_to(&self, step: usize) -> Option<(usize, Reach)> {
        let reach = if self.steps[step].step == StepKind::Start { Reach::Start } else { Reach::End };
        Some((self.jobs.job_of[step]?, reach))
    }

    /// The job with which the path ends. A run that is cut off ends in an operation, or else idle.
    fn last_moment(&self) -> (Option<(usize, Reach)>, Option<Segment>) {
        let last_step = self.jobs.job_of.iter().rposition(Option::is_some);
        let (last, since) =
            (last_step.and_then(|step| self.job_up_to(step)), last_step.map(|step| self.jobs.times[step]));
        let running = self.jobs.all.iter().enumerate().filter(|(_, job)| job.end.is_none());
        let latest_end = |job: &Job| self.model.duration(job.transition).most.map(|most| self.start(job) + most);
        match running.max_by_key(|(_, job)| latest_end(job).unwrap_or(Time::MAX)) {
            Some((index, _)) => (Some((index, Reach::End)), None),
            None if since == Some(self.length) => (last, None),
            None => (last, Some(self.interval(SegmentKind::Idle, since.unwrap_or(0), self.length))),
        }
    }

    fn start(&self, job: &Job) -> Time {
        self.jobs.times[job.step]
    }

    /// A segment that belongs to no step.
    fn interval(&self, kind: SegmentKind, from: Time, to: Time) -> Segment {
        Segment {
            kind,
            transition: String::new(),
            line: 0,
            step: self.steps.len(),
            from_seconds: in_seconds(from),
            to_seconds: in_seconds(to),
            share: (to - from) as f64 / self.length as f64,
            via: None,
        }
    }

    fn segment(&self, job: &Job, kind: SegmentKind, from: Time, to: Time) -> Segment {
        let Step { transition, line, .. } = &*self.steps[job.step];
        Segment { transition: transition.clone(), line: *line, step: job.step, ..self.interval(kind, from, to) }
    }

    /// What lies between its cause and its start.
    fn pauses(&self, job: &Job) -> Vec<Segment> {
        let trigger = match self.model.trigger(job.transition) {
            Some(Trigger::After(_)) => SegmentKind::Timer,
            Some(Trigger::When { .. }) => SegmentKind::Clock,
            _ => SegmentKind::Event,
        };
        let pauses = [
            (SegmentKind::Environment, self.jobs.time_of(job.cause), job.enabled),
            (trigger, job.enabled, self.start(job)),
        ];
        let lasting = pauses.into_iter().filter(|(_, from, to)| from < to);
        lasting.map(|(kind, from, to)| self.segment(job, kind, from, to)).collect()
    }

    fn operation(&self, job: &Job) -> Option<Segment> {
        let segment = || self.segment(job, SegmentKind::Operation, self.start(job), job.end.unwrap_or(self.length));
        self.model.transitions[job.transition].is_operation().then(segment)
    }

    fn name_of(&self, job: &Job, via: Via) -> Option<String> {
        match (via, self.model.trigger(job.transition)) {
            (Via::Token(place) | Via::Resource(place) | Via::Room(place), _) => {
                Some(self.model.places[place].id.clone())
            }
            (Via::Signal, Some(Trigger::Signal(name))) => Some(name.clone()),
            _ => None,
        }
    }

    fn wait(&self, job: &Job, critical: bool) -> Option<Wait> {
        let (cause, transition) = (job.cause?, &self.model.transitions[job.transition]);
        let (Via::Resource(place) | Via::Room(place)) = cause.via else { return None };
        let (from, to) = (self.jobs.time_of(job.input), self.jobs.time_of(job.cause));
        // A step that takes nothing but resources has no work that could be waiting.
        let has_work =
            || transition.touches().iter().any(|touch| touch.takes > 0 && !self.jobs.is_resource[touch.place]);
        if from >= to || !has_work() {
            return None;
        }
        let (releaser, for_room) = (self.jobs.behind(cause)?, cause.via == Via::Room(place));
        let name = |job: &Job| self.model.transitions[job.transition].id.clone();
        Some(Wait {
            transition: name(job),
            line: self.steps[job.step].line,
            step: job.step,
            place: self.model.places[place].id.clone(),
            for_room,
            from_seconds: in_seconds(from),
            to_seconds: in_seconds(to),
            held_by: name(self.borrower(releaser, place).unwrap_or(releaser)),
            released_by: name(releaser),
            critical,
        })
    }

    /// The nearest job that takes from the place, among the releaser and those that its work has come from.
    fn borrower<'j>(&'j self, releaser: &'j Job, place: PlaceId) -> Option<&'j Job> {
        let takes = |job: &&Job| self.model.transitions[job.transition].touch(place).is_some_and(|it| it.takes > 0);
        std::iter::successors(Some(releaser), |job| self.jobs.behind(job.input?)).take(MAX_STEPS_HELD).find(takes)
    }
}
