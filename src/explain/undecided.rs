//! Says why a check is `unknown`, and what would decide it.

use std::fmt::Write;

use super::{Inconclusive, Subject};
use crate::budget::{Budget, Limit};
use crate::dataflow::{Impediment, MAX_CHOICES, MAX_CONSTANTS, MAX_COPIES, MAX_PATH_STEPS, Obstacle, Origin};
use crate::interpreter::Interpreter;
use crate::model::Model;
use crate::net::data::Runaway;
use crate::report::Evidence;
use crate::space::{End, Space};
use crate::symbolic::MAX_BRANCHES;
use crate::words;
use crate::xpath::{MAX_VALUE_BYTES, MAX_VISITS, MAX_WORKING_BYTES};

pub fn reason(subject: Subject, space: &Space, cause: Inconclusive) -> Evidence {
    let reached = match (cause, &space.end, &space.observations.obstacle) {
        (Inconclusive::Incomplete, End::Runaway(found), _) => return runaway(subject.model, found),
        (Inconclusive::Incomplete, _, Some(Obstacle::Stopped(reached))) => *reached,
        (Inconclusive::Incomplete, _, Some(found)) => return obstacle(subject.interpreter, found),
        (Inconclusive::Incomplete, ..) if space.pump.is_some() => return endless(),
        (Inconclusive::Incomplete, &End::Limit(reached), _) | (Inconclusive::Limit(reached), ..) => reached,
        _ => return cause_alone(subject.budget(), cause, space.states),
    };
    let mut evidence = limit(subject.budget(), reached, space.states);
    if let Some(suspect) = subject.net().suspect().map(|suspect| runaway(subject.model, &suspect)) {
        evidence.message = format!("{}; {}", evidence.message, suspect.message);
        evidence.labels = suspect.labels;
    }
    evidence
}

/// Where the states are not at hand, and only their number is known.
pub fn cause_alone(budget: &Budget, cause: Inconclusive, states: u64) -> Evidence {
    match cause {
        Inconclusive::Limit(reached) => limit(budget, reached, states),
        Inconclusive::Incomplete => Evidence::new("the search stopped early"),
        Inconclusive::Unsupported => {
            Evidence::new("this is not decided across processes").with_help("check it without `--hosts`")
        }
        Inconclusive::Replay => no_replay(),
        Inconclusive::NoValues => no_values(),
        Inconclusive::PeerLost => Evidence::new("the processes lost each other"),
    }
}

pub fn endless() -> Evidence {
    Evidence::new("there is no end to the states, because tokens can pile up without limit")
        .with_help("fix what the check `bounded` reports first")
}

pub fn no_replay() -> Evidence {
    Evidence::new("a violation was found, but its trace did not replay")
        .with_help("this is a bug in gwcheck; please report it with this model")
}

pub fn no_values() -> Evidence {
    Evidence::new("a run that would decide this may exist, but no values were found for it")
}

pub fn limit(budget: &Budget, limit: Limit, states: u64) -> Evidence {
    let states = words::count(states, "state");
    match limit {
        Limit::Time => {
            let seconds = words::seconds(budget.timeout.unwrap_or_default().as_secs_f64());
            Evidence::new(format!("the time limit of {seconds} ran out after {states}"))
                .with_help("raise `--timeout`, or set it to 0 for no limit")
        }
        Limit::States => {
            Evidence::new(format!("there are more than {}", words::count(budget.max_states.unwrap_or(0), "state")))
                .with_help("raise `--max-states`")
        }
        Limit::Memory => {
            Evidence::new(format!("the memory limit of {} was reached after {states}", words::bytes(budget.max_bytes)))
                .with_help("raise `--max-memory`, or check a smaller instance")
        }
        Limit::Interrupted => Evidence::new(format!("the run was interrupted after {states}")),
        Limit::Width => Evidence::new("a count of tokens would pass 2^63 - 1"),
        Limit::Duration => Evidence::new("a run would last for millennia"),
        Limit::Formula => Evidence::new("the formula has more than 126 different conditions, or 64 temporal operators")
            .with_help("split it into several requirements"),
        Limit::Obstacle => Evidence::new("a step could not be worked out"),
        Limit::Values => {
            Evidence::new("it could not be worked out where the loops lead for each of the unknown values")
        }
    }
}

