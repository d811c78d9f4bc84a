//! Writes a syntax tree as XPath again, with other names for its variables.

use xpath_eval::{
    AdditiveOp, Axis, EqualityOp, Expr, FilterExpr, MultiplicativeOp, NodeTest, PathExpr, PrimaryExpr, RelationalOp,
    Step,
};

use super::tree::spell_number;

pub struct Printer<'p> {
    /// The text for the variable with this name.
    pub variable: &'p dyn Fn(&str) -> String,
}

impl Printer<'_> {
    /// The tree keeps the author's parentheses, so none has to be added.
    pub fn expr(&self, expr: &Expr) -> String {
        let (left, operator, right) = match expr {
            Expr::Path(path) => return self.path(path),
            Expr::Negate(inner) => return format!("-{}", self.expr(inner)),
            Expr::Or(left, right) => (left, "or", right),
            Expr::And(left, right) => (left, "and", right),
            Expr::Union(left, right) => (left, "|", right),
            Expr::Equality(left, EqualityOp::Eq, right) => (left, "=", right),
            Expr::Equality(left, EqualityOp::Ne, right) => (left, "!=", right),
            Expr::Relational(left, RelationalOp::Lt, right) => (left, "<", right),
            Expr::Relational(left, RelationalOp::Le, right) => (left, "<=", right),
            Expr::Relational(left, RelationalOp::Gt, right) => (left, ">", right),
            Expr::Relational(left, RelationalOp::Ge, right) => (left, ">=", right),
            Expr::Additive(left, AdditiveOp::Add, right) => (left, "+", right),
            Expr::Additive(left, AdditiveOp::Sub, right) => (left, "-", right),
            Expr::Multiplicative(left, MultiplicativeOp::Mul, right) => (left, "*", right),
            Expr::Multiplicative(left, MultiplicativeOp::Div, right) => (left, "div", right),
            Expr::Multiplicative(left, MultiplicativeOp::Mod, right) => (left, "mod", right),
        };
        format!("{} {operator} {}", self.expr(left), self.expr(right))
    }

    fn path(&self, path: &PathExpr) -> String {
        match path {
            PathExpr::Filter(filter) => self.filter(filter),
            PathExpr::FilterLocation(filter, way) => format!("{}/{}", self.filter(filter), self.steps(&way.steps)),
            PathExpr::Location(way) if way.steps.is_empty() => "(/)".into(),
            PathExpr::Location(way) if way.is_absolute => format!("/{}", self.steps(&way.steps)),
            PathExpr::Location(way) => self.steps(&way.steps),
        }
    }

    fn filter(&self, FilterExpr { primary, predicates }: &FilterExpr) -> String {
        let primary = match primary {
            PrimaryExpr::Variable(name) => (self.variable)(&name.local),
            PrimaryExpr::Parenthesized(inner) => format!("({})", self.expr(inner)),
            PrimaryExpr::Literal(text) if text.contains('\'') => format!("\"{text}\""),
            PrimaryExpr::Literal(text) => format!("'{text}'"),
            PrimaryExpr::Number(number) if number.is_infinite() => "(1 div 0)".into(),
            PrimaryExpr::Number(number) => spell_number(*number),
            PrimaryExpr::Function(call) => {
                let arguments = Vec::from_iter(call.args.iter().map(|argument| self.expr(argument)));
                format!("{}({})", call.name.local, arguments.join(", "))
            }
        };
        primary + &self.predicates(predicates)
    }

    fn predicates(&self, predicates: &[Expr]) -> String {
        predicates.iter().map(|predicate| format!("[{}]", self.expr(predicate))).collect()
    }

    fn steps(&self, steps: &[Step]) -> String {
        Vec::from_iter(steps.iter().map(|step| self.step(step))).join("/")
    }

    fn step(&self, Step { axis, node_test, predicates }: &Step) -> String {
        let axis = match axis {
            Axis::SelfAxis if *node_test == NodeTest::Node && predicates.is_empty() => return ".".into(),
            Axis::Child => "",
            Axis::Attribute => "@",
            Axis::Ancestor => "ancestor::",
            Axis::AncestorOrSelf => "ancestor-or-self::",
            Axis::Descendant => "descendant::",
            Axis::DescendantOrSelf => "descendant-or-self::",
            Axis::Following => "following::",
            Axis::FollowingSibling => "following-sibling::",
            Axis::Namespace => "namespace::",
            Axis::Parent => "parent::",
            Axis::Preceding => "preceding::",
            Axis::PrecedingSibling => "preceding-sibling::",
            Axis::SelfAxis => "self::",
        };
        let test = match node_test {
            NodeTest::AnyName => "*".into(),
            NodeTest::NamespaceWildcard(prefix) => format!("{prefix}:*"),
            NodeTest::QName(name) => match &name.prefix {
                Some(prefix) => format!("{prefix}:{}", name.local),
                None => name.local.clone(),
            },
            NodeTest::Node => "node()".into(),
            NodeTest::Text => "text()".into(),
            NodeTest::Comment => "comment()".into(),
            NodeTest::ProcessingInstruction(_) => "processing-instruction()".into(),
        };
        format!("{axis}{test}{}", self.predicates(predicates))
    }
}
