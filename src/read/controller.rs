//! Reads the documents of the REST workflow controller: activities, resource graphs and events.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hashbrown::HashMap;
use roxmltree::Node;

use super::gwdl::duplicate;
use super::{payload, xml};
use crate::diagnostic::{Diagnostic, Fallible};
use crate::source::{Source, Span};
use crate::words::brief;
use crate::xpath::Value;

pub const CONTROLLER_NAMESPACE: &str = "http://www.cognitiveweb.org/xml/REST_WFC.dtd";

/// A running instance of a workflow.
pub struct Activity {
    pub model: Reference,
    pub variables: Vec<NamedValue>,
    pub children: Vec<Fallible<Reference>>,
}

pub struct Reference {
    pub path: PathBuf,
    pub span: Span,
}

/// An `lvar` or a `param`.
#[derive(Clone)]
pub struct NamedValue {
    pub name: String,
    pub value: Value,
    pub span: Span,
}

pub struct EventDocument {
    pub kind: String,
    pub name: String,
    pub parameters: Vec<NamedValue>,
    pub span: Span,
}

pub fn is_ours(root: Node) -> bool {
    root.tag_name().namespace().is_none_or(|uri| uri == CONTROLLER_NAMESPACE)
}

/// Without its namespace, an `activity` is only ours if it names a model.
pub fn is_activity(root: Node) -> bool {
    is_ours(root) && (root.tag_name().namespace().is_some() || xml::child(root, "modelRef").is_some())
}

fn children<'a, 'i>(source: &Arc<Source>, parent: Node<'a, 'i>, allowed: &[&str]) -> Fallible<Vec<Node<'a, 'i>>> {
    if let Some(text) = parent.children().find(|&node| xml::is_written_text(node)) {
        let message = format!("`{}` cannot contain text", parent.tag_name().name());
        return Diagnostic::error("unsupported", message).at(&xml::stray_span(source, text)).fail();
    }
    // Other tools may add elements, but one with a name of ours was more likely meant for us.
    let is_misplaced = |element: &Node| !is_ours(*element) && allowed.contains(&element.tag_name().name());
    if let Some(element) = xml::elements(parent).find(is_misplaced) {
        let message = format!("this `{}` is not in the controller's namespace", element.tag_name().name());
        let error = Diagnostic::error("unknown-element", message).at(&xml::tag(source, element));
        return error.help(format!("give it the namespace {CONTROLLER_NAMESPACE}, or remove it")).fail();
    }
    xml::children(source, parent, allowed, is_ours)
}

fn limit_attributes(source: &Arc<Source>, element: Node, allowed: &[&str]) -> Fallible<()> {
    let Some(attribute) = xml::unknown_attribute(element, allowed) else { return Ok(()) };
    let message = format!("`{}` cannot have an attribute `{}`", element.tag_name().name(), brief(attribute.name()));
    Diagnostic::error("unsupported", message)
        .at(&source.span(attribute.range()))
        .help("remove it, or give it another namespace")
        .suggest(attribute.name(), allowed.iter().copied())
        .fail()
}

/// The controller's DTD declares the prefix `xlink` on each reference, and the parser reads no DTD. So there
/// it is replaced by `xml`, which needs no declaration, and padded to leave every position as it is.
pub fn with_implied_prefix(source: &Arc<Source>) -> Fallible<Cow<'_, str>> {
    let mut text = Cow::from(&source.text);
    if !text.contains("xlink:") || !text.contains("Ref") {
        return Ok(text);
    }
    // Only a parser can tell an attribute from text that looks like one.
    let unprefixed = text.replace("xlink:", "xlink_");
    let document = xml::parse_as(source, &unprefixed)?;
    let root = document.root_element();
    if is_ours(root) && ["activity", "resourceGraph"].contains(&root.tag_name().name()) {
        let parents = xml::elements(root).filter(|element| element.tag_name().name() == "parent");
        let references = xml::elements(root).chain(parents.flat_map(xml::elements));
        for attribute in
            references.filter(|node| node.tag_name().name().ends_with("Ref")).flat_map(|node| node.attributes())
        {
            let prefix = attribute.range().start..attribute.range().start + "xlink:".len();
            if text.get(prefix.clone()) == Some("xlink:") {
                text.to_mut().replace_range(prefix, "  xml:");
            }
        }
    }
    Ok(text)
}

pub fn activity(source: &Arc<Source>, root: Node) -> Fallible<Activity> {
    let children = children(source, root, &["identityRef", "modelRef", "actorRef", "parent", "activityRef", "lvar"])?;
    let Some(model) = xml::named(&children, "modelRef").next() else {
        return Diagnostic::error("no-model", "the activity has no `modelRef` to name its workflow")
            .at(&xml::tag(source, root))
            .fail();
    };
    if let Some(second) = xml::named(&children, "modelRef").nth(1) {
        let error = Diagnostic::error("unsupported", "the activity has a second `modelRef`");
        return error.at(&xml::tag(source, second)).help("keep only one").fail();
    }
    for element in xml::named(&children, "parent") {
        self::children(source, element, &["activityRef", "resourceGraphRef"])?;
    }
    for element in xml::named(&children, "identityRef").chain(xml::named(&children, "actorRef")) {
        self::children(source, element, &[])?;
    }
    let variables = xml::named(&children, "lvar").map(|variable| named_value(source, variable));
    let variables = variables.collect::<Fallible<Vec<_>>>()?;
    refuse_repeats(&variables, "variable")?;
    Ok(Activity {
        model: reference(source, model)?,
        variables,
        children: xml::named(&children, "activityRef").map(|child| reference(source, child)).collect(),
    })
}

