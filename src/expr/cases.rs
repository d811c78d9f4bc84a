//! Chooses the values that stand for an unknown one: one for each way in which the comparisons
//! that it reaches can come out.

use std::collections::{BTreeMap, BTreeSet};

use xpath_eval::{Expr, Node, Value as XPath};

use super::constants::Constants;
use super::flow::{Field, Flow, Holder, Path, Site, Use};
use super::outcome::{MOST_CHOICES, combinations};
use super::syntax::Uses;
use super::tree::parse_number;
use super::value::{Child, Content, Value};
use crate::model::{Model, TokenType};
use crate::source::Span;

const LONGEST_PATH: usize = 32;
const MOST_COPIES: usize = 100_000;

pub struct Cases {
    pub values: Vec<Value>,
    /// What must be true of the real value for the cases to be exact: a path such as `/amount`,
    /// and what is assumed of it.
    pub assumptions: Vec<(String, &'static str)>,
}

/// The constants that one part of a value is compared with.
#[derive(Default)]
struct Comparisons {
    /// As they are written, since two tokens are compared as text.
    numbers: BTreeSet<String>,
    strings: BTreeSet<String>,
    /// The type of each place on which it is compared.
    types: Vec<TokenType>,
}

pub struct CaseFinder<'a> {
    pub model: &'a Model,
    pub flow: &'a Flow<'a>,
    pub seen: &'a [bool],
    pub constants: Constants,
}

impl CaseFinder<'_> {
    /// The cases for an unknown value in `origin`, or an expression that rules cases out.
    pub fn cases(&self, origin: Holder) -> Result<Cases, Span> {
        let (parts, last_use) = self.follow(origin)?;
        let Some(last_use) = last_use.filter(|_| !parts.is_empty()) else {
            return Ok(Cases { values: vec![Value::text("?")], assumptions: Vec::new() });
        };
        let paths: Vec<&Path> = parts.keys().collect();
        if !are_independent(&paths) {
            return Err(last_use);
        }
        let mut lists = Vec::new();
        let mut assumptions = Vec::new();
        for (path, comparisons) in &parts {
            let declared = self.declared_type(path.is_empty().then_some(origin), comparisons);
            let (texts, assumption) = comparisons.representatives(declared).ok_or_else(|| last_use.clone())?;
            lists.push(texts);
            assumptions.extend((!path.is_empty()).then(|| (show(path), "selects one node")));
            assumptions.extend(assumption.map(|assumption| (show(path), assumption)));
        }
        let choices = combinations(&lists, MOST_CHOICES).ok_or(last_use)?;
        Ok(Cases { values: choices.iter().map(|texts| assemble(&paths, texts)).collect(), assumptions })
    }

    /// Follows the value through all its copies, and gathers what each part is compared with.
    fn follow(&self, origin: Holder) -> Result<(BTreeMap<Path, Comparisons>, Option<Span>), Span> {
        let mut parts = BTreeMap::<Path, Comparisons>::new();
        let mut last_use = None;
        let mut visited = BTreeSet::new();
        let mut pending = vec![(origin, Path::new())];
        while let Some((holder, prefix)) = pending.pop() {
            if !self.seen[holder] || !visited.insert((holder, prefix.clone())) {
                continue;
            }
            pending.extend(self.flow.written_to[holder].iter().map(|&place| (place, prefix.clone())));
            let sites = self.flow.readers[holder].iter().map(|&site| &self.flow.sites[site]);
            for site in sites.filter(|site| site.target.is_none_or(|target| self.seen[target])) {
                let span = &site.expression.span;
                let names = site.variables.iter().filter(|variable| variable.1 == holder);
                for usage in names.flat_map(|(name, _)| site.uses_of(name)) {
                    match usage {
                        _ if prefix.len() > LONGEST_PATH || visited.len() > MOST_COPIES => return Err(span.clone()),
                        Use::Computed => return Err(span.clone()),
                        Use::Copied(path) => {
                            pending.extend(site.target.map(|target| (target, [&prefix[..], &path].concat())))
                        }
                        Use::Compared { path, with, ordered } => {
                            let comparisons = parts.entry([&prefix[..], &path].concat()).or_default();
                            comparisons
                                .types
                                .push(self.type_of(holder).filter(|_| path.is_empty()).unwrap_or_default());
                            self.compare(site, with, ordered, !path.is_empty(), comparisons)
                                .ok_or_else(|| span.clone())?;
                            last_use = Some(span.clone());
                        }
                    }
                }
            }
        }
        Ok((parts, last_use))
    }

    /// Adds the values of `with`, or fails if it is not constant.
    fn compare(&self, site: &Site, with: &Expr, ordered: bool, is_part: bool, into: &mut Comparisons) -> Option<()> {
        let uses = Uses::of(with);
        let variables: Vec<_> = site.variables.iter().copied().filter(|(name, _)| uses.includes(name)).collect();
        // Each constant is its text, and whether it is compared as a number where it looks like one.
        let found = self.constants.map_scopes(&variables, |scope| {
            let constants = site.expression.evaluate(with, scope, |result| match result {
                // Against a boolean, a path only tests whether it selects anything.
                XPath::Boolean(_) => (!is_part).then(Vec::new),
                XPath::Number(number) if !number.is_finite() => number.is_nan().then(Vec::new),
                XPath::Number(_) => Some(vec![(result.to_xpath_string(), true)]),
                XPath::String(text) => Some(vec![(text, ordered)]),
                XPath::NodeSet(nodes) => Some(nodes.into_iter().map(|node| (node.string_value(), true)).collect()),
            });
            constants.ok().flatten()
        })?;
        for (text, as_number) in found.into_iter().flatten() {
            if let Some(number) = parse_number(&text).filter(|_| as_number) {
                // Two tokens are equal as text, so `100` is neither below, above nor equal to `100.0`.
                into.numbers.extend((!ordered).then(|| (number + 0.0).to_string()));
                into.numbers.insert(text);
            } else if !ordered && !Value::text(&text).is_fault() {
                into.strings.insert(text);
            }
        }
        Some(())
    }

    fn type_of(&self, holder: Holder) -> Option<TokenType> {
        self.model.places.get(holder).map(|place| place.token_type)
    }

    /// The type of the place where the whole value appears, or else of all places where it is compared.
    fn declared_type(&self, origin: Option<Holder>, comparisons: &Comparisons) -> TokenType {
        let first_places = origin
            .into_iter()
            .flat_map(|origin| std::iter::once(origin).chain(self.flow.written_to[origin].iter().copied()));
        let on_arrival = first_places.filter_map(|holder| self.type_of(holder)).find(|&found| found != TokenType::Any);
        let on_use = comparisons.types.iter().copied().reduce(|a, b| if a == b { a } else { TokenType::Any });
        on_arrival.or(on_use).unwrap_or_default()
    }
}

