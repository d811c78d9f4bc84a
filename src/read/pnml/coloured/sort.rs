//! The finite sets of colours. A colour is its number in its sort, and a tuple's is in mixed radix.

use std::fmt;
use std::rc::Rc;

pub type Colour = u64;

#[derive(Clone, PartialEq, Eq)]
pub enum Sort {
    Dot,
    Bool,
    /// Of counts, which no token has.
    Number,
    Range(i64, i64),
    Enumeration(Rc<Enumeration>),
    /// Of two or more.
    Product(Rc<[Sort]>),
}

#[derive(PartialEq, Eq)]
pub struct Enumeration {
    pub id: String,
    pub names: Vec<String>,
    /// Where its colours are the parts of another sort: that, and the part of each of its colours.
    pub parts: Option<(Sort, Rc<[Colour]>)>,
}

impl Sort {
    /// A product of one sort is that sort, as a tuple of one colour is that colour.
    pub fn product(mut factors: Vec<Self>) -> Self {
        match factors.len() {
            0 => Self::Dot,
            1 => factors.remove(0),
            _ => Self::Product(factors.into()),
        }
    }

    /// `u64::MAX` if there are that many or more.
    pub fn size(&self) -> u64 {
        match self {
            Self::Dot => 1,
            Self::Bool => 2,
            Self::Number => u64::MAX,
            Self::Range(start, end) => end.abs_diff(*start).saturating_add(1),
            Self::Enumeration(enumeration) => enumeration.names.len() as u64,
            Self::Product(factors) => factors.iter().map(Self::size).fold(1, u64::saturating_mul),
        }
    }

    /// How many simple colours one of its colours has.
    pub fn arity(&self) -> usize {
        if let Self::Product(factors) = self { factors.iter().map(Self::arity).sum() } else { 1 }
    }

    pub fn parts(&self) -> Option<&(Self, Rc<[Colour]>)> {
        if let Self::Enumeration(enumeration) = self { enumeration.parts.as_ref() } else { None }
    }

    pub fn is_ordered(&self) -> bool {
        matches!(self, Self::Number | Self::Range(..) | Self::Enumeration(_))
    }

    pub fn name_of(&self, mut colour: Colour) -> String {
        match self {
            Self::Dot => "dot".into(),
            Self::Bool => (colour == 1).to_string(),
            Self::Number => colour.to_string(),
            Self::Range(start, _) => start.wrapping_add_unsigned(colour).to_string(),
            Self::Enumeration(enumeration) => enumeration.names[colour as usize].clone(),
            Self::Product(factors) => {
                let mut names = Vec::new();
                for factor in factors.iter().rev() {
                    names.insert(0, factor.name_of(colour % factor.size()));
                    colour /= factor.size();
                }
                names.join(",")
            }
        }
    }
}

impl fmt::Display for Sort {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dot => write!(out, "dot"),
            Self::Bool => write!(out, "bool"),
            Self::Number => write!(out, "number"),
            Self::Range(start, end) => write!(out, "{start}..{end}"),
            Self::Enumeration(enumeration) => write!(out, "{}", enumeration.id),
            Self::Product(factors) => {
                write!(out, "({})", Vec::from_iter(factors.iter().map(Self::to_string)).join(", "))
            }
        }
    }
}
