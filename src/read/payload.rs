//! The value of a data token.

use roxmltree::Node;

use super::xml;
use crate::expr::{Child, Content, Name, Value};

/// One element gives its content and attributes. Anything else is the content as it is.
pub fn value(data: Node) -> Value {
    let mut elements = xml::elements(data);
    match (elements.next(), elements.next()) {
        (Some(root), None) if xml::text(data).trim().is_empty() => content(root).into(),
        _ => Content { attributes: Vec::new(), ..content(data) }.into(),
    }
}

pub fn content(element: Node) -> Content {
    let name = |namespace: Option<&str>, local: &str| Name {
        namespace: namespace.filter(|uri| !uri.is_empty()).map(String::from),
        local: local.into(),
    };
    let attributes =
        element.attributes().map(|attribute| (name(attribute.namespace(), attribute.name()), attribute.value().into()));
    let mut content = Content { attributes: attributes.collect(), children: Vec::new() };
    content.attributes.sort();
    for node in element.children() {
        if node.is_element() {
            let tag = node.tag_name();
            content.children.push(Child::Element(name(tag.namespace(), tag.name()), self::content(node)));
        } else if node.is_text() {
            content.push_text(node.text().unwrap_or(""));
        }
    }
    content
}
