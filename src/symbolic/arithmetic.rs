//! XPath's numbers, with symbols in them. Infinities and NaN are always known, so what can make one splits the branch.

use super::branch::Branch;
use super::variable::{Atom, Variable};
use crate::linear::{self, Rational, Relation, Sum};
use crate::xpath::{Operator, Unary};

/// A remainder that goes into a token is split into its values, if there are no more than this.
const FEW_REMAINDERS: u8 = 8;

/// What is known is computed in doubles, as XPath does. Only sums with a symbol in them are exact.
#[derive(Clone)]
pub enum Number {
    Known(f64),
    Open(Sum<Variable>),
}

impl Number {
    fn of(sum: Sum<Variable>) -> Self {
        sum.as_constant().map(linear::nearest_double).map_or(Self::Open(sum), Self::Known)
    }

    pub fn rounded(self, rounding: Unary) -> Self {
        match (rounding, self) {
            (Unary::Floor, Self::Known(number)) => Self::Known(number.floor()),
            (Unary::Ceiling, Self::Known(number)) => Self::Known(number.ceil()),
            (_, Self::Known(number)) => Self::Known((number + 0.5).floor()),
            (_, Self::Open(sum)) if sum.is_integer() => Self::Open(sum),
            (Unary::Floor, Self::Open(sum)) => Self::Open(floor(sum)),
            (Unary::Ceiling, Self::Open(sum)) => Self::Open(negative(&floor(negative(&sum)))),
            (_, Self::Open(sum)) => Self::Open(floor(sum.plus(&Sum::constant(Rational::ONE / Rational::from(2))))),
        }
    }

    fn as_sum(&self) -> Option<Sum<Variable>> {
        match self {
            Self::Known(number) => linear::rational(*number).map(Sum::constant),
            Self::Open(sum) => Some(sum.clone()),
        }
    }
}

fn floor(sum: Sum<Variable>) -> Sum<Variable> {
    if sum.is_integer() { sum } else { Sum::of(Variable::Floor(sum.into())) }
}

fn negative(sum: &Sum<Variable>) -> Sum<Variable> {
    sum.times(&Rational::NEG_ONE)
}

impl Branch<'_> {
    pub(super) fn compare(&mut self, left: &Number, relation: Relation, right: &Number) -> bool {
        if let (Number::Open(_), _) | (_, Number::Open(_)) = (left, right)
            && let (Some(left), Some(right)) = (left.as_sum(), right.as_sum())
        {
            return self.compare_sums(&left, relation, &right);
        }
        // Beside an infinity or a NaN, one finite number is as good as another.
        let [left, right] = [left, right].map(|side| if let Number::Known(number) = side { *number } else { 0.0 });
        left.partial_cmp(&right).map_or(relation == Relation::Unequal, |order| relation.holds(order))
    }

    pub(super) fn compare_sums(&mut self, left: &Sum<Variable>, relation: Relation, right: &Sum<Variable>) -> bool {
        if !self.orders_numbers || !matches!(relation, Relation::Equal | Relation::Unequal) {
            return self.decide(Atom::new(left, relation, right));
        }
        let differ =
            [Relation::Below, Relation::Above].into_iter().any(|side| self.decide(Atom::new(left, side, right)));
        differ == (relation == Relation::Unequal)
    }

    /// `is_stored` says that the result goes into a token.
    pub(super) fn arithmetic(&mut self, left: &Number, operator: Operator, right: &Number, is_stored: bool) -> Number {
        if let (&Number::Known(left), &Number::Known(right)) = (left, right) {
            return Number::Known(operator.apply(left, right));
        }
        let divides = matches!(operator, Operator::Divide | Operator::Remainder);
        let zero = Sum::constant(Rational::ZERO);
        let sums = left.as_sum().zip(right.as_sum());
        let Some((left, right)) =
            sums.filter(|sums| !divides || !self.decide(Atom::new(&sums.1, Relation::Equal, &zero)))
        else {
            return self.beyond_the_finite(left, operator, right);
        };
        Number::of(match (operator, left.as_constant(), right.as_constant()) {
            (Operator::Plus, ..) => left.plus(&right),
            (Operator::Minus, ..) => left.minus(&right),
            (Operator::Times, Some(factor), _) => right.times(factor),
            (Operator::Times, _, Some(factor)) => left.times(factor),
            (Operator::Divide, _, Some(divisor)) => left.times(&(Rational::ONE / divisor)),
            (Operator::Remainder, _, Some(divisor)) => self.remainder(&left, divisor, is_stored),
            _ => Sum::of(Variable::nonlinear(operator, left.clone(), right.clone())),
        })
    }

    /// With an infinity, a NaN or a divisor of zero, at most the sign of a symbol matters.
    fn beyond_the_finite(&mut self, left: &Number, operator: Operator, right: &Number) -> Number {
        if let (Number::Open(_), Operator::Remainder, Number::Known(divisor)) = (left, operator, right)
            && divisor.is_infinite()
        {
            return left.clone();
        }
        let is_nan = [left, right].iter().any(|side| matches!(side, Number::Known(number) if number.is_nan()));
        let needs_signs = !is_nan && matches!(operator, Operator::Times | Operator::Divide);
        let [left, right] = [left, right].map(|side| match side {
            Number::Known(number) => *number,
            Number::Open(sum) if needs_signs => self.sign(sum),
            Number::Open(_) => 0.0,
        });
        Number::Known(operator.apply(left, right))
    }

    fn sign(&mut self, sum: &Sum<Variable>) -> f64 {
        let (zero, sides) = (Sum::constant(Rational::ZERO), [(Relation::Above, 1.0), (Relation::Below, -1.0)]);
        sides.into_iter().find(|&(side, _)| self.compare_sums(sum, side, &zero)).map_or(0.0, |(_, sign)| sign)
    }

    /// It has the sign of the dividend.
    fn remainder(&mut self, dividend: &Sum<Variable>, divisor: &Rational, is_stored: bool) -> Sum<Variable> {
        let divisor = divisor.clone().max(-divisor.clone());
        if self.compare_sums(dividend, Relation::AtLeast, &Sum::constant(Rational::ZERO)) {
            self.remainder_of_positive(dividend, &divisor, is_stored)
        } else {
            negative(&self.remainder_of_positive(&negative(dividend), &divisor, is_stored))
        }
    }

    /// A counter that wraps round is best followed by its values, since no one constraint describes its cycle.
    fn remainder_of_positive(
        &mut self,
        dividend: &Sum<Variable>,
        divisor: &Rational,
        is_stored: bool,
    ) -> Sum<Variable> {
        let remainder = dividend.minus(&floor(dividend.times(&(Rational::ONE / divisor))).times(divisor));
        if !is_stored || !remainder.is_integer() || *divisor > Rational::from(FEW_REMAINDERS) {
            return remainder;
        }
        let mut values = (0..FEW_REMAINDERS).map(|value| Sum::constant(Rational::from(value)));
        values.find(|value| self.compare_sums(&remainder, Relation::AtMost, value)).unwrap_or(remainder)
    }
}
