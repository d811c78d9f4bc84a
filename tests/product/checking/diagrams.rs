//! Nets that only decision diagrams can count or decide.

use gwcheck::Verdict;

use crate::support::*;

fn count(net: &str, flags: &str) -> serde_json::Value {
    let run = run_with_input(&format!("explore - --symbolic --format json {flags}"), net);
    serde_json::from_str::<serde_json::Value>(&run.stdout).unwrap()["models"][0].take()
}

#[test]
fn counts_beyond_64_bits_are_exact_and_survive_a_merge() {
    let folder = Folder::with(&[("net.pnml", &switches(100))]);
    assert_eq!(folder.run("explore net.pnml --symbolic --format json --output report.json").code, 0);
    let model = &folder.json("report.json")["models"][0];
    assert_eq!(model["exact"]["states"], (1u128 << 100).to_string());
    assert_eq!(model["exact"]["edges"], (100u128 << 100).to_string());
    assert_eq!((&model["states"], &model["exact"]["max_tokens_per_marking"]), (&u64::MAX.into(), &100.into()));
    for format in ["text", "html"] {
        let shown = folder.run(&format!("merge report.json --format {format}")).stdout;
        assert_contains(&shown, "1,267,650,600,228,229,401,496,703,205,376");
    }
}

#[test]
fn many_tokens_in_a_row_of_places_are_counted_from_an_equation() {
    let row = net("a=100000 b c d e", &["t: a > b", "u: b > c", "v: c > d", "w: d > e"]);
    let ways = (100_001..=100_004u128).product::<u128>() / 24;
    assert_eq!(count(&row, "")["exact"]["states"], ways.to_string());
}

#[test]
fn a_star_with_more_places_than_the_reductions_have_rounds_is_counted() {
    const LEAVES: usize = 1500;
    let places = String::from_iter((0..LEAVES).map(|leaf| format!(" p{leaf}")));
    let spokes = |leaf| [format!("out{leaf}: hub > p{leaf}"), format!("in{leaf}: p{leaf} > hub")];
    let transitions = Vec::from_iter((0..LEAVES).flat_map(spokes));
    let star = net(&format!("hub=4{places}"), &Vec::from_iter(transitions.iter().map(String::as_str)));
    assert_eq!(count(&star, "")["exact"]["states"], ((LEAVES + 1..=LEAVES + 4).product::<usize>() / 24).to_string());
}

#[test]
fn the_enumeration_goes_on_while_equations_are_slow_to_count() {
    let pairs = net("a=500000 b=500000 c d", &["t: a b > c d", "u: c d > a b"]);
    assert_eq!(count(&pairs, "")["exact"]["states"], "500001");
}

#[test]
fn a_workflow_with_guards_is_counted() {
    let model = count(&run("generate guards 30").stdout, "");
    assert_eq!(model["exact"]["states"], (6u128.pow(30) + 2).to_string());
    assert_eq!(model["exact"]["method"], "decision diagrams");
}

#[test]
fn what_has_no_diagram_is_enumerated_and_says_so() {
    let timers = run("generate timers 3").stdout;
    let model = count(&timers, "");
    assert_eq!(
        (&model["states"], &model["exact"]["method"]),
        (&explore(&timers, "").states.into(), &"enumeration".into())
    );
    let endless = count(&net("p", &["t: > p"]), "");
    assert_eq!((&endless["status"], &endless["exact"]), (&"unknown".into(), &serde_json::Value::Null));
}

#[test]
fn nested_ctl_is_decided_on_more_states_than_can_be_visited() {
    let decide = |formula| {
        run_in(&project_path(""), &["check", "-", "--format", "json", "--formula", formula], &switches(70)).model()
    };
    let model = decide("AG (marked(on3) -> EF (marked(off3) && EX marked(on69)))");
    assert_eq!(verdict(&model, "formula-1"), Verdict::Holds);
    assert_eq!(model.check("formula-1").unwrap().method, "decision diagrams");
}

#[test]
fn deeply_nested_untils_are_decided() {
    let formula = (0..40)
        .fold("AG EF marked(on0) && AX marked(on1)".to_string(), |goal, n| format!("E[marked(on{n}) U ({goal})]"));
    let model =
        run_in(&project_path(""), &["check", "-", "--format", "json", "--formula", &formula], &switches(70)).model();
    assert_eq!(verdict(&model, "formula-1"), Verdict::Violated);
}
