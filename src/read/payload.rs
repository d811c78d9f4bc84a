//! The value of a data token.

use roxmltree::Node;

use super::xml;
use crate::xpath::{Child, Content, Name, Value};

/// One element gives its content and attributes. Anything else is the content as it is.
pub fn value(data: Node) -> Value {
    let mut elements = xml::elements(data);
    match (elements.next(), elements.next()) {
        (Some(root), None) if xml::text(data).trim().is_empty() => content(root).into(),
        _ => Content { attributes: Vec::new(), ..content(data) }.into(),
    }
}

pub fn content(element: Node) -> Content {
    let input = element.document().input_text();
    let mut content = Content::default();
    for attribute in element.attributes() {
        let name = name(attribute.namespace(), attribute.name(), &input[attribute.range().start..]);
        content.attributes.push((name, attribute.value().into()));
    }
    content.attributes.sort();
    for node in element.children() {
        if node.is_element() {
            let tag = node.tag_name();
            let name = name(tag.namespace(), tag.name(), &input[node.range().start + "<".len()..]);
            content.children.push(Child::Element(name, self::content(node)));
        } else if node.is_text() {
            content.push_text(node.text().unwrap_or(""));
        }
    }
    content
}

/// `written` is the input from the name on, because the parser does not keep prefixes.
fn name(namespace: Option<&str>, local: &str, written: &str) -> Name {
    let qualified = written.split(|c: char| c.is_ascii_whitespace() || "=/>".contains(c)).next().unwrap_or("");
    Name {
        namespace: namespace.filter(|uri| !uri.is_empty()).map(String::from),
        local: local.into(),
        prefix: qualified.split_once(':').map(|(prefix, _)| prefix.into()),
    }
}
