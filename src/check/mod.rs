//! The questions, one a file, and the evidence for their answers.

mod caveats;
pub mod contest;
mod explore;
mod notes;
mod overlap;
mod start_values;

use std::cell::LazyCell;
use std::sync::OnceLock;

pub use self::contest::Examination;
pub use self::explore::explore;
#[cfg(feature = "cluster")]
pub use self::explore::{Census, explore_by};
use self::notes::Notes;
use crate::budget::{Budget, Limit};
use crate::dataflow::{Dataflow, Sight};
use crate::diagnostic::{Diagnostic, Severity};
use crate::engines::{Brief, Question, Ruling, inquire};
use crate::explain::{Run, assumptions, stopped, undecided, warned};
use crate::interpreter::Interpreter;
use crate::lint;
use crate::model::{Goal, GoalKind, Model, Query, Requirement};
use crate::net::packed::{Observations, Sightings, Watch};
use crate::net::{Net, Path};
use crate::options::{Check, Fairness, Options};
use crate::properties::temporal::TemporalProperty;
use crate::properties::{deadline, terminates};
use crate::report::{CheckReport, ENUMERATION, Evidence, ModelReport, Times, Verdict};
use crate::search::Tuning;
use crate::space::{Explorer, Glance, Plan, Purpose, Space};

/// Why an answer that the search suggests cannot be given.
#[derive(Clone, Copy)]
pub enum Inconclusive {
    Limit(Limit),
    /// The interpreter does not agree with the engine.
    Replay,
}

impl From<Limit> for Inconclusive {
    fn from(limit: Limit) -> Self {
        Self::Limit(limit)
    }
}

pub enum Answer {
    Holds,
    /// It holds, and this run shows that.
    Shown(Evidence),
    /// One piece of evidence for each cause; never empty.
    Violated(Vec<Evidence>),
    /// The search was not complete, and what it saw decides nothing.
    Open,
    /// The question cannot be put to this model.
    Unanswerable(Evidence),
}

impl Answer {
    /// For the contest, which wants no evidence.
    pub fn bare(holds: bool) -> Self {
        if holds { Self::Holds } else { Self::Violated(vec![Evidence::default()]) }
    }
}

pub type Decision = Result<Answer, Inconclusive>;

/// A model in all its forms, for the checks to share.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub model: &'a Model,
    pub goal: &'a Goal,
    pub interpreter: Interpreter<'a>,
    pub explorer: Explorer<'a>,
}

/// A state space, and what its search looked out for.
pub struct Survey<'a> {
    pub subject: Subject<'a>,
    pub space: Space<'a>,
    watches: Vec<Watch>,
    times: OnceLock<Result<Option<Times>, Inconclusive>>,
}

impl Survey<'_> {
    /// The query must be one that the search watched for.
    pub fn sightings(&self, query: &Query) -> &Sightings {
        sightings(&self.watches, &self.space.observations, query)
    }

    /// Whether the search looked for such a state, and there is none.
    pub fn rules_out(&self, query: &Query) -> bool {
        let mut watched = self.watches.iter().zip(&self.space.observations.sightings);
        self.space.is_complete() && watched.any(|(watch, sightings)| sightings.count == 0 && watch.query == *query)
    }

    /// A shortest run to a state that satisfies a watched query, confirmed by the interpreter.
    pub fn run_to(&self, query: &Query) -> Result<Option<Run>, Inconclusive> {
        let witness = self.sightings(query).witnesses.first();
        witness.map(|witness| self.subject.replay_to(&self.space.path_to(witness)?, query)).transpose()
    }

    pub fn path_to(&self, position: usize) -> Result<Path, Limit> {
        self.space.path_to(&self.space.witness_at(position)?)
    }

    pub fn times(&self) -> Result<Option<&Times>, Inconclusive> {
        self.times.get_or_init(|| deadline::times(self)).as_ref().map(Option::as_ref).map_err(|&cause| cause)
    }

    /// The answer when no violation was found.
    pub fn none_found(&self) -> Decision {
        Ok(if self.space.is_complete() { Answer::Holds } else { Answer::Open })
    }
}

pub fn sightings<'f>(watches: &[Watch], observations: &'f Observations, query: &Query) -> &'f Sightings {
    &observations.sightings[watches.iter().position(|watch| watch.query == *query).expect("the query is watched")]
}

impl<'a> Subject<'a> {
    pub fn survey(
        self,
        starts: &[Vec<u64>],
        mut watches: Vec<Watch>,
        purpose: Purpose,
        is_enough: impl Fn(&[Watch], &Glance) -> bool,
    ) -> Survey<'a> {
        watches.sort_by_key(|watch| std::cmp::Reverse(watch.keep));
        let mut known = hashbrown::HashSet::new();
        watches.retain(|watch| known.insert(watch.query.clone()));
        let space = self.explorer.enumerate(&Plan {
            starts,
            watches: &watches,
            purpose,
            is_enough: &|glance| is_enough(&watches, glance),
        });
        Survey { subject: self, space, watches, times: OnceLock::new() }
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
    let unknown =
        || Ruling { verdict: Verdict::Unknown, evidence: vec![Evidence::default()], method: ENUMERATION.into() };
    let checks = items(model, options).into_iter().map(|item| item.report(unknown())).collect();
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
struct Item<'m> {
    name: &'m str,
    severity: Severity,
    formula: Option<&'m str>,
    fairness: Option<Fairness>,
    question: Box<dyn Question + 'm>,
}

