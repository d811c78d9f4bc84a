//! Input beyond the stated limits is refused, and input up to them is not.

use gwcheck::Status;

use crate::support::*;

fn nested(depth: usize) -> String {
    // The root is one level.
    workflow(&format!(r#"<a xmlns="urn:other">{}{}"#, "<a>".repeat(depth - 2), "</a>".repeat(depth - 1)), "")
}

fn with_condition(condition: &str) -> String {
    workflow("", &format!("<condition>{condition}</condition>"))
}

fn with_entities(declarations: &str, text: &str) -> String {
    format!("<!DOCTYPE workflow [{declarations}]>{}", workflow(&format!("<description>{text}</description>"), ""))
}

#[test]
fn a_file_over_256_mib_is_refused() {
    let folder = Folder::with(&[]);
    std::fs::File::create(folder.path().join("huge.gwdl")).unwrap().set_len((256 << 20) + 1).unwrap();
    assert_diagnostic(&folder.check("huge.gwdl").model(), "input-limit", 1, "256 MiB");
}

#[test]
fn xml_nests_256_deep_and_no_more() {
    assert_eq!(check(&nested(256), "").status, Status::Ok);
    for depth in [257, 2_000_000] {
        assert_diagnostic(&check(&nested(depth), ""), "input-limit", 2, "256 deep");
    }
}

#[test]
fn xpath_nests_64_deep_and_no_more() {
    let nested = |depth| with_condition(&format!("{}1 = 1{}", "(".repeat(depth), ")".repeat(depth)));
    assert_eq!(check(&nested(64), "").status, Status::Ok);
    assert_diagnostic(&check(&nested(65), ""), "input-limit", 4, "64 deep");
}

#[test]
fn xpath_is_16_kib_long_and_no_more() {
    let sum = |terms| with_condition(&format!("{}1", "1+".repeat(terms)));
    assert_eq!(check(&sum(8191), "").status, Status::Ok);
    assert_diagnostic(&check(&sum(8192), ""), "input-limit", 4, "16384 bytes");
}

#[test]
fn entities_that_multiply_are_refused() {
    let level = |n: usize| format!(r#"<!ENTITY e{n} "{}">"#, format!("&e{};", n - 1).repeat(10));
    let tower = format!(r#"<!ENTITY e0 "text">{}"#, (1..10).map(level).collect::<String>());
    let long = format!(r#"<!ENTITY e "{}">"#, "x".repeat(10_000));
    for model in [with_entities(&tower, "&e9;"), with_entities(&long, &"&e;".repeat(2000))] {
        assert_diagnostic(&check(&model, ""), "input-limit", 1, "16 MiB");
    }
    assert_eq!(check(&with_entities(&long, "&e;"), "").status, Status::Ok);
}

#[test]
fn a_list_has_at_most_65536_values() {
    let place = r#"<place ID="p"><property name="check.tokens">0..65536</property></place>"#;
    assert_diagnostic(&check(&workflow(place, ""), ""), "input-limit", 2, "65,536");
}
