//! Writes a net for Graphviz.

use std::fmt::Write;

use crate::report::{LinkKind, Picture, printable};

pub fn write(picture: &Picture) -> String {
    let mut out = String::from("digraph net {\n  node [fontname=\"sans-serif\"];\n");
    for (index, node) in picture.nodes.iter().enumerate() {
        let shape = match (index < picture.places, node.is_special) {
            (true, true) => "shape=ellipse, peripheries=2",
            (true, false) => "shape=ellipse",
            (false, true) => "shape=box, style=filled",
            (false, false) => "shape=box",
        };
        let tokens = Some(picture.at_start(index).0)
            .filter(|&tokens| tokens > 0)
            .map(|tokens| if tokens == 1 { "●".into() } else { format!("● {tokens}") });
        let lines: Vec<String> =
            std::iter::once(&node.name).chain(&node.details).chain(&tokens).map(|line| quoted(line)).collect();
        let _ = writeln!(out, "  n{index} [{shape}, label=\"{}\"];", lines.join("\\n"));
    }
    for link in &picture.links {
        let style = match link.kind {
            LinkKind::Flow => None,
            LinkKind::Read => Some("style=dotted"),
            LinkKind::Write => Some("style=dashed, dir=both"),
            LinkKind::Inhibitor => Some("arrowhead=odot"),
            LinkKind::Reset => Some("arrowhead=normalnormal"),
        };
        let label = (link.weight > 1).then(|| format!("label={}", link.weight));
        let attributes: Vec<String> = style.map(String::from).into_iter().chain(label).collect();
        let list = if attributes.is_empty() { String::new() } else { format!(" [{}]", attributes.join(", ")) };
        let _ = writeln!(out, "  n{} -> n{}{list};", link.from, link.to);
    }
    out + "}\n"
}

/// Graphviz reads backslashes and entities in a label.
fn quoted(text: &str) -> String {
    printable(text).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
