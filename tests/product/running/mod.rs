//! The command line, batches, limits and several processes.

mod batches;
#[cfg(feature = "cluster")]
mod cluster;
mod command_line;
mod limits;
mod search_limits;
mod shapes;
mod shards;
