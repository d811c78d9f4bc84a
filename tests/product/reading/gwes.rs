//! Where GWES differs from XPath, gwcheck keeps XPath's meaning, and warns if the difference can matter.

use gwcheck::{ModelReport, Severity, Status};

use crate::support::*;

/// `$amount` starts as `payload`, and `inside` is on line 4.
fn with_payload(payload: &str, inside: &str) -> String {
    edit(&workflow("", inside), TOKEN, &format!(r#"<token><data><v xmlns="">{payload}</v></data></token>"#))
}

fn testing(payload: &str, condition: &str) -> ModelReport {
    check(&with_payload(payload, &format!(r#"<condition xmlns:p="urn:p">{condition}</condition>"#)), "")
}

/// Each expression makes the next `$x` from the last, and then `condition` tests it, on line 2.
fn pipeline(payload: &str, expressions: &[&str], condition: &str) -> ModelReport {
    let mut text = format!(r#"<workflow><place ID="p0"><token><data><v>{payload}</v></data></token></place>"#);
    for (from, expression) in expressions.iter().enumerate() {
        let to = from + 1;
        text +=
            &format!(r#"<place ID="p{to}"/><transition ID="t{to}"><inputPlace placeID="p{from}" edgeExpression="x"/>"#);
        text += &format!(r#"<outputPlace placeID="p{to}" edgeExpression="{expression}"/></transition>"#);
    }
    let last = expressions.len();
    text += &format!(
        r#"<place ID="end"/><transition ID="test"><inputPlace placeID="p{last}" edgeExpression="x"/>
        <outputPlace placeID="end"/><condition>{condition}</condition></transition></workflow>"#
    );
    check(&text, "")
}

#[track_caller]
fn assert_warnings(model: &ModelReport, codes: &[&str]) {
    assert_ne!(model.status, Status::Error, "{model:#?}");
    let warnings = model.diagnostics.iter().filter(|found| found.severity == Severity::Warning);
    assert_eq!(warnings.map(|found| found.code.as_str()).collect::<Vec<_>>(), codes, "{:#?}", model.diagnostics);
}

#[test]
fn conditions_that_gwes_judges_differently_get_a_fix() {
    let priced = "<item><price>1.5E3</price></item>";
    for (payload, condition, code, words) in [
        ("<i/>", "count($amount/i)", "numeric-condition", "`boolean(count($amount/i))`"),
        ("3", "($amount mod 2)", "numeric-condition", "compare the number"),
        ("US$", "$amount = 'US$'", "dollar-in-literal", "as 'US/data/'"),
        ("<i>$</i>", r#"$amount/i[contains(., "$")]"#, "dollar-in-literal", "`readPlace`"),
        ("1.5E3", "not($amount > 1000)", "exponent", "as 1500"),
        ("2e-3", "$amount != 0.002", "exponent", "as 0.002"),
        ("5", "$amount > '1e0'", "exponent", "as 1"),
        (priced, "sum($amount/item/price) = 1", "exponent", "as 1500"),
        (priced, "not($amount/item[price > 1000])", "exponent", "as 1500"),
        (priced, "not($amount[item[price[. * 2 > 1]]])", "exponent", "as 1500"),
        ("file:///a.xml", "not($amount > 5)", "file-token", "'file:///a.xml'"),
        ("file:///a.xml", "not($amount/size = 1)", "file-token", "leave the token empty"),
        ("", "not($amount/p:q)", "foreign-prefix", "counts this condition as true"),
        ("", "not($amount/*[@p:*])", "foreign-prefix", "local-name()"),
    ] {
        let model = testing(payload, condition);
        assert_warnings(&model, &[code]);
        assert_diagnostic(&model, code, 4, words);
    }
}

#[test]
fn conditions_that_gwes_judges_alike_get_no_warning() {
    for (payload, condition) in [
        ("<i/>", "count($amount/i) > 0"),
        ("<i/>", "not(count($amount/j))"),
        ("<i/>", "$amount/i[1]"),
        ("1.5E3", "$amount = '1.5E3'"),
        ("<id>12e4</id><n>3</n>", "$amount/n > 2"),
        ("<url>file:///a.xml</url>", "starts-with($amount/url, 'file')"),
        ("https://example.org/a.xml", "$amount != ''"),
        ("file:///a.xml", "1 = 1"),
        (r#"<i xml:lang="en"/>"#, "$amount/i/@xml:lang = 'en'"),
        ("1234567", "$amount + 1 = 1234568"),
    ] {
        let model = testing(payload, condition);
        assert_warnings(&model, &[]);
        assert_eq!(model.status, Status::Ok, "{condition}");
    }
}

#[test]
fn an_output_without_a_dollar_is_warned_of_unless_it_names_a_result() {
    let writing = |kind: &str, expression: &str, more: &str| {
        let arc = format!(r#"<{kind} placeID="n" edgeExpression="{expression}"/>{more}"#);
        check(&workflow(&format!(r#"<place ID="n">{TOKEN}</place>"#), &arc), "--check bounded")
    };
    for (kind, expression, more, words) in [
        ("outputPlace", "0", "", "fault token"),
        ("outputPlace", "'ok'", OPERATION, "`readPlace`"),
        ("outputPlace", "true()", "", "leave the expression out"),
        ("writePlace", "1 + 1", "", "leaves the token as it is"),
    ] {
        assert_diagnostic(&writing(kind, expression, more), "literal-output", 4, words);
    }
    let stated = format!(r#"<property name="check.result.r">'US$'; 0</property>{OPERATION}"#);
    assert_warnings(&writing("writePlace", "r", &stated), &[]);
    assert_warnings(&writing("writePlace", "$amount", ""), &[]);
}

#[test]
fn a_token_is_followed_through_its_copies() {
    assert_warnings(&pipeline("<a>1e3</a>", &["$x", "$x/a"], "$x > 5"), &["exponent"]);
    assert_warnings(&pipeline("1e3", &["$x + 1"], "$x > 5"), &["exponent"]);
    assert_warnings(&pipeline("<a>file:///a</a>", &["$x/a", "$x"], "$x != 'b'"), &["file-token"]);
    assert_warnings(&pipeline("1e3", &["$x + 1"], "1 = 1"), &[]);
    assert_warnings(&pipeline("file:///a", &["$x"], "1 = 1"), &[]);
}

#[test]
fn six_digits_are_warned_of_where_they_change_a_condition() {
    for (start, expressions, condition, words) in [
        ("1000000", &["$x + 1", "$x"][..], "$x > 1000000", "`$x` is 1e+06, not 1000001, and this condition is false"),
        ("999999", &["$x + 1"], "$x = '1000000'", "`$x` is 1e+06, not 1000000"),
        ("0.1", &["$x + 0.2"], "$x = 0.3", "is 0.3, not 0.30000000000000004, and this condition is true"),
        ("1", &["$x div 3", "$x * 3"], "$x = 1", "`$x` is 0.999999, not 1"),
    ] {
        assert_diagnostic(&pipeline(start, expressions, condition), "rounded-number", 2, words);
    }
    for (start, expressions, condition) in [
        ("1", &["$x div 3", "$x * 2"][..], "$x > 0.5"),
        ("999999", &["$x + 1"], "$x = 1000000"),
        ("1234567", &["$x"], "$x = 1234567"),
        ("1234567", &["string($x + 1)"], "$x = 1234568"),
    ] {
        assert_warnings(&pipeline(start, expressions, condition), &[]);
    }
}

#[test]
fn a_loop_that_gwes_rounds_keeps_the_verdict_of_xpath() {
    for (file, status) in [("faults/gwes-six-digits", Status::Ok), ("messages/tenths", Status::Violated)] {
        let model = check(&project_file(&format!("tests/cases/{file}.gwdl")), "");
        assert_warnings(&model, &["rounded-number"]);
        assert_eq!(model.status, status);
    }
}

#[test]
fn what_gwes_accepts_is_read_as_it_reads_it() {
    let inherited = r#"<q xmlns="http://www.gridworkflow.org/gworkflowdl">1</q>"#;
    let prefixed = r#"<a:q xmlns:a="urn:p" xmlns:b="urn:p" xmlns:c="urn:c" c:id="1"><b:q/><q xmlns="urn:p"/></a:q>"#;
    for (payload, condition) in [
        ("1", ""),
        ("1", " <!-- none --> "),
        (inherited, "$amount/gwdl:q = 1"),
        (prefixed, "name($amount/*) = 'a:q' and local-name($amount/*) = 'q'"),
        (prefixed, "name($amount/*/*[1]) = 'b:q' and name($amount/*/*[2]) = 'q'"),
        (prefixed, "name($amount/*/@*) = 'c:id' and name($amount) = 'amount'"),
    ] {
        let model = testing(payload, condition);
        assert_warnings(&model, &[]);
        assert_eq!(model.status, Status::Ok, "{condition}");
    }
    assert_eq!(pipeline(prefixed, &["$x/*"], "name($x/*) = 'b:q'").status, Status::Ok);
}
