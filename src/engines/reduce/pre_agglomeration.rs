//! Pre-agglomeration (Berthelot): puts off a transition that competes with no other until its one output
//! token is needed, and so removes the place between.
//!
//! Preserves endless runs, bounds, and the markings of places that it does not touch. It preserves
//! endings, except that the transition may still be due in one, and the firings of all others.

use super::mutable_net::{Fate, Interest, Link, MutableNet};
use super::recipe::Recipe;

/// A producer with more arcs is not copied into several consumers.
const MAX_COPIED_ARCS: usize = 8;

pub fn apply(net: &mut MutableNet) {
    for place in net.places() {
        let Some((producer, consumers)) = neighbours(net, place) else { continue };
        let producer = net.remove_transition(producer);
        for consumer in consumers {
            for (&input, &arc) in producer.arcs.iter().filter(|(input, _)| **input != place) {
                net.set_arc(consumer, input, Link { change: arc.change + net.arc(consumer, input).change, ..arc });
            }
            net.revise(consumer, |own| Recipe::Then(producer.recipe, own));
        }
        net.delayed.push(producer.recipe);
        net.remove_place(place, Fate::Constant(0));
        net.has_fewer_states = true;
    }
}

fn neighbours(net: &MutableNet, id: usize) -> Option<(usize, Vec<usize>)> {
    let place = &net.places[id];
    if place.interest != Interest::Never
        || place.tokens > 0
        || place.testers == 0
        || place.users.len() != place.testers + 1
    {
        return None;
    }
    let (consumers, others): (Vec<usize>, Vec<usize>) =
        place.users.iter().partition(|&&user| net.arc(user, id) == Link::TAKES_ONE);
    let [producer] = others[..] else { return None };
    let arcs = &net.transition(producer).arcs;
    let inputs = || arcs.iter().filter(|(input, _)| **input != id).map(|(&input, &arc)| (&net.places[input], arc));
    let applies = arcs[&id] == Link { change: 1, ..Link::NONE }
        && (consumers.len() == 1 || arcs.len() <= MAX_COPIED_ARCS)
        && inputs().all(|(input, arc)| arc.only_takes() && input.testers == 1 && input.interest == Interest::Never)
        && inputs().any(|(input, _)| input.is_one_safe || !place.is_one_safe);
    applies.then_some((producer, consumers))
}
