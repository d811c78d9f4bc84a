//! Events, timers and deadlines.

use gwcheck::{Status, Verdict};

use crate::support::*;

fn property(name: &str, value: &str) -> String {
    format!(r#"<property name="check.{name}">{value}</property>"#)
}

fn transition(id: &str, input: &str, output: &str, inside: &str) -> String {
    format!(
        r#"<transition ID="{id}"><inputPlace placeID="{input}"/><outputPlace placeID="{output}"/>{inside}</transition>"#
    )
}

#[test]
fn a_bad_duration_is_an_error_with_its_line() {
    let cases = [
        ("duration", "90 seconds", "ISO 8601"),
        ("duration", "PT2H..PT1H", "`PT1H..PT2H`"),
        ("after", "P1M", "months"),
        ("after", "P0.5Y", "years"),
        ("after", "P1.5DT1H", "ISO 8601"),
        ("after", "P1.5W1D", "ISO 8601"),
        ("after", "P1.D", "ISO 8601"),
        ("after", "P0.000000001D", "milliseconds"),
        ("after", "-PT1S", "ISO 8601"),
        ("after", "PT0.0001S", "milliseconds"),
        ("after", "P40000D", "36,500"),
        ("when", "R/PT0S", "longer than zero"),
    ];
    for (name, value, words) in cases {
        assert_diagnostic(&check(&workflow("", &property(name, value)), ""), "bad-duration", 4, words);
    }
}

#[test]
fn the_last_unit_of_a_duration_may_have_a_fraction() {
    for (text, hours) in [
        ("P1.5D", 36.0),
        ("P0,25D", 6.0),
        ("P0.5W", 84.0),
        ("P1W0.5D", 180.0),
        ("P1DT0,5H", 24.5),
        ("P0.5D..P1.5D", 36.0),
    ] {
        let times = check(&workflow("", &property("duration", text)), "").times.unwrap();
        assert_eq!(times.max_seconds, Some(hours * 3600.0), "{text}");
    }
}

#[test]
fn two_triggers_on_one_transition_are_an_error() {
    let triggers = property("after", "PT1S") + &property("event", "go");
    assert_diagnostic(&check(&workflow("", &triggers), ""), "two-triggers", 4, "two transitions");
}

#[test]
fn a_misspelt_signal_is_pointed_out_at_both_ends() {
    let model = check(&edit(&project_file("models/order-timed.gwdl"), r#"sends">weighed"#, r#"sends">weighted"#), "");
    assert_contains(diagnostic(&model, "unsent-signal").help.as_ref().unwrap(), "did you mean `weighted`");
    assert_contains(diagnostic(&model, "unheard-signal").help.as_ref().unwrap(), "did you mean `weighed`");
    assert_contains(&evidence(&model, "deadlock-free").message, "the signal `weighed`");
}

#[test]
fn a_wait_for_the_environment_and_a_shared_timer_are_warned_of() {
    assert_diagnostic(&check(&workflow("", &property("event", "go")), ""), "needs-environment", 4, "may never come");
    let two_tokens = edit(&workflow("", &property("after", "PT1S")), TOKEN, &TOKEN.repeat(2));
    assert_diagnostic(&check(&two_tokens, ""), "shared-timer", 4, "check.duration");
}

/// The event can still be used at second 0, and no longer at any later instant, though the state has one zone.
#[test]
fn can_finish_is_violated_by_part_of_a_zone() {
    let text = [
        &property("final", "end"),
        &format!(r#"<place ID="a">{TOKEN}</place><place ID="b"/><place ID="c"/><place ID="end"/>"#),
        &transition("order", "a", "b", &property("event", "order")),
        &transition("pack", "b", "c", &property("duration", "PT2S")),
        &transition("truck", "c", "end", &property("when", "PT2S")),
    ];
    let model = check(&format!("<workflow>{}</workflow>", text.map(String::as_str).concat()), "");
    let found = evidence(&model, "can-finish");
    assert_eq!(found.point_of_no_return, Some(0));
    assert_contains(&found.message, "if nothing happens until 1 s into the run");
    assert_eq!(model.times.unwrap().min_seconds, Some(2.0));
}

#[test]
fn a_loop_that_takes_time_is_named_as_the_cause_of_an_unbounded_time() {
    let again = transition("again", "start", "start", &property("duration", "PT1M..PT2M"));
    let model = check(&workflow(&(property("deadline", "P30D") + &again), ""), "");
    assert_eq!(verdict(&model, "deadline"), Verdict::Violated);
    assert_contains(&evidence(&model, "deadline").message, "go round `again`");
    let times = model.times.unwrap();
    assert_eq!((times.min_seconds, times.max_seconds, times.slowest.loop_from), (Some(0.0), None, Some(0)));
}

#[test]
fn the_number_of_states_does_not_depend_on_the_unit_of_time() {
    let in_seconds = project_file("models/quote-timeout.gwdl");
    let in_hours = in_seconds.replace("PT2S..PT45S", "PT2H..PT45H1S").replace("PT30S", "PT30H");
    assert_eq!(check(&in_seconds, "").states, check(&in_hours, "").states);
    assert_eq!(check(&in_hours, "").times.unwrap().max_seconds, Some(45.0 * 3600.0 + 1.0));
}

#[test]
fn settings_can_state_times_and_a_deadline() {
    let settings = "[workflow]\ndeadline = 'PT1H'\n[transition.go]\nduration = 'PT1M..PT2H15M'";
    let folder = Folder::with(&[("w.gwdl", &workflow("", "")), ("w.check.toml", settings)]);
    assert_contains(&folder.run("check w.gwdl").stdout, "after 2 h 15 min, go ends");
}

#[test]
fn a_deadline_that_is_not_stated_does_not_hold() {
    assert_eq!(check(&workflow("", ""), "--check deadline").status, Status::Unknown);
}
