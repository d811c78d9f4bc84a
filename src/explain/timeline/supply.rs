//! Which step has made each token of a place.

use std::collections::VecDeque;

/// Oldest first, as runs of tokens with the index of their step. The initial tokens have none.
#[derive(Clone, Default)]
pub struct Supply(VecDeque<(Option<usize>, u64)>);

impl Supply {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, step: Option<usize>, count: u64) {
        if count > 0 {
            self.0.push_back((step, count));
        }
    }

    pub fn take(&mut self, mut count: u64) {
        while let Some((_, left)) = self.0.front_mut().filter(|_| count > 0) {
            let taken = count.min(*left);
            (count, *left) = (count - taken, *left - taken);
            if *left == 0 {
                self.0.pop_front();
            }
        }
    }

    /// The step that has made the last of the oldest `count` tokens.
    pub fn maker(&self, count: u64) -> Option<usize> {
        let mut missing = count;
        let completes = |(_, run): &&(Option<usize>, u64)| {
            missing = missing.saturating_sub(*run);
            missing == 0
        };
        self.0.iter().find(completes)?.0
    }
}
