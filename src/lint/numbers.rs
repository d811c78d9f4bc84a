//! Warnings about values that a condition depends on, and that are not what an expression takes them for:
//! text that is ordered, numbers with an exponent, and the names of files.

use super::Warnings;
use super::odd_values::{OddValues, exponent_number, is_copy, is_file};
use crate::dataflow::{Flow, Site};
use crate::model::Model;
use crate::words;
use crate::xpath::{NumericOperand, XPathTerm, parse_number};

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
        for operand in NumericOperand::all_in(site.expression.term()) {
            let (texts, has_others) = odd_texts(site, operand.term(), &odd);
            if runs_in_gwes {
                exponent(site, &texts, warnings);
            }
            // A word among numbers, such as `n/a`, is meant to fail the test. A date or a version is not.
            let is_suspect = |text: &&String| !has_others || text.contains(|c: char| c.is_ascii_digit());
            if operand.is_ordered
                && let Some(text) = texts.iter().filter(is_suspect).find(|text| is_plain_text(text))
            {
                ordered_text(site, text, warnings);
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
                let effect = "GWES evaluates this on the XML in that file, not on its name";
                let help = "put the file's content in the token, or leave the token empty so that its value is unknown";
                (format!("`${name}` can be {file}, and {effect}"), help.into())
            });
        }
    }
}

fn exponent(site: &Site, texts: &[String], warnings: &mut Warnings) {
    if let Some((text, number)) = texts.iter().find_map(|text| Some((text, exponent_number(text)?))) {
        warnings.add("exponent", &site.expression.span, || {
            let message =
                format!("GWES reads {} as a number here, but XPath 1.0 and gwcheck do not", words::brief(text.trim()));
            (message, format!("write the value as {}", words::brief(&number.to_string())))
        });
    }
}

fn is_plain_text(text: &str) -> bool {
    let has_own_warning = exponent_number(text).is_some() || text.trim_start().starts_with("file://");
    !has_own_warning && !text.trim().is_empty()
}

fn ordered_text(site: &Site, text: &str, warnings: &mut Warnings) {
    warnings.add("ordered-text", &site.expression.span, || {
        let text = words::brief(text.trim());
        let marks: String = "-/:T ".chars().filter(|&mark| text.contains(mark)).collect();
        let is_date = text.starts_with(|c: char| c.is_ascii_digit())
            && text.chars().all(|c| c.is_ascii_digit() || marks.contains(c));
        let fix = if is_date {
            format!("compare numbers: `translate(…, '{marks}', '')` makes one of such a text")
        } else {
            "compare numbers, or test the text with `=`".into()
        };
        (format!("XPath orders only numbers, so `<`, `<=`, `>` and `>=` are all false for '{text}'"), fix)
    });
}

/// Texts of `operand` that are no numbers, and whether it can have other values.
fn odd_texts(site: &Site, operand: XPathTerm, odd: &OddValues) -> (Vec<String>, bool) {
    let uses = operand.uses();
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
