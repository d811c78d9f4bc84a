//! Inputs, flags and exit codes.

use gwcheck::{Report, Severity, Status, Verdict};

use crate::support::*;

fn one_of_each_status() -> Folder {
    Folder::with(&[
        ("ok.gwdl", &project_file("models/order.gwdl")),
        ("violated.gwdl", &project_file("models/order-gap.gwdl")),
        ("unknown.gwdl", &with_input(UNDECIDABLE)),
        ("error.gwdl", "<workflow"),
    ])
}

fn paths(report: Report) -> Vec<String> {
    report.models.into_iter().map(|model| model.path.replace('\\', "/")).collect()
}

#[test]
fn the_exit_code_is_the_first_of_error_violated_unknown_and_ok() {
    let folder = one_of_each_status();
    for (files, code) in [
        ("ok.gwdl", 0),
        ("ok.gwdl unknown.gwdl", 3),
        ("unknown.gwdl violated.gwdl ok.gwdl", 1),
        ("violated.gwdl error.gwdl unknown.gwdl", 2),
    ] {
        assert_eq!(folder.run(&format!("check {files}")).code, code, "{files}");
    }
}

#[test]
fn a_batch_goes_on_past_bad_files_in_the_order_given() {
    let report = one_of_each_status().check("violated.gwdl error.gwdl absent.gwdl ok.gwdl").report();
    let statuses: Vec<_> = report.models.iter().map(|model| model.status).collect();
    assert_eq!(statuses, [Status::Violated, Status::Error, Status::Error, Status::Ok]);
}

#[test]
fn bad_usage_exits_with_2_and_says_why() {
    for (command, cause) in [
        ("check", "PATH"),
        ("check models --check deadlok-free", "did you mean `deadlock-free`?"),
        ("check models --threads 0", "--threads"),
        ("check models --timeout soon", "number of seconds"),
        ("check models --max-memory plenty", "512M"),
        ("check models --include absent", "no such folder"),
    ] {
        let run = run(command);
        assert_eq!((run.code, run.stdout.as_str()), (2, ""), "{command}");
        assert_contains(&run.stderr, cause);
    }
}

#[test]
fn a_folder_is_searched_by_name_for_models_only() {
    let (workflow, net) = (workflow("", ""), switches(1));
    let folder = Folder::with(&[
        ("all/c.xml", &workflow),
        ("all/b/deep.PNML", &net),
        ("all/a.gwdl", &workflow),
        ("all/pom.xml", "<project/>"),
        ("all/notes.txt", &workflow),
        ("all/.hidden/broken.gwdl", "<"),
    ]);
    assert_eq!(paths(folder.check("all").report()), ["all/a.gwdl", "all/b/deep.PNML", "all/c.xml"]);
}

#[test]
fn a_folder_with_no_model_is_an_error() {
    let model = Folder::with(&[("all/pom.xml", "<project/>")]).check("all").model();
    assert_eq!((model.status, model.diagnostics[0].code.as_str()), (Status::Error, "no-model"));
}

#[test]
fn the_root_element_tells_the_format_whatever_the_file_is_called() {
    let model = Folder::with(&[("net.gwdl", &switches(2))]).check("net.gwdl").model();
    assert_eq!((model.status, model.states), (Status::Ok, 4));
}

#[test]
fn standard_input_can_be_part_of_a_batch() {
    let run = run_with_input("check models/claim.pnml - --format json", &project_file("models/order-gap.gwdl"));
    assert_eq!(run.code, 1);
    assert_eq!(paths(run.report()), ["models/claim.pnml", "-"]);
}

#[test]
fn output_replaces_the_file_and_keeps_the_exit_code() {
    let folder = one_of_each_status();
    folder.write("report.json", "stale ".repeat(10_000));
    let run = folder.check("violated.gwdl --output report.json");
    assert_eq!((run.code, run.stdout.as_str(), run.stderr.as_str()), (1, "", ""));
    let report: Report = serde_json::from_slice(&std::fs::read(folder.path().join("report.json")).unwrap()).unwrap();
    assert_eq!(report.status(), Status::Violated);
}

#[test]
fn output_that_cannot_be_written_is_an_error() {
    let run = one_of_each_status().check("ok.gwdl --output absent/report.json");
    assert_eq!(run.code, 2);
    assert_contains(&run.stderr, "unwritable");
}

#[test]
fn strict_fails_on_warnings_but_not_on_notes() {
    let warned = workflow(r#"<place ID="spare"/>"#, "");
    assert_eq!(check(&warned, "").status, Status::Ok);
    assert_eq!(check(&warned, "--strict").status, Status::Violated);
    assert_eq!(run("check models/order.gwdl --strict").code, 0);
}

#[test]
fn a_dead_transition_fails_the_run_only_when_asked_to() {
    let net = net("in=1 never out", &["go: in > out", "idle: never > out"]);
    let model = check(&net, "");
    let dead = model.check("no-dead-transitions").unwrap();
    assert_eq!((model.status, dead.verdict, dead.severity), (Status::Ok, Verdict::Violated, Severity::Warning));
    for flags in ["--strict", "--check no-dead-transitions", "--check sound"] {
        assert_eq!(check(&net, flags).status, Status::Violated, "{flags}");
    }
}

#[test]
fn named_checks_replace_the_default_set() {
    let model = run("check models/claim.pnml --format json --check safe,sound,safe").model();
    let names: Vec<_> = model.checks.iter().map(|check| check.name.as_str()).collect();
    assert_eq!(names, ["safe", "can-finish", "clean-finish", "no-dead-transitions"]);
}

#[test]
fn final_overrides_the_final_places_of_the_model() {
    let retry = project_file("models/upload-retry.gwdl");
    for (finals, status) in [
        ("stored|abandoned", Status::Ok),
        ("stored", Status::Violated),
        ("stored,abandoned", Status::Violated),
        ("stored>=2|abandoned", Status::Violated),
        ("none", Status::Violated),
        ("storde", Status::Error),
    ] {
        assert_eq!(check(&retry, &format!("--final {finals}")).status, status, "{finals}");
    }
}

#[test]
fn token_order_any_lets_an_arc_pass_the_head_of_a_queue() {
    let queue = project_file("tests/cases/data/head-of-queue.gwdl");
    assert_eq!(verdict(&check(&queue, "--token-order fifo"), "no-dead-transitions"), Verdict::Violated);
    assert_eq!(verdict(&check(&queue, "--token-order any"), "no-dead-transitions"), Verdict::Holds);
}

#[test]
fn output_never_replaces_a_model_that_is_being_checked() {
    let folder = one_of_each_status();
    let run = folder.run("check ok.gwdl --output ok.gwdl");
    assert_eq!(run.code, 2);
    assert_eq!(std::fs::read_to_string(folder.path().join("ok.gwdl")).unwrap(), project_file("models/order.gwdl"));
}

#[test]
fn a_gwdl_file_with_a_mistyped_namespace_is_not_skipped_in_a_folder() {
    let good = workflow("", "");
    let folder = Folder::with(&[("a.gwdl", &good), ("b.gwdl", &edit(&good, "/gworkflowdl", "/gworkflowdl/"))]);
    assert_eq!(folder.check(".").code, 2);
}
