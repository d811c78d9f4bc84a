//! Compiles "this weighted sum of counters lies in this range" into a test on a block of states.

use std::collections::BTreeMap;

use super::field::{Field, Storage};
use super::layout::Layout;
use crate::budget::checkpoint;
use crate::net::CounterId;
use crate::search::Block;
use crate::simd::{Column, Interval, Simd};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    Constant(bool),
    Word(usize, Interval),
    Sum(Vec<Term>, Interval),
    /// A sum that may not fit in a word, with its least and greatest allowed values.
    Huge(Vec<Term>, i128, i128),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Term {
    pub field: Field,
    /// Counts 1 when the field holds this; otherwise the field's value counts.
    pub code: Option<u64>,
    pub factor: i128,
}

impl Term {
    #[inline(always)]
    fn count(&self, word: u64) -> u64 {
        let value = word >> self.field.shift & self.field.largest();
        self.code.map_or(value, |code| u64::from(value == code))
    }

    fn extreme(&self) -> i128 {
        self.factor.saturating_mul(self.code.map_or(self.field.largest(), |_| 1).into())
    }
}

/// A weighted sum of counters, in terms of fields.
pub struct Sum {
    pub constant: i128,
    pub terms: Vec<Term>,
}

impl Sum {
    pub fn of(layout: &Layout, counter: CounterId) -> Self {
        let single = |field, code| Self { constant: 0, terms: vec![Term { field, code, factor: 1 }] };
        match layout.storage[counter] {
            Storage::Plain(field) => single(field, None),
            Storage::Coded(field, code) => single(field, Some(code)),
            _ => Self::new(layout, &[(counter, 1)]),
        }
    }

    pub fn new(layout: &Layout, weights: &[(CounterId, i64)]) -> Self {
        checkpoint();
        let mut constant = 0i128;
        let mut factors = BTreeMap::<(Field, Option<u64>), i128>::new();
        let mut pending: Vec<(CounterId, i128)> =
            weights.iter().map(|&(counter, weight)| (counter, weight.into())).collect();
        while let Some((counter, factor)) = pending.pop() {
            match &layout.storage[counter] {
                Storage::Plain(field) => *factors.entry((*field, None)).or_default() += factor,
                Storage::Coded(field, code) => *factors.entry((*field, Some(*code))).or_default() += factor,
                Storage::Presence(field) => {
                    constant += factor;
                    *factors.entry((*field, Some(0))).or_default() -= factor;
                }
                Storage::Derived(formula) => {
                    constant += factor * i128::from(formula.constant);
                    pending.extend(formula.terms.iter().map(|&(term, weight)| (term, factor * i128::from(weight))));
                }
            }
        }
        let all: Vec<Term> = factors
            .into_iter()
            .filter(|entry| entry.1 != 0)
            .map(|((field, code), factor)| Term { field, code, factor })
            .collect();
        let mut terms = Vec::new();
        for run in all.chunk_by(|a, b| a.field == b.field) {
            // All the members of a group add up to "the field is not zero".
            let field = run[0].field;
            if run.len() > 1
                && run[0].code != Some(0)
                && run.len() == layout.group_size(field)
                && run.iter().all(|term| term.factor == run[0].factor)
            {
                constant += run[0].factor;
                terms.push(Term { field, code: Some(0), factor: -run[0].factor });
            } else {
                terms.extend_from_slice(run);
            }
        }
        Self { constant, terms }
    }

    pub fn value(&self, block: &Block, lane: usize) -> i128 {
        self.constant.saturating_add(exact(&self.terms, block, lane))
    }

    /// Of its terms, going by the widths of their fields.
    fn extremes(&self) -> [i128; 2] {
        [i128::min, i128::max]
            .map(|side| self.terms.iter().map(|term| side(term.extreme(), 0)).fold(0, i128::saturating_add))
    }

    pub fn highest(&self) -> i128 {
        self.constant.saturating_add(self.extremes()[1])
    }

