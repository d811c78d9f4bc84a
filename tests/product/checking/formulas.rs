//! Formulas, patterns and fairness.

use gwcheck::{CheckReport, Fairness, ModelReport, Status, Verdict};

use crate::support::*;

fn with_formula(model: &str, formula: &str, flags: &str) -> ModelReport {
    let flags: Vec<&str> = flags.split_whitespace().collect();
    run_in(&project_path(""), &[&["check", "-", "--format", "json", "--formula", formula], &flags[..]].concat(), model)
        .model()
}

fn decide(model: &str, formula: &str, flags: &str) -> CheckReport {
    let report = with_formula(model, formula, flags);
    report.check("formula-1").unwrap_or_else(|| panic!("{report:#?}")).clone()
}

fn steps(check: &CheckReport) -> Vec<&str> {
    check.evidence.trace.iter().flatten().map(|step| step.transition.as_str()).collect()
}

fn shop() -> String {
    net("ordered=1 paid shipped", &["pay: ordered > paid", "ship: paid > shipped", "rush: ordered > shipped"])
}

fn retry() -> String {
    net("ready=1 tried done", &["try: ready > tried", "again: tried > ready", "succeed: tried > done"])
}

#[test]
fn eventually_misses_neither_a_cycle_nor_one_side_of_a_diamond() {
    let diamond =
        net("top=1 goal other bottom", &["a: top > goal", "b: top > other", "c: goal > bottom", "d: other > bottom"]);
    for formula in ["F marked(goal)", "AF marked(goal)"] {
        let found = decide(&diamond, formula, "");
        assert_eq!((found.verdict, steps(&found)), (Verdict::Violated, vec!["b", "d"]));
        let found = decide(&retry(), &formula.replace("goal", "done"), "");
        assert_eq!((steps(&found), found.evidence.loop_from), (vec!["try", "again"], Some(0)));
    }
}

#[test]
fn every_number_of_threads_finds_the_one_bad_loop_of_a_large_net() {
    let all_on: String = (0..17).map(|n| format!(" on{n}")).collect();
    let trap = nodes("free=1 caught", &[&format!("catch: free{all_on} > caught{all_on}")]);
    let model = edit(&switches(17), "</net>", &format!("{trap}</net>"));
    for flags in ["--threads 1", "--threads 2 --no-reduce", "--threads 8 --no-reduce"] {
        let found = decide(&model, "G F marked(free)", &format!("--check bounded {flags}"));
        assert!(found.verdict == Verdict::Violated && steps(&found).contains(&"catch"), "{flags}");
    }
}

#[test]
fn a_retry_loop_needs_strong_fairness_and_a_bystander_weak() {
    let bystander = net("a=1 job=1 done", &["spin: a > a", "work: job > done"]);
    for (name, fairness, of_retry, of_bystander) in [
        ("none", Fairness::None, Verdict::Violated, Verdict::Violated),
        ("weak", Fairness::Weak, Verdict::Violated, Verdict::Holds),
        ("strong", Fairness::Strong, Verdict::Holds, Verdict::Holds),
    ] {
        let flags = format!("--fairness {name} --check terminates");
        let model = with_formula(&retry(), "F marked(done)", &flags);
        for check in &model.checks {
            assert_eq!((check.verdict, check.fairness), (of_retry, Some(fairness)), "{}", check.name);
        }
        assert_eq!(decide(&bystander, "F marked(done)", &flags).verdict, of_bystander);
    }
}

#[test]
fn strong_fairness_covers_the_results_of_an_operation() {
    let model = project_file("models/upload-retry.gwdl");
    assert_eq!(verdict(&check(&model, "--check terminates --fairness strong"), "terminates"), Verdict::Holds);
    assert_contains(
        &run("check models/order.gwdl --check terminates --fairness weak").stdout,
        "assuming weak fairness",
    );
}

#[test]
fn an_ending_has_no_successor_in_ctl_and_repeats_in_ltl() {
    let once = net("a=1 b", &["t: a > b"]);
    for (formula, holds) in [
        ("EX EX true", false),
        ("AX AX false", true),
        ("EG true", true),
        ("X X marked(b)", true),
        ("F G finished", true),
    ] {
        assert_eq!(decide(&once, formula, "").verdict == Verdict::Holds, holds, "{formula}");
    }
}

#[test]
fn what_can_be_reached_has_a_witness() {
    let found = decide(&shop(), "EF marked(paid)", "");
    assert_eq!((found.verdict, steps(&found)), (Verdict::Holds, vec!["pay"]));
    assert_eq!(steps(&decide(&shop(), "EF (marked(paid) & EX marked(shipped))", "")), ["pay", "ship"]);
}

#[test]
fn each_pattern_is_decided_both_ways() {
    for (model, pattern, trace) in [
        (shop(), "paid before shipped", Some(&["rush"][..])),
        (shop(), "pay before ship", None),
        (shop(), "ordered leads to paid", Some(&["rush"])),
        (shop(), "pay leads to shipped", None),
        (shop(), "never together: ordered, paid, shipped", None),
        (switches(2), "never together: on0, on1", Some(&["up1", "up0"])),
        (shop(), "ship | rush at most once", None),
        (retry(), "try at most 2 times", Some(&["try", "again", "try", "again", "try"])),
    ] {
        let found = decide(&model, pattern, "");
        assert_eq!(
            (found.verdict == Verdict::Holds, steps(&found)),
            (trace.is_none(), trace.unwrap_or(&[]).to_vec()),
            "{pattern}"
        );
    }
}

