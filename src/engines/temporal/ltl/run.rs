//! Evaluates LTL on one run, straight from the definitions. It checks what the automata find.

use crate::engines::temporal::Tail;
use crate::model::{Formula, Query, Steps};

/// In this order, so that "and" is the least and "or" the greatest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Truth {
    No,
    /// It depends on how the run goes on.
    Maybe,
    Yes,
}

impl From<bool> for Truth {
    fn from(truth: bool) -> Self {
        if truth { Self::Yes } else { Self::No }
    }
}

pub struct ObservedRun<'o> {
    pub hops: usize,
    pub tail: Tail,
    /// Of the state before the hop with this index, or the last.
    pub state: &'o dyn Fn(&Query, usize) -> bool,
    pub step: &'o dyn Fn(&Steps, usize) -> bool,
}

impl ObservedRun<'_> {
    pub fn prove(&self, formula: &Formula) -> bool {
        self.values(formula)[0] == Truth::Yes
    }

    /// By position.
    fn values(&self, formula: &Formula) -> Vec<Truth> {
        let positions = 0..self.hops + usize::from(!matches!(self.tail, Tail::Loop(_)));
        let after = |values: &[Truth], position: usize| match self.tail {
            _ if position + 1 < positions.end => values[position + 1],
            Tail::Loop(from) => values[from],
            Tail::Rests => values[position],
            Tail::Open => Truth::Maybe,
        };
        let inner: Vec<Vec<Truth>> = formula.parts().into_iter().map(|part| self.values(part)).collect();
        let mut values = vec![Truth::No; positions.len()];
        // An `U` takes a second pass to carry what it learns round the loop.
        let passes = if matches!(formula, Formula::Until(..)) { 2 } else { 1 };
        for position in (0..passes).flat_map(|_| positions.clone().rev()) {
            let here = || inner.iter().map(|values| values[position]);
            values[position] = match formula {
                Formula::State(query) => (self.state)(query, position).into(),
                Formula::Step(steps) if position < self.hops => (self.step)(steps, position).into(),
                Formula::Step(_) if self.tail == Tail::Open => Truth::Maybe,
                Formula::Step(_) => Truth::No,
                Formula::Not(_) => [Truth::Yes, Truth::Maybe, Truth::No][inner[0][position] as usize],
                Formula::All(_) => here().fold(Truth::Yes, Truth::min),
                Formula::Any(_) => here().fold(Truth::No, Truth::max),
                Formula::Next(..) => after(&inner[0], position),
                Formula::Until(..) => inner[1][position].max(inner[0][position].min(after(&values, position))),
            };
        }
        values
    }
}
