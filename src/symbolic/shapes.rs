//! Type inference by unification: what the expressions of a model take each part of a value for.
//!
//! Values that are copied to the same place, or tested for equality, share one shape. The verdicts
//! assume that a value fits its shape, for instance that it is a number if it is only used as one.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::strings::fits_in_number;
use super::variable::Sort;
use crate::budget::checkpoint;
use crate::dataflow::{Dataflow, Origin};
use crate::linear::Relation;
use crate::model::{Calendar, Item, Model, PlaceId, TokenType, TransitionId};
use crate::xpath::{Field, Function, Sketch, Type, Unary, Value, parse_number};

/// Somewhere a value can be.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Holder {
    Place(PlaceId),
    Result(TransitionId, usize),
    Global(usize),
}

impl From<Origin> for Holder {
    fn from(origin: Origin) -> Self {
        match origin {
            Origin::Input(place) => Self::Place(place),
            Origin::Result(id, index) => Self::Result(id, index),
        }
    }
}

/// The uses of a part, as bits.
mod used {
    pub const AS_NUMBER: u8 = 1;
    pub const AS_TEXT: u8 = 1 << 1;
    /// It may equal `true` or `false`.
    pub const AS_TRUTH: u8 = 1 << 2;
    /// It may equal another text that is no number.
    pub const AS_WORD: u8 = 1 << 3;
    /// Something looks into its text, or at a numeral's spelling.
    pub const IN_DETAIL: u8 = 1 << 4;
    pub const COUNTED: u8 = 1 << 5;
    /// It is tested for equality with another token.
    pub const EQUATED: u8 = 1 << 6;
    /// Its length is tested, as that of a text which may be empty.
    pub const MEASURED: u8 = 1 << 7;
}

#[derive(Clone, Default)]
struct Shape {
    /// The shape that it has been merged into.
    merged_into: Option<usize>,
    parts: BTreeMap<Field, usize>,
    uses: u8,
    /// The uses that its known values would be, if it is equated.
    known: u8,
    /// The one type of all places on which it is tested.
    tested_as: Option<TokenType>,
    calendar: Option<Calendar>,
}

/// Shape 0 is that of a value which nothing uses.
pub struct Shapes {
    all: Vec<Shape>,
    holders: BTreeMap<Holder, usize>,
    terms: BTreeMap<Arc<Function>, usize>,
}

impl Default for Shapes {
    fn default() -> Self {
        Self { all: vec![Shape::default()], holders: BTreeMap::new(), terms: BTreeMap::new() }
    }
}

fn use_of_literal(text: &str) -> u8 {
    match text {
        "true" | "false" => used::AS_TRUTH,
        _ if parse_number(text).is_some() => used::IN_DETAIL,
        _ => used::AS_WORD,
    }
}

/// Reading the result.
impl Shapes {
    pub fn of(&self, holder: Holder) -> usize {
        self.holders.get(&holder).map_or(0, |&shape| self.root(shape))
    }

    pub fn of_term(&self, function: &Arc<Function>) -> usize {
        self.terms.get(function).map_or(0, |&shape| self.root(shape))
    }

    pub fn part(&self, shape: usize, field: &Field) -> usize {
        self.all[shape].parts.get(field).map_or(0, |&part| self.root(part))
    }

    pub fn parts(&self, shape: usize) -> impl Iterator<Item = (&Field, usize)> {
        self.all[shape].parts.iter().map(|(field, &part)| (field, self.root(part)))
    }

    /// Whether some test asks how many such nodes there are. If none does, there is taken to be one.
    pub fn is_counted(&self, shape: usize) -> bool {
        self.all[shape].uses & used::COUNTED != 0
    }

    pub fn is_read(&self, shape: usize) -> bool {
        self.all[shape].uses & (used::AS_NUMBER | used::AS_TEXT) != 0
    }

    pub fn is_read_as_text(&self, shape: usize) -> bool {
        self.all[shape].uses & used::AS_TEXT != 0
    }

    /// Whether it is put to uses in which a symbol says less than a list of values would.
    pub fn is_seen_in_detail(&self, shape: usize) -> bool {
        self.all[shape].uses & used::IN_DETAIL != 0
    }

    /// `declared` is the type of the place on which the value first arrives.
    pub fn sort(&self, shape: usize, declared: TokenType) -> Sort {
        let Shape { parts, uses, known, tested_as, calendar, .. } = &self.all[shape];
        let uses = if uses & used::EQUATED != 0 { uses | known } else { *uses };
        let has = |flags: u8| uses & flags != 0;
        let declared = if declared == TokenType::Any { tested_as.unwrap_or_default() } else { declared };
        let is_integer = matches!(declared, TokenType::Integer { .. });
        let calendar = calendar.filter(|_| !is_integer);
        let is_numeric = has(used::AS_NUMBER) && calendar.is_none();
        let may_be_text = has(used::AS_TRUTH | used::AS_WORD) || (has(used::MEASURED) && !is_integer);
        Sort {
            is_number: (!is_numeric || !may_be_text).then_some(is_numeric),
            is_integer,
            calendar,
            least: if let TokenType::Integer { least } = declared { least } else { None },
            is_boolean: declared == TokenType::Boolean
                || (has(used::AS_TRUTH) && !has(used::AS_WORD | used::IN_DETAIL)),
            has_tested_parts: self.is_read(shape) && parts.keys().any(|field| matches!(field, Field::Element(_))),
            is_lost: false,
        }
    }

