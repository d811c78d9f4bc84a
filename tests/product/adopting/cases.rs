//! `--cases`.

use gwcheck::{Status, Verdict};

use super::json;
use crate::support::*;

/// Each case takes a clerk, and then needs a second.
fn four_eyes(clerks: usize) -> String {
    edit(&project_file("models/four-eyes.gwdl"), &TOKEN.repeat(3), &TOKEN.repeat(clerks))
}

fn shared(model: &str, flags: &str) -> String {
    let report = check(model, &format!("--cases 2 {flags}"));
    let note = report.diagnostics.iter().find(|note| note.message.starts_with("the cases share")).unwrap();
    note.message["the cases share ".len()..].split(',').next().unwrap().into()
}

#[test]
fn a_range_names_the_least_number_that_fails() {
    for clerks in 2..=4 {
        let run = run_with_input("check - --cases 1..6 --format json", &four_eyes(clerks));
        assert_eq!((run.code, &json(&run)["models"][0]["cases"]), (1, &clerks.into()));
        assert_eq!(trace(&run.model(), "deadlock-free").len(), clerks);
        assert!(run.model().check("deadlock-free").unwrap().others.is_empty());
    }
    assert_contains(&run("check models/four-eyes.gwdl --cases 1..5").stdout, "the least number that fails is 3");
    assert_contains(&run("check models/four-eyes.gwdl --cases 1..2").stdout, "it passes with 1 to 2 cases at once");
    assert_eq!(
        ["2", "3", "0", "2..1"].map(|cases| run(&format!("check models/four-eyes.gwdl --cases {cases}")).code),
        [0, 1, 2, 2]
    );
}

#[test]
fn a_join_does_not_take_the_tokens_of_two_cases() {
    let steps = ["fork: start > l r", "left: l mesher > l2", "right: r solver > r2", "join: l2 r2 > end mesher solver"];
    let model = net("start=1 mesher=1 solver=1 l r l2 r2 end", &steps);
    assert_eq!(check(&model, "--final end --check deadlock-free,safe").status, Status::Ok);
    let two = check(&model, "--final end --check deadlock-free,safe --cases 2");
    assert_eq!((verdict(&two, "deadlock-free"), verdict(&two, "safe")), (Verdict::Violated, Verdict::Holds));
}

#[test]
fn resources_are_shared_but_not_starts_counters_or_stocks() {
    assert_eq!(shared(&project_file("models/licences.gwdl"), ""), "`mesher` and `solver`");
    let retry = ["take: start clerk > work", "again: work > start clerk", "finish: work > end clerk"];
    assert_eq!(shared(&net("start=1 clerk=1 work end", &retry), "--final end"), "`clerk`");
    let retry = ["go: s > ready", "try: ready job > work", "redo: work > ready job", "done: work > end"];
    assert_eq!(shared(&net("s=1 job=1 ready work end", &retry), "--final end"), "no place");
    let rounds = ["go: s > ready", "take: ready clerk > work", "release: work > ready clerk", "done: ready > end"];
    assert_eq!(shared(&net("s=1 clerk=1 ready work end", &rounds), "--final end"), "`clerk`");
    let folder = Folder::with(&[("a.pnml", &net("start=1 stock=1 end", &["go: start stock > end"]))]);
    assert_eq!(folder.run("check a.pnml --cases 2 --check deadlock-free").code, 0);
    folder.write("a.check.toml", "place.stock.shared = true");
    assert_eq!(folder.run("check a.pnml --cases 2 --check deadlock-free").code, 1);
    folder.write("a.check.toml", "place.end.shared = true");
    assert_contains(&folder.run("check a.pnml --cases 2").stdout, "`end` cannot be shared");
    assert_contains(&run("check models/render.gwdl --cases 2").stdout, "the cases share no place");
}

/// Cases that share nothing cannot change each other's verdicts, and their states multiply.
#[test]
fn cases_that_share_nothing_have_the_verdicts_of_one() {
    let (folder, mut compared) = (Folder::of_examples(), 0);
    folder.write("all/loan.pnml", project_file("tests/product/reading/loan.pnml"));
    let [one, two] = ["", "--cases 2"]
        .map(|flags| folder.check(&format!("all --max-states 3000 --no-reduce --timeout 2 {flags}")).report());
    for (one, two) in one.models.iter().zip(&two.models) {
        if two.diagnostics.iter().any(|note| note.message.starts_with("the cases share no place")) {
            for (one_check, two_check) in one.checks.iter().zip(&two.checks) {
                let is_decided = ![one_check.verdict, two_check.verdict].contains(&Verdict::Unknown);
                // One case that never stops keeps the other's end from being an ending.
                let may_be_hidden = one.check("can-finish").is_none_or(|it| it.verdict != Verdict::Holds)
                    && one_check.name == "clean-finish";
                if is_decided && !may_be_hidden && one_check.formula.is_none() {
                    assert_eq!(one_check.verdict, two_check.verdict, "{} of {}", one_check.name, one.path);
                    compared += 1;
                }
            }
        }
    }
    assert!(compared > 200, "{compared}");
    let [one, three] =
        ["1", "3"].map(|cases| run(&format!("check models/order.gwdl --format json --cases {cases}")).model());
    assert_eq!(three.states, one.states.pow(3));
}

#[test]
fn a_trace_of_several_cases_replays_and_is_drawn() {
    let folder = Folder::with(&[("a.gwdl", &four_eyes(2)), ("gwcheck.toml", "cases = '1..3'")]);
    folder.run("check a.gwdl --format json=r.json --format html=r.html");
    assert_contains(&folder.run("replay a.gwdl r.json").stdout, "The workflow is stuck.");
    assert!(folder.read("r.html").contains("data-film") && folder.read("r.html").contains("#2</tspan>"));
}

#[test]
fn to_fail_with_fewer_cases_is_new() {
    let folder = Folder::with(&[("a.gwdl", &four_eyes(3)), ("gwcheck.toml", "cases = '1..4'")]);
    folder.run("check . --format json --output known.json");
    for (clerks, code) in [(3, 0), (4, 0), (2, 1)] {
        folder.write("a.gwdl", four_eyes(clerks));
        assert_eq!(folder.run("check . --baseline known.json").code, code, "{clerks}");
    }
}
