//! What follows for a workflow from the results for one with more runs, and for one with fewer.

use super::known::{CallTime, KnownTime};
use crate::engines::Claim;
use crate::model::{Duration, Model, Property, in_seconds};
use crate::options::{Check, Fairness};
use crate::report::{CheckReport, Evidence, ModelReport, TimeBounds, Times, Verdict};
use crate::words;

/// What more runs can do to a property.
#[derive(PartialEq, Eq)]
enum MoreRunsCan {
    OnlyBreakIt,
    OnlyMendIt,
    DoEither,
}

pub struct Sides<'s> {
    pub model: &'s Model,
    pub calls: &'s [CallTime],
    /// By check.
    pub claims: &'s [Option<Claim>],
    pub wide: &'s ModelReport,
    /// `None` unless a run of each child was found.
    pub narrow: Option<&'s ModelReport>,
    pub always_ends: bool,
}

impl Sides<'_> {
    pub fn check(&self, index: usize) -> CheckReport {
        let (wide, narrow) = (&self.wide.checks[index], self.narrow.map(|narrow| &narrow.checks[index]));
        let (of_wide, of_narrow) = match self.effect_on(index) {
            MoreRunsCan::OnlyBreakIt => (Some(Verdict::Holds), Some(Verdict::Violated)),
            MoreRunsCan::OnlyMendIt => (Some(Verdict::Violated), Some(Verdict::Holds)),
            MoreRunsCan::DoEither => (None, None),
        };
        if let Some(narrow) = narrow.filter(|it| Some(it.verdict) == of_narrow || self.is_shown_by_one_run(it)) {
            return narrow.clone();
        }
        if Some(wide.verdict) == of_wide {
            return wide.clone();
        }
        if let Some(unknown) = [wide].into_iter().chain(narrow).find(|check| check.verdict == Verdict::Unknown) {
            return unknown.clone();
        }
        CheckReport { verdict: Verdict::Unknown, evidence: self.why_unknown(), others: Vec::new(), ..wide.clone() }
    }

    /// The requirements come after the checks.
    fn effect_on(&self, index: usize) -> MoreRunsCan {
        let (check, requirements) = (&self.wide.checks[index], &self.model.requirements);
        let is_fair = check.fairness.is_some_and(|fairness| fairness != Fairness::None);
        // If all runs end, all are fair, and to be able to finish is to have no deadlock.
        let unless_endless = if self.always_ends { MoreRunsCan::OnlyBreakIt } else { MoreRunsCan::DoEither };
        let Some(position) = (index + requirements.len()).checked_sub(self.wide.checks.len()) else {
            return match self.claims.get(index).and_then(Option::as_ref) {
                Some(claim) if claim.is_invariant() => MoreRunsCan::OnlyBreakIt,
                Some(Claim::Bounded | Claim::Terminates) if !is_fair => MoreRunsCan::OnlyBreakIt,
                Some(Claim::Terminates | Claim::AlwaysEnding(_) | Claim::InTime(..)) => unless_endless,
                Some(Claim::Fires(_)) => MoreRunsCan::OnlyMendIt,
                _ => MoreRunsCan::DoEither,
            };
        };
        let property = &requirements[position].property;
        match (property, property.reachability()) {
            (_, Some((_, true))) => MoreRunsCan::OnlyMendIt,
            (Property::Ctl(_), None) => MoreRunsCan::DoEither,
            _ if is_fair => unless_endless,
            _ => MoreRunsCan::OnlyBreakIt,
        }
    }

    /// Whether the deadline is missed by a run that takes too long, and not for want of a way out.
    fn is_shown_by_one_run(&self, check: &CheckReport) -> bool {
        let can_finish = self.narrow.and_then(|narrow| narrow.check(Check::CanFinish.name()));
        (check.name == Check::Deadline.name() && check.formula.is_none() && check.verdict == Verdict::Violated)
            && (check.evidence.run_seconds.is_some() || can_finish.is_some_and(|it| it.verdict == Verdict::Holds))
    }

    fn why_unknown(&self) -> Evidence {
        let inexact = self.calls.iter().filter(|call| !call.time.is_exact());
        let calls = words::names(inexact.map(|call| words::brief(&call.transition)));
        Evidence::new(format!("the exact times of the workflow behind {calls} are not known"))
            .with_help("state `check.duration` on the call")
    }

    pub fn exact_times(&self) -> Option<Times> {
        let (wide, narrow) = (KnownTime::of(self.wide)?, self.narrow?);
        narrow.times.clone().filter(|_| KnownTime::of(narrow).is_some_and(|narrow| narrow.found == Some(wide.proved)))
    }

    pub fn time_bounds(&self) -> Option<TimeBounds> {
        let proved = KnownTime::of(self.wide)?.proved;
        let found = self.narrow.and_then(KnownTime::of).and_then(|narrow| narrow.found);
        let mut slowest = self.narrow.and_then(ModelReport::slowest).filter(|run| run.trace.is_some()).cloned();
        if let Some(Evidence { run_seconds: Some(seconds), message, .. }) = &mut slowest {
            *message = format!("the slowest run found takes {}", words::duration(*seconds));
        }
        (proved != Duration::default() || slowest.is_some()).then(|| TimeBounds {
            at_least_seconds: in_seconds(proved.least),
            fastest_found_seconds: found.map(|found| in_seconds(found.least)),
            slowest_found_seconds: found.and_then(|found| found.most).map(in_seconds),
            at_most_seconds: proved.most.map(in_seconds),
            slowest,
        })
    }
}
