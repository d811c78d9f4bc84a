//! Workflows that call workflows.

use gwcheck::Status;

use crate::support::*;

const CALL_LINE: usize = 28;

fn parent() -> String {
    project_file("models/survey.gwdl")
}

fn child() -> String {
    project_file("models/imaging.gwdl")
}

#[test]
fn a_child_is_reported_after_its_parent_and_counts_toward_the_exit_code_only() {
    let broken = edit(&child(), r#"<outputPlace placeID="to_model" edgeExpression="$data"/>"#, "");
    let run = Folder::with(&[("survey.gwdl", &parent()), ("imaging.gwdl", &broken)]).check("survey.gwdl");
    let models = run.report().models;
    assert_eq!((run.code, models[0].status, models[1].status), (1, Status::Ok, Status::Violated));
    assert_eq!(models[1].parent.as_deref(), Some("survey.gwdl"));
}

#[test]
fn a_missing_child_is_a_note_until_include_finds_it() {
    let folder = Folder::with(&[("survey.gwdl", &parent()), ("lib/deep/imaging.gwdl", &child())]);
    let alone = folder.check("survey.gwdl").model();
    assert_eq!(alone.status, Status::Ok);
    assert_diagnostic(&alone, "sub-workflow-not-found", CALL_LINE, "--include");
    assert_eq!(folder.check("survey.gwdl --include lib").report().models[1].status, Status::Ok);
}

#[test]
fn only_the_file_name_of_a_call_is_used() {
    let parent = edit(&parent(), r#""imaging.gwdl""#, r#""../lib/imaging.gwdl""#);
    let folder = Folder::with(&[("top/survey.gwdl", &parent), ("lib/imaging.gwdl", &child())]);
    assert_eq!(folder.check("top/survey.gwdl").report().models.len(), 1);
    folder.write("top/imaging.gwdl", child());
    assert_eq!(folder.check("top/survey.gwdl").report().models.len(), 2);
}

#[test]
fn a_name_that_the_child_lacks_is_an_error_at_the_call() {
    let parent = edit(&parent(), r#"edgeExpression="raw""#, r#"edgeExpression="rwa""#);
    let run = Folder::with(&[("survey.gwdl", &parent), ("imaging.gwdl", &child())]).check("survey.gwdl");
    assert_eq!(run.code, 2);
    assert_diagnostic(&run.report().models[1], "unknown-place", CALL_LINE, "did you mean `raw`?");
}

#[test]
fn a_child_uses_its_own_settings() {
    let settings = "[place.raw]\ntokens = [1, 2]";
    let folder =
        Folder::with(&[("survey.gwdl", &parent()), ("imaging.gwdl", &child()), ("imaging.check.toml", settings)]);
    let models = folder.check("survey.gwdl --check safe").report().models;
    assert_eq!((models[0].status, models[1].status), (Status::Ok, Status::Violated));
}

#[test]
fn a_workflow_that_calls_itself_is_checked_once_as_a_child() {
    let call =
        r#"<operation><operationCandidate type="workflow" operationName="self.gwdl" selected="true"/></operation>"#;
    let recursive = edit(&workflow("", call), r#""amount""#, r#""start""#);
    let run = Folder::with(&[("self.gwdl", &recursive)]).check("self.gwdl");
    assert_eq!((run.code, run.report().models.len()), (0, 2));
}
