//! Reads the documents of the REST workflow controller: activities, resource graphs and events.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use roxmltree::Node;

use super::{payload, xml};
use crate::diagnostic::{Diagnostic, Fallible};
use crate::expr::Value;
use crate::source::{Source, Span};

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
    xml::children(source, parent, allowed, is_ours)
}

pub fn activity(source: &Arc<Source>, root: Node) -> Fallible<Activity> {
    let children = children(source, root, &["identityRef", "modelRef", "actorRef", "parent", "activityRef", "lvar"])?;
    let Some(model) = xml::named(&children, "modelRef").next() else {
        return Diagnostic::error("no-model", "the activity has no `modelRef` to name its workflow")
            .at(&xml::tag(source, root))
            .fail();
    };
    Ok(Activity {
        model: reference(source, model)?,
        variables: xml::named(&children, "lvar")
            .map(|variable| named_value(source, variable))
            .collect::<Fallible<_>>()?,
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
        Ok(EventDocument {
            kind: xml::required(source, event, "type")?.into(),
            name: xml::required(source, event, "name")?.into(),
            parameters: children(source, event, &["param"])?
                .into_iter()
                .map(|param| named_value(source, param))
                .collect::<Fallible<_>>()?,
            span: xml::tag(source, event),
        })
    };
    elements.into_iter().map(read).collect()
}

fn named_value(source: &Arc<Source>, element: Node) -> Fallible<NamedValue> {
    let value = match element.attribute("null").map(str::trim) {
        Some("true" | "1") => Value::Unknown,
        _ if xml::elements(element).next().is_some() => payload::value(element),
        _ => Value::text(xml::text(element).trim()),
    };
    Ok(NamedValue {
        name: xml::required(source, element, "name")?.into(),
        value,
        span: xml::attribute_span(source, element, "name"),
    })
}

/// Resolves a link against every `xml:base` around it and the file itself. Nothing is ever fetched.
fn reference(source: &Arc<Source>, element: Node) -> Fallible<Reference> {
    let span = xml::tag(source, element);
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
            return error
                .at(&span)
                .help("save the document beside this one, and refer to it by a relative path")
                .fail();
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
