//! The variables and guards of Petri nets with data. `convert` shows what was read.

use gwcheck::Status;

use crate::support::*;

const LOAN: &str = include_str!("loan.pnml");
const AMOUNT: &str = r#"<variable type="java.lang.Double"><name>amount</name></variable>"#;

/// The guard is on line 2, and the variables are on line 3.
fn guarded(guard: &str, variables: &str) -> String {
    let guard = guard.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;");
    let net = edit(&nodes("in=1 out", &["t: in > out"]), r#"id="t""#, &format!(r#"id="t" guard="{guard}""#));
    pnml(&format!("{net}\n<variables>{variables}</variables>"))
}

fn variable(name: &str, kind: &str, attributes: &str) -> String {
    format!(r#"<variable type="{kind}" {attributes}><name>{name}</name></variable>"#)
}

fn as_read(net: &str) -> String {
    let run = run_with_input("convert - --to pnml", net);
    assert_eq!((run.code, run.stderr.as_str()), (0, ""));
    run.stdout
}

#[track_caller]
fn assert_refused(net: &str, code: &str, line: usize, words: &str) {
    let report = check(net, "");
    assert_eq!(report.status, Status::Error, "{report:#?}");
    assert_diagnostic(&report, code, line, words);
}

#[test]
fn a_transition_writes_what_it_lists_and_what_it_primes() {
    let text = as_read(LOAN);
    assert_contains(&text, r#"guard="((amount &gt; 5000) &amp;&amp; (amount' &lt;= amount))""#);
    assert_contains(&text, "review</text></name><writeVariable>approved</writeVariable><writeVariable>amount<");
    assert_contains(&text, "request</text></name><writeVariable>amount</writeVariable></transition>");
    assert_contains(&text, "grant</text></name></transition>");
    assert_contains(&text, r#"minValue="0" maxValue="100000" initialValue="0"><name>amount<"#);
    assert_eq!(as_read(&text), text);
}

#[test]
fn pnmlx_has_its_own_spelling_of_guards_markings_and_weights() {
    let net = pnml(&format!(
        r#"<place id="i"><initialMarking tokens="2"/></place><place id="o"><finalMarking tokens="3"/></place>
        <transition id="t" guard="x_w &gt; x_r   || ok_r == True"/>
        <arc id="a" source="i" target="t"><name><text>2</text></name></arc><arc id="a" source="t" target="o" weight="3"/>
        <variables>{}{}</variables>"#,
        variable("x", "Real", ""),
        variable("ok", "Boolean", "")
    ));
    let text = as_read(&net);
    assert_contains(&text, r#"guard="x' &gt; x || ok == true""#);
    assert_contains(&text, "<initialMarking><text>2<");
    assert_contains(&text, r#"target="t0"><inscription><text>2<"#);
    assert_contains(&text, r#"target="p1"><inscription><text>3<"#);
    assert_contains(&text, r#"<place idref="p1"><text>3<"#);
    assert_eq!(Folder::with(&[("nets/a.pnmlx", &net)]).check("nets").model().status, Status::Ok);

    let of_prom = edit(&net, r#""Real""#, r#""java.lang.Double""#);
    assert_contains(&as_read(&of_prom), r#"target="t0"><inscription><text>1<"#);
}

#[test]
fn bounds_and_initial_values_are_made_plain() {
    for (kind, attributes, expected) in [
        ("java.lang.Long", r#"minValue="-9223372036854775808" maxValue="9223372036854775807""#, r#"initialValue="0""#),
        ("java.lang.Integer", r#"minValue="0.5" maxValue="2147483647""#, r#"minValue="1" initialValue="0""#),
        ("java.lang.Double", r#"minValue="4.9E-324" maxValue="1.797E308""#, r#"initialValue="0""#),
        ("java.lang.Float", r#"minValue="-3.4028235E38" maxValue="1.0E7""#, r#"maxValue="10000000" initialValue="0""#),
        ("java.util.Date", r#"initialValue="5.0""#, r#"initialValue="5""#),
        ("java.lang.Boolean", r#"initialValue="True""#, r#"initialValue="true""#),
        ("java.lang.String", r#"initialValue="&lt;none>""#, r#"initialValue="&lt;none&gt;""#),
    ] {
        let text = as_read(&guarded("case: kind' == case: kind", &variable("case: kind", kind, attributes)));
        let after_type = text.split_once("<variable type=").unwrap().1.split_once(' ').unwrap().1;
        assert!(after_type.starts_with(&format!("{expected}><name>case: kind<")), "{after_type}");
    }
}

#[test]
fn a_mistake_in_a_guard_is_an_error() {
    for (guard, code, words) in [
        ("amuont > 1", "unbound-variable", "did you mean `amount`?"),
        ("amuont_w > 1", "unbound-variable", "did you mean `amount_w`?"),
        ("amount == \"high\"", "bad-guard", "`==` to a number and a text"),
        ("0 < amount < 5", "bad-guard", "`<` to a Boolean and a number"),
        ("!amount", "bad-guard", "`!` to a number"),
        ("amount + 1", "bad-guard", "must be true or false"),
        ("(amount > 1", "bad-guard", "`(` that is not closed"),
        ("amount > 1)", "bad-guard", "closes nothing"),
        ("amount >", "bad-guard", "ends where"),
        ("amount 5", "bad-guard", "`5` where an operator is needed"),
        ("amount > 1 & true", "bad-guard", "cannot contain `&`"),
        ("amount > 1e999", "bad-guard", "not a finite number"),
        ("\"open", "bad-guard", "quote that is not closed"),
        (&format!("{}true", "!".repeat(65)), "input-limit", "more than 64 deep"),
        (&format!("{}1 < 2", "-".repeat(60_000)), "input-limit", "16 KiB"),
        (&format!("{}1 < 2", "amount+".repeat(9000)), "input-limit", "16 KiB"),
        (&"(".repeat(70_000), "input-limit", "64 KiB"),
    ] {
        assert_refused(&guarded(guard, AMOUNT), code, 2, words);
    }
    assert_refused(&edit(LOAN, "Variable>approved", "Variable>aproved"), "unbound-variable", 13, "`approved`?");
}

#[test]
fn a_mistake_in_a_variable_is_an_error_unless_there_is_no_guard() {
    for (declared, code, words) in [
        (variable("n", "java.lang.Intger", ""), "bad-variable", "did you mean `java.lang.Integer`?"),
        (variable("n", "Real", r#"minValue="2" maxValue="1""#), "bad-variable", "has no value"),
        (variable("n", "Real", r#"maxValue="many""#), "bad-variable", "must be a number"),
        (variable("n", "Integer", r#"initialValue="1.5""#), "bad-variable", "must be a whole number"),
        (variable("n", "Boolean", r#"initialValue="yes""#), "bad-variable", "`true` or `false`"),
        (variable("", "Real", ""), "bad-variable", "no name"),
        (AMOUNT.into(), "duplicate-id", "`amount`"),
    ] {
        let variables = format!("{AMOUNT}{declared}");
        assert_refused(&guarded("amount > 1", &variables), code, 3, words);
        assert_diagnostic(&check(&guarded("true", &variables), ""), "ignored-extension", 3, "has variables");
    }
}

#[test]
fn guards_in_another_language_are_ignored_with_the_reason() {
    let as_element = "<transition id=\"u\"><condition><text>x</text></condition></transition><place ";
    for (net, reason) in [
        (guarded("x > 1", ""), "declares no variables"),
        (guarded("x <> 1", &variable("x", "int", "")), "the type `int`"),
        (guarded("max(amount, 1) > 1", AMOUNT), "the function `max`"),
        (guarded("amount != null", AMOUNT), "`null`"),
        (guarded("due > \"2020-01-01\"", &variable("due", "java.util.Date", "")), "a date"),
        (guarded("amount > 1", AMOUNT).replacen("<place ", as_element, 1), "only as an attribute"),
    ] {
        let report = check(&net, "--check deadlock-free");
        assert_eq!(report.status, Status::Ok, "{report:#?}");
        assert_diagnostic(&report, "ignored-extension", 2, "data guards, which are ignored: ");
        assert_diagnostic(&report, "ignored-extension", 2, reason);
    }
}

#[test]
fn a_format_without_guards_says_that_it_loses_them() {
    for target in ["gwdl", "promela"] {
        let run = run_with_input(&format!("convert - --to {target}"), LOAN);
        assert_eq!(run.code, 0);
        assert_contains(&run.stderr, "data guards are not part of the result");
    }
}
