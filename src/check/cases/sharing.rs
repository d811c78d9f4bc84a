//! Which places the cases of a workflow share, where the author has not said.

use crate::model::{ByPlace, Goal, Model, PlaceId, Transition, Written};

/// A resource starts with tokens, which are taken and given back as they were.
pub fn shared_places(model: &Model) -> ByPlace<bool> {
    let (roles, mut is_own) = (model.roles(), model.by_place(false));
    let mut is_taken = model.by_place(false);
    for transition in &model.transitions {
        for (place, written) in transition.writes() {
            is_own[place] |= is_new_value(written);
        }
        transition.touches().iter().for_each(|touch| is_taken[touch.place] |= touch.takes > 0);
        // What is enough to set a step going is where a case starts, even if a loop leads back to it.
        if let [only] = Vec::from_iter(transition.touches().iter().filter(|touch| touch.needs > 0))[..] {
            is_own[only.place] |= only.takes > 0;
        }
    }
    let is_resource = |id: PlaceId| {
        let place = &model.places[id];
        !place.tokens.is_empty() && !place.is_input && roles[id].produced && is_taken[id] && !is_own[id]
    };
    let mut is_shared: ByPlace<bool> = model.places.indices().map(is_resource).collect();
    let starts_a_case = |id: PlaceId| !is_shared[id] && is_taken[id] && !model.places[id].tokens.is_empty();
    if !model.places.indices().any(starts_a_case) {
        let is_given_back = given_back_on_the_way_out(model);
        is_shared.iter_mut().zip(is_given_back).for_each(|(is_shared, is_given_back)| *is_shared &= is_given_back);
    }
    model.places.iter().zip(is_shared).map(|(place, guess)| place.is_shared.unwrap_or(guess)).collect()
}

/// Such as a count of attempts, or a result. These are the data of one case.
fn is_new_value(written: &Written) -> bool {
    match written {
        Written::Control => false,
        Written::Result(_) => true,
        Written::Expression(expression) => !expression.term().is_variable(),
    }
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
