//! One workflow with its true verdicts and times, to which all that an engine says is held.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::time::Duration;

use gwcheck::internals::ALL_CHECKS;
use gwcheck::internals::modules::budget::{Budget, Supervision};
use gwcheck::internals::modules::check::{check, with_subject};
use gwcheck::internals::modules::dataflow::Sight;
use gwcheck::internals::modules::engines::{
    Board, Engine, Fragments, INQUIRE, MaxPlus, Polling, Question, Reminders, Untimed, Zones,
};
use gwcheck::internals::modules::explain::{Durations, Subject};
use gwcheck::internals::modules::model::{Model, Query, SECOND, Time, in_seconds};
use gwcheck::internals::modules::net::Path;
use gwcheck::internals::modules::options::{Check, Fairness, Options, TokenOrder};
use gwcheck::internals::modules::properties::question;
use gwcheck::internals::modules::properties::temporal::TemporalProperty;
use gwcheck::internals::modules::report::{ModelReport, Verdict};
use gwcheck::internals::modules::search::Tuning;

use super::endings::assert_same_endings_and_firings;
use super::requirements::Requirement;
use crate::formulas::verdict;
use crate::naive::Naive;
use crate::{budget, load_with, stating};

/// How often each method gave each kind of verdict or time.
pub type Tally = BTreeMap<String, usize>;

#[derive(Clone, Copy, Debug)]
pub enum Method {
    MaxPlus,
    Fragments,
    Slicing,
    Widening,
    Untiming,
    Zones,
}

impl Method {
    pub const ALL: [Self; 6] =
        [Self::MaxPlus, Self::Fragments, Self::Slicing, Self::Widening, Self::Untiming, Self::Zones];

    fn work<'a>(self, subject: Subject<'a>, board: &'a Board<'a>, time: Duration) {
        match self {
            Self::MaxPlus => MaxPlus { subject, board }.resume(time),
            Self::Fragments => Fragments { subject, board, inquire: INQUIRE }.resume(time),
            Self::Slicing => Reminders { subject, board, wants_times: true, inquire: INQUIRE }.resume(time),
            Self::Widening => Polling { subject, board, min_rounds: 1 }.resume(time),
            Self::Untiming => Untimed { subject, board }.resume(time),
            Self::Zones => Zones { subject, board }.resume(time),
        };
    }
}

pub struct Trial<'t> {
    model: Model,
    naive: Option<&'t Naive>,
    checks: Vec<Check>,
    /// For each check, and then for each requirement: its kind, and whether it holds.
    expected: Vec<(&'static str, bool)>,
    context: String,
    pub tuning: Tuning,
}

impl<'t> Trial<'t> {
    /// The explorer gives the verdicts of the checks that are not `stated`.
    pub fn new(
        text: &str,
        (order, fairness): (TokenOrder, Fairness),
        naive: Option<&'t Naive>,
        stated: &[(Check, bool)],
        requirements: &[Requirement],
    ) -> Self {
        let mut settings = stating(fairness);
        for (index, (_, formula, _)) in requirements.iter().enumerate() {
            let _ = writeln!(settings, "formulas.f{index} = \"{formula}\"");
        }
        // Fairness changes what `terminates` means.
        let known = ALL_CHECKS.iter().filter(|&&check| check != Check::Terminates || fairness == Fairness::None);
        let mut checks = Vec::from_iter(known.filter_map(|&check| Some((check, naive?.violation(check).is_none()))));
        checks.extend(stated.iter().filter(|stated| !checks.contains(stated)).collect::<Vec<_>>());
        let expected = checks.iter().map(|&(check, holds)| (check.name(), holds));
        Self {
            model: load_with(text, &settings, order),
            naive,
            expected: expected.chain(requirements.iter().map(|it| (it.0, it.2))).collect(),
            checks: checks.into_iter().map(|(check, _)| check).collect(),
            context: format!("{order:?}\n{settings}{text}"),
            tuning: Tuning::sequential(),
        }
    }

