//! What to decide, and within which limits.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::diagnostic::closest;

/// A question that can be asked of any model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Check {
    /// No run gets stuck before it has finished.
    DeadlockFree,
    /// From every state, the workflow can still finish.
    CanFinish,
    /// No run finishes with work left behind.
    CleanFinish,
    /// Every transition fires in some run.
    NoDeadTransitions,
    /// Tokens and running operations cannot pile up without limit.
    Bounded,
    /// From every state, every transition can fire again.
    Live,
    /// No place ever holds two tokens.
    Safe,
    /// From every state, the initial state can be reached again.
    Reversible,
    /// No run goes on for ever.
    Terminates,
    /// Every run completes within the workflow's `check.deadline`.
    Deadline,
}

impl Check {
    pub(crate) const ALL: &[Self] = &[
        Self::DeadlockFree,
        Self::CanFinish,
        Self::CleanFinish,
        Self::NoDeadTransitions,
        Self::Bounded,
        Self::Live,
        Self::Safe,
        Self::Reversible,
        Self::Terminates,
        Self::Deadline,
    ];

    pub(crate) fn names() -> impl Iterator<Item = &'static str> {
        Self::ALL.iter().map(|check| check.name()).chain(["sound"])
    }

    /// The error says what could be written instead.
    pub(crate) fn named(name: &str) -> Result<&'static [Self], String> {
        match (name.trim(), Self::ALL.iter().find(|check| check.name() == name.trim())) {
            ("sound", _) => Ok(&[Self::CanFinish, Self::CleanFinish, Self::NoDeadTransitions]),
            (_, Some(check)) => Ok(std::slice::from_ref(check)),
            _ if let Some(meant) = closest(name, Self::names()) => Err(format!("did you mean `{meant}`?")),
            _ => Err(format!("the checks are {}", Vec::from_iter(Self::names()).join(", "))),
        }
    }

    /// Its name on the command line and in reports, such as `deadlock-free`.
    pub fn name(self) -> &'static str {
        match self {
            Self::DeadlockFree => "deadlock-free",
            Self::CanFinish => "can-finish",
            Self::CleanFinish => "clean-finish",
            Self::NoDeadTransitions => "no-dead-transitions",
            Self::Bounded => "bounded",
            Self::Live => "live",
            Self::Safe => "safe",
            Self::Reversible => "reversible",
            Self::Terminates => "terminates",
            Self::Deadline => "deadline",
        }
    }
}

impl fmt::Display for Check {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.name())
    }
}

/// Which token of a place an arc binds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum TokenOrder {
    /// The oldest, as GWES does.
    #[default]
    Fifo,
    /// Any of them, as in ISO/IEC 15909.
    Any,
}

/// Which endless runs count, for LTL and [`Check::Terminates`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Fairness {
    /// All of them.
    #[default]
    None,
    /// Those in which a step that stays possible is taken.
    Weak,
    /// Those in which a step that is possible again and again is taken.
    Strong,
}

impl Fairness {
    pub(crate) const NAMES: [&str; 3] = ["none", "weak", "strong"];

    pub(crate) fn named(name: &str) -> Option<Self> {
        [Self::None, Self::Weak, Self::Strong].into_iter().find(|fairness| fairness.name() == name)
    }

    pub(crate) fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}

/// How to check or explore. Start from [`Options::default`], and set the fields that differ.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// What to decide. Empty means the default set for each model.
    pub checks: Vec<Check>,
    /// Formulas or patterns to decide as well. The report calls them `formula-1`, `formula-2` and so on.
    pub formulas: Vec<String>,
    /// In place of what each model states.
    pub fairness: Option<Fairness>,
    /// Warnings fail the run.
    pub strict: bool,
    /// The items of a `check.final` list, in place of the model's. `["none"]` makes a net cyclic,
    /// and `["no-token-left"]` asks for an empty net.
    pub finals: Option<Vec<String>>,
    /// Which token of a place an arc binds.
    pub token_order: TokenOrder,
    /// A settings file, in place of the one beside each model.
    pub settings: Option<PathBuf>,
    /// Folders in which to look for sub-workflows.
    pub include: Vec<PathBuf>,
    /// By default, the cores available to the process.
    pub threads: Option<usize>,
    /// For each model; 300 seconds by default.
    pub timeout: Option<Duration>,
    /// For each model.
    pub max_states: Option<u64>,
    /// In bytes. By default, most of what the machine or its cgroup has.
    pub max_memory: Option<u64>,
    /// Whether methods other than plain enumeration may be used. On by default.
    pub reduce: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            checks: Vec::new(),
            formulas: Vec::new(),
            fairness: None,
            strict: false,
            finals: None,
            token_order: TokenOrder::Fifo,
            settings: None,
            include: Vec::new(),
            threads: None,
            timeout: Some(Duration::from_secs(300)),
            max_states: None,
            max_memory: None,
            reduce: true,
        }
    }
}

/// The numbers of instances of a workflow to run at once, one after another.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cases {
    pub least: u32,
    pub most: u32,
}

impl FromStr for Cases {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (least, most) = text.split_once("..").unwrap_or((text, text));
        match (least.trim().parse(), most.trim().parse()) {
            (Ok(least @ 1..), Ok(most @ ..=1000)) if least <= most => Ok(Self { least, most }),
            _ => Err("expected a number from 1 to 1000, or a range such as 1..5"),
        }
    }
}

pub fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    const EXPECTED: &str = "expected a number of seconds, 0 or more";
    let seconds: f64 = text.parse().map_err(|_| EXPECTED)?;
    Duration::try_from_secs_f64(if seconds > 0.0 { seconds.max(1e-6) } else { seconds }).map_err(|_| EXPECTED)
}

/// A lone `K`, `M` or `G` is binary, as it is for `ulimit` and Docker.
pub fn parse_size(text: &str) -> Result<u64, &'static str> {
    let suffix = if text.ends_with(['K', 'M', 'G', 'T', 'k', 'm', 'g', 't']) { "iB" } else { "" };
    let size = format!("{text}{suffix}").parse::<bytesize::ByteSize>();
    size.map(|size| size.0).map_err(|_| "expected a size such as 512M, 8GiB or 2GB")
}
