//! Follows the given values that are no plain numbers to the places where they can arrive.

use std::collections::VecDeque;

use crate::dataflow::{Flow, Holder, Site};
use crate::model::{Item, Model};
use crate::xpath::{Child, Content, Type, Value, parse_number};

/// For each holder, and each kind of value. One example is enough for a warning.
const MAX_EXAMPLES: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    File,
    Exponent,
    Other,
}

pub struct OddValues {
    examples: Vec<Vec<(Kind, Value)>>,
    /// It can also hold a value that is not among its examples.
    has_others: Vec<bool>,
    /// A holder's new example, or `None` if it has turned out to have other values.
    news: VecDeque<(Holder, Option<(Kind, Value)>)>,
}

pub fn is_file(value: &Value) -> bool {
    matches!(value, Value::Text(text) if text.trim_start().starts_with("file://"))
}

/// The number in a text such as `1.5E3`, which XPath 1.0 does not read.
pub fn exponent_number(text: &str) -> Option<f64> {
    let (digits, _) = text.split_once(['e', 'E'])?;
    parse_number(digits).and(text.trim().parse().ok())
}

fn has_exponent(content: &Content) -> bool {
    content.attributes.iter().any(|(_, text)| exponent_number(text).is_some())
        || content.children.iter().any(|child| match child {
            Child::Text(text) => exponent_number(text).is_some(),
            Child::Element(_, inner) => has_exponent(inner),
        })
}

impl OddValues {
    pub fn of(model: &Model, flow: &Flow, seen: &[bool]) -> Self {
        let mut odd =
            Self { examples: vec![Vec::new(); seen.len()], has_others: vec![false; seen.len()], news: VecDeque::new() };
        odd.add_given(model, flow, seen);
        for site in flow.sites.iter().filter(|site| site.variables.len() != 1) {
            match site.target.filter(|&target| seen[target]) {
                Some(target) if site.variables.is_empty() => odd.add(target, site.expression.value(&[]).ok()),
                Some(target) => odd.add(target, None),
                None => {}
            }
        }
        while let Some((holder, example)) = odd.news.pop_front() {
            for &place in flow.written_to[holder].iter().filter(|&&place| seen[place]) {
                odd.add_example(place, example.clone());
            }
            for site in flow.readers[holder].iter().map(|&site| &flow.sites[site]) {
                let (Some(target), &[(name, _)]) = (site.target.filter(|&target| seen[target]), &site.variables[..])
                else {
                    continue;
                };
                match &example {
                    Some((_, value)) if !is_copy(site) => {
                        let passes_text = matches!(site.expression.term().result_type(), Type::NodeSet | Type::String);
                        let made = if passes_text { site.expression.value(&[(name, value)]).ok() } else { None };
                        odd.add(target, made);
                    }
                    _ => odd.add_example(target, example.clone()),
                }
            }
        }
        odd
    }

    pub fn examples(&self, holder: Holder) -> impl Iterator<Item = &Value> {
        self.examples[holder].iter().map(|(_, value)| value)
    }

    pub fn has_others(&self, holder: Holder) -> bool {
        self.has_others[holder]
    }

    fn add_given(&mut self, model: &Model, flow: &Flow, seen: &[bool]) {
        for (id, place) in model.places.iter().enumerate().filter(|&(id, _)| seen[id]) {
            let tokens = place.tokens.runs().map(|(value, _)| value);
            let tokens = tokens.filter(|&value| *value != Value::Unknown || place.choices.is_empty());
            for value in tokens.chain(&place.choices).chain(&place.values) {
                self.add(id, Some(value.clone()));
            }
        }
        for (id, transition) in model.transitions.iter_enumerated() {
            for (index, result) in transition.results.iter().enumerate() {
                let holder = flow.result(id, index);
                if result.stated.is_none() {
                    self.add(holder, None);
                }
                for item in result.stated.iter().flatten() {
                    match item {
                        Item::Range(_) => self.add(holder, None),
                        Item::Payload(value) => self.add(holder, Some(value.clone())),
                        // It is one of the flow's sites.
                        Item::Expression(_) => {}
                    }
                }
            }
        }
    }

    /// `None` stands for values that are not worked out.
    fn add(&mut self, holder: Holder, value: Option<Value>) {
        const MAX_BYTES: usize = 1 << 20;
        let kind = match &value {
            None | Some(Value::Unknown) => None,
            Some(value) if value.as_number().is_some() || value.size() > MAX_BYTES => None,
            Some(value) if is_file(value) => Some(Kind::File),
            Some(Value::Text(text)) if exponent_number(text).is_some() => Some(Kind::Exponent),
            Some(Value::Xml(content)) if has_exponent(content) => Some(Kind::Exponent),
            Some(_) => Some(Kind::Other),
        };
        self.add_example(holder, kind.zip(value));
    }

    fn add_example(&mut self, holder: Holder, example: Option<(Kind, Value)>) {
        let known = &mut self.examples[holder];
        match example {
            Some(example) if known.contains(&example) => {}
            Some(example) if known.iter().filter(|(kind, _)| *kind == example.0).count() < MAX_EXAMPLES => {
                known.push(example.clone());
                self.news.push_back((holder, Some(example)));
            }
            _ if self.has_others[holder] => {}
            _ => {
                self.has_others[holder] = true;
                self.news.push_back((holder, None));
            }
        }
    }
}

/// Whether a site only passes a whole token on.
pub fn is_copy(site: &Site) -> bool {
    site.target.is_some() && site.expression.term().is_variable()
}
