//! Writes GWorkflowDL.

use std::fmt::Write;

use super::inexpressible;
use crate::diagnostic::Fallible;
use crate::model::{Goal, GoalKind, Language, Model, PlaceId, Transition};
use crate::report::xml_text;
use crate::xpath::WORKFLOW_NAMESPACE;

const TARGET: &str = "GWorkflowDL";
const DECLARATION: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>";
/// Each token, and each unit of an arc's weight, is an element.
const MAX_REPEATS: u64 = 100_000;

/// A document in the making. Parts are given as XML, apart from IDs.
pub struct Workflow {
    properties: String,
    places: String,
    transitions: String,
}

pub fn arc(kind: &str, place: &str) -> String {
    format!("<{kind}Place placeID=\"{}\"/>", xml_text(place))
}

pub fn property(name: &str, value: &str) -> String {
    format!("<property name=\"{name}\">{}</property>", xml_text(value))
}

impl Workflow {
    pub fn new(properties: &[String]) -> Self {
        Self {
            properties: properties.iter().map(|property| format!("  {property}\n")).collect(),
            places: String::new(),
            transitions: String::new(),
        }
    }

    pub fn place(&mut self, id: &str, tokens: usize, capacity: Option<u64>) {
        let capacity = capacity.map_or(String::new(), |capacity| format!(" capacity=\"{capacity}\""));
        let content = if tokens == 0 {
            "/>".into()
        } else {
            format!(">{}</place>", "<token><control>true</control></token>".repeat(tokens))
        };
        let _ = writeln!(self.places, "  <place ID=\"{}\"{capacity}{content}", xml_text(id));
    }

    pub fn transition(&mut self, id: &str, parts: impl IntoIterator<Item = String>) {
        let parts: String = parts.into_iter().map(|part| format!("    {part}\n")).collect();
        let _ = writeln!(self.transitions, "  <transition ID=\"{}\">\n{parts}  </transition>", xml_text(id));
    }

    pub fn finish(self, id: &str) -> String {
        format!(
            "{DECLARATION}\n<workflow xmlns=\"{WORKFLOW_NAMESPACE}\" ID=\"{}\">\n{}{}{}</workflow>\n",
            xml_text(id),
            self.properties,
            self.places,
            self.transitions
        )
    }
}

pub fn write(model: &Model) -> Fallible<String> {
    if model.language == Language::GWorkflowDl {
        let text = model.span.whole_file();
        return Ok(format!(
            "{DECLARATION}{}",
            text.strip_prefix("<?xml ").and_then(|rest| rest.split_once("?>")).map_or(text, |(_, body)| body)
        ));
    }
    // A `status` keeps inputs from being supplied.
    let mut document = Workflow::new(&[property("status", "INITIATED"), property("check.final", &finals(model)?)]);
    for place in &model.places {
        if place.tokens.len() > MAX_REPEATS {
            return inexpressible(TARGET, "so many tokens", &place.span);
        }
        document.place(&place.id, place.tokens.len() as usize, place.capacity);
    }
    for transition in &model.transitions {
        document.transition(&transition.id, arcs(model, transition)?);
    }
    Ok(document.finish(&model.id))
}

fn finals(model: &Model) -> Fallible<String> {
    let items = match Goal::of(model).kind {
        GoalKind::Items(items) => items,
        GoalKind::Sinks(sinks) => vec![sinks.into_iter().map(|sink| (sink, 1)).collect()],
        GoalKind::Markings(markings) if markings.len() == 1 => markings[0].iter().map(|&entry| vec![entry]).collect(),
        GoalKind::Markings(markings) if markings.iter().all(|marking| marking.len() == 1) => vec![markings.concat()],
        GoalKind::Markings(_) => return inexpressible(TARGET, "several final markings of several places", &model.span),
        GoalKind::NoTokenLeft => return Ok("no-token-left".into()),
        GoalKind::Cyclic => return Ok("none".into()),
    };
    let alternative = |&(place, tokens): &(PlaceId, u64)| {
        format!("{}{}", model.places[place].id, if tokens > 1 { format!(" >= {tokens}") } else { String::new() })
    };
    let items = items.iter().map(|item| Vec::from_iter(item.iter().map(alternative)).join(" | "));
    Ok(Vec::from_iter(items).join("; "))
}

fn arcs(model: &Model, transition: &Transition) -> Fallible<Vec<String>> {
    let mut arcs = Vec::new();
    for touch in transition.touches() {
        let place = &model.places[touch.place].id;
        let obstacles = [
            (touch.resets, "a reset arc"),
            (touch.below.is_some(), "an inhibitor arc"),
            (touch.needs > 1, "an arc that needs several tokens of one place"),
            (touch.adds > MAX_REPEATS, "so heavy an arc"),
        ];
        if let Some((_, what)) = obstacles.iter().find(|(applies, _)| *applies) {
            return inexpressible(TARGET, what, &transition.span);
        }
        // A token that is put back is only read, or a full place would block it.
        if touch.needs > 0 {
            arcs.push(arc(if touch.takes > touch.adds { "input" } else { "read" }, place));
        }
        arcs.extend(std::iter::repeat_n(arc("output", place), touch.adds.saturating_sub(touch.takes) as usize));
    }
    Ok(arcs)
}
