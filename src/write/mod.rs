//! Writes models: in other formats, and generated ones.

mod data;
mod dot;
mod families;
mod gwdl;
mod jobs;
mod pnml;
mod promela;

use self::data::DataMarkup;
pub use self::families::Family;
use crate::budget::Budget;
use crate::dataflow::{Dataflow, Sight};
use crate::diagnostic::{Diagnostic, Fallible};
use crate::interpreter::Interpreter;
use crate::model::{Goal, GoalKind, Language, Model, Touch};
use crate::net::{Counter, CounterId, Net, RuleId};
use crate::replay::outline;
use crate::report::{Picture, svg_document};
use crate::source::Span;
use crate::words;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Target {
    Pnml,
    Gwdl,
    Promela,
    /// The net, for Graphviz
    Dot,
    /// The net as a picture
    Svg,
}

/// Where the result is a model, it has the same states and edges as the model.
pub fn convert(model: &Model, target: Target) -> Fallible<String> {
    match target {
        Target::Pnml => {
            let data = DataMarkup::of(model)?;
            with_plain_net(&model.without_data(), "PNML", |net| pnml::write(net, &data))
        }
        Target::Promela => with_plain_net(&model.without_data(), "this Promela", promela::write),
        Target::Gwdl => gwdl::write(model),
        Target::Dot => Ok(dot::write(&outline(model))),
        Target::Svg => draw(model),
    }
}

fn draw(model: &Model) -> Fallible<String> {
    let picture = outline(model);
    if picture.can_be_laid_out() {
        return Ok(svg_document(&picture));
    }
    let (nodes, arcs) = (words::count(Picture::MAX_NODES, "node"), words::count(Picture::MAX_LINKS, "arc"));
    let error = Diagnostic::error("input-limit", format!("a picture can have at most {nodes} and {arcs}"));
    error.at(&model.span).help("convert it to `dot`, and lay that out with Graphviz").fail()
}

/// What may make the result's verdicts differ from the model's.
pub fn caveat(model: &Model, target: Target) -> Option<Diagnostic> {
    if matches!(target, Target::Dot | Target::Svg) {
        return None;
    }
    let ignored = model.diagnostics.iter().filter(|found| found.code == "ignored-extension");
    let mut losses: Vec<&str> = ignored.map(|found| found.message.as_str()).collect();
    let has_settings = || model.settings_file.as_ref().is_some_and(|file| std::path::Path::new(file).exists());
    let has_capacity = || model.places.iter().any(|place| place.capacity.is_some());
    let finishes = || Goal::of(model).kind != GoalKind::Cyclic;
    match (model.language, target) {
        (Language::GWorkflowDl, Target::Gwdl) if has_settings() => {
            losses.push("the settings file is not part of the result")
        }
        (Language::Pnml, Target::Pnml) if has_capacity() && finishes() => losses
            .push("the final markings include the free room of each capacity, so verdicts on finishing may change"),
        (Language::GWorkflowDl, Target::Pnml) | (Language::Pnml, Target::Gwdl) if finishes() => losses
            .push("PNML and GWorkflowDL differ in what counts as finished and as clean, so those verdicts may change"),
        _ => {}
    }
    if model.has_guards() && !matches!(target, Target::Pnml) {
        losses.push("the variables and data guards are not part of the result");
    }
    let mut touches = model.transitions.iter().flat_map(|transition| transition.touches());
    let is_special =
        |touch: &Touch| touch.resets || (touch.below.is_some() && model.places[touch.place].capacity.is_none());
    if matches!(target, Target::Pnml) && touches.any(is_special) {
        losses.push("standard PNML has no inhibitor or reset arcs, so another tool may take them for plain ones");
    }
    (!losses.is_empty()).then(|| Diagnostic::warning("lossy-conversion", losses.join("; ")))
}

fn inexpressible<T>(target: &str, what: &str, span: &Span) -> Fallible<T> {
    Diagnostic::error("inexpressible", format!("{target} cannot express {what}")).at(span).fail()
}

/// Compiles a model whose rules compute nothing but resets.
fn with_plain_net(model: &Model, target: &str, write: impl FnOnce(&Net) -> String) -> Fallible<String> {
    if model.is_reactive() {
        let trigger = model.transitions.iter().find_map(|transition| transition.timing.trigger.as_ref());
        return inexpressible(target, "events and time", trigger.map_or(&model.span, |(_, span)| span));
    }
    if let Some(condition) = model.transitions.iter().find_map(|transition| transition.conditions.first()) {
        return inexpressible(target, "a condition", &condition.span);
    }
    let (dataflow, budget) = (Dataflow::of(model, Sight::Conditions), Budget::unlimited());
    let Ok(net) = Net::new(Interpreter::new(model, &dataflow), &budget) else {
        return inexpressible(target, "these inputs", &model.span);
    };
    let computing = net.rules.iter().filter(|rule| rule.computed.is_some()).filter_map(|rule| rule.action());
    match computing
        .map(|action| &model.transitions[action.transition])
        .find(|transition| transition.touches().iter().any(|touch| touch.replaces))
    {
        Some(transition) => inexpressible(target, "a write arc that may find its place empty", &transition.span),
        None => Ok(write(&net)),
    }
}

fn counter_name(net: &Net, counter: CounterId) -> String {
    match net.counters[counter] {
        Counter::Running(id) => format!("{} (running)", net.model().transitions[id].name()),
        Counter::Occupancy(id) => format!("{} (occupied)", net.model().places[id].name()),
        _ => net.model().places[counter.assume_place()].name().into(),
    }
}

fn rule_name(net: &Net, rule: RuleId) -> String {
    let Some(action) = net.rules[rule].action() else { return String::new() };
    let phase = ["", " (start)", " (end)"][action.kind as usize];
    format!("{}{phase}", net.model().transitions[action.transition].name())
}
