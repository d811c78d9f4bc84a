//! The constants that one part of a value is compared with, and the classes into which they divide its values.

use std::collections::BTreeSet;

use crate::model::TokenType;
use crate::xpath::{Relation, Value, parse_number};

/// The other side of a comparison, as text.
pub enum Constant {
    Number(String),
    String(String),
    /// Part of a token: ordered as a number, but equal as text.
    Node(String),
}

#[derive(Default)]
pub struct Comparisons {
    /// As they are written, since two tokens are compared as text.
    numbers: BTreeSet<String>,
    strings: BTreeSet<String>,
    /// The numbers that it must equal as text, because they are in tokens.
    spellings: BTreeSet<String>,
    /// The comparisons by numeric value.
    bounds: Vec<(Relation, f64)>,
    /// The type of each place on which it is compared.
    pub types: Vec<TokenType>,
}

/// Each comparison comes out the same for all texts of one class.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Class {
    /// How many `Below` and how many `AtMost` bounds it has passed, if it is a number and is ordered.
    rank: Option<[usize; 2]>,
    equal_number: Option<usize>,
    equal_text: Option<String>,
}

impl Comparisons {
    pub fn add(&mut self, relation: Relation, constant: Constant) {
        let (Constant::Number(text) | Constant::String(text) | Constant::Node(text)) = &constant;
        // Adding zero turns -0 into 0.
        let number = parse_number(text).map(|number| number + 0.0);
        match (relation, &constant, number) {
            (Relation::Equal, Constant::String(_), _) | (Relation::Equal, _, None) => {
                if !Value::text(text).is_fault() {
                    self.strings.insert(text.clone());
                }
            }
            (Relation::Equal, Constant::Node(_), Some(number)) => {
                // Two tokens are equal as text, so `100` is neither below, above nor equal to `100.0`.
                self.numbers.extend([number.to_string(), text.clone()]);
                self.spellings.insert(text.clone());
            }
            (_, _, Some(number)) => {
                self.numbers.insert(text.clone());
                self.bounds.push((relation, number));
            }
            (_, _, None) => {}
        }
    }

    pub fn classifier(&self) -> impl Fn(&str) -> Class {
        let [below, at_most, equal] = [Relation::Below, Relation::AtMost, Relation::Equal].map(|relation| {
            let mut bounds: Vec<f64> =
                self.bounds.iter().filter(|bound| bound.0 == relation).map(|bound| bound.1).collect();
            bounds.sort_by(f64::total_cmp);
            bounds.dedup();
            bounds
        });
        move |text| {
            let number = parse_number(text).map(|number| number + 0.0);
            let rank = |number: f64| {
                [below.partition_point(|&bound| bound <= number), at_most.partition_point(|&bound| bound < number)]
            };
            Class {
                rank: number.filter(|_| !below.is_empty() || !at_most.is_empty()).map(rank),
                equal_number: number.and_then(|number| equal.binary_search_by(|bound| bound.total_cmp(&number)).ok()),
                equal_text: self.strings.get(text).or(self.spellings.get(text)).cloned(),
            }
        }
    }

    fn is_boolean(&self, declared: TokenType) -> bool {
        let is_truth = |text: &String| text == "true" || text == "false";
        !self.strings.is_empty() && (declared == TokenType::Boolean || self.strings.iter().all(is_truth))
    }

    /// A text from each class that the [`assumption`](Self::assumption) allows.
    pub fn representatives(&self, declared: TokenType) -> Option<Vec<String>> {
        let mut texts = self.numeric_representatives(declared)?;
        if self.is_boolean(declared) {
            texts.extend(["true".into(), "false".into()]);
        } else if !self.strings.is_empty() || texts.is_empty() {
            let mut other = String::from("other");
            while self.strings.contains(&other) {
                other.push('!');
            }
            let numbers: BTreeSet<String> = texts.iter().cloned().collect();
            texts.extend(self.strings.difference(&numbers).cloned());
            texts.push(other);
        }
        Some(texts)
    }

    /// What must be true of the real value for one of the representatives to stand for it.
    pub fn assumption(&self, declared: TokenType) -> Option<String> {
        if self.numbers.is_empty() {
            return self.is_boolean(declared).then(|| "is true or false".into());
        }
        let mut number = match declared {
            TokenType::Integer { least: Some(least) } => format!("an integer of at least {least}"),
            TokenType::Integer { least: None } => "an integer".into(),
            _ => "a number".into(),
        };
        if !self.spellings.is_empty() {
            number += " in its plain spelling";
        }
        if self.is_boolean(declared) {
            Some(format!("is {number}, true or false"))
        } else if self.strings.is_empty() {
            Some(format!("is {number}"))
        } else {
            (number != "a number").then(|| format!("is {number} if it is numeric"))
        }
    }

