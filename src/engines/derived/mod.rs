//! What engines share that decide a simpler model in place of the original.
//!
//! A derived model keeps the numbers of the original's places and transitions, and may add more. So a query
//! or a formula can be asked of both, though their counters and rules differ. The original states times, so it
//! has no inhibitor or reset arcs.

mod lemma;
mod retelling;
mod timing;

pub use self::lemma::Lemma;
pub use self::retelling::{Retelling, RetoldStep, rules_by_cause};
pub use self::timing::Timing;
use crate::budget::Budget;
use crate::dataflow::{Dataflow, Sight};
use crate::explain::Subject;
use crate::interpreter::Interpreter;
use crate::model::{
    Arc, ArcKind, ByPlace, Formula, Goal, Model, Place, PlaceId, Property, Query, Touch, Transition, TransitionId,
};
use crate::net::Net;
use crate::space::Explorer;

/// Compiles a derived model. It has the original's goal, and has finished only where `finished` holds.
pub fn with_subject<T>(
    original: Subject,
    model: &Model,
    finished: Query,
    budget: &Budget,
    analyse: impl FnOnce(Subject) -> Option<T>,
) -> Option<T> {
    let mut strands = original.goal.strands.clone();
    strands.resize(model.places.len(), false);
    let goal = &Goal {
        kind: original.goal.kind.clone(),
        dead_ends: Vec::new(),
        strands,
        finished,
        clean: original.goal.clean.clone(),
    };
    with_goal(original, model, goal, budget, analyse)
}

/// The same with any goal, for a model that need not keep the original's numbers.
pub fn with_goal<T>(
    original: Subject,
    model: &Model,
    goal: &Goal,
    budget: &Budget,
    analyse: impl FnOnce(Subject) -> Option<T>,
) -> Option<T> {
    let dataflow = Dataflow::of(model, Sight::Conditions);
    let interpreter = Interpreter::new(model, &dataflow);
    let net = &Net::new(interpreter, original.budget()).ok()?;
    analyse(Subject { model, goal, interpreter, explorer: Explorer { net, budget, ..original.explorer } })
}

/// A new place, which starts empty.
pub fn add_place(model: &mut Model) -> PlaceId {
    model.places.push(Place::new("", model.span.clone()))
}

pub fn add_arc(model: &mut Model, id: TransitionId, kind: ArcKind, place: PlaceId, weight: u64) {
    let transition = &mut model.transitions[id];
    let arc = Arc { kind, place, weight, span: transition.span.clone() };
    transition.set_arcs(transition.arcs().iter().cloned().chain([arc]).collect());
}

/// By place: the transitions with any arc to it.
pub fn neighbours(model: &Model) -> ByPlace<Vec<TransitionId>> {
    let mut neighbours = model.by_place(Vec::new());
    for (id, transition) in model.transitions.iter_enumerated() {
        transition.touches().iter().for_each(|touch| neighbours[touch.place].push(id));
    }
    neighbours
}

pub fn needed(transition: &Transition) -> impl Iterator<Item = &Touch> {
    transition.touches().iter().filter(|touch| touch.needs > 0)
}

pub fn has_tokens(transition: &Transition) -> Query {
    Query::conjunction(needed(transition).map(|touch| Query::holds_at_least(touch.place, touch.needs)))
}

/// No capacity can block it.
pub fn always_has_room(model: &Model, id: TransitionId) -> bool {
    model.transitions[id].touches().iter().all(|touch| touch.adds == 0 || model.places[touch.place].capacity.is_none())
}

/// Whether every run that violates it has a beginning that does, however that goes on.
pub fn is_safety(property: &Property) -> bool {
    fn awaits_nothing(formula: &Formula, truth: bool) -> bool {
        match formula {
            Formula::Until(..) if truth => false,
            Formula::Not(inner) => awaits_nothing(inner, !truth),
            _ => formula.parts().into_iter().all(|part| awaits_nothing(part, truth)),
        }
    }
    match property {
        Property::Ltl(formula) => awaits_nothing(formula, true),
        Property::AtMost(..) => true,
        Property::Ctl(_) | Property::Within { .. } => false,
    }
}

/// What a run that violates a linear property satisfies.
pub fn negation(property: &Property) -> Formula {
    property.formula().map_or(Formula::TRUE, |formula| !formula.clone())
}
