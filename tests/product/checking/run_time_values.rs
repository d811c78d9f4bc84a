//! From `unknown` to a verdict.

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
    let plain = project_file("models/render.gwdl");
    let with_awkward_id = edit(&plain, r#"ID="plan""#, r#"ID="plan v1.2 é""#);
    let with_input = edit(&workflow("", "<condition>$amount * 2 > 1</condition>"), TOKEN, "");
    for text in [plain, with_awkward_id, with_input] {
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
    let endless = edit(&project_file("models/upload-retry.gwdl"), "$n &lt; 3", "$n != 0");
    let model = check(&endless, "--max-states 5000");
    assert_eq!(model.status, Status::Unknown);
    assert_contains(&evidence(&model, "deadlock-free").message, "`attempts` keeps growing, through `$n + 1`");
}

#[test]
fn the_settings_help_names_the_file_that_will_be_read() {
    let render = project_file("models/render.gwdl");
    let folder = Folder::with(&[("render.gwdl", &render), ("mine.toml", "")]);
    let with_flag = folder.check("render.gwdl --settings mine.toml").model();
    assert_contains(evidence(&with_flag, "deadlock-free").help.as_ref().unwrap(), "mine.toml");
    assert_contains(evidence(&check(&render, ""), "deadlock-free").help.as_ref().unwrap(), "--settings");
}

#[test]
fn a_limit_on_cases_or_on_the_size_of_a_token_is_named() {
    let fields: String = (0..11).map(|field| format!("<condition>$amount/f{field} > 3</condition>")).collect();
    let model = check(&edit(&workflow("", &fields), TOKEN, "<token/>"), "");
    let reason = evidence(&model, "deadlock-free");
    assert_contains(&reason.message, "limit of 65,536 cases");
    assert_contains(&reason.labels[0].message, "11 parts of the input `start`");

    let token = format!("<token><data>{}</data></token>", "x".repeat(1 << 20));
    let long = format!("<condition>$amount != '{}'</condition>", "y".repeat(2000));
    let model = check(&edit(&workflow("", &long), TOKEN, &token), "");
    assert_contains(&evidence(&model, "deadlock-free").message, "limit of 1 GiB");
}
