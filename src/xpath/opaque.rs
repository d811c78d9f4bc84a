//! A part of an expression that is not reasoned about. All that is known is that the same function of
//! the same values has the same result.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use xpath_eval::{Axis, Expr, NodeTest, PathExpr, PrimaryExpr, Step};

use super::expression::{Expression, Overrun};
use super::path::Field;
use super::print::Printer;
use super::syntax::{self, Type, Uses};
use super::term::XPathTerm;
use super::tree::spell_number;
use super::value::{Name, Value};

/// The name to try where any will do.
const WILDCARD: &str = "item";

/// Two are equal if they differ at most in the names of their variables.
pub struct Function {
    key: String,
    body: Expression,
    parameters: Vec<String>,
}

/// What an argument could be made of, to change a function's result.
#[derive(Default)]
pub struct Hints {
    /// By the index of the argument.
    pub paths: Vec<(usize, Vec<Field>)>,
    pub literals: Vec<String>,
}

impl Function {
    /// Also returns the index in `names` of each argument.
    pub(super) fn new(whole: &Expression, part: &Expr, names: &[&str]) -> (Self, Vec<usize>) {
        let (uses, parts) = (Uses::of(part), XPathTerm::new(part).parts());
        // Where a variable can be reached as an element, or asked for its name, the name matters.
        let is_anonymous = uses.children.is_empty() && !uses.everything && !parts.iter().any(asks_for_name);
        let names_itself = |step: &Step| matches!(step.axis, Axis::SelfAxis | Axis::DescendantOrSelf);
        let steps = || parts.iter().flat_map(|part| syntax::steps(part.expr));
        let is_anonymous = is_anonymous && !steps().any(|step| names_itself(step) && step.node_test != NodeTest::Node);
        let mut arguments = Vec::from_iter((0..names.len()).filter(|&index| uses.includes(names[index])));
        if is_anonymous {
            let is_it = |part: &XPathTerm, index: usize| variable_at_start(part.expr) == Some(names[index]);
            arguments.sort_by_key(|&index| parts.iter().position(|part| is_it(part, index)));
        }
        let parameters = Vec::from_iter(arguments.iter().map(|&index| names[index].to_owned()));
        let numbered = |name: &str| format!("${}", parameters.iter().position(|own| own == name).unwrap_or(0));
        let mut key = Printer { variable: &numbered }.expr(part);
        key.extend(steps().filter_map(syntax::prefix).filter_map(|prefix| whole.namespace(prefix)));
        if !is_anonymous {
            key += &format!("{parameters:?}");
        }
        (Self { key, body: whole.with_syntax(part), parameters }, arguments)
    }

    pub fn result_type(&self) -> Type {
        self.body.term().result_type()
    }

    /// The text of each node that it selects, or else of its value.
    pub fn texts(&self, arguments: &[Value]) -> Result<Vec<String>, Overrun> {
        self.body.texts(self.body.term(), &self.scope(arguments))
    }

    pub fn value(&self, arguments: &[Value]) -> Result<Value, Overrun> {
        self.body.value(&self.scope(arguments))
    }

