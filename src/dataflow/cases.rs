//! Equivalence partitioning: an unknown value is replaced by one representative for each way in which the
//! comparisons that it reaches can come out. It applies where the value is only copied and compared with
//! constants, and preserves which steps are possible, under the assumptions that it reports.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use super::choices::{MAX_CHOICES, combinations};
use super::comparisons::{Comparisons, Constant};
use super::constants::Constants;
use super::flow::{Flow, Holder, Path, Site, Use};
use crate::model::{Model, TokenType};
use crate::source::Span;
use crate::xpath::{Content, Field, Scope, Type, Value, XPathTerm, show_path};

pub const MAX_PATH_STEPS: usize = 32;
pub const MAX_COPIES: usize = 100_000;

pub struct Cases {
    pub values: Vec<Value>,
    /// What must be true of the real value for the cases to be exact: a path such as `/amount`,
    /// and what is assumed of it.
    pub assumptions: Vec<(String, String)>,
}

/// Why cases cannot stand for a value, and an expression that makes it so.
pub struct Refusal {
    pub cause: Impediment,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub enum Impediment {
    Computed,
    /// It is compared with something that has too many values, or unknown ones.
    NotConstant,
    /// Both an element and a part of that element are compared.
    Overlap,
    HugeNumber,
    LongPath,
    ManyCopies,
    ManyCases {
        parts: usize,
    },
}

/// What the conditions do with a value and its copies.
#[derive(Default)]
pub(super) struct Usage {
    pub parts: BTreeMap<Path, Comparisons>,
    last_comparison: Option<Span>,
    /// The first use that `parts` does not account for.
    refusal: Option<Refusal>,
}

impl Usage {
    fn refuse(&mut self, cause: Impediment, span: &Span) {
        self.refusal.get_or_insert_with(|| Refusal { cause, span: span.clone() });
    }
}

pub struct CaseFinder<'a> {
    pub model: &'a Model,
    pub flow: &'a Flow<'a>,
    pub seen: &'a [bool],
    /// Few conditions need them, and a counter takes hundreds of evaluations.
    constants: OnceCell<Constants>,
}

impl<'a> CaseFinder<'a> {
    pub fn new(model: &'a Model, flow: &'a Flow<'a>, seen: &'a [bool]) -> Self {
        Self { model, flow, seen, constants: OnceCell::new() }
    }

    pub fn constants(&self) -> &Constants {
        self.constants.get_or_init(|| Constants::of(self.model, self.flow, self.seen))
    }

    fn map_scopes<T>(&self, variables: &[(&str, Holder)], compute: impl Fn(&Scope) -> Option<T>) -> Option<Vec<T>> {
        if variables.is_empty() { Some(vec![compute(&[])?]) } else { self.constants().map_scopes(variables, compute) }
    }
}

/// How far to follow a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Until {
    FirstRefusal,
    End,
}

