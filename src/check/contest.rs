//! The Model Checking Contest's examinations, by its own definitions and in its line format.

use super::{Answer, Decision, Inconclusive, Subject, Survey, with_subject};
use crate::budget::Budget;
use crate::dataflow::Sight;
use crate::engines::{Brief, Claim, Finding, Question, Ruling, inquire};
use crate::model::{Model, PlaceId, Query};
use crate::net::packed::{Observations, Sightings, Watch};
use crate::options::Check;
use crate::properties::UpperBound;
use crate::properties::temporal::TemporalProperty;
use crate::read::Task;
use crate::report::{ENUMERATION, Verdict, printable};
use crate::search::Tuning;
use crate::space::Purpose;

/// The contest's word for each part of a method's name.
const TECHNIQUES: [(&str, &str); 9] = [
    ("on-the-fly", "EXPLICIT"),
    ("reduction", "STRUCTURAL_REDUCTION"),
    ("enumeration", "EXPLICIT PARALLEL_PROCESSING STATE_COMPRESSION"),
    ("stubborn", "EXPLICIT STUBBORN_SETS"),
    ("equation", "LINEAR_PROGRAMMING"),
    ("invariants", "TOPOLOGICAL"),
    ("siphons", "TOPOLOGICAL"),
    ("random", "RANDOM_WALK"),
    ("guided", "EXPLICIT HEURISTIC_SEARCH"),
];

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

    pub fn is_linear(self) -> bool {
        matches!(self, Self::LtlCardinality | Self::LtlFireability)
    }
}

