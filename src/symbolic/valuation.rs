//! Real values for symbols, and what tokens and atoms then come to.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::variable::{Aspect, Atom, Root, Sort, Subject, Symbol, Token, Variable};
use crate::linear::{self, Rational, Relation, Sum, Unknown};
use crate::xpath::{Value, parse_number, spell_number};

/// Nothing is asked of a symbol that it lacks, and its text is `?`.
#[derive(Clone, Default)]
pub struct Valuation(pub BTreeMap<Symbol, Value>);

pub const ANYTHING: &str = "?";

impl Sort {
    pub fn plainest(self) -> String {
        match self {
            Self { is_number: Some(true), least, .. } => least.unwrap_or(0).max(0).to_string(),
            Self { calendar: Some(calendar), .. } => calendar.samples().take(1).collect(),
            Self { is_boolean: true, .. } => "false".into(),
            _ => "other".into(),
        }
    }

    pub fn admits(self, text: &str) -> bool {
        match parse_number(text).filter(|_| self.is_number != Some(false)) {
            Some(number) => {
                (!self.is_integer || number.fract() == 0.0) && self.least.is_none_or(|least| number >= least as f64)
            }
            None => self.is_number != Some(true) && (!self.is_boolean || text == "true" || text == "false"),
        }
    }
}

impl Valuation {
    pub fn token(&self, token: &Token) -> Value {
        match token {
            Token::Known(value) => value.clone(),
            Token::Open(subject) => self.nodes(subject).into_iter().next().unwrap_or_else(|| Value::text("")),
        }
    }

    fn nodes(&self, subject: &Subject) -> Vec<Value> {
        match &subject.root {
            Root::Symbol(symbol) => match self.0.get(symbol) {
                Some(value) => value.parts(&subject.path),
                None if subject.sort.calendar.is_some() => vec![Value::text(&subject.sort.plainest())],
                None => vec![Value::text(ANYTHING)],
            },
            Root::Term(function, arguments) => {
                let arguments = Vec::from_iter(arguments.iter().map(|token| self.token(token)));
                let Ok(first) = function.value(&arguments) else { return Vec::new() };
                if !subject.path.is_empty() {
                    return first.parts(&subject.path);
                }
                let texts = function.texts(&arguments).unwrap_or_default();
                let node = |(index, text): (usize, &String)| if index == 0 { first.clone() } else { Value::text(text) };
                texts.iter().enumerate().map(node).collect()
            }
        }
    }

    /// `None` unless it has one text, as the evaluation on symbols takes it to.
    fn text(&self, subject: &Subject) -> Option<String> {
        let mut texts = Vec::from_iter(self.nodes(subject).iter().map(Value::string_value));
        texts.dedup();
        texts.pop().filter(|text| texts.is_empty() && subject.sort.admits(text))
    }

    /// `None` for a word, and for what is no number.
    pub fn number(&self, variable: &Variable) -> Option<Rational> {
        let truth = |truth: bool| Some(Rational::from(u8::from(truth)));
        match variable {
            Variable::Of(subject, Aspect::Count) => Some(self.nodes(subject).len().into()),
            Variable::Of(subject, Aspect::Number) => linear::rational(parse_number(&self.text(subject)?)?),
            Variable::Of(subject, Aspect::IsNumber) => truth(parse_number(&self.text(subject)?).is_some()),
            Variable::Of(subject, Aspect::IsTrue) => truth(self.text(subject)? == "true"),
            Variable::Of(subject, Aspect::Length) => Some(self.text(subject)?.chars().count().into()),
            Variable::Of(subject, Aspect::Has(kind, wanted)) => truth(kind.finds(&self.text(subject)?, wanted)),
            Variable::Of(_, Aspect::Word) | Variable::Literal(_) => None,
            Variable::Floor(operand) => Some(linear::floor(&self.sum(operand)?)),
            Variable::Nonlinear(operator, operands) => {
                let [left, right] =
                    [self.sum(&operands[0])?, self.sum(&operands[1])?].map(|it| linear::nearest_double(&it));
                linear::rational(operator.apply(left, right)).filter(|it| !variable.is_integer() || it.is_int())
            }
        }
    }

    pub fn word(&self, variable: &Variable) -> Option<Arc<str>> {
        match variable {
            Variable::Of(subject, Aspect::Word) => Some(self.text(subject)?.into()),
            Variable::Literal(text) => Some(Arc::clone(text)),
            _ => None,
        }
    }

    fn sum(&self, sum: &Sum<Variable>) -> Option<Rational> {
        let mut total = sum.offset().clone();
        for (variable, factor) in sum.terms() {
            total += self.number(variable)? * factor;
        }
        Some(total)
    }

    pub fn satisfies(&self, atom: &Atom) -> bool {
        if let [(left, _), (right, _)] = atom.form().terms()
            && !left.is_numeric()
        {
            let are_equal = self.word(left).zip(self.word(right)).map(|(left, right)| left == right);
            return are_equal == Some(atom.relation() == Relation::Equal);
        }
        self.sum(atom.form()).is_some_and(|sum| atom.relation().holds(sum.cmp(atom.bound())))
    }
}

pub fn spell(number: &Rational) -> String {
    spell_number(linear::nearest_double(number))
}
