//! One search across several processes. Each state belongs to one of them, by a hash.
//!
//! All run the same code, and meet in the same exchanges. So whatever decides the way that the code
//! takes must be known to all: a limit that one process hits is first told to the others.

mod batch;
mod expanders;
mod hosts;
mod link;
mod names;
mod part;
mod reach;
mod router;
mod search;
mod space;
mod timed;

pub use self::hosts::Hosts;
pub use self::link::{Link, Topic};
pub use self::search::SharedSearch;
use crate::budget::Limit;
use crate::diagnostic::Diagnostic;

/// Why all processes give up on something.
#[derive(Clone, Copy)]
pub enum Stop {
    Limit(Limit),
    /// The link says why.
    Broken,
}

/// Makes the link fail unless every process says the same.
pub fn agree(link: &Link, complaint: &str, own: String) {
    let others = link.gather(Topic::Agreement, own.clone()).unwrap_or_default();
    if let Some(rank) = others.iter().position(|other| *other != own) {
        let error = Diagnostic::error("peer-mismatch", format!("{} {complaint}", link.name(rank)));
        link.fail(error.help("run the same command on the same files everywhere, apart from `--rank`"));
    }
}