    fn root(&self, mut shape: usize) -> usize {
        while let Some(other) = self.all[shape].merged_into {
            shape = other;
        }
        shape
    }
}

/// Gathering it.
impl Shapes {
    pub(super) fn of_declarations(model: &Model, dataflow: &Dataflow) -> Self {
        let mut shapes = Self::default();
        for (id, place) in model.places.iter_enumerated().filter(|&(id, _)| dataflow.sees(id)) {
            let shape = shapes.holder(Holder::Place(id));
            let given = place.tokens.runs().map(|(value, _)| value).chain(&place.choices).chain(&place.values);
            given.for_each(|value| shapes.add_known(shape, value));
            if place.range.is_some() {
                shapes.all[shape].known |= used::AS_NUMBER;
            }
            match place.token_type {
                TokenType::Integer { .. } => shapes.all[shape].uses |= used::AS_NUMBER,
                TokenType::Calendar(calendar) => shapes.all[shape].calendar = Some(calendar),
                TokenType::Any | TokenType::Boolean => {}
            }
        }
        for (id, transition) in model.transitions.iter_enumerated() {
            for (index, result) in transition.results.iter().enumerate().filter(|it| dataflow.sees_result(id, it.0)) {
                let shape = shapes.holder(Holder::Result(id, index));
                for item in result.stated.iter().flatten() {
                    match item {
                        Item::Payload(value) => shapes.add_known(shape, value),
                        Item::Range(_) => shapes.all[shape].known |= used::AS_NUMBER,
                        Item::Expression(_) => {}
                    }
                }
            }
        }
        shapes
    }

    fn add_known(&mut self, shape: usize, value: &Value) {
        if let Value::Text(text) = value {
            self.all[shape].known |= use_of_literal(text);
        }
    }

    pub(super) fn add_copy(&mut self, from: Holder, to: Holder) {
        let (from, to) = (self.holder(from), self.holder(to));
        self.unify(from, to);
    }

    pub(super) fn add_site(&mut self, model: &Model, sketch: &Sketch, sources: &[Holder], target: Option<Holder>) {
        let mut site = Gathering { shapes: self, model, sources };
        let Some(target) = target else { return site.truth(sketch) };
        let (own, target) = (site.shape(sketch), self.holder(target));
        match (own, sketch) {
            (Some(own), _) => self.unify(own, target),
            (_, Sketch::Text(text)) => self.add_known(target, &Value::text(text)),
            (_, Sketch::Number(_)) => {}
            _ if sketch.result_type() == Type::Number => self.all[target].uses |= used::AS_NUMBER,
            _ => self.all[target].known |= used::AS_TRUTH,
        }
    }

    /// For a term that is used as a number, but is not known to ever be one.
    pub(super) fn doubt_number(&mut self, shape: usize) {
        self.all[shape].uses |= used::AS_WORD;
    }

    /// Shortens the ways to the merged shapes.
    pub(super) fn finish(&mut self) {
        for shape in 0..self.all.len() {
            self.all[shape].merged_into = self.all[shape].merged_into.map(|other| self.root(other));
        }
    }

    fn new_shape(all: &mut Vec<Shape>) -> usize {
        all.push(Shape::default());
        all.len() - 1
    }

    fn holder(&mut self, holder: Holder) -> usize {
        let shape = *self.holders.entry(holder).or_insert_with(|| Self::new_shape(&mut self.all));
        self.root(shape)
    }

    fn add_part(&mut self, shape: usize, field: &Field) -> usize {
        if !self.all[shape].parts.contains_key(field) {
            let part = Self::new_shape(&mut self.all);
            self.all[shape].parts.insert(field.clone(), part);
        }
        self.part(shape, field)
    }

    fn unify(&mut self, first: usize, second: usize) {
        let mut pending = vec![(first, second)];
        while let Some((first, second)) = pending.pop() {
            checkpoint();
            let (first, second) = (self.root(first), self.root(second));
            let (kept, merged) = (first.min(second), first.max(second));
            if kept == merged {
                continue;
            }
            let old = std::mem::replace(&mut self.all[merged], Shape { merged_into: Some(kept), ..Shape::default() });
            let own = &mut self.all[kept];
            (own.uses, own.known) = (own.uses | old.uses, own.known | old.known);
            own.calendar = own.calendar.or(old.calendar);
            old.tested_as.into_iter().for_each(|declared| own.note_type(declared));
            for (field, part) in old.parts {
                pending.push((*own.parts.entry(field).or_insert(part), part));
            }
        }
    }
}

