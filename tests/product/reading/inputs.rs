//! Links, pipes and settings files among the paths of a batch.
#![cfg(unix)]

use std::os::unix::fs::symlink;
use std::process::Command;

use gwcheck::Status;

use crate::support::*;

const FALSE_FORMULA: &str = "formulas.never = 'AG false'";

fn make_fifo(folder: &Folder, name: &str) {
    assert!(Command::new("mkfifo").arg(folder.path().join(name)).status().unwrap().success());
}

#[test]
fn a_dangling_link_to_a_settings_file_a_model_or_a_folder_is_an_error() {
    for name in ["a.check.toml", "b.gwdl", "more", "release-1.2"] {
        let folder = Folder::with(&[("a.pnml", &switches(1))]);
        symlink("gone", folder.path().join(name)).unwrap();
        let run = folder.run("check .");
        assert_eq!(run.code, 2, "{name}");
        assert_contains(&run.stdout, &format!("cannot read ./{name}"));
    }
}

#[test]
fn a_folder_that_many_links_lead_to_is_walked_once() {
    let folder = Folder::with(&[("30/a.pnml", &switches(1))]);
    for level in 0..30 {
        std::fs::create_dir(folder.path().join(level.to_string())).unwrap();
        for name in ["left", "right"] {
            symlink(format!("../{}", level + 1), folder.path().join(format!("{level}/{name}"))).unwrap();
        }
    }
    assert_eq!(folder.check("0").report().models.len(), 1);
}

#[test]
fn a_pipe_that_never_answers_is_an_error_beside_a_model_and_times_out_when_it_is_named() {
    let folder = Folder::with(&[("a.pnml", &switches(1)), ("b.pnml", &switches(1))]);
    make_fifo(&folder, "a.check.toml");
    assert_contains(&diagnostic(&folder.check("a.pnml").model(), "unreadable").message, "not a regular file");
    for paths in ["b.pnml --settings a.check.toml", "a.check.toml"] {
        let model = folder.check(&format!("{paths} --timeout 0.5")).model();
        assert_contains(&diagnostic(&model, "incomplete").message, "while a.check.toml was being read");
    }
}

#[test]
fn a_pipe_is_read_once_for_a_model_that_is_run_twice() {
    let folder = Folder::with(&[("a.pnml", &switches(1))]);
    make_fifo(&folder, "model");
    make_fifo(&folder, "settings");
    let child = folder.start("check a.pnml model --settings settings --no-reduce --threads 2 --format json");
    folder.write("settings", FALSE_FORMULA);
    folder.write("model", switches(17));
    let models = finish(child).report().models;
    assert_eq!(models.iter().map(|model| model.status).collect::<Vec<_>>(), [Status::Violated; 2]);
    assert_eq!(models[1].places, 34);
}

#[test]
fn standard_input_can_be_named_by_its_path() {
    assert_eq!(run_with_input("check /dev/stdin --format json", &switches(2)).model().places, 4);
}

#[test]
fn a_settings_file_among_the_paths_is_read_with_its_model_and_is_none_itself() {
    let folder = Folder::with(&[("a.pnml", &switches(1)), ("a.check.toml", FALSE_FORMULA), ("b.check.toml", "")]);
    let run = folder.check("a.check.toml a.pnml");
    assert_eq!((run.code, run.report().models.len()), (1, 1));
    assert_eq!(folder.check("a.pnml b.check.toml").code, 2);
}

#[test]
fn given_settings_warn_of_the_file_that_they_displace() {
    let folder = Folder::with(&[("a.pnml", &switches(1)), ("a.check.toml", FALSE_FORMULA), ("other.toml", "")]);
    let model = folder.check("a.pnml --settings other.toml --strict").model();
    assert_eq!(model.status, Status::Violated);
    assert_contains(&diagnostic(&model, "stray-settings").message, "a.check.toml is not read");
    assert!(folder.check("a.pnml --settings ./a.check.toml").model().diagnostics.is_empty());
}
