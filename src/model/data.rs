//! The variables and guards of a Petri net with data, and the tests that requirements put to values.

use std::borrow::Cow;

use super::{Model, TransitionId, Variable};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::xpath::{Expression, Value};

/// A variable that belongs to the whole net, and to no token.
#[derive(Clone)]
pub struct Global {
    pub name: String,
    pub span: Span,
    pub domain: Domain,
    /// A number in its plain spelling, `true`, `false`, or any text.
    pub initial: Value,
}

/// The values that can be written to a global variable.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Domain {
    Boolean,
    Text,
    /// Both bounds are included.
    Number {
        is_integer: bool,
        least: Option<f64>,
        most: Option<f64>,
    },
}

/// A requirement's test of values, for [`Query::Value`](super::Query::Value).
#[derive(Clone)]
pub struct Probe {
    /// If there is one, it must be enabled, whether or not it has its trigger, by tokens that pass the test.
    pub transition: Option<TransitionId>,
    /// Those of the transition, or else one for each place whose first token is tested. Such a place must have one.
    /// Any other variable of the test is the global of that name.
    pub variables: Vec<Variable>,
    pub test: Expression,
}

impl Domain {
    /// For a variable that has no bounds, and of which nothing is asked.
    pub fn plainest(self) -> Value {
        Value::text(match self {
            Self::Boolean => "false",
            Self::Text => "any",
            Self::Number { .. } => "0",
        })
    }
}

impl Global {
    /// What a guard calls the value of the global with this index before a firing.
    pub fn before(index: usize) -> String {
        format!("before{index}")
    }

    pub fn after(index: usize) -> String {
        format!("after{index}")
    }

    /// Such a name, for the global that comes `offset` later.
    pub fn shifted(name: &str, offset: usize) -> String {
        let (moment, index) = name.split_at(name.trim_end_matches(|c: char| c.is_ascii_digit()).len());
        format!("{moment}{}", index.parse::<usize>().expect("a guard names only globals") + offset)
    }
}

impl Model {
    pub fn has_guards(&self) -> bool {
        self.transitions.iter().any(|transition| transition.guard.is_some())
    }

    /// The net alone, with a warning if that leaves out guards.
    pub fn without_data(&self) -> Cow<'_, Self> {
        if self.globals.is_empty() && self.probes.is_empty() {
            return Cow::Borrowed(self);
        }
        let mut plain = Self { globals: Vec::new(), probes: Vec::new(), requirements: Vec::new(), ..self.clone() };
        if let Some(first) = self.transitions.iter().find_map(|transition| transition.guard.as_ref()?.test.as_ref()) {
            let warning = Diagnostic::warning("ignored-extension", "this net has data guards, which are ignored");
            let help =
                "this is about the net without them, where any enabled transition may fire; `gwcheck check` heeds them";
            plain.diagnostics.push(warning.at(&first.span).help(help));
        }
        for transition in &mut plain.transitions {
            if transition.guard.take().is_some() {
                transition.results.clear();
            }
        }
        Cow::Owned(plain)
    }
}
