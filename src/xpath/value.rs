//! What a token carries.

use std::fmt::{self, Display, Write};
use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Serialize};

use crate::budget::checkpoint;

pub const WORKFLOW_NAMESPACE: &str = "http://www.gridworkflow.org/gworkflowdl";

/// Prefixes that need no declaration.
pub const BUILT_IN_PREFIXES: [(&str, &str); 2] = [("gwdl", WORKFLOW_NAMESPACE), ("xml", roxmltree::NS_XML_URI)];

/// XML cannot contain this character, so no literal equals it.
const FAULT: &str = "\u{FFFF}";

/// The content and attributes of a payload's root element. The root's name is not part of it,
/// because an arc renames the root after its variable.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Value {
    Text(Arc<str>),
    Xml(Arc<Content>),
    /// Known only at run time, and of no interest to any condition.
    Unknown,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Content {
    pub attributes: Vec<(Name, String)>,
    pub children: Vec<Child>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Child {
    Text(String),
    Element(Name, Content),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Name {
    pub namespace: Option<String>,
    pub local: String,
    /// As it was written, for XPath's `name()`.
    pub prefix: Option<String>,
}

impl Value {
    pub fn text(text: &str) -> Self {
        checkpoint();
        Self::Text(text.into())
    }

    pub fn control(truth: bool) -> Self {
        static CONTROLS: LazyLock<[Value; 2]> = LazyLock::new(|| ["false", "true"].map(Value::text));
        CONTROLS[usize::from(truth)].clone()
    }

    /// What a failed operation returns.
    pub fn fault() -> Self {
        Self::text(FAULT)
    }

    pub fn is_fault(&self) -> bool {
        matches!(self, Self::Text(text) if &**text == FAULT)
    }

    /// Roughly the bytes that it occupies.
    pub fn size(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::Xml(content) => content.size(),
            Self::Unknown => 0,
        }
    }
}

impl From<Content> for Value {
    fn from(content: Content) -> Self {
        match (&content.attributes[..], &content.children[..]) {
            ([], []) => Self::text(""),
            ([], [Child::Text(text)]) => Self::text(text),
            _ => Self::Xml(Arc::new(content)),
        }
    }
}

impl Content {
    /// XPath never sees two text nodes in a row, or an empty one.
    pub fn push_text(&mut self, text: &str) {
        match self.children.last_mut() {
            _ if text.is_empty() => {}
            Some(Child::Text(last)) => last.push_str(text),
            _ => self.children.push(Child::Text(text.into())),
        }
    }

    /// The text of all that is inside it, attributes aside.
    pub fn text(&self) -> String {
        let mut text = String::new();
        for child in &self.children {
            match child {
                Child::Text(part) => text += part,
                Child::Element(_, inner) => text += &inner.text(),
            }
        }
        text
    }

    fn size(&self) -> usize {
        const NODE: usize = 160;
        let attributes = self.attributes.iter().map(|(name, value)| name.local.len() + value.len());
        let children = self.children.iter().map(|child| match child {
            Child::Text(text) => text.len(),
            Child::Element(name, content) => name.local.len() + content.size(),
        });
        attributes.chain(children).map(|bytes| bytes + NODE).sum()
    }
}

impl Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => out.write_str(&text.replace(FAULT, "(fault)")),
            Self::Unknown => out.write_char('?'),
            Self::Xml(content) => {
                let attributes = content.attributes.iter().map(|(name, value)| format!("@{}={value:?}", name.local));
                let children = (!content.children.is_empty()).then(|| Children(&content.children).to_string());
                out.write_str(&attributes.chain(children).collect::<Vec<_>>().join(" "))
            }
        }
    }
}

struct Children<'a>(&'a [Child]);

impl Display for Children<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for child in self.0 {
            match child {
                Child::Text(text) if self.0.len() > 1 => out.write_str(text.trim())?,
                Child::Text(text) => out.write_str(text)?,
                Child::Element(name, content) => {
                    write!(out, "<{}", name.local)?;
                    for (name, value) in &content.attributes {
                        write!(out, " {}={value:?}", name.local)?;
                    }
                    write!(out, ">{}</{}>", Children(&content.children), name.local)?;
                }
            }
        }
        Ok(())
    }
}
