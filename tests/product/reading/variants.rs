//! Files as editors and people save them give the result of the clean file.

use gwcheck::{ModelReport, Status, Verdict};

use crate::support::*;

type Variants = Vec<(&'static str, Vec<u8>)>;

const WORKFLOW_NAMESPACE: &str = r#" xmlns="http://www.gridworkflow.org/gworkflowdl""#;
const PNML_NAMESPACE: &str = r#" xmlns="http://www.pnml.org/version-2009/grammar/pnml""#;

fn outcome(model: &ModelReport) -> (Status, u64, u64, Vec<Verdict>, Vec<&str>) {
    let verdicts = model.checks.iter().map(|check| check.verdict).collect();
    (model.status, model.states, model.edges, verdicts, model.diagnostics.iter().map(|found| &*found.code).collect())
}

/// Writes each variant as `file`, and checks `model`.
fn assert_all_like(clean: &str, folder: &Folder, file: &str, model: &str, variants: Variants) {
    let clean = run(&format!("check {clean} --format json")).model();
    for (name, bytes) in variants {
        folder.write(file, bytes);
        let found = run_in(folder.path(), &["check", model, "--format", "json"], "").model();
        assert_eq!(outcome(&found), outcome(&clean), "{name}: {:#?}", found.diagnostics);
    }
}

fn as_saved(text: &str) -> Variants {
    let wide = format!("\u{feff}{}", text.replace("UTF-8", "UTF-16"));
    vec![
        ("UTF-8", text.into()),
        ("UTF-8 with a mark", format!("\u{feff}{text}").into()),
        ("UTF-16LE", wide.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("UTF-16BE", wide.encode_utf16().flat_map(u16::to_be_bytes).collect()),
        ("CRLF", edit(text, "\n", "\r\n").into()),
    ]
}

fn as_xml(text: &str, root: &str, namespace: &str) -> Variants {
    let latin = edit(text, "UTF-8", "ISO-8859-1").chars().map(|c| u8::try_from(c).unwrap()).collect();
    let prefixed = edit(text, namespace, &namespace.replace("xmlns", "xmlns:n"))
        .replace('<', "<n:")
        .replace("<n:/", "</n:")
        .replace("<n:?", "<?")
        .replace("n:oc:", "oc:");
    let mut variants = as_saved(text);
    variants.extend([
        ("ISO-8859-1", latin),
        ("DOCTYPE", edit(text, "?>", &format!(r#"?><!DOCTYPE {root} SYSTEM "absent.dtd">"#)).into()),
        ("comments", edit(text, ">\n", "><!-- <place> -->\n").into()),
        ("no declaration", text.split_once('\n').unwrap().1.into()),
        ("no namespace", edit(text, namespace, "").into()),
        ("prefix", prefixed.into()),
    ]);
    variants
}

#[test]
fn variants_of_a_workflow_give_the_same_result() {
    let text = edit(&project_file("models/order-gap.gwdl"), r#""price""#, r#""prix à payer""#);
    let mut variants = as_xml(&text, "workflow", WORKFLOW_NAMESPACE);
    variants.extend([
        ("CDATA", edit(&text, "$amount &lt; 1000", "<![CDATA[$amount < 1000]]>").into()),
        ("a comment in a condition", edit(&text, "&lt; 1000", "&lt; 10<!-- euros -->00").into()),
        ("padded numbers", edit(&text, "&lt; 1000", "&lt;\n  01000.0\n").into()),
        ("a padded capacity", edit(&text, r#" ID="paid""#, r#" ID="paid" capacity=" 01 ""#).into()),
    ]);
    let path = "mes modèles/bon de commande.gwdl";
    assert_all_like("models/order-gap.gwdl", &Folder::with(&[]), path, path, variants);
}

#[test]
fn variants_of_a_net_give_the_same_result() {
    let text = edit(&project_file("models/claim.pnml"), r#""filed""#, r#""déposé hier""#);
    let mut variants = as_xml(&text, "pnml", PNML_NAMESPACE);
    variants.extend([
        ("CDATA", edit(&text, ">1<", "><![CDATA[1]]><").into()),
        ("padded numbers", edit(&text, ">1<", ">\n  001\n<").into()),
    ]);
    let path = "mes modèles/réclamation 1.pnml";
    assert_all_like("models/claim.pnml", &Folder::with(&[]), path, path, variants);
}

#[test]
fn variants_of_a_settings_file_give_the_same_result() {
    let text = "# Tuiles à rendre\n[transition.\"plan détaillé\".result]\ncount = \"1..4\"\n";
    let mut variants = as_saved(text);
    for list in ["[1, 2, 3, 4]", r#"["1..2", 3, 4.0]"#, r#"" 01 .. 04 ""#, r#""1; 2; 3; 4;""#] {
        variants.push((list, edit(text, r#""1..4""#, list).into()));
    }
    let model = edit(&project_file("models/render.gwdl"), r#"ID="plan""#, r#"ID="plan détaillé""#);
    let folder = Folder::with(&[("scène v1.2.gwdl", &model)]);
    assert_all_like("models/render.gwdl", &folder, "scène v1.2.check.toml", "scène v1.2.gwdl", variants);
}