pub fn runaway(model: &Model, runaway: &Runaway) -> Evidence {
    let (place, transition) = (model.places[runaway.place].name(), &model.transitions[runaway.transition]);
    let mut arcs = transition.writing_arcs();
    let mut evidence;
    match runaway.value.as_ref().and_then(|(index, value)| Some((arcs.nth(*index)?, value))) {
        Some(((arc, written), value)) => {
            let stated = || transition.results.iter().flat_map(|result| result.expressions()).next();
            let expression = written.expression().or_else(stated);
            let cause =
                expression.map_or(String::new(), |expression| format!("`{}` in ", words::brief(&expression.text)));
            evidence =
                Evidence::new(format!("the value on `{place}` keeps growing, through {cause}`{}`", transition.name()));
            let progress = format!(
                "this has made {}, most recently {}",
                words::count(runaway.count, "new value"),
                words::value(&value.to_string())
            );
            evidence.label(expression.map_or(&arc.span, |expression| &expression.span), progress);
        }
        None => {
            evidence = Evidence::new(format!("the queue on `{place}` keeps growing, through `{}`", transition.name()));
            let span = transition
                .writing_arcs()
                .find(|(arc, _)| arc.place == runaway.place)
                .map_or(&transition.span, |(arc, _)| &arc.span);
            evidence.label(span, format!("it has reached {}", words::count(runaway.count, "token")));
        }
    }
    evidence.with_help("check that the condition which should end this loop can come true; if it does, give `--max-states` to search further")
}

pub fn obstacle(interpreter: Interpreter, obstacle: &Obstacle) -> Evidence {
    let (span, message, help) = match obstacle {
        Obstacle::Unstated(origin) => return unstated(interpreter, *origin),
        Obstacle::TooManyChoices(span) => (
            span,
            format!(
                "there are too many combinations of values to try (the limit is {})",
                words::number(MAX_CHOICES as u64)
            ),
            "state fewer values",
        ),
        Obstacle::Stopped(_) => {
            return Evidence::new("the time or the memory ran out before the first state was known");
        }
        Obstacle::LargeRange => return Evidence::new("a stated range has too many values to try each of them"),
        Obstacle::TooManyBranches(span) => (
            span,
            format!(
                "the tests of unknown values split one step in more than {} ways",
                words::number(MAX_BRANCHES as u64)
            ),
            "test fewer unknown values at the same moment",
        ),
        Obstacle::TooManyConstraints(span) => (
            span,
            "what is known about the unknown values keeps changing".into(),
            "give `--max-states` to search further",
        ),
        Obstacle::BeyondSymbols(span, what) => {
            (span, format!("this cannot be worked out with unknown values: {what}"), "simplify it")
        }
        Obstacle::TooManyClocks(span) => (
            span,
            "more than 256 timed operations and timers run at once, which is too many to enumerate".into(),
            "limit how many can start, with a capacity",
        ),
        Obstacle::TooLarge(span) => (
            span,
            format!("an expression makes a value that passes the limit of {} MiB in memory", MAX_VALUE_BYTES >> 20),
            "use a smaller token; if a loop builds the value, check that the loop can end",
        ),
        Obstacle::TooMuchInput(span) => (
            span,
            format!(
                "the tokens are too large for an expression: their size in memory times its length passes the limit of {} GiB",
                MAX_WORKING_BYTES >> 30
            ),
            "use a smaller token; if a loop builds the value, check that the loop can end",
        ),
        Obstacle::TooCostly(span) => (
            span,
            format!(
                "an expression takes too long to evaluate: it passes the limit of {} visits to nodes",
                words::number(MAX_VISITS)
            ),
            "use a smaller token, or fewer nested predicates",
        ),
    };
    let mut evidence = Evidence::new(message).with_help(help);
    evidence.label(span, "here");
    evidence
}

