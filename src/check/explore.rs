//! Counts every state, and reports figures rather than verdicts.

use super::{blank_report, with_subject};
use crate::budget::Budget;
use crate::dataflow::Sight;
use crate::engines::diagrams::Counts;
use crate::engines::{Census, Method, count};
use crate::explain::{Subject, stopped};
use crate::model::Model;
use crate::properties::bounded;
use crate::report::{Evidence, ExactCounts, Exploration, ModelReport, Status};
use crate::search::Tuning;

pub fn explore(model: &Model, tuning: Tuning, budget: &Budget) -> ModelReport {
    explore_by(model, tuning, budget, Census::take)
}

pub fn explore_by(
    model: &Model,
    tuning: Tuning,
    budget: &Budget,
    count: impl FnOnce(Subject) -> Census,
) -> ModelReport {
    survey(model, tuning, budget, |subject, report| enter(subject, count(subject), report))
}

pub fn explore_symbolically(model: &Model, tuning: Tuning, budget: &Budget) -> ModelReport {
    survey(model, tuning, budget, |subject, report| {
        let Counts { states, edges, bounds, peak_total, technique } = match count(subject) {
            Ok(counts) => counts,
            Err(census) => return enter(subject, *census, report),
        };
        [report.states, report.edges] = [&states, &edges].map(|count| count.try_into().unwrap_or(u64::MAX));
        report.complete = true;
        report.exact = Some(ExactCounts {
            states: states.to_string(),
            edges: edges.to_string(),
            bounds: subject.model.places.iter().map(|place| place.id.clone()).zip(bounds).collect(),
            max_tokens_per_marking: peak_total.try_into().unwrap_or(u64::MAX),
            method: Method::from(technique).to_string(),
            memory_bytes: budget.peak_bytes(),
        });
        None
    })
}

/// `count` writes its figures into the report, and says why they are incomplete if they are.
fn survey(
    model: &Model,
    tuning: Tuning,
    budget: &Budget,
    count: impl FnOnce(Subject, &mut ModelReport) -> Option<Evidence>,
) -> ModelReport {
    let model = &*model.without_data();
    let mut report = blank_report(model);
    let shortfall = with_subject(model, Sight::Conditions, tuning, budget, |subject| {
        subject.map_or_else(Some, |it| count(it, &mut report))
    });
    report.status = if shortfall.is_some() { Status::Unknown } else { Status::Ok };
    report.diagnostics.extend(shortfall.map(stopped::incomplete));
    report.diagnostics.sort_by_key(|diagnostic| diagnostic.severity);
    report
}

fn enter(subject: Subject, census: Census, report: &mut ModelReport) -> Option<Evidence> {
    (report.states, report.edges, report.complete) =
        (census.states, census.observations.edges, census.shortfall.is_none());
    report.exploration = Some(figures(subject, &census));
    census.pump.and_then(|pump| bounded::explain(subject, &pump).ok()).or(census.shortfall)
}

fn figures(subject: Subject, census: &Census) -> Exploration {
    let budget = subject.explorer.budget;
    let rate = |count: u64| (count as f64 / budget.elapsed().as_secs_f64()) as u64;
    Exploration {
        dead_markings: census.observations.endings,
        depth: census.depth.saturating_sub(1) as u64,
        bounds: subject
            .model
            .places
            .iter()
            .map(|place| place.id.clone())
            .zip(census.observations.peaks.iter().copied())
            .collect(),
        max_tokens_per_marking: census.observations.peak_total.try_into().unwrap_or(u64::MAX),
        state_bits: census.state_bits as u64,
        memory_bytes: budget.peak_bytes(),
        bytes_sent: None,
        states_per_second: rate(census.states),
        edges_per_second: rate(census.observations.edges),
    }
}
