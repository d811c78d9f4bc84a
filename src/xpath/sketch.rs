//! An expression in the few operations that can be reasoned about without knowing the values.

use std::sync::Arc;

use xpath_eval::{AdditiveOp, EqualityOp, Expr, FunctionCall, MultiplicativeOp, PrimaryExpr, RelationalOp};

use super::expression::Expression;
use super::opaque::Function;
use super::path::Field;
use super::syntax::{self, Type};
use super::term::XPathTerm;
use crate::budget::checkpoint;
use crate::linear::Relation;

/// Variables are indices into the names that it was made with.
pub enum Sketch {
    Truth(bool),
    Number(f64),
    Text(String),
    /// A variable, and plain steps from it.
    Nodes(usize, Vec<Field>),
    Not(Box<Self>),
    All(Vec<Self>),
    Any(Vec<Self>),
    Comparison(Box<Self>, Relation, Box<Self>),
    /// A first operand, and what is done to it in turn.
    Arithmetic(Box<Self>, Vec<(Operator, Self)>),
    Unary(Unary, Box<Self>),
    /// Whether the first text has the second. Unless that one is known, it is opaque.
    Search(Search, Box<[Self; 2]>, Application),
    Opaque(Application),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Operator {
    Plus,
    Minus,
    Times,
    Divide,
    Remainder,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unary {
    Boolean,
    Number,
    String,
    Count,
    Length,
    Floor,
    Ceiling,
    Round,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Search {
    StartsWith,
    Contains,
}

pub struct Application {
    pub function: Arc<Function>,
    pub arguments: Vec<usize>,
}

impl Operator {
    pub fn apply(self, left: f64, right: f64) -> f64 {
        match self {
            Self::Plus => left + right,
            Self::Minus => left - right,
            Self::Times => left * right,
            Self::Divide => left / right,
            Self::Remainder => left % right,
        }
    }
}

impl Search {
    pub fn finds(self, text: &str, wanted: &str) -> bool {
        match self {
            Self::StartsWith => text.starts_with(wanted),
            Self::Contains => text.contains(wanted),
        }
    }
}

impl Sketch {
    pub fn of(expression: &Expression, names: &[&str]) -> Self {
        Translation { expression, names }.sketch(expression.term().expr)
    }

    pub fn result_type(&self) -> Type {
        match self {
            Self::Truth(_) | Self::Not(_) | Self::All(_) | Self::Any(_) => Type::Boolean,
            Self::Comparison(..) | Self::Search(..) | Self::Unary(Unary::Boolean, _) => Type::Boolean,
            Self::Text(_) | Self::Unary(Unary::String, _) => Type::String,
            Self::Number(_) | Self::Arithmetic(..) | Self::Unary(..) => Type::Number,
            Self::Nodes(..) => Type::NodeSet,
            Self::Opaque(application) => application.function.result_type(),
        }
    }

    /// Shows `visit` this and all that is in it.
    pub fn walk<'s>(&'s self, visit: &mut impl FnMut(&'s Self)) {
        visit(self);
        match self {
            Self::Not(inner) | Self::Unary(_, inner) => inner.walk(visit),
            Self::All(parts) | Self::Any(parts) => parts.iter().for_each(|part| part.walk(visit)),
            Self::Search(_, parts, _) => parts.iter().for_each(|part| part.walk(visit)),
            Self::Comparison(left, _, right) => [left, right].into_iter().for_each(|side| side.walk(visit)),
            Self::Arithmetic(first, rest) => {
                first.walk(visit);
                rest.iter().for_each(|(_, operand)| operand.walk(visit));
            }
            Self::Truth(_) | Self::Number(_) | Self::Text(_) | Self::Nodes(..) | Self::Opaque(_) => {}
        }
    }

    /// The parts of variables that it depends on.
    pub fn reads(&self) -> Vec<(usize, &[Field])> {
        let mut reads = Vec::new();
        self.walk(&mut |part| match part {
            Self::Nodes(variable, path) => reads.push((*variable, &path[..])),
            Self::Opaque(application) => reads.extend(application.arguments.iter().map(|&index| (index, &[][..]))),
            _ => {}
        });
        reads
    }
}

struct Translation<'t> {
    expression: &'t Expression,
    names: &'t [&'t str],
}

impl Translation<'_> {
    fn sketch(&self, expr: &Expr) -> Sketch {
        checkpoint();
        let expr = syntax::unwrapped(expr);
        let compare = |left, relation, right| Sketch::Comparison(self.boxed(left), relation, self.boxed(right));
        match expr {
            Expr::Or(..) => Sketch::Any(self.chain(expr, |expr| matches!(expr, Expr::Or(..)))),
            Expr::And(..) => Sketch::All(self.chain(expr, |expr| matches!(expr, Expr::And(..)))),
            Expr::Equality(left, operator, right)
                if let Some(idiom) = self.idiom(expr, left, right).or_else(|| self.idiom(expr, right, left)) =>
            {
                if *operator == EqualityOp::Eq {
                    idiom
                } else {
                    Sketch::Not(idiom.into())
                }
            }
            Expr::Equality(left, EqualityOp::Eq, right) => compare(left, Relation::Equal, right),
            Expr::Equality(left, EqualityOp::Ne, right) => compare(left, Relation::Unequal, right),
            Expr::Relational(left, RelationalOp::Lt, right) => compare(left, Relation::Below, right),
            Expr::Relational(left, RelationalOp::Le, right) => compare(left, Relation::AtMost, right),
            Expr::Relational(left, RelationalOp::Ge, right) => compare(left, Relation::AtLeast, right),
            Expr::Relational(left, RelationalOp::Gt, right) => compare(left, Relation::Above, right),
            Expr::Additive(..) | Expr::Multiplicative(..) => self.arithmetic(expr),
            Expr::Negate(inner) => match self.sketch(inner) {
                Sketch::Number(number) => Sketch::Number(-number),
                other => Sketch::Arithmetic(other.into(), vec![(Operator::Times, Sketch::Number(-1.0))]),
            },
            _ => self.operand(expr).unwrap_or_else(|| Sketch::Opaque(self.application(expr))),
        }
    }

