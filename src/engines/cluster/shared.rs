//! Puts the checks' claims to the shared search. What it finds becomes a verdict, with a replayed
//! trace, in the same way as what the portfolio finds.

use std::time::Duration;

use super::Stop;
use super::batch::Batch;
use super::link::{Link, Topic};
use super::reach::Reach;
use super::search::{Plan, encoding, search};
use super::timed::TimedReach;
use crate::batch::{Job, Task};
use crate::budget::Budget;
use crate::check::{self, Census, Subject};
use crate::dataflow::Sight;
use crate::diagnostic::Diagnostic;
use crate::engines::claim::{Claim, Finding, Outcome};
use crate::engines::portfolio::Portfolio;
use crate::engines::question::Question;
use crate::engines::scheduler::{Ruling, from_outcome};
use crate::explain::undecided;
use crate::model::{Language, Model, Query};
use crate::net::Path;
use crate::net::packed::{Observations, Sightings, Watch};
use crate::net::runs::min_states;
use crate::report::{ENUMERATION, Evidence, ModelReport, Verdict};
use crate::search::Tuning;
use crate::space::Purpose;

const METHOD: &str = "distributed enumeration";
/// For the first process to try the portfolio: before a large search, and after one that fell short.
const PORTFOLIO_TIME: Duration = Duration::from_millis(500);

pub fn decide(link: &Link, model: &Model, job: Job, tuning: Tuning, budget: &Budget) -> ModelReport {
    match job.task {
        Task::Check => {
            check::check_by(model, job.options, Sight::Conditions, tuning, budget, |subject, questions, report| {
                rule(link, subject, questions, job.options.reduce && link.rank == 0, report)
            })
        }
        Task::Explore => {
            let (before, plan) =
                (link.bytes_sent(), Plan { watches: &[], purpose: Purpose::Count, is_enough: &|_| false });
            let mut report = check::explore_by(model, tuning, budget, |subject| {
                search(link, subject, encoding(subject), &plan, |_, _| Ok(()))
                    .unwrap_or_else(|stop| nothing(subject, stop))
            });
            let sent =
                link.gather(Topic::BytesSent, link.bytes_sent() - before).ok().map(|sent| sent.into_iter().sum());
            report.exploration.iter_mut().for_each(|figures| figures.bytes_sent = sent);
            report
        }
    }
}

fn reason(subject: Subject, stop: Stop, states: u64) -> Evidence {
    match stop {
        Stop::Limit(limit) => undecided::limit(subject.explorer.budget, limit, states),
        Stop::Broken => Evidence::new("the processes lost each other"),
    }
}

fn nothing(subject: Subject, stop: Stop) -> Census {
    Census { shortfall: Some(reason(subject, stop, 0)), ..Census::default() }
}

fn rule(
    link: &Link,
    subject: Subject,
    questions: &[&dyn Question],
    has_portfolio: bool,
    report: &mut ModelReport,
) -> Vec<Ruling> {
    let (explorer, encoding) = (subject.explorer, encoding(subject));
    let (asked, claims): (Vec<usize>, Vec<Claim>) =
        (0..questions.len()).filter_map(|index| Some((index, questions[index].claim(subject)?))).unzip();
    let (mut portfolio, mut reasons) = (Portfolio::new(explorer, claims, Purpose::Check), vec![None; asked.len()]);
    if has_portfolio && min_states(explorer.net) > explorer.tuning.small as f64 {
        portfolio.work(PORTFOLIO_TIME);
    }
    let board = &portfolio.board;
    let open: Vec<usize> = board.open().filter(|&index| index < asked.len()).collect();
    let open = link.gather(Topic::OpenClaims, open).map_or(Vec::new(), |mut open| open.swap_remove(0));
    let watches: Vec<_> = open
        .iter()
        .map(|&index| Watch { query: board.claims[index].bad_state().unwrap_or(Query::FALSE), keep: 1 })
        .collect();
    let is_enough = |observations: &Observations| {
        open.iter()
            .zip(&observations.sightings)
            .all(|(&index, seen)| seen.count > 0 || has_fired(&board.claims[index], observations))
    };
    let plan = Plan { watches: &watches, purpose: Purpose::Check, is_enough: &is_enough };
    let searched = (!open.is_empty() || asked.is_empty()).then(|| {
        search(link, subject, encoding, &plan, |part, census| {
            let reach = Reach::new(part);
            for (&index, seen) in open.iter().zip(&census.observations.sightings) {
                match find(&reach, census, &board.claims[index], seen) {
                    Ok(finding) => finding
                        .into_iter()
                        .for_each(|finding| board.settle(index, Some(Outcome { finding, method: METHOD.into() }))),
                    Err(stop) => reasons[index] = Some(reason(subject, stop, census.states)),
                }
            }
            Ok(())
        })
    });
    let census = searched.map(|searched| searched.unwrap_or_else(|stop| nothing(subject, stop)));
    if let Some(census) = &census {
        (report.states, report.edges, report.complete) =
            (census.states, census.observations.edges, census.shortfall.is_none());
    }
    if has_portfolio && !census.as_ref().is_some_and(|census| census.needs_author) {
        portfolio.work(portfolio.spent + PORTFOLIO_TIME);
    }
    if subject.model.language == Language::GWorkflowDl {
        let message = "across processes, the fastest and slowest run and the warnings that take a search are left out";
        report.diagnostics.push(Diagnostic::note("distributed", message));
    }
    let ruling = |(index, question): (usize, &&dyn Question)| {
        let claim = asked.binary_search(&index).ok();
        let outcome =
            claim.and_then(|claim| portfolio.board.outcome(claim)).filter(|outcome| question.accepts(&outcome.finding));
        outcome.map(|outcome| from_outcome(*question, subject, outcome)).unwrap_or_else(|| {
            let reason = claim.and_then(|claim| reasons[claim].clone().or(census.as_ref()?.shortfall.clone()));
            let reason = reason.unwrap_or_else(|| {
                Evidence::new("this is not decided across processes").with_help("check it without `--hosts`")
            });
            Ruling { verdict: Verdict::Unknown, evidence: vec![reason], method: ENUMERATION.into() }
        })
    };
    questions.iter().enumerate().map(ruling).collect()
}

