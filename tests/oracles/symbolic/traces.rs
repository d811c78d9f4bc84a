//! Every trace must be a real run, and show what it claims to.

use super::survey::Notes;
use crate::naive::Naive;
use gwcheck::internals::modules::dataflow::{Dataflow, Sight};
use gwcheck::internals::modules::interpreter::Interpreter;
use gwcheck::internals::modules::model::Model;
use gwcheck::internals::modules::replay::{self, Player, Script};
use gwcheck::internals::modules::report::{Evidence, ModelReport, Verdict};

/// Each with the name of its check.
fn traces(report: &ModelReport) -> impl Iterator<Item = (&str, &Evidence)> {
    let decided = report.checks.iter().filter(|check| check.verdict != Verdict::Unknown);
    let checks = decided.flat_map(|check| check.others.iter().chain([&check.evidence]).map(|it| (&*check.name, it)));
    let times = report.times.iter().flat_map(|times| times.fastest.iter().chain([&times.slowest]));
    checks.chain(times.map(|run| ("times", run))).filter(|(_, evidence)| evidence.trace.is_some())
}

pub fn replay_all(model: &Model, report: &ModelReport, notes: &mut Notes) {
    for (name, evidence) in traces(report) {
        let playback = replay::play(model, &Script::of(evidence));
        let ends_as_claimed = playback.outcome.as_ref().is_ok_and(|standing| match name {
            "deadlock-free" => standing.contains("stuck"),
            "clean-finish" => standing.contains("finished"),
            "can-finish" => !standing.contains("finished"),
            _ => evidence.loop_from.is_none() || name != "terminates" || standing.contains("go on"),
        });
        if !ends_as_claimed || playback.ignores_guards {
            notes.fail(format_args!("the trace of {name} is wrong: {}\n{playback}", evidence.message));
        }
        notes.count("trace");
    }
}

/// The states of a run. `None` if one is not reachable, as when a value is outside its range.
fn visited(interpreter: Interpreter, naive: &Naive, evidence: &Evidence) -> Option<Vec<usize>> {
    let script = Script::of(evidence);
    let mut player = Player::new(interpreter, &script);
    let mut states = vec![naive.position(interpreter, &player.state)?];
    for step in &script.steps {
        player.step(step).ok()?;
        states.push(naive.position(interpreter, &player.state)?);
    }
    Some(states)
}

/// For a model without time: the very values of the trace must be among those that are caught.
pub fn locate_all(model: &Model, naive: &Naive, report: &ModelReport, notes: &mut Notes) {
    let dataflow = Dataflow::of(model, Sight::Conditions);
    for (name, evidence) in traces(report) {
        let shows_it = visited(Interpreter::new(model, &dataflow), naive, evidence).is_some_and(|states| {
            let last = states[states.len() - 1];
            let marking = |state: usize| naive.states[state].places.iter().map(|tokens| tokens.len());
            let loops = |from: usize| marking(states[from]).eq(marking(last)) && naive.can_go_on_for_ever(last);
            evidence.loop_from.is_none_or(loops)
                && match name {
                    "can-finish" => !naive.can_finish(evidence.point_of_no_return.map_or(last, |steps| states[steps])),
                    "live" => naive.has_lost_a_transition(last),
                    "safe" => marking(last).any(|tokens| tokens > 1),
                    "reversible" => last != states[0] && !naive.successors_of(last).contains(&states[0]),
                    _ => true,
                }
        });
        if !shows_it {
            let playback = replay::play(model, &Script::of(evidence));
            notes.fail(format_args!("the trace of {name} does not show that {}\n{playback}", evidence.message));
        }
        notes.count("located trace");
    }
}
