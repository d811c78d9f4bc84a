//! Single runs, random or guided. They can show a violation, and never that there is none.

mod guide;
mod shorten;
mod size;
mod walker;

pub use guide::Guide;
pub use shorten::{first_cycle, without_cycles};
pub use size::{has_more_states_than, least_states, run_length};
pub use walker::Walker;