impl Shape {
    fn note_type(&mut self, declared: TokenType) {
        let is_same = self.tested_as.is_none_or(|known| known == declared);
        self.tested_as = Some(if is_same { declared } else { TokenType::Any });
    }
}

struct Gathering<'g> {
    shapes: &'g mut Shapes,
    model: &'g Model,
    sources: &'g [Holder],
}

impl Gathering<'_> {
    /// Notes all uses inside the sketch, and returns its shape if it is nodes or text of unknown value.
    fn shape(&mut self, sketch: &Sketch) -> Option<usize> {
        checkpoint();
        match sketch {
            Sketch::Truth(_) | Sketch::Number(_) | Sketch::Text(_) => {}
            Sketch::Nodes(variable, path) => {
                let whole = self.shapes.holder(self.sources[*variable]);
                return Some(path.iter().fold(whole, |shape, field| self.shapes.add_part(shape, field)));
            }
            Sketch::Not(inner) | Sketch::Unary(Unary::Boolean, inner) => self.truth(inner),
            Sketch::All(parts) | Sketch::Any(parts) => parts.iter().for_each(|part| self.truth(part)),
            Sketch::Comparison(left, relation, right) => self.comparison(left, *relation, right),
            Sketch::Arithmetic(first, rest) => {
                self.read(first, used::AS_NUMBER);
                rest.iter().for_each(|(_, operand)| _ = self.read(operand, used::AS_NUMBER));
            }
            Sketch::Unary(Unary::String, inner) => return self.shape(inner),
            Sketch::Unary(Unary::Count, inner) => self.truth(inner),
            Sketch::Unary(Unary::Length, inner) => {
                _ = self.read(inner, used::AS_TEXT | used::IN_DETAIL | used::MEASURED)
            }
            Sketch::Unary(_, inner) => _ = self.read(inner, used::AS_NUMBER),
            Sketch::Search(_, parts, _) => {
                let seeks_word = matches!(&parts[1], Sketch::Text(wanted) if !fits_in_number(wanted));
                let uses = used::AS_TEXT | used::IN_DETAIL | if seeks_word { used::AS_WORD } else { 0 };
                parts.iter().for_each(|part| _ = self.read(part, uses));
            }
            Sketch::Opaque(application) => {
                for &argument in &application.arguments {
                    let shape = self.shapes.holder(self.sources[argument]);
                    self.shapes.all[shape].uses |= used::IN_DETAIL;
                }
                if matches!(sketch.result_type(), Type::NodeSet | Type::String) {
                    let Shapes { all, terms, .. } = &mut *self.shapes;
                    let shape =
                        *terms.entry(Arc::clone(&application.function)).or_insert_with(|| Shapes::new_shape(all));
                    return Some(self.shapes.root(shape));
                }
            }
        }
        None
    }

    fn truth(&mut self, sketch: &Sketch) {
        match sketch {
            Sketch::Nodes(_, path) if path.is_empty() => {}
            _ if sketch.result_type() == Type::String => _ = self.read(sketch, used::AS_TEXT | used::AS_WORD),
            _ => self.shape(sketch).into_iter().for_each(|shape| self.shapes.all[shape].uses |= used::COUNTED),
        }
    }

    fn read(&mut self, sketch: &Sketch, uses: u8) -> Option<usize> {
        let shape = self.shape(sketch)?;
        self.shapes.all[shape].uses |= uses;
        self.shapes.all[shape].note_type(match sketch {
            Sketch::Nodes(variable, path) if let (Holder::Place(place), []) = (self.sources[*variable], &path[..]) => {
                self.model.places[place].token_type
            }
            _ => TokenType::Any,
        });
        Some(shape)
    }

    fn comparison(&mut self, left: &Sketch, relation: Relation, right: &Sketch) {
        let has = |wanted| left.result_type() == wanted || right.result_type() == wanted;
        let is_equality = matches!(relation, Relation::Equal | Relation::Unequal);
        if has(Type::Boolean) && (is_equality || has(Type::NodeSet)) {
            return [left, right].into_iter().for_each(|side| self.truth(side));
        }
        if has(Type::Number) || !is_equality {
            // `number($x) = number($x)` is how XPath asks whether something is a number.
            if let (Sketch::Unary(Unary::Number, inner), true) = (left, is_equality && left.reads() == right.reads()) {
                self.read(inner, used::AS_WORD);
            }
            return [left, right].into_iter().for_each(|side| _ = self.read(side, used::AS_NUMBER));
        }
        let against =
            |other: &Sketch| if let Sketch::Text(text) = other { use_of_literal(text) } else { used::EQUATED };
        let shapes =
            [(left, right), (right, left)].map(|(side, other)| self.read(side, used::AS_TEXT | against(other)));
        if let [Some(left), Some(right)] = shapes {
            self.shapes.unify(left, right);
        }
    }
}
