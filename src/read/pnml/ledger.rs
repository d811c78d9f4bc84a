//! Records what has been read of a file, so that nothing else is dropped in silence.

use std::sync::Arc;

use hashbrown::HashSet;
use roxmltree::{Attribute, Node, NodeId};

use super::dialects::{self, Extension, Meaning, Part};
use super::{other_colours, unsupported};
use crate::diagnostic::{Diagnostic, Fallible};
use crate::read::xml;
use crate::source::{Source, Span};
use crate::words::brief;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    Unread,
    /// The element is known, but its attributes and content have marks of their own.
    Open(Part),
    Closed,
}

pub struct Ledger<'a> {
    pub source: &'a Arc<Source>,
    namespace: Option<&'a str>,
    /// By node.
    marks: Vec<Mark>,
    /// Each with its position in its element.
    attributes: HashSet<(NodeId, usize)>,
    /// The extensions that were met while reading, since the last audit.
    ignored: Vec<(Extension, Node<'a, 'a>)>,
}

impl<'a> Ledger<'a> {
    pub fn new(source: &'a Arc<Source>, root: Node<'a, 'a>) -> Self {
        let marks = vec![Mark::Unread; root.document().descendants().len()];
        let namespace = root.tag_name().namespace();
        let mut ledger = Self { source, namespace, marks, attributes: HashSet::new(), ignored: Vec::new() };
        ledger.open(root, Part::File);
        ledger
    }

    pub fn tag(&self, element: Node) -> Span {
        xml::tag(self.source, element)
    }

    /// The name of an element, unless it belongs to another vocabulary than PNML.
    pub fn name(&self, element: Node<'a, 'a>) -> Option<&'a str> {
        let name = element.tag_name();
        let is_ours = |uri: &str| Some(uri) == self.namespace || uri.is_empty() || dialects::is_pnml_namespace(uri);
        name.namespace().is_none_or(is_ours).then_some(name.name())
    }

    pub fn open(&mut self, element: Node, part: Part) {
        self.marks[element.id().get_usize()] = Mark::Open(part);
    }

    /// Accounts for a node with all that is in it.
    pub fn close(&mut self, node: Node) {
        self.marks[node.id().get_usize()] = Mark::Closed;
    }

    pub fn children(&mut self, parent: Node<'a, 'a>, name: &str, part: Part) -> Vec<Node<'a, 'a>> {
        let children: Vec<_> = xml::elements(parent).filter(|&child| self.name(child) == Some(name)).collect();
        for &child in &children {
            self.open(child, part);
        }
        children
    }

    /// A child that may be there only once.
    pub fn label(&mut self, parent: Node<'a, 'a>, name: &str) -> Fallible<Option<Node<'a, 'a>>> {
        match self.children(parent, name, Part::Label)[..] {
            [] => Ok(None),
            [label] => Ok(Some(label)),
            [_, second, ..] => unsupported(format!("`{}` has a second `{name}`", parent.tag_name().name()))
                .at(&self.tag(second))
                .help("keep only one")
                .fail(),
        }
    }

    /// Without its padding.
    pub fn attribute(&mut self, element: Node<'a, 'a>, name: &str) -> Option<&'a str> {
        let is_wanted = |attribute: &Attribute| attribute.name() == name && attribute.namespace().is_none();
        let (index, attribute) = element.attributes().enumerate().find(|(_, attribute)| is_wanted(attribute))?;
        self.attributes.insert((element.id(), index));
        Some(attribute.value().trim())
    }

    pub fn required(&mut self, element: Node<'a, 'a>, name: &str) -> Fallible<&'a str> {
        match self.attribute(element, name) {
            Some(value) if !value.is_empty() => Ok(value),
            _ => xml::required(self.source, element, name),
        }
    }

    /// The text directly inside an element, without its padding.
    pub fn text(&mut self, element: Node) -> String {
        for text in element.children().filter(Node::is_text) {
            self.close(text);
        }
        xml::text(element).trim().into()
    }

    /// Has the next audit warn of something that was read but is not used.
    pub fn ignore(&mut self, extension: Extension, element: Node<'a, 'a>) {
        self.ignored.push((extension, element));
    }

    /// Judges all that is unread in these elements, which have so many transitions. Gives the warnings.
    pub fn audit(&mut self, elements: &[Node<'a, 'a>], transitions: usize) -> Fallible<Vec<Diagnostic>> {
        let ignored = std::mem::take(&mut self.ignored);
        let mut audit = Audit { ledger: self, ignored: Vec::new(), priorities: Vec::new() };
        for (extension, node) in ignored {
            audit.ignore(extension, Item { node, attribute: None });
        }
        for &element in elements {
            audit.visit(element)?;
        }
        let warnings = audit.warnings(transitions);
        for &element in elements {
            self.close(element);
        }
        Ok(warnings)
    }
}

