//! What each check and each diagnostic means, for services that show a rule beside its results.

use serde_json::{Value, json};

use super::message::message;
use crate::catalogue;
use crate::diagnostic::Severity;
use crate::options::Check;

/// `formula` is that of a requirement with this name.
pub fn rule(id: &str, formula: Option<&str>) -> Value {
    let check = Check::ALL.iter().find(|check| check.name() == id);
    let (summary, meaning, help, severity) = match (formula, check, catalogue::code(id)) {
        (None, Some(&check), _) => {
            let [summary, meaning, help] = of_check(check).map(String::from);
            (summary, meaning, help, if check == Check::NoDeadTransitions { Severity::Warning } else { Severity::Error })
        }
        (None, _, Some(code)) => {
            let summary = code.cause.split([';', ':']).next().unwrap_or("").split(". ").next().unwrap_or("");
            (summary.into(), format!("{}.", code.cause), format!("{}.", code.fix), code.severity)
        }
        _ => (
            format!("The requirement `{id}` is not met"),
            format!("The model's author requires this of it: {}", formula.unwrap_or(id)),
            "Follow the run to the step that breaks the requirement. Change the workflow, or the requirement if that run is acceptable.".into(),
            Severity::Error,
        ),
    };
    json!({
        "id": id,
        "shortDescription": message(&summary),
        "fullDescription": message(&meaning),
        "help": message(&help),
        "defaultConfiguration": {"level": severity.name()},
    })
}

fn of_check(check: Check) -> [&'static str; 3] {
    match check {
        Check::DeadlockFree => [
            "The workflow can hang",
            "A run comes to a state in which no transition can fire, before the workflow has finished.",
            "Follow the run to its end, and see what the waiting transitions lack. Make the conditions cover every value, merge alternative branches with one transition each, and take shared resources in the same order everywhere.",
        ],
        Check::CanFinish => [
            "The workflow can lose its way to the end",
            "After some step, no run finishes: each gets stuck, or goes round a loop with no exit.",
            "Look at the step after which it cannot finish. Give the loop an exit, or mend the deadlock that follows.",
        ],
        Check::CleanFinish => [
            "The workflow can finish with work left behind",
            "A run finishes while tokens are still on their way.",
            "Join the parallel branches before the final place, or add a transition that discards what is no longer needed.",
        ],
        Check::NoDeadTransitions => [
            "A transition can never fire",
            "No run fires this transition, with the given initial tokens and any results.",
            "Correct its arcs or conditions, or remove it. If other initial tokens would fire it, set `check.allow.no-dead-transitions` on it, with the reason.",
        ],
        Check::Bounded => [
            "Tokens or operations can pile up without limit",
            "A loop can go round any number of times, and leaves more tokens or running operations each time.",
            "Limit the number of rounds, or give the place a capacity so that the loop waits until it is emptied.",
        ],
        Check::Live => [
            "A transition can be lost for good",
            "After some run, a transition can never fire again.",
            "Find the token that is not given back. If the net is meant to end, state its final places.",
        ],
        Check::Safe => [
            "A place can hold two tokens",
            "In some run, a second token arrives on a place before the first is taken.",
            "Give parallel branches a place each, and join them with one transition.",
        ],
        Check::Reversible => [
            "The net cannot always return to its start",
            "After some run, no steps lead back to the initial state.",
            "Add a way to undo the last step of the run, or to reset the net.",
        ],
        Check::Terminates => [
            "A run can go on for ever",
            "A run can go round a loop without end, under the fairness that is assumed.",
            "Count the rounds in a token and leave the loop after a fixed number, or assume fairness if a real run would leave it.",
        ],
        Check::Deadline => [
            "The deadline can be missed",
            "A run takes longer than the workflow's `check.deadline`, or never finishes.",
            "Shorten the steps on the critical path, run them side by side, add resources, or cut them off with `check.after`.",
        ],
    }
}
