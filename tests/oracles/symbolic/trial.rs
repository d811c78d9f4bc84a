//! One model, to be decided with symbolic values and by trying every value.

use std::time::Duration;

use fastrand::Rng;

use super::survey::Notes;
use super::traces;
use super::vocabulary::pick;
use crate::{budget, by_enumeration, load_with};
use gwcheck::internals::modules::check;
use gwcheck::internals::modules::dataflow::Sight;
use gwcheck::internals::modules::model::Model;
use gwcheck::internals::modules::options::{Check, TokenOrder};
use gwcheck::internals::modules::report::{CheckReport, ModelReport, Verdict};
use gwcheck::internals::modules::search::Tuning;

const MAX_STATES: u64 = 1000;
/// One seed in a thousand has a loop that would take minutes. What is open by then counts as undecided.
const MAX_TIME: Duration = Duration::from_secs(3);

pub struct Trial {
    pub model: Model,
    pub tuning: Tuning,
    pub reduces: bool,
    checks: Vec<Check>,
}

/// What to make of `unknown`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Doubt {
    Fails,
    IsCounted,
}

impl Trial {
    pub fn new(text: &str, settings: &str, order: TokenOrder, checks: &[Check], notes: &mut Notes) -> Self {
        notes.model = format!("{text}\n{settings}\n{order:?}");
        let (model, mut checks) = (load_with(text, settings, order), checks.to_vec());
        checks.retain(|&check| check != Check::Deadline || model.deadline.is_some());
        Self { model, tuning: Tuning::sequential(), reduces: false, checks }
    }

    /// Sometimes as a large model, so that the whole portfolio takes part.
    pub fn varied(mut self, random: &mut Rng, notes: &mut Notes) -> Self {
        self.reduces = random.bool();
        if random.u8(..4) == 0 {
            let (small, parallel) = (pick(random, &[0, 3, 10]), random.bool());
            self.tuning = Tuning { small, parallel, page: 2, first_look: 5, ..self.tuning };
        }
        notes.model += &format!(", reduce: {}, {:?}", self.reduces, self.tuning);
        self
    }

    /// `None` if there are too many states.
    pub fn with_every_value(&self) -> Option<ModelReport> {
        let (options, budget) = (by_enumeration(&self.checks), budget(MAX_STATES).part(MAX_TIME));
        let report = check::check(&self.model, &options, Sight::Conditions, Tuning::sequential(), &budget);
        let is_independent = report.checks.iter().all(|check| !check.method.contains("symbolic"));
        (report.complete && is_independent).then_some(report)
    }

    /// Each trace is replayed.
    pub fn with_symbols(&self, notes: &mut Notes) -> ModelReport {
        let mut options = by_enumeration(&self.checks);
        options.reduce = self.reduces;
        let budget = budget(MAX_STATES).part(MAX_TIME);
        let report = check::check(&self.model, &options, Sight::Symbols, self.tuning, &budget);
        traces::replay_all(&self.model, &report, notes);
        report
    }
}

pub fn token_order(random: &mut Rng) -> TokenOrder {
    pick(random, &[TokenOrder::Fifo, TokenOrder::Fifo, TokenOrder::Any])
}

/// Counts the verdict under the check's name, without the number that tells requirements of one kind apart.
pub fn count_verdict(found: &CheckReport, notes: &mut Notes) {
    notes.count(format_args!("{}: {:?}", found.name.trim_end_matches(char::is_numeric), found.verdict));
    match found.verdict {
        Verdict::Unknown => notes.doubt(format_args!("{}: {}", found.name, found.evidence.message)),
        _ => notes.count("decided"),
    }
    if found.evidence.message.contains("did not replay") {
        notes.fail(format_args!("{}: {}", found.name, found.evidence.message));
    }
}

pub fn compare(found: &CheckReport, expected: Verdict, doubt: Doubt, notes: &mut Notes) {
    if expected == Verdict::Unknown {
        return;
    }
    // One value may lie in many constraints, so there can be more symbolic states than real ones.
    let names_a_limit = |help: &String| help.contains("--max-states") || help.contains("--timeout");
    if found.verdict == Verdict::Unknown && found.evidence.help.as_ref().is_some_and(names_a_limit) {
        return notes.doubt(format_args!("{}: {}", found.name, found.evidence.message));
    }
    count_verdict(found, notes);
    if found.verdict != expected && (found.verdict != Verdict::Unknown || doubt == Doubt::Fails) {
        let CheckReport { name, verdict, method, evidence, .. } = found;
        notes.fail(format_args!("{name} is {verdict:?}, not {expected:?}, by {method}: {}", evidence.message));
    }
}