/// A line for each task, and whether they answer everything.
pub fn solve(
    model: &Model,
    tasks: &[(String, Task)],
    reduce: bool,
    tuning: Tuning,
    budget: &Budget,
) -> (Vec<String>, bool) {
    with_subject(model, Sight::Conditions, tuning, budget, |subject| {
        let Ok(subject) = subject else { return (vec!["CANNOT_COMPUTE".into()], false) };
        let pose = |(_, task): &(String, Task)| match task {
            Task::Decide(property) => Posed::Truth(TemporalProperty::bare(property.clone())),
            Task::Bound(places) => Posed::Number(UpperBound::new(places, subject)),
        };
        let posed: Vec<Posed> = tasks.iter().map(pose).collect();
        let questions: Vec<_> = posed.iter().map(Posed::question).collect();
        let brief = Brief { questions: &questions, purpose: Purpose::Hunt, reduce, wants_all_states: false };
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

enum Posed {
    Truth(TemporalProperty<'static>),
    Number(UpperBound),
}

impl Posed {
    fn question(&self) -> &dyn Question {
        match self {
            Self::Truth(demand) => demand,
            Self::Number(bound) => bound,
        }
    }
}

/// The lines to print, and whether they answer everything.
pub fn examine(
    model: &Model,
    examination: Examination,
    reduce: bool,
    tuning: Tuning,
    budget: &Budget,
) -> (Vec<String>, bool) {
    let lines = with_subject(model, Sight::Conditions, tuning, budget, |subject| {
        let subject = subject.ok()?;
        let (question, yes): (&dyn Question, _) = match examination {
            Examination::StateSpace => return state_space(subject),
            Examination::ReachabilityDeadlock => (&NeverEnds, Verdict::Violated),
            Examination::Liveness => (&Check::Live, Verdict::Holds),
            Examination::QuasiLiveness => (&Check::NoDeadTransitions, Verdict::Holds),
            Examination::OneSafe => (&Check::Safe, Verdict::Holds),
            Examination::StableMarking => (&EveryPlaceChanges::new(subject), Verdict::Violated),
            _ => return None,
        };
        let brief = Brief { questions: &[question], purpose: Purpose::Hunt, reduce, wants_all_states: false };
        let Ruling { verdict, method, .. } = inquire(subject, &brief, Vec::new, |_| ()).rulings.pop()?;
        let truth = if verdict == yes { "TRUE" } else { "FALSE" };
        (verdict != Verdict::Unknown).then(|| vec![format!("FORMULA {examination:?} {truth} {}", techniques(&method))])
    });
    lines.map_or((vec!["CANNOT_COMPUTE".into()], false), |lines| (lines, true))
}

fn techniques(method: &str) -> String {
    let used = TECHNIQUES.iter().filter(|(part, _)| method.contains(part)).map(|(_, word)| *word);
    format!("TECHNIQUES {}", used.collect::<Vec<_>>().join(" "))
}

fn state_space(subject: Subject) -> Option<Vec<String>> {
    let space = subject.survey(&subject.explorer.net.starts, Vec::new(), Purpose::Count, |_, _| false).space;
    let in_place = space.observations.peaks[..subject.model.places.len()].iter().max().copied().unwrap_or(0);
    let figures = [
        ("STATES", space.states.into()),
        ("TRANSITIONS", space.observations.edges.into()),
        ("MAX_TOKEN_IN_PLACE", in_place.into()),
        ("MAX_TOKEN_PER_MARKING", space.observations.peak_total),
    ];
    let is_infinite = space.pump.as_ref().is_some_and(|pump| crate::properties::explain(subject, pump).is_ok());
    let line = |(name, value): (&str, u128)| {
        let value = if is_infinite { "+inf".into() } else { value.to_string() };
        format!("STATE_SPACE {name} {value} {}", techniques(ENUMERATION))
    };
    (is_infinite || space.is_complete()).then(|| figures.map(line).into())
}

struct NeverEnds;

impl Question for NeverEnds {
    fn watches(&self, _: Subject) -> Vec<Watch> {
        vec![Watch { query: Query::Ending, keep: 1 }]
    }

    fn decide(&self, survey: &Survey) -> Decision {
        survey.run_to(&Query::Ending)?.map_or_else(|| survey.none_found(), |_| Ok(Answer::bare(false)))
    }

    fn claim(&self, _: Subject) -> Option<Claim> {
        Some(Claim::NoEnding(Query::TRUE))
    }

    fn conclude(&self, subject: Subject, finding: &Finding) -> Decision {
        match finding {
            Finding::Proved => Ok(Answer::Holds),
            Finding::Run(path) => subject.replay_to(path, &Query::Ending).map(|_| Answer::bare(false)),
            _ => Err(Inconclusive::Replay),
        }
    }
}

struct EveryPlaceChanges {
    /// What a computed rule does to a count is only known by looking.
    computed: Vec<PlaceId>,
}

impl EveryPlaceChanges {
    fn new(Subject { model, explorer, .. }: Subject) -> Self {
        let written = explorer.net.rules.iter().flat_map(|rule| rule.writes()).copied();
        let computed: std::collections::BTreeSet<_> = written.filter(|&counter| counter < model.places.len()).collect();
        Self { computed: computed.into_iter().collect() }
    }
}

impl Question for EveryPlaceChanges {
    fn watches(&self, subject: Subject) -> Vec<Watch> {
        let differs = |&place: &PlaceId| {
            let tokens = subject.explorer.net.starts[0][place];
            let query = Query::any([!Query::holds_at_least(place, tokens), Query::holds_at_least(place, tokens + 1)]);
            Watch { query, keep: 1 }
        };
        self.computed.iter().map(differs).collect()
    }

    fn is_evident(
        &self,
        Subject { model, explorer, .. }: Subject,
        seen: &[&Sightings],
        observations: &Observations,
    ) -> bool {
        let mut changes = vec![false; explorer.net.counters.len()];
        let fired = observations.fired.iter_ones().map(|rule| &explorer.net.rules[rule]);
        fired.flat_map(|rule| &rule.changes).for_each(|&(counter, _)| changes[counter] = true);
        self.computed.iter().zip(seen).for_each(|(&place, sightings)| changes[place] |= sightings.count > 0);
        !changes[..model.places.len()].contains(&false)
    }

    fn decide(&self, survey: &Survey) -> Decision {
        let seen: Vec<_> = self.watches(survey.subject).iter().map(|watch| survey.sightings(&watch.query)).collect();
        Ok(match self.is_evident(survey.subject, &seen, &survey.space.observations) {
            true => Answer::Holds,
            false if survey.space.is_complete() => Answer::bare(false),
            false => Answer::Open,
        })
    }

    fn claim(&self, Subject { model, explorer, .. }: Subject) -> Option<Claim> {
        let mut changers = vec![Vec::new(); explorer.net.counters.len()];
        for (id, rule) in explorer.net.rules.iter().enumerate() {
            rule.changes.iter().for_each(|&(counter, _)| changers[counter].push(id));
        }
        changers.truncate(model.places.len());
        self.computed.is_empty().then_some(Claim::Fires(changers))
    }

    fn conclude(&self, _: Subject, finding: &Finding) -> Decision {
        Ok(Answer::bare(matches!(finding, Finding::Proved)))
    }
}
