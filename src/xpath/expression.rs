//! A parsed XPath expression and its evaluation.

use std::sync::Arc;

use xpath_eval::{EvaluationContext, Expr, Node, QName, Value as XPath};

use super::path::Field;
use super::print::Printer;
use super::syntax::Uses;
use super::term::{PathStep, XPathTerm};
use super::tree::{Cursor, Tree};
use super::validate;
use super::value::{BUILT_IN_PREFIXES, Name, Value};
use crate::budget::checkpoint;
use crate::diagnostic::{Diagnostic, Fallible};
use crate::source::Span;
use crate::words;

pub const MAX_VALUE_BYTES: usize = 16 << 20;
/// For the size of an expression's variables times its length.
pub const MAX_WORKING_BYTES: usize = 1 << 30;

/// What people write who come from other languages.
const HABITS: [(&str, &str); 5] = [
    ("==", "XPath compares with a single `=`"),
    ("&&", "write `and`"),
    ("||", "write `or`"),
    ("<>", "write `!=`"),
    (",", "the items of a list are separated by `;`"),
];

/// The prefixes in scope, with their URIs.
pub type Namespaces = Arc<[(String, String)]>;

/// The values of variables, by name.
pub type Scope<'a> = [(&'a str, &'a Value)];

/// The limit that the expression at a position ran into.
pub enum Overrun {
    /// It makes too large a value.
    Output(Span),
    /// It is given too large values.
    Input(Span),
    Cost(Span),
}

#[derive(Clone)]
pub struct Expression {
    /// On one line.
    pub text: String,
    pub span: Span,
    syntax: Expr,
    pub uses: Uses,
    namespaces: Namespaces,
}

impl Expression {
    pub fn parse(text: &str, span: &Span, namespaces: &Namespaces) -> Fallible<Self> {
        checkpoint();
        let one_line = text.lines().map(str::trim).collect::<Vec<_>>().join(" ").trim().to_owned();
        let parse = || -> Fallible<Expr> {
            validate::size(text)?;
            let syntax = xpath_eval::parse(text).map_err(|error| {
                let error = Diagnostic::error(
                    "bad-xpath",
                    format!("`{}` is not XPath: {}", words::brief(&one_line), error.message),
                );
                match HABITS.iter().find(|(habit, _)| text.contains(habit)) {
                    Some(&(_, help)) => error.help(help),
                    None if !one_line.contains(['$', '\'', '"', '(', ' ']) => error.help(format!(
                        "write `'{}'` if the text is meant; a number has only digits and one point",
                        words::brief(&one_line)
                    )),
                    None => error,
                }
            })?;
            validate::meaning(&syntax, namespaces)?;
            Ok(syntax)
        };
        let syntax = parse().map_err(|error| error.at(span))?;
        Ok(Self {
            uses: Uses::of(&syntax),
            text: one_line,
            span: span.clone(),
            syntax,
            namespaces: Arc::clone(namespaces),
        })
    }

    /// With other names for its variables, though its text stays as it was written.
    pub fn renamed(&self, rename: &dyn Fn(&str) -> String) -> Fallible<Self> {
        let text = Printer { variable: &|name| format!("${}", rename(name)) }.expr(&self.syntax);
        Ok(Self { text: self.text.clone(), ..Self::parse(&text, &self.span, &self.namespaces)? })
    }

    /// A part of it, as an expression of its own.
    pub(super) fn with_syntax(&self, part: &Expr) -> Self {
        Self {
            text: Printer { variable: &|name| format!("${name}") }.expr(part),
            span: self.span.clone(),
            syntax: part.clone(),
            uses: Uses::of(part),
            namespaces: Arc::clone(&self.namespaces),
        }
    }

    /// `None` unless the step selects all children or attributes of one name.
    pub fn field(&self, step: PathStep) -> Option<Field> {
        let namespace = step.prefix().and_then(|prefix| self.namespace(prefix));
        let name = Name { namespace, local: step.field_name()?.into(), prefix: None };
        Some(if step.is_to_attribute() { Field::Attribute(name) } else { Field::Element(name) })
    }

