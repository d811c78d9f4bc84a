//! Playing traces and events.

use crate::support::*;

fn play(events: &[(&str, &str, &str)]) -> Run {
    let event = |(kind, name, inside): &(&str, &str, &str)| {
        format!(r#"<event type="{kind}Event" name="{name}">{inside}</event>"#)
    };
    let list = format!("<events>{}</events>", events.iter().map(event).collect::<String>());
    run_with_input("replay models/order-timed.gwdl -", &list)
}

#[test]
fn a_reports_trace_replays_the_same_after_export() {
    let folder = Folder::with(&[("q.gwdl", &project_file("models/quote-timeout.gwdl"))]);
    folder.check("q.gwdl --output report.json");
    let direct = folder.run("replay q.gwdl report.json --export events");
    assert_contains(&direct.stdout, "after 30 s, call_carrier ends\n      tokens: quote, priced");
    let exported = folder.run("replay q.gwdl events");
    assert_eq!((exported.code, exported.stdout), (0, direct.stdout));
    assert_contains(
        &folder.run("replay q.gwdl report.json --check live").stderr,
        "`clean-finish`, `slowest` and `fastest`",
    );
}

#[test]
fn between_events_the_workflow_runs_by_itself() {
    let restock = ("ConditionChange", "stock", r#"<param name="units">3</param>"#);
    let played = play(&[("NamedExternal", "payment", ""), restock, ("Terminate", "pack", ""), ("When", "collect", "")]);
    assert_eq!(played.code, 0);
    assert_contains(&played.stdout, "pack starts with units = 3");
    assert_contains(
        &played.stdout,
        "after 1 d, collect fires\n      tokens: stock [3], shipped\n\nThe workflow has finished.",
    );
}

#[test]
fn a_lost_event_is_shown_and_the_run_goes_on() {
    let played = play(&[("NamedExternal", "payment", ""), ("NamedExternal", "payment", "")]);
    assert_eq!(played.code, 0);
    assert_contains(&played.stdout, "the event payment arrives; nothing waits for it, so it is lost");
}

#[test]
fn an_impossible_step_gets_its_reason() {
    let cases = [
        (("Terminate", "pack", ""), "`pack` is not running"),
        (("After", "refund", ""), "the timer of `refund` is not running"),
        (("After", "cancel_unpaid", ""), "`collect` is due after 1 d"),
        (("NamedInternal", "receive_payment", r#"<param name="check.step">fire</param>"#), "but the event `payment`"),
    ];
    for (event, reason) in cases {
        let played = play(&[event]);
        assert_eq!(played.code, 1, "{played:?}");
        assert_contains(&played.stdout, reason);
    }
}

#[test]
fn a_file_that_is_no_trace_is_an_error() {
    assert_eq!(run_with_input("replay models/order.gwdl -", "{}").code, 2);
    assert_contains(&play(&[("Aftr", "refund", "")]).stderr, "did you mean `AfterEvent`");
}

#[test]
fn stored_events_keep_replaying() {
    assert_contains(&run("replay models/order-timed.gwdl tests/stored/events").stdout, "The workflow has finished.");
}

#[test]
fn a_value_comes_back_from_an_export_as_it_was() {
    for value in ["ok ", " ok", " ", "ok&#10;", "&#9;ok", "ok&#160;", "ok&#8232;"] {
        let model = edit(&project_file("tests/cases/messages/padded-value.gwdl"), "'ok '", &format!("'{value}'"));
        let folder = Folder::with(&[("w.gwdl", &model)]);
        folder.check("w.gwdl --output report.json");
        let direct = folder.run("replay w.gwdl report.json --export events");
        assert_contains(&direct.stdout, "The workflow is stuck.");
        assert_eq!(folder.run("replay w.gwdl events").stdout, direct.stdout, "{value:?}");
    }
}

#[test]
fn a_parameter_that_would_be_lost_is_an_error() {
    for (inside, words) in [
        (r#"<param name="units">3</param><param name="units">4</param>"#, "two parameters"),
        (r#"<param name="units" value="3"/>"#, "`value`"),
        (r#"<param name="check.failed">yes</param>"#, "`true` or `false`"),
        ("3", "cannot contain text"),
    ] {
        assert_contains(&play(&[("ConditionChange", "stock", inside)]).stderr, words);
    }
}
