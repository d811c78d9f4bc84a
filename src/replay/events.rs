//! A trace as the workflow controller's `event` documents, and back.
//!
//! Those have no place for times or for the engine's own choices, so an export adds parameters
//! named `check.…`, and a NamedInternalEvent for each transition that fires or starts.

use std::fmt::Write;

use super::{Playback, Script};
use crate::diagnostic::{Diagnostic, Fallible};
use crate::interpreter::StepKind;
use crate::model::Model;
use crate::read::{CONTROLLER_NAMESPACE, EventDocument, NamedValue, refuse_repeats};
use crate::report::{EventKind, EventName, Step, xml_text};
use crate::xpath::Value;

const KINDS: [(&str, EventKind); 4] = [
    ("NamedExternalEvent", EventKind::NamedExternalEvent),
    ("ConditionChangeEvent", EventKind::ConditionChangeEvent),
    ("AfterEvent", EventKind::AfterEvent),
    ("WhenEvent", EventKind::WhenEvent),
];
const INTERNAL: &str = "NamedInternalEvent";
const TERMINATE: &str = "TerminateEvent";

/// One document for each step.
pub fn export(playback: &Playback) -> Vec<String> {
    let document = |(index, (step, _)): (usize, &(Step, String))| {
        let (kind, name) = match &step.event {
            Some(event) => (KINDS.iter().find(|known| known.1 == event.kind).map_or("", |known| known.0), &event.name),
            None => (if step.step == StepKind::End { TERMINATE } else { INTERNAL }, &step.transition),
        };
        let mut text = format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<event xmlns=\"{CONTROLLER_NAMESPACE}\" type=\"{kind}\" name=\"{}\">\n",
            xml_text(name)
        );
        let mut add = |name: &str, value: &str| {
            _ = writeln!(text, "  <param name=\"{}\">{}</param>", name_token(name), exact_text(value))
        };
        for (name, value) in &step.values {
            add(name, value);
        }
        add("check.step", ["fire", "start", "end", "event"][step.step as usize]);
        if let Some(time) = step.time {
            add("check.time", &time.to_string());
        }
        if step.failed {
            add("check.failed", "true");
        }
        for (name, value) in &step.variables {
            add(&format!("check.variable.{name}"), value);
        }
        for value in &step.replaces {
            add("check.replaces", value);
        }
        for (place, values) in playback.inputs.iter().filter(|_| index == 0) {
            values.iter().for_each(|value| add(&format!("check.input.{place}"), value));
        }
        text + "</event>\n"
    };
    playback.steps.iter().enumerate().map(document).collect()
}

/// A report spells out the characters that could act on a terminal, but a value must come back as it was.
fn exact_text(value: &str) -> String {
    let mut text = String::new();
    for character in value.chars() {
        match character {
            '\u{7f}'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                let _ = write!(text, "&#{};", u32::from(character));
            }
            _ => text += &xml_text(character.encode_utf8(&mut [0; 4])),
        }
    }
    text
}

/// A parameter's name cannot have spaces, as an ID can.
fn name_token(name: &str) -> String {
    name.replace(|character: char| !character.is_alphanumeric() && !".-_:".contains(character), "_")
}

pub fn from_events(events: &[EventDocument], model: &Model) -> Fallible<Script> {
    let mut script = Script { is_events_only: true, ..Script::default() };
    let signals =
        || model.transitions.iter().flat_map(|transition| &transition.timing.sends).map(|(name, _)| name.as_str());
    for event in events {
        let mut step = match KINDS.iter().find(|known| known.0 == event.kind) {
            Some(&(_, kind)) => {
                Step { event: Some(EventName { kind, name: event.name.clone() }), ..Step::blank(StepKind::Event) }
            }
            None if [INTERNAL, TERMINATE].contains(&event.kind.as_str()) => {
                Step { transition: event.name.clone(), ..Step::blank(StepKind::End) }
            }
            None => {
                let error = Diagnostic::error("bad-trace", format!("there is no event type `{}`", event.kind));
                let known = KINDS.iter().map(|known| known.0).chain([INTERNAL, TERMINATE]);
                return error.at(&event.span).suggest(&event.kind, known).fail();
            }
        };
        read_parameters(event, model, &mut step, &mut script)?;
        // A signal is raised by its sender's step, so it needs none of its own.
        if event.kind != INTERNAL || step.step != StepKind::End {
            script.steps.push(step);
        } else if !signals().any(|signal| signal == event.name) {
            let error = Diagnostic::error("bad-trace", format!("the workflow sends no signal `{}`", event.name));
            return error.at(&event.span).suggest(&event.name, signals()).fail();
        }
    }
    Ok(script)
}

fn read_parameters(event: &EventDocument, model: &Model, step: &mut Step, script: &mut Script) -> Fallible<()> {
    let transition = model.transitions.iter().find(|transition| transition.id == event.name);
    let own = transition.into_iter().flat_map(|found| {
        found.results.iter().map(|result| &result.name).chain(found.variables.iter().map(|variable| &variable.name))
    });
    let names: Vec<&String> = own.chain(model.places.iter().map(|place| &place.id)).collect();
    let full_name = |token: &str| {
        let exact = names.iter().find(|name| name.as_str() == token);
        let found = exact.or_else(|| names.iter().find(|name| name_token(name) == token));
        found.map_or(token.to_owned(), |name| name.to_string())
    };
    let is_list =
        |parameter: &NamedValue| parameter.name == "check.replaces" || parameter.name.starts_with("check.input.");
    refuse_repeats(event.parameters.iter().filter(|parameter| !is_list(parameter)), "parameter")?;
    for parameter in event.parameters.iter().filter(|parameter| parameter.value != Value::Unknown) {
        let text = parameter.value.to_string();
        let refuse = |message: &str| Diagnostic::error("bad-trace", message).at(&parameter.span);
        let Some(key) = parameter.name.strip_prefix("check.") else {
            step.values.insert(full_name(&parameter.name), text);
            continue;
        };
        match key.split_once('.').unwrap_or((key, "")) {
            ("step", _) => {
                script.is_events_only = false;
                step.step = serde_json::from_value(text.trim().into())
                    .map_err(|_| refuse("a step is `fire`, `start`, `end` or `event`"))?;
            }
            ("time", _) => {
                let time = text.trim().parse().ok().filter(|time: &f64| time.is_finite());
                step.time = Some(time.ok_or_else(|| refuse("a time is a number of seconds since the start"))?);
            }
            ("failed", _) => {
                step.failed = text.trim().parse().map_err(|_| refuse("`check.failed` is `true` or `false`"))?
            }
            ("replaces", _) => step.replaces.push(text),
            ("variable", name) => _ = step.variables.insert(full_name(name), text),
            ("input", place) => script.inputs.entry(full_name(place)).or_default().push(text),
            _ => return refuse("gwcheck has no parameter of this name").fail(),
        }
    }
    Ok(())
}
