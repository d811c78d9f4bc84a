//! Symbolic values. An unknown value is a symbol, and a test of it splits a run into branches, each with
//! the linear constraints that hold there. This module knows expressions and values, but no states.

mod arithmetic;
mod branch;
mod evaluate;
mod exhaustive;
mod guards;
mod guess;
mod program;
mod realize;
mod shapes;
mod strings;
pub mod theory;
mod valuation;
mod variable;
mod wording;

pub use self::branch::{Branch, Fact, MAX_BRANCHES, SAMPLE, branches, some_branches};
pub use self::guards::can_write;
pub use self::program::{Holder, Program, Site, Test};
pub use self::realize::realize;
pub use self::shapes::Shapes;
pub use self::valuation::{ANYTHING, Valuation};
pub use self::variable::{Aspect, Atom, Root, Subject, Symbol, Token, Variable, rename, symbols};
pub use self::wording::in_words;