#[test]
fn a_response_time_is_exact() {
    let model = workflow("", "<property name='check.duration'>PT1H..PT2H</property>");
    assert_eq!(decide(&model, "start leads to end within PT2H", "").verdict, Verdict::Holds);
    let late = decide(&model, "start leads to end within PT1H59M", "");
    assert_eq!((late.verdict, steps(&late)), (Verdict::Violated, vec!["go"]));
}

#[test]
fn what_clocks_make_undecidable_is_unknown_with_the_reason() {
    let model = project_file("models/order-timed.gwdl");
    for (formula, reason) in [("X finished", "no next state"), ("EF AG EF finished", "nesting")] {
        let found = decide(&model, formula, "");
        assert_eq!(found.verdict, Verdict::Unknown);
        assert_contains(&found.evidence.message, reason);
    }
}

#[test]
fn a_bad_formula_is_an_error_at_its_column() {
    let deep = format!("{}true", "!".repeat(5000));
    for (formula, code, column, words) in [
        ("AG (marked(paid) &)", "bad-formula", 19, "a condition is needed"),
        ("AG F marked(paid)", "bad-formula", 4, "mixes CTL and LTL"),
        ("G marked(piad)", "unknown-place", 10, "did you mean `paid`?"),
        ("pay before shpi", "unknown-transition", 12, "did you mean `ship`?"),
        ("G paid", "bad-formula", 3, "marked(paid)"),
        ("paid befor shipped", "bad-formula", 1, "write `before` for `befor`"),
        ("", "bad-formula", 1, "the formula ends"),
        (&deep, "input-limit", 101, "nests"),
    ] {
        let model = with_formula(&shop(), formula, "");
        assert_eq!(model.status, Status::Error);
        assert_diagnostic(&model, code, 1, words);
        assert_eq!(diagnostic(&model, code).location.as_ref().unwrap().column, column, "{formula}");
    }
}

#[test]
fn a_settings_file_names_formulas_whose_traces_replay() {
    let settings = "[workflow]\nfairness = 'weak'\n[formulas]\nprepaid = 'paid before shipped'\nends = 'F finished'\n";
    let folder = Folder::with(&[("shop.pnml", &shop()), ("shop.check.toml", settings)]);
    let found = folder.check("shop.pnml");
    let (model, ends) = (found.model(), found.model().check("ends").cloned().unwrap());
    assert_eq!(evidence(&model, "prepaid").message, "`shipped` can come without `paid` before it");
    assert_eq!(
        (ends.verdict, ends.fairness, ends.formula.as_deref()),
        (Verdict::Holds, Some(Fairness::Weak), Some("F finished"))
    );
    folder.write("report.json", &found.stdout);
    assert_contains(&folder.run("replay shop.pnml report.json --check prepaid").stdout, "1. rush fires");
    folder.write("shop.check.toml", edit(settings, "F finished", "F finsihed"));
    assert_diagnostic(&folder.check("shop.pnml").model(), "bad-formula", 5, "did you mean `finished`?");
}

#[test]
fn formulas_are_decided_on_a_model_too_large_to_enumerate() {
    let model = run("generate branches 40").stdout;
    for (formula, holds) in
        [("never together: todo1, done1", true), ("AG !deadlock", true), ("done1 before done2", false)]
    {
        let found = decide(&model, formula, "--timeout 60");
        assert_eq!(found.verdict, if holds { Verdict::Holds } else { Verdict::Violated }, "{formula}");
    }
}

#[test]
fn an_id_with_a_combining_accent_needs_no_quotes() {
    let model = shop().replace("paid", "paye\u{301}");
    assert_eq!(steps(&decide(&model, "EF marked(paye\u{301})", "")), ["pay"]);
}

#[test]
fn a_condition_that_is_only_tested_at_the_start_gets_a_warning() {
    for formula in ["marked(shipped) -> marked(paid)", "AG marked(shipped) -> marked(paid)"] {
        assert_diagnostic(&with_formula(&shop(), formula, ""), "start-only", 1, "AG (");
    }
    for formula in ["AG (marked(shipped) -> marked(paid))", "marked(ordered) U marked(paid)", "paid before shipped"] {
        assert_eq!(with_formula(&shop(), formula, "").diagnostics, [], "{formula}");
    }
}

#[test]
fn a_name_that_a_place_and_a_transition_share_must_be_told_apart() {
    let model = workflow(&format!("<place ID='go'>{TOKEN}</place>"), "");
    assert_diagnostic(&with_formula(&model, "end before go", ""), "bad-formula", 1, "fires(go)");
    assert_eq!(decide(&model, "marked(go) before start", "").verdict, Verdict::Holds);
    assert_eq!(decide(&model, "fires(go) before marked(go)", "").verdict, Verdict::Violated);
}

#[test]
fn a_settings_file_with_a_wrong_name_gets_a_warning() {
    for (name, path) in
        [("d/shop.pnml.check.toml", "d/shop.pnml"), ("d/shop.pnml.check.toml", "d"), ("d/shp.check.toml", "d")]
    {
        let folder = Folder::with(&[("d/shop.pnml", &shop()), ("d/tiny.pnml", &retry()), (name, "")]);
        let model = folder.check(path).report().models.remove(0);
        assert_contains(&diagnostic(&model, "stray-settings").message, name);
    }
}

#[test]
fn asking_whether_a_plain_transition_is_running_gets_a_warning() {
    assert_diagnostic(&with_formula(&shop(), "G !running(pay)", ""), "never-running", 1, "`pay` takes no time");
}
