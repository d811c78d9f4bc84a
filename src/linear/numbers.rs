//! Rational numbers, and numbers that lie infinitely close to them.

use dashu_int::ops::{Abs, Gcd};
use dashu_int::{IBig, Sign, UBig};

pub type Rational = dashu_ratio::RBig;

/// The number by its shortest decimal spelling, so that 0.1 is 1/10. `None` for NaN and the infinities.
pub fn rational(number: f64) -> Option<Rational> {
    let spelling = format!("{number:e}");
    let (mantissa, exponent) = spelling.split_once('e')?;
    let (whole, decimals) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = Rational::from(format!("{whole}{decimals}").parse::<i64>().ok()?);
    let exponent = exponent.parse::<isize>().ok()? - decimals.len() as isize;
    let scale = Rational::from(UBig::from(10u8).pow(exponent.unsigned_abs()));
    Some(if exponent < 0 { digits / scale } else { digits * scale })
}

pub fn nearest_double(number: &Rational) -> f64 {
    number.to_f64().value()
}

pub fn floor(number: &Rational) -> Rational {
    number.floor().into()
}

pub fn ceiling(number: &Rational) -> Rational {
    number.ceil().into()
}

pub fn nearest_integer(number: &Rational) -> Rational {
    number.round().into()
}

pub fn magnitude(number: &Rational) -> Rational {
    number.clone().abs()
}

pub fn is_negative(number: &Rational) -> bool {
    number.sign() == Sign::Negative
}

pub fn is_unit(number: &Rational) -> bool {
    *number == Rational::ONE || *number == Rational::NEG_ONE
}

/// The greatest number of which both are whole multiples. At least one must not be zero.
pub fn common_divisor(a: &Rational, b: &Rational) -> Rational {
    let numerator = IBig::from(a.numerator().gcd(b.numerator()));
    let denominator = a.denominator() / a.denominator().gcd(b.denominator()) * b.denominator();
    Rational::from_parts(numerator, denominator)
}

/// `standard + infinitesimal * δ`, for a positive δ that is as small as need be. It makes `x < 3` into `x <= 3 - δ`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Level {
    pub standard: Rational,
    pub infinitesimal: Rational,
}

impl Level {
    pub fn at(standard: Rational) -> Self {
        Self { standard, infinitesimal: Rational::ZERO }
    }

    pub fn just_above(standard: Rational) -> Self {
        Self { standard, infinitesimal: Rational::ONE }
    }

    pub fn just_below(standard: Rational) -> Self {
        Self { standard, infinitesimal: Rational::NEG_ONE }
    }

    pub fn is_at(&self, number: &Rational) -> bool {
        self.infinitesimal.is_zero() && self.standard == *number
    }

    pub fn minus(&self, other: &Self) -> Self {
        Self { standard: &self.standard - &other.standard, infinitesimal: &self.infinitesimal - &other.infinitesimal }
    }

    pub fn over(&self, divisor: &Rational) -> Self {
        Self { standard: &self.standard / divisor, infinitesimal: &self.infinitesimal / divisor }
    }

    pub fn add_multiple(&mut self, factor: &Rational, other: &Self) {
        if !other.standard.is_zero() {
            self.standard += factor * &other.standard;
        }
        if !other.infinitesimal.is_zero() {
            self.infinitesimal += factor * &other.infinitesimal;
        }
    }

    pub fn floor(&self) -> Rational {
        if self.standard.is_int() && is_negative(&self.infinitesimal) {
            return &self.standard - Rational::ONE;
        }
        floor(&self.standard)
    }

    pub fn ceiling(&self) -> Rational {
        if self.standard.is_int() && self.infinitesimal > Rational::ZERO {
            return &self.standard + Rational::ONE;
        }
        ceiling(&self.standard)
    }

    pub fn with_delta(&self, delta: &Rational) -> Rational {
        if self.infinitesimal.is_zero() { self.standard.clone() } else { &self.standard + &self.infinitesimal * delta }
    }
}
