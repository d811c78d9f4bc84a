//! The Model Checking Contest's examinations, by its own definitions and in its line format.

use super::with_subject;
use crate::budget::Budget;
use crate::dataflow::Sight;
use crate::engines::{Brief, Census, Method, Question, Ruling, Technique, inquire};
use crate::explain::Subject;
use crate::model::Model;
use crate::options::{Check, Options};
use crate::properties::contest::{EveryPlaceChanges, NeverEnds, UpperBound};
use crate::properties::temporal::TemporalProperty;
use crate::properties::{bounded, question};
use crate::read::contest::{Logic, Task};
use crate::report::{Verdict, printable};
use crate::search::Tuning;
use crate::space::Purpose;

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

/// A line for each task, and whether they answer everything.
pub fn solve(
    model: &Model,
    tasks: &[(String, Task)],
    options: &Options,
    tuning: Tuning,
    budget: &Budget,
) -> (Vec<String>, bool) {
    with_subject(model, Sight::Conditions, tuning, budget, |subject| {
        let Ok(subject) = subject else { return (vec!["CANNOT_COMPUTE".into()], false) };
        let pose = |(_, task): &(String, Task)| match task {
            Task::Decide(property) => Posed::Truth(Box::new(TemporalProperty::bare(property.clone(), subject))),
            Task::Bound(places) => Posed::Number(UpperBound::new(places, subject)),
        };
        let posed: Vec<Posed> = tasks.iter().map(pose).collect();
        let questions: Vec<_> = posed.iter().map(Posed::question).collect();
        let brief =
            Brief { questions: &questions, purpose: Purpose::Hunt, reduce: options.reduce, wants_all_states: false };
        let rulings = inquire(subject, &brief, Vec::new, |_| ()).rulings;
        let line = |(((id, _), posed), ruling): ((&(String, Task), &Posed), &Ruling)| {
            let answer = match (ruling.verdict, posed) {
                (Verdict::Unknown, _) => return format!("FORMULA {} CANNOT_COMPUTE", printable(id)),
                (_, Posed::Number(bound)) => bound.value().to_string(),
                (verdict, _) => (verdict == Verdict::Holds).to_string().to_uppercase(),
            };
            format!("FORMULA {} {answer} {}", printable(id), techniques(&ruling.method))
        };
        (
            tasks.iter().zip(&posed).zip(&rulings).map(line).collect(),
            rulings.iter().all(|ruling| ruling.verdict != Verdict::Unknown),
        )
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

/// The lines to print, and whether they answer everything.
pub fn examine(
    model: &Model,
    examination: Examination,
    options: &Options,
    tuning: Tuning,
    budget: &Budget,
) -> (Vec<String>, bool) {
    let lines = with_subject(model, Sight::Conditions, tuning, budget, |subject| {
        let subject = subject.ok()?;
        let (question, yes): (Box<dyn Question>, _) = match examination {
            Examination::StateSpace => return state_space(subject),
            Examination::ReachabilityDeadlock => (Box::new(NeverEnds(subject)), Verdict::Violated),
            Examination::Liveness => (question(Check::Live, subject), Verdict::Holds),
            Examination::QuasiLiveness => (question(Check::NoDeadTransitions, subject), Verdict::Holds),
            Examination::OneSafe => (question(Check::Safe, subject), Verdict::Holds),
            Examination::StableMarking => (Box::new(EveryPlaceChanges::new(subject)), Verdict::Violated),
            _ => return None,
        };
        let brief =
            Brief { questions: &[&*question], purpose: Purpose::Hunt, reduce: options.reduce, wants_all_states: false };
        let Ruling { verdict, method, .. } = inquire(subject, &brief, Vec::new, |_| ()).rulings.pop()?;
        let truth = if verdict == yes { "TRUE" } else { "FALSE" };
        (verdict != Verdict::Unknown).then(|| vec![format!("FORMULA {examination:?} {truth} {}", techniques(&method))])
    });
    lines.map_or((vec!["CANNOT_COMPUTE".into()], false), |lines| (lines, true))
}

fn techniques(method: &Method) -> String {
    format!("TECHNIQUES {}", method.contest_keywords())
}

fn state_space(subject: Subject) -> Option<Vec<String>> {
    let census = Census::take(subject);
    let in_place = census.observations.peaks[..subject.model.places.len()].iter().max().copied().unwrap_or(0);
    let figures = [
        ("STATES", census.states.into()),
        ("TRANSITIONS", census.observations.edges.into()),
        ("MAX_TOKEN_IN_PLACE", in_place.into()),
        ("MAX_TOKEN_PER_MARKING", census.observations.peak_total),
    ];
    let is_infinite = census.pump.as_ref().is_some_and(|pump| bounded::explain(subject, pump).is_ok());
    let line = |(name, value): (&str, u128)| {
        let value = if is_infinite { "+inf".into() } else { value.to_string() };
        format!("STATE_SPACE {name} {value} {}", techniques(&Technique::Enumeration.into()))
    };
    (is_infinite || census.shortfall.is_none()).then(|| figures.map(line).into())
}