impl Item<'_> {
    fn report(self, Ruling { verdict, evidence: mut others, method }: Ruling) -> CheckReport {
        let Self { name, severity, formula, fairness, .. } = self;
        let (name, formula, evidence) = (name.into(), formula.map(String::from), others.remove(0));
        CheckReport { name, formula, verdict, severity, method, fairness, evidence, others }
    }
}

fn items<'m>(model: &'m Model, options: &Options) -> Vec<Item<'m>> {
    let of_check = |(check, severity): (Check, Severity)| {
        let fairness = (check == Check::Terminates).then_some(model.fairness);
        let question: Box<dyn Question> = match fairness {
            Some(Fairness::Weak | Fairness::Strong) => Box::new(terminates::Fairly::new(model)),
            _ => Box::new(check),
        };
        Item { name: check.name(), severity, formula: None, fairness, question }
    };
    let of_requirement = |requirement: &'m Requirement| {
        let demand = TemporalProperty::of(requirement, model);
        let (fairness, formula) = (demand.assumed_fairness(), Some(requirement.text.as_str()));
        Item { name: &requirement.name, severity: Severity::Error, formula, fairness, question: Box::new(demand) }
    };
    wanted_checks(model, options)
        .into_iter()
        .map(of_check)
        .chain(model.requirements.iter().map(of_requirement))
        .collect()
}

pub fn check(model: &Model, options: &Options, sight: Sight, tuning: Tuning, budget: &Budget) -> ModelReport {
    check_by(model, options, sight, tuning, budget, |subject, questions, report| {
        decide_all(subject, questions, options.reduce, report)
    })
}

/// `decide` also fills in what it finds out about the model as a whole.
pub fn check_by(
    model: &Model,
    options: &Options,
    sight: Sight,
    tuning: Tuning,
    budget: &Budget,
    decide: impl FnOnce(Subject, &[&dyn Question], &mut ModelReport) -> Vec<Ruling>,
) -> ModelReport {
    let (items, mut report) = (items(model, options), blank_report(model));
    let rulings = with_subject(model, sight, tuning, budget, |subject| match subject {
        Ok(subject) => {
            let rulings = decide(subject, &Vec::from_iter(items.iter().map(|item| &*item.question)), &mut report);
            report.diagnostics.extend(subject.explorer.net.rounding_warning().cloned());
            match budget.required(|| assumptions::notes(subject.interpreter)) {
                Ok(notes) => report.diagnostics.extend(notes),
                Err(limit) => report.diagnostics.push(stopped::gave_way("the assumptions about values", budget, limit)),
            }
            let verdicts: Vec<_> =
                items.iter().zip(&rulings).map(|(item, ruling)| (item.name, ruling.verdict)).collect();
            match budget.required(|| caveats::find(subject, &verdicts, options.reduce)) {
                Ok(caveats) => report.diagnostics.extend(caveats),
                Err(limit) => {
                    report.diagnostics.push(stopped::gave_way("the warnings about requirements", budget, limit))
                }
            }
            rulings
        }
        Err(evidence) => {
            let unknown =
                |_| Ruling { verdict: Verdict::Unknown, evidence: vec![evidence.clone()], method: ENUMERATION.into() };
            items.iter().map(unknown).collect()
        }
    });
    report.checks = items.into_iter().zip(rulings).map(|(item, ruling)| item.report(ruling)).collect();
    report.diagnostics.extend(deadline_left_out(model, options));
    report.diagnostics.sort_by_key(|diagnostic| diagnostic.severity);
    warned::repeat_warnings(&mut report);
    report.settle_status(options.strict);
    report
}

fn decide_all(subject: Subject, questions: &[&dyn Question], reduce: bool, report: &mut ModelReport) -> Vec<Ruling> {
    let brief = Brief { questions, purpose: Purpose::Check, reduce, wants_all_states: subject.model.states_time() };
    let notes = LazyCell::new(|| Notes::new(subject));
    let also = || notes.watches().chain([Watch { query: subject.goal.deadlock(), keep: 1 }]).collect();
    let inquiry = inquire(subject, &brief, also, |survey| {
        let budget = subject.explorer.budget;
        match budget.optional(|| survey.times()).unwrap_or_else(|limit| Err(limit.into())) {
            Ok(times) => report.times = times.cloned(),
            Err(cause) => {
                let reason = undecided::cause(survey, &cause).message;
                let message = format!("the fastest and slowest run are not known: {reason}");
                report.diagnostics.push(Diagnostic::note("no-times", message));
            }
        }
        match budget.optional(|| notes.write(survey)) {
            Ok(written) => report.diagnostics.extend(written),
            Err(limit) => report.diagnostics.push(stopped::gave_way("the warnings that take a search", budget, limit)),
        }
    });
    (report.states, report.edges, report.complete) = (inquiry.states, inquiry.edges, inquiry.is_complete);
    inquiry.rulings
}
