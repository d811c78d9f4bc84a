//! Single runs, random or guided. They can show a violation, and never that there is none.

mod sample;
mod shorten;
mod size;
mod walker;

pub use self::sample::sample_peaks;
pub use self::shorten::{first_cycle, without_cycles};
pub use self::size::{has_more_states_than, min_states, run_length};
pub use self::walker::Walker;
