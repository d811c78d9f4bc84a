//! What is being checked, and why a question about it may stay open.

use crate::budget::{Budget, Limit};
use crate::interpreter::Interpreter;
use crate::model::{Goal, Model};
use crate::net::Net;
use crate::space::Explorer;

/// A model in all its forms.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub model: &'a Model,
    pub goal: &'a Goal,
    pub interpreter: Interpreter<'a>,
    pub explorer: Explorer<'a>,
}

impl<'a> Subject<'a> {
    pub fn net(self) -> &'a Net<'a> {
        self.explorer.net
    }

    pub fn budget(self) -> &'a Budget {
        self.explorer.budget
    }
}

/// Why there is no answer.
#[derive(Clone, Copy)]
pub enum Inconclusive {
    Limit(Limit),
    /// Not all states are known, and the known ones decide nothing.
    Incomplete,
    /// This kind of state space does not offer what the question needs.
    Unsupported,
    /// The interpreter does not agree with the engine.
    Replay,
    /// No real values were found for a run on symbolic ones.
    NoValues,
    #[cfg_attr(not(feature = "cluster"), allow(dead_code))]
    PeerLost,
}

impl From<Limit> for Inconclusive {
    fn from(limit: Limit) -> Self {
        Self::Limit(limit)
    }
}
