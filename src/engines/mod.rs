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

#[cfg(feature = "internals")]
pub use self::claim::Outcome;
pub use self::claim::{Claim, Finding};
#[cfg(feature = "internals")]
pub use self::portfolio::Portfolio;
pub use self::question::Question;
#[cfg(feature = "internals")]
pub use self::scheduler::from_outcome;
pub use self::scheduler::{Brief, Ruling, inquire};
