//! XPath on tokens, against libxml2.
//!
//! The grammar avoids the points at which libxml2 departs from XPath 1.0. It writes numbers with 15 digits or an
//! exponent, so only counts are turned into text inside an expression. It reads `1e2` and `-` as numbers, and
//! decimals inexactly, so no text has `e`, `-` or `.`. From an attribute, its `following` skips the element's
//! content, so a step to an attribute comes last.
//!
//! The evaluator departs too: an empty `sum` is -0, and `round` loses the sign of a zero. Only a division shows
//! that, so 0 is added to each divisor.

use std::io::Write;
use std::process::{Command, Stdio};

use fastrand::Rng;

use super::{load, seeds};
use gwcheck::internals::modules::options::TokenOrder;
use gwcheck::internals::modules::source::Span;
use gwcheck::internals::modules::xpath::Expression;

const EXPRESSIONS_PER_DOCUMENT: usize = 100;
const VARIABLES: [&str; 2] = ["x", "y"];

/// Each kind of term: its letter, its forms without operands, and those with. `{K}` stands for a term of kind K.
#[rustfmt::skip]
const GRAMMAR: [(char, &[&str], &[&str]); 8] = [
    ('N', &["0", "1", "2", "3", "0.5", "2.5", "(-1)", "(-1.5)"], &[
        "({V} + {N})", "({N} - {V})", "({N} * {N})", "({N} div ({N} + 0))", "({N} mod {N})", "(-{N})",
        "number({V})", "count({P})", "sum({P})", "string-length({S})", "floor({N})", "ceiling({N})", "round({N})",
    ]),
    ('S', &["''", "'a'", "'ab'", "'1'", "' 2 '", "'ä b'"], &[
        "string({P})", "string({B})", "string(count({P}))", "concat({S}, {S})", "substring({S}, {N})",
        "substring({S}, {N}, {N})", "substring-before({S}, {S})", "substring-after({S}, {S})",
        "normalize-space({S})", "translate({S}, {S}, {S})", "name({P})", "local-name({P})",
    ]),
    ('B', &["true()", "false()"], &[
        "({V} = {V})", "({V} != {V})", "({V} < {V})", "({V} <= {V})", "({V} > {V})", "({V} >= {V})", "not({V})",
        "({V} and {V})", "({V} or {V})", "boolean({V})", "contains({S}, {S})", "starts-with({S}, {S})",
    ]),
    // A value of any type.
    ('V', &["1", "'a'", "$x", "$y/*"], &["{N}", "{S}", "{B}", "{P}"]),
    // A path.
    ('P', &["$x", "$y/*", "$x//a", "$y//text()", "$x//@k"], &["{E}", "{E}/@*", "{E}/text()", "({P} | {P})"]),
    // A path that selects no attributes.
    ('E', &["$x", "$y", "$x/*", "$y//*"], &["{E}/{A}", "{E}//b", "{E}/{A}[{C}]", "({E})[{C}]", "({E} | {E})"]),
    // A step along an axis.
    ('A', &[
        "a", "*", "node()", "parent::*", "self::b", "descendant::node()", "descendant-or-self::*", "ancestor::*",
        "ancestor-or-self::a", "following::*", "preceding::*", "following-sibling::node()", "preceding-sibling::*",
    ], &[]),
    // The condition of a predicate.
    ('C', &["1", "2", "last()", "position() > 1", "@k", "b"], &["{B}", ". = {V}", "@k < {V}", "count({A}) = {N}"]),
];

fn pick<'a>(random: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[random.usize(..choices.len())]
}

fn term(random: &mut Rng, kind: char, depth: usize) -> String {
    let &(_, leaves, nested) = GRAMMAR.iter().find(|rule| rule.0 == kind).unwrap();
    let is_leaf = depth == 0 || nested.is_empty() || random.usize(..6) == 0;
    let mut pieces = pick(random, if is_leaf { leaves } else { nested }).split('{');
    let mut text = pieces.next().unwrap().to_owned();
    for piece in pieces {
        text += &term(random, piece.chars().next().unwrap(), depth - 1);
        text += &piece["K}".len()..];
    }
    text
}

fn element(random: &mut Rng, name: &str, depth: usize) -> String {
    const TEXTS: [&str; 7] = ["", "1", "2", " 3 ", "a", "ab", "ä  b"];
    let attribute = if random.bool() { format!(" k='{}'", pick(random, &TEXTS)) } else { String::new() };
    let mut content = pick(random, &TEXTS).to_owned();
    for _ in 0..random.usize(..=depth) {
        let child = pick(random, &["a", "b"]);
        content += &element(random, child, depth - 1);
    }
    format!("<{name}{attribute}>{content}</{name}>")
}

/// One process evaluates them all. A variable is a child of `data`.
fn libxml2(document: &str, expressions: &[(char, String)]) -> Vec<String> {
    let arguments: String = expressions.iter().map(|(_, text)| text.replace('$', "/data/") + ", ';', ").collect();
    let mut command = Command::new("xmllint");
    command.args(["--xpath", &format!("concat({arguments}'')"), "-"]);
    let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    process.stdin.take().unwrap().write_all(document.as_bytes()).unwrap();
    let output = String::from_utf8(process.wait_with_output().unwrap().stdout).unwrap();
    let results: Vec<String> = output.split(';').map(String::from).collect();
    assert_eq!(results.len(), expressions.len() + 1, "xmllint failed on {document}");
    results
}

fn are_close(ours: &str, theirs: &str) -> bool {
    let (ours, theirs): (f64, f64) = (ours.parse().unwrap(), theirs.parse().unwrap());
    ours.is_finite() && (ours - theirs).abs() <= 1e-12 * ours.abs()
}

#[test]
fn expressions_have_the_values_that_libxml2_gives_them() {
    if Command::new("xmllint").arg("--version").output().is_err() {
        return eprintln!("xmllint is not installed, so XPath is not compared with libxml2");
    }
    for seed in seeds(60) {
        let random = &mut Rng::with_seed(seed);
        let payloads = VARIABLES.map(|name| element(random, name, 3));
        let document = format!("<data>{}</data>", payloads.concat());
        let place = |(name, payload)| format!("<place ID='{name}'><token><data>{payload}</data></token></place>");
        let places: String = VARIABLES.iter().zip(&payloads).map(place).collect();
        let model = load(&format!("<workflow ID='w'>{places}</workflow>"), TokenOrder::Fifo);
        let scope: Vec<_> =
            model.places.iter().map(|place| (place.id.as_str(), place.tokens.iter().next().unwrap())).collect();
        let kinds = "NSB".chars().cycle().take(EXPRESSIONS_PER_DOCUMENT);
        let expressions: Vec<_> = kinds.map(|kind| (kind, term(random, kind, 4))).collect();
        for ((kind, text), theirs) in expressions.iter().zip(libxml2(&document, &expressions)) {
            let context = format!("seed {seed}: {text} on {document}");
            let expression = Expression::parse(text, &Span::detached("random", text), &Default::default());
            let ours = expression.expect(&context).value(&scope).ok().expect(&context).to_string();
            assert!(ours == theirs || (*kind == 'N' && are_close(&ours, &theirs)), "{ours} != {theirs}; {context}");
        }
    }
}
