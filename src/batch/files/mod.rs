//! Finds and reads the files of a batch.

mod entry;
pub mod folder;
mod input;
mod load;
mod pipe;
mod strays;

pub use self::entry::{Content, Entry, Reason};
pub use self::input::{Input, without_own_settings};
pub use self::load::{load, load_models};
