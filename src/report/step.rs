//! The steps of a trace.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::interpreter::StepKind;

/// One step of a trace.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Step {
    /// The transition's ID. For an event, that of a transition it triggers, or else empty.
    #[serde(default)]
    pub transition: String,
    /// Its label, where a PNML file gives one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// What it does.
    pub step: StepKind,
    /// The transition's line in the file.
    #[serde(default)]
    pub line: usize,
    /// The values of its variables.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub variables: BTreeMap<String, String>,
    /// The results that it returns.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub values: BTreeMap<String, String>,
    /// In a Petri net with data, its guard.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub guard: Option<String>,
    /// The values that its expressions compute, by place. In a Petri net with data, those that it writes, by variable.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub writes: BTreeMap<String, Vec<String>>,
    /// The operation fails.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub failed: bool,
    /// The event, if the step is one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub event: Option<EventName>,
    /// Seconds since the start, in a model that states times.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time: Option<f64>,
    /// The signals that it sends and that are received or buffered.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sends: Vec<String>,
    /// The signals or the event that nothing was waiting for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lost: Vec<String>,
    /// The tokens that it overwrites, where any token could have been.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub replaces: Vec<String>,
}

/// Which event occurs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EventName {
    /// Its type.
    #[serde(rename = "type")]
    pub kind: EventKind,
    /// The external event's name, the ID of the timer's transition, or the ID of the place that changes.
    pub name: String,
}

/// The events that are steps of their own, under the workflow controller's names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum EventKind {
    /// The environment raises a named event.
    NamedExternalEvent,
    /// The environment changes a token.
    ConditionChangeEvent,
    /// A transition has been enabled for long enough.
    AfterEvent,
    /// A time since the start is reached.
    WhenEvent,
}

impl Step {
    pub(crate) fn blank(step: StepKind) -> Self {
        Self {
            transition: String::new(),
            label: None,
            step,
            line: 0,
            variables: BTreeMap::new(),
            values: BTreeMap::new(),
            guard: None,
            writes: BTreeMap::new(),
            failed: false,
            event: None,
            time: None,
            sends: Vec::new(),
            lost: Vec::new(),
            replaces: Vec::new(),
        }
    }
}
