//! Symbols, and the numbers that constraints know about them.

use std::sync::Arc;

use crate::linear::{Constraint, Rational, Relation, Sum, Unknown};
use crate::model::Calendar;
use crate::xpath::{Field, Function, Operator, Search, Value};

pub type Atom = Constraint<Variable>;

/// One unknown value. Symbols of different groups never meet in a constraint.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol {
    pub group: u32,
    pub index: u32,
}

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Token {
    Known(Value),
    Open(Arc<Subject>),
}

/// An unknown value, or a part of one.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Subject {
    pub root: Root,
    pub path: Vec<Field>,
    /// Its node in the [shapes](super::Shapes).
    pub shape: usize,
    pub sort: Sort,
}

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Root {
    Symbol(Symbol),
    /// An opaque term.
    Term(Arc<Function>, Vec<Token>),
}

/// What the text of a subject can be.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Sort {
    /// `None` if it may or may not be a number. `Some(false)` if that never matters.
    pub is_number: Option<bool>,
    pub is_integer: bool,
    pub least: Option<i64>,
    /// Unless it is a number, it is `true` or `false`.
    pub is_boolean: bool,
    pub calendar: Option<Calendar>,
    /// Its text includes that of parts which are tested too.
    pub has_tested_parts: bool,
    /// It stands in for a term that grew too deep, so nobody is free to choose it.
    pub is_lost: bool,
}

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Variable {
    Of(Arc<Subject>, Aspect),
    Floor(Arc<Sum<Variable>>),
    Nonlinear(Operator, Arc<[Sum<Variable>; 2]>),
    /// The [word](Aspect::Word) of this text.
    Literal(Arc<str>),
}

/// A truth is an integer that is positive if it is true.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Aspect {
    Number,
    /// A number that stands for the text, and is only ever equal or unequal to another.
    Word,
    IsNumber,
    IsTrue,
    Count,
    Length,
    Has(Search, Arc<str>),
}

impl Unknown for Variable {
    fn is_integer(&self) -> bool {
        match self {
            Self::Of(subject, Aspect::Number) => subject.sort.is_integer,
            Self::Of(_, Aspect::Word) | Self::Literal(_) => false,
            Self::Of(..) | Self::Floor(_) => true,
            Self::Nonlinear(operator, operands) => *operator == Operator::Times && operands.iter().all(Sum::is_integer),
        }
    }
}

impl Variable {
    pub fn of(subject: &Arc<Subject>, aspect: Aspect) -> Sum<Self> {
        Sum::of(Self::Of(Arc::clone(subject), aspect))
    }

    pub fn compared(&self, relation: Relation, bound: impl Into<Rational>) -> Result<Atom, bool> {
        Atom::new(&Sum::of(self.clone()), relation, &Sum::constant(bound.into()))
    }

    pub fn operands(&self) -> &[Sum<Self>] {
        match self {
            Self::Floor(inner) => std::slice::from_ref(inner),
            Self::Nonlinear(_, operands) => &operands[..],
            Self::Of(..) | Self::Literal(_) => &[],
        }
    }

    /// Shows `visit` this and the variables that it is computed from.
    pub fn walk<'v>(&'v self, visit: &mut impl FnMut(&'v Self)) {
        visit(self);
        self.operands().iter().flat_map(Sum::terms).for_each(|(inner, _)| inner.walk(visit));
    }

    pub fn subjects(&self) -> Vec<&Arc<Subject>> {
        let mut subjects = Vec::new();
        self.walk(&mut |variable| {
            if let Self::Of(subject, _) = variable {
                subjects.push(subject);
            }
        });
        subjects
    }

    /// Whether every solution of constraints on such variables is a real value.
    pub fn is_exact(&self) -> bool {
        match self {
            Self::Of(_, Aspect::Length | Aspect::Has(..)) | Self::Nonlinear(..) => false,
            Self::Of(subject, _) => {
                matches!(subject.root, Root::Symbol(_)) && !subject.sort.has_tested_parts && !subject.sort.is_lost
            }
            Self::Floor(inner) => inner.terms().iter().all(|(variable, _)| variable.is_exact()),
            Self::Literal(_) => true,
        }
    }

