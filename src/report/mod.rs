//! The result of a run, and one file for each way to write it.

mod check;
pub mod diff;
mod escape;
pub mod html;
mod json;
mod junit;
mod layout;
mod picture;
mod sarif;
mod shard;
mod standing;
mod step;
mod svg;
pub mod text;
mod timeline;
mod times;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use self::check::{CheckReport, Evidence, Label, Verdict};
pub(crate) use self::check::{ENUMERATION, SYMBOLIC_VALUES};
pub use self::escape::{printable, xml_text};
pub use self::json::{read_json, write_json};
pub use self::junit::write_junit;
pub use self::picture::{Film, Frame, Link, LinkKind, Node, Picture};
pub use self::sarif::write_sarif;
pub use self::shard::{Folder, Shard};
pub use self::standing::{Allowed, Comparison, Finding, Mended};
pub use self::step::{EventKind, EventName, Step};
pub use self::svg::svg_document;
use self::text::write_text;
pub use self::timeline::{Segment, SegmentKind, Timeline, Wait};
pub use self::times::{TimeBounds, Times};
use crate::diagnostic::{Diagnostic, Severity};
use crate::source::Location;
use crate::words;

/// The version of the JSON report.
const SCHEMA: u32 = 1;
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
    /// What `explore --symbolic` has counted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) exact: Option<ExactCounts>,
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
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) allowed: Vec<Allowed>,
    /// Whether warnings count.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) strict: bool,
    /// How many instances run at once in the net that all this is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) cases: Option<u32>,
    /// Where a range of them began. Those before `cases` have passed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) cases_from: Option<u32>,
    /// Of all that a violation depends on, so that a baseline can tell a model that has not changed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) digest: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) baseline: Option<Comparison>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) picture: Option<Box<Picture>>,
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

/// The counts are decimal digits, since they may not fit any number.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ExactCounts {
    pub states: String,
    pub edges: String,
    pub bounds: BTreeMap<String, u64>,
    pub max_tokens_per_marking: u64,
    pub method: String,
    pub memory_bytes: u64,
}

impl Report {
    pub(crate) fn new(models: Vec<ModelReport>) -> Self {
        Self { schema: SCHEMA, shard: None, models }
    }

    /// The first of error, violated, unknown and ok that any model has. In a report that was compared with a
    /// baseline, only the new findings count.
    pub fn status(&self) -> Status {
        self.models.iter().map(ModelReport::gate).min().unwrap_or(if self.shard.is_some() {
            Status::Ok
        } else {
            Status::Error
        })
    }
}

/// The title of each model, with a number where an earlier one has the same.
fn unique_titles(models: &[ModelReport]) -> Vec<String> {
    let (mut taken, mut repeats) = (hashbrown::HashSet::new(), hashbrown::HashMap::new());
    let unique = |model: &ModelReport| {
        let (plain, mut title) = (model.title(), model.title());
        while !taken.insert(title.clone()) {
            title = format!("{plain} ({})", repeats.entry_ref(&plain).and_modify(|count| *count += 1).or_insert(2));
        }
        title
    };
    models.iter().map(unique).collect()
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
    /// The most tokens on each place, if it was explored.
    pub(crate) fn bounds(&self) -> Option<&BTreeMap<String, u64>> {
        self.exact.as_ref().map(|exact| &exact.bounds).or(self.exploration.as_ref().map(|figures| &figures.bounds))
    }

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
    fn time_summary(&self) -> Option<String> {
        self.times.as_ref().map(Times::summary).or_else(|| self.time_bounds.as_ref().map(TimeBounds::summary))
    }

    /// For which numbers of cases it was decided, in one line.
    fn cases_summary(&self) -> Option<String> {
        let (cases, at_once) = (self.cases?, |cases| format!("{} at once", words::count(cases, "case")));
        let Some(first) = self.cases_from else { return Some(format!("this is for {}", at_once(cases))) };
        let range = |last: u32| if first == last { at_once(last) } else { format!("{first} to {}", at_once(last)) };
        let before = if first < cases { format!("; it passes with {}", range(cases - 1)) } else { String::new() };
        Some(if self.checks.iter().any(CheckReport::is_failure) {
            let from = if first > 1 { format!(" from {first} on") } else { String::new() };
            format!("the least number{from} that fails is {cases}{before}")
        } else if self.checks.iter().any(|check| check.verdict == Verdict::Unknown) {
            format!("it is undecided with {}{before}", at_once(cases))
        } else {
            format!("it passes with {}", range(cases))
        })
    }

    /// What follows the checks in their table.
    pub(crate) fn summaries(&self) -> impl Iterator<Item = (&'static str, String)> {
        let time = self.time_summary().map(|summary| ("time", summary));
        time.into_iter().chain(self.cases_summary().map(|summary| ("cases", summary)))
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
        let has_error = self.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error);
        self.status == Status::Violated && !has_error && !self.checks.iter().any(CheckReport::is_failure)
    }

    /// Older reports do not say whether they were strict, but show it where it matters.
    pub(crate) fn fails_on(&self, severity: Severity) -> bool {
        severity == Severity::Error || (severity == Severity::Warning && (self.strict || self.fails_on_warnings()))
    }

    /// The result of the check with this name.
    pub fn check(&self, name: &str) -> Option<&CheckReport> {
        self.checks.iter().find(|check| check.name == name)
    }

    pub(crate) fn settle_status(&mut self, strict: bool) {
        self.strict = strict;
        let fails = |severity| severity == Severity::Error || (strict && severity == Severity::Warning);
        let of_check = |check: &CheckReport| match check.verdict {
            Verdict::Violated if fails(check.severity) => Status::Violated,
            Verdict::Unknown => Status::Unknown,
            _ => Status::Ok,
        };
        let warned = self.diagnostics.iter().any(|diagnostic| fails(diagnostic.severity)).then_some(Status::Violated);
        self.status = self.checks.iter().map(of_check).chain(warned).min().unwrap_or(Status::Ok);
    }
}