impl Comparisons {
    fn representatives(&self, declared: TokenType) -> Option<(Vec<String>, Option<&'static str>)> {
        let is_boolean = !self.strings.is_empty() && self.strings.iter().all(|text| text == "true" || text == "false");
        let mut texts = self.numeric_representatives(declared)?;
        let mut assumption = None;
        if is_boolean || (declared == TokenType::Boolean && !self.strings.is_empty()) {
            assumption = Some(if texts.is_empty() { "is true or false" } else { "is a number, true or false" });
            texts.extend(["true".into(), "false".into()]);
        } else if !self.strings.is_empty() || texts.is_empty() {
            let mut other = String::from("other");
            while self.strings.contains(&other) {
                other.push('!');
            }
            texts.extend(self.strings.iter().filter(|text| !self.numbers.contains(*text)).cloned());
            texts.push(other);
        } else {
            assumption =
                Some(if matches!(declared, TokenType::Integer { .. }) { "is an integer" } else { "is a number" });
        }
        Some((texts, assumption))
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
        Some(points.into_iter().map(|(_, text)| text).collect())
    }
}

/// An element's text includes that of its children, so the two cannot be chosen freely.
fn are_independent(paths: &[&Path]) -> bool {
    let is_attribute = |field: &Field| matches!(field, Field::Attribute(_));
    let well_formed = |path: &Path| !path.iter().rev().skip(1).any(is_attribute);
    let overlap = |outer: &Path, inner: &Path| {
        inner.len() > outer.len() && inner.starts_with(outer) && !inner.last().is_some_and(is_attribute)
    };
    paths.iter().all(|outer| well_formed(outer) && !paths.iter().any(|inner| overlap(outer, inner)))
}

fn assemble(paths: &[&Path], texts: &[String]) -> Value {
    fn put(content: &mut Content, path: &[Field], text: &str) {
        match path.split_first() {
            None => content.push_text(text),
            Some((Field::Attribute(name), _)) => content.attributes.push((name.clone(), text.into())),
            Some((Field::Element(name), rest)) => {
                // Paths are sorted, so those through one element are neighbours.
                if !matches!(content.children.last(), Some(Child::Element(last, _)) if last == name) {
                    content.children.push(Child::Element(name.clone(), Content::default()));
                }
                if let Some(Child::Element(_, inner)) = content.children.last_mut() {
                    put(inner, rest, text);
                }
            }
        }
    }
    let mut content = Content::default();
    paths.iter().zip(texts).for_each(|(path, text)| put(&mut content, path, text));
    content.into()
}

fn show(path: &Path) -> String {
    let step = |field: &Field| match field {
        Field::Element(name) => format!("/{}", name.local),
        Field::Attribute(name) => format!("/@{}", name.local),
    };
    path.iter().map(step).collect()
}