fn has_fired(claim: &Claim, observations: &Observations) -> bool {
    matches!(claim, Claim::Fires(groups) if groups.iter().all(|group| group.iter().any(|&rule| observations.fired[rule])))
}

/// `seen` has the claim's telltales.
fn find(reach: &Reach, census: &Census, claim: &Claim, seen: &Sightings) -> Result<Option<Finding>, Stop> {
    let (part, net) = (reach.part, reach.part.router.explorer.net);
    let timed = net.timed().map(|timed| TimedReach { reach, timed });
    let cannot_end = |query: &Query| {
        let endings = reach.matching(&Query::all([Query::Ending, query.clone()]))?;
        timed.as_ref().map_or_else(|| reach.cut_off_from(&endings), |timed| timed.cut_off_from(&endings, None))
    };
    // An initial state that is an ending is no violation of `reversible`.
    let witness = seen.witnesses.first().filter(|witness| witness.depth > 0 || !matches!(claim, Claim::Reversible));
    let violation = match claim {
        _ if let Some(witness) = witness => Some(Finding::Run(part.path_to(witness)?)),
        _ if has_fired(claim, &census.observations) => None,
        Claim::Bounded | Claim::Terminates if let Some(pump) = &census.pump => Some(Finding::Pump(pump.clone())),
        _ if census.shortfall.is_some() => return Ok(None),
        Claim::Terminates | Claim::Temporal(_) => return Ok(None),
        Claim::Never(_) | Claim::NoEnding(_) | Claim::OneSafe(_) | Claim::Bounded => None,
        Claim::Fires(groups) => {
            let dead =
                (0..groups.len()).filter(|&group| groups[group].iter().all(|&rule| !census.observations.fired[rule]));
            Some(Finding::Dead(dead.collect(), false))
        }
        Claim::AlwaysEnding(query) => cannot_end(query)?.map(Finding::Doomed),
        Claim::InTime(query, limit) => match (cannot_end(query)?, &timed) {
            (Some(path), _) => Some(Finding::Doomed(path)),
            (None, Some(timed)) => timed.late_run(*limit)?.map(Finding::Late),
            (None, None) => return Ok(None),
        },
        Claim::Reversible => {
            let layout = part.router.program.layout;
            reach.cut_off_from(&[Batch::of(layout.pack(&net.starts[0]), layout.width)])?.map(Finding::Doomed)
        }
        Claim::Live => match (Vec::from_iter(net.unfired(&census.observations)), &timed) {
            (dead, _) if !dead.is_empty() => {
                Some(Finding::Lost(Path { start: net.starts[0].clone(), ..Path::default() }, dead))
            }
            (_, None) => reach.lost_transitions()?.map(|(path, lost)| Finding::Lost(path, lost)),
            (_, Some(timed)) => {
                let loses = |(id, &rule)| {
                    Some(timed.cut_off_from(&[], Some(rule)).transpose()?.map(|path| Finding::Lost(path, vec![id])))
                };
                net.beginnings.iter().enumerate().find_map(loses).transpose()?
            }
        },
    };
    Ok(Some(violation.unwrap_or(Finding::Proved)))
}
