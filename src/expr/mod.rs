//! XPath and the values that it works on: which values conditions can see, and the cases that
//! stand for values known only at run time.

mod cases;
mod comparisons;
mod constants;
mod dataflow;
mod delivered;
mod expression;
mod flow;
mod outcome;
mod rounding;
mod stated;
pub mod syntax;
mod tree;
mod validate;
mod value;

pub use cases::{Cases, Cause, MAX_COPIES, MAX_PATH_STEPS};
pub use constants::MAX_CONSTANTS;
pub use dataflow::{Dataflow, Origin, Sight};
pub use delivered::known_values;
pub use expression::{BUILT_IN_PREFIXES, Expression, MAX_VALUE_BYTES, MAX_WORKING_BYTES, Scope};
pub use flow::{Flow, Holder, Site};
pub use outcome::{MOST_CHOICES, Obstacle, Outcome, combinations};
pub use rounding::Rounding;
pub use stated::{List, MissedCase, StatedList, stated_lists};
pub use tree::{MAX_VISITS, parse_number};
pub use value::{Child, Content, Name, Value, WORKFLOW_NAMESPACE};
