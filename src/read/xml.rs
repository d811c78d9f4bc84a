//! Parses XML within the stated limits, and gives its nodes positions.

use std::sync::Arc;

use hashbrown::HashMap;
use roxmltree::{Document, Node, ParsingOptions};

use crate::diagnostic::{Diagnostic, Fallible};
use crate::source::{Source, Span};

const LARGEST_EXPANSION: u64 = 16 << 20;
const DEEPEST: usize = 256;

pub fn parse(source: &Arc<Source>) -> Fallible<Document<'_>> {
    limit_entities(source)?;
    let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
    let document = Document::parse_with_options(&source.text, options).map_err(|error| {
        let position = error.pos();
        let span = match error {
            roxmltree::Error::UnclosedRootNode | roxmltree::Error::UnexpectedEndOfStream => {
                source.span(source.text.trim_end().len()..source.text.trim_end().len())
            }
            _ => source.point(position.row as usize, position.col as usize),
        };
        let cause = error.to_string().replace(&format!(" at {position}"), "");
        let error = Diagnostic::error("bad-xml", format!("this is not well-formed XML: {cause}")).at(&span);
        let [before, ..] = span.locate().excerpt;
        match source.text.trim_start().chars().next() {
            _ if before.trim_end().ends_with(['<', '&']) => {
                error.help("in text, write `&lt;` for `<` and `&amp;` for `&`")
            }
            Some('<') | None => error,
            Some(_) => error
                .help("XML begins with `<`; if this file does, the encoding that it declares is not the one it has"),
        }
    })?;
    let mut open = Vec::new();
    for element in document.descendants().filter(Node::is_element) {
        let parent = element.parent_element().map(|parent| parent.id());
        while open.last().copied() != parent {
            open.pop();
        }
        open.push(element.id());
        if open.len() > DEEPEST {
            let message = format!("elements nest more than {DEEPEST} deep");
            return Diagnostic::error("input-limit", message).at(&tag(source, element)).fail();
        }
    }
    Ok(document)
}

/// The parser limits how entities nest, but not how often a long one is used.
fn limit_entities(source: &Arc<Source>) -> Fallible<()> {
    const MOST_ENTITIES: usize = 1000;
    const NESTING: usize = 10;
    fn expansion(text: &str, sizes: &HashMap<&str, u64>) -> u64 {
        let names = text.split('&').skip(1).filter_map(|rest| Some(rest.split_once(';')?.0));
        names.filter_map(|name| sizes.get(name).copied()).fold(0, u64::saturating_add)
    }
    let Some(first) = source.text.find("<!ENTITY") else { return Ok(()) };
    let refuse = |message: String| Diagnostic::error("input-limit", message).at(&source.span(first..first + 8)).fail();
    let declarations = source.text.match_indices("<!ENTITY").filter_map(|(at, keyword)| {
        let rest = source.text[at + keyword.len()..].trim_start().trim_start_matches('%').trim_start();
        let (name, rest) = rest.split_once(char::is_whitespace)?;
        let rest = rest.trim_start();
        let quote = rest.chars().next().filter(|quote| ['"', '\''].contains(quote))?;
        Some((name, rest[1..].split(quote).next()?))
    });
    if source.text.matches("<!ENTITY").count() > MOST_ENTITIES {
        return refuse(format!("the file declares more than {MOST_ENTITIES} entities"));
    }
    let declarations: Vec<_> = declarations.collect();
    let mut largest = declarations.iter().map(|(_, value)| value.len() as u64).sum::<u64>();
    let mut sizes = HashMap::new();
    for _ in 0..NESTING {
        for &(name, value) in declarations.iter().filter(|_| largest <= LARGEST_EXPANSION) {
            let size = expansion(value, &sizes).saturating_add(value.len() as u64);
            sizes.entry(name).and_modify(|known| *known = size.max(*known)).or_insert(size);
        }
    }
    largest = largest.max(expansion(&source.text, &sizes));
    if largest > LARGEST_EXPANSION {
        return refuse(format!("entities expand to more than {} MiB", LARGEST_EXPANSION >> 20));
    }
    Ok(())
}

