//! A result that only chooses the next transition becomes a free choice, so that no queue of results is kept.
//!
//! The choice is then made a step later. Markings and endings stay as they are, but more transitions are enabled.

use crate::budget::checkpoint;
use crate::engines::derived::{always_has_room, needed, neighbours};
use crate::interpreter::Interpreter;
use crate::model::{Model, PlaceId, Touch, TransitionId};
use crate::xpath::Value;

/// Changes `untimed`, and returns the transitions that have lost their conditions.
pub fn make_free(timed: Interpreter, untimed: &mut Model) -> Vec<TransitionId> {
    let neighbours = neighbours(timed.model);
    let places = timed.model.places.indices().filter(|&place| timed.dataflow.sees(place));
    let freed = Vec::from_iter(places.filter_map(|place| branches(timed, place, &neighbours[place])).flatten());
    freed.iter().for_each(|&id| untimed.transitions[id].conditions.clear());
    freed
}

/// The transitions that take from the place, if each token has one, and each could have had any.
fn branches(timed: Interpreter, place: PlaceId, neighbours: &[TransitionId]) -> Option<Vec<TransitionId>> {
    let model = timed.model;
    (model.places[place].tokens.is_empty() && model.places[place].values.is_empty()).then_some(())?;
    let needs_it = |&id: &TransitionId| needed(&model.transitions[id]).any(|touch| touch.place == place);
    let branches = Vec::from_iter(neighbours.iter().copied().filter(needs_it));
    branches.iter().all(|&id| depends_on_value_alone(timed, id)).then_some(())?;
    for &source in neighbours.iter().filter(|&&id| model.transitions[id].writes().any(|write| write.0 == place)) {
        let mut is_chosen = vec![false; branches.len()];
        for value in fresh_values(timed, source)? {
            checkpoint();
            let takers = branches.iter().map(|&id| accepts(model, id, &value)).collect::<Option<Vec<bool>>>()?;
            takers.contains(&true).then_some(())?;
            is_chosen.iter_mut().zip(takers).for_each(|(is_chosen, takes)| *is_chosen |= takes);
        }
        (!is_chosen.contains(&false)).then_some(())?;
    }
    Some(branches)
}

fn depends_on_value_alone(Interpreter { model, dataflow, .. }: Interpreter, id: TransitionId) -> bool {
    let transition = &model.transitions[id];
    matches!(Vec::from_iter(needed(transition))[..], [Touch { takes: 1, replaces: false, .. }])
        && always_has_room(model, id)
        && model.trigger(id).is_none()
        && dataflow.kept(id).is_empty()
}

/// What a transition may write, if that is one token which tells nothing about any other.
fn fresh_values(Interpreter { model, dataflow, .. }: Interpreter, id: TransitionId) -> Option<Vec<Value>> {
    let seen = Vec::from_iter(model.transitions[id].writes().filter(|write| dataflow.sees(write.0)));
    let ([(_, written)], []) = (&seen[..], dataflow.kept(id)) else { return None };
    let outcomes = dataflow.outcomes(model, id, &[]).ok()?;
    outcomes.iter().map(|outcome| outcome.token(model, id, written, &[]).ok()).collect()
}

fn accepts(model: &Model, id: TransitionId, value: &Value) -> Option<bool> {
    let transition = &model.transitions[id];
    let scope = Vec::from_iter(transition.variables.iter().map(|variable| (variable.name.as_str(), value)));
    transition.conditions.iter().try_fold(true, |all, condition| Some(all && condition.holds(&scope).ok()?))
}
