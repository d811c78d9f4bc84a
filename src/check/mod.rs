//! Takes one model from compilation to its report.

pub mod calls;
mod caveats;
pub mod contest;
mod explore;
mod notes;
mod overlap;
mod start_values;
pub mod timing;

use std::cell::LazyCell;

pub use self::contest::Examination;
pub use self::explore::explore;
#[cfg(feature = "cluster")]
pub use self::explore::explore_by;
use self::notes::Notes;
use crate::budget::Budget;
use crate::dataflow::{Dataflow, Sight};
use crate::diagnostic::{Diagnostic, Severity};
use crate::engines::{Brief, Inquiry, Question, Ruling, inquire};
use crate::explain::{Durations, Subject, assumptions, stopped, undecided, warned};
use crate::interpreter::Interpreter;
use crate::model::{Goal, GoalKind, Model, Requirement};
use crate::net::Net;
use crate::net::packed::Watch;
use crate::options::{Check, Options};
use crate::properties::temporal::{TemporalProperty, assumed_fairness};
use crate::report::{CheckReport, Evidence, ModelReport};
use crate::search::Tuning;
use crate::space::{Explorer, Purpose};
use crate::{lint, properties};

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
        Ok(net) => analyse(Ok(Subject {
            model,
            goal: &goal,
            interpreter,
            explorer: Explorer { net: &net, tuning, budget, stubborn_sets: None },
        })),
        Err(obstacle) => analyse(Err(undecided::obstacle(interpreter, &obstacle))),
    }
}

/// With what was noticed while reading it.
pub fn size_report(model: &Model) -> ModelReport {
    ModelReport {
        places: model.places.len() as u64,
        transitions: model.transitions.len() as u64,
        diagnostics: model.diagnostics.clone(),
        ..ModelReport::default()
    }
}

pub fn blank_report(model: &Model) -> ModelReport {
    let mut report = size_report(model);
    report.diagnostics.extend(lint::lint(model));
    report
}

/// The report of a model on which no work is done: each check is there, and is unknown.
pub fn unanswered(model: &Model, options: &Options) -> ModelReport {
    let checks =
        items(model, options).iter().map(|item| item.report(model, Ruling::unknown(Evidence::default()))).collect();
    ModelReport { checks, ..size_report(model) }
}

/// The default checks include a stated deadline, and `--check` takes their place.
fn deadline_left_out(model: &Model, options: &Options) -> Option<Diagnostic> {
    let (_, span) = model.deadline.as_ref()?;
    let warning =
        Diagnostic::warning("deadline-left-out", "this deadline is not checked, because `--check` leaves it out");
    let is_left_out = !options.checks.is_empty() && !options.checks.contains(&Check::Deadline);
    is_left_out.then(|| warning.at(span).help("add `deadline` to `--check`"))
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

/// A line of the report, before it has its verdict.
#[derive(Clone, Copy)]
enum Item<'m> {
    Check(Check, Severity),
    Requirement(&'m Requirement),
}

impl<'m> Item<'m> {
    fn question(self, subject: Subject<'m>) -> Box<dyn Question + 'm> {
        match self {
            Self::Check(check, _) => properties::question(check, subject),
            Self::Requirement(requirement) => Box::new(TemporalProperty::of(requirement, subject)),
        }
    }

    fn report(self, model: &Model, Ruling { verdict, evidence: mut others, method }: Ruling) -> CheckReport {
        let (name, severity, formula, fairness) = match self {
            Self::Check(check, severity) => {
                (check.name().into(), severity, None, (check == Check::Terminates).then_some(model.fairness))
            }
            Self::Requirement(Requirement { name, text, property, .. }) => {
                (name.clone(), Severity::Error, Some(text.clone()), assumed_fairness(property, model.fairness))
            }
        };
        let (method, evidence) = (method.to_string(), others.remove(0));
        CheckReport { name, formula, verdict, severity, method, fairness, evidence, others }
    }
}

fn items<'m>(model: &'m Model, options: &Options) -> Vec<Item<'m>> {
    let checks = wanted_checks(model, options).into_iter().map(|(check, severity)| Item::Check(check, severity));
    checks.chain(model.requirements.iter().map(Item::Requirement)).collect()
}

pub fn check(model: &Model, options: &Options, sight: Sight, tuning: Tuning, budget: &Budget) -> ModelReport {
    let mut report = check_by(model, options, sight, tuning, budget, |subject, questions, report| {
        inquire_here(subject, questions, options, report)
    });
    timing::explain_gap(model, &mut report);
    report
}

