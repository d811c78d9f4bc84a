//! Parses XML within the stated limits, and gives its nodes positions.

use std::sync::Arc;

use hashbrown::HashMap;
use roxmltree::{Attribute, Document, Node, ParsingOptions};

use crate::diagnostic::{Diagnostic, Fallible};
use crate::source::{Source, Span};

pub const SCHEMA_INSTANCE: &str = "http://www.w3.org/2001/XMLSchema-instance";

const LARGEST_EXPANSION: u64 = 16 << 20;
const DEEPEST: usize = 256;

pub fn parse(source: &Arc<Source>) -> Fallible<Document<'_>> {
    parse_as(source, &source.text)
}

/// Parses a stand-in for the source's text, in which everything has the same position.
pub fn parse_as<'t>(source: &Arc<Source>, text: &'t str) -> Fallible<Document<'t>> {
    limit_entities(source)?;
    limit_recursion(source)?;
    let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
    let document = Document::parse_with_options(text, options).map_err(|error| {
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
            return too_deep(&tag(source, element));
        }
    }
    Ok(document)
}

fn too_deep<T>(span: &Span) -> Fallible<T> {
    Diagnostic::error("input-limit", format!("elements nest more than {DEEPEST} deep")).at(span).fail()
}

/// The parser recurses for each level, so a text with enough tags to fill the stack is measured first.
fn limit_recursion(source: &Arc<Source>) -> Fallible<()> {
    const HARMLESS_TAGS: usize = 5000;
    let (text, mut at, mut depth) = (&source.text, 0, 0usize);
    if text.bytes().filter(|&byte| byte == b'<').count() <= HARMLESS_TAGS {
        return Ok(());
    }
    while let Some(offset) = text[at..].find('<') {
        let (start, rest) = (at + offset, &text[at + offset..]);
        let length = match rest.as_bytes() {
            [_, b'!', b'-', b'-', ..] => rest.find("-->"),
            [_, b'!', b'[', ..] => rest.find("]]>"),
            [_, b'?', ..] => rest.find("?>"),
            [_, b'!', ..] => Some(0),
            [_, b'/', ..] => {
                depth = depth.saturating_sub(1);
                Some(0)
            }
            _ => find_unquoted(rest, &['>']).inspect(|&end| depth += usize::from(!rest[..end].ends_with('/'))),
        };
        let Some(length) = length else { break };
        at = start + length + 1;
        if depth > DEEPEST {
            return too_deep(&source.span(start..at));
        }
    }
    Ok(())
}

/// The parser limits how entities nest, but not how often a long one is used.
fn limit_entities(source: &Arc<Source>) -> Fallible<()> {
    const MAX_ENTITIES: usize = 1000;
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
    if source.text.matches("<!ENTITY").count() > MAX_ENTITIES {
        return refuse(format!("the file declares more than {MAX_ENTITIES} entities"));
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

/// Where the `>` of the root's start tag is, in text that need not be well-formed after it.
pub fn root_tag_end(text: &str) -> Option<usize> {
    let mut rest = text;
    loop {
        // `]>` ends the declarations of a DOCTYPE.
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || "\u{feff}]>".contains(c));
        if let Some(comment) = rest.strip_prefix("<!--") {
            rest = comment.split_once("-->")?.1;
        } else if let Some(instruction) = rest.strip_prefix("<?") {
            rest = instruction.split_once("?>")?.1;
        } else if rest.starts_with("<!") {
            rest = &rest[find_unquoted(rest, &['>', '['])? + 1..];
        } else {
            return Some(text.len() - rest.len() + find_unquoted(rest, &['>'])?);
        }
    }
}

fn find_unquoted(text: &str, wanted: &[char]) -> Option<usize> {
    let mut quote = None;
    for (at, character) in text.char_indices() {
        match quote {
            Some(open) if character == open => quote = None,
            None if character == '"' || character == '\'' => quote = Some(character),
            None if wanted.contains(&character) => return Some(at),
            _ => {}
        }
    }
    None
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

/// Whether a node is text other than white space.
pub fn is_written_text(node: Node) -> bool {
    node.is_text() && node.text().is_some_and(|text| !text.trim().is_empty())
}

/// A text node without its padding.
pub fn stray_span(source: &Arc<Source>, text: Node) -> Span {
    let written = source.text.get(text.range()).unwrap_or("");
    let start = text.range().start + written.len() - written.trim_start().len();
    source.span(start..start + written.trim().len())
}

/// The first attribute without a namespace that is not allowed. The others belong to other tools.
pub fn unknown_attribute<'a, 'i>(element: Node<'a, 'i>, allowed: &[&str]) -> Option<Attribute<'a, 'i>> {
    element.attributes().find(|attribute| attribute.namespace().is_none() && !allowed.contains(&attribute.name()))
}

/// Without its namespace.
pub fn name<'a>(element: Node<'a, '_>) -> &'a str {
    element.tag_name().name()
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
        match misspelt {
            Some(given) => error.help(format!("did you mean `{name}` for `{given}`?")).into(),
            None => error.into(),
        }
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
