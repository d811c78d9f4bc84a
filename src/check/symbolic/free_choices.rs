//! Takes conditions without gaps for free choices. That adds runs, but no deadlock is lost, and what holds for all runs
//! then holds for the real ones. It often leaves no values at all, so that every engine applies.

use std::time::Duration;

use super::is_needed;
use crate::budget::Budget;
use crate::check::docket::{Docket, Inquirer};
use crate::check::items::Item;
use crate::dataflow::{Dataflow, Sight};
use crate::diagnostic::Severity;
use crate::engines::{Ruling, Technique};
use crate::explain::assumptions;
use crate::interpreter::Interpreter;
use crate::model::{Property, Query};
use crate::net::Net;
use crate::net::knowledge::Precision;
use crate::options::{Check, Fairness};
use crate::report::Verdict;
use crate::symbolic::Program;

/// If other conditions are left that need symbols, they may be what makes the model large.
const TIME_WITH_SYMBOLS: Duration = Duration::from_secs(1);

/// Those of the items with these indices that it proves.
pub fn prove(
    docket: &mut Docket,
    program: &Program,
    precision: &Precision,
    mut open: Vec<usize>,
    budget: &Budget,
    inquire: &mut impl Inquirer,
) -> Vec<(usize, Ruling)> {
    open.retain(|&index| is_about_all_runs(docket.items[index]));
    let free = budget.optional(|| program.without_gaps()).unwrap_or_default();
    if open.is_empty() || free.is_empty() {
        return Vec::new();
    }
    let mut model = program.model.clone();
    free.into_iter().for_each(|id| model.transitions[id].conditions.clear());
    // A run that is fair among the real choices need not be so among the free ones.
    (model.fairness, model.probes, model.requirements) = (Fairness::None, Vec::new(), Vec::new());
    let dataflow = Dataflow::of(&model, Sight::Conditions);
    let interpreter = Interpreter::new(&model, &dataflow);
    let rest = is_needed(&model, &dataflow).then(|| Program::new(&model, &dataflow));
    let budget = &if rest.is_some() { budget.part(TIME_WITH_SYMBOLS) } else { budget.clone() };
    let net = match &rest {
        Some(rest) => Net::symbolic(interpreter, rest, precision, budget),
        None => Net::new(interpreter, budget),
    };
    let Ok(net) = net else { return Vec::new() };
    let mut trial = Docket::new(interpreter, docket.goal, docket.options, docket.tuning, budget);
    trial.items = open.iter().map(|&index| docket.items[index]).collect();
    if trial.items.iter().copied().any(needs_an_end) {
        trial.items.push(Item::Check(Check::Terminates, Severity::Error));
    }
    let all = Vec::from_iter(0..trial.items.len());
    let rulings = trial.ask(trial.subject(&net, budget), &all, false, inquire).rulings;
    let ends = rulings.last().is_some_and(|ruling| ruling.verdict == Verdict::Holds);
    let mut proved = Vec::from_iter(open.into_iter().zip(rulings));
    proved.retain(|(index, ruling)| ruling.verdict == Verdict::Holds && (ends || !needs_an_end(docket.items[*index])));
    proved.iter_mut().for_each(|(_, ruling)| ruling.method.0.insert(0, Technique::FreeChoices));
    if !proved.is_empty()
        && rest.is_none()
        && !model.transitions.iter().all(|transition| transition.conditions.is_empty())
    {
        docket.remarks.extend(assumptions::notes(interpreter));
    }
    proved
}

fn is_about_all_runs(item: Item) -> bool {
    let requirement = match item {
        Item::Check(check, _) => return !matches!(check, Check::NoDeadTransitions | Check::Live | Check::Reversible),
        Item::Requirement(requirement) => requirement,
    };
    let is_universal = match &requirement.property {
        property @ Property::Ctl(_) => property.reachability().is_some_and(|(_, is_wanted)| !is_wanted),
        _ => true,
    };
    is_universal
        && !requirement.property.has_atom(|it| matches!(it, Query::Enabled(_) | Query::Ready(_) | Query::Value(_)))
}

/// These count on a loop being left if it can be, and a free choice may be the way out that the real loop lacks.
fn needs_an_end(item: Item) -> bool {
    match item {
        Item::Check(check, _) => matches!(check, Check::CanFinish | Check::Deadline),
        Item::Requirement(requirement) => matches!(requirement.property, Property::Within { .. }),
    }
}
