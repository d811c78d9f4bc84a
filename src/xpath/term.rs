//! The vocabulary in which the rest of the crate reads an expression, whichever parser made its tree.

use xpath_eval::{AdditiveOp, Axis, Expr, NodeTest, PathExpr, PrimaryExpr, RelationalOp, Step};

use super::syntax::{self, Type, Uses};

/// An expression, or a part of one.
#[derive(Clone, Copy)]
pub struct XPathTerm<'e> {
    pub(super) expr: &'e Expr,
    pub in_predicate: bool,
}

/// What a term is at its top.
pub enum Form<'e> {
    Variable(&'e str),
    Literal(&'e str),
    Number(f64),
    /// `and`, `or`, `not()` or `boolean()`: it asks only whether its operands are true.
    Logic,
    Comparison(XPathTerm<'e>, Relation, XPathTerm<'e>),
    Difference(XPathTerm<'e>, XPathTerm<'e>),
    /// Steps or predicates, from whatever start.
    Path,
    Other,
}

/// How a comparison divides the values of its left side. Its negation divides numbers in the same way.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Relation {
    Equal,
    /// `<` or `>=`.
    Below,
    /// `<=` or `>`.
    AtMost,
}

/// Where a path begins if nothing stands before its first step.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Anchor {
    Root,
    Context,
}

#[derive(Clone, Copy)]
pub struct PathStep<'e>(&'e Step);

impl<'e> XPathTerm<'e> {
    pub(super) fn new(expr: &'e Expr) -> Self {
        Self { expr, in_predicate: false }
    }

    pub fn form(self) -> Form<'e> {
        let term = |expr| Self { expr, ..self };
        match self.expr {
            Expr::And(..) | Expr::Or(..) => Form::Logic,
            Expr::Equality(left, _, right) => Form::Comparison(term(left), Relation::Equal, term(right)),
            Expr::Relational(left, RelationalOp::Lt | RelationalOp::Ge, right) => {
                Form::Comparison(term(left), Relation::Below, term(right))
            }
            Expr::Relational(left, _, right) => Form::Comparison(term(left), Relation::AtMost, term(right)),
            Expr::Additive(left, AdditiveOp::Sub, right) => Form::Difference(term(left), term(right)),
            Expr::Path(_) => match syntax::primary(self.expr) {
                None => Form::Path,
                Some(PrimaryExpr::Variable(name)) => Form::Variable(&name.local),
                Some(PrimaryExpr::Literal(text)) => Form::Literal(text),
                Some(PrimaryExpr::Number(number)) => Form::Number(*number),
                Some(PrimaryExpr::Function(call)) if matches!(&*call.name.local, "not" | "boolean") => Form::Logic,
                Some(_) => Form::Other,
            },
            _ => Form::Other,
        }
    }

    pub fn summands(self) -> Option<[Self; 2]> {
        let Expr::Additive(left, AdditiveOp::Add, right) = self.expr else { return None };
        Some([left, right].map(|expr| Self { expr, ..self }))
    }

    pub fn result_type(self) -> Type {
        Type::of(self.expr)
    }

    pub fn uses(self) -> Uses {
        Uses::of(self.expr)
    }

    /// The term inside any number of parentheses.
    pub fn unwrapped(self) -> Self {
        Self { expr: syntax::unwrapped(self.expr), ..self }
    }

    /// The parts that are evaluated at its own context node.
    pub fn operands(self) -> impl Iterator<Item = Self> {
        syntax::operands(self.expr).into_iter().map(move |expr| Self { expr, ..self })
    }

    /// The term itself and all that is in it, each before its own parts.
    pub fn parts(self) -> Vec<Self> {
        let mut parts = Vec::new();
        syntax::walk(self.expr, self.in_predicate, &mut |expr, in_predicate| parts.push(Self { expr, in_predicate }));
        parts
    }

    pub fn steps(self) -> impl Iterator<Item = PathStep<'e>> {
        syntax::steps(self.expr).iter().map(PathStep)
    }

    pub fn anchor(self) -> Option<Anchor> {
        let Expr::Path(PathExpr::Location(path)) = self.expr else { return None };
        Some(if path.is_absolute { Anchor::Root } else { Anchor::Context })
    }

    /// Whether a variable, a call or a parenthesis comes first.
    pub fn starts_with_primary(self) -> bool {
        syntax::filter(self.expr).is_some()
    }

    /// The name in a term such as `amount`.
    pub fn plain_name(self) -> Option<&'e str> {
        match syntax::steps(self.expr) {
            [step] if self.anchor() == Some(Anchor::Context) && step.predicates.is_empty() => syntax::child_name(step),
            _ => None,
        }
    }

    /// Splits `$x/a/b` or `x/a/b`, outside a predicate, into the variable and the steps from it.
    pub fn variable_path(self) -> Option<(&'e str, impl Iterator<Item = PathStep<'e>>)> {
        syntax::variable_path(self.expr).map(|(name, steps)| (name, steps.iter().map(PathStep)))
    }

    /// Whether it is a whole variable and no more.
    pub fn is_variable(self) -> bool {
        matches!(syntax::variable_path(self.expr), Some((_, [])))
    }
}

impl Relation {
    /// As the right side sees it.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Equal => Self::Equal,
            Self::Below => Self::AtMost,
            Self::AtMost => Self::Below,
        }
    }
}

impl<'e> PathStep<'e> {
    pub fn is_to_attribute(self) -> bool {
        self.0.axis == Axis::Attribute
    }

    pub fn prefix(self) -> Option<&'e str> {
        syntax::prefix(self.0)
    }

    /// The name of a step to an unprefixed child.
    pub fn child_name(self) -> Option<&'e str> {
        syntax::child_name(self.0)
    }

    /// The local name, if the step selects all children or attributes of one name.
    pub fn field_name(self) -> Option<&'e str> {
        let Step { axis: Axis::Child | Axis::Attribute, node_test: NodeTest::QName(name), predicates } = self.0 else {
            return None;
        };
        predicates.is_empty().then_some(&name.local)
    }
}