    /// Holds all that a method posts to the truth. Returns the verdicts, for the checks and then for the requirements.
    pub fn alone(&self, method: Method, time: Duration, tally: &mut Tally) -> Vec<Verdict> {
        let (name, context) = (&format!("{method:?}"), &self.context);
        with_subject(&self.model, Sight::Conditions, self.tuning, &budget(5000), |subject| {
            let subject = subject.unwrap();
            let mut questions = Vec::from_iter(self.checks.iter().map(|&check| question(check, subject)));
            let requirements = self.model.requirements.iter().map(|it| TemporalProperty::of(it, subject));
            questions.extend(requirements.map(|property| Box::new(property) as Box<dyn Question>));
            let questions = Vec::from_iter(questions.iter().map(Box::as_ref));
            let board = Board::new(&questions, subject.net());
            method.work(subject, &board, time);
            let mut verdicts = vec![Verdict::Unknown; questions.len()];
            for (index, outcome) in (0..questions.len()).filter_map(|index| Some((index, board.outcome(index)?))) {
                let ruling = outcome.ruling(questions[index], subject.budget());
                self.judge(name, index, ruling.verdict, &ruling.evidence[0].message, tally);
                verdicts[index] = ruling.verdict;
            }
            let (durations, mut report) = (board.durations(), ModelReport::default());
            assert!(durations.report(subject, &mut report).is_ok(), "{name}: a run does not replay\n{context}");
            self.judge_times(name, &report, tally);
            if let Some(naive) = self.naive {
                assert!(are_true_of(&durations, naive), "{name}: the times are {:?}\n{context}", naive.times());
                let needs_help =
                    naive.states.iter().any(|it| subject.interpreter.satisfies(it, &Query::NeedsEnvironment));
                let can_finish = self.checks.iter().zip(&verdicts).any(|it| it == (&Check::CanFinish, &Verdict::Holds));
                let is_said = durations.needs_environment.is_some();
                assert!(is_said == needs_help || !(is_said || can_finish), "{name}: help is needed, or not\n{context}");
            }
            let has_decided = verdicts.iter().any(|&verdict| verdict != Verdict::Unknown);
            *tally.entry(format!("{name} applies")).or_default() += usize::from(has_decided);
            verdicts
        })
    }

    pub fn judge_endings_and_firings(&self) {
        self.naive.into_iter().for_each(|naive| assert_same_endings_and_firings(&self.model, naive, &self.context));
    }

    /// The whole check, with next to no enumeration before the timed engines.
    pub fn together(&self, time: Duration, tally: &mut Tally) {
        let mut options = Options::default();
        // These two would have all states enumerated.
        let is_asked = |&index: &usize| !matches!(self.checks.get(index), Some(Check::Live | Check::Reversible));
        let asked = Vec::from_iter((0..self.expected.len()).filter(is_asked));
        options.checks = asked.iter().filter_map(|&index| self.checks.get(index).copied()).collect();
        let budget = Budget::new(Some(time), Some(5000), u64::MAX, Supervision::default());
        let report =
            check(&self.model, &options, Sight::Conditions, Tuning { small: 8, ..Tuning::sequential() }, &budget);
        for (&index, found) in asked.iter().rev().zip(report.checks.iter().rev()) {
            if found.verdict != Verdict::Unknown || found.evidence.message.contains("replay") {
                let first_technique = found.method.split(" and ").next().and_then(|it| it.split(", ").next());
                let name = format!("Together by {}", first_technique.unwrap_or_default());
                self.judge(&name, index, found.verdict, &found.evidence.message, tally);
            }
        }
        self.judge_times("Together", &report, tally);
    }

    fn judge(&self, name: &str, index: usize, found: Verdict, message: &str, tally: &mut Tally) {
        let (kind, mut holds) = self.expected[index];
        if let Some(&check @ (Check::CanFinish | Check::Deadline)) = self.checks.get(index)
            && found != verdict(holds)
        {
            // A loop may be out of step with its way out only if it began between two ticks.
            holds &= Naive::with_ticks(&self.model, SECOND / 2, 20_000).is_none_or(|it| it.violation(check).is_none());
        }
        assert_eq!(found, verdict(holds), "{name}, {kind}: {message}\n{}", self.context);
        *tally.entry(format!("{name} {kind} {found:?}")).or_default() += 1;
    }

    fn judge_times(&self, name: &str, report: &ModelReport, tally: &mut Tally) {
        let Some(naive) = self.naive.filter(|_| report.times.is_some() || report.time_bounds.is_some()) else { return };
        let (times, seconds) = (naive.times(), |time: Option<Time>| time.map(in_seconds));
        let (least, most, context) = (seconds(times.0), seconds(times.1), &self.context);
        if let Some(times) = &report.times {
            assert_eq!((times.min_seconds, times.max_seconds), (least, most), "{name}\n{context}");
            *tally.entry(format!("{name} exact times")).or_default() += 1;
        } else if let Some(bounds) = &report.time_bounds {
            let is_above = bounds.at_most_seconds.is_none_or(|bound| most.is_some_and(|most| most <= bound));
            let is_below = least.is_none_or(|least| bounds.at_least_seconds <= least);
            assert!(is_above && is_below, "{name}: the times are {least:?} and {most:?}\n{context}");
            *tally.entry(format!("{name} bounded times")).or_default() += 1;
        }
    }
}

/// The bounds must enclose the true times, and the runs lie between those.
fn are_true_of(found: &Durations, naive: &Naive) -> bool {
    let (least, most) = naive.times();
    let [fastest, slowest] = [&found.fastest, &found.slowest].map(|path| path.as_ref().map(Path::time));
    least.is_none_or(|least| found.at_least <= least)
        && found.at_most.is_none_or(|bound| most.is_some_and(|most| most <= bound))
        && (fastest.is_none() || (least.is_some() && least <= fastest))
        && (most.is_none() || (slowest <= most && found.deadlock.is_none() && found.endless_wait.is_none()))
}
