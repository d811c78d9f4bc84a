//! The tokens of one place.

use std::collections::VecDeque;

use crate::budget::checkpoint;
use crate::xpath::Value;

/// A queue, stored as runs of equal values, because a plain net may start with billions of tokens.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Tokens {
    runs: VecDeque<(Value, u64)>,
    len: u64,
}

impl Tokens {
    pub fn plain(count: u64) -> Self {
        let mut tokens = Self::default();
        tokens.push(Value::control(true), count);
        tokens
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn runs(&self) -> impl Iterator<Item = (&Value, u64)> {
        self.runs.iter().map(|(value, count)| (value, *count))
    }

    pub fn iter(&self) -> impl Iterator<Item = &Value> {
        self.runs().flat_map(|(value, count)| std::iter::repeat_n(value, count as usize))
    }

    pub fn count_of(&self, wanted: &Value) -> u64 {
        self.runs().filter(|&(value, _)| value == wanted).map(|(_, count)| count).sum()
    }

    pub fn push(&mut self, value: Value, count: u64) {
        checkpoint();
        self.len += count;
        match self.runs.back_mut() {
            _ if count == 0 => {}
            Some((last, run)) if *last == value => *run += count,
            _ => self.runs.push_back((value, count)),
        }
    }

    /// Removes up to `count` tokens from the first run of `value`.
    pub fn remove(&mut self, value: &Value, count: u64) {
        let Some(index) = self.runs.iter().position(|(found, _)| found == value) else { return };
        let removed = count.min(self.runs[index].1);
        self.runs[index].1 -= removed;
        self.len -= removed;
        if self.runs[index].1 == 0 {
            self.runs.remove(index);
            if index > 0 && self.runs.get(index).is_some_and(|next| next.0 == self.runs[index - 1].0) {
                self.runs[index - 1].1 += self.runs[index].1;
                self.runs.remove(index);
            }
        }
    }
}

impl FromIterator<Value> for Tokens {
    fn from_iter<I: IntoIterator<Item = Value>>(values: I) -> Self {
        let mut tokens = Self::default();
        values.into_iter().for_each(|value| tokens.push(value, 1));
        tokens
    }
}