/// An element or text, or an attribute of an element.
#[derive(Clone, Copy)]
struct Item<'a> {
    node: Node<'a, 'a>,
    attribute: Option<Attribute<'a, 'a>>,
}

impl Item<'_> {
    fn span(self, source: &Arc<Source>) -> Span {
        match self.attribute {
            Some(attribute) => source.span(attribute.range()),
            None if self.node.is_text() => xml::stray_span(source, self.node),
            None => xml::tag(source, self.node),
        }
    }

    fn description(self) -> String {
        let within = |node: Node| brief(node.tag_name().name());
        let parent = self.node.parent().unwrap_or(self.node);
        let named = |name: &str, namespace: Option<&str>| match namespace {
            Some(uri) if Some(uri) != parent.tag_name().namespace() => format!("`{}` of {}", brief(name), brief(uri)),
            _ => format!("`{}`", brief(name)),
        };
        if let Some(attribute) = self.attribute {
            format!("the attribute {} on `{}`", named(attribute.name(), attribute.namespace()), within(self.node))
        } else if self.node.is_text() {
            format!("the text `{}` in `{}`", brief(self.node.text().unwrap_or("").trim()), within(parent))
        } else {
            let name = self.node.tag_name();
            format!("the element {} in `{}`", named(name.name(), name.namespace()), within(parent))
        }
    }
}

struct Audit<'l, 'a> {
    ledger: &'l Ledger<'a>,
    /// The first of each kind.
    ignored: Vec<(Extension, Item<'a>)>,
    priorities: Vec<(String, Item<'a>)>,
}

impl<'a> Audit<'_, 'a> {
    fn visit(&mut self, node: Node<'a, 'a>) -> Fallible<()> {
        match self.ledger.marks[node.id().get_usize()] {
            Mark::Open(part) => self.content(node, part),
            _ => Ok(()),
        }
    }

    fn content(&mut self, element: Node<'a, 'a>, part: Part) -> Fallible<()> {
        for (index, attribute) in element.attributes().enumerate() {
            if !self.ledger.attributes.contains(&(element.id(), index)) {
                let item = Item { node: element, attribute: Some(attribute) };
                self.judge(item, part, dialects::attribute(part, element, attribute))?;
            }
        }
        for node in element.children() {
            let item = Item { node, attribute: None };
            if self.ledger.marks[node.id().get_usize()] != Mark::Unread {
                self.visit(node)?;
            } else if node.is_element() {
                self.judge(item, part, dialects::element(part, self.ledger.name(node), node))?;
            } else if xml::is_written_text(node) {
                self.judge(item, part, Meaning::Unknown)?;
            }
        }
        Ok(())
    }

    fn judge(&mut self, item: Item<'a>, part: Part, meaning: Meaning) -> Fallible<()> {
        let source = self.ledger.source;
        match meaning {
            Meaning::Harmless => {}
            Meaning::Holds(inner) => self.content(item.node, inner)?,
            Meaning::Ignored(extension) => self.ignore(extension, item),
            Meaning::Priority(value) => self.priorities.push((value, item)),
            Meaning::Colours => {
                return other_colours(&format!("it has {}", item.description())).at(&item.span(source)).fail();
            }
            // The standard lets a reader pass over another tool's data.
            Meaning::Unknown if part == Part::ToolData && !dialects::changes_firing(item.node, item.attribute) => {
                self.ignore(Extension::ToolData, item)
            }
            Meaning::Unknown => {
                return unsupported(format!("{} is not understood, and could change the net", item.description()))
                    .at(&item.span(source))
                    .help("remove it if it does not, or else say the same with plain places, transitions and arcs")
                    .fail();
            }
        }
        Ok(())
    }

    fn ignore(&mut self, extension: Extension, item: Item<'a>) {
        if self.ignored.iter().all(|(known, _)| *known != extension) {
            self.ignored.push((extension, item));
        }
    }

    fn warnings(mut self, transitions: usize) -> Vec<Diagnostic> {
        // Priorities that are all the same change nothing. A transition without one has the lowest.
        let usual = match self.priorities.first() {
            Some((first, _)) if self.priorities.len() >= transitions => first.as_str(),
            _ => "0",
        };
        if let Some(&(_, item)) = self.priorities.iter().find(|(value, _)| value != usual) {
            self.ignore(Extension::Priorities, item);
        }
        let warning = |(extension, item): &(Extension, Item)| {
            extension.warning(&item.description()).at(&item.span(self.ledger.source))
        };
        self.ignored.iter().map(warning).collect()
    }
}
