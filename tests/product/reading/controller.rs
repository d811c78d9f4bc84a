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

#[test]
fn the_xlink_prefix_may_be_left_to_the_dtd() {
    let start = r#"<activity><modelRef xlink:type="simple" xlink:href="my models/w.gwdl"/><lvar name=""#;
    let check = |rest: &str| {
        let text = format!("<!DOCTYPE activity SYSTEM \"REST_WFC.dtd\">\n{start}{rest}</lvar></activity>");
        folder_with(&[("a.xml", &text)]).check("a.xml").model()
    };
    assert_eq!(check(r#"start">7"#).status, Status::Violated);
    assert_eq!(check(r#"start">5"#).status, Status::Ok);
    let misspelt = check(r#"strat">5"#);
    let location = diagnostic(&misspelt, "unknown-place").location.as_ref().unwrap();
    assert_eq!((location.line, location.column), (2, start.len() + 1));
}

#[test]
fn a_variable_keeps_its_text_and_loses_its_layout() {
    for (written, status) in [
        ("a xlink:href", Status::Ok),
        ("\r\n   a xlink:href\r\n", Status::Ok),
        ("a xlink:href ", Status::Violated),
        ("\n<![CDATA[ a xlink:href]]>\n", Status::Violated),
    ] {
        let folder = Folder::with(&[
            ("w.gwdl", &workflow("", "<condition>$amount = 'a xlink:href'</condition>")),
            ("a.xml", &activity("", "w.gwdl", &format!("<lvar name=\"start\">{written}</lvar>"))),
        ]);
        assert_eq!(folder.check("a.xml").model().status, status, "{written:?}");
    }
}

#[test]
fn content_that_could_change_the_instance_is_refused() {
    for (inside, code, words) in [
        (r#"<lvar name="start" value="7"/>"#, "unsupported", "`value`"),
        (r#"<lvar name="start" null="yes"/>"#, "unsupported", "`yes`"),
        (r#"<lvar name="start">7</lvar><lvar name="start">5</lvar>"#, "duplicate-id", "`start`"),
        (r#"<lvar xmlns="urn:other" name="start">7</lvar>"#, "unknown-element", "namespace"),
        (r#"<parent><lvar name="start">7</lvar></parent>"#, "unknown-element", "`lvar`"),
        (r#"<modelRef xlink:href="other.gwdl"/>"#, "unsupported", "a second `modelRef`"),
        ("start = 7", "unsupported", "cannot contain text"),
    ] {
        let folder = folder_with(&[("a.xml", &activity("my models/", "w.gwdl", inside))]);
        assert_diagnostic(&folder.check("a.xml").model(), code, 3, words);
    }
}
