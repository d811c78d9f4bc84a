//! What an author states about a model: `check.*` properties, settings files and requirements.

mod atoms;
mod comparison;
mod extent;
mod formula;
mod gate;
mod pattern;
mod probe;
pub mod properties;
pub mod requirement;
mod timing;
pub mod toml_file;

use crate::diagnostic::Diagnostic;
pub use crate::model::Owner;
use crate::source::Span;
use crate::xpath::Namespaces;

/// A `check.*` property, or its twin from a settings file or a flag.
pub struct Setting {
    pub owner: Owner,
    /// Without the `check.`.
    pub key: String,
    pub key_span: Span,
    pub items: Vec<(String, Span)>,
    pub namespaces: Namespaces,
}

fn bad_value(message: impl Into<String>, span: &Span) -> Diagnostic {
    Diagnostic::error("bad-setting", message).at(span)
}
