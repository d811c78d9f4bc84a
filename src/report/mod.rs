//! The result of a run, and one file for each way to write it.

mod escape;
pub mod html;
mod json;
mod junit;
mod layout;
mod picture;
mod sarif;
mod shard;
mod step;
mod svg;
pub mod text;
mod timeline;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use self::escape::{printable, xml_text};
pub use self::json::{read_json, write_json};
pub use self::junit::write_junit;
pub use self::picture::{Film, Frame, Link, LinkKind, Node, Picture};
pub use self::sarif::write_sarif;
pub use self::shard::{Folder, Shard};
pub use self::step::{EventKind, EventName, Step};
pub use self::svg::svg_document;
use self::text::write_text;
pub use self::timeline::{Segment, SegmentKind, Timeline, Wait};
use crate::diagnostic::{Diagnostic, Severity};
use crate::options::{Fairness, Options};
use crate::source::{Location, Span};
use crate::words;

/// The version of the JSON report.
const SCHEMA: u32 = 1;
/// The methods that need no mention in a text report.
pub(crate) const ENUMERATION: &str = "enumeration";
pub(crate) const SYMBOLIC_VALUES: &str = "symbolic values";

/// The results for all models of a run. It serialises as the JSON report, and displays as the text report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    pub(crate) schema: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) shard: Option<Shard>,
    /// In the order given, with a sub-workflow after its parent.
    pub models: Vec<ModelReport>,
}

/// The overall result for a model or a run. Of several, the least in this order counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Status {
    /// The input could not be used.
    Error,
    /// A check of severity `error` is violated.
    Violated,
    /// Nothing is violated, but something is undecided.
    #[default]
    Unknown,
    /// Every check holds, warnings aside.
    Ok,
}

/// The answer to one check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Verdict {
    /// Proved.
    Holds,
    /// Disproved.
    Violated,
    /// Neither, for the reason in the message.
    Unknown,
}

/// The results for one model.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ModelReport {
    /// The file, as it was given.
    pub path: String,
    /// The file that its workflow is in, if it is a running instance.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workflow: Option<String>,
    /// The net's ID, where a file holds several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub net: Option<String>,
    /// The file that calls this one, if it is a sub-workflow.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
    /// Its overall result.
    pub status: Status,
    /// How many places it has.
    pub places: u64,
    /// How many transitions it has.
    pub transitions: u64,
    /// How many states were visited.
    pub states: u64,
    /// How many steps lead from those.
    pub edges: u64,
    /// Whether those are all the reachable ones.
    pub complete: bool,
    /// The time that it took.
    pub seconds: f64,
    /// What [`explore`](crate::explore) measured.
    #[serde(flatten)]
    pub exploration: Option<Exploration>,
    /// How long a run takes, for a model that states times if that is known exactly.
    #[serde(flatten)]
    pub times: Option<Times>,
    /// What is known about that where the exact times are not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time_bounds: Option<TimeBounds>,
    /// One for each check.
    pub checks: Vec<CheckReport>,
    /// Errors, warnings and notes.
    pub diagnostics: Vec<Diagnostic>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) picture: Option<Box<Picture>>,
}

/// The least and the greatest time from the start to a completion.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Times {
    /// `None` if no run completes.
    pub min_seconds: Option<f64>,
    /// `None` if there is no bound.
    pub max_seconds: Option<f64>,
    /// A run that takes the least time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fastest: Option<Evidence>,
    /// A run that takes the greatest time, or the deadlock, wait or loop that makes it unbounded.
    pub slowest: Evidence,
}

/// The runs that were found, and the bounds that were proved. The exact times lie between them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TimeBounds {
    /// No run completes sooner.
    pub at_least_seconds: f64,
    /// `None` if no run was seen to complete.
    pub fastest_found_seconds: Option<f64>,
    /// `None` also if a run was found that never completes.
    pub slowest_found_seconds: Option<f64>,
    /// No run takes longer; `None` if no bound was proved.
    pub at_most_seconds: Option<f64>,
    /// The slowest run found, or a deadlock or a wait without limit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub slowest: Option<Evidence>,
}

/// Figures about the states that were visited.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Exploration {
    /// States with no step.
    pub dead_markings: u64,
    /// The steps that it takes to reach the farthest state.
    pub depth: u64,
    /// The most tokens on each place, by its ID.
    pub bounds: BTreeMap<String, u64>,
    /// The most tokens in one state, up to 2^64 - 1.
    pub max_tokens_per_marking: u64,
    /// The size of a packed state.
    pub state_bits: u64,
    /// The most memory that was counted against the limit.
    pub memory_bytes: u64,
    /// What all processes sent each other, if there were several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bytes_sent: Option<u64>,
    /// States visited each second.
    pub states_per_second: u64,
    /// Edges counted each second.
    pub edges_per_second: u64,
}

