//! Takes one model from compilation to its report.

pub mod calls;
pub mod cases;
mod caveats;
pub mod contest;
mod docket;
mod explore;
mod items;
mod notes;
mod overlap;
mod start_values;
mod symbolic;
pub mod timing;

use std::cell::LazyCell;

pub use self::contest::Examination;
use self::docket::{Docket, Growth, Pass};
#[cfg(feature = "cluster")]
pub use self::explore::explore_by;
pub use self::explore::{explore, explore_symbolically};
use self::items::items;
use self::notes::Notes;
use crate::budget::Budget;
use crate::dataflow::{Dataflow, Sight};
use crate::diagnostic::Diagnostic;
use crate::engines::{Brief, Inquiry, Question, Ruling, inquire};
use crate::explain::{Durations, Subject, stopped, undecided, warned};
use crate::interpreter::Interpreter;
use crate::lint;
use crate::model::{Goal, Model};
use crate::net::Net;
use crate::net::packed::Watch;
use crate::options::{Check, Options};
use crate::report::{Evidence, ModelReport};
use crate::search::Tuning;
use crate::space::{Explorer, Purpose};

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
    let is_left_out = !options.checks.is_empty()
        && !options.checks.iter().chain(&model.added_checks).any(|&check| check == Check::Deadline);
    is_left_out.then(|| warning.at(span).help("add `deadline` to `--check`"))
}

pub fn check(model: &Model, options: &Options, sight: Sight, tuning: Tuning, budget: &Budget) -> ModelReport {
    let mut report = check_by(model, options, sight, tuning, budget, |subject, questions, report| {
        inquire_here(subject, questions, options, report)
    });
    timing::explain_gap(model, &mut report);
    report
}

/// Unknown values are split into cases where a few will do, and are symbols otherwise. Each way has a second
/// try at what the other leaves open.
pub fn check_by(
    model: &Model,
    options: &Options,
    sight: Sight,
    tuning: Tuning,
    budget: &Budget,
    mut inquire: impl FnMut(Subject, &[&dyn Question], &mut ModelReport) -> Inquiry,
) -> ModelReport {
    with_docket(model, options, sight, tuning, budget, |docket| {
        if sight.wants_symbols() {
            symbolic::decide(docket, budget, &mut inquire);
        } else if symbolic::is_needed(model, docket.interpreter.dataflow) {
            // The engines for large timed models know no symbols, but may do without the values.
            symbolic::decide(docket, &budget.fraction(if model.states_time() { 2 } else { 1 }), &mut inquire);
            docket.by_cases(Pass::Fallback, &mut inquire);
        } else if docket.by_cases(Pass::Impatient, &mut inquire) == Growth::Runaway {
            symbolic::decide_counters(docket, &budget.fraction(2), &mut inquire);
            docket.by_cases(Pass::Patient, &mut inquire);
        }
    })
}

/// For several processes, which must all take the same steps. `None` if the model needs symbolic values.
#[cfg(feature = "cluster")]
pub fn check_by_cases(
    model: &Model,
    options: &Options,
    tuning: Tuning,
    budget: &Budget,
    mut inquire: impl FnMut(Subject, &[&dyn Question], &mut ModelReport) -> Inquiry,
) -> Option<ModelReport> {
    let has_cases = !symbolic::is_needed(model, &Dataflow::of(model, Sight::Conditions));
    let decide = |docket: &mut Docket| _ = docket.by_cases(Pass::Patient, &mut inquire);
    has_cases.then(|| with_docket(model, options, Sight::Conditions, tuning, budget, decide))
}

fn with_docket(
    model: &Model,
    options: &Options,
    sight: Sight,
    tuning: Tuning,
    budget: &Budget,
    decide: impl FnOnce(&mut Docket),
) -> ModelReport {
    let (mut report, dataflow, goal) = (blank_report(model), Dataflow::of(model, sight), Goal::of(model));
    let mut docket = Docket::new(Interpreter::new(model, &dataflow), &goal, options, tuning, budget);
    decide(&mut docket);
    docket.write(&mut report);
    timing::add_timelines(model, budget, &mut report);
    report.diagnostics.extend(deadline_left_out(model, options));
    report.diagnostics.sort_by_key(|diagnostic| diagnostic.severity);
    warned::repeat_warnings(&mut report);
    report.settle_status(options.strict);
    report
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
