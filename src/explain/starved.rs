//! Finds the wait that is the real cause of a false condition, as when a count stays too low
//! because the work to be counted gets no licence.

use super::tested::tested_values;
use crate::interpreter::{Hindrance, State};
use crate::model::{ByPlace, ByTransition, Goal, Model, PlaceId, Transition, TransitionId};

/// A transition that has work, and that no change to a condition would give its missing token.
pub struct Starved {
    pub transition: TransitionId,
    pub missing: PlaceId,
}

/// `held_back` are the transitions that have their tokens. There is a cause only if it accounts for all of them.
pub fn cause(model: &Model, goal: &Goal, state: &State, held_back: &[(TransitionId, &Hindrance)]) -> Option<Starved> {
    let mut users = model.by_place(Vec::new());
    for (id, transition) in model.transitions.iter_enumerated() {
        for touch in transition.touches().iter().filter(|touch| touch.needs > 0) {
            users[touch.place].push(id);
        }
    }
    let mut tested = Vec::new();
    for &(id, hindrance) in held_back {
        let Hindrance::False(condition, binding) = hindrance else { return None };
        tested.push(Vec::from_iter(tested_values(&model.transitions[id], condition, binding).map(|tested| tested.1)));
    }
    let mut is_contested = model.by_place(false);
    let mut is_held_back = model.by_transition(false);
    for &(id, _) in held_back {
        is_held_back[id] = true;
        taken(&model.transitions[id]).for_each(|place| is_contested[place] = true);
    }
    let may_be_filled = fillable(model, state, &users);
    // One that competes for a token with a held-back transition is only the branch not taken.
    let is_work = |place: PlaceId| goal.strands[place] && !state.places[place].is_empty() && !is_contested[place];
    let mut starved = Vec::new();
    for (id, transition) in model.transitions.iter_enumerated() {
        let mut lacking = transition.touches().iter().filter(|touch| state.places[touch.place].len() < touch.needs);
        if let Some(touch) = lacking.find(|touch| !may_be_filled[touch.place])
            && taken(transition).any(is_work)
        {
            starved.push(Starved { transition: id, missing: touch.place });
        }
    }
    // A resource that has run out comes before a join that waits for the work.
    starved.sort_by_key(|starved| model.places[starved.missing].starts_empty());
    let changers = changers(model, &users, &is_held_back, &starved);
    let causes = tested.iter().map(|places| places.iter().filter_map(|&place| changers[place]).min());
    let first = causes.collect::<Option<Vec<usize>>>()?.into_iter().min()?;
    Some(starved.swap_remove(first))
}

fn taken(transition: &Transition) -> impl Iterator<Item = PlaceId> {
    transition.touches().iter().filter(|touch| touch.takes > 0).map(|touch| touch.place)
}

fn filled(transition: &Transition) -> impl Iterator<Item = PlaceId> {
    transition.touches().iter().filter(|touch| touch.adds > 0).map(|touch| touch.place)
}

/// For each place, whether it could get a token if every condition were true and no token were used up.
fn fillable(model: &Model, state: &State, users: &ByPlace<Vec<TransitionId>>) -> ByPlace<bool> {
    let is_short = |id: TransitionId, place: PlaceId| {
        model.transitions[id].touch(place).is_some_and(|touch| state.places[place].len() < touch.needs)
    };
    let shortages = |id: TransitionId| model.transitions[id].touches().iter().filter(|t| is_short(id, t.place)).count();
    let mut missing: ByTransition<usize> = model.transitions.indices().map(shortages).collect();
    let mut ready: Vec<TransitionId> = missing.indices().filter(|&id| missing[id] == 0).collect();
    let mut is_filled = model.by_place(false);
    while let Some(id) = ready.pop() {
        for place in filled(&model.transitions[id]) {
            if std::mem::replace(&mut is_filled[place], true) {
                continue;
            }
            for &user in users[place].iter().filter(|&&user| is_short(user, place)) {
                missing[user] -= 1;
                if missing[user] == 0 {
                    ready.push(user);
                }
            }
        }
    }
    is_filled
}

/// For each place, the first of the starved transitions whose work would go on to take or overwrite its token.
fn changers(
    model: &Model,
    users: &ByPlace<Vec<TransitionId>>,
    is_held_back: &ByTransition<bool>,
    starved: &[Starved],
) -> ByPlace<Option<usize>> {
    let mut changers = model.by_place(None);
    let (mut is_followed, mut is_reached) = (is_held_back.clone(), model.by_place(false));
    for (index, starved) in starved.iter().enumerate() {
        let mut pending = vec![starved.transition];
        while let Some(id) = pending.pop() {
            if std::mem::replace(&mut is_followed[id], true) {
                continue;
            }
            for touch in model.transitions[id].touches() {
                // To take a token for good is to compete for it, which changes no value.
                if touch.replaces || (touch.takes > 0 && touch.adds > 0) {
                    changers[touch.place].get_or_insert(index);
                }
                if touch.adds > touch.takes && !std::mem::replace(&mut is_reached[touch.place], true) {
                    pending.extend(&users[touch.place]);
                }
            }
        }
    }
    changers
}
