//! Refuses what the GWorkflowDL reader would pass over, where its author may have meant it to change the net.

use std::sync::Arc;

use roxmltree::Node;

use super::{ARCS, is_ours};
use crate::diagnostic::{Diagnostic, Fallible, closest};
use crate::lint::Warnings;
use crate::read::xml;
use crate::source::Source;
use crate::words;
use crate::xpath::WORKFLOW_NAMESPACE;

/// Attributes that only name or draw something.
const HARMLESS: [&str; 11] =
    ["ID", "id", "name", "label", "description", "comment", "owl", "x", "y", "width", "height"];

fn is_part_of_a_net(element: Node) -> bool {
    let name = element.tag_name().name();
    ARCS.contains(&name) || ["place", "transition", "token", "condition"].contains(&name)
}

/// Attributes of other namespaces belong to other tools. A misspelt one is ignored, as GWES ignores it.
pub fn attributes(
    source: &Arc<Source>,
    element: Node,
    known: &[&'static str],
    warnings: &mut Warnings,
) -> Fallible<()> {
    for attribute in element.attributes() {
        let name = attribute.name();
        let is_read = known.contains(&name) && element.attribute(name) == Some(attribute.value());
        if is_read || HARMLESS.contains(&name) || attribute.namespace().is_some_and(|uri| uri != WORKFLOW_NAMESPACE) {
            continue;
        }
        let Some(meant) = known.iter().find(|&&meant| meant != name && closest(meant, [name]).is_some()) else {
            let message = format!("`{}` has no attribute `{name}`", element.tag_name().name());
            let help = match element.tag_name().name() {
                _ if known.contains(&name) => "write it without a prefix",
                "condition" | "property" => "write the value as the element's text",
                _ => "remove it, or give it another namespace if it is for another tool",
            };
            let span = source.span(attribute.range());
            return Diagnostic::error("unknown-attribute", message).at(&span).help(help).fail();
        };
        warnings.add("misspelt-name", &xml::tag(source, element), || {
            (format!("the attribute `{name}` is ignored"), format!("did you mean `{meant}`?"))
        });
    }
    Ok(())
}

/// The text of an element that has no use for any, and the children that are in other namespaces.
pub fn content(source: &Arc<Source>, parent: Node) -> Fallible<()> {
    let name = parent.tag_name().name();
    for child in parent.children() {
        if child.is_element() && !is_ours(child) {
            foreign(source, parent, child)?;
        } else if child.is_text()
            && let Some(text) = child.text().filter(|text| text.contains(char::is_alphanumeric))
            && !["condition", "property", "token"].contains(&name)
        {
            let message = format!("`{name}` cannot contain the text `{}`", words::brief(text.trim()));
            let start = child.range().start;
            let padding = source.text[start..].len() - source.text[start..].trim_start().len();
            return Diagnostic::error("unknown-element", message)
                .at(&source.span(start + padding..child.range().end.max(start + padding)))
                .help("put it in the element that it is meant for, such as `token`, `condition` or `description`")
                .fail();
        }
    }
    Ok(())
}

fn foreign(source: &Arc<Source>, parent: Node, element: Node) -> Fallible<()> {
    let (name, uri) = (element.tag_name().name(), element.tag_name().namespace().unwrap_or(""));
    let has_own_default = element.lookup_namespace_uri(None) == Some(uri);
    let is_ours_by_name = is_part_of_a_net(element) || ["operation", "operationClass"].contains(&name);
    let is_in_wrong_namespace = is_ours_by_name && (has_own_default || uri.contains("gridworkflow.org"));
    if is_in_wrong_namespace || parent.tag_name().name() == "condition" {
        let message =
            format!("`{}` cannot contain an element `{name}` of the namespace {uri}", parent.tag_name().name());
        let help = match name {
            "operationClass" => "put it inside an `operation`",
            _ => "use the workflow's namespace, or remove the element",
        };
        return Diagnostic::error("unknown-element", message).at(&xml::tag(source, element)).help(help).fail();
    }
    misplaced(source, element)
}

/// Parts of a net, and `check.*` properties, anywhere in an element whose content is not read.
pub fn misplaced(source: &Arc<Source>, unread: Node) -> Fallible<()> {
    for element in unread.descendants().filter(|&node| node.is_element() && is_ours(node)) {
        let (name, property) = (element.tag_name().name(), element.attribute("name").unwrap_or(""));
        let error = if name == "property" && property.trim().starts_with("check.") {
            Diagnostic::error("unknown-property", format!("`{property}` has no meaning here"))
        } else if is_part_of_a_net(element) {
            Diagnostic::error("unknown-element", format!("a `{name}` has no meaning here"))
        } else {
            continue;
        };
        let parent = element.parent_element().map_or("", |parent| parent.tag_name().name());
        return error.at(&xml::tag(source, element)).help(format!("move it out of `{parent}`")).fail();
    }
    Ok(())
}