/// The start tag of an element.
pub fn tag(source: &Arc<Source>, element: Node) -> Span {
    let range = element.range();
    let after_attributes = element.attributes().map(|attribute| attribute.range().end).max().unwrap_or(range.start);
    let end = source.text.get(after_attributes..range.end).and_then(|rest| rest.find('>'));
    source.span(range.start..end.map_or(range.end, |end| after_attributes + end + 1))
}

/// The value of an attribute, or else the start tag.
pub fn attribute_span(source: &Arc<Source>, element: Node, name: &str) -> Span {
    element.attribute_node(name).map_or_else(|| tag(source, element), |attribute| source.span(attribute.range_value()))
}

/// The text inside an element without its padding, or else the start tag.
pub fn text_span(source: &Arc<Source>, element: Node) -> Span {
    let inside = element.first_child().map(|first| first.range().start..element.range().end);
    let text = inside.clone().and_then(|inside| Some(source.text.get(inside)?.rsplit_once("</")?.0));
    match inside.zip(text).filter(|(_, text)| !text.trim().is_empty()) {
        Some((inside, text)) => {
            let start = inside.start + text.len() - text.trim_start().len();
            source.span(start..start + text.trim().len())
        }
        None => tag(source, element),
    }
}

/// All text directly inside an element, even where comments split it.
pub fn text(element: Node) -> String {
    element.children().filter(Node::is_text).filter_map(|node| node.text()).collect()
}

pub fn elements<'a, 'i>(parent: Node<'a, 'i>) -> impl Iterator<Item = Node<'a, 'i>> {
    parent.children().filter(Node::is_element)
}

/// The first child with this local name, in any namespace.
pub fn child<'a, 'i>(parent: Node<'a, 'i>, name: &str) -> Option<Node<'a, 'i>> {
    elements(parent).find(|element| element.tag_name().name() == name)
}

pub fn required<'a>(source: &Arc<Source>, element: Node<'a, '_>, name: &str) -> Fallible<&'a str> {
    element.attribute(name).map(str::trim).filter(|value| !value.is_empty()).ok_or_else(|| {
        let message = format!("`{}` needs the attribute `{name}`", element.tag_name().name());
        let error = Diagnostic::error("missing-attribute", message).at(&tag(source, element));
        let misspelt = crate::diagnostic::closest(name, element.attributes().map(|attribute| attribute.name()));
        misspelt
            .into_iter()
            .fold(error, |error, given| error.help(format!("did you mean `{name}` for `{given}`?")))
            .into()
    })
}

/// A count of tokens, such as a capacity or a weight.
pub fn count(text: &str, what: &str, span: impl FnOnce() -> Span) -> Fallible<u64> {
    let text = text.trim();
    text.parse::<i64>().ok().and_then(|number| u64::try_from(number).ok()).ok_or_else(|| {
        let message = format!("{what} must be a whole number from 0 to 2^63 - 1, not `{}`", crate::words::brief(text));
        Diagnostic::error("bad-number", message).at(&span()).into()
    })
}

/// The children in a format's own namespace, which must all be allowed. The others belong to other tools.
pub fn children<'a, 'i>(
    source: &Arc<Source>,
    parent: Node<'a, 'i>,
    allowed: &[&str],
    is_ours: fn(Node) -> bool,
) -> Fallible<Vec<Node<'a, 'i>>> {
    let children: Vec<_> = elements(parent).filter(|&element| is_ours(element)).collect();
    let Some(&stranger) = children.iter().find(|element| !allowed.contains(&element.tag_name().name())) else {
        return Ok(children);
    };
    let name = stranger.tag_name().name();
    let message = format!("`{}` cannot contain an element `{name}`", parent.tag_name().name());
    Diagnostic::error("unknown-element", message)
        .at(&tag(source, stranger))
        .suggest(name, allowed.iter().copied())
        .fail()
}

pub fn named<'a, 'i>(elements: &[Node<'a, 'i>], name: &'static str) -> impl Iterator<Item = Node<'a, 'i>> {
    elements.iter().copied().filter(move |element| element.tag_name().name() == name)
}