/// The result of one check on one model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CheckReport {
    /// Such as `deadlock-free`, or the name of a formula.
    pub name: String,
    /// The formula or pattern, if it is one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub formula: Option<String>,
    /// The answer.
    pub verdict: Verdict,
    /// Whether a violation fails the run.
    pub severity: Severity,
    /// How it was decided, such as `enumeration`.
    pub method: String,
    /// The fairness that was assumed, where that matters.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fairness: Option<Fairness>,
    /// What was found.
    #[serde(flatten)]
    pub evidence: Evidence,
    /// Violations with other causes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub others: Vec<Evidence>,
}

/// What happens, how to get there, and where to look.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Evidence {
    /// One sentence.
    pub message: String,
    /// The values chosen for unknown initial tokens, by place.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub inputs: BTreeMap<String, Vec<String>>,
    /// A run that shows it. Equal steps share their memory.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trace: Option<Vec<Arc<Step>>>,
    /// The index of the first step of the part that repeats for ever.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub loop_from: Option<usize>,
    /// The number of steps after which the workflow can no longer finish.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub point_of_no_return: Option<usize>,
    /// How long the run lasts, where that is the point: for a late run, the fastest and the slowest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run_seconds: Option<f64>,
    /// Where the time goes, for a late run and the slowest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeline: Option<Box<Timeline>>,
    /// The parts of the file that are involved.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<Label>,
    /// Further facts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// What to do about it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    /// Lines for a settings file, with blanks to fill in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub settings: Option<String>,
}

/// A remark on one position in a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Label {
    /// The remark.
    pub message: String,
    /// The position.
    #[serde(flatten)]
    pub location: Location,
}

impl Report {
    pub(crate) fn new(models: Vec<ModelReport>) -> Self {
        Self { schema: SCHEMA, shard: None, models }
    }

    /// The first of error, violated, unknown and ok that any model has.
    pub fn status(&self) -> Status {
        self.models.iter().map(|model| model.status).min().unwrap_or(if self.shard.is_some() {
            Status::Ok
        } else {
            Status::Error
        })
    }
}

impl std::fmt::Display for Report {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write_text(self, text::Palette::default(), out)
    }
}

impl Status {
    pub(crate) const ALL: [Self; 4] = [Self::Ok, Self::Violated, Self::Unknown, Self::Error];

    pub(crate) fn name(self) -> &'static str {
        ["error", "violated", "unknown", "ok"][self as usize]
    }

    /// What the `gwcheck` command exits with.
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Ok => 0,
            Self::Violated => 1,
            Self::Error => 2,
            Self::Unknown => 3,
        }
    }
}

impl ModelReport {
    /// For a file that was not checked. A warning as the cause leaves it `unknown`.
    pub(crate) fn failed(path: &str, error: Diagnostic) -> Self {
        let status = if error.severity == Severity::Error { Status::Error } else { Status::Unknown };
        Self { path: path.into(), status, diagnostics: vec![error], ..Self::default() }
    }

    /// For a file that an interrupted batch did not get to.
    pub(crate) fn unchecked(path: &str) -> Self {
        let warning = Diagnostic::warning("interrupted", "the run was interrupted before this file was checked");
        Self::failed(path, warning)
    }

    pub(crate) fn is_unchecked(&self) -> bool {
        self.diagnostics.first().is_some_and(|first| first.code == "interrupted")
    }

    /// Its path, and what tells it from other models there.
    pub(crate) fn title(&self) -> String {
        let net = self.net.iter().map(|net| format!(", net {net}"));
        let parent = self.parent.iter().map(|parent| format!(", called by {parent}"));
        std::iter::once(self.path.clone()).chain(net).chain(parent).collect()
    }

    /// Everything that can have a trace: each check's, then the fastest and the slowest run.
    pub(crate) fn evidence(&self) -> impl Iterator<Item = &Evidence> {
        let times = self.times.iter().flat_map(|times| times.fastest.iter().chain([&times.slowest]));
        self.checks
            .iter()
            .flat_map(CheckReport::findings)
            .chain(times)
            .chain(self.time_bounds.iter().flat_map(|bounds| &bounds.slowest))
    }

    /// The slowest run, or else the slowest that was found.
    pub(crate) fn slowest(&self) -> Option<&Evidence> {
        self.times.as_ref().map(|times| &times.slowest).or_else(|| self.time_bounds.as_ref()?.slowest.as_ref())
    }

