//! Comparisons of sums, in a normal form.

use std::cmp::Ordering;
use std::sync::Arc;

use super::numbers::{Rational, ceiling, common_divisor, floor, is_negative, is_unit};
use super::sum::{Sum, Unknown};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Relation {
    Below,
    AtMost,
    Equal,
    Unequal,
    AtLeast,
    Above,
}

impl Relation {
    pub fn negated(self) -> Self {
        match self {
            Self::Below => Self::AtLeast,
            Self::AtMost => Self::Above,
            Self::Equal => Self::Unequal,
            Self::Unequal => Self::Equal,
            Self::AtLeast => Self::Below,
            Self::Above => Self::AtMost,
        }
    }

    /// The relation with its sides swapped.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Below => Self::Above,
            Self::AtMost => Self::AtLeast,
            Self::Equal | Self::Unequal => self,
            Self::AtLeast => Self::AtMost,
            Self::Above => Self::Below,
        }
    }

    /// Whether it holds when the left side compares like this to the right.
    pub fn holds(self, ordering: Ordering) -> bool {
        match self {
            Self::Below => ordering.is_lt(),
            Self::AtMost => ordering.is_le(),
            Self::Equal => ordering.is_eq(),
            Self::Unequal => ordering.is_ne(),
            Self::AtLeast => ordering.is_ge(),
            Self::Above => ordering.is_gt(),
        }
    }
}

/// `form relation bound`, neither always true nor always false.
///
/// The form has no offset, and its factors are coprime integers of which the first is positive. If its unknowns
/// are all integers, so is the bound, and the relation is not strict.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Constraint<V> {
    form: Arc<Sum<V>>,
    relation: Relation,
    bound: Rational,
}

impl<V: Unknown> Constraint<V> {
    /// `Err` has the truth of a comparison that does not depend on its unknowns, such as `2x = 1` over integers.
    pub fn new(left: &Sum<V>, relation: Relation, right: &Sum<V>) -> Result<Self, bool> {
        Self::normalised(left.minus(right), relation, &Rational::ZERO)
    }

    pub fn negated(&self) -> Self {
        self.with(self.relation.negated(), self.bound.clone())
    }

    pub fn form(&self) -> &Sum<V> {
        &self.form
    }

    pub fn relation(&self) -> Relation {
        self.relation
    }

    pub fn bound(&self) -> &Rational {
        &self.bound
    }

    pub fn unknowns(&self) -> impl Iterator<Item = &V> {
        self.form.terms().iter().map(|(unknown, _)| unknown)
    }

    pub fn map<W: Unknown>(&self, rename: impl FnMut(&V) -> W) -> Result<Constraint<W>, bool> {
        Constraint::normalised(self.form.map(rename), self.relation, &self.bound)
    }

    pub fn holds(&self, of: impl FnMut(&V) -> Rational) -> bool {
        self.relation.holds(self.form.value(of).cmp(&self.bound))
    }

    /// For a renaming that keeps the unknowns apart, in order, and of their kind.
    pub(super) fn map_in_order<W>(&self, rename: impl FnMut(&V) -> W) -> Constraint<W> {
        let form = Arc::new(self.form.map_in_order(rename));
        Constraint { form, relation: self.relation, bound: self.bound.clone() }
    }

    /// Another constraint on the same form. The bound of an equality or disequality over integers must be whole.
    pub(super) fn with(&self, relation: Relation, bound: Rational) -> Self {
        Self::tightened(self.form.clone(), relation, bound)
    }

    pub(super) fn mentions(&self, unknown: &V) -> bool {
        self.form.factor(unknown).is_some()
    }

    pub(super) fn substituted(&self, unknown: &V, definition: &Sum<V>) -> Result<Self, bool> {
        if !self.mentions(unknown) {
            return Ok(self.clone());
        }
        let mut sum = Sum::clone(&self.form);
        sum.substitute(unknown, definition);
        Self::normalised(sum, self.relation, &self.bound)
    }

    /// What the unknown is where the form meets the bound.
    pub(super) fn solved_for(&self, unknown: &V) -> Sum<V> {
        self.form.solved_for(unknown, &Sum::constant(self.bound.clone()))
    }

    /// The unknowns that this defines, if it is an equality: it gives them a value of their kind, whatever the
    /// others are.
    pub(super) fn defined(&self) -> impl Iterator<Item = &V> {
        let terms = if self.relation == Relation::Equal { self.form.terms() } else { &[] };
        let is_integer = self.form.is_integer();
        let defined =
            terms.iter().filter(move |(unknown, factor)| !unknown.is_integer() || is_integer && is_unit(factor));
        defined.map(|(unknown, _)| unknown)
    }

    fn normalised(mut sum: Sum<V>, mut relation: Relation, bound: &Rational) -> Result<Self, bool> {
        let Some((_, first)) = sum.terms().first() else {
            return Err(relation.holds(sum.offset().cmp(bound)));
        };
        let mut divisor = sum.terms().iter().fold(Rational::ZERO, |divisor, term| common_divisor(&divisor, &term.1));
        if is_negative(first) {
            divisor = -divisor;
            relation = relation.mirrored();
        }
        let mut bound = bound - sum.take_offset();
        if !divisor.is_one() {
            bound /= &divisor;
            sum = sum.times(&(Rational::ONE / divisor));
        }
        if matches!(relation, Relation::Equal | Relation::Unequal) && !bound.is_int() && sum.is_integer() {
            return Err(relation == Relation::Unequal);
        }
        Ok(Self::tightened(Arc::new(sum), relation, bound))
    }

    fn tightened(form: Arc<Sum<V>>, relation: Relation, bound: Rational) -> Self {
        let (relation, bound) = match relation {
            _ if !form.is_integer() => (relation, bound),
            Relation::Below => (Relation::AtMost, ceiling(&bound) - Rational::ONE),
            Relation::AtMost => (relation, floor(&bound)),
            Relation::Equal | Relation::Unequal => (relation, bound),
            Relation::AtLeast => (relation, ceiling(&bound)),
            Relation::Above => (Relation::AtLeast, floor(&bound) + Rational::ONE),
        };
        Self { form, relation, bound }
    }
}

/// Without those that become true. `None` if one becomes false.
pub fn all_substituted<V: Unknown>(
    all: &[Constraint<V>],
    unknown: &V,
    definition: &Sum<V>,
) -> Option<Vec<Constraint<V>>> {
    let mut results = Vec::with_capacity(all.len());
    for constraint in all {
        match constraint.substituted(unknown, definition) {
            Ok(result) => results.push(result),
            Err(true) => {}
            Err(false) => return None,
        }
    }
    Some(results)
}
