//! Stops work that has no way to say that it ran out.
//!
//! A search asks its budget between pages, and ends in good order. All other work calls the same few
//! primitives over and over: it evaluates an expression, fires a rule or looks up a name. Each of those
//! passes a [`checkpoint`], which unwinds to the nearest [`Budget::required`] or [`Budget::optional`].

use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use super::{Budget, Limit, Margin};

/// Reading the clock costs as much as the cheapest primitive.
const CALLS_PER_LOOK: u32 = 16;

thread_local! {
    static CURRENT: RefCell<Option<(Budget, Margin)>> = const { RefCell::new(None) };
    static CALLS: Cell<u32> = const { Cell::new(0) };
}

/// Does not return if this thread's work is over its budget.
#[inline]
pub fn checkpoint() {
    CALLS.set(CALLS.get().wrapping_add(1));
    if CALLS.get().is_multiple_of(CALLS_PER_LOOK) && cfg!(panic = "unwind") {
        unwind_if_overdrawn();
    }
}

#[cold]
fn unwind_if_overdrawn() {
    let limit = CURRENT.with_borrow(|current| current.as_ref().and_then(|(budget, margin)| budget.overdraft(*margin)));
    if let Some(limit) = limit {
        resume_unwind(Box::new(limit));
    }
}

impl Budget {
    /// Runs work that the report needs. It may use the margin that is left for winding up.
    pub fn required<T>(&self, work: impl FnOnce() -> T) -> Result<T, Limit> {
        self.enforce(Margin::WindUp, work)
    }

    /// Runs work that the report can do without. It gives way as soon as a search would.
    pub fn optional<T>(&self, work: impl FnOnce() -> T) -> Result<T, Limit> {
        self.enforce(Margin::Optional, work)
    }

    fn enforce<T>(&self, margin: Margin, work: impl FnOnce() -> T) -> Result<T, Limit> {
        let outer = CURRENT.replace(Some((self.clone(), margin)));
        let outcome = catch_unwind(AssertUnwindSafe(work));
        CURRENT.set(outer);
        outcome.or_else(|payload| match payload.downcast::<Limit>() {
            Ok(limit) => self.refuse(*limit),
            Err(panic) => resume_unwind(panic),
        })
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn endless() {
        loop {
            checkpoint();
        }
    }

    #[test]
    fn optional_work_gives_way_and_the_work_around_it_goes_on() {
        let budget = Budget::unlimited();
        let outcome = budget.required(|| {
            let inner = budget.part(Duration::ZERO).optional(endless);
            (0..1000).for_each(|_| checkpoint());
            inner
        });
        assert_eq!(outcome, Ok(Err(Limit::Time)));
        assert!(!budget.ran_out());
    }

    #[test]
    fn required_work_ends_after_the_margin() {
        let budget = Budget::unlimited().part(Duration::ZERO);
        assert_eq!(budget.required(endless), Err(Limit::Time));
        assert!(budget.ran_out());
    }

    #[test]
    fn a_panic_is_not_taken_for_a_limit() {
        let panic = catch_unwind(AssertUnwindSafe(|| Budget::unlimited().required(|| panic!("bug")))).unwrap_err();
        assert_eq!(panic.downcast_ref::<&str>(), Some(&"bug"));
    }
}
