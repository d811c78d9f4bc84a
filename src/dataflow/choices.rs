//! The choices that values leave open, and what can keep them from being listed.

use crate::budget::{Limit, checkpoint};
use crate::model::{Item, Model, PlaceId, TransitionId};
use crate::source::Span;
use crate::xpath::{Overrun, Scope, Value};

/// Outcomes of one step, or combinations of inputs, beyond which a model is not explored.
pub const MAX_CHOICES: usize = 1 << 16;

/// Where an unknown value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    Input(PlaceId),
    Result(TransitionId, usize),
}

/// Why the steps from a state cannot all be worked out.
#[derive(Clone)]
pub enum Obstacle {
    /// Cases cannot stand for this value, and nobody has stated it.
    Unstated(Origin),
    TooManyChoices(Span),
    /// A stated range has more values than that.
    LargeRange,
    TooManyClocks(Span),
    /// A step splits symbolic values in too many ways.
    TooManyBranches(Span),
    /// The search has met as many different constraints on symbolic values as it was allowed.
    TooManyConstraints(Span),
    /// A limit ran out while it was being worked out.
    Stopped(Limit),
    /// This cannot be worked out for symbolic values.
    BeyondSymbols(Span, &'static str),
    /// An expression makes too large a value.
    TooLarge(Span),
    /// An expression is given too large values.
    TooMuchInput(Span),
    TooCostly(Span),
}

impl Origin {
    pub fn describe(self, model: &Model) -> String {
        match self {
            Self::Input(place) => format!("the input `{}`", model.places[place].name()),
            Self::Result(id, index) => {
                let transition = &model.transitions[id];
                format!("the result `{}` of `{}`", transition.results[index].name, transition.name())
            }
        }
    }
}

impl From<Overrun> for Obstacle {
    fn from(overrun: Overrun) -> Self {
        match overrun {
            Overrun::Output(span) => Self::TooLarge(span),
            Overrun::Input(span) => Self::TooMuchInput(span),
            Overrun::Cost(span) => Self::TooCostly(span),
        }
    }
}

impl Item {
    /// One value of a list, for a result that no test sees.
    pub fn any(items: &[Self], scope: &Scope) -> Value {
        match &items[0] {
            Self::Range(range) => Value::text(&range.start().to_string()),
            item => item.values(scope).map_or(Value::Unknown, |mut values| values.remove(0)),
        }
    }

    pub fn count(&self) -> u64 {
        if let Self::Range(range) = self { range.end().abs_diff(*range.start()).saturating_add(1) } else { 1 }
    }

    pub fn values(&self, scope: &Scope) -> Result<Vec<Value>, Obstacle> {
        Ok(match self {
            _ if self.count() > MAX_CHOICES as u64 => return Err(Obstacle::LargeRange),
            Self::Range(range) => range.clone().map(|number| Value::text(&number.to_string())).collect(),
            Self::Expression(expression) => vec![expression.value(scope)?],
            Self::Payload(value) => vec![value.clone()],
        })
    }
}

/// Every way to pick one item from each list, or `None` if there are too many.
pub fn combinations<T: Clone>(lists: &[Vec<T>], most: usize) -> Option<Vec<Vec<T>>> {
    let total =
        lists.iter().try_fold(1usize, |total, list| total.checked_mul(list.len())).filter(|&total| total <= most)?;
    let pick = |mut index: usize| {
        checkpoint();
        let mut picks = Vec::with_capacity(lists.len());
        for list in lists.iter().rev() {
            picks.push(list[index % list.len()].clone());
            index /= list.len();
        }
        picks.reverse();
        picks
    };
    Some((0..total).map(pick).collect())
}
