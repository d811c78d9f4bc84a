//! The parts of a value that plain names lead to.

use super::value::{Child, Content, Name, Value, WORKFLOW_NAMESPACE};

/// One step of such a path.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Field {
    Element(Name),
    Attribute(Name),
}

/// Such as `/order/@id`.
pub fn show_path(path: &[Field]) -> String {
    let step = |field: &Field| match field {
        Field::Element(name) => format!("/{}", name.local),
        Field::Attribute(name) => format!("/@{}", name.local),
    };
    path.iter().map(step).collect()
}

impl Name {
    fn selects(&self, element: &Name) -> bool {
        let is_inherited = self.namespace.is_none() && element.namespace.as_deref() == Some(WORKFLOW_NAMESPACE);
        self.local == element.local && (self.namespace == element.namespace || is_inherited)
    }
}

impl Value {
    /// The nodes at the end of the path, each as the token that it would make.
    pub fn parts(&self, path: &[Field]) -> Vec<Value> {
        let mut parts = Vec::new();
        match self {
            _ if path.is_empty() => parts.push(self.clone()),
            Self::Xml(content) => content.collect(path, &mut parts),
            _ => {}
        }
        parts
    }

    /// What XPath compares.
    pub fn string_value(&self) -> String {
        match self {
            Self::Text(text) => text.to_string(),
            Self::Xml(content) => content.text(),
            Self::Unknown => String::new(),
        }
    }

    pub fn to_content(&self) -> Content {
        let Self::Xml(content) = self else {
            let mut content = Content::default();
            content.push_text(&self.string_value());
            return content;
        };
        Content::clone(content)
    }
}

impl Content {
    fn collect(&self, path: &[Field], parts: &mut Vec<Value>) {
        match path {
            [] => parts.push(self.clone().into()),
            [Field::Attribute(wanted)] => {
                let is_wanted = |name: &Name| name.local == wanted.local && name.namespace == wanted.namespace;
                let found = self.attributes.iter().filter(|(name, _)| is_wanted(name));
                parts.extend(found.map(|(_, text)| Value::text(text)));
            }
            [Field::Attribute(_), ..] => {}
            [Field::Element(wanted), rest @ ..] => {
                for child in &self.children {
                    if let Child::Element(name, inner) = child
                        && wanted.selects(name)
                    {
                        inner.collect(rest, parts);
                    }
                }
            }
        }
    }

    /// Gives the node at the end of the path this text. The first `shared` steps go into the last element of
    /// their name if there is one, and all other steps make a new one.
    pub fn put(&mut self, path: &[Field], shared: usize, text: &str) {
        match path.split_first() {
            None => {
                self.children.retain(|child| matches!(child, Child::Element(..)));
                self.push_text(text);
            }
            Some((Field::Attribute(wanted), _)) => {
                self.attributes.retain(|(name, _)| name != wanted);
                self.attributes.push((wanted.clone(), text.into()));
                self.attributes.sort();
            }
            Some((Field::Element(wanted), rest)) => {
                let is_wanted = |child: &Child| matches!(child, Child::Element(name, _) if name == wanted);
                let index = self.children.iter().rposition(is_wanted).filter(|_| shared > 0).unwrap_or_else(|| {
                    self.children.push(Child::Element(wanted.clone(), Content::default()));
                    self.children.len() - 1
                });
                if let Child::Element(_, inner) = &mut self.children[index] {
                    inner.put(rest, shared.saturating_sub(1), text);
                }
            }
        }
    }
}
