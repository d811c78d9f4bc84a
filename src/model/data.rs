//! The variables and guards of a Petri net with data, and the tests that requirements put to values.

use super::{Model, TransitionId, Variable};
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

/// What a transition does with global variables. It gives those that it writes any values that pass the test.
#[derive(Clone)]
pub struct DataGuard {
    /// In XPath over the names of [`Global::before`] and [`Global::after`], but its `text` is as the author wrote it.
    pub test: Option<Expression>,
    /// Indices of globals, each once. The transition has one result for each, in this order and under its name.
    pub writes: Vec<usize>,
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

impl Global {
    /// What a guard calls the value of the global with this index before a firing.
    pub fn before(index: usize) -> String {
        format!("before{index}")
    }

    pub fn after(index: usize) -> String {
        format!("after{index}")
    }
}

impl Model {
    pub fn has_guards(&self) -> bool {
        self.transitions.iter().any(|transition| transition.guard.is_some())
    }
}
