//! XPath and the values that it works on: which values conditions can see, and the cases that
//! stand for values known only at run time.

mod analysis;
mod cases;
mod comparisons;
mod constants;
mod delivered;
mod flow;
mod outcome;
mod rounding;
mod stated;

pub use self::analysis::{Dataflow, Origin, Sight};
pub use self::cases::{Cases, Cause, MAX_COPIES, MAX_PATH_STEPS};
pub use self::constants::MAX_CONSTANTS;
pub use self::delivered::known_values;
pub use self::flow::{Flow, Holder, Site};
pub use self::outcome::{MAX_CHOICES, Obstacle, Outcome, combinations};
pub use self::rounding::Rounding;
pub use self::stated::{List, MissedCase, StatedList, stated_lists};
