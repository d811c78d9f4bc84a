//! How long the runs of a model take.

use serde::{Deserialize, Serialize};

use super::check::Evidence;
use crate::words;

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

impl TimeBounds {
    /// The deadlock, wait or loop that shows that there is no upper bound.
    pub(crate) fn endless_run(&self) -> Option<&Evidence> {
        self.slowest.as_ref().filter(|run| run.run_seconds.is_none() && self.slowest_found_seconds.is_none())
    }

    pub(super) fn summary(&self) -> String {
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
    pub(super) fn summary(&self) -> String {
        let most = self.max_seconds.map_or(format!("no upper bound: {}", self.slowest.message), |most| {
            format!("at most {}", words::duration(most))
        });
        self.min_seconds
            .map_or("no run finishes".into(), |least| format!("at least {}, and {most}", words::duration(least)))
    }
}
