//! Which values conditions can see, and the cases that stand for values known only at run time.

mod analysis;
mod cases;
mod choices;
mod comparisons;
mod constants;
mod delivered;
mod flow;
mod outcome;
mod rounding;
mod stated;

pub use self::analysis::{Dataflow, Sight};
pub use self::cases::{Cases, Impediment, MAX_COPIES, MAX_PATH_STEPS};
pub use self::choices::{MAX_CHOICES, Obstacle, Origin, combinations};
pub use self::constants::MAX_CONSTANTS;
pub use self::delivered::known_values;
pub use self::flow::{Flow, Holder, Site};
pub use self::outcome::Outcome;
pub use self::rounding::Rounding;
pub use self::stated::{List, MissedCase, StatedList, stated_lists};
