//! Finds where an expression turns text or nodes into numbers.

use xpath_eval::{Expr, FilterExpr, LocationPath, PathExpr, PrimaryExpr};

use super::syntax::{self, Type, Uses};
use super::term::XPathTerm;

/// Text or nodes that an expression turns into numbers.
pub struct NumericOperand {
    /// It can be evaluated by itself, even if it was taken from a predicate.
    expr: Expr,
    pub is_ordered: bool,
}

impl NumericOperand {
    pub fn all_in(term: XPathTerm) -> Vec<Self> {
        let mut found = Vec::new();
        collect(term.expr, None, &mut found);
        found
    }

    pub fn term(&self) -> XPathTerm<'_> {
        XPathTerm::new(&self.expr)
    }
}

/// `context` selects the nodes that the enclosing predicate is applied to.
fn collect(expr: &Expr, context: Option<&PathExpr>, found: &mut Vec<NumericOperand>) {
    let operands = syntax::operands(expr);
    let has_type = |wanted| operands.iter().any(|operand| Type::of(operand) == wanted);
    let converted = match (expr, syntax::primary(expr)) {
        (Expr::Relational(..) | Expr::Additive(..) | Expr::Multiplicative(..) | Expr::Negate(_), _) => &operands[..],
        (Expr::Equality(..), _) if has_type(Type::Number) => &operands[..],
        (_, Some(PrimaryExpr::Function(call))) => match call.name.local.as_str() {
            "number" | "sum" | "floor" | "ceiling" | "round" => &operands[..],
            "substring" => &operands[1..],
            _ => &[],
        },
        _ => &[],
    };
    for &operand in converted {
        let is_ordered = matches!(expr, Expr::Relational(..));
        let operand = if is_ordered { without_number(operand) } else { operand };
        if matches!(Type::of(operand), Type::NodeSet | Type::String)
            && let Some(expr) = anchored(syntax::unwrapped(operand), context)
        {
            found.push(NumericOperand { expr, is_ordered });
        }
    }
    for operand in operands {
        collect(operand, context, found);
    }
    let Expr::Path(path) = expr else { return };
    if let Some(FilterExpr { primary, predicates }) = syntax::filter(expr) {
        for predicate in predicates {
            let nodes = PathExpr::Filter(FilterExpr { primary: primary.clone(), predicates: Vec::new() });
            collect(predicate, Some(&nodes), found);
        }
    }
    for (index, step) in syntax::steps(expr).iter().enumerate() {
        for predicate in &step.predicates {
            let mut nodes = path.clone();
            if let PathExpr::Location(way) | PathExpr::FilterLocation(_, way) = &mut nodes {
                way.steps.truncate(index + 1);
                way.steps[index].predicates.clear();
            }
            if let Some(Expr::Path(nodes)) = anchored(&Expr::Path(nodes), context) {
                collect(predicate, Some(&nodes), found);
            }
        }
    }
}

/// `number($date)` is no more ordered than `$date`.
fn without_number(expr: &Expr) -> &Expr {
    match syntax::primary(syntax::unwrapped(expr)) {
        Some(PrimaryExpr::Function(call)) if call.name.local == "number" => call.args.first().unwrap_or(expr),
        _ => expr,
    }
}

/// `expr` as it reads outside the predicate that it is in, where that can be written.
fn anchored(expr: &Expr, context: Option<&PathExpr>) -> Option<Expr> {
    let Some(context) = context else { return Some(expr.clone()) };
    let Expr::Path(PathExpr::Location(LocationPath { is_absolute: false, steps })) = expr else {
        let uses = Uses::of(expr);
        return (uses.children.is_empty() && !uses.everything).then(|| expr.clone());
    };
    let longer = |way: &LocationPath| LocationPath { steps: [&way.steps[..], steps].concat(), ..*way };
    Some(Expr::Path(match context {
        PathExpr::Location(way) => PathExpr::Location(longer(way)),
        PathExpr::FilterLocation(filter, way) => PathExpr::FilterLocation(filter.clone(), longer(way)),
        PathExpr::Filter(filter) => {
            PathExpr::FilterLocation(filter.clone(), LocationPath { is_absolute: false, steps: steps.clone() })
        }
    }))
}