    /// What `call = literal` says, where XPath 1.0 leaves people no better way to put it.
    fn idiom(&self, whole: &Expr, call: &Expr, literal: &Expr) -> Option<Sketch> {
        let (PrimaryExpr::Function(call), PrimaryExpr::Literal(text)) =
            (syntax::primary(call)?, syntax::primary(literal)?)
        else {
            return None;
        };
        let is = |expr, wanted: usize| matches!(syntax::primary(expr), Some(PrimaryExpr::Number(it)) if *it == wanted as f64);
        match (call.name.local.as_str(), &call.args[..]) {
            ("string", [number]) if text == "NaN" && Type::of(number) == Type::Number => {
                Some(Sketch::Comparison(self.boxed(number), Relation::Unequal, self.boxed(number)))
            }
            ("substring", [inner, first, length])
                if is_text(inner) && is(first, 1) && is(length, text.chars().count()) =>
            {
                let parts = Box::new([self.sketch(inner), Sketch::Text(text.clone())]);
                Some(Sketch::Search(Search::StartsWith, parts, self.application(whole)))
            }
            _ => None,
        }
    }

    fn boxed(&self, expr: &Expr) -> Box<Sketch> {
        Box::new(self.sketch(expr))
    }

    /// The operands of `a or b or c`. The tree leans to the left, and may be too deep to recurse into.
    fn chain(&self, mut expr: &Expr, is_link: impl Fn(&Expr) -> bool) -> Vec<Sketch> {
        let mut operands = Vec::new();
        while is_link(expr)
            && let [left, right] = syntax::operands(expr)[..]
        {
            operands.push(self.sketch(right));
            expr = syntax::unwrapped(left);
        }
        operands.push(self.sketch(expr));
        operands.reverse();
        operands
    }

    fn arithmetic(&self, mut expr: &Expr) -> Sketch {
        let mut rest = Vec::new();
        loop {
            let (left, operator, right) = match expr {
                Expr::Additive(left, AdditiveOp::Add, right) => (left, Operator::Plus, right),
                Expr::Additive(left, AdditiveOp::Sub, right) => (left, Operator::Minus, right),
                Expr::Multiplicative(left, MultiplicativeOp::Mul, right) => (left, Operator::Times, right),
                Expr::Multiplicative(left, MultiplicativeOp::Div, right) => (left, Operator::Divide, right),
                Expr::Multiplicative(left, MultiplicativeOp::Mod, right) => (left, Operator::Remainder, right),
                _ => break,
            };
            rest.push((operator, self.sketch(right)));
            expr = left;
        }
        rest.reverse();
        Sketch::Arithmetic(self.boxed(expr), rest)
    }

    fn operand(&self, expr: &Expr) -> Option<Sketch> {
        match syntax::primary(expr) {
            Some(PrimaryExpr::Literal(text)) => Some(Sketch::Text(text.clone())),
            Some(PrimaryExpr::Number(number)) => Some(Sketch::Number(*number)),
            Some(PrimaryExpr::Function(call)) => self.call(expr, call),
            _ => {
                let (name, steps) = XPathTerm::new(expr).variable_path()?;
                let path = steps.map(|step| self.expression.field(step)).collect::<Option<Vec<_>>>()?;
                let goes_through_attribute = path.iter().rev().skip(1).any(|step| matches!(step, Field::Attribute(_)));
                let variable = self.names.iter().position(|&own| own == name).filter(|_| !goes_through_attribute)?;
                Some(Sketch::Nodes(variable, path))
            }
        }
    }

    fn call(&self, expr: &Expr, call: &FunctionCall) -> Option<Sketch> {
        let unary = |function, argument| Some(Sketch::Unary(function, self.boxed(argument)));
        let search = |kind, text, wanted| {
            Some(Sketch::Search(kind, Box::new([self.sketch(text), self.sketch(wanted)]), self.application(expr)))
        };
        match (call.name.local.as_str(), &call.args[..]) {
            ("true", []) => Some(Sketch::Truth(true)),
            ("false", []) => Some(Sketch::Truth(false)),
            ("not", [inner]) => Some(Sketch::Not(self.boxed(inner))),
            ("boolean", [inner]) => unary(Unary::Boolean, inner),
            ("number", [inner]) => unary(Unary::Number, inner),
            ("count", [inner]) => unary(Unary::Count, inner),
            ("floor", [inner]) => unary(Unary::Floor, inner),
            ("ceiling", [inner]) => unary(Unary::Ceiling, inner),
            ("round", [inner]) => unary(Unary::Round, inner),
            ("string", [inner]) if is_text(inner) => unary(Unary::String, inner),
            ("string-length", [inner]) if is_text(inner) => unary(Unary::Length, inner),
            ("starts-with", [text, wanted]) if is_text(text) && is_text(wanted) => {
                search(Search::StartsWith, text, wanted)
            }
            ("contains", [text, wanted]) if is_text(text) && is_text(wanted) => search(Search::Contains, text, wanted),
            _ => None,
        }
    }

    fn application(&self, expr: &Expr) -> Application {
        let (function, arguments) = Function::new(self.expression, expr, self.names);
        Application { function: function.into(), arguments }
    }
}

fn is_text(expr: &Expr) -> bool {
    matches!(Type::of(expr), Type::NodeSet | Type::String)
}
