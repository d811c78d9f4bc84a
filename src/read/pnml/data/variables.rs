//! Reads the declarations of global variables.

use std::sync::Arc;

use roxmltree::Node;

use crate::diagnostic::{Diagnostic, Fallible};
use crate::model::{Domain, Global};
use crate::read::pnml::{labels, unsupported};
use crate::read::xml;
use crate::source::{Source, Span};
use crate::words::brief;
use crate::xpath::Value;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Boolean,
    Text,
    Integer,
    Real,
    /// A whole number of milliseconds.
    Date,
}

const TYPES: [(&str, Type); 11] = [
    ("java.lang.Boolean", Type::Boolean),
    ("java.lang.String", Type::Text),
    ("java.lang.Integer", Type::Integer),
    ("java.lang.Long", Type::Integer),
    ("java.lang.Double", Type::Real),
    ("java.lang.Float", Type::Real),
    ("java.util.Date", Type::Date),
    ("Boolean", Type::Boolean),
    ("String", Type::Text),
    ("Integer", Type::Integer),
    ("Real", Type::Real),
];

pub struct Declared {
    pub global: Global,
    pub kind: Type,
}

pub fn type_name<'a>(variable: Node<'a, 'a>) -> &'a str {
    variable.attribute("type").unwrap_or("").trim()
}

fn type_of(variable: Node) -> Option<Type> {
    TYPES.iter().find(|(name, _)| *name == type_name(variable)).map(|&(_, kind)| kind)
}

pub fn is_of_prom(variable: Node) -> bool {
    type_name(variable).starts_with("java.")
}

pub fn is_of_pnmlx(variable: Node) -> bool {
    !is_of_prom(variable) && type_of(variable).is_some()
}

pub fn read(source: &Arc<Source>, element: Node) -> Fallible<Declared> {
    let span = xml::tag(source, element);
    let Some(name) = labels::name(element) else {
        return bad_variable("this variable has no name", &span).help("add one, as in `<name>amount</name>`").fail();
    };
    let Some(kind) = type_of(element) else {
        let given = xml::required(source, element, "type")?;
        let message = format!("`{}` has the unknown type `{}`", brief(&name), brief(given));
        return bad_variable(message, &xml::attribute_span(source, element, "type"))
            .help("the types are `java.lang.Integer`, `Long`, `Double`, `Float`, `Boolean` and `String`, and `java.util.Date`; in PNMLX, `Integer`, `Real` and `Boolean`")
            .suggest(given, TYPES.map(|(name, _)| name))
            .fail();
    };
    let declaration = Declaration { source, element, name: brief(&name), kind };
    let (domain, initial) = (declaration.domain()?, declaration.initial()?);
    Ok(Declared { global: Global { name, span, domain, initial }, kind })
}

struct Declaration<'d> {
    source: &'d Arc<Source>,
    element: Node<'d, 'd>,
    name: String,
    kind: Type,
}

impl Declaration<'_> {
    /// An attribute, or a child of that name.
    fn stated(&self, key: &str) -> Option<(String, Span)> {
        if let Some(text) = self.element.attribute(key) {
            return Some((text.into(), xml::attribute_span(self.source, self.element, key)));
        }
        let child = xml::child(self.element, key)?;
        Some((labels::text(child), xml::tag(self.source, child)))
    }

    fn number(&self, key: &str) -> Fallible<Option<f64>> {
        let Some((text, span)) = self.stated(key).filter(|(text, _)| !is_unset(text)) else { return Ok(None) };
        match text.trim().parse::<f64>() {
            Ok(number) if !number.is_nan() => Ok(Some(number)),
            _ if self.kind == Type::Date => unsupported("dates are read only as numbers").at(&span).fail(),
            _ => self.misfit(key, "a number").fail(),
        }
    }

    fn misfit(&self, key: &str, wanted: &str) -> Diagnostic {
        let (text, span) = self.stated(key).expect("only a stated value can be wrong");
        bad_variable(format!("the `{key}` of `{}` must be {wanted}, not `{}`", self.name, brief(&text)), &span)
    }

    fn domain(&self) -> Fallible<Domain> {
        let is_integer = match self.kind {
            Type::Boolean => return Ok(Domain::Boolean),
            Type::Text => return Ok(Domain::Text),
            Type::Integer | Type::Date => true,
            Type::Real => false,
        };
        let mut least = self.number("minValue")?.filter(|&least| !is_least_of_java(least, is_integer));
        let mut most = self.number("maxValue")?.filter(|&most| !is_most_of_java(most, is_integer));
        if is_integer {
            (least, most) = (least.map(f64::ceil), most.map(f64::floor));
        }
        let (low, high) = (least.unwrap_or(f64::MIN), most.unwrap_or(f64::MAX));
        if low > high {
            let message = format!("`{}` has no value from its `minValue` up to its `maxValue`", self.name);
            return bad_variable(message, &xml::tag(self.source, self.element)).help("correct the bounds").fail();
        }
        Ok(Domain::Number { is_integer, least, most })
    }

    fn initial(&self) -> Fallible<Value> {
        const KEY: &str = "initialValue";
        let text = self.stated(KEY).map_or(String::new(), |(text, _)| text);
        match self.kind {
            Type::Text => Ok(Value::text(&text)),
            Type::Boolean if is_unset(&text) => Ok(Value::control(false)),
            Type::Boolean => match text.trim().to_lowercase().parse() {
                Ok(truth) => Ok(Value::control(truth)),
                Err(_) => self.misfit(KEY, "`true` or `false`").fail(),
            },
            Type::Integer | Type::Date | Type::Real => match self.number(KEY)?.unwrap_or(0.0) {
                number if !number.is_finite() => self.misfit(KEY, "a finite number").fail(),
                number if self.kind != Type::Real && number.fract() != 0.0 => self.misfit(KEY, "a whole number").fail(),
                // Adding zero takes the sign off -0.
                number => Ok(Value::text(&(number + 0.0).to_string())),
            },
        }
    }
}

/// Java and Python print a missing value as a word.
fn is_unset(text: &str) -> bool {
    ["", "null", "None"].contains(&text.trim())
}

/// Tools write the extreme of a type where there is no bound.
fn is_most_of_java(bound: f64, is_integer: bool) -> bool {
    if is_integer { bound == f64::from(i32::MAX) || bound >= i64::MAX as f64 } else { is_largest_float(bound) }
}

/// Java's `MIN_VALUE` of a floating-point type is the least above zero, and is mistaken for the least of all.
fn is_least_of_java(bound: f64, is_integer: bool) -> bool {
    if is_integer {
        return bound == f64::from(i32::MIN) || bound <= i64::MIN as f64;
    }
    is_largest_float(-bound) || bound == 0_f64.next_up() || bound as f32 == 0_f32.next_up()
}

/// Of either width, and in however many digits it is written.
fn is_largest_float(bound: f64) -> bool {
    bound >= 1.797e308 || (3.402e38..=3.403e38).contains(&bound)
}

fn bad_variable(message: impl Into<String>, span: &Span) -> Diagnostic {
    Diagnostic::error("bad-variable", message).at(span)
}
