//! The Model Checking Contest's examinations, by its own definitions and in its line format.

use super::{Answer, Subject, Survey, decide, sightings, with_subject};
use crate::expr::Sight;
use crate::model::{Model, Query};
use crate::net::{Findings, Watch};
use crate::options::Check;
use crate::search::{Budget, Tuning};
use crate::space::Purpose;

const TECHNIQUES: &str = "TECHNIQUES EXPLICIT PARALLEL_PROCESSING STATE_COMPRESSION";

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[value(rename_all = "verbatim")]
pub enum Examination {
    StateSpace,
    ReachabilityDeadlock,
    Liveness,
    QuasiLiveness,
    OneSafe,
    StableMarking,
}

/// The lines to print, and whether they answer everything.
pub fn examine(model: &Model, examination: Examination, tuning: Tuning, budget: &Budget) -> (Vec<String>, bool) {
    let lines = with_subject(model, Sight::Conditions, tuning, budget, |subject| {
        let subject = subject.ok()?;
        let truth = match examination {
            Examination::StateSpace => return state_space(subject),
            Examination::ReachabilityDeadlock => can_end(subject),
            Examination::Liveness => holds(subject, Check::Live),
            Examination::QuasiLiveness => holds(subject, Check::NoDeadTransitions),
            Examination::OneSafe => holds(subject, Check::Safe),
            Examination::StableMarking => has_stable_place(subject),
        };
        Some(vec![format!("FORMULA {examination:?} {} {TECHNIQUES}", if truth? { "TRUE" } else { "FALSE" })])
    });
    lines.map_or((vec!["CANNOT_COMPUTE".into()], false), |lines| (lines, true))
}

fn hunt<'a>(subject: Subject<'a>, watches: Vec<Watch>, is_enough: impl Fn(&[Watch], &Findings) -> bool) -> Survey<'a> {
    subject.survey(&subject.engine.net.starts, watches, Purpose::Hunt, is_enough)
}

fn state_space(subject: Subject) -> Option<Vec<String>> {
    let space = subject.survey(&subject.engine.net.starts, Vec::new(), Purpose::Count, |_, _| false).space;
    let in_place = space.findings.peaks[..subject.model.places.len()].iter().max().copied().unwrap_or(0);
    let figures = [
        ("STATES", space.states.into()),
        ("TRANSITIONS", space.findings.edges.into()),
        ("MAX_TOKEN_IN_PLACE", in_place.into()),
        ("MAX_TOKEN_PER_MARKING", space.findings.peak_total),
    ];
    let is_infinite = space.pump.as_ref().is_some_and(|pump| super::bounded::explain(subject, pump).is_ok());
    let line = |(name, value): (&str, u128)| {
        format!("STATE_SPACE {name} {} {TECHNIQUES}", if is_infinite { "+inf".into() } else { value.to_string() })
    };
    (is_infinite || space.is_complete()).then(|| figures.map(line).into())
}

fn can_end(subject: Subject) -> Option<bool> {
    let survey = hunt(subject, vec![Watch { query: Query::Ending, keep: 1 }], |_, findings| findings.endings > 0);
    let found = survey.run_to(&Query::Ending).ok()?.is_some();
    (found || survey.space.is_complete()).then_some(found)
}

fn holds(subject: Subject, check: Check) -> Option<bool> {
    let survey = hunt(subject, Vec::from_iter(subject.telltale(check)), |watches, findings| match watches {
        [telltale] => sightings(watches, findings, &telltale.query).count > 0,
        _ => subject.engine.net.unfired(findings).next().is_none(),
    });
    match decide(check, &survey).ok()? {
        Answer::Holds => Some(true),
        Answer::Violated(_) => Some(false),
        Answer::Open | Answer::Unanswerable(_) => None,
    }
}

fn has_stable_place(subject: Subject) -> Option<bool> {
    let (net, places) = (subject.engine.net, subject.model.places.len());
    // What a computed rule does to a count is only known by looking.
    let mut computed: Vec<usize> =
        net.rules.iter().flat_map(|rule| rule.writes()).copied().filter(|&counter| counter < places).collect();
    computed.sort_unstable();
    computed.dedup();
    let differs = |place: usize| {
        let tokens = net.starts[0][place];
        Query::any([!Query::holds_at_least(place, tokens), Query::holds_at_least(place, tokens + 1)])
    };
    let all_change = |watches: &[Watch], findings: &Findings| {
        let mut changes = vec![false; net.counters.len()];
        findings
            .fired
            .iter_ones()
            .flat_map(|rule| &net.rules[rule].changes)
            .for_each(|&(counter, _)| changes[counter] = true);
        computed.iter().for_each(|&place| changes[place] |= sightings(watches, findings, &differs(place)).count > 0);
        changes[..places].iter().all(|&changes| changes)
    };
    let survey =
        hunt(subject, computed.iter().map(|&place| Watch { query: differs(place), keep: 1 }).collect(), all_change);
    let none_stable = all_change(&survey.watches, &survey.space.findings);
    (none_stable || survey.space.is_complete()).then_some(!none_stable)
}
