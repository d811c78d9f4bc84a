//! Which places the cases of a workflow share, where the author has not said.

use crate::model::{ByPlace, Goal, Model, PlaceId, Transition, Written};

/// A resource starts with tokens, which are taken and given back as they were.
pub fn shared_places(model: &Model) -> ByPlace<bool> {
    let (roles, has_data, is_given_back) = (model.roles(), places_with_data(model), given_back_on_the_way_out(model));
    let (mut is_taken, mut sets_going) = (model.by_place(false), model.by_place(false));
    for transition in &model.transitions {
        let needed = Vec::from_iter(transition.touches().iter().filter(|touch| touch.needs > 0));
        for touch in needed.iter().filter(|touch| touch.takes > 0) {
            is_taken[touch.place] = true;
            sets_going[touch.place] |= needed.len() == 1;
        }
    }
    let is_stock = |id: PlaceId| is_taken[id] && !model.places[id].tokens.is_empty();
    let is_refilled = |id: PlaceId| is_stock(id) && roles[id].produced && !model.places[id].is_input && !has_data[id];
    // A loop may refill the start too. One of the places must be that.
    let has_start =
        model.places.indices().any(|id| is_stock(id) && (!is_refilled(id) || (sets_going[id] && !is_given_back[id])));
    let is_resource = |id: PlaceId| {
        is_refilled(id) && (is_given_back[id] || (has_start && !sets_going[id])) && !is_retried(model, id)
    };
    model.places.iter_enumerated().map(|(id, place)| place.is_shared.unwrap_or_else(|| is_resource(id))).collect()
}

/// Tells a case's own input from a resource: it is put back only to try again, and a try that succeeds keeps it.
fn is_retried(model: &Model, id: PlaceId) -> bool {
    let fills = |transition: &Transition, place: PlaceId| transition.touch(place).is_some_and(|it| it.adds > 0);
    let takers = |place| model.transitions.iter().filter(move |it| it.touch(place).is_some_and(|it| it.takes > 0));
    let outputs = |transition: &Transition| {
        let filled = transition.touches().iter().filter(|it| it.adds > 0).map(|it| it.place);
        Vec::from_iter(filled.filter(|&place| model.places[place].tokens.is_empty()))
    };
    let tries_again = |filler| outputs(filler).into_iter().flat_map(takers).any(|next| next.touch(id).is_some());
    if !model.transitions.iter().filter(|it| fills(it, id)).all(tries_again) {
        return false;
    }
    let mut is_reached = model.by_place(false);
    let mut pending = Vec::from_iter(takers(id).filter(|it| !fills(it, id)).flat_map(outputs));
    while let Some(place) = pending.pop() {
        if !std::mem::replace(&mut is_reached[place], true) {
            pending.extend(takers(place).filter(|it| !fills(it, id)).flat_map(outputs));
        }
    }
    Goal::of(model).kind.final_places().into_iter().any(|place| is_reached[place])
}

/// Those that can get a result or a computed value, such as a count of attempts. That is the data of one case.
fn places_with_data(model: &Model) -> ByPlace<bool> {
    let (mut copied_to, mut pending) = (model.by_place(Vec::new()), Vec::new());
    for transition in &model.transitions {
        for (place, written) in transition.writes().filter(|(_, written)| !matches!(written, Written::Control)) {
            let copy = written.expression().filter(|expression| expression.term().is_variable());
            match copy.and_then(|copy| transition.variable(copy.uses.variables.first()?)) {
                Some(variable) => copied_to[variable.place].push(place),
                None => pending.push(place),
            }
        }
    }
    let mut has_data = model.by_place(false);
    while let Some(place) = pending.pop() {
        has_data[place] = true;
        pending.append(&mut copied_to[place]);
    }
    has_data
}

/// Tells a resource from a start that a loop leads back to: after the step that fills the start, the
/// case has no token that leads on to a final place.
fn given_back_on_the_way_out(model: &Model) -> ByPlace<bool> {
    let mut fillers = model.by_place(Vec::<&Transition>::new());
    for transition in &model.transitions {
        transition.touches().iter().filter(|it| it.adds > 0).for_each(|it| fillers[it.place].push(transition));
    }
    let (mut is_given_back, mut is_seen) = (model.by_place(false), model.by_place(false));
    let mut pending = Goal::of(model).kind.final_places();
    while let Some(place) = pending.pop() {
        if !model.places[place].tokens.is_empty() || std::mem::replace(&mut is_seen[place], true) {
            continue;
        }
        for touch in fillers[place].iter().flat_map(|transition| transition.touches()) {
            is_given_back[touch.place] |= touch.adds > 0;
            pending.extend((touch.needs > 0).then_some(touch.place));
        }
    }
    is_given_back
}
