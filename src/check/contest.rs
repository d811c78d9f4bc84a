//! The Model Checking Contest's examinations, by its own definitions and in its line format.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::with_subject;
use crate::budget::Budget;
use crate::dataflow::Sight;
use crate::engines::diagrams::Counts;
use crate::engines::{Brief, Census, Method, Question, Ruling, Technique, count, inquire, inquire_aloud};
use crate::explain::{Subject, undecided};
use crate::model::Model;
use crate::options::{Check, Options};
use crate::properties::contest::{EveryPlaceChanges, NeverEnds, UpperBound};
use crate::properties::temporal::TemporalProperty;
use crate::properties::{bounded, question};
use crate::read::contest::{Logic, Task};
use crate::report::{Evidence, Verdict, printable};
use crate::search::Tuning;
use crate::space::Purpose;

pub const CANNOT_COMPUTE: &str = "CANNOT_COMPUTE";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, clap::ValueEnum)]
#[value(rename_all = "verbatim")]
pub enum Examination {
    StateSpace,
    ReachabilityDeadlock,
    Liveness,
    QuasiLiveness,
    OneSafe,
    StableMarking,
    ReachabilityCardinality,
    ReachabilityFireability,
    UpperBounds,
    #[value(name = "CTLCardinality")]
    CtlCardinality,
    #[value(name = "CTLFireability")]
    CtlFireability,
    #[value(name = "LTLCardinality")]
    LtlCardinality,
    #[value(name = "LTLFireability")]
    LtlFireability,
}

impl Examination {
    /// The name of the file with its formulas, if it has any.
    pub fn file(self) -> Option<String> {
        let name = clap::ValueEnum::to_possible_value(&self).filter(|_| self > Self::StableMarking)?;
        Some(format!("{}.xml", name.get_name()))
    }

    pub fn logic(self) -> Logic {
        if matches!(self, Self::LtlCardinality | Self::LtlFireability) { Logic::Ltl } else { Logic::Ctl }
    }
}

/// Says a line for each task, as soon as it has the answer. Returns why it lacks any.
pub fn solve(
    model: &Model,
    tasks: &[(String, Task)],
    options: &Options,
    tuning: Tuning,
    budget: &Budget,
    say: &(dyn Fn(&str) + Sync),
) -> Option<Evidence> {
    with_subject(model, Sight::Conditions, tuning, budget, |subject| {
        let subject = match subject {
            Ok(subject) => subject,
            Err(reason) => {
                say(CANNOT_COMPUTE);
                return Some(reason);
            }
        };
        let pose = |(_, task): &(String, Task)| match task {
            Task::Decide(property) => Posed::Truth(Box::new(TemporalProperty::bare(property.clone(), subject))),
            Task::Bound(places) => Posed::Number(UpperBound::new(places, subject)),
        };
        let posed: Vec<Posed> = tasks.iter().map(pose).collect();
        let questions: Vec<_> = posed.iter().map(Posed::question).collect();
        let brief =
            Brief { questions: &questions, purpose: Purpose::Hunt, reduce: options.reduce, wants_all_states: false };
        let is_said = Vec::from_iter(tasks.iter().map(|_| AtomicBool::new(false)));
        let hear = |index: usize, ruling: &Ruling| {
            let answer = match (ruling.verdict, &posed[index]) {
                (Verdict::Unknown, _) => return,
                (_, Posed::Number(bound)) => bound.value().to_string(),
                (verdict, _) => (verdict == Verdict::Holds).to_string().to_uppercase(),
            };
            if !is_said[index].swap(true, Relaxed) {
                say(&format!("FORMULA {} {answer} {}", printable(&tasks[index].0), techniques(&ruling.method)));
            }
        };
        let rulings = inquire_aloud(subject, &brief, &hear).rulings;
        rulings.iter().enumerate().for_each(|(index, ruling)| hear(index, ruling));
        let open = Vec::from_iter((0..tasks.len()).filter(|&index| !is_said[index].load(Relaxed)));
        open.iter().for_each(|&index| say(&format!("FORMULA {} {CANNOT_COMPUTE}", printable(&tasks[index].0))));
        open.first().map(|&index| rulings[index].evidence[0].clone())
    })
}

enum Posed<'a> {
    Truth(Box<TemporalProperty<'a>>),
    Number(UpperBound),
}

impl Posed<'_> {
    fn question(&self) -> &dyn Question {
        match self {
            Self::Truth(property) => property.as_ref(),
            Self::Number(bound) => bound,
        }
    }
}

/// The same for an examination without formulas.
pub fn examine(
    model: &Model,
    examination: Examination,
    options: &Options,
    tuning: Tuning,
    budget: &Budget,
    say: &dyn Fn(&str),
) -> Option<Evidence> {
    let lines = with_subject(model, Sight::Conditions, tuning, budget, |subject| {
        let subject = subject?;
        let (question, yes): (Box<dyn Question>, _) = match examination {
            Examination::StateSpace => return state_space(subject, options),
            Examination::ReachabilityDeadlock => (Box::new(NeverEnds(subject)), Verdict::Violated),
            Examination::Liveness => (question(Check::Live, subject), Verdict::Holds),
            Examination::QuasiLiveness => (question(Check::NoDeadTransitions, subject), Verdict::Holds),
            Examination::OneSafe => (question(Check::Safe, subject), Verdict::Holds),
            Examination::StableMarking => (Box::new(EveryPlaceChanges::new(subject)), Verdict::Violated),
            _ => unreachable!("{examination:?} has a file of formulas"),
        };
        let brief =
            Brief { questions: &[&*question], purpose: Purpose::Hunt, reduce: options.reduce, wants_all_states: false };
        let Ruling { verdict, method, mut evidence } = inquire(subject, &brief, Vec::new, |_| ()).rulings.remove(0);
        if verdict == Verdict::Unknown {
            return Err(evidence.remove(0).into());
        }
        let truth = if verdict == yes { "TRUE" } else { "FALSE" };
        Ok(vec![format!("FORMULA {examination:?} {truth} {}", techniques(&method))])
    });
    say(&lines.as_ref().map_or(CANNOT_COMPUTE.into(), |lines| lines.join("\n")));
    lines.err().map(|reason| *reason)
}

fn techniques(method: &Method) -> String {
    format!("TECHNIQUES {}", method.contest_keywords())
}

fn state_space(subject: Subject, options: &Options) -> Result<Vec<String>, Box<Evidence>> {
    let may_use_diagrams = options.reduce && options.max_states.is_none();
    let (values, technique) =
        match if may_use_diagrams { count(subject) } else { Census::take(subject).into_counts(subject) } {
            Ok(Counts { states, edges, bounds, peak_total, technique }) => {
                let in_place = bounds.into_iter().max().unwrap_or(0);
                ([states.to_string(), edges.to_string(), in_place.to_string(), peak_total.to_string()], technique)
            }
            Err(census) => {
                if census.pump.is_none_or(|pump| bounded::explain(subject, &pump).is_err()) {
                    return Err(census.shortfall.unwrap_or_else(undecided::no_replay).into());
                }
                (["+inf"; 4].map(String::from), Technique::Enumeration)
            }
        };
    let names = ["STATES", "TRANSITIONS", "MAX_TOKEN_IN_PLACE", "MAX_TOKEN_PER_MARKING"];
    let line = |(name, value)| format!("STATE_SPACE {name} {value} {}", techniques(&technique.into()));
    Ok(names.into_iter().zip(values).map(line).collect())
}
