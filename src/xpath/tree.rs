//! The document that an expression is evaluated on: `<data>`, with one element per variable.

use std::cell::Cell;
use std::cmp::Ordering;

use xpath_eval::{ExpandedName, Node, NodeKind};

use super::value::{Child, Content, Name, Value, WORKFLOW_NAMESPACE};

/// Nested predicates cost exponential time, and the evaluator cannot be interrupted. So the tree
/// appears empty after this many visits, and the result is thrown away.
pub const MAX_VISITS: u32 = 5_000_000;

/// Nodes in document order, so that a subtree is a range.
pub struct Tree<'v> {
    entries: Vec<Entry<'v>>,
    visits_left: Cell<u32>,
}

struct Entry<'v> {
    kind: NodeKind,
    namespace: Option<&'v str>,
    local: &'v str,
    prefix: Option<&'v str>,
    text: &'v str,
    parent: usize,
    end: usize,
}

impl<'v> Tree<'v> {
    pub fn new(variables: impl Iterator<Item = (&'v str, &'v Value)>) -> Self {
        let mut tree = Self { entries: Vec::with_capacity(8), visits_left: Cell::new(MAX_VISITS) };
        let root = tree.open(NodeKind::Root, 0, "", "");
        let data = tree.open(NodeKind::Element, root, "data", "");
        for (name, value) in variables {
            let element = tree.open(NodeKind::Element, data, name, "");
            match value {
                Value::Text(text) if !text.is_empty() => drop(tree.open(NodeKind::Text, element, "", text)),
                Value::Xml(content) => tree.fill(element, content),
                _ => {}
            }
            tree.close(element);
        }
        tree.close(data);
        tree.close(root);
        tree
    }

    fn open(&mut self, kind: NodeKind, parent: usize, local: &'v str, text: &'v str) -> usize {
        let index = self.entries.len();
        self.entries.push(Entry { kind, namespace: None, local, prefix: None, text, parent, end: index + 1 });
        index
    }

    fn open_named(&mut self, kind: NodeKind, parent: usize, name: &'v Name, text: &'v str) -> usize {
        let index = self.open(kind, parent, &name.local, text);
        self.entries[index].namespace = name.namespace.as_deref();
        self.entries[index].prefix = name.prefix.as_deref();
        index
    }

    fn close(&mut self, index: usize) {
        self.entries[index].end = self.entries.len();
    }

    fn fill(&mut self, element: usize, content: &'v Content) {
        for (name, value) in &content.attributes {
            self.open_named(NodeKind::Attribute, element, name, value);
        }
        for child in &content.children {
            match child {
                Child::Text(text) => drop(self.open(NodeKind::Text, element, "", text)),
                Child::Element(name, content) => {
                    let inner = self.open_named(NodeKind::Element, element, name, "");
                    self.fill(inner, content);
                    self.close(inner);
                }
            }
        }
    }

    pub fn context(&self) -> Cursor<'_> {
        Cursor { tree: self, index: 1, is_declaration: false }
    }

    pub fn variable(&self, name: &str) -> Option<Cursor<'_>> {
        self.context().below().find(|node| node.entry().local == name)
    }

    pub fn is_exhausted(&self) -> bool {
        self.visits_left.get() == 0
    }

    fn visit(&self, nodes: usize) -> bool {
        self.visits_left.set(self.visits_left.get().saturating_sub(nodes as u32));
        !self.is_exhausted()
    }
}

#[derive(Clone, Copy)]
pub struct Cursor<'t> {
    tree: &'t Tree<'t>,
    index: usize,
    /// It stands for the declaration of the entry's prefix, which is where `name()` looks that up.
    is_declaration: bool,
}

impl<'t> Cursor<'t> {
    fn entry(self) -> &'t Entry<'t> {
        &self.tree.entries[self.index]
    }

