//! Plays a given trace on the interpreter, step by step, and says why if it cannot.

mod camera;
mod events;
mod parts;
mod picture;
mod player;
mod report;

use std::collections::BTreeMap;
use std::fmt::{self, Write};

pub use self::camera::illustrate;
pub use self::events::{export, from_events};
pub use self::picture::outline;
pub use self::player::Player;
pub use self::report::from_report;
use crate::dataflow::{Dataflow, Sight};
use crate::interpreter::{Interpreter, State};
use crate::model::{Goal, Model, Query, Tokens};
use crate::report::text::sentence;
use crate::report::{Step, printable};
use crate::words;
use crate::xpath::Value;

/// What to play.
#[derive(Default)]
pub struct Script {
    pub inputs: BTreeMap<String, Vec<String>>,
    pub steps: Vec<Step>,
    /// It lists only what came from outside, so the transitions fire by themselves, in file order.
    pub is_events_only: bool,
    /// How many instances take part, if several were asked for.
    pub cases: Option<u32>,
}

pub struct Playback {
    pub inputs: BTreeMap<String, Vec<String>>,
    pub start: String,
    /// Each step that was taken, with the tokens after it.
    pub steps: Vec<(Step, String)>,
    /// How the run stands at the end, or why the next step is impossible.
    pub outcome: Result<&'static str, String>,
    pub ignores_guards: bool,
}

pub fn play(model: &Model, script: &Script) -> Playback {
    let playback = play_as_it_is(model, script);
    let has_data = |step: &Step| step.guard.is_some() || !step.writes.is_empty();
    if playback.outcome.is_ok() || !model.has_guards() || script.steps.iter().any(has_data) {
        return playback;
    }
    // A trace that knows nothing of guards is one of the net without them.
    let bare = play_as_it_is(&model.without_data(), script);
    if bare.outcome.is_ok() { Playback { ignores_guards: true, ..bare } } else { playback }
}

fn play_as_it_is(model: &Model, script: &Script) -> Playback {
    let dataflow = Dataflow::of(model, Sight::Conditions);
    let interpreter = Interpreter::new(model, &dataflow);
    let mut player = Player::new(interpreter, script);
    let start = tokens(model, &player.state);
    let outcome = player.play(script).map(|()| {
        let goal = Goal::of(model);
        let standings = [(goal.completion(), "The workflow has finished."), (Query::Ending, "The workflow is stuck.")];
        let standing = standings.into_iter().find(|(query, _)| interpreter.satisfies(&player.state, query));
        standing.map_or("The workflow can go on.", |(_, text)| text)
    });
    Playback { inputs: script.inputs.clone(), start, steps: player.taken, outcome, ignores_guards: false }
}

fn tokens(model: &Model, state: &State) -> String {
    let marked = model.places.iter().zip(&state.places).filter(|(_, tokens)| !tokens.is_empty());
    let marked = Vec::from_iter(marked.map(|(place, tokens)| contents(place.name(), tokens))).join(", ");
    let running =
        state.running.iter().flat_map(|(&id, instances)| instances.iter().map(move |_| model.transitions[id].name()));
    let running = Vec::from_iter(running).join(", ");
    let marked = if marked.is_empty() { "none" } else { &marked };
    if running.is_empty() { marked.into() } else { format!("{marked}; running: {running}") }
}

fn contents(place: &str, tokens: &Tokens) -> String {
    let run = |(value, count): (&Value, u64)| {
        let value = words::value(&value.to_string());
        if count > 1 { format!("{count} × {value}") } else { value }
    };
    match tokens.len() {
        count if count > tokens.count_of(&Value::control(true)) => {
            format!("{place} [{}]", Vec::from_iter(tokens.runs().map(run)).join(", "))
        }
        1 => place.into(),
        count => format!("{place} × {count}"),
    }
}

impl fmt::Display for Playback {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "      tokens: {}", printable(&self.start))?;
        for (index, (step, tokens)) in self.steps.iter().enumerate() {
            writeln!(out, "{:>4}. {}\n      tokens: {}", index + 1, sentence(step), printable(tokens))?;
        }
        out.write_char('\n')?;
        if self.ignores_guards {
            writeln!(out, "The trace gives no values, so it was played without the guards.")?;
        }
        match &self.outcome {
            Ok(standing) => writeln!(out, "{standing}"),
            Err(reason) => writeln!(out, "Step {} is impossible: {}", self.steps.len() + 1, printable(reason)),
        }
    }
}
