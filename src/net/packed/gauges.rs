//! Reads small counters as one byte a state, so that a test takes two vectors for a block and not sixteen.

use hashbrown::HashMap;

use super::field::Field;
use super::layout::Layout;
use super::linear::Sum;
use crate::net::{ByCounter, CounterId};
use crate::search::Block;
use crate::simd::{ByteRange, Bytes, LANES, Simd};

/// Where a number from 0 to 255 can be read.
#[derive(Clone, Copy)]
pub struct Gauge {
    row: u32,
    /// The number is 1 if the row holds this, and 0 otherwise.
    code: Option<u8>,
}

#[derive(Clone, Copy)]
pub struct ByteTest {
    row: u32,
    range: ByteRange,
}

/// Computed modulo 256, which is exact for a sum that is known to fit.
enum Row {
    /// Its lowest byte.
    Field(Field),
    /// A constant, and earlier rows with their factors.
    Sum(u8, Vec<(Gauge, u8)>),
}

#[derive(Default)]
pub struct Gauges {
    rows: Vec<Row>,
    of_field: HashMap<Field, u32>,
    pub of_counter: ByCounter<Option<Gauge>>,
}

/// The rows of one block.
#[derive(Default)]
pub struct Readings {
    planes: Vec<[Bytes; 8]>,
    rows: Vec<Bytes>,
}

impl Gauge {
    /// `None` if it never passes.
    pub fn within(self, least: i128, most: i128) -> Option<ByteTest> {
        let (least, most) = (least.max(0), most.min(if self.code.is_some() { 1 } else { 255 }));
        let (low, span) = match self.code {
            _ if least > most => return None,
            None => (least as u8, (most - least) as u8),
            Some(_) if least < most => (0, u8::MAX),
            Some(code) if least == 1 => (code, 0),
            Some(code) => (code.wrapping_add(1), u8::MAX - 1),
        };
        Some(ByteTest { row: self.row, range: ByteRange { mask: u8::MAX, low, span } })
    }
}

impl Gauges {
    pub fn new(layout: &Layout) -> Self {
        let mut gauges = Self::default();
        let of_counter = |counter: CounterId| {
            (layout.largest[counter] <= u8::MAX.into()).then(|| gauges.add(&Sum::of(layout, counter)))?
        };
        gauges.of_counter = layout.storage.indices().map(of_counter).collect();
        gauges
    }

    /// The sum must lie between 0 and 255 in every state.
    pub fn add(&mut self, sum: &Sum) -> Option<Gauge> {
        let mut terms = Vec::new();
        for term in &sum.terms {
            if term.code.is_some() && term.field.bits > u8::BITS {
                return None;
            }
            let row = *self.of_field.entry(term.field).or_insert_with(|| {
                self.rows.push(Row::Field(term.field));
                self.rows.len() as u32 - 1
            });
            let gauge = Gauge { row, code: term.code.map(|code| code as u8) };
            if (sum.constant, sum.terms.len(), term.factor) == (0, 1, 1) {
                return Some(gauge);
            }
            terms.push((gauge, term.factor as u8));
        }
        self.rows.push(Row::Sum(sum.constant as u8, terms));
        Some(Gauge { row: self.rows.len() as u32 - 1, code: None })
    }
}

impl Readings {
    #[inline(always)]
    pub fn take(&mut self, simd: impl Simd, gauges: &Gauges, block: &Block) {
        self.planes.resize(block.columns.len(), [Bytes::ZERO; 8]);
        self.rows.resize(gauges.rows.len(), Bytes::ZERO);
        for (planes, column) in self.planes.iter_mut().zip(&block.columns) {
            simd.split(column, planes);
        }
        for (index, row) in gauges.rows.iter().enumerate() {
            self.rows[index] = match row {
                Row::Field(Field { word, shift, bits }) => {
                    let (planes, byte) = (&self.planes[*word], *shift as usize / 8);
                    let mask = u8::MAX >> u8::BITS.saturating_sub(*bits);
                    simd.extract(&planes[byte % 8], &planes[(byte + 1) % 8], shift % 8, mask)
                }
                Row::Sum(constant, terms) => self.sum(*constant, terms),
            };
        }
    }

    #[inline(always)]
    fn sum(&self, constant: u8, terms: &[(Gauge, u8)]) -> Bytes {
        let mut sums = Bytes([constant; _]);
        for &(Gauge { row, code }, factor) in terms {
            let lanes = sums.0.iter_mut().zip(&self.rows[row as usize].0);
            match (code, factor) {
                (Some(code), _) => {
                    lanes.for_each(|(sum, &byte)| *sum = sum.wrapping_add(if byte == code { factor } else { 0 }))
                }
                (None, u8::MAX) => lanes.for_each(|(sum, &byte)| *sum = sum.wrapping_sub(byte)),
                (None, _) => lanes.for_each(|(sum, &byte)| *sum = sum.wrapping_add(byte.wrapping_mul(factor))),
            }
        }
        sums
    }

    /// The lanes that agree with this one on some bytes, each given by its number and a mask.
    #[inline(always)]
    pub fn like(&self, simd: impl Simd, lane: usize, bytes: &[(usize, u8)]) -> u64 {
        let mut alike = u64::MAX;
        for &(byte, mask) in bytes {
            let plane = &self.planes[byte / 8][byte % 8];
            alike &= simd.select_bytes(plane, ByteRange { mask, low: plane.0[lane % LANES] & mask, span: 0 });
        }
        alike
    }

    /// The lanes that pass, and perhaps some past the block's end.
    #[inline(always)]
    pub fn select(&self, simd: impl Simd, test: ByteTest) -> u64 {
        simd.select_bytes(&self.rows[test.row as usize], test.range)
    }
}
