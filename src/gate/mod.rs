//! Decides what fails a run: a project's settings, the warnings that are meant, and the findings that are known.

mod allowances;
pub mod baseline;
mod config;
pub mod diff;
mod fingerprint;
mod globs;
mod pairing;
mod policy;
mod projects;

pub use self::allowances::judge;
pub use self::fingerprint::{add_fingerprints, essence, name_elements};
pub use self::policy::Policy;
pub use self::projects::{CONFIG_NAME, Lookup, Projects};
