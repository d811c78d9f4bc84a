//! The many ways in which tools annotate PNML nodes and arcs.

use std::sync::Arc;

use hashbrown::HashMap;
use roxmltree::Node;

use super::xml;
use crate::diagnostic::{Diagnostic, Fallible};
use crate::source::Source;

pub enum ArcType {
    Normal,
    BothWays,
    Read,
    Inhibitor,
    Reset,
}

/// The standard puts a label's text in `text`, PIPE in `value`, and some tools in the label itself.
pub fn text(label: Node) -> Option<String> {
    let holder = xml::child(label, "text").or_else(|| xml::child(label, "value")).unwrap_or(label);
    let text = label.attribute("value").map_or_else(|| xml::text(holder), String::from);
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

fn label(node: Node, name: &str) -> Option<String> {
    xml::child(node, name).and_then(text).or_else(|| node.attribute(name).map(|value| value.trim().into()))
}

pub fn name(node: Node) -> Option<String> {
    label(node, "name")
        .map(|name| name.split_whitespace().collect::<Vec<_>>().join(" "))
        .filter(|name| !name.is_empty())
}

/// A label is only of use in a report if it tells its node from all others.
pub fn drop_ambiguous<'a>(nodes: impl Iterator<Item = (&'a str, &'a mut Option<String>)>) {
    let nodes: Vec<_> = nodes.collect();
    let mut uses = HashMap::<&str, usize>::new();
    for name in nodes.iter().flat_map(|(id, label)| std::iter::once(*id).chain(label.as_deref())) {
        *uses.entry(name).or_default() += 1;
    }
    let is_unique: Vec<bool> =
        nodes.iter().map(|(_, label)| label.as_deref().is_some_and(|label| uses[label] == 1)).collect();
    drop(uses);
    nodes.into_iter().zip(is_unique).filter(|(_, is_unique)| !is_unique).for_each(|((_, label), _)| *label = None);
}

pub fn count(source: &Arc<Source>, node: Node, name: &str, what: &str) -> Fallible<Option<u64>> {
    let Some(text) = label(node, name) else { return Ok(None) };
    let span = || xml::tag(source, xml::child(node, name).unwrap_or(node));
    // PIPE names the colour of its plain tokens.
    let number = text.strip_prefix("Default,").unwrap_or(&text);
    if number.split(',').next().is_some_and(|colour| colour != number && number.contains(char::is_alphabetic)) {
        return coloured("its tokens have several colours").at(&span()).fail();
    }
    xml::count(number, what, span).map(Some)
}

pub fn weight(source: &Arc<Source>, arc: Node) -> Fallible<u64> {
    // In TAPAAL's own files the `inscription` attribute is a time interval.
    let name = if xml::child(arc, "inscription").is_none() && (arc.has_attribute("weight") || is_interval(arc)) {
        "weight"
    } else {
        "inscription"
    };
    Ok(count(source, arc, name, "a weight")?.unwrap_or(1))
}

fn is_interval(arc: Node) -> bool {
    arc.attribute("inscription").is_some_and(|text| text.starts_with(['[', '(']))
}

pub fn arc_type(source: &Arc<Source>, arc: Node) -> Fallible<ArcType> {
    let by_element = || arc.tag_name().name().strip_suffix("Arc").map(String::from);
    let name = label(arc, "type").or_else(|| label(arc, "arctype")).or_else(by_element).unwrap_or_default();
    match name.to_lowercase().as_str() {
        "" | "normal" | "regular" | "timed" | "input" | "output" => Ok(ArcType::Normal),
        "biflow" => Ok(ArcType::BothWays),
        "read" | "test" => Ok(ArcType::Read),
        "inhibitor" | "tapninhibitor" => Ok(ArcType::Inhibitor),
        "reset" => Ok(ArcType::Reset),
        _ => Diagnostic::error("unsupported", format!("arcs of type `{name}` are not supported"))
            .at(&xml::tag(source, arc))
            .fail(),
    }
}

/// Yasper's XOR transitions fire by another rule.
pub fn refuse_special_transition(source: &Arc<Source>, transition: Node) -> Fallible<()> {
    if label(transition, "type").is_some_and(|name| name.eq_ignore_ascii_case("xor")) {
        let error =
            Diagnostic::error("unsupported", "XOR transitions are not supported").at(&xml::tag(source, transition));
        return error.help("model the choice as a place with one transition for each branch").fail();
    }
    Ok(())
}

fn coloured(reason: &str) -> Diagnostic {
    Diagnostic::error(
        "coloured-net",
        format!("this is a coloured net ({reason}), and only place/transition nets are read"),
    )
    .help("unfold it to a place/transition net first")
}

pub fn refuse_colours<'a, 'i: 'a>(
    source: &Arc<Source>,
    net: Node,
    elements: impl Iterator<Item = Node<'a, 'i>>,
) -> Fallible<()> {
    let net_type = net.attribute("type").unwrap_or("").rsplit('/').next().unwrap_or("");
    if ["symmetricnet", "highlevelnet", "hlpng"].iter().any(|name| net_type.to_lowercase().contains(name)) {
        return coloured(&format!("its type is `{net_type}`")).at(&xml::tag(source, net)).fail();
    }
    let is_high_level = |label: &Node| ["hlinitialMarking", "hlinscription"].contains(&label.tag_name().name());
    match elements.flat_map(xml::elements).find(is_high_level) {
        Some(label) => coloured(&format!("it uses `{}`", label.tag_name().name())).at(&xml::tag(source, label)).fail(),
        None => Ok(()),
    }
}

/// One warning for each kind of annotation that would change the behaviour in its own tool.
pub fn ignored_extensions<'a, 'i: 'a>(
    source: &Arc<Source>,
    elements: impl Iterator<Item = Node<'a, 'i>>,
) -> Vec<Diagnostic> {
    let mut first = [("times", None), ("priorities", None), ("data guards", None)];
    let mut priority = None;
    for element in elements {
        let mut note = |kind: usize| _ = first[kind].1.get_or_insert(element);
        if is_interval(element) && element.attribute("inscription") != Some("[0,inf)") {
            note(0);
        }
        if element.attribute("guard").is_some_and(|guard| !["", "true"].contains(&guard.trim())) {
            note(2);
        }
        for part in element.descendants().filter(|part| part.is_element() && element.tag_name().name() == "transition")
        {
            let name = part.attribute("key").unwrap_or(part.tag_name().name());
            let value = || text(part).unwrap_or_default();
            match name {
                "delay" | "processingTime" => note(0),
                "timed" if value() == "true" => note(0),
                "time" if value() != "0" => note(0),
                "distributionType" if value() != "IMMEDIATE" => note(0),
                "priority" if *priority.get_or_insert_with(value) != value() => note(1),
                "guard" | "condition" => note(2),
                _ => {}
            }
        }
    }
    let warn = |(what, element): (&str, Option<Node>)| {
        let warning = Diagnostic::warning("ignored-extension", format!("this net has {what}, which are ignored"));
        Some(
            warning
                .at(&xml::tag(source, element?))
                .help("the verdicts are about the net without them, where any enabled transition may fire"),
        )
    };
    first.into_iter().filter_map(warn).collect()
}
