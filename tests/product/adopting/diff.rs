//! `gwcheck diff`.

use serde_json::json;

use super::json;
use crate::support::*;

fn timed(duration: &str) -> String {
    workflow("", &format!(r#"<property name="check.duration">{duration}</property>{OPERATION}"#))
}

#[test]
fn two_models_are_compared_whatever_they_are_called() {
    let broken = run("diff models/order.gwdl models/order-gap.gwdl");
    assert_eq!(broken.code, 1);
    assert_contains(&broken.stdout, "verdict   deadlock-free  holds -> violated");
    assert_contains(
        &broken.stdout,
        "new       deadlock-free  no condition accepts price = 1000 (models/order-gap.gwdl:30)",
    );
    let mended = run("diff models/order-gap.gwdl models/order.gwdl");
    assert_eq!(mended.code, 0);
    assert_contains(&mended.stdout, "mended    deadlock-free");
    let same = run("diff models/order-gap.gwdl models/order-gap.gwdl");
    assert_eq!((same.code, &*same.stdout), (0, "1 model: no verdict, finding or worst-case time has changed\n"));
}

#[test]
fn folders_and_reports_show_times_and_models_that_come_and_go() {
    let (sound, gap) = (workflow("", ""), project_file("models/order-gap.gwdl"));
    let folder = Folder::with(&[
        ("old/a/same.gwdl", &gap),
        ("old/b/same.gwdl", &sound),
        ("old/gone.gwdl", &sound),
        ("old/slow.gwdl", &timed("PT1H..PT2H")),
        ("new/a/same.gwdl", &gap),
        ("new/b/same.gwdl", &sound),
        ("new/come.gwdl", &sound),
        ("new/slow.gwdl", &timed("PT1H..PT150M")),
    ]);
    folder.run("check old --format json --output old.json");
    folder.run("check new --format json --output new.json");
    let run = folder.run("diff old new");
    assert_eq!(run.code, 0);
    for line in
        ["new/come.gwdl: added, ok", "old/gone.gwdl: removed", "worst case  2 h -> 2 h 30 min", "5 models: 3 changed"]
    {
        assert_contains(&run.stdout, line);
    }
    for sides in ["old.json new", "old new.json", "old.json new.json"] {
        assert_eq!(folder.run(&format!("diff {sides}")).stdout, run.stdout, "{sides}");
    }
    let times = &json(&folder.run("diff old new --format json"))["models"][1]["worst_case"];
    assert_eq!(*times, json!({"old": {"seconds": 7200.0, "exact": true}, "new": {"seconds": 9000.0, "exact": true}}));
}

#[test]
fn a_side_that_cannot_be_checked_is_an_error() {
    let folder = Folder::with(&[
        ("a.gwdl", &workflow("", "")),
        ("b.gwdl", "<workflow"),
        ("c.json", "{"),
        ("empty/notes.txt", ""),
    ]);
    for sides in ["a.gwdl b.gwdl", "absent.gwdl a.gwdl", "c.json a.gwdl", "empty a.gwdl"] {
        assert_eq!(folder.run(&format!("diff {sides}")).code, 2, "{sides}");
    }
    assert_eq!(folder.run("diff b.gwdl a.gwdl").code, 0);
}