    pub fn within(&self, least: i128, most: i128) -> Test {
        let [lowest, highest] = self.extremes();
        let (least, most) =
            (least.saturating_sub(self.constant).max(lowest), most.saturating_sub(self.constant).min(highest));
        match &self.terms[..] {
            _ if least > most => Test::Constant(false),
            _ if (least, most) == (lowest, highest) => Test::Constant(true),
            [term] => single(term, least, most),
            _ if highest.saturating_sub(lowest) > u64::MAX.into() => Test::Huge(self.terms.clone(), least, most),
            _ => Test::Sum(
                self.terms.clone(),
                Interval { mask: u64::MAX, low: least as u64, span: (most - least) as u64 },
            ),
        }
    }
}

fn single(term: &Term, least: i128, most: i128) -> Test {
    let (least, most, factor) =
        if term.factor > 0 { (least, most, term.factor) } else { (-most, -least, -term.factor) };
    let (least, most) = ((least as u128).div_ceil(factor as u128) as u64, (most / factor) as u64);
    let Field { word, shift, .. } = term.field;
    let (low, span) = match term.code {
        _ if least > most => return Test::Constant(false),
        None => (least << shift, (most - least) << shift),
        Some(code) if least == 1 => (code << shift, 0),
        Some(code) => ((code << shift).wrapping_add(1), u64::MAX - 1),
    };
    Test::Word(word, Interval { mask: term.field.mask(), low, span })
}

fn exact(terms: &[Term], block: &Block, lane: usize) -> i128 {
    let products =
        terms.iter().map(|term| term.factor.saturating_mul(term.count(block.columns[term.field.word].0[lane]).into()));
    products.fold(0, i128::saturating_add)
}

impl Test {
    /// The lanes that pass, and perhaps some past the block's end.
    #[inline(always)]
    pub fn select(&self, simd: impl Simd, block: &Block) -> u64 {
        match self {
            _ if block.len == 1 => self.passes_first(block).into(),
            Self::Word(word, interval) => simd.select(&block.columns[*word], interval),
            Self::Sum(terms, interval) if block.len > 2 => {
                let mut sums = Column([0; _]);
                for term in terms {
                    let lanes = sums.0.iter_mut().zip(&block.columns[term.field.word].0);
                    let (factor, mask, shift) = (term.factor as u64, term.field.mask(), term.field.shift);
                    match (term.code, term.factor) {
                        (Some(code), _) => lanes.for_each(|(sum, word)| {
                            *sum = sum.wrapping_add(if word & mask == code << shift { factor } else { 0 })
                        }),
                        (None, 1) => lanes.for_each(|(sum, word)| *sum = sum.wrapping_add((word & mask) >> shift)),
                        (None, -1) => lanes.for_each(|(sum, word)| *sum = sum.wrapping_sub((word & mask) >> shift)),
                        (None, _) => lanes.for_each(|(sum, word)| {
                            *sum = sum.wrapping_add(((word & mask) >> shift).wrapping_mul(factor))
                        }),
                    }
                }
                simd.select(&sums, interval)
            }
            _ => self.select_lane_by_lane(block),
        }
    }

    #[inline(always)]
    pub fn passes_first(&self, block: &Block) -> bool {
        match self {
            Self::Word(word, interval) => interval.contains(block.columns[*word].0[0]),
            _ => self.select_lane_by_lane(block) & 1 == 1,
        }
    }

    #[inline(never)]
    fn select_lane_by_lane(&self, block: &Block) -> u64 {
        let passes = |lane: usize| match self {
            Self::Constant(truth) => *truth,
            Self::Word(word, interval) => interval.contains(block.columns[*word].0[lane]),
            Self::Sum(terms, interval) => {
                let products = terms
                    .iter()
                    .map(|term| term.count(block.columns[term.field.word].0[lane]).wrapping_mul(term.factor as u64));
                interval.contains(products.fold(0, u64::wrapping_add))
            }
            Self::Huge(terms, least, most) => (*least..=*most).contains(&exact(terms, block, lane)),
        };
        (0..block.len).fold(0, |mask, lane| mask | u64::from(passes(lane)) << lane)
    }
}

impl Layout {
    pub fn test(&self, counter: CounterId, least: i128, most: i128) -> Test {
        Sum::of(self, counter).within(least, most)
    }
}
