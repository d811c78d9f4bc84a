//! Values that are decided by cases, and the way from `unknown` to a verdict.

use gwcheck::Status;

use crate::support::*;

#[test]
fn a_gap_between_guards_is_reported_with_its_value() {
    let model = check(&project_file("models/order-gap.gwdl"), "");
    let evidence = evidence(&model, "deadlock-free");
    assert_eq!(evidence.message, "no condition accepts price = 1000");
    assert_eq!(evidence.trace.as_ref().unwrap()[1].values["amount"], "1000");
    assert_eq!(evidence.labels.iter().map(|label| label.location.line).collect::<Vec<_>>(), [30, 35]);
}

#[test]
fn the_printed_settings_work_once_filled() {
    let plain =
        edit(&project_file("models/render.gwdl"), "$done &lt; $count", "$done &lt; $count and $count * $count != 2");
    let plain = edit(&plain, "$done = $count", "$done >= $count");
    let with_awkward_id = edit(&plain, r#"ID="plan""#, r#"ID="plan v1.2 é""#);
    for text in [plain, with_awkward_id, with_input(UNDECIDABLE)] {
        let folder = Folder::with(&[("model.gwdl", &text)]);
        let undecided = folder.check("model.gwdl").model();
        assert_eq!(undecided.status, Status::Unknown);
        let template = evidence(&undecided, "deadlock-free").settings.as_ref().unwrap();
        folder.write("model.check.toml", edit(template, r#""""#, r#""1..4""#));
        assert_eq!(folder.check("model.gwdl").model().status, Status::Ok, "{template}");
    }
}

#[test]
fn the_settings_flag_replaces_the_file_beside_the_model() {
    let folder = Folder::with(&[
        ("render.gwdl", &project_file("models/render.gwdl")),
        ("render.check.toml", &project_file("models/render.check.toml")),
        ("negative.toml", "[transition.plan.result]\ncount = -1"),
    ]);
    assert_eq!(folder.check("render.gwdl").code, 0);
    assert_eq!(folder.check("render.gwdl --settings negative.toml").code, 1);
}

#[test]
fn settings_win_over_properties() {
    let folder = Folder::with(&[
        ("retry.gwdl", &project_file("models/upload-retry.gwdl")),
        ("retry.check.toml", "[workflow]\nfinal = ['stored']\n[transition.upload.result]\nstatus = \"'ok'\""),
    ]);
    let model = folder.check("retry.gwdl").model();
    assert_eq!((model.status, model.states), (Status::Ok, 4));
}

#[test]
fn a_value_that_no_condition_sees_adds_no_states() {
    let inputs = r#"<place ID="start"><property name="check.tokens">1..50</property></place>"#;
    let fifty = edit(&workflow("", OPERATION), &format!(r#"<place ID="start">{TOKEN}</place>"#), inputs);
    assert_eq!(check(&fifty, "").states, 51 * 52 / 2);
}

#[test]
fn a_value_that_runs_away_is_named_with_its_expression() {
    let longer = edit(&project_file("models/upload-retry.gwdl"), "$n + 1", "concat($n, 'x')");
    let model = check(&edit(&longer, "$n &lt; 3", "$n != 0"), "--max-states 2000");
    assert_eq!(model.status, Status::Unknown);
    assert_contains(&evidence(&model, "deadlock-free").message, "`attempts` keeps growing, through `concat($n, 'x')`");
}

#[test]
fn a_counter_that_has_no_limit_is_decided() {
    let endless = edit(&project_file("models/upload-retry.gwdl"), "$n &lt; 3", "$n != 0");
    assert_eq!(check(&endless, "").status, Status::Ok);
}

#[test]
fn the_settings_help_names_the_file_that_will_be_read() {
    let model = with_input(UNDECIDABLE);
    let folder = Folder::with(&[("model.gwdl", &model), ("mine.toml", "")]);
    let with_flag = folder.check("model.gwdl --settings mine.toml").model();
    assert_contains(evidence(&with_flag, "deadlock-free").help.as_ref().unwrap(), "mine.toml");
    assert_contains(evidence(&check(&model, ""), "deadlock-free").help.as_ref().unwrap(), "--settings");
}

#[test]
fn only_explore_has_a_limit_on_cases() {
    let fields: String = (0..11).map(|field| format!("<condition>$amount/f{field} > 3</condition>")).collect();
    assert_eq!(check(&with_input(&fields), "").status, Status::Violated);
    let explored = run_with_input("explore -", &with_input(&fields));
    assert_eq!(explored.code, 3);
    assert_contains(&explored.stdout, "limit of 65,536 cases");
}

#[test]
fn a_limit_on_the_size_of_a_token_is_named() {
    let token = format!("<token><data>{}</data></token>", "x".repeat(1 << 20));
    let long = format!("<condition>$amount != '{}'</condition>", "y".repeat(2000));
    let model = check(&edit(&workflow("", &long), TOKEN, &token), "");
    assert_contains(&evidence(&model, "deadlock-free").message, "limit of 1 GiB");
}
