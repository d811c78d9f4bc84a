//! `--baseline`, and the fingerprints that it rests on.

use super::{json, with_spare_place};
use crate::support::*;

const RECORD: &str = "check workflows --format json --output known.json";
const GATE: &str = "check workflows --baseline known.json";

fn example(name: &str) -> String {
    project_file(&format!("models/{name}.gwdl"))
}

#[track_caller]
fn assert_gate(folder: &Folder, code: i32, summary: &str) -> String {
    let run = folder.run(GATE);
    assert_contains(&run.stdout, &format!("Against the baseline: {summary}\n"));
    assert_eq!(run.code, code, "{}", run.stdout);
    run.stdout
}

/// The steps of docs/adopting.md.
#[test]
fn a_team_adopts_it_edits_mends_and_slips() {
    let folder = Folder::with(&[
        ("workflows/order.gwdl", &example("order-gap")),
        ("workflows/review.gwdl", &example("review-leftover")),
        ("workflows/licences.gwdl", &example("licences")),
        ("workflows/spare.gwdl", &with_spare_place("")),
        ("workflows/drafts/half.gwdl", "<workflow"),
    ]);
    assert_eq!(folder.run("check workflows --strict").code, 2);
    folder.write("gwcheck.toml", "exclude = [\"drafts\"]\nstrict = true\n");
    assert_eq!(folder.run(RECORD).code, 1);
    let report = assert_gate(&folder, 0, "0 new, 4 known, 0 mended");
    assert_contains(&report, "workflows/order.gwdl: violated, as known");
    assert!(!report.contains("How it gets there"), "{report}");

    // A step at the front moves every line, and changes the trace.
    let first_step = r#"<place ID="mail"><token/></place>
        <transition ID="read"><inputPlace placeID="mail"/><outputPlace placeID="order"/></transition>
        <place ID="order">"#;
    let edited = edit(&example("order-gap"), r#"<place ID="order">"#, first_step);
    let edited = edit(&edited, r#"<property name="workflowInputPlace"/>"#, "");
    folder.write("workflows/order.gwdl", &edited);
    assert_gate(&folder, 0, "0 new, 4 known, 0 mended");

    folder.write("workflows/order.gwdl", edit(&edited, "&gt; 1000", "&gt;= 1000"));
    let report = assert_gate(&folder, 0, "0 new, 2 known, 2 mended");
    assert_contains(&report, "mended    deadlock-free  no condition accepts price = 1000");

    folder.write("workflows/licences.gwdl", example("licences-deadlock"));
    let report = assert_gate(&folder, 1, "2 new, 2 known, 2 mended");
    let guide = project_file("docs/adopting.md");
    let shown = guide.split("```text\n").nth(1).unwrap().split("```").next().unwrap();
    shown
        .lines()
        .filter(|line| line.starts_with("  ") && !line.contains('…'))
        .for_each(|line| assert_contains(&report, line));
    assert_eq!(report.matches("How it gets there").count(), 1, "{report}");

    // Once the baseline is made again, the mended bug cannot come back unnoticed.
    folder.write("workflows/licences.gwdl", example("licences"));
    folder.run(RECORD);
    folder.write("workflows/order.gwdl", &edited);
    assert_gate(&folder, 1, "2 new, 2 known, 0 mended");
}

/// Two branches, each of which chooses between two transitions.
fn two_choices(first: &str, second: &str) -> String {
    let branch = |name: &str, test: &str| {
        let way = |id: &str, test: &str| {
            format!(
                r#"<transition ID="{name}_{id}"><inputPlace placeID="{name}" edgeExpression="x"/>
                <outputPlace placeID="{name}_done"/><condition>$x {test} 5</condition></transition>"#
            )
        };
        format!(
            r#"<place ID="{name}"><token/></place><place ID="{name}_done"/>{}{}"#,
            way("low", "&lt;"),
            way("high", test)
        )
    };
    let finals = r#"<property name="check.final">a_done; b_done</property>"#;
    format!("<workflow>{finals}{}{}</workflow>", branch("a", first), branch("b", second))
}

#[test]
fn another_cause_of_a_known_violation_is_new() {
    let (gap, whole) = ("&gt;", "&gt;=");
    let folder = Folder::with(&[("workflows/a.gwdl", &two_choices(gap, whole))]);
    folder.run(RECORD);
    for (first, second, code) in [(gap, whole, 0), (gap, gap, 1), (whole, gap, 1)] {
        folder.write("workflows/a.gwdl", two_choices(first, second) + "\n");
        assert_eq!(folder.run(GATE).code, code, "{first} {second}");
    }
    folder.write("workflows/a.gwdl", two_choices(gap, gap));
    folder.run(RECORD);
    for (first, second) in [(gap, whole), (whole, gap)] {
        folder.write("workflows/a.gwdl", two_choices(first, second));
        assert_eq!(folder.run(GATE).code, 0, "{first} {second}");
    }
}

#[test]
fn a_fingerprint_survives_other_lines_another_order_and_another_method() {
    let fingerprints = |model: &str, flags: &str| {
        let report = json(&run_with_input(&format!("check - --format json {flags}"), model));
        let findings =
            ["checks", "diagnostics"].map(|list| report["models"][0][list].as_array().unwrap().clone()).concat();
        let mut all = Vec::from_iter(findings.iter().filter_map(|it| it["fingerprint"].as_str().map(String::from)));
        all.sort();
        all
    };
    let (places, steps) = ("s=1 l r x end lone", ["left: s > l", "right: s > r", "join: l r > end", "never: x > end"]);
    let original = fingerprints(&net(places, &steps), "");
    let longer = ["never: x > end", "join: l r > end", "right: s > r", "left: s > m", "on: m > l"];
    assert!(original.len() >= 3, "{original:?}");
    assert_eq!(fingerprints(&edit(&net(&format!("m {places}"), &longer), "><", ">\n<"), "--no-reduce"), original);
    // Stored baselines have these.
    assert_eq!(
        fingerprints(&example("order-gap"), "--check deadlock-free"),
        ["61eae2c77ec362cb", "d00110c2df323ec2", "f708ca48305b4aa6"]
    );
}

#[test]
fn an_unknown_is_new_unless_it_was_unknown_before() {
    let folder = Folder::with(&[("workflows/a.gwdl", &with_input(""))]);
    folder.run(RECORD);
    folder.write("workflows/a.gwdl", with_input(UNDECIDABLE));
    assert_eq!(folder.run(GATE).code, 3);
    folder.run(RECORD);
    assert_eq!(folder.run(GATE).code, 0);
    folder.write("workflows/a.gwdl", with_input("<condition>$amount != 2</condition>"));
    assert_eq!(folder.run(GATE).code, 1);
    folder.run(RECORD);
    folder.write("workflows/a.gwdl", with_input(UNDECIDABLE));
    let run = folder.run(GATE);
    assert_eq!(run.code, 3);
    assert_contains(&run.stdout, "0 mended");
}

#[test]
fn a_broken_file_is_known_until_its_error_changes() {
    let folder = Folder::with(&[("workflows/a.gwdl", &workflow("", "<condition>$a</condition>"))]);
    folder.run(RECORD);
    assert_gate(&folder, 0, "0 new, 1 known, 0 mended");
    folder.write("workflows/a.gwdl", workflow("", "<condition>$b</condition>"));
    assert_gate(&folder, 2, "1 new, 0 known, 0 mended");
    folder.write("workflows/a.gwdl", workflow("", ""));
    assert_gate(&folder, 0, "0 new, 0 known, 1 mended");
}

#[test]
fn a_model_is_found_from_another_folder_or_after_a_move_but_a_copy_is_new() {
    let folder = Folder::with(&[("workflows/a/order.gwdl", &example("order-gap"))]);
    folder.run(RECORD);
    let absolute = folder.path().join("workflows").display().to_string();
    for (place, path, known) in [
        ("", "./workflows/a/order.gwdl", "known.json"),
        ("", &absolute, "known.json"),
        ("workflows", ".", "../known.json"),
    ] {
        assert_eq!(run_in(&folder.path().join(place), &["check", path, "--baseline", known], "").code, 0, "{path}");
    }
    folder.write("workflows/b/order.gwdl", example("order-gap"));
    assert_gate(&folder, 1, "2 new, 2 known, 0 mended");
    assert_eq!(folder.run("check workflows/b --baseline known.json").code, 1);
    std::fs::remove_dir_all(folder.path().join("workflows/a")).unwrap();
    assert_gate(&folder, 0, "0 new, 2 known, 0 mended");
}

#[test]
fn every_format_says_what_is_new_and_what_is_known() {
    let folder =
        Folder::with(&[("workflows/a.gwdl", &example("order-gap")), ("workflows/b.gwdl", &example("licences"))]);
    folder.run(RECORD);
    folder.write("workflows/b.gwdl", example("review-leftover"));
    folder
        .run(&format!("{GATE} --format json=r.json --format junit=r.xml --format sarif=r.sarif --format html=r.html"));
    let models = &folder.json("r.json")["models"];
    assert_eq!(
        [&models[0]["status"], &models[0]["baseline"]["status"], &models[0]["checks"][0]["baseline"]],
        ["violated", "ok", "known"]
    );
    let suites = junit_parser::from_reader(folder.read("r.xml").as_bytes()).unwrap().suites;
    assert_eq!(Vec::from_iter(suites.iter().map(|it| (it.failures, it.skipped))), [(0, 2), (1, 0)]);
    let results = folder.json("r.sarif")["runs"][0]["results"].as_array().unwrap().clone();
    let state = |rule: &str| results.iter().find(|it| it["ruleId"] == rule).unwrap()["baselineState"].clone();
    assert_eq!([state("deadlock-free"), state("clean-finish")], ["unchanged", "new"]);
    assert_contains(&folder.read("r.html"), "Against the baseline: 1 new, 2 known, 0 mended");
    assert_eq!(folder.run("merge r.json").code, 1);
    assert_eq!(folder.run("merge r.json --baseline r.json").code, 0);
}

#[test]
fn a_report_without_fingerprints_serves_as_a_baseline() {
    let stored = project_file("tests/stored/report-schema-1.json");
    let folder = Folder::with(&[("known.json", &stored), ("order-gap.gwdl", &example("order-gap"))]);
    assert_eq!(folder.run("check . --baseline known.json").code, 0);
}

#[test]
fn a_baseline_must_be_a_report_and_is_not_overwritten() {
    let folder = Folder::with(&[("workflows/a.gwdl", &example("order-gap"))]);
    assert_contains(&folder.run(GATE).stderr, "make a baseline with");
    folder.write("known.json", "{\n\"schema\": []}");
    assert_contains(&folder.run(GATE).stderr, "known.json:2");
    folder.run(RECORD);
    assert_eq!(folder.run(&format!("{RECORD} --baseline known.json")).code, 2);
}

#[test]
fn each_dead_end_is_a_finding_of_its_own() {
    let write = |folder: &Folder, places: &str, steps: &[&str]| folder.write("a.pnml", net(places, steps));
    let (folder, gate) = (Folder::with(&[]), "check a.pnml --final e --check deadlock-free --baseline known.json");
    write(&folder, "s=1 m p e", &["a: s > p", "b: s > m", "c: m > e"]);
    folder.run("check a.pnml --final e --check deadlock-free --format json --output known.json");
    write(&folder, "s=1 m p q e", &["a: s > p", "b: s > m", "c: m > e", "oops: m > q"]);
    assert_contains(&folder.run(gate).stdout, "1 new, 1 known, 0 mended");
    write(&folder, "s=1 r=1 m p e", &["a: s > p", "b: s r > m r", "c: m > e"]);
    assert_contains(&folder.run(gate).stdout, "0 new, 1 known, 0 mended");
}

#[test]
fn another_order_of_transitions_formulas_or_nets_or_another_caller_is_nothing_new() {
    let mut steps = ["go: s > e", "a: s > p", "stay: p > p", "b: s > q", "rest: q > q"];
    let child = edit(&example("imaging"), "</workflow>", r#"<place ID="spare"/></workflow>"#);
    let folder = Folder::with(&[("workflows/imaging.gwdl", &child), ("workflows/survey.gwdl", &example("survey"))]);
    folder.write("workflows/loops.pnml", net("s=1 p q e", &steps));
    let run = |command: &str, formulas: [&str; 2]| {
        let words = command.split(' ').chain(["--strict", "--formula", formulas[0], "--formula", formulas[1]]);
        run_in(folder.path(), &Vec::from_iter(words), "")
    };
    run(RECORD, ["AG false", "AG true"]);
    steps.reverse();
    folder.write("workflows/loops.pnml", edit(&net("e q p s=1", &steps), "</pnml>", r#"<net id="b"/></pnml>"#));
    folder.write("workflows/second.gwdl", example("survey"));
    let report = run(GATE, ["AG true", "AG false"]).stdout;
    for model in ["loops.pnml, net net", "imaging.gwdl, called by workflows/second.gwdl", "workflows/survey.gwdl"] {
        assert_contains(&report, &format!("{model}: violated, as known"));
    }
}
