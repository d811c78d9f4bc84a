//! Draws up a model's net, and plays each trace of its report to see where the tokens go.

use super::Script;
use super::player::Player;
use crate::dataflow::{Dataflow, Sight};
use crate::diagnostic::Diagnostic;
use crate::explain::waiting_in_vain;
use crate::interpreter::{Interpreter, State};
use crate::model::{
    Arc, ArcKind, Goal, GoalKind, Model, PlaceId, Time, Tokens, Transition, TransitionId, Trigger, in_seconds,
};
use crate::report::{Evidence, Film, Frame, Link, LinkKind, ModelReport, Node, Picture};
use crate::words;
use crate::xpath::Value;

/// Of all frames of a model together, by [`Frame::size`].
const MAX_FOOTAGE: usize = 50_000;

/// Without films.
pub fn outline(model: &Model) -> Picture {
    let mut is_final = model.by_place(false);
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
fn values(tokens: &Tokens) -> String {
    if tokens.runs().all(|(value, _)| [Value::control(true), Value::Unknown].contains(value)) {
        return String::new();
    }
    words::list(tokens.iter().take(100).map(|value| words::value(&value.to_string())), "and")
}

pub fn illustrate(model: &Model, report: &ModelReport) -> Picture {
    let arcs = model.transitions.iter().map(|transition| transition.arcs().len()).sum();
    if let Some(reason) = Picture::excess(model.places.len() + model.transitions.len(), arcs) {
        return Picture::omitted(reason);
    }
    let (dataflow, goal) = (Dataflow::of(model, Sight::Conditions), Goal::of(model));
    let interpreter = Interpreter::new(model, &dataflow);
    let mut camera = Camera { interpreter, goal: &goal, diagnostics: &report.diagnostics, footage: 0 };
    let is_failure: Vec<bool> =
        report.checks.iter().flat_map(|check| check.findings().map(|_| check.is_failure())).collect();
    let mut failures_first: Vec<_> = report.evidence().enumerate().collect();
    failures_first.sort_by_key(|&(index, _)| is_failure.get(index) != Some(&true));
    let mut picture = Picture { films: vec![None; failures_first.len()], ..outline(model) };
    for (index, evidence) in failures_first.into_iter().filter(|(_, evidence)| evidence.trace.is_some()) {
        match camera.film(evidence) {
            Ok(film) => picture.films[index] = Some(film),
            Err(reason) => picture.unplayed.push((index, reason)),
        }
    }
    picture
}

struct Camera<'a> {
    interpreter: Interpreter<'a>,
    goal: &'a Goal,
    diagnostics: &'a [Diagnostic],
    /// The size of the frames so far.
    footage: usize,
}

impl Camera<'_> {
    /// Or why there is none.
    fn film(&mut self, evidence: &Evidence) -> Result<Film, String> {
        let steps = evidence.trace.as_ref().map_or(0, Vec::len);
        if steps > Picture::MAX_STEPS {
            let limit = words::number(Picture::MAX_STEPS as u64);
            return Err(format!("it has {}, and the limit is {limit}", words::count(steps, "step")));
        }
        self.has_room()?;
        let (interpreter, model, script) = (self.interpreter, self.interpreter.model, Script::of(evidence));
        let mut player = Player::new(interpreter, &script);
        let mut shown = vec![(0, String::new()); model.places.len() + model.transitions.len()];
        let mut frames = vec![self.frame(&player.state, None, &mut shown)];
        for step in &script.steps {
            self.has_room()?;
            player.step(step).map_err(|_| "its steps could not be followed on the model")?;
            let transition = model.transitions.iter().position(|transition| transition.id == step.transition);
            let changed = || model.places.iter().position(|place| step.values.contains_key(&place.id));
            let actor = transition.map(|id| model.places.len() + id).or_else(changed);
            frames.push(self.frame(&player.state, actor, &mut shown));
        }
        let mut stuck = Vec::new();
        if interpreter.satisfies(&player.state, &self.goal.deadlock()) {
            for (id, why) in waiting_in_vain(interpreter, self.goal, &player.state, self.diagnostics) {
                stuck.push((model.places.len() + id.index(), why));
            }
        }
        Ok(Film { frames, stuck })
    }

    fn has_room(&self) -> Result<(), String> {
        if self.footage > MAX_FOOTAGE {
            return Err("the runs of this model are too long to play them all".into());
        }
        Ok(())
    }

    /// `shown` has each node's count and values in the frame before.
    fn frame(&mut self, state: &State, actor: Option<usize>, shown: &mut [(u64, String)]) -> Frame {
        let model = self.interpreter.model;
        let transition = actor.and_then(|node| node.checked_sub(model.places.len())).map(|id| &model.transitions[id]);
        let mut frame = Frame { actor, changes: Vec::new() };
        for (node, before) in shown.iter_mut().enumerate() {
            let now = match state.places.get(node) {
                Some(tokens) => {
                    // Values are slow to write out, and only the actor or the environment can change them.
                    let is_untouched =
                        transition.is_some_and(|transition| transition.touch(PlaceId::new(node)).is_none());
                    if is_untouched && model.places[node].values.is_empty() {
                        continue;
                    }
                    (tokens.len(), values(tokens))
                }
                None => (state.instances(TransitionId::new(node - model.places.len())).len() as u64, String::new()),
            };
            if now != *before {
                frame.changes.push((node, now.0, now.1.clone()));
                *before = now;
            }
        }
        self.footage += frame.size();
        frame
    }
}
