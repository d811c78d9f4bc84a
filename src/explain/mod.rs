//! Turns what an engine has found into evidence: it replays each run on the interpreter, and finds the words.

pub mod assumptions;
mod chosen;
mod describe;
mod durations;
pub mod loops;
mod replay;
mod starved;
pub mod stopped;
pub mod stuck;
mod subject;
mod tested;
pub mod timeline;
pub mod times;
pub mod undecided;
pub mod warned;

pub use self::describe::{describe_event, describe_move};
pub use self::durations::Durations;
pub use self::replay::{Run, premise};
pub use self::stuck::{describe_hindrance, waiting_in_vain};
pub use self::subject::{Inconclusive, Subject};
pub use self::tested::tested_values;