/// `inquire` also fills in what it finds out about the model as a whole.
pub fn check_by(
    model: &Model,
    options: &Options,
    sight: Sight,
    tuning: Tuning,
    budget: &Budget,
    inquire: impl FnOnce(Subject, &[&dyn Question], &mut ModelReport) -> Inquiry,
) -> ModelReport {
    let (items, mut report) = (items(model, options), blank_report(model));
    with_subject(model, sight, tuning, budget, |subject| match subject {
        Ok(subject) => {
            let questions: Vec<_> = items.iter().map(|item| item.question(subject)).collect();
            let inquiry = inquire(subject, &Vec::from_iter(questions.iter().map(Box::as_ref)), &mut report);
            (report.states, report.edges, report.complete) = (inquiry.states, inquiry.edges, inquiry.is_complete);
            report.checks =
                items.iter().zip(inquiry.rulings).map(|(item, ruling)| item.report(model, ruling)).collect();
            add_caveats(subject, options, &mut report);
            timing::add_timelines(model, budget, &mut report);
        }
        Err(reason) => {
            report.checks = items.iter().map(|item| item.report(model, Ruling::unknown(reason.clone()))).collect();
        }
    });
    report.diagnostics.extend(deadline_left_out(model, options));
    report.diagnostics.sort_by_key(|diagnostic| diagnostic.severity);
    warned::repeat_warnings(&mut report);
    report.settle_status(options);
    report
}

/// What the verdicts assume, and where they say less than they seem to.
fn add_caveats(subject: Subject, options: &Options, report: &mut ModelReport) {
    let budget = subject.budget();
    report.diagnostics.extend(subject.net().rounding_warning().cloned());
    match budget.required(|| assumptions::notes(subject.interpreter)) {
        Ok(notes) => report.diagnostics.extend(notes),
        Err(limit) => report.diagnostics.push(stopped::gave_way("the assumptions about values", budget, limit)),
    }
    match budget.required(|| caveats::find(subject, &report.checks, options)) {
        Ok(caveats) => report.diagnostics.extend(caveats),
        Err(limit) => report.diagnostics.push(stopped::gave_way("the warnings about requirements", budget, limit)),
    }
}

/// In this process, where the enumerated states also give the times and the warnings that take a search.
fn inquire_here(subject: Subject, questions: &[&dyn Question], options: &Options, report: &mut ModelReport) -> Inquiry {
    let wants_all_states = subject.model.states_time();
    let brief = Brief { questions, purpose: Purpose::Check, reduce: options.reduce, wants_all_states };
    let (notes, budget) = (LazyCell::new(|| Notes::new(subject)), subject.budget());
    let also = || notes.watches().chain([Watch::first(subject.goal.deadlock())]).collect();
    let inquiry = inquire(subject, &brief, also, |explored| {
        match budget.optional(|| explored.times()).unwrap_or_else(|limit| Err(limit.into())) {
            Ok(times) => report.times = times.cloned(),
            Err(cause) => report.diagnostics.push(no_times(undecided::reason(subject, &explored.space, cause))),
        }
        match budget.optional(|| notes.write(explored)) {
            Ok(written) => report.diagnostics.extend(written),
            Err(limit) => report.diagnostics.push(stopped::gave_way("the warnings that take a search", budget, limit)),
        }
    });
    if report.times.is_none() {
        add_durations(subject, &inquiry.durations, report);
    }
    inquiry
}

/// What the timed engines know, where the enumeration has not come far enough.
fn add_durations(subject: Subject, durations: &Durations, report: &mut ModelReport) {
    let budget = subject.budget();
    if let Err(cause) = budget.required(|| durations.report(subject, report)).unwrap_or_else(|limit| Err(limit.into()))
    {
        report.diagnostics.push(no_times(undecided::cause_alone(budget, cause, 0)));
    }
    let is_warned = report.diagnostics.iter().any(|diagnostic| diagnostic.code == "needs-environment");
    if let Some(Ok(run)) = durations.needs_environment.as_ref().filter(|_| !is_warned).map(|path| subject.replay(path))
    {
        report.diagnostics.extend(notes::needs_environment(subject, &run));
    }
}

fn no_times(Evidence { message, .. }: Evidence) -> Diagnostic {
    Diagnostic::note("no-times", format!("the fastest and slowest run are not known: {message}"))
}
