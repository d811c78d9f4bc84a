//! Questions about the shape of an XPath syntax tree.

use xpath_eval::{Axis, Expr, FilterExpr, NodeTest, PathExpr, PrimaryExpr, QName, Step};

/// What an expression gives. Variables are always node-sets, so the text decides.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    NodeSet,
    Boolean,
    Number,
    String,
}

impl Type {
    pub fn of(expr: &Expr) -> Self {
        match expr {
            Expr::Or(..) | Expr::And(..) | Expr::Equality(..) | Expr::Relational(..) => Self::Boolean,
            Expr::Additive(..) | Expr::Multiplicative(..) | Expr::Negate(_) => Self::Number,
            Expr::Union(..) | Expr::Path(_) => primary(expr).map_or(Self::NodeSet, Self::of_primary),
        }
    }

    pub fn of_primary(primary: &PrimaryExpr) -> Self {
        match primary {
            PrimaryExpr::Variable(_) => Self::NodeSet,
            PrimaryExpr::Parenthesized(inner) => Self::of(inner),
            PrimaryExpr::Literal(_) => Self::String,
            PrimaryExpr::Number(_) => Self::Number,
            PrimaryExpr::Function(call) => match call.name.local.as_str() {
                "id" => Self::NodeSet,
                "starts-with" | "contains" | "boolean" | "not" | "true" | "false" | "lang" => Self::Boolean,
                "last" | "position" | "count" | "string-length" => Self::Number,
                "number" | "sum" | "floor" | "ceiling" | "round" => Self::Number,
                _ => Self::String,
            },
        }
    }
}

/// The expression inside any number of parentheses.
pub fn unwrapped(expr: &Expr) -> &Expr {
    match primary(expr) {
        Some(PrimaryExpr::Parenthesized(inner)) => unwrapped(inner),
        _ => expr,
    }
}

/// A variable, literal, call or parenthesis, with nothing applied to it.
pub fn primary(expr: &Expr) -> Option<&PrimaryExpr> {
    match expr {
        Expr::Path(PathExpr::Filter(FilterExpr { primary, predicates })) if predicates.is_empty() => Some(primary),
        _ => None,
    }
}

/// The parts of `expr` that are evaluated at its own context node.
pub fn operands(expr: &Expr) -> Vec<&Expr> {
    match expr {
        Expr::Or(left, right)
        | Expr::And(left, right)
        | Expr::Union(left, right)
        | Expr::Equality(left, _, right)
        | Expr::Relational(left, _, right)
        | Expr::Additive(left, _, right)
        | Expr::Multiplicative(left, _, right) => vec![left, right],
        Expr::Negate(inner) => vec![inner],
        Expr::Path(PathExpr::Location(_)) => Vec::new(),
        Expr::Path(PathExpr::Filter(filter) | PathExpr::FilterLocation(filter, _)) => match &filter.primary {
            PrimaryExpr::Parenthesized(inner) => vec![inner],
            PrimaryExpr::Function(call) => call.args.iter().collect(),
            _ => Vec::new(),
        },
    }
}

pub fn steps(expr: &Expr) -> &[Step] {
    match expr {
        Expr::Path(PathExpr::Location(path) | PathExpr::FilterLocation(_, path)) => &path.steps,
        _ => &[],
    }
}

/// The expression that a path starts from, unless it starts from the context node or the root.
pub fn filter(expr: &Expr) -> Option<&FilterExpr> {
    match expr {
        Expr::Path(PathExpr::Filter(filter) | PathExpr::FilterLocation(filter, _)) => Some(filter),
        _ => None,
    }
}

/// Calls `visit` on every part of `expr`, and tells it whether that part is inside a predicate.
pub fn walk<'e>(expr: &'e Expr, in_predicate: bool, visit: &mut impl FnMut(&'e Expr, bool)) {
    visit(expr, in_predicate);
    for operand in operands(expr) {
        walk(operand, in_predicate, visit);
    }
    let on_filter = filter(expr).into_iter().flat_map(|filter| &filter.predicates);
    for predicate in on_filter.chain(steps(expr).iter().flat_map(|step| &step.predicates)) {
        walk(predicate, true, visit);
    }
}

pub fn prefix(step: &Step) -> Option<&str> {
    match &step.node_test {
        NodeTest::NamespaceWildcard(prefix) => Some(prefix),
        NodeTest::QName(name) => name.prefix.as_deref(),
        _ => None,
    }
}

/// The name of a step to an unprefixed child.
pub fn child_name(step: &Step) -> Option<&str> {
    match &step.node_test {
        NodeTest::QName(QName { prefix: None, local }) if step.axis == Axis::Child => Some(local),
        _ => None,
    }
}

/// Splits `$x/a/b` or `x/a/b`, outside a predicate, into the variable and the steps from it.
pub fn variable_path(expr: &Expr) -> Option<(&str, &[Step])> {
    match unwrapped(expr) {
        Expr::Path(PathExpr::Location(path)) if !path.is_absolute => {
            let (first, rest) = path.steps.split_first()?;
            Some((child_name(first).filter(|_| first.predicates.is_empty())?, rest))
        }
        expr => match filter(expr)? {
            FilterExpr { primary: PrimaryExpr::Variable(name), predicates } if predicates.is_empty() => {
                Some((&name.local, steps(expr)))
            }
            _ => None,
        },
    }
}

/// The variables that an expression can depend on.
#[derive(Clone, Debug, Default)]
pub struct Uses {
    /// Written as `$x`.
    pub variables: Vec<String>,
    /// Written as `x`: a step from the context node.
    pub children: Vec<String>,
    /// It can wander from the context node to any variable.
    pub everything: bool,
}

impl Uses {
    pub fn of(expr: &Expr) -> Self {
        let mut uses = Self::default();
        walk(expr, false, &mut |part, in_predicate| uses.add(part, in_predicate));
        for names in [&mut uses.variables, &mut uses.children] {
            names.sort();
            names.dedup();
        }
        uses
    }

    fn add(&mut self, part: &Expr, in_predicate: bool) {
        use Axis::{Attribute, Child, Descendant, DescendantOrSelf, SelfAxis};
        let stays_inside =
            |step: &Step| matches!(step.axis, Child | Attribute | Descendant | DescendantOrSelf | SelfAxis);
        self.everything |= !steps(part).iter().all(stays_inside);
        if let Expr::Path(PathExpr::Location(path)) = part {
            match (path.is_absolute, path.steps.first().and_then(child_name)) {
                (true, first) => self.everything |= first.is_none_or(|name| name == "data"),
                (false, _) if in_predicate => {}
                (false, Some(name)) => self.children.push(name.into()),
                (false, None) => self.everything = true,
            }
        }
        match filter(part).map(|filter| &filter.primary) {
            Some(PrimaryExpr::Variable(name)) => self.variables.push(name.local.clone()),
            Some(PrimaryExpr::Function(call)) if call.args.is_empty() && !in_predicate => {
                let reads_context = ["string", "number", "string-length", "normalize-space"];
                self.everything |= reads_context.contains(&call.name.local.as_str());
            }
            _ => {}
        }
    }

    pub fn includes(&self, name: &str) -> bool {
        self.everything || self.variables.iter().chain(&self.children).any(|used| used == name)
    }
}
