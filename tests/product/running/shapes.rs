//! Nets at the edges of what an engine expects: tiny, looping, and with huge counts.

use gwcheck::{Status, Verdict};

use crate::support::*;

#[test]
fn nets_with_no_one_or_two_places_are_counted_and_checked() {
    for (net, states, edges, deadlock_free) in [
        (net("", &[]), 1, 0, Verdict::Violated),
        (net("", &["t: >"]), 1, 1, Verdict::Holds),
        (net("p", &[]), 1, 0, Verdict::Violated),
        (net("p", &["t: p >"]), 1, 0, Verdict::Violated),
        (net("p=1", &["t: p > p"]), 1, 1, Verdict::Holds),
        (net("p=1 q", &[]), 1, 0, Verdict::Violated),
        (net("p=1 q", &["t: p > q"]), 2, 1, Verdict::Holds),
    ] {
        let explored = explore(&net, "");
        assert_eq!((explored.states, explored.edges), (states, edges), "{net}");
        assert_eq!(verdict(&check(&net, ""), "deadlock-free"), deadlock_free, "{net}");
    }
}

#[test]
fn a_transition_without_inputs_is_proved_unbounded() {
    let model = check(&net("p", &["make: > p"]), "--check bounded");
    assert_eq!((trace(&model, "bounded"), evidence(&model, "bounded").loop_from), (vec!["make"], Some(0)));
}

#[test]
fn the_trace_takes_the_shortcut_on_any_number_of_threads() {
    let shortcut = project_file("tests/cases/control/shortcut.gwdl");
    for threads in 1..=16 {
        assert_eq!(trace(&check(&shortcut, &format!("--threads {threads}")), "deadlock-free"), ["jump"], "{threads}");
    }
}

#[test]
fn a_deadlock_at_the_start_has_an_empty_trace() {
    let model = check(&project_file("tests/cases/control/full-self-loop.gwdl"), "");
    assert_eq!((model.status, trace(&model, "deadlock-free").len()), (Status::Violated, 0));
}

#[test]
fn sixty_tokens_are_no_livelock() {
    let model = check(&project_file("tests/cases/control/sixty.gwdl"), "--check can-finish,bounded,terminates");
    assert_eq!((model.status, model.states), (Status::Ok, 61));
}

#[test]
fn a_cycle_with_an_exit_can_finish_but_need_not() {
    let cycle = net("in=1 a b out", &["enter: in > a", "there: a > b", "back: b > a", "leave: b > out"]);
    let model = check(&cycle, "--check can-finish,terminates");
    assert_eq!(verdict(&model, "can-finish"), Verdict::Holds);
    assert_eq!(trace(&model, "terminates"), ["enter", "there", "back"]);
    assert_eq!(evidence(&model, "terminates").loop_from, Some(1));
}

#[test]
fn a_diamond_is_no_cycle() {
    let diamond = net("in=1 a b out", &["left: in > a", "right: in > b", "from_a: a > out", "from_b: b > out"]);
    assert_eq!(check(&diamond, "--check sound,terminates").status, Status::Ok);
}

#[test]
fn a_diamond_with_the_goal_on_one_side_cannot_always_finish() {
    let transitions = ["left: in > a goal", "right: in > b", "from_a: a > joined", "from_b: b > joined"];
    let model = check(&net("in=1 a b joined goal", &transitions), "--final goal");
    assert_eq!(trace(&model, "can-finish"), ["right", "from_b"]);
    assert_eq!(evidence(&model, "can-finish").point_of_no_return, Some(1));
}

#[test]
fn only_a_net_that_returns_to_its_start_is_reversible() {
    assert_eq!(verdict(&check(&switches(3), "--check reversible"), "reversible"), Verdict::Holds);
    let one_way = net("in=1 on", &["enter: in > on", "spin: on > on"]);
    assert_eq!(trace(&check(&one_way, "--check reversible"), "reversible"), ["enter"]);
}

#[test]
fn counts_near_powers_of_two_stay_exact() {
    for start in [(1 << 31) - 2, (1 << 32) - 2, (1u64 << 63) - 4] {
        let net = net(&format!("fuel=3 heap={start}"), &["add: fuel > heap"]);
        let model = explore(&net, "");
        assert_eq!((model.states, model.exploration.unwrap().bounds["heap"]), (4, start + 3));
        assert_eq!(verdict(&check(&net, "--check bounded"), "bounded"), Verdict::Holds);
    }
}

#[test]
fn a_count_never_wraps_at_two_to_the_63() {
    let model = check(&net(&format!("fuel=3 heap={}", i64::MAX - 1), &["add: fuel > heap"]), "--check deadlock-free");
    assert_eq!(model.status, Status::Unknown);
    assert_contains(&evidence(&model, "deadlock-free").message, "2^63 - 1");
    assert_diagnostic(&check(&net(&format!("p={}", 1u64 << 63), &[]), ""), "bad-number", 2, "2^63 - 1");
}

#[test]
fn a_field_widens_when_a_late_step_outgrows_it() {
    // Sampled runs end long before `burst`, and the reset arc leaves `heap` in no invariant.
    let content = nodes("left=5000 done heap", &["tick: left > done", "burst: >", "clear: heap >"])
        + &arc("done", "burst", &weight(5000))
        + &arc("burst", "heap", &weight(1 << 40))
        + &arc("heap", "clear", r#"<type value="reset"/>"#);
    let model = explore(&pnml(&content), "");
    assert_eq!((model.states, model.edges, model.exploration.unwrap().bounds["heap"]), (5003, 5002, 1 << 40));
}
