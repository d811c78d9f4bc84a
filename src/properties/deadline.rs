//! `deadline`: every state can finish, and no run is still under way when the time is up. A run that
//! cannot finish either deadlocks, stops time, or lets all of it pass.

use super::can_finish::CanFinish;
use crate::engines::temporal::Delay;
use crate::engines::{Answer, Claim, Decision, Explored, Finding, Question, StateSpace};
use crate::explain::{Inconclusive, Subject, times};
use crate::model::{Time, in_seconds};
use crate::net::Path;
use crate::net::packed::Watch;
use crate::net::timed::Finish;
use crate::report::Evidence;
use crate::space::Ending;
use crate::space::timed::arrivals::Objective;
use crate::words;

pub struct Deadline<'a>(pub Subject<'a>);

impl Question for Deadline<'_> {
    fn promise(&self) -> String {
        "every run finishes in time".into()
    }

    fn claim(&self) -> Option<Claim> {
        self.limit().map(|limit| Claim::InTime(self.0.goal.is_met(), limit))
    }

    fn refute(&self, space: &dyn StateSpace) -> Result<Finding, Inconclusive> {
        let limit = self.limit().ok_or(Inconclusive::Unsupported)?;
        match CanFinish(self.0).refute(space)? {
            Finding::Proved => space.proved_unless(Ok(space.late_run(limit)?.map(Finding::Late))),
            violation => Ok(violation),
        }
    }

    fn conclude(&self, finding: &Finding) -> Decision {
        let Finding::Late(path) = finding else { return CanFinish(self.0).conclude(finding).map(|it| self.missed(it)) };
        let (run, interpreter) = (self.0.replay(path)?, self.0.interpreter);
        let (has_ended, time) = (interpreter.is_ending(&run.end), words::duration(in_seconds(run.now)));
        let last_step = run.steps.last().and_then(|step| step.time);
        let message = match self.limit() {
            _ if !has_ended && interpreter.longest_wait(&run.end).is_none() => {
                return Ok(self.too_slow(times::endless_wait(self.0, run)?));
            }
            Some(limit) if run.now > limit && !has_ended => format!("a run can still be under way after {time}"),
            Some(limit) if run.now > limit && last_step == Some(in_seconds(run.now)) => format!("a run takes {time}"),
            _ => return Err(Inconclusive::Replay),
        };
        Ok(self.too_slow(run.into_timed_evidence(message)))
    }

    /// The slowest run is in the report anyway, and says more than a late one.
    fn examine(&self, explored: &Explored) -> Decision {
        let Some(limit) = self.limit() else {
            let help = "give the workflow the property `check.deadline`, such as `PT2H`";
            return Ok(Answer::Unanswerable(Evidence::new("no deadline is stated").with_help(help)));
        };
        let can_finish = CanFinish(self.0).examine(explored)?;
        if !matches!(can_finish, Answer::Holds) {
            return Ok(self.missed(can_finish));
        }
        let times = match explored.times() {
            Err(Inconclusive::NoValues) => return self.by_slowest_path(explored, limit),
            times => times?.ok_or(Inconclusive::Incomplete)?,
        };
        let is_in_time = times.max_seconds.is_some_and(|most| most <= in_seconds(limit));
        Ok(if is_in_time { Answer::Holds } else { self.too_slow(times.slowest.clone()) })
    }

    fn watches(&self) -> Vec<Watch> {
        CanFinish(self.0).watches()
    }
}

impl Deadline<'_> {
    fn limit(&self) -> Option<Time> {
        self.0.model.deadline.as_ref().map(|deadline| deadline.0)
    }

    /// With symbolic values, the extreme paths need not be runs. The slowest is a bound all the same, and
    /// some rounds of its loop may be late even if a counter ends it.
    fn by_slowest_path(&self, Explored { subject, space, .. }: &Explored, limit: Time) -> Decision {
        let timed = subject.net().timed().ok_or(Inconclusive::Replay)?;
        let completions = space.matching_endings(&subject.goal.completion())?;
        let slowest = space.zone_graph(timed)?.extreme(Objective::Slowest, space.starts()?, &completions)?;
        let Some(slowest) = slowest.filter(|it| it.kind != Ending::Completion || it.time > limit) else {
            return Ok(Answer::Holds);
        };
        let mut path = Path { hops: space.hops_along(&slowest.edges)?, ..space.path_to_position(slowest.start)? };
        let loop_from = if let Ending::Loop(first) = slowest.kind { Some(first) } else { None };
        if slowest.kind == Ending::Completion {
            path.schedule = timed.schedule_ending_at(&path, slowest.time, Finish::WithLastStep);
        }
        let late = Delay { path, since: None, loop_from }.past(limit, timed).ok_or(Inconclusive::NoValues)?;
        self.conclude(&Finding::Late(late))
    }

    /// Puts the deadline in front of the reason for a violation.
    fn missed(&self, answer: Answer) -> Answer {
        let Answer::Violated(mut evidence) = answer else { return answer };
        let evidence = evidence.remove(0);
        let message = missed_because(self.limit().unwrap_or(0), &evidence.message);
        Answer::violated(Evidence { message, ..evidence })
    }

    fn too_slow(&self, mut evidence: Evidence) -> Answer {
        if let Some((_, span)) = &self.0.model.deadline {
            evidence.label(span, "the deadline");
        }
        evidence.help.get_or_insert(
            "shorten the steps on this path, run them side by side, or cut them off with `check.after`".into(),
        );
        self.missed(Answer::violated(evidence))
    }
}

pub fn missed_because(limit: Time, reason: &str) -> String {
    format!("the deadline of {} can be missed: {reason}", words::duration(in_seconds(limit)))
}
