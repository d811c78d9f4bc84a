//! Finds, before anything runs, every error that evaluating an expression could raise.
//! Variables are always node-sets, so all types are known from the text.

use xpath_eval::{Axis, Expr, FunctionCall, NodeTest, PathExpr, PrimaryExpr};

use super::syntax::{self, Type};
use super::value::BUILT_IN_PREFIXES;
use crate::diagnostic::{Diagnostic, Fallible};
use crate::words;

const LONGEST: usize = 16 * 1024;
const DEEPEST: usize = 64;

/// Name, least and most arguments, and whether these must be node-sets.
const FUNCTIONS: [(&str, usize, usize, bool); 27] = [
    ("last", 0, 0, false),
    ("position", 0, 0, false),
    ("count", 1, 1, true),
    ("id", 1, 1, false),
    ("local-name", 0, 1, true),
    ("namespace-uri", 0, 1, true),
    ("name", 0, 1, true),
    ("string", 0, 1, false),
    ("concat", 2, usize::MAX, false),
    ("starts-with", 2, 2, false),
    ("contains", 2, 2, false),
    ("substring-before", 2, 2, false),
    ("substring-after", 2, 2, false),
    ("substring", 2, 3, false),
    ("string-length", 0, 1, false),
    ("normalize-space", 0, 1, false),
    ("translate", 3, 3, false),
    ("boolean", 1, 1, false),
    ("not", 1, 1, false),
    ("true", 0, 0, false),
    ("false", 0, 0, false),
    ("lang", 1, 1, false),
    ("number", 0, 1, false),
    ("sum", 1, 1, true),
    ("floor", 1, 1, false),
    ("ceiling", 1, 1, false),
    ("round", 1, 1, false),
];

/// The parser and the evaluator recurse, so size comes first.
pub fn size(text: &str) -> Fallible<()> {
    if text.len() > LONGEST {
        return Diagnostic::error("input-limit", format!("the expression is longer than {LONGEST} bytes")).fail();
    }
    let (mut depth, mut quote) = (0usize, None);
    for character in text.chars() {
        match (quote, character) {
            (Some(open), _) if open == character => quote = None,
            (None, '\'' | '"') => quote = Some(character),
            (None, '(' | '[') => depth += 1,
            (None, ')' | ']') => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > DEEPEST {
            return Diagnostic::error("input-limit", format!("the expression nests more than {DEEPEST} deep")).fail();
        }
    }
    Ok(())
}

pub fn meaning(expr: &Expr, namespaces: &[(String, String)]) -> Fallible<()> {
    let mut result = Ok(());
    syntax::walk(expr, false, &mut |part, _| {
        if result.is_ok() {
            result = types(part).and_then(|()| names(part, namespaces));
        }
    });
    result
}

fn invalid(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("bad-xpath", message)
}

fn is_node_set(expr: &Expr) -> bool {
    Type::of(expr) == Type::NodeSet
}

fn types(part: &Expr) -> Fallible<()> {
    match part {
        Expr::Union(left, right) if !is_node_set(left) || !is_node_set(right) => {
            invalid("`|` joins paths, not values").help("write `or` to join conditions").fail()
        }
        Expr::Path(PathExpr::Filter(filter) | PathExpr::FilterLocation(filter, _)) => match &filter.primary {
            primary if syntax::primary(part).is_none() && Type::of_primary(primary) != Type::NodeSet => {
                invalid("only a variable or a path can be followed by `/` or `[`").fail()
            }
            PrimaryExpr::Function(call) => function(call),
            PrimaryExpr::Variable(name) if name.prefix.is_some() => invalid("a variable cannot have a prefix").fail(),
            _ => Ok(()),
        },
        _ => Ok(()),
    }
}

fn function(call: &FunctionCall) -> Fallible<()> {
    let name = call.name.prefix.iter().fold(call.name.local.clone(), |local, prefix| format!("{prefix}:{local}"));
    let Some(&(_, least, most, node_sets)) = FUNCTIONS.iter().find(|function| function.0 == name) else {
        return invalid(format!("XPath 1.0 has no function `{name}`")).suggest(&name, FUNCTIONS.map(|f| f.0)).fail();
    };
    if !(least..=most).contains(&call.args.len()) {
        return invalid(format!("`{name}` cannot take {}", words::count(call.args.len(), "argument"))).fail();
    }
    if node_sets && !call.args.iter().all(is_node_set) {
        return invalid(format!("`{name}` takes a variable or a path")).fail();
    }
    Ok(())
}

fn names(part: &Expr, namespaces: &[(String, String)]) -> Fallible<()> {
    for step in syntax::steps(part) {
        if matches!(step.node_test, NodeTest::Comment | NodeTest::ProcessingInstruction(_)) {
            return invalid("tokens do not keep comments or processing instructions").fail();
        }
        if step.axis == Axis::Namespace {
            return invalid("tokens do not keep namespace declarations").help("use `namespace-uri()`").fail();
        }
        if let Some(prefix) = syntax::prefix(step)
            && namespaces.iter().all(|(known, _)| known != prefix)
            && BUILT_IN_PREFIXES.iter().all(|&(known, _)| known != prefix)
        {
            let help = format!("add `xmlns:{prefix}=\"…\"` to the workflow element");
            return invalid(format!("the prefix `{prefix}` is not declared")).help(help).fail();
        }
    }
    Ok(())
}