    /// Attributes, then children.
    fn below(self) -> impl Iterator<Item = Self> + 't {
        let at = move |index| (index < self.entry().end).then_some(Self { index, ..self });
        std::iter::successors(at(self.index + 1), move |node| at(node.entry().end))
    }

    fn name(self) -> Name {
        let Entry { namespace, local, prefix, .. } = *self.entry();
        Name { namespace: namespace.map(String::from), local: local.into(), prefix: prefix.map(String::from) }
    }

    /// What a token made from this node carries.
    pub fn to_value(self) -> Value {
        match self.kind() {
            NodeKind::Element | NodeKind::Root => self.content().into(),
            _ => Value::text(self.entry().text),
        }
    }

    fn content(self) -> Content {
        let mut content = Content::default();
        for node in self.below() {
            match node.kind() {
                NodeKind::Attribute => content.attributes.push((node.name(), node.entry().text.into())),
                NodeKind::Element => content.children.push(Child::Element(node.name(), node.content())),
                _ => content.push_text(node.entry().text),
            }
        }
        content
    }
}

impl PartialEq for Cursor<'_> {
    fn eq(&self, other: &Self) -> bool {
        (self.index, self.is_declaration) == (other.index, other.is_declaration)
    }
}

impl Eq for Cursor<'_> {}

impl<'t> Node<'t> for Cursor<'t> {
    fn kind(self) -> NodeKind {
        if self.is_declaration { NodeKind::Namespace } else { self.entry().kind }
    }

    fn parent(self) -> Option<Self> {
        (self.index > 0 && self.tree.visit(1)).then_some(Self { index: self.entry().parent, ..self })
    }

    fn children(self) -> impl Iterator<Item = Self> + 't {
        self.below().take_while(move |_| self.tree.visit(1)).filter(|node| node.kind() != NodeKind::Attribute)
    }

    fn attributes(self) -> impl Iterator<Item = Self> + 't {
        self.below().take_while(move |node| node.kind() == NodeKind::Attribute && self.tree.visit(1))
    }

    fn namespaces(self) -> impl Iterator<Item = Self> + 't {
        let named = std::iter::once(self).chain(self.attributes());
        named.filter(|node| node.entry().prefix.is_some()).map(|node| Self { is_declaration: true, ..node })
    }

    fn expanded_name(self) -> Option<ExpandedName> {
        let Name { namespace, local, prefix } = self.name();
        match self.kind() {
            NodeKind::Element | NodeKind::Attribute => {
                Some(ExpandedName { namespace_uri: namespace, local_name: local })
            }
            NodeKind::Namespace => Some(ExpandedName { namespace_uri: None, local_name: prefix? }),
            _ => None,
        }
    }

    fn has_expanded_name(self, namespace: Option<&str>, local: &str) -> bool {
        let entry = self.entry();
        let inherited =
            namespace.is_none() && entry.kind == NodeKind::Element && entry.namespace == Some(WORKFLOW_NAMESPACE);
        entry.local == local && (entry.namespace == namespace || inherited)
    }

    fn string_value(self) -> String {
        let subtree = &self.tree.entries[self.index..self.entry().end];
        match subtree {
            _ if self.is_declaration => self.entry().namespace.unwrap_or("").into(),
            _ if !self.tree.visit(subtree.len()) => String::new(),
            [leaf] => leaf.text.into(),
            _ => subtree.iter().filter(|entry| entry.kind == NodeKind::Text).map(|entry| entry.text).collect(),
        }
    }

    fn document_order(self, other: Self) -> Ordering {
        self.index.cmp(&other.index)
    }
}

pub fn parse_number(text: &str) -> Option<f64> {
    Some(xpath_eval::Value::<Cursor>::String(text.into()).to_number()).filter(|number| !number.is_nan())
}

/// As XPath writes it.
pub fn spell_number(number: f64) -> String {
    xpath_eval::Value::<Cursor>::Number(number).to_xpath_string()
}

impl Value {
    /// The number that XPath reads in this value, if it reads one.
    pub fn as_number(&self) -> Option<f64> {
        match self {
            Self::Text(text) => parse_number(text),
            _ => None,
        }
    }
}
