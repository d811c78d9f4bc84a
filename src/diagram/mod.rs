//! Multi-valued decision diagrams: sets of states that share their common parts, and what events do to
//! whole sets at once. It does not know what the numbers mean.

mod algebra;
mod backward;
mod count;
mod events;
mod forest;
mod heaps;
mod order;
mod rehearsal;
mod saturation;
mod solutions;
mod sums;

pub use self::count::{Counter, Weights};
pub use self::events::{Change, Effect, Event};
pub use self::forest::{Forest, Saturation, Set};
pub use self::heaps::Merged;
pub use self::order::{Order, QUICK_ORDERS, order};
pub use self::rehearsal::{Plan, Rehearsal};
pub use self::solutions::Solutions;
