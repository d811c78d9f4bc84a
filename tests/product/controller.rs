//! Activities and resource graphs.

use gwcheck::Status;

use crate::support::*;

const NAMESPACES: &str =
    r#"xmlns="http://www.cognitiveweb.org/xml/REST_WFC.dtd" xmlns:xlink="http://www.w3.org/1999/xlink""#;

fn activity(base: &str, model: &str, inside: &str) -> String {
    format!("<activity {NAMESPACES} xml:base=\"{base}\">\n<modelRef xlink:href=\"{model}\"/>\n{inside}</activity>")
}

fn folder_with(files: &[(&str, &str)]) -> Folder {
    let folder = Folder::with(files);
    folder.write("my models/w.gwdl", workflow("", "<condition>$amount != 7</condition>"));
    folder
}

#[test]
fn an_activity_is_checked_from_its_variables() {
    let cases = [(">5</lvar>", Status::Ok), (">7</lvar>", Status::Violated), (" null=\"true\"/>", Status::Violated)];
    for (rest, status) in cases {
        let text = activity("my%20models/index.xml", "w.gwdl", &format!("<lvar name=\"start\"{rest}"));
        assert_eq!(folder_with(&[("a.xml", &text)]).check("a.xml").model().status, status, "{rest}");
    }
}

#[test]
fn a_variable_that_is_no_place_is_an_error() {
    let folder = folder_with(&[("a.xml", &activity("my models/", "w.gwdl", "<lvar name=\"strat\">1</lvar>"))]);
    assert_diagnostic(&folder.check("a.xml").model(), "unknown-place", 3, "did you mean `start`");
}

#[test]
fn remote_and_missing_references_are_errors() {
    let cases = [
        ("", "http://workflows.invalid/w.gwdl", "remote-reference"),
        ("https://workflows.invalid/", "w.gwdl", "remote-reference"),
        ("", "file://workflows.invalid/w.gwdl", "remote-reference"),
        ("", "w.gwdl", "unreadable"),
    ];
    for (base, model, code) in cases {
        let folder = folder_with(&[("a.xml", &activity(base, model, ""))]);
        assert_diagnostic(&folder.check("a.xml").model(), code, 2, "file");
    }
}

#[test]
fn a_resource_graph_is_a_batch_and_cycles_end() {
    let references =
        ["parent.xml", "graph.xml", "my models/w.gwdl"].map(|href| format!("<resourceRef xlink:href=\"{href}\"/>"));
    let folder = folder_with(&[
        ("graph.xml", &format!("<resourceGraph {NAMESPACES}>{}</resourceGraph>", references.concat())),
        ("parent.xml", &activity("", "my models/w.gwdl", "<activityRef xlink:href=\"child.xml\"/>")),
        ("child.xml", &activity("", "my models/w.gwdl", "<activityRef xlink:href=\"parent.xml\"/>")),
    ]);
    let models = folder.check("graph.xml").report().models;
    let found: Vec<_> = models.iter().map(|model| (model.path.as_str(), model.parent.as_deref())).collect();
    assert_eq!(found, [("parent.xml", None), ("child.xml", Some("parent.xml")), ("my models/w.gwdl", None)]);
}
