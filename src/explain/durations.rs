//! What engines that do not know all states have found out about how long a run takes.

use super::times::endless_wait;
use super::{Inconclusive, Subject};
use crate::interpreter::State;
use crate::model::{Query, Time, in_seconds};
use crate::net::Path;
use crate::report::{Evidence, ModelReport, TimeBounds, Times};
use crate::words;

/// Runs that were found, and bounds that were proved. Every path has a schedule.
#[derive(Clone, Default)]
pub struct Durations {
    /// Of the runs that complete.
    pub fastest: Option<Path>,
    pub slowest: Option<Path>,
    /// No run completes sooner.
    pub at_least: Time,
    /// Every run can finish, and has by then.
    pub at_most: Option<Time>,
    pub deadlock: Option<Path>,
    /// After it, time can pass without limit.
    pub endless_wait: Option<Path>,
    /// After it, nothing happens unless the environment helps.
    pub needs_environment: Option<Path>,
}

impl Durations {
    /// What one run shows. Its path must arrive with its last step, or else in a state that is no ending.
    pub fn of_run(Subject { goal, interpreter, .. }: Subject, end: &State, path: Path) -> Self {
        let mut found = Self::default();
        if interpreter.satisfies(end, &goal.completion()) {
            (found.fastest, found.slowest) = (Some(path.clone()), Some(path));
        } else if interpreter.is_ending(end) {
            found.deadlock = Some(path);
        } else {
            found.endless_wait = interpreter.longest_wait(end).is_none().then(|| path.clone());
            found.needs_environment = interpreter.satisfies(end, &Query::NeedsEnvironment).then_some(path);
        }
        found
    }

    pub fn merged(self, other: Self) -> Self {
        Self {
            fastest: self.fastest.into_iter().chain(other.fastest).min_by_key(Path::time),
            slowest: other.slowest.into_iter().chain(self.slowest).max_by_key(Path::time),
            at_least: self.at_least.max(other.at_least),
            at_most: self.at_most.into_iter().chain(other.at_most).min(),
            deadlock: self.deadlock.or(other.deadlock),
            endless_wait: self.endless_wait.or(other.endless_wait),
            needs_environment: self.needs_environment.or(other.needs_environment),
        }
    }

    fn is_unbounded(&self) -> bool {
        self.deadlock.is_some() || self.endless_wait.is_some()
    }

    /// Whether runs meet both bounds.
    pub fn are_exact(&self) -> bool {
        let meets = |path: &Option<Path>, bound| path.as_ref().is_some_and(|path| Some(path.time()) == bound);
        meets(&self.fastest, Some(self.at_least)) && (self.is_unbounded() || meets(&self.slowest, self.at_most))
    }

    /// Replays the runs, and gives the report its exact times, or else what is known.
    pub fn report(&self, subject: Subject, report: &mut ModelReport) -> Result<(), Inconclusive> {
        let found = if self.are_exact() { "" } else { " found" };
        let completion = |path: &Path, superlative: &str| {
            let run = subject.replay_to(path, &subject.goal.completion())?;
            let message = format!("the {superlative} run{found} takes {}", words::duration(in_seconds(run.now)));
            Ok::<_, Inconclusive>(run.into_timed_evidence(message))
        };
        let slowest = match (&self.deadlock, &self.endless_wait, &self.slowest) {
            (Some(path), ..) => Some(
                subject.replay_to(path, &subject.goal.deadlock())?.into_evidence(Evidence::new("a run can get stuck")),
            ),
            (_, Some(path), _) => Some(endless_wait(subject, subject.replay(path)?)?),
            (.., path) => path.as_ref().map(|path| completion(path, "slowest")).transpose()?,
        };
        let seconds = |path: &Option<Path>| path.as_ref().map(|path| in_seconds(path.time()));
        match slowest {
            Some(slowest) if self.are_exact() => {
                let fastest = self.fastest.as_ref().map(|path| completion(path, "fastest")).transpose()?;
                let max_seconds = seconds(&self.slowest).filter(|_| !self.is_unbounded());
                report.times = Some(Times { min_seconds: seconds(&self.fastest), max_seconds, fastest, slowest });
            }
            None if self.at_most.is_none() => {}
            slowest => {
                report.time_bounds = Some(TimeBounds {
                    at_least_seconds: in_seconds(self.at_least),
                    fastest_found_seconds: seconds(&self.fastest),
                    slowest_found_seconds: seconds(&self.slowest).filter(|_| !self.is_unbounded()),
                    at_most_seconds: self.at_most.map(in_seconds),
                    slowest,
                });
            }
        }
        Ok(())
    }
}
