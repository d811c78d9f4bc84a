//! Finds and reads the files of a batch.

pub mod folder;
mod input;
mod load;
mod pipe;
pub mod strays;

pub use self::input::{Content, Entry, Input, Reason};
pub use self::load::{load, load_models};
