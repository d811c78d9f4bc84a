//! Long runs: journals, signals, and output that cannot be delivered.
#![cfg(unix)]

use gwcheck::Status;

use crate::support::*;

/// Without the portfolio, since which of its methods answers first can differ from run to run.
const BATCH: &str = "check all --no-reduce --threads 2 --format json --output report.json";

fn recalled(run: &Run) -> usize {
    run.stderr.split_once(' ').map_or(0, |(count, _)| count.parse().unwrap())
}

#[test]
fn a_batch_that_is_killed_again_and_again_ends_with_the_undisturbed_report() {
    let folder = Folder::of_examples();
    (0..60).for_each(|number| folder.write(&format!("all/slow/{number}.pnml"), switches(13 + number % 2)));
    let report = || timeless(serde_json::from_str(&folder.read("report.json")).unwrap());
    let (code, undisturbed) = (folder.run(BATCH).code, report());
    folder.write("report.json", "untouched");
    let resumed = format!("{BATCH} --journal batch.journal");
    for lines in [0, 2, 30, 70, 90] {
        let mut child = folder.start(&resumed);
        wait_until(|| folder.read("batch.journal").lines().count() >= lines);
        child.kill().unwrap();
        let was_in_time = !child.wait().unwrap().success();
        assert!(!was_in_time || folder.read("report.json") == "untouched" || report() == undisturbed);
    }
    let journal = folder.read("batch.journal");
    folder.write("batch.journal", &journal.as_bytes()[..journal.len() - 40]);
    let run = folder.run(&resumed);
    assert!(recalled(&run) >= 80, "{run:?}");
    assert_eq!((run.code, report()), (code, undisturbed.clone()));
    assert_eq!(recalled(&folder.run(&resumed)), undisturbed.models.len() - 1, "all but the broken file");
}

#[test]
fn a_journal_spares_only_what_has_not_changed() {
    let [parent, child] = ["survey", "imaging"].map(|name| project_file(&format!("models/{name}.gwdl")));
    let folder = Folder::with(&[("survey.gwdl", &parent), ("imaging.gwdl", &child)]);
    let spared = |flags: &str| recalled(&folder.check(&format!("survey.gwdl --journal j {flags}")));
    assert_eq!([spared(""), spared("--threads 1"), spared("--strict"), spared("--max-states 500")], [0, 2, 0, 0]);
    folder.write("imaging.gwdl", child + "<!-- edited -->");
    assert_eq!(spared(""), 1);
    folder.write("survey.check.toml", "[formulas]\nnever = 'AG false'");
    let run = folder.check("survey.gwdl --journal j");
    assert_eq!((recalled(&run), run.code), (1, 1));
}

#[test]
fn a_file_that_is_no_journal_is_left_alone() {
    let folder = Folder::with(&[("a.pnml", &switches(1)), ("notes.txt", "important")]);
    let run = folder.check("a.pnml --journal notes.txt");
    assert_eq!((run.code, folder.read("notes.txt").as_str()), (2, "important"));
    assert_contains(&run.stderr, "bad-journal");
}

#[test]
fn a_stored_journal_still_opens_with_all_its_results() {
    let stored = project_file("tests/stored/journal-1.jsonl");
    for line in stored.lines().skip(1) {
        let result = serde_json::from_str::<serde_json::Value>(line).unwrap()["result"].to_string();
        serde_json::from_str::<gwcheck::ModelReport>(&result).unwrap();
    }
    let folder = Folder::with(&[("order-gap.gwdl", &project_file("models/order-gap.gwdl")), ("j", &stored)]);
    assert_eq!(folder.check("order-gap.gwdl --journal j").code, 1);
    assert!(folder.read("j").starts_with(&stored));
}

#[test]
fn a_signal_gives_the_report_of_what_is_done() {
    for name in ["INT", "TERM"] {
        let folder = Folder::with(&[("a.pnml", &switches(2)), ("b.pnml", &switches(60)), ("c.pnml", &switches(2))]);
        let child = folder.start("check . --no-reduce --threads 1 --journal j --format json=report.json");
        wait_until(|| folder.read("j").lines().count() == 2);
        signal(&child, name);
        let run = finish(child);
        let report: gwcheck::Report = serde_json::from_str(&folder.read("report.json")).unwrap();
        assert_eq!(
            Vec::from_iter(report.models.iter().map(|model| model.status)),
            [Status::Ok, Status::Unknown, Status::Unknown]
        );
        assert_contains(&run.stdout, "The run was interrupted");
        assert_eq!((run.code, folder.read("j").lines().count()), (3, 2));
    }
}

#[test]
fn exhausted_memory_in_one_model_touches_no_other() {
    let folder = Folder::with(&[("a.pnml", &switches(2)), ("b.pnml", &switches(60)), ("c.pnml", &switches(18))]);
    let report = folder.check(". --no-reduce --threads 2 --max-memory 48M").report();
    assert_eq!(
        Vec::from_iter(report.models.iter().map(|model| model.status)),
        [Status::Ok, Status::Unknown, Status::Ok]
    );
}

#[test]
fn a_closed_pipe_keeps_the_exit_code() {
    let folder = Folder::of_examples();
    let mut child = folder.start("check all/models --format html");
    drop(child.stdout.take());
    let run = finish(child);
    assert_eq!((run.code, run.stderr.as_str()), (1, ""));
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error_and_the_other_reports_are_written() {
    let folder = Folder::with(&[("a.pnml", &switches(1))]);
    let run = folder.run("check a.pnml --format html=/dev/full --format json=report.json");
    assert_eq!(run.code, 2);
    assert_contains(&run.stderr, "cannot write to /dev/full");
    assert_contains(&folder.read("report.json"), "a.pnml");
}

#[test]
fn the_many_nets_of_one_file_keep_their_order_and_their_verdicts() {
    let net = |n: usize| format!(r#"<net id="{n}">{}</net>"#, nodes(&format!("p={} q", n % 3), &["t: p > q"]));
    let file = format!("<pnml>{}</pnml>", (0..600).map(net).collect::<String>());
    let models = run_with_input("check - --check safe --threads 2 --format json", &file).report().models;
    let found: Vec<_> = models.into_iter().map(|model| (model.net.unwrap(), model.status == Status::Ok)).collect();
    assert_eq!(found, Vec::from_iter((0..600).map(|n| (n.to_string(), n % 3 < 2))));
}
