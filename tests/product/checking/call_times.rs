//! Calls that take as long as their sub-workflows do.

use gwcheck::{ModelReport, Status, Verdict};

use crate::support::*;

/// One operation, with these properties on it and on the workflow.
fn one_step(deadline: &str, duration: &str, child: &str) -> String {
    let property = |name: &str, value: &str| match value {
        "" => String::new(),
        _ => format!("<property name='check.{name}'>{value}</property>"),
    };
    let call = match child {
        "" => String::new(),
        _ => format!(
            "<operation><operationCandidate type='workflow' operationName='{child}' selected='true'/></operation>"
        ),
    };
    let (deadline, duration) = (property("deadline", deadline), property("duration", duration));
    format!(
        "<workflow>{deadline}<place ID='start'>{TOKEN}</place><place ID='end'/>
        <transition ID='work'>{duration}<inputPlace placeID='start'/><outputPlace placeID='end'/>{call}</transition></workflow>"
    )
}

fn family(deadline: &str, child: &str) -> Folder {
    Folder::with(&[("top.gwdl", &one_step(deadline, "", "child.gwdl")), ("child.gwdl", child)])
}

fn top(folder: &Folder, flags: &str) -> ModelReport {
    folder.check(&format!("top.gwdl {flags}")).report().models.remove(0)
}

fn hours(model: &ModelReport) -> (Option<f64>, Option<f64>) {
    let times = model.times.as_ref().expect("exact times");
    (times.min_seconds.map(|seconds| seconds / 3600.0), times.max_seconds.map(|seconds| seconds / 3600.0))
}

#[test]
fn a_call_takes_the_times_of_its_child_and_the_pass_says_so() {
    let folder = family("PT2H", &one_step("", "PT1H..PT2H", ""));
    let model = top(&folder, "");
    assert_eq!((model.status, hours(&model)), (Status::Ok, (Some(1.0), Some(2.0))));
    assert_diagnostic(&model, "assumption", 2, "`work` is assumed to take 1 h to 2 h, as child.gwdl does on its own");
    folder.write("top.gwdl", one_step("PT119M", "", "child.gwdl"));
    folder.write("report.json", folder.check("top.gwdl").stdout);
    assert_contains(&folder.read("report.json"), "can be missed: the slowest run takes 2 h");
    assert_contains(&folder.run("replay top.gwdl report.json --check deadline").stdout, "The workflow has finished.");
}

#[test]
fn a_stated_duration_and_a_caller_without_time_are_left_as_they_are() {
    let folder = family("", &one_step("", "PT1H..PT2H", ""));
    let untimed = top(&folder, "");
    assert_eq!((untimed.times, untimed.diagnostics), (None, Vec::new()));
    folder.write("top.gwdl", one_step("", "PT0S..PT3H", "child.gwdl"));
    assert_eq!(hours(&top(&folder, "")), (Some(0.0), Some(3.0)));
}

#[test]
fn a_call_may_take_any_time_if_its_child_has_no_times_or_is_missing_or_broken_or_recursive() {
    let (untimed, recursive) = (workflow("", ""), one_step("PT1H", "", "top.gwdl"));
    let elsewhere = one_step("", "", "absent.gwdl");
    for child in [&untimed, &elsewhere, "<workflow", &recursive] {
        let model = top(&family("PT1H", child), "");
        assert_eq!(hours(&model), (Some(0.0), None), "{child}");
        assert_contains(&evidence(&model, "deadline").message, "`work` may take any time");
    }
}

#[test]
fn times_pass_through_a_workflow_that_states_none_in_a_batch_and_in_its_shards() {
    let folder = Folder::with(&[
        ("all/a.gwdl", &one_step("PT2H", "", "b.gwdl")),
        ("all/b.gwdl", &one_step("", "", "c.gwdl")),
        ("all/c.gwdl", &one_step("", "PT1H..PT2H", "")),
    ]);
    let whole = timeless(folder.check("all --threads 2").report());
    assert_eq!((whole.status(), hours(&whole.models[0])), (Status::Ok, (Some(1.0), Some(2.0))));
    assert_eq!(whole.models.len(), 3 + 2);
    (1..=3).for_each(|k| _ = folder.check(&format!("all --shard {k}/3 --output {k}.json")));
    assert_eq!(timeless(folder.run("merge 1.json 2.json 3.json --format json").report()), whole);
    let page = folder.run("check all --format html").stdout;
    assert!(page.contains("class=\"gantt\"") && !page.contains("is not played"));
}

#[test]
fn a_journal_decides_a_caller_again_once_its_child_takes_another_time() {
    let folder = family("PT2H", &one_step("", "", "leaf.gwdl"));
    let mut entries = Vec::new();
    for (duration, status) in [("PT2H", Status::Ok), ("PT3H", Status::Violated), ("PT2H", Status::Ok)] {
        folder.write("leaf.gwdl", one_step("", duration, ""));
        assert_eq!(top(&folder, "--journal journal").status, status);
        entries.push(folder.read("journal").lines().count() - 1);
    }
    assert_eq!(entries, [3, 6, 6]);
}

#[test]
fn a_child_with_only_bounds_decides_the_deadlines_outside_its_gap() {
    let (child, flags) = (run("generate jobs 20").stdout, "--max-states 1000");
    let bounds = check(&child, flags).time_bounds.unwrap();
    let (found, proved) = (bounds.slowest_found_seconds.unwrap(), bounds.at_most_seconds.unwrap());
    for (deadline, expected) in [(found - 1.0, Verdict::Violated), (found, Verdict::Unknown), (proved, Verdict::Holds)]
    {
        let model = top(&family(&format!("PT{deadline}S"), &child), flags);
        assert_eq!((verdict(&model, "deadline"), verdict(&model, "can-finish")), (expected, Verdict::Holds));
        let own = model.time_bounds.as_ref().unwrap();
        assert_eq!((&model.times, own.slowest_found_seconds, own.at_most_seconds), (&None, Some(found), Some(proved)));
        assert_diagnostic(&model, "assumption", 2, "as is proved for child.gwdl");
    }
    let folder = Folder::with(&[("top.gwdl", &one_step("", "PT0S..PT1H", "child.gwdl")), ("child.gwdl", &child)]);
    assert_diagnostic(&top(&folder, flags), "call-contradicts-child", 2, "at most 1 h");
}

#[test]
fn a_child_that_a_limit_leaves_undecided_leaves_the_deadline_unknown() {
    let model = top(&family("P1D", &run("generate jobs 3").stdout), "--no-reduce --max-states 20");
    assert_eq!((verdict(&model, "deadline"), verdict(&model, "deadlock-free")), (Verdict::Unknown, Verdict::Holds));
    assert_eq!(model.times, None);
    assert_diagnostic(&model, "assumption", 2, "any time, since no more is known of child.gwdl");
}
