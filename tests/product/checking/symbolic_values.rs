//! Guards that are decided with no values stated.

use gwcheck::{Evidence, ModelReport, Status, Verdict};

use crate::support::*;

fn causes<'a>(model: &'a ModelReport, check: &str) -> Vec<&'a Evidence> {
    let check = model.check(check).unwrap();
    [&check.evidence].into_iter().chain(&check.others).collect()
}

fn gaps(model: &ModelReport) -> Vec<&str> {
    let notes = causes(model, "deadlock-free").into_iter().flat_map(|cause| &cause.notes);
    notes.filter_map(|note| note.strip_prefix("this happens whenever ")).collect()
}

/// `go` repeats while `goes_on`, and changes `$n` by `step`. The integers `$n` and `$m` are inputs.
fn counting(step: &str, goes_on: &str) -> String {
    let input = r#"<token/><tokenClass type="xs:int"/>"#;
    format!(
        r#"<workflow><place ID="n">{input}</place><place ID="m">{input}</place><place ID="end"/>
<transition ID="go"><readPlace placeID="m" edgeExpression="m"/><inputPlace placeID="n" edgeExpression="n"/>
<outputPlace placeID="n" edgeExpression="{step}"/><condition>{goes_on}</condition></transition>
<transition ID="stop"><readPlace placeID="m" edgeExpression="m"/><inputPlace placeID="n" edgeExpression="n"/>
<outputPlace placeID="end"/><condition>not({goes_on})</condition></transition></workflow>"#
    )
}

