//! The terms on arcs and in guards, and their values under a binding.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::sort::Colour;
use crate::budget::checkpoint;

/// By variable of one transition. `None` is not bound yet.
pub type Binding = [Option<Colour>];

/// How many tokens there are of each colour, which is never zero.
pub type Multiset = BTreeMap<Colour, u64>;

/// One colour, truth or count. Each part of a tuple comes with the size of its sort.
pub enum Scalar {
    Variable(usize),
    Constant(Colour),
    /// So many colours further, round a sort of this size.
    Shift(Box<Self>, u64, u64),
    Tuple(Vec<(Self, u64)>),
    PartOf(Box<Self>, Rc<[Colour]>),
    Compare(Box<[Self; 2]>, fn(Ordering) -> bool),
    Not(Box<Self>),
    /// Whether all must hold, or one.
    Joined(bool, Vec<Self>),
    Cardinality(Box<Bag>),
    CardinalityOf(Box<Bag>, Box<Self>),
    Contains(Box<[Bag; 2]>),
}

/// A multiset of colours.
pub enum Bag {
    One(Scalar),
    /// One of each colour of a sort of this size.
    All(u64),
    Sum(Vec<Self>),
    /// No count goes below zero.
    Difference(Box<[Self; 2]>),
    Scaled(Scalar, Box<Self>),
    Product(Vec<(Self, u64)>),
}

/// The work that is left for an unfolding. Once it is used up, values are no longer right.
pub struct Fuel(pub u64);

impl Fuel {
    /// Whether there was so much.
    pub fn burn(&mut self, work: u64) -> bool {
        self.0 = self.0.saturating_sub(work);
        self.0 > 0
    }
}

/// To put a colour into a multiset takes about as long as so many steps of a scalar.
const WORK_PER_COLOUR: u64 = 32;

impl Scalar {
    /// `None` if it depends on a variable that is not bound.
    pub fn value(&self, binding: &Binding, fuel: &mut Fuel) -> Option<Colour> {
        fuel.burn(1);
        Some(match self {
            Self::Variable(variable) => binding[*variable]?,
            Self::Constant(colour) => *colour,
            Self::Shift(inner, by, size) => shifted(inner.value(binding, fuel)?, *by, *size),
            Self::Tuple(parts) => {
                parts.iter().try_fold(0, |head, (part, size)| Some(head * size + part.value(binding, fuel)?))?
            }
            Self::PartOf(inner, parts) => parts[inner.value(binding, fuel)? as usize],
            Self::Compare(sides, accepts) => {
                accepts(sides[0].value(binding, fuel)?.cmp(&sides[1].value(binding, fuel)?)).into()
            }
            Self::Not(inner) => 1 - inner.value(binding, fuel)?,
            Self::Joined(is_all, parts) => {
                let mut truth = Some(Colour::from(*is_all));
                for part in parts {
                    match part.value(binding, fuel) {
                        Some(own) if own != Colour::from(*is_all) => return Some(own),
                        own => truth = truth.and(own),
                    }
                }
                truth?
            }
            Self::Cardinality(bag) => bag.value(binding, fuel)?.into_values().fold(0, u64::saturating_add),
            Self::CardinalityOf(bag, colour) => {
                bag.value(binding, fuel)?.get(&colour.value(binding, fuel)?).copied().unwrap_or(0)
            }
            Self::Contains(sides) => {
                let (whole, part) = (sides[0].value(binding, fuel)?, sides[1].value(binding, fuel)?);
                part.iter().all(|(colour, count)| whole.get(colour) >= Some(count)).into()
            }
        })
    }

    /// Whether a colour tells the values of all its variables.
    pub fn is_pattern(&self) -> bool {
        match self {
            Self::Variable(_) | Self::Constant(_) => true,
            Self::Shift(inner, ..) => inner.is_pattern(),
            Self::Tuple(parts) => parts.iter().all(|(part, _)| part.is_pattern()),
            _ => false,
        }
    }

    /// Binds the variables of a pattern so that it has this colour, if that can be done.
    pub fn unify(&self, mut colour: Colour, binding: &mut Binding) -> bool {
        match self {
            Self::Variable(variable) => *binding[*variable].get_or_insert(colour) == colour,
            Self::Constant(own) => *own == colour,
            Self::Shift(inner, by, size) => inner.unify(shifted(colour, size - by, *size), binding),
            Self::Tuple(parts) => parts.iter().rev().all(|(part, size)| {
                let own = colour % size;
                colour /= size;
                part.unify(own, binding)
            }),
            _ => unreachable!("only a pattern is unified"),
        }
    }

    /// Of a pattern.
    pub fn variables(&self) -> Vec<usize> {
        match self {
            Self::Variable(variable) => vec![*variable],
            Self::Shift(inner, ..) => inner.variables(),
            Self::Tuple(parts) => parts.iter().flat_map(|(part, _)| part.variables()).collect(),
            _ => Vec::new(),
        }
    }
}

pub fn shifted(colour: Colour, by: u64, size: u64) -> Colour {
    ((u128::from(colour) + u128::from(by)) % u128::from(size)) as Colour
}

impl Bag {
    /// Counts that overflow are `u64::MAX`.
    pub fn value(&self, binding: &Binding, fuel: &mut Fuel) -> Option<Multiset> {
        checkpoint();
        let mut affords = |colours: u64| fuel.burn(colours.saturating_mul(WORK_PER_COLOUR));
        let mut multiset = match self {
            Self::All(size) => affords(*size).then(|| (0..*size).map(|colour| (colour, 1)).collect())?,
            _ if !affords(1) => return None,
            Self::One(colour) => Multiset::from([(colour.value(binding, fuel)?, 1)]),
            Self::Sum(parts) => {
                let mut sum = Multiset::new();
                for part in parts {
                    for (colour, count) in part.value(binding, fuel)? {
                        sum.entry(colour).and_modify(|sum| *sum = count.saturating_add(*sum)).or_insert(count);
                    }
                }
                sum
            }
            Self::Difference(sides) => {
                let mut left = sides[0].value(binding, fuel)?;
                for (colour, count) in sides[1].value(binding, fuel)? {
                    left.entry(colour).and_modify(|left| *left = left.saturating_sub(count));
                }
                left
            }
            Self::Scaled(factor, inner) => {
                let (factor, mut scaled) = (factor.value(binding, fuel)?, inner.value(binding, fuel)?);
                scaled.values_mut().for_each(|count| *count = count.saturating_mul(factor));
                scaled
            }
            Self::Product(factors) => {
                factors.iter().try_fold(Multiset::from([(0, 1u64)]), |heads, (factor, size)| {
                    let tails = factor.value(binding, fuel)?;
                    let pair = |(&head, &count): (&Colour, &u64)| {
                        tails.iter().map(move |(tail, times)| (head * size + tail, count.saturating_mul(*times)))
                    };
                    fuel.burn((heads.len() * tails.len()) as u64 * WORK_PER_COLOUR)
                        .then(|| heads.iter().flat_map(pair).collect())
                })?
            }
        };
        multiset.retain(|_, count| *count > 0);
        Some(multiset)
    }

    /// Patterns of which it has a token under every binding.
    pub fn patterns(&self) -> Vec<&Scalar> {
        match self {
            Self::One(colour) if colour.is_pattern() => vec![colour],
            Self::Sum(parts) => parts.iter().flat_map(Self::patterns).collect(),
            Self::Scaled(Scalar::Constant(1..), inner) => inner.patterns(),
            _ => Vec::new(),
        }
    }
}
