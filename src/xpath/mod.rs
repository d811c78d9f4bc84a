//! XPath 1.0 on the values of tokens. It knows nothing of nets.

mod expression;
pub mod syntax;
mod tree;
mod validate;
mod value;

pub use self::expression::{BUILT_IN_PREFIXES, Expression, MAX_VALUE_BYTES, MAX_WORKING_BYTES, Scope};
pub use self::syntax::{Type, Uses};
pub use self::tree::{MAX_VISITS, parse_number};
pub use self::value::{Child, Content, Name, Value, WORKFLOW_NAMESPACE};
