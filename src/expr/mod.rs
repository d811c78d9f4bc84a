//! XPath and the values that it works on: which values conditions can see, and the cases that
//! stand for values known only at run time.

mod cases;
mod constants;
mod dataflow;
mod expression;
mod flow;
mod outcome;
pub mod syntax;
mod tree;
mod validate;
mod value;

pub use cases::Cases;
pub use dataflow::{Dataflow, Origin, Sight};
pub use expression::{Expression, Scope};
pub use outcome::{MOST_CHOICES, Obstacle, Outcome, combinations};
pub use value::{Child, Content, Name, Value, WORKFLOW_NAMESPACE};