impl CaseFinder<'_> {
    /// The cases for an unknown value in `origin`.
    pub fn cases(&self, origin: Holder) -> Result<Cases, Refusal> {
        let Usage { parts, last_comparison, refusal } = self.follow(origin, Until::FirstRefusal);
        if let Some(refusal) = refusal {
            return Err(refusal);
        }
        let Some(span) = last_comparison else {
            return Ok(Cases { values: vec![Value::text("?")], assumptions: Vec::new() });
        };
        let refusal = |cause| Refusal { cause, span: span.clone() };
        let paths: Vec<&Path> = parts.keys().collect();
        if !are_independent(&paths) {
            return Err(refusal(Impediment::Overlap));
        }
        let mut lists = Vec::new();
        let mut assumptions = Vec::new();
        for (path, comparisons) in &parts {
            let declared = self.declared_type(path.is_empty().then_some(origin), comparisons);
            lists.push(comparisons.representatives(declared).ok_or_else(|| refusal(Impediment::HugeNumber))?);
            if !path.is_empty() {
                assumptions.push((show_path(path), "selects one node".into()));
            }
            if let Some(assumption) = comparisons.assumption(declared) {
                assumptions.push((show_path(path), assumption));
            }
        }
        let choices =
            combinations(&lists, MAX_CHOICES).ok_or_else(|| refusal(Impediment::ManyCases { parts: paths.len() }))?;
        Ok(Cases { values: choices.iter().map(|texts| assemble(&paths, texts)).collect(), assumptions })
    }

    /// Follows the value through all its copies, and gathers what each part is compared with.
    pub(super) fn follow(&self, origin: Holder, until: Until) -> Usage {
        let mut usage = Usage::default();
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
                for found in names.flat_map(|(name, _)| site.uses_of(name)) {
                    match found {
                        _ if visited.len() > MAX_COPIES => {
                            usage.refuse(Impediment::ManyCopies, span);
                            return usage;
                        }
                        _ if prefix.len() > MAX_PATH_STEPS => usage.refuse(Impediment::LongPath, span),
                        Use::Computed => usage.refuse(Impediment::Computed, span),
                        Use::Copied(path) => {
                            pending.extend(site.target.map(|target| (target, [&prefix[..], &path].concat())))
                        }
                        Use::Compared { path, with, relation } => match self.constants_in(site, with, &path) {
                            Some(constants) => {
                                let comparisons = usage.parts.entry([&prefix[..], &path].concat()).or_default();
                                let declared = self.type_of(holder).filter(|_| path.is_empty());
                                comparisons.types.push(declared.unwrap_or_default());
                                for constant in constants {
                                    comparisons.add(relation, constant);
                                }
                                usage.last_comparison = Some(span.clone());
                            }
                            None => usage.refuse(Impediment::NotConstant, span),
                        },
                    }
                    if until == Until::FirstRefusal && usage.refusal.is_some() {
                        return usage;
                    }
                }
            }
        }
        usage
    }

    /// The values of `with`, which the part at `path` is compared with, if it is constant.
    fn constants_in(&self, site: &Site, with: XPathTerm, path: &Path) -> Option<Vec<Constant>> {
        let uses = with.uses();
        let variables: Vec<_> = site.variables.iter().copied().filter(|(name, _)| uses.includes(name)).collect();
        let found = self.map_scopes(&variables, |scope| {
            let texts = site.expression.texts(with, scope).ok()?.into_iter();
            match with.result_type() {
                // Against a boolean, a path only tests whether it selects anything.
                Type::Boolean => path.is_empty().then(Vec::new),
                Type::Number if texts.as_slice()[0].ends_with("Infinity") => None,
                Type::Number => Some(texts.filter(|text| text != "NaN").map(Constant::Number).collect()),
                Type::String => Some(texts.map(Constant::String).collect()),
                Type::NodeSet => Some(texts.map(Constant::Node).collect()),
            }
        })?;
        Some(found.into_iter().flatten().collect())
    }

    fn type_of(&self, holder: Holder) -> Option<TokenType> {
        // Cases know no dates, so `check` takes symbols for those.
        let known = |declared| if let TokenType::Calendar(_) = declared { TokenType::Any } else { declared };
        self.model.places.get(holder).map(|place| known(place.token_type))
    }

    /// The type of the place where the whole value appears, or else of all places where it is compared.
    pub(super) fn declared_type(&self, origin: Option<Holder>, comparisons: &Comparisons) -> TokenType {
        let first_places = origin
            .into_iter()
            .flat_map(|origin| std::iter::once(origin).chain(self.flow.written_to[origin].iter().copied()));
        let on_arrival = first_places.filter_map(|holder| self.type_of(holder)).find(|&found| found != TokenType::Any);
        let on_use = comparisons.types.iter().copied().reduce(|a, b| if a == b { a } else { TokenType::Any });
        on_arrival.or(on_use).unwrap_or_default()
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
    let mut content = Content::default();
    paths.iter().zip(texts).for_each(|(path, text)| content.put(path, path.len(), text));
    content.into()
}
