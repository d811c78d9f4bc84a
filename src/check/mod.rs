//! The questions, one a file, and the evidence for their answers.

mod bounded;
mod can_finish;
mod clean_finish;
pub mod contest;
mod dead_transitions;
mod deadline;
mod deadlock;
mod describe;
mod explore;
mod live;
mod notes;
mod replay;
mod reversible;
mod safe;
mod stuck;
mod terminates;
mod undecided;

use std::cell::OnceCell;

pub use describe::{describe_event, describe_move};
pub use explore::explore;
pub use stuck::describe_hindrance;

use self::notes::Notes;
use self::replay::Run;
use crate::diagnostic::{Diagnostic, Severity};
use crate::expr::{Dataflow, Sight};
use crate::interpreter::Interpreter;
use crate::model::{Goal, GoalKind, Model, Query, lint};
use crate::net::{Findings, Net, Path, Sightings, Watch};
use crate::options::{Check, Options};
use crate::report::{CheckReport, Evidence, ModelReport, Times, Verdict};
use crate::search::{Budget, Limit, Tuning};
use crate::space::{Engine, Plan, Purpose, Space};

/// Why an answer that the search suggests cannot be given.
#[derive(Clone, Copy)]
pub enum Setback {
    Limit(Limit),
    /// The interpreter does not agree with the engine.
    Replay,
}

impl From<Limit> for Setback {
    fn from(limit: Limit) -> Self {
        Self::Limit(limit)
    }
}

pub enum Answer {
    Holds,
    /// One piece of evidence for each cause; never empty.
    Violated(Vec<Evidence>),
    /// The search was not complete, and what it saw decides nothing.
    Open,
    /// The question cannot be put to this model.
    Unanswerable(Evidence),
}

pub type Decision = Result<Answer, Setback>;

/// A model in all its forms, for the checks to share.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub model: &'a Model,
    pub goal: &'a Goal,
    pub interpreter: Interpreter<'a>,
    pub engine: Engine<'a>,
}

/// A state space, and what its search looked out for.
pub struct Survey<'a> {
    pub subject: Subject<'a>,
    pub space: Space<'a>,
    watches: Vec<Watch>,
    times: OnceCell<Result<Option<Times>, Setback>>,
}

impl Survey<'_> {
    /// The query must be one that the search watched for.
    pub fn sightings(&self, query: &Query) -> &Sightings {
        sightings(&self.watches, &self.space.findings, query)
    }

    /// A shortest run to a state that satisfies a watched query, confirmed by the interpreter.
    pub fn run_to(&self, query: &Query) -> Result<Option<Run>, Setback> {
        let witness = self.sightings(query).witnesses.first();
        witness.map(|witness| self.subject.replay_to(&self.space.path_to(witness)?, query)).transpose()
    }

    pub fn path_to(&self, position: usize) -> Result<Path, Limit> {
        self.space.path_to(&self.space.witness_at(position)?)
    }

    pub fn times(&self) -> Result<Option<&Times>, Setback> {
        self.times.get_or_init(|| deadline::times(self)).as_ref().map(Option::as_ref).map_err(|&setback| setback)
    }

    /// The answer when no violation was found.
    pub fn none_found(&self) -> Decision {
        Ok(if self.space.is_complete() { Answer::Holds } else { Answer::Open })
    }
}

fn sightings<'f>(watches: &[Watch], findings: &'f Findings, query: &Query) -> &'f Sightings {
    &findings.sightings[watches.iter().position(|watch| watch.query == *query).expect("the query is watched")]
}

impl<'a> Subject<'a> {
    pub fn survey(
        self,
        starts: &[Vec<u64>],
        mut watches: Vec<Watch>,
        purpose: Purpose,
        is_enough: impl Fn(&[Watch], &Findings) -> bool,
    ) -> Survey<'a> {
        watches.sort_by_key(|watch| std::cmp::Reverse(watch.keep));
        let mut known = hashbrown::HashSet::new();
        watches.retain(|watch| known.insert(watch.query.clone()));
        let space = self.engine.enumerate(&Plan {
            starts,
            watches: &watches,
            purpose,
            is_enough: &|findings| is_enough(&watches, findings),
        });
        Survey { subject: self, space, watches, times: OnceCell::new() }
    }

    /// States of which a single one shows the check violated.
    fn telltale(self, check: Check) -> Option<Watch> {
        let first = |query| Some(Watch { query, keep: 1 });
        match check {
            Check::DeadlockFree => Some(Watch { query: self.goal.deadlock(), keep: deadlock::SAMPLE }),
            Check::CanFinish | Check::Deadline => first(self.goal.deadlock()),
            Check::CleanFinish => first(self.goal.unclean_completion()),
            Check::Safe => first(safe::two_tokens(self.model)),
            Check::Live => first(live::standstill(self.model)),
            _ => None,
        }
    }
}

/// Compiles the model and hands it to `analyse`, or explains why it has no initial state to start from.
pub fn with_subject<T>(
    model: &Model,
    sight: Sight,
    tuning: Tuning,
    budget: &Budget,
    analyse: impl FnOnce(Result<Subject, Evidence>) -> T,
) -> T {
    let (dataflow, goal) = (Dataflow::of(model, sight), Goal::of(model));
    let interpreter = Interpreter::new(model, &dataflow);
    match Net::new(interpreter, budget) {
        Ok(net) => {
            analyse(Ok(Subject { model, goal: &goal, interpreter, engine: Engine { net: &net, tuning, budget } }))
        }
        Err(obstacle) => analyse(Err(undecided::obstacle(interpreter, &obstacle))),
    }
}