    /// What is known of how long a run takes, in one line.
    pub(crate) fn time_summary(&self) -> Option<String> {
        self.times.as_ref().map(Times::summary).or_else(|| self.time_bounds.as_ref().map(TimeBounds::summary))
    }

    pub(crate) fn traces_mut(&mut self) -> impl Iterator<Item = &mut Vec<Arc<Step>>> {
        let checks = self.checks.iter_mut().flat_map(|check| check.others.iter_mut().chain([&mut check.evidence]));
        let times = self.times.iter_mut().flat_map(|times| times.fastest.iter_mut().chain([&mut times.slowest]));
        checks
            .chain(times)
            .chain(self.time_bounds.iter_mut().flat_map(|bounds| &mut bounds.slowest))
            .filter_map(|evidence| evidence.trace.as_mut())
    }

    /// The file and line of a position; the model's first line for one that is in no file.
    pub(crate) fn place_of<'a>(&'a self, location: Option<&'a Location>) -> (&'a str, usize) {
        location
            .filter(|location| location.is_in_a_file())
            .map_or((&self.path, 1), |location| (&location.file, location.line))
    }

    /// Whether it fails only because warnings were to count.
    pub(crate) fn fails_on_warnings(&self) -> bool {
        self.status == Status::Violated && !self.checks.iter().any(CheckReport::is_failure)
    }

    /// The result of the check with this name.
    pub fn check(&self, name: &str) -> Option<&CheckReport> {
        self.checks.iter().find(|check| check.name == name)
    }

    pub(crate) fn settle_status(&mut self, options: &Options) {
        let fails = |severity| severity == Severity::Error || (options.strict && severity == Severity::Warning);
        let of_check = |check: &CheckReport| match check.verdict {
            Verdict::Violated if fails(check.severity) => Status::Violated,
            Verdict::Unknown => Status::Unknown,
            _ => Status::Ok,
        };
        let warned = self.diagnostics.iter().any(|diagnostic| fails(diagnostic.severity)).then_some(Status::Violated);
        self.status = self.checks.iter().map(of_check).chain(warned).min().unwrap_or(Status::Ok);
    }
}

impl CheckReport {
    pub(crate) fn findings(&self) -> impl Iterator<Item = &Evidence> {
        std::iter::once(&self.evidence).chain(&self.others)
    }

    pub(crate) fn is_failure(&self) -> bool {
        self.verdict == Verdict::Violated && self.severity == Severity::Error
    }

    /// The verdict in one word, with `warning` for a violation that does not fail the run.
    pub(crate) fn outcome(&self) -> &'static str {
        match self.verdict {
            Verdict::Holds => "holds",
            Verdict::Violated if self.is_failure() => "violated",
            Verdict::Violated => "warning",
            Verdict::Unknown => "unknown",
        }
    }

    /// What was assumed, and how it was decided if not by enumeration.
    pub(crate) fn basis(&self) -> Option<String> {
        let fairness =
            self.fairness.map(|fairness| format!("assuming {} fairness", fairness.name().replace("none", "no")));
        let method = (![ENUMERATION, SYMBOLIC_VALUES].contains(&&*self.method)).then(|| format!("by {}", self.method));
        fairness.into_iter().chain(method).reduce(|first, second| format!("{first}, {second}"))
    }
}

impl TimeBounds {
    /// The deadlock, wait or loop that shows that there is no upper bound.
    pub(crate) fn endless_run(&self) -> Option<&Evidence> {
        self.slowest.as_ref().filter(|run| run.run_seconds.is_none() && self.slowest_found_seconds.is_none())
    }

    fn summary(&self) -> String {
        let most = match (self.at_most_seconds, self.endless_run()) {
            (Some(most), _) => format!("at most {}", words::duration(most)),
            (None, Some(run)) => format!("no upper bound: {}", run.message),
            (None, None) => "no upper bound was proved".into(),
        };
        let found = match self.slowest_found_seconds {
            Some(found) => format!("; the slowest run found takes {}", words::duration(found)),
            None => String::new(),
        };
        format!("at least {}, and {most}{found}", words::duration(self.at_least_seconds))
    }
}

impl Times {
    fn summary(&self) -> String {
        let most = self.max_seconds.map_or(format!("no upper bound: {}", self.slowest.message), |most| {
            format!("at most {}", words::duration(most))
        });
        self.min_seconds
            .map_or("no run finishes".into(), |least| format!("at least {}, and {most}", words::duration(least)))
    }
}

impl Evidence {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), ..Self::default() }
    }

    pub(crate) fn label(&mut self, span: &Span, message: impl Into<String>) {
        self.labels.push(Label { message: message.into(), location: span.locate() });
    }

    pub(crate) fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}
