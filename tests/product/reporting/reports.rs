//! The text and JSON reports.

use gwcheck::{Input, Options, Report, Status};
use serde_json::Value;

use crate::support::*;

/// Later versions may add fields, but must keep those that are stored.
fn assert_keeps(stored: &Value, now: &Value, path: &str) {
    match stored {
        Value::Object(fields) => {
            fields.iter().for_each(|(key, field)| assert_keeps(field, &now[key], &format!("{path}.{key}")))
        }
        Value::Array(items) => items
            .iter()
            .enumerate()
            .for_each(|(index, item)| assert_keeps(item, &now[index], &format!("{path}[{index}]"))),
        _ => assert_eq!(stored, now, "{path}"),
    }
}

#[test]
fn json_reports_round_trip_through_the_library() {
    for command in ["check models tests/cases/control tests/cases/data absent.gwdl", "explore models/claim.pnml"] {
        let run = run(&format!("{command} --format json"));
        assert_eq!(serde_json::to_value(run.report()).unwrap(), serde_json::from_str::<Value>(&run.stdout).unwrap());
    }
}

#[test]
fn a_stored_report_still_opens_with_all_its_fields() {
    let text = project_file("tests/stored/report-schema-1.json");
    let report: Report = serde_json::from_str(&text).unwrap();
    assert_keeps(&serde_json::from_str(&text).unwrap(), &serde_json::to_value(&report).unwrap(), "report");
    assert_eq!(report.status(), Status::Error);
    assert_contains(&report.to_string(), "no condition accepts price = 1000");
}

#[test]
fn the_library_and_the_command_agree() {
    let text = project_file("models/order-gap.gwdl");
    let report = gwcheck::check(&[Input::bytes("-", &text)], &Options::default());
    assert_eq!(report.models[0].checks, check(&text, "").checks);
}

#[test]
fn the_text_report_says_what_happens_how_and_where() {
    let run = run("check models/order-gap.gwdl");
    for part in [
        "error[deadlock-free]: no condition accepts price = 1000",
        "2. quote ends and returns amount = 1000",
        "--> models/order-gap.gwdl:30:16",
        "<condition>$amount &gt; 1000</condition>",
    ] {
        assert_contains(&run.stdout, part);
    }
    assert_eq!(run.stderr, "");
}

#[test]
fn terminal_escapes_in_ids_stay_text() {
    // XML forbids ESC itself, but not the one-character control sequence introducer or a direction override.
    let marked = edit(&project_file("models/order-gap.gwdl"), "price", "pri\u{9b}2J\u{202e}ce");
    let printed = run_with_input("check -", &marked).stdout;
    assert_contains(&printed, r"pri\u{9b}2J\u{202e}ce");
    assert!(!printed.contains(['\u{9b}', '\u{202e}', '\x1b']), "{printed:?}");
}

#[test]
fn terminal_escapes_in_paths_and_settings_stay_text() {
    let folder = Folder::with(&[("a.gwdl", &workflow("", "")), ("a.check.toml", r#"[place."\u001b[2J"]"#)]);
    for path in ["a.gwdl", "\x1b[2J.gwdl"] {
        let printed = folder.run(&format!("check {path}")).stdout;
        assert_contains(&printed, r"\u{1b}[2J");
        assert!(!printed.contains('\x1b'), "{printed:?}");
    }
}
