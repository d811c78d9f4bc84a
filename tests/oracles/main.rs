//! Seeded property tests, which hold every fast path to the plain interpreter.
//!
//! `GWCHECK_SEEDS=100000 cargo test --release --all-features --test oracles` runs more seeds than the quick default.

mod arithmetic;
mod calls;
#[cfg(feature = "cluster")]
mod cluster;
mod coloured;
mod diagrams;
mod engine;
mod fair_loops;
mod fairness;
mod formulas;
mod logic;
mod naive;
mod portfolio;
mod random;
mod symbolic;
mod time;
mod timed;
mod timeline;
mod values;
mod xpath;

use gwcheck::internals::ALL_CHECKS;
use gwcheck::internals::modules::budget::{Budget, Supervision};
use gwcheck::internals::modules::check;
use gwcheck::internals::modules::dataflow::Sight;
use gwcheck::internals::modules::model::Model;
use gwcheck::internals::modules::options::{Check, Fairness, Options, TokenOrder};
use gwcheck::internals::modules::read::{self, Document};
use gwcheck::internals::modules::report::{ModelReport, Verdict};
use gwcheck::internals::modules::search::Tuning;
use gwcheck::internals::modules::source::Source;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn seeds(quick: u64) -> std::ops::Range<u64> {
    let number = |name| std::env::var(name).ok().map(|text| text.parse().unwrap());
    let first = number("GWCHECK_FIRST_SEED").unwrap_or(0);
    first..first + number("GWCHECK_SEEDS").unwrap_or(quick)
}

fn load(text: &str, token_order: TokenOrder) -> Model {
    load_with(text, "", token_order)
}

fn load_with(text: &str, settings: &str, token_order: TokenOrder) -> Model {
    let mut options = Options::default();
    options.token_order = token_order;
    match read::read(
        &Source::new("random", text),
        || Ok(Some(Source::new("settings", settings))),
        read::Start::OnItsOwn,
        &options,
    ) {
        Ok(Document::Models(mut models)) => models.remove(0),
        other => panic!("{:?}\n{text}", other.err()),
    }
}

fn budget(max_states: u64) -> Budget {
    Budget::new(None, Some(max_states), u64::MAX, Supervision::default())
}

/// A line of a settings file.
fn stating(fairness: Fairness) -> String {
    format!("workflow.fairness = {}\n", serde_json::json!(fairness))
}

fn by_enumeration(checks: &[Check]) -> Options {
    let mut options = Options::default();
    options.checks = checks.into();
    options.reduce = false;
    options
}

/// Decides every check by enumeration.
fn check_all(model: &Model, sight: Sight, tuning: Tuning, max_states: u64) -> ModelReport {
    let mut options = by_enumeration(ALL_CHECKS);
    options.checks.retain(|&check| check != Check::Deadline || model.deadline.is_some());
    check::check(model, &options, sight, tuning, &budget(max_states))
}

fn verdicts(report: &ModelReport) -> Vec<(String, Verdict)> {
    report.checks.iter().map(|check| (check.name.clone(), check.verdict)).collect()
}

fn pool(threads: usize) -> rayon::ThreadPool {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap()
}