    pub fn is_numeric(&self) -> bool {
        matches!(
            self,
            Self::Of(_, Aspect::Number | Aspect::Count | Aspect::Length) | Self::Floor(_) | Self::Nonlinear(..)
        )
    }

    pub fn renamed(&self, name: &mut dyn FnMut(Symbol) -> Symbol) -> Self {
        match self {
            Self::Of(subject, aspect) => Self::Of(subject.renamed(name), aspect.clone()),
            Self::Floor(inner) => Self::Floor(inner.map(|variable| variable.renamed(name)).into()),
            Self::Nonlinear(operator, operands) => {
                let [left, right] = operands.each_ref().map(|sum| sum.map(|variable| variable.renamed(name)));
                Self::nonlinear(*operator, left, right)
            }
            Self::Literal(_) => self.clone(),
        }
    }

    pub fn nonlinear(operator: Operator, left: Sum<Self>, right: Sum<Self>) -> Self {
        let is_reversed = operator == Operator::Times && right < left;
        Self::Nonlinear(operator, Arc::new(if is_reversed { [right, left] } else { [left, right] }))
    }
}

impl Subject {
    pub fn symbol(symbol: Symbol, shape: usize, sort: Sort) -> Arc<Self> {
        Arc::new(Self { root: Root::Symbol(symbol), path: Vec::new(), shape, sort })
    }

    pub fn renamed(self: &Arc<Self>, name: &mut dyn FnMut(Symbol) -> Symbol) -> Arc<Self> {
        let root = match &self.root {
            Root::Symbol(symbol) => Root::Symbol(name(*symbol)),
            Root::Term(function, arguments) => {
                Root::Term(Arc::clone(function), arguments.iter().map(|token| token.renamed(name)).collect())
            }
        };
        if root == self.root { Arc::clone(self) } else { Arc::new(Self { root, path: self.path.clone(), ..**self }) }
    }

    /// The parts of symbols that it is, or that it is computed from.
    pub fn leaves(self: &Arc<Self>) -> Vec<(Symbol, &Arc<Self>)> {
        match &self.root {
            Root::Symbol(symbol) => vec![(*symbol, self)],
            Root::Term(_, arguments) => arguments.iter().filter_map(Token::subject).flat_map(Self::leaves).collect(),
        }
    }

    /// How many terms are inside each other.
    pub fn depth(&self) -> usize {
        let Root::Term(_, arguments) = &self.root else { return 0 };
        1 + arguments.iter().filter_map(Token::subject).map(|inner| inner.depth()).max().unwrap_or(0)
    }
}

impl Token {
    /// What no test can see any more.
    pub const UNSEEN: Self = Self::Known(Value::Unknown);

    pub fn subject(&self) -> Option<&Arc<Subject>> {
        if let Self::Open(subject) = self { Some(subject) } else { None }
    }

    pub fn known(&self) -> Option<&Value> {
        if let Self::Known(value) = self { Some(value) } else { None }
    }

    pub fn renamed(&self, name: &mut dyn FnMut(Symbol) -> Symbol) -> Self {
        self.subject().map_or_else(|| self.clone(), |subject| Self::Open(subject.renamed(name)))
    }
}

/// Different symbols must get different names.
pub fn rename(atom: &Atom, name: &mut dyn FnMut(Symbol) -> Symbol) -> Atom {
    atom.map(|variable| variable.renamed(name)).unwrap_or_else(|_| unreachable!("no variables were merged"))
}

/// With repeats.
pub fn symbols(atom: &Atom) -> impl Iterator<Item = Symbol> {
    atom.unknowns().flat_map(Variable::subjects).flat_map(Subject::leaves).map(|(symbol, _)| symbol)
}
