//! Draws up a model's net, and plays each trace of its report to see where the tokens go.

use super::Script;
use super::player::Player;
use crate::check::waiting_in_vain;
use crate::expr::{Dataflow, Sight, Value};
use crate::interpreter::{Interpreter, State};
use crate::model::{Arc, ArcKind, Goal, GoalKind, Model, Time, Tokens, Transition, Trigger, in_seconds};
use crate::report::{Evidence, Film, Frame, Link, LinkKind, ModelReport, Node, Picture};
use crate::words;

/// Without films.
pub fn outline(model: &Model) -> Picture {
    let mut is_final = vec![false; model.places.len()];
    match Goal::of(model).kind {
        GoalKind::Items(lists) | GoalKind::Markings(lists) => {
            lists.iter().flatten().for_each(|item| is_final[item.0] = true)
        }
        GoalKind::Sinks(sinks) => sinks.into_iter().for_each(|sink| is_final[sink] = true),
        GoalKind::NoTokenLeft | GoalKind::Cyclic => {}
    }
    let places = model.places.iter().zip(is_final).map(|(place, is_special)| {
        let details = Vec::from_iter(place.capacity.map(|capacity| format!("holds at most {capacity}")));
        Node { name: place.name().into(), line: place.span.line(), is_special, details }
    });
    let transitions = model.transitions.iter().map(|transition| Node {
        name: transition.name().into(),
        line: transition.span.line(),
        is_special: transition.is_operation(),
        details: details(transition),
    });
    let links = (model.places.len()..)
        .zip(&model.transitions)
        .flat_map(|(node, transition)| transition.arcs().iter().map(move |arc| link(arc, node)));
    let marked = model.places.iter().enumerate().filter(|(_, place)| !place.tokens.is_empty());
    Picture {
        nodes: places.chain(transitions).collect(),
        places: model.places.len(),
        links: links.collect(),
        start: Frame {
            actor: None,
            changes: marked.map(|(id, place)| (id, place.tokens.len(), values(&place.tokens))).collect(),
        },
        films: Vec::new(),
    }
}

fn link(arc: &Arc, transition: usize) -> Link {
    let kind = match arc.kind {
        ArcKind::Input | ArcKind::Output(_) => LinkKind::Flow,
        ArcKind::Read => LinkKind::Read,
        ArcKind::Write(_) => LinkKind::Write,
        ArcKind::Inhibitor => LinkKind::Inhibitor,
        ArcKind::Reset => LinkKind::Reset,
    };
    let (from, to) = if matches!(arc.kind, ArcKind::Output(_) | ArcKind::Write(_)) {
        (transition, arc.place)
    } else {
        (arc.place, transition)
    };
    Link { from, to, kind, weight: arc.weight }
}

fn details(transition: &Transition) -> Vec<String> {
    let (timing, time) = (&transition.timing, |time: Time| words::duration(in_seconds(time)));
    let trigger = timing.trigger.iter().map(|(trigger, _)| match trigger {
        Trigger::Event(name) => format!("on the event {name}"),
        Trigger::Signal(name) => format!("on the signal {name}"),
        Trigger::After(delay) => format!("after {}", time(*delay)),
        Trigger::When { delay, repeats } => format!("{} {}", if *repeats { "every" } else { "at" }, time(*delay)),
    });
    let conditions = transition
        .conditions
        .iter()
        .map(|condition| format!("if {}", condition.text.split_whitespace().collect::<Vec<_>>().join(" ")));
    let duration = timing.duration.map(|duration| match duration.most {
        None => format!("takes {} or more", time(duration.least)),
        Some(most) if most == duration.least => format!("takes {}", time(most)),
        Some(most) => format!("takes {} to {}", time(duration.least), time(most)),
    });
    trigger
        .chain(conditions)
        .chain(duration)
        .chain(timing.sends.iter().map(|(name, _)| format!("sends {name}")))
        .collect()
}

/// Empty if no token has a value worth showing.
fn values(tokens: &Tokens) -> String {
    if tokens.runs().all(|(value, _)| [Value::control(true), Value::Unknown].contains(value)) {
        return String::new();
    }
    words::list(tokens.iter().take(100).map(|value| words::value(&value.to_string())), "and")
}

/// `None` if the net is too large to draw.
pub fn illustrate(model: &Model, report: &ModelReport) -> Option<Picture> {
    let picture = (model.places.len() + model.transitions.len() <= Picture::MOST_NODES)
        .then(|| outline(model))
        .filter(Picture::can_be_laid_out)?;
    let (dataflow, goal) = (Dataflow::of(model, Sight::Conditions), Goal::of(model));
    let films = report.evidence().map(|evidence| film(Interpreter::new(model, &dataflow), &goal, evidence));
    Some(Picture { films: films.collect(), ..picture })
}

fn film(interpreter: Interpreter, goal: &Goal, evidence: &Evidence) -> Option<Film> {
    evidence.trace.as_ref().filter(|trace| trace.len() <= Picture::MOST_STEPS)?;
    let (model, script) = (interpreter.model, Script::of(evidence));
    let mut player = Player::new(interpreter, &script);
    let mut shown = vec![(0, String::new()); model.places.len() + model.transitions.len()];
    let mut frame = |state: &State, actor| {
        let tokens = state.places.iter().map(|tokens| (tokens.len(), values(tokens)));
        let running = (0..model.transitions.len()).map(|id| (state.instances(id).len() as u64, String::new()));
        let changed = tokens
            .chain(running)
            .enumerate()
            .filter(|(node, now)| std::mem::replace(&mut shown[*node], now.clone()) != *now);
        Frame { actor, changes: changed.map(|(node, (count, values))| (node, count, values)).collect() }
    };
    let mut frames = vec![frame(&player.state, None)];
    for step in &script.steps {
        player.step(step).ok()?;
        let transition = model.transitions.iter().position(|transition| transition.id == step.transition);
        let changed = || model.places.iter().position(|place| step.values.contains_key(&place.id));
        frames.push(frame(&player.state, transition.map(|id| model.places.len() + id).or_else(changed)));
    }
    let is_stuck = interpreter.satisfies(&player.state, &goal.deadlock());
    let stuck = if is_stuck { waiting_in_vain(interpreter, goal, &player.state) } else { Vec::new() };
    Some(Film { frames, stuck: stuck.into_iter().map(|(id, why)| (model.places.len() + id, why)).collect() })
}
