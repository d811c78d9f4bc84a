//! What to decide, and within which limits.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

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
