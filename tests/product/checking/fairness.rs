//! What fairness is owed to, and what it does with time.

use gwcheck::{ModelReport, Verdict};

use crate::support::*;

fn decide(model: &str, fairness: &str, formula: &str) -> ModelReport {
    let flags =
        ["check", "-", "--format", "json", "--check", "terminates", "--fairness", fairness, "--formula", formula];
    run_in(&project_path(""), &flags, model).model()
}

/// `spin` loops in no time from the event `go` until `work`, of 5 to 10 seconds, has ended.
fn spinner() -> String {
    project_file("tests/cases/faults/instant-loop-within.gwdl")
}

/// The same, where the loop begins after this time.
fn spinner_after(delay: &str) -> String {
    edit(&spinner(), "'check.event'>go", &format!("'check.after'>{delay}"))
}

/// `job` takes a token from `start` to `done`, beside `other`, which takes and returns one of those on `pool`.
fn beside(job: &str, other: &str, pool: usize) -> String {
    format!(
        "<workflow><place ID='start'>{TOKEN}</place><place ID='done'/><place ID='pool'>{}</place>
        <transition ID='job'><inputPlace placeID='start'/><outputPlace placeID='done'/>{job}</transition>
        <transition ID='other'><inputPlace placeID='pool'/><outputPlace placeID='pool'/>{other}</transition></workflow>",
        TOKEN.repeat(pool)
    )
}

const SLOW: &str = "<property name='check.duration'>PT5S..PT10S</property>";
const TIMER: &str = "<property name='check.after'>PT5S</property>";
const EVENT: &str = "<property name='check.event'>ping</property>";

#[test]
fn fairness_does_not_end_an_operation_while_a_loop_stops_the_clock() {
    for fairness in ["none", "weak", "strong"] {
        for formula in ["F finished", "go leads to done", "go leads to done within PT20S"] {
            let report = decide(&spinner(), fairness, formula);
            assert!(report.checks.iter().all(|check| check.verdict == Verdict::Violated), "{fairness}: {formula}");
        }
    }
    let report = decide(&spinner(), "weak", "F finished");
    for check in ["terminates", "formula-1"] {
        assert_contains(
            &evidence(&report, check).notes.join("\n"),
            "stops the clock at the start, so `work` never ends",
        );
    }
}

#[test]
fn a_loop_is_left_exactly_if_it_begins_once_the_operation_may_end() {
    for (delay, expected) in [("PT4.999S", Verdict::Violated), ("PT5S", Verdict::Holds)] {
        for formula in ["F finished", "go leads to done within PT0S"] {
            let report = decide(&spinner_after(delay), "weak", formula);
            assert!(report.checks.iter().all(|check| check.verdict == expected), "{delay}: {formula}");
        }
    }
}

#[test]
fn a_response_time_that_counts_on_leaving_a_loop_says_so() {
    let report = decide(&spinner_after("PT5S"), "none", "go leads to done within PT1S");
    assert_contains(&diagnostic(&report, "assumption").message, "a loop that takes no time is left");
}

#[test]
fn time_that_can_pass_does_pass() {
    let polling = "<property name='check.duration'>PT0S..PT1S</property>";
    for model in [beside(SLOW, EVENT, 1), beside(SLOW, polling, 1), beside(SLOW, &format!("{EVENT}{polling}"), 2)] {
        for formula in ["F marked(done)", "start leads to done within PT10S"] {
            assert_eq!(verdict(&decide(&model, "weak", formula), "formula-1"), Verdict::Holds, "{formula}\n{model}");
        }
    }
}

#[test]
fn operations_that_must_take_no_time_stop_the_clock() {
    let model = beside(SLOW, "<property name='check.duration'>PT0S</property>", 1);
    assert_eq!(verdict(&decide(&model, "strong", "F marked(done)"), "formula-1"), Verdict::Violated);
}

#[test]
fn events_can_hold_up_a_timer_that_is_due_unless_fairness_is_strong() {
    let model = beside(TIMER, EVENT, 1);
    let report = decide(&model, "weak", "F marked(done)");
    let found = evidence(&report, "formula-1");
    assert_eq!(found.trace.as_ref().unwrap()[found.loop_from.unwrap()].time, Some(5.0));
    assert_eq!(verdict(&decide(&model, "strong", "F marked(done)"), "formula-1"), Verdict::Holds);
    assert_eq!(verdict(&decide(&model, "none", "start leads to done within PT5S"), "formula-1"), Verdict::Holds);
}

#[test]
fn strong_fairness_is_owed_to_results_and_not_to_copied_values() {
    let copying = project_file("tests/cases/faults/fair-to-steps-not-values.gwdl");
    let copy = "<writePlace placeID='d' edgeExpression='$c'/>";
    let event = |values| {
        format!("<writePlace placeID='d' edgeExpression='r'/><property name='check.event'>e</property>{values}")
    };
    let drawn = event("<property name='check.result.r'>0; 1</property>");
    let flips_on_demand = edit(&copying, "<transition ID='flip'>", &format!("<transition ID='flip'>{EVENT}"));
    for (model, expected) in [
        (copying.clone(), Verdict::Violated),
        (edit(&copying, "'$c'", "'$c * 1'"), Verdict::Violated),
        (edit(&flips_on_demand, copy, &format!("{copy}<property name='check.event'>e</property>")), Verdict::Violated),
        (edit(&flips_on_demand, copy, &drawn), Verdict::Holds),
    ] {
        assert_eq!(verdict(&decide(&model, "strong", "F marked(done)"), "formula-1"), expected, "{model}");
    }
}
