//! What an author states about a model: `check.*` properties, settings files and requirements.

mod formula;
pub mod properties;
pub mod requirement;
mod timing;
pub mod toml_file;