pub fn resources(source: &Arc<Source>, root: Node) -> Fallible<Vec<Fallible<Reference>>> {
    let children = children(source, root, &["identityRef", "resourceRef"])?;
    let references: Vec<_> = xml::named(&children, "resourceRef").map(|child| reference(source, child)).collect();
    if references.is_empty() {
        return Diagnostic::error("no-model", "the resource graph has no `resourceRef`")
            .at(&xml::tag(source, root))
            .fail();
    }
    Ok(references)
}

/// One `event`, or any element that holds a list of them.
pub fn events(source: &Arc<Source>) -> Fallible<Vec<EventDocument>> {
    let document = xml::parse(source)?;
    let root = document.root_element();
    let elements: Vec<_> =
        if root.tag_name().name() == "event" { vec![root] } else { children(source, root, &["event"])? };
    if elements.is_empty() {
        return Diagnostic::error("bad-trace", "the file holds no `event`").at(&xml::tag(source, root)).fail();
    }
    let read = |event: Node| {
        let (kind, name) = (xml::required(source, event, "type")?, xml::required(source, event, "name")?);
        limit_attributes(source, event, &["id", "type", "name"])?;
        Ok(EventDocument {
            kind: kind.into(),
            name: name.into(),
            parameters: children(source, event, &["param"])?
                .into_iter()
                .map(|param| named_value(source, param))
                .collect::<Fallible<_>>()?,
            span: xml::tag(source, event),
        })
    };
    elements.into_iter().map(read).collect()
}

pub fn refuse_repeats<'v>(values: impl IntoIterator<Item = &'v NamedValue>, what: &str) -> Fallible<()> {
    let mut seen = HashMap::new();
    for value in values {
        if let Some(first) = seen.insert(&value.name, &value.span) {
            return duplicate(what, &value.name, first, &value.span);
        }
    }
    Ok(())
}

fn named_value(source: &Arc<Source>, element: Node) -> Fallible<NamedValue> {
    let name = xml::required(source, element, "name")?.into();
    limit_attributes(source, element, &["name", "null", "type", "id"])?;
    let null = element.attribute("null").or(element.attribute((xml::SCHEMA_INSTANCE, "nil")));
    let value = match null.map_or("false", str::trim) {
        "true" | "1" => Value::Unknown,
        "false" | "0" if xml::elements(element).next().is_some() => payload::value(element),
        "false" | "0" => Value::text(&text_without_layout(source, element)),
        other => {
            let message = format!("`null` is `true` or `false`, not `{}`", brief(other));
            return Diagnostic::error("unsupported", message).at(&xml::attribute_span(source, element, "null")).fail();
        }
    };
    Ok(NamedValue { name, value, span: xml::attribute_span(source, element, "name") })
}

/// Spaces are part of a value, since `'ok '` is not `'ok'`. A line break beside a tag, with its indentation, is layout.
fn text_without_layout(source: &Arc<Source>, element: Node) -> String {
    let text = xml::text(element);
    let inside = element.first_child().and_then(|first| source.text.get(first.range().start..element.range().end));
    let written = inside.and_then(|inside| inside.rsplit_once("</")).map_or("", |(written, _)| written);
    let written = written.replace("\r\n", "\n").replace('\r', "\n");
    let before = &written[..written.len() - written.trim_ascii_start().len()];
    let after = &written[written.trim_ascii_end().len()..];
    let mut value = text.as_str();
    if before.contains('\n') {
        value = value.strip_prefix(before).unwrap_or(value);
    }
    if after.contains('\n') {
        value = value.strip_suffix(after).unwrap_or(value);
    }
    value.into()
}

/// Resolves a link against every `xml:base` around it and the file itself. Nothing is ever fetched.
fn reference(source: &Arc<Source>, element: Node) -> Fallible<Reference> {
    let span = xml::tag(source, element);
    children(source, element, &[])?;
    let Some(href) = element.attributes().find(|attribute| attribute.name() == "href") else {
        return Diagnostic::error(
            "missing-attribute",
            format!("`{}` needs the attribute `xlink:href`", element.tag_name().name()),
        )
        .at(&span)
        .fail();
    };
    let bases = element.ancestors().filter_map(|node| node.attribute((roxmltree::NS_XML_URI, "base")));
    let mut path = PathBuf::new();
    for (index, uri) in std::iter::once(href.value()).chain(bases).enumerate() {
        let Some(local) = local_path(uri.trim()) else {
            let error = Diagnostic::error(
                "remote-reference",
                format!("`{uri}` is not a local file, and gwcheck fetches nothing"),
            );
            let help = "save the document beside this one, and refer to it by a relative path";
            return error.at(&span).help(help).fail();
        };
        path = if index == 0 {
            local.into()
        } else {
            Path::new(&local[..local.rfind('/').map_or(0, |slash| slash + 1)]).join(path)
        };
        if path.has_root() {
            break;
        }
    }
    Ok(Reference { path: Path::new(&source.path).parent().unwrap_or(Path::new("")).join(path), span })
}

fn local_path(uri: &str) -> Option<String> {
    let uri = uri.split('#').next()?;
    let path = match uri.split_once(':').filter(|(scheme, _)| scheme.len() > 1 && !scheme.contains('/')) {
        Some((scheme, rest)) if scheme.eq_ignore_ascii_case("file") => ["//localhost/", "///"]
            .iter()
            .find(|host| rest.starts_with(**host))
            .map_or(rest, |host| &rest[host.len() - 1..]),
        Some(_) => return None,
        None => uri,
    };
    let path = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
    (!path.starts_with("//") && !path.starts_with("\\\\")).then(|| path.into())
}
