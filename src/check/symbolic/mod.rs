//! Decides a model with symbolic values, in rounds that differ in how much they remember.
//!
//! The first is exact, and is enough for most models. It finds the bugs of a counter's first few rounds, but
//! never comes to the end of them, so the next rounds widen loops. If there are still too many cases, a round
//! forgets the outcomes of all tests, and each run that proves unreal names some to remember.

mod assumptions;
mod firings;
mod free_choices;
mod rounds;

use self::rounds::{Goal, Round, Rounds};
use super::docket::{Docket, Inquirer};
use crate::budget::Budget;
use crate::dataflow::{Dataflow, MAX_CHOICES};
use crate::model::{Model, PlaceId, TokenType, TransitionId};
use crate::net::knowledge::Precision;
use crate::symbolic::Program;

/// For one step. Beyond so many, it is faster to split values only when they are tested.
const MAX_CASES: u64 = 2000;
/// For a round that is one of several attempts, besides some for each transition. A counter never needs fewer.
const STORES: usize = 2000;
const STORES_WITH_COUNTERS: usize = 250;
/// For the last attempt, unless `--max-states` asks for more.
const MANY_STORES: usize = 30_000;
const DEPTHS: [u32; 3] = [2, 8, 32];

pub fn is_needed(model: &Model, dataflow: &Dataflow) -> bool {
    let has_few =
        |counts_stated, most| dataflow.most_choices(model, counts_stated).is_some_and(|choices| choices <= most);
    let is_date = |id: PlaceId| matches!(model.places[id].token_type, TokenType::Calendar(_)) && dataflow.sees(id);
    let has_dates = model.places.indices().any(is_date) && dataflow.unknown_origins(model).next().is_some();
    has_dates
        || model.has_guards()
        || !model.probes.is_empty()
        || !has_few(false, MAX_CASES)
        || !has_few(true, MAX_CHOICES as u64)
}

pub fn decide(docket: &mut Docket, budget: &Budget, inquire: &mut impl Inquirer) {
    let program = Program::new(docket.interpreter.model, docket.interpreter.dataflow);
    let (has_loops, extra) = (has_loops(&program), 8 * program.model.transitions.len());
    let exact = |stores| Precision { max_stores: stores, ..Precision::default() };
    let mut rounds = Rounds::new(docket, &program, budget, inquire);
    let first = rounds.first(&exact(Some(extra + if program.has_counters() { STORES_WITH_COUNTERS } else { STORES })));
    let is_large = first.is_full || first.is_late;
    let is_wide = first.is_late || first.lessons.has_met_obstacle;
    if is_large || is_wide {
        rounds.free_choices(&exact(Some(STORES + extra)));
        rounds.tour(&exact(Some(MANY_STORES + extra)), is_wide || !has_loops);
    }
    let widened =
        if has_loops && (first.is_full || first.lessons.wants_more) { widen(&mut rounds, extra) } else { None };
    let latest = widened.as_ref().unwrap_or(&first);
    if (latest.is_full || latest.is_late) && !latest.has_pump {
        for goal in [Goal::Checks, Goal::Firings] {
            refine(&mut rounds, goal, has_loops, extra);
        }
    }
    let thorough = exact(budget.max_states.is_none().then_some(MANY_STORES + extra));
    if is_large && program.has_open_counters() && budget.max_states.is_none() {
        rounds.hunt(&thorough);
    } else if is_large {
        rounds.last(&thorough);
    }
    rounds.finish();
}

/// For a model whose values are all known, but do not come to an end.
pub fn decide_counters(docket: &mut Docket, budget: &Budget, inquire: &mut impl Inquirer) {
    let program = Program::new(docket.interpreter.model, docket.interpreter.dataflow);
    if program.has_counters() {
        let mut rounds = Rounds::new(docket, &program, budget, inquire);
        widen(&mut rounds, 8 * program.model.transitions.len());
        rounds.finish();
    }
}

fn has_loops(program: &Program) -> bool {
    let repeats = program.model.repeating();
    let writes_values = |id: TransitionId| {
        !program.model.transitions[id].results.is_empty() || program.transitions[id].all().next().is_some()
    };
    program.model.transitions.indices().any(|id| repeats[id] && writes_values(id))
}

/// Returns the last round that it took.
fn widen(rounds: &mut Rounds<impl Inquirer>, extra: usize) -> Option<Round> {
    let mut latest = None;
    for depth in DEPTHS {
        let precision = Precision { depth: Some(depth), max_stores: Some(2 * STORES + extra), ..Precision::default() };
        let Some(round) = rounds.next(&precision, Goal::Both) else { break };
        let is_last = round.is_full || round.is_late || round.has_pump || !round.lessons.wants_more;
        latest = Some(round);
        if is_last {
            break;
        }
    }
    latest
}

fn refine(rounds: &mut Rounds<impl Inquirer>, goal: Goal, has_loops: bool, extra: usize) {
    let mut depths = DEPTHS.into_iter().filter(|_| has_loops);
    let mut precision = Precision {
        tracked: Some([].into()),
        depth: depths.next(),
        max_stores: Some(MANY_STORES + extra),
        samples: false,
    };
    while let Some(round) = rounds.next(&precision, goal).filter(|round| !round.is_full && round.lessons.wants_more) {
        let tracked = precision.tracked.get_or_insert_default();
        let known = tracked.len();
        tracked.extend(round.lessons.tests);
        if tracked.len() == known {
            // No path was to blame, so it is the loops that need more.
            tracked.extend(rounds.tests_in_loops());
        }
        if tracked.len() == known {
            let Some(depth) = depths.next() else { return };
            precision.depth = Some(depth);
        }
    }
}
