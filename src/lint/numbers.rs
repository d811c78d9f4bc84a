//! Warnings about values that a condition depends on, and that are not what an expression takes them for:
//! text that is ordered, numbers with an exponent, and the names of files.

use xpath_eval::{Expr, FilterExpr, LocationPath, PathExpr, PrimaryExpr};

use super::Warnings;
use super::odd_values::{OddValues, exponent_number, is_copy, is_file};
use crate::dataflow::{Flow, Site};
use crate::model::Model;
use crate::words;
use crate::xpath::parse_number;
use crate::xpath::syntax::{self, Type, Uses};

pub fn lint(model: &Model, warnings: &mut Warnings) {
    if model.transitions.iter().all(|transition| transition.conditions.is_empty()) {
        return;
    }
    let flow = Flow::of(model);
    let seen = flow.seen();
    let odd = OddValues::of(model, &flow, &seen);
    for site in flow.sites.iter().filter(|site| site.target.is_none_or(|target| seen[target])) {
        // A site that gives a result is a stated value, which GWES never sees.
        let runs_in_gwes = site.target.is_none_or(|target| target < model.places.len());
        if runs_in_gwes {
            file_token(site, &odd, warnings);
        }
        let mut operands = Vec::new();
        numeric_operands(&site.expression.syntax, None, &mut operands);
        for Operand { expr, is_ordered } in operands {
            let (texts, has_others) = odd_texts(site, &expr, &odd);
            if runs_in_gwes {
                exponent(site, &texts, warnings);
            }
            if is_ordered {
                ordered_text(site, &texts, has_others, warnings);
            }
        }
    }
}

fn file_token(site: &Site, odd: &OddValues, warnings: &mut Warnings) {
    for &(name, holder) in &site.variables {
        if let Some(file) = odd.examples(holder).find(|value| is_file(value))
            && !is_copy(site)
            && !site.uses_of(name).is_empty()
        {
            warnings.add("file-token", &site.expression.span, || {
                let file = words::value(file.to_string().trim());
                (
                    format!(
                        "`${name}` can be {file}, and GWES evaluates this on the XML in that file, not on its name"
                    ),
                    "put the file's content in the token, or leave the token empty so that its value is unknown".into(),
                )
            });
        }
    }
}

fn exponent(site: &Site, texts: &[String], warnings: &mut Warnings) {
    if let Some((text, number)) = texts.iter().find_map(|text| Some((text, exponent_number(text)?))) {
        warnings.add("exponent", &site.expression.span, || {
            (
                format!("GWES reads {} as a number here, but XPath 1.0 and gwcheck do not", words::brief(text.trim())),
                format!("write the value as {}", words::brief(&number.to_string())),
            )
        });
    }
}

/// A word among numbers, such as `n/a`, is meant to fail the test. A date or a version is not.
fn ordered_text(site: &Site, texts: &[String], has_others: bool, warnings: &mut Warnings) {
    let is_meant_as_ordered = |text: &&String| {
        let has_own_warning = exponent_number(text).is_some() || text.trim_start().starts_with("file://");
        let has_digits = text.contains(|c: char| c.is_ascii_digit());
        !has_own_warning && !text.trim().is_empty() && (has_digits || !has_others)
    };
    if let Some(text) = texts.iter().find(is_meant_as_ordered) {
        warnings.add("ordered-text", &site.expression.span, || {
            let text = words::brief(text.trim());
            let marks: String = "-/:T ".chars().filter(|&mark| text.contains(mark)).collect();
            let is_date = text.starts_with(|c: char| c.is_ascii_digit())
                && text.chars().all(|c| c.is_ascii_digit() || marks.contains(c));
            let fix = match is_date {
                true => format!("compare numbers: `translate(…, '{marks}', '')` makes one of such a text"),
                false => "compare numbers, or test the text with `=`".into(),
            };
            (format!("XPath orders only numbers, so `<`, `<=`, `>` and `>=` are all false for '{text}'"), fix)
        });
    }
}

/// Texts of `operand` that are no numbers, and whether it can have other values.
fn odd_texts(site: &Site, operand: &Expr, odd: &OddValues) -> (Vec<String>, bool) {
    let uses = Uses::of(operand);
    let variables: Vec<_> = site.variables.iter().filter(|(name, _)| uses.includes(name)).collect();
    let (mut texts, mut has_others) = (Vec::new(), false);
    match variables[..] {
        [] => texts.extend(site.expression.texts(operand, &[]).unwrap_or_default()),
        [&(name, holder)] => {
            has_others = odd.has_others(holder);
            for value in odd.examples(holder) {
                texts.extend(site.expression.texts(operand, &[(name, value)]).unwrap_or_default());
            }
        }
        _ => {}
    }
    has_others |= texts.iter().any(|text| parse_number(text).is_some());
    texts.retain(|text| parse_number(text).is_none());
    (texts, has_others)
}

/// Text or nodes that an expression turns into numbers.
struct Operand {
    /// It can be evaluated by itself, even if it was taken from a predicate.
    expr: Expr,
    is_ordered: bool,
}

/// `context` selects the nodes that the enclosing predicate is applied to.
fn numeric_operands(expr: &Expr, context: Option<&PathExpr>, found: &mut Vec<Operand>) {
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
            found.push(Operand { expr, is_ordered });
        }
    }
    for operand in operands {
        numeric_operands(operand, context, found);
    }
    let Expr::Path(path) = expr else { return };
    if let Some(FilterExpr { primary, predicates }) = syntax::filter(expr) {
        for predicate in predicates {
            let nodes = PathExpr::Filter(FilterExpr { primary: primary.clone(), predicates: Vec::new() });
            numeric_operands(predicate, Some(&nodes), found);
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
                numeric_operands(predicate, Some(&nodes), found);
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
