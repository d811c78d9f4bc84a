//! Parses comparisons between sums of tokens.

use super::formula::Parser;
use crate::diagnostic::Fallible;
use crate::model::{Comparison, Model, PlaceId, Query};

/// Places with their signs, and a constant.
type Sum = (Vec<(PlaceId, i64)>, i128);

impl Parser<'_> {
    pub fn comparison(&mut self) -> Fallible<Query> {
        let from = self.at;
        let (mut terms, left) = self.sum()?;
        let Some(relation) = ["<=", ">=", "==", "!=", "<", ">", "="].into_iter().find(|symbol| self.eat(symbol)) else {
            return self.expected("a comparison, such as `<=` or `=`,").fail();
        };
        let (subtracted, right) = self.sum()?;
        terms.extend(subtracted.into_iter().map(|(place, sign)| (place, -sign)));
        let at_least = |more: i128| Query::sum_at_least(terms.iter().copied(), right - left + more);
        let at_most =
            |less: i128| Query::sum_at_least(terms.iter().map(|&(place, sign)| (place, -sign)), left - right + less);
        let query = match relation {
            "<=" => at_most(0),
            "<" => at_most(1),
            ">=" => at_least(0),
            ">" => at_least(1),
            "!=" => Query::disjunction([at_most(1), at_least(1)]),
            _ => Query::conjunction([at_most(0), at_least(0)]),
        };
        let places = terms.iter().map(|&(place, _)| place).collect();
        let span = self.span(from..self.text[..self.at].trim_end().len());
        self.comparisons.push(Comparison { places, query: query.clone(), span });
        Ok(query)
    }

    pub fn sum(&mut self) -> Fallible<Sum> {
        let (mut terms, mut constant) = (Vec::new(), 0);
        let mut sign = if self.eat("-") { -1 } else { 1 };
        loop {
            if self.eat("tokens") {
                terms.extend(self.argument(Model::places_named)?.into_iter().map(|place| (place, sign)));
            } else if self.eat("(") {
                let (inner, more) = self.nested(Self::sum)?;
                self.expect(")")?;
                terms.extend(inner.into_iter().map(|(place, own)| (place, own * sign)));
                constant += more * i128::from(sign);
            } else {
                constant += i128::from(self.number("`tokens(…)` or a whole number")?) * i128::from(sign);
            }
            sign = if self.eat("+") {
                1
            } else if !self.rest().starts_with("->") && self.eat("-") {
                -1
            } else {
                return Ok((terms, constant));
            };
        }
    }
}
