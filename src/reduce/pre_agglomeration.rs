//! Puts off a transition that competes with no other until its one output token is needed, and so
//! removes the place between.
//!
//! Preserves endless runs, bounds, and the markings of places that it does not touch. It preserves
//! endings, except that the transition may still be due in one, and the firings of all others.

use super::recipe::Recipe;
use super::sketch::{Arc, Fate, Interest, Sketch};

/// A producer with more arcs is not copied into several consumers.
const MOST_COPIED_ARCS: usize = 8;

pub fn apply(sketch: &mut Sketch) -> bool {
    let before = sketch.fates.len();
    for place in sketch.places() {
        let Some((producer, consumers)) = neighbours(sketch, place) else { continue };
        let producer = sketch.remove_transition(producer);
        for consumer in consumers {
            for (&input, &arc) in producer.arcs.iter().filter(|(input, _)| **input != place) {
                sketch.set_arc(consumer, input, Arc { change: arc.change + sketch.arc(consumer, input).change, ..arc });
            }
            sketch.revise(consumer, |own| Recipe::Then(producer.recipe, own));
        }
        sketch.delayed.push(producer.recipe);
        sketch.remove_place(place, Fate::Constant(0));
        sketch.has_fewer_states = true;
    }
    sketch.fates.len() > before
}

fn neighbours(sketch: &Sketch, id: usize) -> Option<(usize, Vec<usize>)> {
    let place = &sketch.places[id];
    if place.interest != Interest::Never
        || place.tokens > 0
        || place.testers == 0
        || place.users.len() != place.testers + 1
    {
        return None;
    }
    let (consumers, others): (Vec<usize>, Vec<usize>) =
        place.users.iter().partition(|&&user| sketch.arc(user, id) == Arc::TAKES_ONE);
    let [producer] = others[..] else { return None };
    let arcs = &sketch.transition(producer).arcs;
    let inputs = || arcs.iter().filter(|(input, _)| **input != id).map(|(&input, &arc)| (&sketch.places[input], arc));
    let applies = arcs[&id] == Arc { change: 1, ..Arc::NONE }
        && (consumers.len() == 1 || arcs.len() <= MOST_COPIED_ARCS)
        && inputs().all(|(input, arc)| arc.only_takes() && input.testers == 1 && input.interest == Interest::Never)
        && inputs().any(|(input, _)| input.is_single || !place.is_single);
    applies.then_some((producer, consumers))
}
