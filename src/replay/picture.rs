//! Draws up a model's net.

use crate::model::{Arc, ArcKind, Goal, Model, Time, Tokens, Transition, Trigger, in_seconds};
use crate::report::{Frame, Link, LinkKind, Node, Picture};
use crate::words;
use crate::xpath::Value;

/// Without films.
pub fn outline(model: &Model) -> Picture {
    let mut is_final = model.by_place(false);
    Goal::of(model).kind.final_places().into_iter().for_each(|place| is_final[place] = true);
    let places = model.places.iter().zip(is_final).map(|(place, is_special)| {
        let details = Vec::from_iter(place.capacity.map(|capacity| format!("holds at most {capacity}")));
        Node { name: place.name().into(), line: place.span.line(), is_special, details, is_cut: false }
    });
    let transitions = model.transitions.iter().map(|transition| Node {
        name: transition.name().into(),
        line: transition.span.line(),
        is_special: transition.is_operation(),
        details: details(transition),
        is_cut: false,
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
        ..Picture::default()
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
        (transition, arc.place.index())
    } else {
        (arc.place.index(), transition)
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
    let one_line = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let conditions = transition.conditions.iter().map(|condition| format!("if {}", one_line(&condition.text)));
    let duration = timing.duration.map(|duration| match duration.most {
        None => format!("takes {} or more", time(duration.least)),
        Some(most) if most == duration.least => format!("takes {}", time(most)),
        Some(most) => format!("takes {} to {}", time(duration.least), time(most)),
    });
    let sends = timing.sends.iter().map(|(name, _)| format!("sends {name}"));
    trigger.chain(conditions).chain(duration).chain(sends).collect()
}

/// Empty if no token has a value worth showing.
pub fn values(tokens: &Tokens) -> String {
    if tokens.runs().all(|(value, _)| [Value::control(true), Value::Unknown].contains(value)) {
        return String::new();
    }
    const LISTED: usize = 5;
    let first = tokens.iter().take(LISTED).map(|value| words::value(&value.to_string()));
    let rest = tokens.len().checked_sub(LISTED as u64).filter(|&rest| rest > 0);
    words::list(first.chain(rest.map(|rest| format!("{} more", words::number(rest)))), "and")
}
