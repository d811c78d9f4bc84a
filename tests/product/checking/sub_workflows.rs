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

fn calling(child: &str) -> String {
    let call = format!(r#"<operationCandidate type="workflow" operationName="{child}" selected="true"/>"#);
    edit(&workflow("", &format!("<operation>{call}</operation>")), r#""amount""#, r#""start""#)
}

#[test]
fn a_call_is_listed_once_in_a_batch_and_in_its_merged_shards() {
    let folder = Folder::with(&[]);
    (0..40).for_each(|n| folder.write(&format!("all/{n:02}.gwdl"), calling(&format!("{:02}.gwdl", n + 1))));
    let whole = timeless(folder.check("all").report());
    assert_eq!(whole.models.len(), 40 + 39);
    (1..=3).for_each(|k| _ = folder.check(&format!("all --shard {k}/3 --output {k}.json")));
    assert_eq!(timeless(folder.run("merge 1.json 2.json 3.json --format json").report()), whole);
}

#[test]
fn a_shard_from_before_a_child_changed_is_refused() {
    for changed in ["lib/grandchild.gwdl", "lib/child.check.toml"] {
        let folder = Folder::with(&[
            ("all/a.gwdl", &calling("child.gwdl")),
            ("all/b.pnml", &switches(1)),
            ("lib/child.gwdl", &calling("grandchild.gwdl")),
            ("lib/grandchild.gwdl", &workflow("", "")),
        ]);
        let shard = |k: usize| folder.check(&format!("all --include lib --shard {k}/2 --output {k}.json"));
        shard(1);
        shard(2);
        assert_eq!(folder.run("merge 1.json 2.json").code, 0);
        folder.write(changed, folder.read(changed) + "\n");
        shard(2);
        assert_contains(&folder.run("merge 1.json 2.json").stdout, "no shard of the same batch");
    }
}

#[test]
fn a_call_that_contradicts_its_child_gets_a_warning_for_each_difference() {
    let [parent, child] =
        ["call-contradicts-child", "sub-child"].map(|name| project_file(&format!("tests/cases/faults/{name}.gwdl")));
    let warnings = |child: &str| {
        let folder = Folder::with(&[("parent.gwdl", &parent), ("sub-child.gwdl", child)]);
        let found = folder.check("parent.gwdl").report().models.remove(0).diagnostics.into_iter();
        found.filter(|found| found.code == "call-contradicts-child").map(|found| found.message).collect::<Vec<_>>()
    };
    assert_eq!(
        warnings(&child),
        [
            "`call` is stated to take at most 30 min, but sub-child.gwdl can take 6 h",
            "`call` is stated to return 'ok' as `status`, but sub-child.gwdl can deliver 'failed'"
        ]
    );
    let honest = edit(&edit(&child, "'failed'", "'ok'"), "PT5H..PT6H", "PT10M..PT20M");
    assert_eq!(warnings(&honest), [""; 0]);
    assert_contains(&warnings(&edit(&honest, "PT10M", "PT1M"))[0], "can finish in 1 min");
}
