//! Post-agglomeration (Berthelot): fires at once the transitions that wait for nothing but a token on one
//! place, and so removes that place. Sequences and choices collapse by this rule.
//!
//! Preserves endings, firings and endless runs, and the markings of places that those transitions
//! do not touch. It preserves bounds if one of them passes the token on: whatever could pile up
//! on the place can then pile up on the next.

use super::mutable_net::{Fate, Interest, LARGE, Link, MutableNet, Transition};
use super::recipe::Recipe;

/// A producer with more arcs is not copied for each way of a choice.
const MAX_COPIED_ARCS: usize = 24;
/// New transitions beyond those that go.
const MAX_GROWTH: usize = 2;
/// Initial tokens to move on; each adds a step to every trace.
const MAX_MOVED_TOKENS: u64 = 10_000;

pub fn apply(net: &mut MutableNet) {
    for place in net.places() {
        if let Some((producers, consumers)) = neighbours(net, place) {
            agglomerate(net, place, &producers, &consumers);
        }
    }
}

/// The producers and the consumers, if the rule applies.
fn neighbours(net: &MutableNet, id: usize) -> Option<(Vec<usize>, Vec<usize>)> {
    let place = &net.places[id];
    if place.interest == Interest::Always || place.tokens > MAX_MOVED_TOKENS {
        return None;
    }
    let (mut producers, mut consumers, mut is_weighted) = (Vec::new(), Vec::new(), place.tokens > 0);
    for (user, arc) in net.arcs_of(id) {
        if arc.only_adds() && arc.change <= MAX_MOVED_TOKENS as i64 {
            producers.push(user);
            is_weighted |= arc.change > 1;
        } else if arc == Link::TAKES_ONE && outputs(net.transition(user), id).all(|output| is_harmless(net, output)) {
            consumers.push(user);
        } else {
            return None;
        }
    }
    let mut targets = consumers.iter().flat_map(|&consumer| outputs(net.transition(consumer), id));
    let passes_on = targets.any(|(target, _)| !place.is_one_safe || net.places[target].is_one_safe);
    let stays_small = |&producer: &usize| {
        let mut outputs = consumers.iter().flat_map(|&consumer| outputs(net.transition(consumer), id));
        outputs.all(|(target, _)| net.arc(producer, target).is_small())
    };
    let is_worth_it = match consumers.len() {
        0 => false,
        1 => true,
        ways => {
            !is_weighted
                && producers.len() * ways <= producers.len() + ways + MAX_GROWTH
                && producers.iter().all(|&producer| net.transition(producer).arcs.len() <= MAX_COPIED_ARCS)
        }
    };
    (is_worth_it && (passes_on || !(place.is_one_safe || net.needs.bounds)) && producers.iter().all(stays_small))
        .then_some((producers, consumers))
}

fn outputs(consumer: &Transition, input: usize) -> impl Iterator<Item = (usize, Link)> {
    consumer.arcs.iter().filter(move |(place, _)| **place != input).map(|(&place, &arc)| (place, arc))
}

/// Whether adding these tokens early can neither disable anything nor be seen.
fn is_harmless(net: &MutableNet, (id, arc): (usize, Link)) -> bool {
    let place = &net.places[id];
    arc.only_adds()
        && arc.is_small()
        && place.tokens <= LARGE
        && place.limiters == 0
        && place.interest != Interest::Always
}

fn agglomerate(net: &mut MutableNet, place: usize, producers: &[usize], consumers: &[usize]) {
    let consumers: Vec<Transition> = consumers.iter().map(|&id| net.remove_transition(id)).collect();
    let tokens = net.places[place].tokens;
    if tokens > 0 {
        for (target, arc) in outputs(&consumers[0], place) {
            net.places[target].tokens += tokens * arc.change as u64;
        }
        let moves = net.recipes.add(Recipe::Times(consumers[0].recipe, tokens));
        net.prelude.push(moves);
    }
    for &producer in producers {
        let times = net.arc(producer, place).change;
        for (index, consumer) in consumers.iter().enumerate().rev() {
            let id = if index == 0 { producer } else { net.add_transition(net.transition(producer).clone()) };
            for (target, arc) in outputs(consumer, place) {
                let own = net.arc(id, target);
                net.set_arc(id, target, Link { change: own.change + times * arc.change, ..own });
            }
            let rest = net.recipes.add(Recipe::Times(consumer.recipe, times as u64));
            net.revise(id, |first| Recipe::Then(first, rest));
        }
    }
    net.remove_place(place, Fate::Constant(0));
    net.has_fewer_states = true;
}
