//! The ways to decide a question, one a folder, and the scheduler that shares the time among them.

mod board;
mod claim;
#[cfg(feature = "cluster")]
pub mod cluster;
mod counting;
mod derived;
pub mod diagrams;
#[cfg(feature = "cluster")]
pub mod distributed;
mod explicit;
mod explored;
mod fragments;
mod guided;
mod inquiry;
mod max_plus;
mod method;
mod periods;
mod portfolio;
mod problem;
mod prove;
mod question;
mod reduce;
mod scheduler;
mod state_space;
mod stubborn;
pub mod temporal;
mod timed_portfolio;
mod untimed;
mod view;
pub mod walk;
mod zones;

use std::time::Duration;

#[cfg(feature = "internals")]
pub use self::board::{Board, Outcome};
pub use self::claim::{Claim, Finding};
pub use self::counting::count;
pub use self::explored::{Census, Explored};
#[cfg(feature = "internals")]
pub use self::fragments::Fragments;
pub use self::inquiry::{Brief, Inquiry};
#[cfg(feature = "internals")]
pub use self::max_plus::MaxPlus;
pub use self::method::{Method, Technique};
#[cfg(feature = "internals")]
pub use self::periods::{Polling, Reminders};
#[cfg(feature = "internals")]
pub use self::portfolio::{Portfolio, unfold};
pub use self::problem::{Conclusion, Problem, Tail, Trail};
pub use self::question::{Answer, Decision, Question, Ruling};
#[cfg(feature = "internals")]
pub use self::scheduler::INQUIRE;
pub use self::scheduler::{inquire, inquire_aloud};
pub use self::state_space::{StateSpace, Target};
#[cfg(feature = "internals")]
pub use self::untimed::Untimed;
#[cfg(feature = "internals")]
pub use self::zones::Zones;

/// Works on some claims, a slice of time at once, and posts what it finds on their board.
pub trait Engine {
    /// Goes on for about this long. The slices grow, so an engine that cannot keep its place may start again.
    fn resume(&mut self, slice: Duration) -> Status;
}

/// What more time would do for an engine.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// Nothing: it has done all that it can.
    Finished,
    /// It might find more, but it would never know that it is done.
    OpenEnded,
    /// It would come to an end.
    Unfinished,
}
