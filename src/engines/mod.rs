//! The ways to decide a question.

mod claim;
#[cfg(feature = "cluster")]
pub mod cluster;
mod explicit;
mod portfolio;
mod prove;
mod question;
mod reduce;
mod scheduler;
pub mod temporal;
mod view;
pub mod walk;

#[cfg(test)]
pub use self::claim::Outcome;
pub use self::claim::{Claim, Finding};
#[cfg(test)]
pub use self::portfolio::Portfolio;
pub use self::question::Question;
#[cfg(test)]
pub use self::scheduler::from_outcome;
pub use self::scheduler::{Brief, Ruling, inquire};
