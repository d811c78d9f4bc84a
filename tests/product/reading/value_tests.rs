//! How `never`, `when` and `value` are read in requirements.

use gwcheck::{ModelReport, Status, Verdict};

use crate::support::*;

const LOAN: &str = include_str!("loan.pnml");

fn with_formula(model: &str, formula: &str) -> ModelReport {
    let arguments = ["check", "-", "--format", "json", "--check", "bounded", "--formula", formula];
    run_in(&project_path(""), &arguments, model).model()
}

fn order() -> String {
    project_file("models/order-gap.gwdl")
}

#[test]
fn never_rules_out_a_token_a_step_or_a_condition() {
    let shop = net("in=1 out idle", &["go: in > out", "wake: idle > out"]);
    for (model, formula, complaint) in [
        (&shop, "never out", "`out` can have a token"),
        (&shop, "never go", "`go` can fire"),
        (&shop, "never idle | go", "`idle | go` can happen"),
        (&shop, "never tokens(in) = 0", "`tokens(in) = 0` can happen"),
        (&order(), "never quote", "`quote` can start"),
    ] {
        let report = with_formula(model, formula);
        assert_eq!(verdict(&report, "formula-1"), Verdict::Violated);
        assert_contains(&evidence(&report, "formula-1").message, complaint);
    }
    for formula in ["never idle", "never wake | idle", "never in & out"] {
        assert_eq!(verdict(&with_formula(&shop, formula), "formula-1"), Verdict::Holds, "{formula}");
    }
}

#[test]
fn a_test_of_values_is_accepted_wherever_it_can_be_decided() {
    for (model, formula) in [
        (&order()[..], "never approve_small when $amount > 10000"),
        (&order(), "never (approve_small when $amount > 1) | ask_manager when ($amount < 5 or $amount > 9)"),
        (&order(), "quote before approve_small when $amount > 500"),
        (&order(), "fires(ask_manager) when $amount = 'a leads to b' leads to price when $token > 1"),
        (&order(), "never together: price when contains($price, ','), quote"),
        (&order(), "AG (enabled(approve_small when $amount > (1)) -> marked('price' when $price > 1))"),
        (&order(), "G !value($price > 5)"),
        (LOAN, "never sign when $approved = 'false'"),
        (LOAN, "reviewed when $amount > 5000 leads to end"),
        (LOAN, "AG value($amount >= 0)"),
    ] {
        let report = with_formula(model, formula);
        assert!(report.check("formula-1").is_some(), "{formula}: {report:#?}");
    }
}

#[test]
fn a_test_that_cannot_be_honoured_is_refused() {
    for (model, formula, code, words) in [
        (&order()[..], "never approve_small when $amuont > 1", "unbound-variable", "did you mean `$amount`?"),
        (&order(), "never price when $amount > 1", "unbound-variable", "`$price` and `$token`"),
        (&order(), "AG value($prize > 1)", "unbound-variable", "did you mean `$price`?"),
        (LOAN, "AG value($reviewed > 1)", "unbound-variable", "declares no variable `reviewed`"),
        (&order(), "never approve_small when amount > 1", "bad-formula", "write `$amount`"),
        (&order(), "never together: quote, price when $price > 1 and quote", "bad-formula", "with brackets"),
        (&order(), "never approve_small when 1 > 2", "bad-formula", "names no variable"),
        (&order(), "never approve_small when", "bad-formula", "a test"),
        (&order(), "never approve_small when $amount > 1 && $amount < 5", "bad-xpath", "write `and`"),
        (&order(), "never price & approve_small when $amount > 1", "bad-formula", "only be joined with `|`"),
        (&order(), "never price, quote", "bad-formula", "never together"),
        (&order(), "approve_small when $amount > 1 at most once", "bad-formula", "with `at most`"),
        (&order(), "price leads to approve_small when $amount > 1 within PT1S", "bad-formula", "with `within`"),
        (&order(), "never together: price, approve_small when $amount > 1", "bad-formula", "with `never together`"),
        (&order(), "EF price when $price > 1", "bad-formula", "`marked(p when …)`"),
    ] {
        let report = with_formula(model, formula);
        assert_eq!(report.status, Status::Error, "{formula}");
        assert_diagnostic(&report, code, 1, words);
    }
    assert_diagnostic(&with_formula(LOAN, "never sign when $approved"), "bare-boolean", 1, "$approved = 'true'");
}

#[test]
fn the_new_words_can_still_be_names() {
    let model = net("when=1 value never pay_when_due", &["a: when > value", "b: value > never pay_when_due"]);
    let model = model.replace('_', " ");
    for formula in
        ["when before value", "value leads to never", "never together: when, value", "EF marked(pay when due)"]
    {
        assert_eq!(verdict(&with_formula(&model, formula), "formula-1"), Verdict::Holds, "{formula}");
    }
}
