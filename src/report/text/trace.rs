//! A trace as numbered sentences.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::snippet::Palette;
use crate::interpreter::StepKind;
use crate::report::Evidence;
use crate::report::escape::printable;
use crate::report::step::{EventKind, EventName, Step};
use crate::words;

/// A longer trace loses its middle; the JSON report has all of it.
const FIRST: usize = 12;
const LAST: usize = 24;
/// At each end, where the critical path follows and says more.
const BESIDE_A_TIMELINE: usize = 4;

pub fn write_trace(out: &mut dyn Write, palette: Palette, evidence: &Evidence) -> fmt::Result {
    let Some(trace) = &evidence.trace else { return Ok(()) };
    let Palette { strong, faint, .. } = palette;
    for (place, values) in evidence.inputs.iter().filter(|(_, values)| values[..] != ["?"]) {
        writeln!(out, "  Given the input {} = {}", printable(place), printable(&shown(values)))?;
    }
    if trace.is_empty() {
        return writeln!(out, "  This is so from the start, before any step.");
    }
    if evidence.loop_from != Some(0) {
        writeln!(out, "  {strong}How it gets there:{strong:#}")?;
    }
    let landmarks = [evidence.loop_from, evidence.point_of_no_return.and_then(|steps| steps.checked_sub(1))];
    let (first, last) =
        if evidence.timeline.is_some() { (BESIDE_A_TIMELINE, BESIDE_A_TIMELINE) } else { (FIRST, LAST) };
    let is_shown = |index: usize| {
        index < first
            || index + last >= trace.len()
            || trace.len() < FIRST + LAST + 4
            || landmarks.contains(&Some(index))
    };
    let rows: Vec<(usize, String)> =
        (0..trace.len()).filter(|&index| is_shown(index)).map(|index| (index, sentence(&trace[index]))).collect();
    let width = rows.iter().map(|(_, text)| text.width()).max().unwrap_or(0).min(88);
    let digits = trace.len().to_string().len() + 4;
    let mut next = 0;
    for (index, text) in rows {
        if index > next {
            writeln!(out, "{:digits$}  {faint}… {} more …{faint:#}", "", words::count(index - next, "step"))?;
        }
        next = index + 1;
        if evidence.loop_from == Some(index) {
            let when = if index == 0 { "From the start" } else { "Then" };
            writeln!(out, "  {strong}{when}, over and over:{strong:#}")?;
        }
        let padding = " ".repeat(width.saturating_sub(text.width()));
        write!(out, "{next:>digits$}. {text}{padding}  {faint}line {}{faint:#}", trace[index].line)?;
        if evidence.point_of_no_return == Some(next) {
            write!(out, "  {}<- from here it cannot finish{:#}", palette.bad, palette.bad)?;
        }
        writeln!(out)?;
    }
    Ok(())
}

pub fn sentence(step: &Step) -> String {
    let pairs = |values: &BTreeMap<String, String>| {
        let known = values.iter().filter(|(_, value)| *value != "?");
        words::list(known.map(|(name, value)| format!("{name} = {}", shown(std::slice::from_ref(value)))), "and")
    };
    let mut text = step.label.as_ref().unwrap_or(&step.transition).clone();
    let clause = |link: &str, values| {
        Some(pairs(values))
            .filter(|values| !values.is_empty())
            .map_or(String::new(), |values| format!(" {link} {values}"))
    };
    match (&step.event, step.step) {
        (Some(EventName { kind, name }), _) => {
            text = match kind {
                EventKind::NamedExternalEvent => format!("the event {name} arrives"),
                EventKind::ConditionChangeEvent => format!("the environment{}", clause("sets", &step.values)),
                EventKind::AfterEvent => format!("the timer of {name} runs out"),
                EventKind::WhenEvent => format!("the time for {name} comes"),
            }
        }
        (_, StepKind::End) if step.failed => text += " fails",
        (_, StepKind::End) => text += &format!(" ends{}", clause("and returns", &step.values)),
        (_, StepKind::Start) => text += &format!(" starts{}", clause("with", &step.variables)),
        _ => text += &format!(" fires{}{}", clause("with", &step.variables), clause("receiving", &step.values)),
    }
    let writes = words::list(step.writes.iter().map(|(place, values)| format!("{place} = {}", shown(values))), "and");
    if !writes.is_empty() {
        text += &format!(", writing {writes}");
    }
    if let Some(guard) = &step.guard {
        text += &format!(" [{}]", words::brief(guard));
    }
    let signals = words::list(step.sends.iter().chain(step.lost.iter().filter(|_| step.event.is_none())), "and");
    if !signals.is_empty() {
        text += &format!(", sending {signals}");
    }
    if !step.lost.is_empty() {
        text += &format!(
            "; nothing waits for {}, so it is lost",
            if step.sends.is_empty() { "it".into() } else { words::list(&step.lost, "or") }
        );
    }
    match step.time {
        Some(0.0) => text.insert_str(0, "at the start, "),
        Some(time) => text.insert_str(0, &format!("after {}, ", words::duration(time))),
        None => {}
    }
    printable(&text).into_owned()
}

pub fn shown(values: &[String]) -> String {
    values.iter().map(|value| words::value(value)).collect::<Vec<_>>().join("; ")
}