/// Each of the branches tests its own field of one input. In those of `faulty`, equality is forgotten.
fn branches(count: usize, faulty: &[usize]) -> String {
    let mut text = r#"<workflow><place ID="case"><token/></place><place ID="end"/>"#.to_owned();
    for branch in 0..count {
        text += &format!(r#"<place ID="open{branch}">{TOKEN}</place><place ID="done{branch}"/>"#);
        for (name, relation) in [("low", "&lt;"), ("high", if faulty.contains(&branch) { ">" } else { ">=" })] {
            text += &format!(
                r#"<transition ID="{name}{branch}"><readPlace placeID="case" edgeExpression="case"/>
<inputPlace placeID="open{branch}"/><outputPlace placeID="done{branch}"/>
<condition>$case/x{branch} {relation} $case/limit</condition></transition>"#
            );
        }
    }
    let joined: String = (0..count).map(|branch| format!(r#"<inputPlace placeID="done{branch}"/>"#)).collect();
    text + &format!(r#"<transition ID="join">{joined}<outputPlace placeID="end"/></transition></workflow>"#)
}

/// One transition for each of the conditions, on the inputs `$a` and `$b` of this type.
fn choice(kind: &str, conditions: &[&str]) -> ModelReport {
    let input = format!(r#"<token/><tokenClass type="xs:{kind}"/>"#);
    let mut text = format!(r#"<workflow><place ID="a">{input}</place><place ID="b">{input}</place><place ID="end"/>"#);
    for (index, condition) in conditions.iter().enumerate() {
        text += &format!(
            r#"<transition ID="t{index}"><inputPlace placeID="a" edgeExpression="a"/><inputPlace placeID="b" edgeExpression="b"/>
<outputPlace placeID="end"/><condition>{}</condition></transition>"#,
            condition.replace('<', "&lt;")
        );
    }
    check(&(text + "</workflow>"), "")
}

#[test]
fn what_can_be_no_number_is_not_assumed_to_be_one() {
    for (kind, test) in [
        ("date", "$a @ $b"),
        ("date", "$a @ 20260101"),
        ("dateTime", "translate($a, '-', '') @ translate($b, '-', '')"),
        ("anyType", "concat($a, ' EUR') @ 100"),
        ("int", "$a div $b @ 0.5"),
        ("int", "($a div $b) * $a @ 0.5"),
        ("anyType", "sum($a/mark) div count($a/mark) @ 3"),
        ("anyType", "string-length($a) > 0 and $a @ $b"),
        ("anyType", "number($a) = number($a) and $b @ 0"),
        ("anyType", "string(number($a)) != 'NaN' and $a @ 0"),
    ] {
        let model = choice(kind, &[&test.replace('@', "<"), &test.replace('@', ">=")]);
        assert_eq!(verdict(&model, "deadlock-free"), Verdict::Violated, "{test}");
    }
    assert_eq!(evidence(&choice("date", &["$a < $b"]), "deadlock-free").inputs["a"], ["2000-01-01"]);
}

#[test]
fn guards_that_cover_all_cases_by_what_their_functions_mean_are_sound() {
    for (kind, conditions) in [
        (
            "date",
            ["translate($a, '-', '') < translate($b, '-', '')", "translate($a, '-', '') >= translate($b, '-', '')"],
        ),
        ("date", ["translate($a, '-', '') < 20260131", "translate($a, '-', '') >= 20260131"]),
        ("positiveInteger", ["$a div $b < 0.5", "$a div $b >= 0.5"]),
        ("anyType", ["count($a/item[qty > 0]) = count($a/item)", "count($a/item[qty > 0]) < count($a/item)"]),
        ("anyType", ["not($a/item[qty > 0])", "$a/item"]),
        ("anyType", ["count($a/price) > 0", "sum($a/price) = 0"]),
        ("anyType", ["substring($a, 1, 2) = 'DE'", "not(starts-with($a, 'DE'))"]),
    ] {
        assert_eq!(choice(kind, &conditions).status, Status::Ok, "{conditions:?}");
    }
}

#[test]
fn values_are_found_for_common_functions() {
    for test in [
        "$a != '' and normalize-space($a) = ''",
        "$a != 'ok' and normalize-space($a) = 'ok'",
        "count($a/vote[@for = 'yes']) * 2 > count($a/vote)",
        "starts-with($a, 'DE') and substring($a, 3, 2) > 50",
        "contains(' DE FR IT ', concat(' ', $a, ' '))",
        "$a/*[local-name() = 'Fault']",
        "name($a/*) = 'ok'",
    ] {
        assert_eq!(choice("anyType", &[test, &format!("not({test})")]).status, Status::Ok, "{test}");
    }
}

#[test]
fn a_value_that_may_equal_a_known_number_is_not_taken_for_a_boolean() {
    let model = r#"<workflow><place ID="a"><token/></place><place ID="b"><token><data>1</data></token></place><place ID="end"/>
<transition ID="go"><inputPlace placeID="a" edgeExpression="a"/><readPlace placeID="b" edgeExpression="b"/>
<outputPlace placeID="end"/><condition>$a = 'true' or $a = $b</condition></transition></workflow>"#;
    let folder = Folder::with(&[("m.gwdl", model), ("m.check.toml", "formulas.one = 'never go when $a = $b'")]);
    assert_eq!(evidence(&folder.check("m.gwdl").model(), "one").inputs["a"], ["1"]);
}

#[test]
fn under_any_order_a_symbol_can_bring_back_the_start() {
    let model = r#"<workflow><property name="check.final">none</property><place ID="away"/>
<place ID="p"><token><data>1</data></token><token><data>2</data></token></place>
<transition ID="take"><inputPlace placeID="p" edgeExpression="v"/><outputPlace placeID="away"/><condition>$v + 1 != 2</condition></transition>
<transition ID="give"><inputPlace placeID="away"/><outputPlace placeID="p" edgeExpression="r"/><operation/>
<property name="check.result.r">2..100000</property></transition></workflow>"#;
    assert_eq!(verdict(&check(model, "--token-order any --check reversible"), "reversible"), Verdict::Holds);
}

#[test]
fn a_pass_names_each_term_of_which_it_assumes_something() {
    let model = choice("anyType", &["$a/item[@main]/price > 100", "$a/item[@main]/price <= 100"]);
    let assumed = "`$a/item[@main]/price` is taken to select one node, which is a number";
    assert!(model.diagnostics.iter().any(|note| note.message == assumed), "{:#?}", model.diagnostics);
}

#[test]
fn a_guard_that_halves_an_integer_is_stuck_on_an_odd_one() {
    let net = edit(&project_file("tests/product/reading/loan.pnml"), r#" minValue="0" maxValue="100000""#, "");
    let model = check(&edit(&net, "(amount &lt;= 5000)", "2 * amount' == amount"), "");
    assert_eq!(evidence(&model, "deadlock-free").trace.as_ref().unwrap()[0].writes["amount"], ["1"]);
}

#[test]
fn one_run_names_each_gap_in_words() {
    assert_eq!(
        gaps(&check(&project_file("models/loan-gaps.gwdl"), "")),
        [
            "count(application/document) = 0",
            "loan/amount <= 10000 and loan/amount = limit",
            "approved starts with 'D' and approved does not start with 'DE'"
        ]
    );
    assert_eq!(
        gaps(&check(&project_file("tests/cases/values/loan-six-bugs.gwdl"), "")),
        [
            "count(docs/doc) = 2",
            "translate(today, '-', '') = translate(expiry, '-', '')",
            "iban does not start with 'DE' and iban does not start with 'FR'",
            "tries = 0 and max_retries = 0 and bureau_status != 'ok'",
            "amount = limit",
            "due <= 2 * fee + paid and due > fee + paid",
        ]
    );
}

#[test]
fn the_words_for_a_gap_are_about_the_round_that_is_shown() {
    assert_eq!(gaps(&check(&project_file("models/render.gwdl"), "")), ["next = 0 and total < 0"]);
}

#[test]
fn every_cause_is_listed_and_the_text_names_them_all() {
    let model = branches(5, &[0, 1, 2, 3, 4]);
    let (report, text) = (check(&model, ""), run_with_input("check -", &model).stdout);
    let mut alone = gaps(&report);
    alone.retain(|gap| gap.len() == "case/limit = case/x0".len());
    assert_eq!(alone.len(), 5, "{:?}", gaps(&report));
    causes(&report, "deadlock-free").iter().for_each(|cause| assert_contains(&text, &cause.message));
}

#[test]
fn a_reported_trace_replays() {
    for (name, source) in [("loan.gwdl", "models/loan-gaps.gwdl"), ("loan.pnml", "tests/product/reading/loan.pnml")] {
        let folder = Folder::with(&[(name, &project_file(source))]);
        folder.write("report.json", folder.check(name).stdout);
        let replayed = folder.run(&format!("replay {name} report.json"));
        assert_eq!(replayed.code, 0, "{}{}", replayed.stdout, replayed.stderr);
        assert_contains(&replayed.stdout, "The workflow is stuck");
    }
}

#[test]
fn a_stated_range_narrows_an_unknown_however_large_it_is() {
    let model = with_input("<condition>$amount * 3 != 3000000003</condition>");
    let folder = Folder::with(&[("model.gwdl", &model)]);
    folder.write("model.check.toml", "place.start.input = '1..1000000000'");
    assert_eq!(folder.check("model.gwdl").model().status, Status::Ok);
    folder.write("model.check.toml", "place.start.input = '1..1000000001'");
    assert_eq!(evidence(&folder.check("model.gwdl").model(), "deadlock-free").inputs["start"], ["1000000001"]);
}

#[test]
fn a_loop_with_an_unknown_stride_may_never_end() {
    let model = check(&counting("$n - $m", "$n > 0"), "");
    assert_eq!((verdict(&model, "deadlock-free"), verdict(&model, "can-finish")), (Verdict::Holds, Verdict::Violated));
    let inputs = &evidence(&model, "can-finish").inputs;
    let [n, m] = ["n", "m"].map(|place| inputs[place][0].parse::<i64>().unwrap());
    assert!(n > 0 && m <= 0, "{inputs:?}");
    assert_eq!(check(&counting("$n - $m", "$n > 0 and $m > 0"), "").status, Status::Ok);
    assert_eq!(verdict(&check(&counting("$n * 2", "$m > $n"), ""), "can-finish"), Verdict::Violated);
}

#[test]
fn many_parallel_tests_of_one_value_are_decided() {
    let model = check(&branches(20, &[]), "");
    assert!(model.checks.iter().all(|check| check.verdict == Verdict::Holds), "{model:?}");
    let model = check(&branches(20, &[13]), "");
    assert_eq!(evidence(&model, "deadlock-free").labels.len(), 3);
    assert_contains(&evidence(&model, "deadlock-free").labels[0].message, "`low13`");
    assert!(model.checks.iter().all(|check| check.verdict != Verdict::Unknown), "{model:?}");
}

#[test]
fn a_requirement_on_values_is_shown_with_a_value_that_breaks_it() {
    let folder = Folder::with(&[("loan.gwdl", &project_file("models/loan.gwdl"))]);
    folder.write("loan.check.toml", "formulas.small = 'never approve when $loan/amount >= 10000'");
    let model = folder.check("loan.gwdl").model();
    assert_eq!(verdict(&model, "large-loans-are-reviewed"), Verdict::Holds);
    assert_eq!(verdict(&model, "small"), Verdict::Violated);
    assert_contains(&evidence(&model, "small").inputs["application"][0], "<amount>10000</amount>");
}

#[test]
fn the_guards_of_a_net_with_data_are_decided_and_shown() {
    let net = project_file("tests/product/reading/loan.pnml");
    let model = check(&net, "");
    assert_eq!(trace(&model, "deadlock-free"), ["request", "review"]);
    let review = &evidence(&model, "deadlock-free").trace.as_ref().unwrap()[1];
    assert_contains(review.guard.as_ref().unwrap(), "amount' <= amount");
    assert_eq!(review.writes["approved"], ["true"]);
    assert!(review.writes["amount"][0].parse::<u32>().unwrap() <= 5000);
    assert_eq!(check(&edit(&net, "(approved &amp;&amp; (amount &gt; 5000))", "approved"), "").status, Status::Ok);
}

#[test]
fn what_stays_open_shows_the_case_in_doubt() {
    let model = check(&with_input(UNDECIDABLE), "");
    assert_eq!((verdict(&model, "deadlock-free"), verdict(&model, "bounded")), (Verdict::Unknown, Verdict::Holds));
    assert_eq!(evidence(&model, "deadlock-free").notes, ["the case in doubt is that start * start = 2"]);
}