    /// Each constant, and a number in each gap. Fails where numbers are too large to have neighbours.
    fn numeric_representatives(&self, declared: TokenType) -> Option<Vec<String>> {
        const EXACT_INTEGERS: f64 = (1u64 << 52) as f64;
        if self.numbers.is_empty() {
            return Some(Vec::new());
        }
        // A string that looks like a number splits its gap too, or the gap's number might be that string.
        let spelt = self.numbers.union(&self.strings).filter_map(|text| Some((parse_number(text)?, text.clone())));
        let mut points: Vec<(f64, String)> = spelt.collect();
        if let TokenType::Integer { least: Some(least) } = declared {
            points.push((least as f64, least.to_string()));
        }
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (lowest, highest) = (points[0].0, points[points.len() - 1].0);
        if !lowest.is_finite() || !highest.is_finite() {
            return None;
        }
        let step = |from: f64| if from.abs() < EXACT_INTEGERS { 1.0 } else { from.abs() / 1024.0 };
        let between = |low: f64, high: f64| {
            let candidates = [low.floor() + step(low), low.midpoint(high)];
            candidates.into_iter().find(|&number| low < number && number < high)
        };
        let inner = points.windows(2).filter_map(|pair| between(pair[0].0, pair[1].0));
        let gaps: Vec<f64> = inner.chain([lowest.ceil() - step(lowest), highest.floor() + step(highest)]).collect();
        if gaps.iter().any(|gap| !gap.is_finite()) {
            return None;
        }
        points.extend(gaps.into_iter().map(|gap| (gap, (gap + 0.0).to_string())));
        if let TokenType::Integer { least } = declared {
            points.retain(|&(number, _)| number.fract() == 0.0 && least.is_none_or(|least| number >= least as f64));
        }
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        points.dedup();
        self.add_other_spellings(&mut points, declared);
        Some(points.into_iter().map(|(_, text)| text).collect())
    }

    /// `5.0` equals `5` but not `'5'`, so a number needs a spelling that is none of the strings.
    fn add_other_spellings(&self, points: &mut Vec<(f64, String)>, declared: TokenType) {
        let mut added = Vec::new();
        for same in points.chunk_by(|a, b| a.0 == b.0) {
            if !same.iter().all(|(_, text)| self.strings.contains(text)) {
                continue;
            }
            let number = same[0].0 + 0.0;
            let mut text = number.to_string();
            while self.strings.contains(&text) || self.spellings.contains(&text) {
                match declared {
                    TokenType::Integer { .. } => text.insert(usize::from(number < 0.0), '0'),
                    _ if text.contains('.') => text.push('0'),
                    _ => text.push_str(".0"),
                }
            }
            added.push((number, text));
        }
        points.extend(added);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use fastrand::Rng;

    use super::*;
    use crate::source::Span;
    use crate::xpath::Expression;

    #[test]
    fn classes_and_representatives_agree_with_evaluating_the_comparisons() {
        let texts = ["-1", "0", "-0", "0.5", "1", "1.0", "01", "1.00", " 1", "1.5", "2", "2.0", "7", "a", "other", ""];
        let operators = [("=", Relation::Equal), ("<", Relation::Below), ("<=", Relation::AtMost)];
        for seed in 0..300 {
            let mut random = Rng::with_seed(seed);
            let mut comparisons = Comparisons::default();
            let mut conditions = Vec::new();
            for _ in 0..random.usize(1..5) {
                let ((operator, relation), text) = (random.choice(operators).unwrap(), random.choice(texts).unwrap());
                let (written, constant) = match text.parse::<f64>() {
                    Ok(number) if random.bool() => (text.into(), Constant::Number((number + 0.0).to_string())),
                    // Against such a string, an order is false for every value.
                    _ => (format!("'{text}'"), Constant::String(text.into())),
                };
                comparisons.add(relation, constant);
                let condition = format!("$x {operator} {written}");
                conditions.push(Expression::parse(&condition, &Span::detached("test", ""), &Arc::default()).unwrap());
            }
            let truths = |text: &str| -> Vec<_> {
                conditions.iter().map(|condition| condition.holds(&[("x", &Value::text(text))]).ok()).collect()
            };
            let tried = comparisons.representatives(TokenType::Any).unwrap();
            let classify = comparisons.classifier();
            for text in texts {
                if comparisons.assumption(TokenType::Any).is_some() && parse_number(text).is_none() {
                    continue;
                }
                let like = tried.iter().find(|case| classify(case) == classify(text));
                assert_eq!(like.map(|case| truths(case)), Some(truths(text)), "seed {seed}: {text:?} in {tried:?}");
            }
        }
    }
}