    fn scope<'a>(&'a self, arguments: &'a [Value]) -> Vec<(&'a str, &'a Value)> {
        self.parameters.iter().map(String::as_str).zip(arguments).collect()
    }

    /// With these texts for its arguments.
    pub fn show(&self, arguments: &[String]) -> String {
        let shown = |name: &str| self.parameter(name).map_or_else(|| name.into(), |index| arguments[index].clone());
        Printer { variable: &shown }.expr(self.body.term().expr)
    }

    fn parameter(&self, name: &str) -> Option<usize> {
        self.parameters.iter().position(|own| own == name)
    }

    /// For a path with predicates, or a `sum`: the argument and the plain path among whose nodes are all that it uses.
    pub fn source(&self) -> Option<(usize, Vec<Field>)> {
        let mut expr = syntax::unwrapped(self.body.term().expr);
        if let Some(PrimaryExpr::Function(call)) = syntax::primary(expr) {
            expr = syntax::unwrapped(call.args.first().filter(|_| call.name.local == "sum")?);
        }
        let plain = |step: &Step| {
            let is_plain = matches!((step.axis, &step.node_test), (Axis::Child | Axis::Attribute, NodeTest::QName(_)));
            self.field(step).filter(|_| is_plain)
        };
        Some((self.parameter(variable_at_start(expr)?)?, syntax::steps(expr).iter().map(plain).collect::<Option<_>>()?))
    }

    /// `wanted` are texts that its result is compared with.
    pub fn hints(&self, wanted: impl Iterator<Item = String>) -> Hints {
        let mut hints = Hints { paths: Vec::new(), literals: wanted.collect() };
        self.gather(self.body.term().expr, None, &mut hints);
        // A wildcard may be asked for its name, which one of the literals then is.
        if self.body.term().parts().iter().any(asks_for_name) {
            let names = hints.literals.iter().filter(|text| text.starts_with(char::is_alphabetic));
            let names = Vec::from_iter(names.filter(|text| text.chars().all(char::is_alphanumeric)).cloned());
            hints.paths.extend(names.iter().flat_map(|name| renamed_wildcards(&hints.paths, name)).collect::<Vec<_>>());
        }
        hints
    }

    /// `context` is the node that the enclosing predicate is applied to.
    fn gather(&self, expr: &Expr, context: Option<&(usize, Vec<Field>)>, hints: &mut Hints) {
        match syntax::primary(expr) {
            Some(PrimaryExpr::Literal(text)) => hints.literals.push(text.clone()),
            Some(PrimaryExpr::Number(number)) => hints.literals.push(spell_number(*number)),
            _ => {}
        }
        for operand in syntax::operands(expr) {
            self.gather(operand, context, hints);
        }
        let mut node = match (variable_at_start(expr), expr) {
            (Some(name), _) => self.parameter(name).map(|index| (index, Vec::new())),
            (None, Expr::Path(PathExpr::Location(_))) => context.cloned(),
            _ => None,
        };
        for predicate in syntax::filter(expr).into_iter().flat_map(|filter| &filter.predicates) {
            self.gather(predicate, node.as_ref(), hints);
        }
        for step in syntax::steps(expr) {
            match &mut node {
                Some((_, path)) => path.extend(self.field(step)),
                None => node = syntax::child_name(step).and_then(|name| Some((self.parameter(name)?, Vec::new()))),
            }
            step.predicates.iter().for_each(|predicate| self.gather(predicate, node.as_ref(), hints));
        }
        hints.paths.extend(node);
    }

    /// One that the step would select, if it leads downwards.
    fn field(&self, step: &Step) -> Option<Field> {
        let local = match &step.node_test {
            NodeTest::QName(name) => name.local.clone(),
            NodeTest::AnyName | NodeTest::NamespaceWildcard(_) => WILDCARD.into(),
            _ => return None,
        };
        let namespace = syntax::prefix(step).and_then(|prefix| self.body.namespace(prefix));
        let name = Name { namespace, local, prefix: None };
        match step.axis {
            Axis::Attribute => Some(Field::Attribute(name)),
            Axis::Child | Axis::Descendant | Axis::DescendantOrSelf => Some(Field::Element(name)),
            _ => None,
        }
    }
}

fn variable_at_start(expr: &Expr) -> Option<&str> {
    match &syntax::filter(expr)?.primary {
        PrimaryExpr::Variable(name) => Some(&name.local),
        _ => None,
    }
}

fn asks_for_name(part: &XPathTerm) -> bool {
    matches!(called(part.expr), Some("name" | "local-name"))
}

fn renamed_wildcards(paths: &[(usize, Vec<Field>)], local: &str) -> Vec<(usize, Vec<Field>)> {
    let renamed = |field: &Field| match field {
        Field::Element(name) if name.local == WILDCARD => Field::Element(Name { local: local.into(), ..name.clone() }),
        other => other.clone(),
    };
    paths.iter().map(|(argument, path)| (*argument, path.iter().map(renamed).collect())).collect()
}

fn called(expr: &Expr) -> Option<&str> {
    match syntax::primary(expr)? {
        PrimaryExpr::Function(call) => Some(&call.name.local),
        _ => None,
    }
}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl Eq for Function {}

impl PartialOrd for Function {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Function {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key.cmp(&other.key)
    }
}

impl Hash for Function {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key.hash(state);
    }
}
