//! The parts of a guard in XPath, each with its type, and the operators that join them.

use super::lexer::Mention;
use super::variables::Type;
use crate::model::Global;

/// How tightly an operator binds. XPath agrees with guards on this.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Binding {
    Or,
    And,
    /// Python's `not`, which takes a whole comparison.
    Not,
    Equality,
    Order,
    Sum,
    Product,
    Prefix,
    Atom,
}

/// What a guard writes between two terms, with its XPath.
const INFIXES: [(&str, &str, Binding); 13] = [
    ("||", "or", Binding::Or),
    ("&&", "and", Binding::And),
    ("==", "=", Binding::Equality),
    ("=", "=", Binding::Equality),
    ("!=", "!=", Binding::Equality),
    ("<", "<", Binding::Order),
    ("<=", "<=", Binding::Order),
    (">", ">", Binding::Order),
    (">=", ">=", Binding::Order),
    ("+", "+", Binding::Sum),
    ("-", "-", Binding::Sum),
    ("*", "*", Binding::Product),
    ("/", "div", Binding::Product),
];

#[derive(Clone, Copy)]
pub struct Infix {
    xpath: &'static str,
    pub binding: Binding,
}

impl Infix {
    pub fn of(symbol: &str) -> Option<Self> {
        INFIXES.iter().find(|infix| infix.0 == symbol).map(|&(_, xpath, binding)| Self { xpath, binding })
    }
}

pub struct Term {
    pub xpath: String,
    pub kind: Type,
    binding: Binding,
}

impl Term {
    fn atom(xpath: String, kind: Type) -> Self {
        Self { xpath, kind, binding: Binding::Atom }
    }

    pub fn variable(Mention { global, is_after }: Mention, kind: Type) -> Self {
        let name = if is_after { Global::after(global) } else { Global::before(global) };
        let xpath = match kind {
            Type::Boolean => format!("(${name} = 'true')"),
            Type::Text => format!("${name}"),
            Type::Integer | Type::Real | Type::Date => format!("number(${name})"),
        };
        Self::atom(xpath, kind)
    }

    pub fn number(number: f64) -> Self {
        Self::atom(number.to_string(), Type::Real)
    }

    pub fn truth(truth: bool) -> Self {
        Self::atom(format!("{truth}()"), Type::Boolean)
    }

    /// XPath has no escapes.
    pub fn text(text: &str) -> Self {
        let xpath = match (text.contains('\''), text.contains('"')) {
            (false, _) => format!("'{text}'"),
            (true, false) => format!("\"{text}\""),
            (true, true) => format!("concat('{}')", text.replace('\'', "', \"'\", '")),
        };
        Self::atom(xpath, Type::Text)
    }

    pub fn description(&self) -> &'static str {
        match self.kind {
            Type::Boolean => "a Boolean",
            Type::Text => "a text",
            Type::Integer | Type::Real => "a number",
            Type::Date => "a date",
        }
    }

    fn is_number(&self) -> bool {
        matches!(self.kind, Type::Integer | Type::Real | Type::Date)
    }

    /// This and the other operators give `None` if the types do not fit.
    pub fn denied(&self) -> Option<Self> {
        (self.kind == Type::Boolean).then(|| Self::atom(format!("not({})", self.xpath), Type::Boolean))
    }

    /// A repeated sign gets brackets, so that the limit on nesting applies to it.
    pub fn negative(&self) -> Option<Self> {
        let xpath = format!("-{}", self.bracketed_if(self.binding < Binding::Atom));
        self.is_number().then_some(Self { xpath, kind: self.kind, binding: Binding::Prefix })
    }

    pub fn joined(&self, Infix { xpath, binding }: Infix, right: &Self) -> Option<Self> {
        let (are_numbers, are_alike) = (self.is_number() && right.is_number(), self.kind == right.kind);
        let is_logical = binding <= Binding::And;
        let kind = match binding {
            _ if is_logical && are_alike && self.kind == Type::Boolean => Type::Boolean,
            Binding::Equality if are_numbers || are_alike => Type::Boolean,
            Binding::Order if are_numbers => Type::Boolean,
            Binding::Sum | Binding::Product if are_numbers => Type::Real,
            _ => return None,
        };
        // Chains of `and` or `or` are made flat, however they were bracketed.
        let left = self.bracketed_if(self.binding < binding);
        let right = right.bracketed_if(right.binding < binding || (right.binding == binding && !is_logical));
        Some(Self { xpath: format!("{left} {xpath} {right}"), kind, binding })
    }

    fn bracketed_if(&self, is_needed: bool) -> String {
        if is_needed { format!("({})", self.xpath) } else { self.xpath.clone() }
    }
}
