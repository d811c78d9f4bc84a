//! Warnings that are allowed on one element or one model.

use super::{codes, json, with_spare_place};
use crate::support::*;

const ALLOWANCE: &str = r#"<property name="check.allow.isolated-place">the dashboard reads it; keep</property>"#;

#[test]
fn an_allowance_covers_its_own_element_only() {
    let run = run_with_input("check - --strict --format json", &with_spare_place(ALLOWANCE));
    let allowed = &json(&run)["models"][0]["allowed"][0];
    assert_eq!((run.code, codes(&run)), (0, vec![]));
    assert_eq!((&allowed["element"], &allowed["reason"]), (&"spare".into(), &"the dashboard reads it; keep".into()));
    let second = edit(&with_spare_place(ALLOWANCE), "\n<transition", r#"<place ID="other"/><transition"#);
    assert_diagnostic(&check(&second, "--strict"), "isolated-place", 2, "`other`");
    let everywhere = workflow(&format!(r#"{ALLOWANCE}<place ID="a"/><place ID="b"/>"#), "");
    assert_contains(&run_with_input("check - --strict", &everywhere).stdout, "keep (2 times)");
}

#[test]
fn a_settings_file_allows_a_warning_deep_inside_a_transition_or_in_a_pnml_net() {
    let folder = Folder::with(&[
        ("a.gwdl", &workflow("", "<condition>$amount</condition>")),
        ("a.check.toml", "transition.go.allow.bare-boolean = 'it tests that there is a token'"),
        ("b.pnml", &net("a=1 b c", &["go: a > b", "never: c > b"])),
        ("b.check.toml", "transition.never.allow.no-dead-transitions = 'for manual repairs'"),
    ]);
    let run = folder.run("check . --strict");
    assert_eq!(run.code, 0, "{run:?}");
    let report = folder.run("check b.pnml --strict").stdout;
    assert_contains(&report, "allowed   no-dead-transitions  `never` can never fire");
    folder.write("b.pnml", net("a=1 b c", &["go: a > b", "never: c > b", "nor: c > b"]));
    assert_eq!(folder.run("check b.pnml --strict").code, 1);
}

#[test]
fn an_allowance_that_matches_nothing_is_a_warning() {
    let model = check(&workflow("", ALLOWANCE), "");
    assert_diagnostic(&model, "unused-allowance", 4, "`isolated-place` is allowed, but `go` has no such finding");
    let dead = workflow("", r#"<property name="check.allow.no-dead-transitions">rare</property>"#);
    assert_diagnostic(&check(&dead, ""), "unused-allowance", 4, "no-dead-transitions");
    assert!(check(&dead, "--check safe").diagnostics.is_empty(), "it was not looked for");
}

#[test]
fn an_allowance_needs_a_known_code_and_a_reason() {
    for (from, to, words) in [
        ("the dashboard reads it; keep", " ", "gives no reason"),
        ("the dashboard reads it; keep", "true", "gives no reason"),
        ("isolated-place", "isolated", "no warning or note"),
        ("isolated-place", "deadlock-free", "only warnings and notes"),
        (".isolated-place", "", "names one warning"),
    ] {
        assert_diagnostic(&check(&with_spare_place(&edit(ALLOWANCE, from, to)), ""), "bad-setting", 2, words);
    }
}

#[test]
fn each_of_many_warnings_can_be_allowed_though_few_are_shown() {
    let places = |inside: &str| String::from_iter((0..30).map(|n| format!(r#"<place ID="p{n}">{inside}</place>"#)));
    assert_eq!(check(&workflow(&places(ALLOWANCE), ""), "--strict").diagnostics, []);
    let text = run_with_input("check -", &workflow(&places(""), "")).stdout;
    assert_eq!(text.matches("warning[isolated-place]").count(), 21);
    assert_contains(&text, "and 10 more of this kind");
}
