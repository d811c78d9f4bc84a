//! The many ways in which tools write the labels of nodes and arcs.

use hashbrown::HashMap;
use roxmltree::Node;

use super::dialects::Part;
use super::ledger::Ledger;
use super::{other_colours, unsupported};
use crate::diagnostic::Fallible;
use crate::model::{Place, Tokens};
use crate::read::xml;
use crate::words::brief;

/// TAPAAL's names for numbers.
pub type Constants<'a> = HashMap<&'a str, &'a str>;

/// What a label says, and the element that says it.
pub struct Statement<'a> {
    pub text: String,
    pub element: Node<'a, 'a>,
}

/// Every value in a label. The standard puts it in `text`, PIPE in `value`, and others in the label or an attribute.
pub fn content<'a>(ledger: &mut Ledger<'a>, label: Node<'a, 'a>) -> Fallible<Vec<Statement<'a>>> {
    let mut texts = vec![ledger.text(label)];
    for name in ["value", "tokens"] {
        texts.extend(ledger.attribute(label, name).map(String::from));
    }
    for name in ["text", "value"] {
        texts.extend(ledger.label(label, name)?.map(|holder| ledger.text(holder)));
    }
    // A `token` with no value is left unread, and so refused.
    let has_count = |token: Node| xml::child(token, "value").is_some_and(|value| !xml::text(value).trim().is_empty());
    if xml::child(label, "token").is_some_and(has_count)
        && let Some(token) = ledger.label(label, "token")?
    {
        texts.extend(ledger.label(token, "value")?.map(|holder| ledger.text(holder)));
    }
    Ok(texts.into_iter().filter(|text| !text.is_empty()).map(|text| Statement { text, element: label }).collect())
}

/// Every value that a node gives under this name, as a child or as an attribute.
pub fn statements<'a>(ledger: &mut Ledger<'a>, node: Node<'a, 'a>, name: &str) -> Fallible<Vec<Statement<'a>>> {
    let mut statements = match ledger.label(node, name)? {
        Some(label) => content(ledger, label)?,
        None => Vec::new(),
    };
    if let Some(text) = ledger.attribute(node, name).filter(|text| !text.is_empty()) {
        statements.push(Statement { text: text.into(), element: node });
    }
    Ok(statements)
}

/// The meaning that all statements have, if there are any.
pub fn agreed<T: PartialEq>(
    ledger: &Ledger,
    statements: &[Statement],
    what: &str,
    meaning: impl Fn(&Statement) -> Fallible<T>,
) -> Fallible<Option<T>> {
    let Some((first, others)) = statements.split_first() else { return Ok(None) };
    let agreed = meaning(first)?;
    for other in others {
        if meaning(other)? != agreed {
            let message = format!("{what} is given as both `{}` and `{}`", brief(&first.text), brief(&other.text));
            return unsupported(message).at(&ledger.tag(other.element)).help("keep only one").fail();
        }
    }
    Ok(Some(agreed))
}

/// The number of tokens that the statements give.
pub fn count(ledger: &Ledger, constants: &Constants, statements: &[Statement], what: &str) -> Fallible<Option<u64>> {
    agreed(ledger, statements, what, |Statement { text, element }| {
        // Renew lists its plain tokens.
        if text.split(';').all(|token| token.trim() == "[]") {
            return Ok(text.split(';').count() as u64);
        }
        // PIPE names the colour of its plain tokens.
        let number = text.strip_prefix("Default,").unwrap_or(text);
        if number.contains(',') && number.contains(char::is_alphabetic) {
            return other_colours("its tokens have several colours").at(&ledger.tag(*element)).fail();
        }
        let is_name = number.starts_with(|first: char| !first.is_ascii_digit());
        let number = constants.get(number).copied().filter(|_| is_name).unwrap_or(number);
        xml::count(number, what, || ledger.tag(*element))
    })
}

pub fn count_in<'a>(
    ledger: &mut Ledger<'a>,
    constants: &Constants,
    node: Node<'a, 'a>,
    name: &str,
    what: &str,
) -> Fallible<Option<u64>> {
    let statements = statements(ledger, node, name)?;
    count(ledger, constants, &statements, what)
}

pub fn place<'a>(ledger: &mut Ledger<'a>, constants: &Constants, id: &str, element: Node<'a, 'a>) -> Fallible<Place> {
    let mut place = Place::new(id, ledger.tag(element));
    place.label = name(element);
    place.tokens = Tokens::plain(count_in(ledger, constants, element, "initialMarking", "a marking")?.unwrap_or(0));
    // PIPE writes 0 for no limit.
    place.capacity = count_in(ledger, constants, element, "capacity", "a capacity")?.filter(|&capacity| capacity > 0);
    Ok(place)
}

/// Yasper's XOR transitions, among others, fire by another rule.
pub fn refuse_special_transition<'a>(ledger: &mut Ledger<'a>, transition: Node<'a, 'a>) -> Fallible<()> {
    for Statement { text, .. } in statements(ledger, transition, "type")? {
        let error = match text.to_lowercase().as_str() {
            "and" | "normal" | "ordinary" | "regular" => continue,
            "xor" => unsupported("XOR transitions are not supported")
                .help("model the choice as a place with one transition for each branch"),
            _ => unsupported(format!("transitions of type `{}` are not supported", brief(&text))),
        };
        return error.at(&ledger.tag(transition)).fail();
    }
    Ok(())
}

/// The text in a label that needs no accounting.
pub fn text(label: Node) -> String {
    let holder = xml::child(label, "text").or_else(|| xml::child(label, "value")).unwrap_or(label);
    label.attribute("value").map_or_else(|| xml::text(holder), String::from)
}

/// A name cannot change the net, so it needs no accounting.
pub fn name(node: Node) -> Option<String> {
    let in_label = xml::child(node, "name").map(text);
    let name = in_label.as_deref().filter(|name| !name.trim().is_empty()).or(node.attribute("name"))?;
    Some(name.split_whitespace().collect::<Vec<_>>().join(" ")).filter(|name| !name.is_empty())
}

/// A label must tell its node from all others. One that does not is replaced by what `otherwise` makes of it and the ID.
pub fn disambiguate<'a>(
    nodes: impl Iterator<Item = (&'a str, &'a mut Option<String>)>,
    otherwise: impl Fn(&str, &str) -> Option<String>,
) {
    let nodes: Vec<_> = nodes.collect();
    let mut uses = HashMap::<&str, usize>::new();
    for name in nodes.iter().flat_map(|(id, label)| std::iter::once(*id).chain(label.as_deref())) {
        *uses.entry(name).or_default() += 1;
    }
    let is_unique: Vec<bool> =
        nodes.iter().map(|(_, label)| label.as_deref().is_some_and(|label| uses[label] == 1)).collect();
    drop(uses);
    for ((id, label), is_unique) in nodes.into_iter().zip(is_unique) {
        if !is_unique {
            *label = label.as_deref().filter(|&label| label != id).and_then(|label| otherwise(label, id));
        }
    }
}

pub fn final_markings<'a>(ledger: &mut Ledger<'a>, container: Node<'a, 'a>) -> Vec<Node<'a, 'a>> {
    let mut lists = ledger.children(container, "finalmarkings", Part::Label);
    lists.extend(ledger.children(container, "finalMarkings", Part::Label));
    lists
}
