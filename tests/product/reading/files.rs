//! What gwcheck does to the files that it writes, and what it shows of those that it is led to.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use gwcheck::Status;

use crate::support::*;

fn folder() -> Folder {
    Folder::with(&[("w.gwdl", &workflow("", ""))])
}

/// `$0` is gwcheck.
fn shell(folder: &Folder, script: &str) {
    let mut command = Command::new("sh");
    command.args(["-c", script, env!("CARGO_BIN_EXE_gwcheck")]).current_dir(folder.path());
    assert!(command.status().unwrap().success(), "{script}");
}

#[test]
fn a_report_to_an_open_descriptor_adds_to_its_log() {
    for (path, descriptor) in [("/dev/stdout", 1), ("/dev/stderr", 2), ("/dev/fd/1", 1), ("/dev/fd/3", 3), ("link", 1)]
    {
        let folder = folder();
        folder.write("log", "before\n");
        symlink("/dev/stdout", folder.path().join("link")).unwrap();
        shell(&folder, &format!("{{ $0 check w.gwdl --output {path}; echo after >&{descriptor}; }} {descriptor}>>log"));
        let log = folder.read("log");
        assert!(log.starts_with("before\nw.gwdl: ok") && log.ends_with("\nafter\n"), "{path}: {log}");
    }
}

#[test]
fn a_replaced_report_keeps_its_mode() {
    let folder = folder();
    let report = folder.path().join("report");
    for mode in [0o600, 0o640, 0o666] {
        folder.write("report", "old");
        fs::set_permissions(&report, Permissions::from_mode(mode)).unwrap();
        folder.run("check w.gwdl --output report");
        assert_contains(&folder.read("report"), "w.gwdl: ok");
        assert_eq!(report.metadata().unwrap().permissions().mode() & 0o777, mode);
    }
}

#[test]
fn a_report_is_written_through_dangling_links() {
    let folder = folder();
    fs::create_dir(folder.path().join("out")).unwrap();
    symlink("out/second", folder.path().join("first")).unwrap();
    symlink("report", folder.path().join("out/second")).unwrap();
    assert_eq!(folder.run("check w.gwdl --output first").code, 0);
    assert_contains(&folder.read("out/report"), "w.gwdl: ok");
    assert!(folder.path().join("first").is_symlink() && folder.path().join("out/second").is_symlink());
}

#[test]
fn links_that_would_lose_a_report_or_a_model_are_refused() {
    let folder = folder();
    folder.write("other.gwdl", workflow("", ""));
    for (target, link) in [("loop", "loop"), ("report", "alias"), ("other.gwdl", "model"), ("nowhere/report", "lost")] {
        symlink(target, folder.path().join(link)).unwrap();
    }
    for (flags, words) in [
        ("--output loop", "form a loop"),
        ("--output lost", "cannot write to lost"),
        ("--format json=report --format junit=alias", "the same place"),
        ("--output model", "is a model"),
    ] {
        let run = folder.run(&format!("check w.gwdl {flags}"));
        assert_eq!(run.code, 2, "{flags}");
        assert_contains(&run.stderr, words);
    }
}

fn referring_documents() -> [String; 4] {
    let call = r#"<operation><operationCandidate type="workflow" operationName="target" selected="true"/></operation>"#;
    [
        "<activity>\n<modelRef xlink:href='target'/></activity>".into(),
        "<activity><modelRef xlink:href='w.gwdl'/>\n<activityRef xlink:href='target'/></activity>".into(),
        "<resourceGraph>\n<resourceRef xlink:href='target'/></resourceGraph>".into(),
        workflow("", call),
    ]
}

#[test]
fn a_referenced_file_that_is_no_model_is_never_quoted() {
    let contents: [&[u8]; 6] = [
        b"hunter2\n",
        b"<hunter2 key='hunter2'/>",
        b"<settings><key>hunter2</settings>",
        b"<workflow xmlns='urn:hunter2'>hunter2</wrong>",
        b"<!-- <pnml> --><activity>hunter2</activity>",
        b"<?xml version='1.0' encoding='hunter2'?><a>\xff</a>",
    ];
    for document in referring_documents() {
        for content in contents {
            let folder = folder();
            folder.write("document.xml", &document);
            folder.write("target", content);
            let run = folder.check("document.xml");
            assert!(!run.stdout.contains("hunter2") && !run.stderr.contains("hunter2"), "{run:?}");
            let failed = run.report().models.pop().unwrap();
            assert_eq!(failed.status, Status::Error, "{document}");
            assert_eq!(failed.diagnostics[0].location.as_ref().unwrap().file, "document.xml");
        }
    }
}

#[test]
fn a_mistake_in_a_referenced_model_is_located_in_it() {
    for document in referring_documents() {
        let folder = folder();
        folder.write("document.xml", &document);
        folder
            .write("target", "<?xml version='1.0'?><!DOCTYPE workflow [<!ENTITY a '>'>]>\n<workflow>\n<a></workflow>");
        assert_diagnostic(&folder.check("document.xml").report().models.pop().unwrap(), "bad-xml", 3, "well-formed");
    }
}