pub fn blank_report(model: &Model) -> ModelReport {
    let mut diagnostics = model.diagnostics.clone();
    diagnostics.extend(lint::lint(model));
    ModelReport {
        places: model.places.len() as u64,
        transitions: model.transitions.len() as u64,
        diagnostics,
        ..ModelReport::default()
    }
}

fn wanted_checks(model: &Model, options: &Options) -> Vec<(Check, Severity)> {
    use Check::{Bounded, CanFinish, CleanFinish, DeadlockFree, Live, NoDeadTransitions};
    if !options.checks.is_empty() {
        let mut known = hashbrown::HashSet::new();
        return options
            .checks
            .iter()
            .filter(|&check| known.insert(check))
            .map(|&check| (check, Severity::Error))
            .collect();
    }
    let defaults = match Goal::of(model).kind {
        GoalKind::Cyclic => &[DeadlockFree, NoDeadTransitions, Bounded, Live][..],
        _ => &[DeadlockFree, CanFinish, CleanFinish, NoDeadTransitions, Bounded],
    };
    // The given tokens may be one test case, in which some branches are not taken.
    defaults
        .iter()
        .copied()
        .chain(model.deadline.as_ref().map(|_| Check::Deadline))
        .map(|check| (check, if check == NoDeadTransitions { Severity::Warning } else { Severity::Error }))
        .collect()
}

pub fn check(model: &Model, options: &Options, sight: Sight, tuning: Tuning, budget: &Budget) -> ModelReport {
    let wanted = wanted_checks(model, options);
    let mut report = blank_report(model);
    let results: Vec<_> = with_subject(model, sight, tuning, budget, |subject| match subject {
        Ok(subject) => decide_all(subject, &wanted, &mut report),
        Err(evidence) => vec![(Verdict::Unknown, vec![evidence]); wanted.len()],
    });
    for ((check, severity), (verdict, mut evidence)) in wanted.into_iter().zip(results) {
        let (name, method) = (check.name().into(), "enumeration".into());
        report.checks.push(CheckReport {
            name,
            verdict,
            severity,
            method,
            evidence: evidence.remove(0),
            others: evidence,
        });
    }
    report.diagnostics.sort_by_key(|diagnostic| diagnostic.severity);
    report.settle_status(options.strict);
    report
}

fn decide_all(
    subject: Subject,
    wanted: &[(Check, Severity)],
    report: &mut ModelReport,
) -> Vec<(Verdict, Vec<Evidence>)> {
    let notes = Notes::new(subject);
    let telltales: Vec<_> = wanted.iter().map(|&(check, _)| subject.telltale(check)).collect();
    let watches = telltales
        .iter()
        .flatten()
        .cloned()
        .chain(notes.watches())
        .chain([Watch { query: subject.goal.deadlock(), keep: 1 }])
        .collect();
    let survey = subject.survey(&subject.engine.net.starts, watches, Purpose::Check, |watches, findings| {
        wanted.iter().zip(&telltales).all(|(&(check, _), telltale)| match telltale {
            Some(telltale) => sightings(watches, findings, &telltale.query).count > 0,
            None => check == Check::NoDeadTransitions && subject.engine.net.unfired(findings).next().is_none(),
        })
    });
    (report.states, report.edges, report.complete) =
        (survey.space.states, survey.space.findings.edges, survey.space.is_complete());
    let results = wanted.iter().map(|&(check, _)| match decide(check, &survey) {
        Ok(Answer::Holds) => (Verdict::Holds, vec![Evidence::new(promise(check))]),
        Ok(Answer::Violated(evidence)) => (Verdict::Violated, evidence),
        Ok(Answer::Unanswerable(reason)) => (Verdict::Unknown, vec![reason]),
        Ok(Answer::Open) => (Verdict::Unknown, vec![undecided::incomplete(&survey)]),
        Err(setback) => (Verdict::Unknown, vec![undecided::setback(&survey, &setback)]),
    });
    let results = results.collect();
    match survey.times() {
        Ok(times) => report.times = times.cloned(),
        Err(setback) => {
            let reason = undecided::setback(&survey, &setback).message;
            report
                .diagnostics
                .push(Diagnostic::note("no-times", format!("the fastest and slowest run are not known: {reason}")));
        }
    }
    report.diagnostics.extend(notes.write(&survey));
    results
}

fn decide(check: Check, survey: &Survey) -> Decision {
    match check {
        Check::DeadlockFree => deadlock::decide(survey),
        Check::CanFinish => can_finish::decide(survey),
        Check::CleanFinish => clean_finish::decide(survey),
        Check::NoDeadTransitions => dead_transitions::decide(survey),
        Check::Bounded => bounded::decide(survey),
        Check::Live => live::decide(survey),
        Check::Safe => safe::decide(survey),
        Check::Reversible => reversible::decide(survey),
        Check::Terminates => terminates::decide(survey),
        Check::Deadline => deadline::decide(survey),
    }
}

/// What it means that a check holds.
fn promise(check: Check) -> &'static str {
    match check {
        Check::DeadlockFree => "no run gets stuck",
        Check::CanFinish => "whatever has happened, the workflow can still finish",
        Check::CleanFinish => "no run finishes with work left behind",
        Check::NoDeadTransitions => "every transition fires in some run",
        Check::Bounded => "nothing piles up without limit",
        Check::Live => "whatever has happened, every transition can fire again",
        Check::Safe => "no place ever holds two tokens",
        Check::Reversible => "whatever has happened, the start can be reached again",
        Check::Terminates => "every run comes to an end",
        Check::Deadline => "every run finishes in time",
    }
}
