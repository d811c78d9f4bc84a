//! XPath 1.0 on the values of tokens. It knows nothing of nets, and keeps the parser's syntax tree to itself.

mod coercion;
mod expression;
mod opaque;
mod path;
mod print;
mod sketch;
mod syntax;
mod term;
mod tree;
mod validate;
mod value;

pub use self::coercion::NumericOperand;
pub use self::expression::{Expression, MAX_VALUE_BYTES, MAX_WORKING_BYTES, Namespaces, Overrun, Scope};
pub use self::opaque::Function;
pub use self::path::{Field, show_path};
pub use self::sketch::{Application, Operator, Search, Sketch, Unary};
pub use self::syntax::Type;
pub use self::term::{Anchor, Form, PathStep, Relation, XPathTerm};
pub use self::tree::{MAX_VISITS, parse_number, spell_number};
pub use self::value::{BUILT_IN_PREFIXES, Child, Content, Name, Value, WORKFLOW_NAMESPACE};
