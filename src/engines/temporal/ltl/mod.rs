//! Linear temporal logic, by automata: a formula fails if the product of the states and an automaton
//! for its negation has a fair, accepting run.

mod automaton;
mod emptiness;
mod fairness;
mod lasso;
mod loops;
mod pace;
mod product;
mod run;

pub use self::automaton::Automaton;
pub use self::fairness::fair_pace;
pub use self::pace::Pace;
pub use self::product::Product;
pub use self::run::ObservedRun;
