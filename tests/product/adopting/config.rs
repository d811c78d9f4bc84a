//! `gwcheck.toml`.

use gwcheck::{Severity, Status};

use super::{codes, with_spare_place};
use crate::support::*;

fn paths(run: &Run) -> Vec<String> {
    run.report().models.into_iter().map(|model| model.path).collect()
}

fn checks(run: &Run, index: usize) -> Vec<String> {
    run.report().models[index].checks.iter().map(|check| check.name.clone()).collect()
}

#[test]
fn excluded_files_are_left_out_of_a_folder_but_checked_when_named() {
    let sound = workflow("", "");
    let folder = Folder::with(&[
        ("gwcheck.toml", r#"exclude = ["w/old", "*.draft.gwdl"]"#),
        ("w/a.gwdl", &sound),
        ("w/b.draft.gwdl", "<broken"),
        ("w/b.draft.check.toml", ""),
        ("w/old/c.gwdl", "<broken"),
        ("w/old/gwcheck.toml", "broken"),
    ]);
    for (place, path) in [("", "w"), ("w", "."), ("w", "../w")] {
        let run = run_in(&folder.path().join(place), &["check", path, "--strict", "--format", "json"], "");
        assert_eq!((run.code, paths(&run)), (0, vec![format!("{path}/a.gwdl")]));
    }
    assert_eq!(codes(&folder.check("w/b.draft.gwdl")), ["bad-xml"]);
    assert_eq!(paths(&folder.check("w --no-config")).len(), 3);
    folder.write("gwcheck.toml", "exclude = 'w/**'");
    assert_contains(&folder.run("check w").stdout, "gwcheck.toml excludes all that w has");
}

#[test]
fn the_nearest_file_counts_then_its_overrides_then_the_model_then_the_flags() {
    let (sound, timed) = (workflow("", ""), workflow(r#"<property name="check.deadline">PT1H</property>"#, ""));
    let folder = Folder::with(&[
        (
            "gwcheck.toml",
            "checks = ['safe']\n[[override]]\npaths = ['b*', 'c*']\nchecks = ['sound']\n[[override]]\npaths = 'c*'\nchecks = 'live'",
        ),
        ("a.gwdl", &timed),
        ("a.check.toml", "workflow.checks = ['terminates']"),
        ("b.gwdl", &sound),
        ("c.gwdl", &sound),
        ("d/gwcheck.toml", "checks = ['bounded']"),
        ("d/deep/b.gwdl", &sound),
    ]);
    let run = folder.check(".");
    assert_eq!(checks(&run, 0), ["safe", "deadline", "terminates"]);
    assert_eq!(checks(&run, 1), ["can-finish", "clean-finish", "no-dead-transitions"]);
    assert_eq!((checks(&run, 2), checks(&run, 3)), (vec!["live".into()], vec!["bounded".into()]));
    assert_eq!(checks(&folder.check("a.gwdl --check bounded"), 0), ["bounded", "terminates"]);
    assert_eq!(checks(&folder.check("b.gwdl --config d/gwcheck.toml"), 0), ["bounded"]);
    assert_eq!(paths(&folder.check("b.gwdl gwcheck.toml")), ["b.gwdl"]);
}

#[test]
fn limits_are_for_each_file_and_a_flag_wins() {
    let config =
        "max-states = 10\ntimeout = 60\nmax-memory = '1G'\n[[override]]\npaths = ['big.pnml']\nmax-states = 1_000";
    let folder = Folder::with(&[("gwcheck.toml", config), ("big.pnml", &switches(8)), ("small.pnml", &switches(8))]);
    let statuses = |flags: &str| {
        Vec::from_iter(folder.check(&format!(". --no-reduce {flags}")).report().models.iter().map(|it| it.status))
    };
    assert_eq!(statuses("--journal j"), [Status::Ok, Status::Unknown]);
    assert_eq!(statuses("--max-states 500"), [Status::Ok, Status::Ok]);
    folder.write("gwcheck.toml", edit(config, "= 10\n", "= 999\n"));
    assert_eq!(statuses("--journal j"), [Status::Ok, Status::Ok]);
    folder.write("gwcheck.toml", "timeout = 0.2");
    folder.write("big.pnml", switches(60));
    assert_contains(&folder.run("check big.pnml --no-reduce").stdout, "the time limit of 200 ms ran out");
}

#[test]
fn severities_and_allowed_codes_decide_what_fails() {
    let folder =
        Folder::with(&[("a.gwdl", &with_spare_place("")), ("b.gwdl", &project_file("models/review-leftover.gwdl"))]);
    for (config, file, code) in [
        ("", "a.gwdl", 0),
        ("strict = true", "a.gwdl", 1),
        ("severity.isolated-place = 'error'", "a.gwdl", 1),
        ("strict = true\nseverity.isolated-place = 'note'", "a.gwdl", 0),
        ("strict = true\nallow = ['isolated-place']", "a.gwdl", 0),
        ("allow = ['isolated-place']\n[[override]]\npaths = 'a.*'\nseverity.isolated-place = 'error'", "a.gwdl", 1),
        ("", "b.gwdl", 1),
        ("severity.clean-finish = 'warning'", "b.gwdl", 0),
    ] {
        folder.write("gwcheck.toml", config);
        assert_eq!(folder.run(&format!("check {file} --journal j")).code, code, "{config}");
    }
    assert_eq!(folder.run("check b.gwdl --check clean-finish").code, 1);
    assert_eq!(folder.check("b.gwdl").model().check("clean-finish").unwrap().severity, Severity::Warning);
}

#[test]
fn a_bad_file_is_one_error_with_its_line() {
    let folder = Folder::with(&[("w/a.gwdl", &workflow("", "")), ("w/b.gwdl", &workflow("", ""))]);
    for (config, line, words) in [
        ("strict = true\nexclude = [", 2, "not TOML"),
        ("\nexlude = []", 2, "did you mean `exclude`"),
        ("exclude = [\n'a',\n'[b']", 3, "no pattern"),
        ("exclude = ['!a']", 1, "negated"),
        ("exclude = [1]", 1, "text in quotes"),
        ("\nchecks = ['deadlock-fre']", 2, "did you mean `deadlock-free`"),
        ("checks = []", 1, "lists nothing"),
        ("strict = 'yes'", 1, "true or false"),
        ("timeout = -1", 1, "seconds"),
        ("max-memory = 'much'", 1, "512M"),
        ("max_states = 5", 1, "did you mean `max-states`"),
        ("cases = '3..1'", 1, "1..5"),
        ("allow = ['isolated-plaze']", 1, "did you mean `isolated-place`"),
        ("allow = ['bad-xml']", 1, "cannot be allowed"),
        ("allow = ['incomplete']", 1, "cannot be allowed"),
        ("allow = ['deadlock-free']", 1, "--baseline"),
        ("[severity]\nbounded = 'note'", 2, "\"error\" or \"warning\""),
        ("[severity]\n\ntimeout = 5", 3, "go above it"),
        ("\n[[override]]\nstrict = true", 2, "names no files"),
        ("[[override]]\npaths = ['a']\nexclude = ['b']", 3, "no setting `exclude` here"),
    ] {
        folder.write("gwcheck.toml", config);
        let run = folder.check("w");
        assert_eq!((run.code, paths(&run)), (2, vec!["gwcheck.toml".into()]), "{config}");
        assert_diagnostic(&run.model(), "bad-config", line, words);
    }
    folder.run("check w --format json --output known.json");
    assert_eq!(folder.run("check w --baseline known.json").code, 2);
    assert_eq!(codes(&folder.check("w --config absent.toml")), ["bad-config"]);
}

#[test]
fn a_file_as_windows_saves_it_is_the_same() {
    let folder = Folder::with(&[("a.gwdl", &with_spare_place(""))]);
    let text = "\u{feff}# Ours\r\n[severity]\r\nisolated-place = \"error\"\r\n";
    for bytes in [text.as_bytes().to_vec(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        folder.write("gwcheck.toml", bytes);
        assert_eq!(folder.run("check .").code, 1);
    }
}
