//! A pass says what it assumed about run-time values, and text is not taken for a number in silence.

use gwcheck::{ModelReport, Severity, Status};

use crate::support::*;

/// An operation returns `r`, stated on line 2 if `list` is not empty. Each condition on `$x` has a branch, on line 3.
fn branches(class: &str, list: &str, conditions: &[&str]) -> String {
    let list =
        if list.is_empty() { String::new() } else { format!(r#"<property name="check.result.r">{list}</property>"#) };
    let mut text = format!(
        r#"<workflow><place ID="start">{TOKEN}</place><place ID="end"/><place ID="p"><tokenClass type="{class}"/></place>
        <transition ID="ask"><inputPlace placeID="start"/><outputPlace placeID="p" edgeExpression="r"/>{list}{OPERATION}
        </transition><place ID="five"><token><data>5</data></token></place>"#
    );
    for (id, condition) in conditions.iter().enumerate() {
        text += &format!(r#"<transition ID="b{id}"><inputPlace placeID="p" edgeExpression="x"/>"#);
        text += r#"<readPlace placeID="five" edgeExpression="five"/><outputPlace placeID="end"/>"#;
        text += &format!("<condition>{condition}</condition></transition>");
    }
    text + "</workflow>"
}

fn assumption(model: &ModelReport) -> &str {
    &diagnostic(model, "assumption").message
}

#[track_caller]
fn assert_no_warning(model: &ModelReport) {
    assert!(model.diagnostics.iter().all(|found| found.severity == Severity::Note), "{:#?}", model.diagnostics);
}

#[test]
fn a_value_compared_as_number_and_as_text_is_tried_in_another_spelling() {
    for (class, conditions, value) in [
        ("", ["$x = '5'", "$x != 5"], "5.0"),
        ("", ["$x = '5' or $x = '5.0'", "$x != 5"], "5.00"),
        ("", ["$x = '0.5'", "not($x >= 0.5 and $x &lt;= 0.5)"], "0.50"),
        ("xs:int", ["$x = '-7'", "not($x > -8 and $x &lt; -6)"], "-07"),
    ] {
        let model = check(&branches(class, "", &conditions), "");
        assert_contains(&evidence(&model, "deadlock-free").message, &format!("p = {value}"));
    }
    assert_eq!(check(&branches("", "", &["$x = '5'", "$x != '5' or $x > 7"]), "").status, Status::Ok);
}

#[test]
fn every_assumption_of_the_cases_is_listed() {
    for (class, conditions, words) in [
        ("xs:int", ["$x &lt;= 9 or $x = 'none'", "not($x &lt; 10)"], "it is an integer if it is numeric"),
        ("xs:unsignedInt", ["$x = 0", "$x >= 1"], "it is an integer of at least 0"),
        ("xs:int", ["$x = 'true' or $x = 'false'", "$x > 0 or $x &lt; 1"], "it is an integer, true or false"),
        ("", ["$x = $five", "$x != 5"], "it is a number in its plain spelling"),
    ] {
        let model = check(&branches(class, "", &conditions), "");
        assert_eq!(model.status, Status::Ok);
        assert_contains(assumption(&model), words);
    }
}

#[test]
fn a_stated_list_is_noted_with_the_cases_that_it_misses() {
    for (list, conditions, missed) in [
        ("500; 5000", ["$x &lt; 1000", "$x > 1000"], Some("1000")),
        ("500; 5000", ["$x &lt; 1000", "1000 &lt;= $x"], None),
        ("1..4", ["$x &lt; $five", "$x >= $five"], Some("5")),
        ("'yes'; 'no'", ["$x = 'yes'", "$x = 'no'"], Some("'other'")),
        ("'ok'; 'late'", ["$x = 'ok'", "$x != 'ok'"], None),
        ("'true'", ["$x = 'true'", "$x = 'false'"], Some("'false'")),
        ("5; 6", ["$x = '5'", "$x != 5"], Some("'5.0'")),
        ("1..4", ["$x * 2 > 1", "$x = 0"], Some("0")),
        ("1..4", ["$x * 2 > 1", "$x * 2 &lt; 1"], None),
        ("$five + 1", ["$x > 5", "$x &lt;= 5"], Some("4")),
    ] {
        let model = branches("", list, &conditions);
        let model = edit(
            &model,
            r#"<inputPlace placeID="start"/>"#,
            r#"<inputPlace placeID="start"/><readPlace placeID="five" edgeExpression="five"/>"#,
        );
        let model = check(&model, "");
        assert_eq!(model.status, Status::Ok, "{list}");
        let tail = missed.map_or(String::new(), |case| format!("; the conditions treat none of them like {case}"));
        assert_eq!(assumption(&model), format!("only the stated values were tried for the result `r` of `ask`{tail}"));
    }
}

#[test]
fn a_missed_combination_of_fields_is_named() {
    let model = branches("", "", &["$x/n > 5 and $x/t = 'a'", "$x/n &lt;= 5"]);
    let payloads = [(9, 'a'), (1, 'a'), (1, 'b')].map(|(n, t)| format!("'<r><n>{n}</n><t>{t}</t></r>'")).join(", ");
    let folder =
        Folder::with(&[("m.gwdl", &model), ("m.check.toml", &format!("transition.ask.result.r = [{payloads}]"))]);
    assert_contains(assumption(&folder.check("m.gwdl").model()), "like `n` = 6 with `t` = 'other'");
}

#[test]
fn stated_inputs_and_environment_values_are_noted_if_a_condition_sees_them() {
    for (property, words) in [("input", "the input `start`"), ("values", "what the environment puts on `start`")] {
        let place = format!(r#"<token><data>1</data></token><property name="check.{property}">1; 2</property>"#);
        let report = |inside| check(&edit(&workflow("", inside), TOKEN, &place), "");
        let tested = report("<condition>$amount != 7</condition>");
        assert_contains(assumption(&tested), &format!("{words}; the conditions treat none of them like 7"));
        assert!(report("").diagnostics.iter().all(|found| found.code != "assumption"));
    }
}

#[test]
fn text_without_its_quotes_is_warned_of_in_every_kind_of_list() {
    for (text, value) in [
        ("2026-06-14", "2006"),
        ("555-123-4567", "-4135"),
        ("1.5-2", "-0.5"),
        ("10 - 20", "-10"),
        ("1.0+5", "6"),
        ("01234", "1234"),
        ("1.10", "1.1"),
        ("12345678901234567891", "123456789012345"),
        ("*", ""),
    ] {
        let list = format!("1.1; {text}");
        assert_diagnostic(
            &check(&branches("", &list, &["$x != ''"]), ""),
            "unquoted-text",
            2,
            &format!("gives {value}"),
        );
        for key in ["input", "tokens", "values"] {
            let place = format!(r#"{TOKEN}<property name="check.{key}">{list}</property>"#);
            let model = check(&edit(&workflow("", ""), TOKEN, &place), "");
            assert_diagnostic(&model, "unquoted-text", 1, &format!("write `'{text}'`"));
        }
    }
    assert_diagnostic(&check(&branches("", "", &["$x >= 2026-06-14"]), ""), "unquoted-text", 3, "gives 2006");
    let meant = "-1; -3..-2; 9.90; .5; 60 * 60; 1 div 4; '2026-06-14'";
    assert_no_warning(&check(&branches("", meant, &["$x != '' or $x * 2-1 = 3"]), ""));
}

#[test]
fn ordering_text_that_is_no_number_is_warned_of() {
    for (list, condition, words) in [
        ("", "not($x >= '2026-01-01')", "`translate(…, '-', '')`"),
        ("", "'m' > $x", "false for 'm'"),
        ("'2026-06-14'; '2026-06-15'", "$x > $five", "false for '2026-06-14'"),
        ("1; '1.2.3'", "number($x) > 1", "false for '1.2.3'"),
        ("'low'; 'high'", "$x > 1", "test the text with `=`"),
        ("&lt;r>&lt;i>&lt;at>09:30&lt;/at>&lt;/i>&lt;/r>", "$x/i[at > 9]", "`translate(…, ':', '')`"),
    ] {
        assert_diagnostic(&check(&branches("", list, &[condition]), ""), "ordered-text", 3, words);
    }
    for (list, condition) in [
        ("", "$x > '10'"),
        ("", "$x > 10 or $x = 'none'"),
        ("999; ''; 'n/a'", "$x &lt; 1000"),
        ("'2026-06-14'", "translate($x, '-', '') > 20260101"),
    ] {
        assert_no_warning(&check(&branches("", list, &[condition]), ""));
    }
}