    pub fn term(&self) -> XPathTerm<'_> {
        XPathTerm::new(&self.syntax)
    }

    pub fn namespace(&self, prefix: &str) -> Option<String> {
        let declared = self.namespaces.iter().map(|(known, uri)| (known.as_str(), uri.as_str()));
        declared.chain(BUILT_IN_PREFIXES).find(|&(known, _)| known == prefix).map(|(_, uri)| uri.into())
    }

    /// The text of each node that `part` selects, or else of its value.
    pub fn texts(&self, part: XPathTerm, scope: &Scope) -> Result<Vec<String>, Overrun> {
        self.evaluate(part.expr, scope, |result| match result {
            XPath::NodeSet(nodes) => nodes.into_iter().map(Node::string_value).collect(),
            other => vec![other.to_xpath_string()],
        })
    }

    pub fn holds(&self, scope: &Scope) -> Result<bool, Overrun> {
        self.evaluate(&self.syntax, scope, |result| result.to_boolean())
    }

    /// The token that the expression makes.
    pub fn value(&self, scope: &Scope) -> Result<Value, Overrun> {
        if scope.iter().any(|&(name, value)| *value == Value::Unknown && self.uses.includes(name)) {
            return Ok(Value::Unknown);
        }
        let value = self.evaluate(&self.syntax, scope, |result| match result {
            XPath::NodeSet(nodes) => {
                let first = nodes.into_iter().min_by(|a, b| a.document_order(*b));
                first.map_or_else(|| Value::text(""), Cursor::to_value)
            }
            other => Value::text(&other.to_xpath_string()),
        })?;
        if value.size() > MAX_VALUE_BYTES { Err(Overrun::Output(self.span.clone())) } else { Ok(value) }
    }

    /// Evaluates `part`, which is this expression or one of its operands.
    fn evaluate<T>(&self, part: &Expr, scope: &Scope, convert: impl FnOnce(XPath<Cursor>) -> T) -> Result<T, Overrun> {
        checkpoint();
        let used = || scope.iter().copied().filter(|(name, _)| self.uses.includes(name));
        // Each mention of a variable can copy it, so this bounds the memory of the result.
        if used().map(|(_, value)| value.size()).sum::<usize>().saturating_mul(self.text.len()) > MAX_WORKING_BYTES {
            return Err(Overrun::Input(self.span.clone()));
        }
        let tree = Tree::new(used());
        let variables = |name: &QName| tree.variable(&name.local).map(|node| XPath::NodeSet(vec![node]));
        let namespaces = |prefix: &str| self.namespace(prefix);
        let mut context = EvaluationContext::new(tree.context());
        context.variables = Some(&variables);
        context.namespaces = Some(&namespaces);
        let result = xpath_eval::evaluate(part, &context).map(convert);
        result.ok().filter(|_| !tree.is_exhausted()).ok_or_else(|| Overrun::Cost(self.span.clone()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Fallible<Expression> {
        Expression::parse(text, &Span::detached("test", text), &Arc::default())
    }

    #[test]
    fn leaving_out_unused_variables_changes_no_result() {
        let values = ["1", "20", "300"].map(Value::text);
        let scope = [("a", &values[0]), ("b", &values[1]), ("c", &values[2])];
        let texts = [
            "$a + b",
            "string()",
            "number(.)",
            "sum(*)",
            "$a/..",
            "$a/following-sibling::*[2]",
            "/data/c",
            "//b",
            "/c",
            "$a[../c = 300]",
            "$a[. = 1]",
            "$b/preceding::*",
            "count(node())",
            "string-length()",
            "$a[/data/b]",
            "/",
            "$a[string() = '1']",
            "./b",
            "$c[. > $b]",
            "a | c",
            "name(*[2])",
        ];
        for text in texts {
            let narrow = parse(text).unwrap();
            let wide = Expression { uses: Uses { everything: true, ..Uses::default() }, ..narrow.clone() };
            assert_eq!(narrow.value(&scope).ok(), wide.value(&scope).ok(), "{text}");
        }
    }

    #[test]
    fn errors_are_found_without_evaluating() {
        for text in ["count(1)", "1 | 2", "'a'/b", "cont($x)", "not()", "p:a", "$x =", "(1)[1]", "$p:x"] {
            assert_eq!(parse(text).err().expect(text).code, "bad-xpath", "{text}");
        }
    }

    #[test]
    fn an_exponential_expression_gives_up() {
        let text = format!("{}0{}", "//node()[".repeat(30), "]".repeat(30));
        let value = Value::text("1");
        assert!(parse(&text).unwrap().holds(&[("a", &value), ("b", &value)]).is_err());
    }
}