/// For `explore`, which counts states only where each unknown value has a few cases.
fn unstated(Interpreter { model, dataflow, .. }: Interpreter, first: Origin) -> Evidence {
    let mut origins: Vec<_> = dataflow.unstated().collect();
    origins.sort_by_key(|&(origin, _)| origin != first);
    let names = words::list(origins.iter().map(|&(origin, _)| origin.describe(model)), "and");
    let mut message = format!("the possible values of {names} must be stated");
    if let Some(limit) = origins.first().and_then(|(_, refusal)| passed_limit(refusal.cause)) {
        message += &format!(", because case splitting passes its limit of {limit}");
    }
    let mut evidence = Evidence::new(message).with_help("`gwcheck check` decides the model without that");
    for &(origin, refusal) in origins.iter().take(3) {
        evidence.label(&refusal.span, explain(refusal.cause, &origin.describe(model)));
    }
    evidence
}

/// Asks for every value that has no cases, so that one edit is enough.
pub fn ask_for_values(Interpreter { model, dataflow, .. }: Interpreter, evidence: &mut Evidence) {
    let (mut settings, mut section) = (String::new(), String::new());
    for (origin, _) in dataflow.unstated() {
        let (header, line) = match origin {
            Origin::Input(place) => (format!("[place.{}]", key(&model.places[place].id)), "input = \"\"".into()),
            Origin::Result(id, index) => {
                let transition = &model.transitions[id];
                (
                    format!("[transition.{}.result]", key(&transition.id)),
                    format!("{} = \"\"", key(&transition.results[index].name)),
                )
            }
        };
        if header != section {
            let _ = writeln!(settings, "{header}");
            section = header;
        }
        let _ = writeln!(settings, "{line}");
    }
    if settings.is_empty() {
        return;
    }
    let file = model.settings_file.as_deref().unwrap_or("a file that you name with `--settings`");
    let otherwise = evidence.help.take().map_or(String::new(), |help| format!("{help}; or "));
    evidence.help = Some(format!(
        "{otherwise}add this to {file}, and fill each blank with values such as \"1..4\", \"'ok'; 'failed'\" or \"$x + 1\""
    ));
    evidence.settings = Some(settings);
}

fn passed_limit(cause: Impediment) -> Option<String> {
    match cause {
        Impediment::ManyCases { .. } => Some(words::count(MAX_CHOICES, "case")),
        Impediment::LongPath => Some(format!("{MAX_PATH_STEPS} steps into a value")),
        Impediment::ManyCopies => Some(format!("{} copies of a value", words::number(MAX_COPIES as u64))),
        Impediment::Computed | Impediment::NotConstant | Impediment::Overlap | Impediment::HugeNumber => None,
    }
}

fn explain(cause: Impediment, value: &str) -> String {
    match cause {
        Impediment::Computed => format!("this does more with {value} than compare it with constants"),
        Impediment::NotConstant => {
            format!("this compares {value} with something that is not one of at most {MAX_CONSTANTS} small constants")
        }
        Impediment::Overlap => format!("{value} is compared both in an element and in a part of that element"),
        Impediment::HugeNumber => format!("{value} is compared with a number too large to have neighbours"),
        Impediment::LongPath => format!("this uses a part of {value} that lies too deep"),
        Impediment::ManyCopies => format!("{value} is copied too often on its way here"),
        Impediment::ManyCases { parts: 1 } => format!("{value} is compared with too many constants"),
        Impediment::ManyCases { parts } => format!("{parts} parts of {value} are compared, and their cases multiply"),
    }
}

pub fn key(name: &str) -> String {
    let table = toml::Table::from_iter([(name.to_owned(), toml::Value::Integer(0))]);
    table.to_string().trim_end().trim_end_matches("= 0").trim_end().into()
}
