//! Warnings and notes about models that are legal.

use gwcheck::Severity;

use crate::support::*;

#[track_caller]
fn assert_remark(model: &str, severity: Severity, code: &str, line: usize, words: &str) {
    let model = check(model, "");
    assert_diagnostic(&model, code, line, words);
    assert_eq!(diagnostic(&model, code).severity, severity);
}

#[test]
fn conditions_that_mislead_get_a_fix() {
    for (condition, code, fix) in [
        ("$amount", "bare-boolean", "write `$amount = 'true'`"),
        ("$amount = true", "bare-boolean", "write `'true'`"),
        ("amount = 1", "missing-dollar", "write `$amount`"),
        ("/amount = 1", "empty-path", "write `$amount`"),
        ("amuont = 1", "empty-path", "did you mean `$amount`?"),
        ("$amount = high", "empty-path", "write `'high'`"),
        ("$amount/@unit = 'kg'", "root-attribute", "child element"),
    ] {
        assert_remark(&workflow("", &format!("<condition>{condition}</condition>")), Severity::Warning, code, 4, fix);
    }
}

#[test]
fn arcs_that_mislead_get_a_fix() {
    let places = r#"<place ID="lock" capacity="1"><token><data><a><b>1</b></a></data></token></place>"#;
    for (arcs, code, fix) in [
        (r#"<inputPlace placeID="start"/>"#, "duplicate-arc", "the same token"),
        (r#"<outputPlace placeID="end"/>"#, "duplicate-arc", "each adds a token"),
        (r#"<outputPlace placeID="end"/>"#, "missing-join", "`end >= 2`"),
        (r#"<readPlace placeID="lock" edgeExpression="amount"/>"#, "variable-bound-twice", "different names"),
        (r#"<inputPlace placeID="lock"/><outputPlace placeID="lock"/>"#, "full-loop", "`writePlace`"),
        (r#"<readPlace placeID="lock" edgeExpresion="x"/>"#, "misspelt-name", "did you mean `edgeExpression`?"),
        (
            r#"<readPlace placeID="lock" edgeExpression="x"/><condition>$x/b = 1</condition>"#,
            "inherited-namespace",
            "xmlns",
        ),
    ] {
        let line = if code == "missing-join" { 1 } else { 4 };
        assert_remark(&workflow(places, arcs), Severity::Warning, code, line, fix);
    }
}

#[test]
fn parts_that_have_no_effect_are_pointed_out() {
    for (part, code, words) in [
        (r#"<place ID="spare"/>"#, "isolated-place", "`spare`"),
        (r#"<transition ID="idle"/>"#, "isolated-transition", "`idle`"),
        (r#"<place ID="p" capasity="1"/>"#, "misspelt-name", "did you mean `capacity`?"),
        (r#"<property name="chek.final">end</property>"#, "misspelt-name", "did you mean `check.final`?"),
        (r#"<property name="workflowOutputPlace"/>"#, "misplaced-property", "move it to a place"),
        (r#"<property name="faultManagmentPolicy"/>"#, "misspelt-name", "did you mean `faultManagementPolicy`?"),
    ] {
        assert_remark(&workflow(part, ""), Severity::Warning, code, 2, words);
    }
}

#[test]
fn times_and_guards_of_other_tools_are_ignored_aloud() {
    for (transition, what) in
        [(r#"<transition id="t"><delay/></transition>"#, "times"), (r#"<transition id="t" guard="x"/>"#, "data guards")]
    {
        assert_remark(&pnml(transition), Severity::Warning, "ignored-extension", 2, what);
    }
}

#[test]
fn supplied_inputs_and_assumptions_are_noted() {
    let order = project_file("models/order.gwdl");
    assert_remark(&order, Severity::Note, "supplied-input", 7, "`order`");
    assert_remark(&order, Severity::Note, "assumption", 20, "it is a number");
    assert_remark(&edit(&workflow("", ""), TOKEN, ""), Severity::Note, "supplied-input", 1, "nothing could start");
}

#[test]
fn overlapping_conditions_are_noted_with_a_value_that_meets_both() {
    let order = edit(&project_file("models/order.gwdl"), "&lt; 1000", "&lt;= 1000");
    assert_remark(&order, Severity::Note, "overlapping-conditions", 35, "price = 1000");
}

#[test]
fn several_sinks_are_noted_with_the_line_to_add() {
    let other =
        r#"<place ID="no"/><transition ID="t"><inputPlace placeID="start"/><outputPlace placeID="no"/></transition>"#;
    assert_remark(&workflow(other, ""), Severity::Note, "several-sinks", 1, r#""check.final">end | no<"#);
}

#[test]
fn the_example_models_have_no_warnings() {
    for model in run("check models --format json").report().models {
        assert!(model.diagnostics.iter().all(|found| found.severity == Severity::Note), "{model:#?}");
    }
}
