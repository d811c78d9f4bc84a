//! Linear sums of unknowns.

use std::hash::Hash;

use super::numbers::Rational;

/// What a sum is made of. It stands for a real number, or for an integer.
pub trait Unknown: Clone + Ord + Hash {
    fn is_integer(&self) -> bool;
}

/// Multiples of unknowns, plus a constant.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Sum<V> {
    /// Sorted by unknown. No factor is zero.
    terms: Vec<(V, Rational)>,
    offset: Rational,
}

impl<V: Clone + Ord> Sum<V> {
    pub fn constant(offset: Rational) -> Self {
        Self { terms: Vec::new(), offset }
    }

    pub fn of(unknown: V) -> Self {
        Self { terms: vec![(unknown, Rational::ONE)], offset: Rational::ZERO }
    }

    pub fn plus(&self, other: &Self) -> Self {
        self.clone().plus_multiple(&Rational::ONE, other)
    }

    pub fn minus(&self, other: &Self) -> Self {
        self.clone().plus_multiple(&Rational::NEG_ONE, other)
    }

    pub fn times(&self, scale: &Rational) -> Self {
        Self::constant(Rational::ZERO).plus_multiple(scale, self)
    }

    pub fn terms(&self) -> &[(V, Rational)] {
        &self.terms
    }

    pub fn offset(&self) -> &Rational {
        &self.offset
    }

    pub fn as_constant(&self) -> Option<&Rational> {
        self.terms.is_empty().then_some(&self.offset)
    }

    /// Unknowns that get the same name are merged.
    pub fn map<W: Unknown>(&self, mut rename: impl FnMut(&V) -> W) -> Sum<W> {
        let mut terms: Vec<_> = self.terms.iter().map(|(unknown, factor)| (rename(unknown), factor.clone())).collect();
        terms.sort_by(|a, b| a.0.cmp(&b.0));
        terms.dedup_by(|later, earlier| {
            let is_same = later.0 == earlier.0;
            if is_same {
                earlier.1 += &later.1;
            }
            is_same
        });
        terms.retain(|(_, factor)| !factor.is_zero());
        Sum { terms, offset: self.offset.clone() }
    }

    pub fn value(&self, mut of: impl FnMut(&V) -> Rational) -> Rational {
        self.terms.iter().fold(self.offset.clone(), |total, (unknown, factor)| total + factor * of(unknown))
    }

    /// For a renaming that keeps the unknowns apart and in order.
    pub(super) fn map_in_order<W>(&self, mut rename: impl FnMut(&V) -> W) -> Sum<W> {
        let terms = self.terms.iter().map(|(unknown, factor)| (rename(unknown), factor.clone())).collect();
        Sum { terms, offset: self.offset.clone() }
    }

    pub(super) fn factor(&self, unknown: &V) -> Option<&Rational> {
        self.position(unknown).map(|position| &self.terms[position].1)
    }

    /// Removes the unknown's term, and returns its factor.
    pub(super) fn take(&mut self, unknown: &V) -> Option<Rational> {
        self.position(unknown).map(|position| self.terms.remove(position).1)
    }

    pub(super) fn take_offset(&mut self) -> Rational {
        std::mem::take(&mut self.offset)
    }

    pub(super) fn substitute(&mut self, unknown: &V, definition: &Self) {
        if let Some(factor) = self.take(unknown) {
            let rest = std::mem::replace(self, Self::constant(Rational::ZERO));
            *self = rest.plus_multiple(&factor, definition);
        }
    }

    /// What the unknown is where this sum equals the other. It must occur in this one only.
    pub(super) fn solved_for(&self, unknown: &V, other: &Self) -> Self {
        let mut rest = self.minus(other);
        let factor = rest.take(unknown).expect("the unknown occurs");
        rest.times(&(Rational::NEG_ONE / factor))
    }

    pub(super) fn plus_multiple(self, scale: &Rational, other: &Self) -> Self {
        if scale.is_zero() {
            return self;
        }
        let scaled = |factor: &Rational| if scale.is_one() { factor.clone() } else { factor * scale };
        let mut terms = Vec::with_capacity(self.terms.len() + other.terms.len());
        let mut own = self.terms.into_iter().peekable();
        for (unknown, factor) in &other.terms {
            while let Some(earlier) = own.next_if(|term| term.0 < *unknown) {
                terms.push(earlier);
            }
            let mut total = scaled(factor);
            if let Some((_, own_factor)) = own.next_if(|term| term.0 == *unknown) {
                total += own_factor;
            }
            if !total.is_zero() {
                terms.push((unknown.clone(), total));
            }
        }
        terms.extend(own);
        let offset = if other.offset.is_zero() { self.offset } else { self.offset + scaled(&other.offset) };
        Self { terms, offset }
    }

    fn position(&self, unknown: &V) -> Option<usize> {
        self.terms.binary_search_by(|term| term.0.cmp(unknown)).ok()
    }
}

impl<V: Unknown> Sum<V> {
    /// Whether its unknowns, factors and offset are all integers.
    pub fn is_integer(&self) -> bool {
        self.offset.is_int() && self.terms.iter().all(|(unknown, factor)| unknown.is_integer() && factor.is_int())
    }
}
