//! Reports in every format, and their replay.

mod drawing;
mod formats;
mod messages;
mod replay;
mod reports;
mod timelines;
