//! Warnings about verdicts that say less than they seem to.

use gwcheck::{ModelReport, Verdict};

use crate::support::*;

fn with_formula(model: &str, formula: &str) -> ModelReport {
    run_in(&project_path(""), &["check", "-", "--format", "json", "--check", "bounded", "--formula", formula], model)
        .model()
}

fn warns(report: &ModelReport, code: &str) -> bool {
    report.diagnostics.iter().any(|found| found.code == code)
}

fn fault(name: &str) -> String {
    project_file(&format!("tests/cases/faults/{name}.gwdl"))
}

#[test]
fn a_pattern_that_holds_gets_a_warning_exactly_if_cases_overlap() {
    let steps = ["a: in > x", "b: x > y", "c: y > out"];
    let (single, double) = (net("in=1 x y out", &steps), net("in=2 x y out", &steps));
    let pipeline =
        net("in=1 more=1 free=1 x y out", &["a: in free > x", "b: x more > y free in", "c: y > out", "d: x > y"]);
    let in_turn = net("in=2 lock=1 x out", &["a: in lock > x", "c: x > out lock"]);
    let retry = net("in=1 clerks=3 x log out", &["a: in clerks > x", "again: x > in clerks", "c: x > out clerks"]);
    for (model, pattern, overlaps) in [
        (&single, "a leads to c", false),
        (&single, "x leads to out", false),
        (&single, "a before c", false),
        (&single, "a | b leads to c", false),
        (&double, "a leads to c", true),
        (&double, "x leads to out", true),
        (&double, "a before c", true),
        (&double, "x before out", true),
        (&double, "a leads to finished", false),
        (&double, "c leads to out", false),
        (&pipeline, "a leads to c", true),
        (&in_turn, "a leads to c", false),
        (&in_turn, "a leads to out", true),
        (&retry, "a leads to c | again", false),
        (&retry, "a before c", false),
    ] {
        let report = with_formula(model, pattern);
        assert_eq!(verdict(&report, "formula-1"), Verdict::Holds, "{pattern}\n{model}");
        assert_eq!(warns(&report, "overlapping-cases"), overlaps, "{pattern}\n{model}");
    }
    for name in ["two-cancels-one-refund", "two-shipments-one-payment"] {
        assert_diagnostic(&check(&fault(name), ""), "overlapping-cases", 4, "does not tell cases apart");
    }
}

#[test]
fn a_count_of_tokens_that_is_meant_as_their_value_gets_a_warning() {
    let model = fault("tokens-is-not-a-value");
    assert_diagnostic(&check(&model, ""), "count-not-value", 4, "not their value");
    let model = edit(&model, "tokens(amount) &lt;= 10000", "true");
    for (formula, is_mistaken) in [
        ("AG tokens(amount) <= 3", true),
        ("EF 5000 < tokens(amount)", true),
        ("G tokens(amount) != 7", true),
        ("AG tokens(amount) >= 0", true),
        ("tokens(amount) > 100 leads to referred", true),
        ("AG tokens(amount) <= 1", false),
        ("AG tokens(amount) < 2", false),
        ("AG tokens(amount) + tokens(s) <= 2", false),
        ("AG tokens(approved) <= 100", false),
    ] {
        assert_eq!(warns(&with_formula(&model, formula), "count-not-value"), is_mistaken, "{formula}");
    }
}

#[test]
fn the_help_for_a_comparison_of_a_value_does_not_lead_to_a_count() {
    let model = fault("tokens-is-not-a-value");
    for formula in ["AG amount <= 10000", "AG (amount>5)", "AG $amount = 1", "amount > 5 leads to referred"] {
        assert_diagnostic(&with_formula(&model, formula), "bad-formula", 1, "to test a token's value, write `value(");
    }
}

#[test]
fn reversible_warns_of_a_value_at_the_start_that_may_not_come_back() {
    let counter = fault("growing-counter-reversible");
    let tested = |model: &str| edit(model, "</transition>", "<condition>$n >= 0</condition></transition>");
    let overwritten = edit(&counter, "$n + 1", "1");
    for (model, is_ignored) in [
        (counter.clone(), true),
        (overwritten, true),
        (edit(&counter, " edgeExpression='$n + 1'", ""), true),
        (edit(&counter, "$n + 1", "$n"), false),
        (edit(&counter, "$n + 1", "0"), false),
        (tested(&edit(&counter, "$n + 1", "($n + 1) mod 3")), false),
    ] {
        let report = check(&model, "--check reversible");
        assert_eq!(verdict(&report, "reversible"), Verdict::Holds, "{model}");
        assert_eq!(warns(&report, "ignored-values"), is_ignored, "{model}");
    }
}
