//! Fires at once the transitions that wait for nothing but a token on one place, and so removes that
//! place. Sequences and choices collapse by this rule.
//!
//! Preserves endings, firings and endless runs, and the markings of places that those transitions
//! do not touch. It preserves bounds if one of them passes the token on: whatever could pile up
//! on the place can then pile up on the next.

use super::recipe::Recipe;
use super::sketch::{Arc, Fate, Interest, LARGE, Sketch, Transition};

/// A producer with more arcs is not copied for each way of a choice.
const MOST_COPIED_ARCS: usize = 24;
/// New transitions beyond those that go.
const MOST_GROWTH: usize = 2;
/// Initial tokens to move on; each adds a step to every trace.
const MOST_MOVED_TOKENS: u64 = 10_000;

pub fn apply(sketch: &mut Sketch) -> bool {
    let before = sketch.fates.len();
    for place in sketch.places() {
        if let Some((producers, consumers)) = neighbours(sketch, place) {
            agglomerate(sketch, place, &producers, &consumers);
        }
    }
    sketch.fates.len() > before
}

/// The producers and the consumers, if the rule applies.
fn neighbours(sketch: &Sketch, id: usize) -> Option<(Vec<usize>, Vec<usize>)> {
    let place = &sketch.places[id];
    if place.interest == Interest::Always || place.tokens > MOST_MOVED_TOKENS {
        return None;
    }
    let (mut producers, mut consumers, mut is_weighted) = (Vec::new(), Vec::new(), place.tokens > 0);
    for (user, arc) in sketch.arcs_of(id) {
        if arc.only_adds() && arc.change <= MOST_MOVED_TOKENS as i64 {
            producers.push(user);
            is_weighted |= arc.change > 1;
        } else if arc == Arc::TAKES_ONE
            && outputs(sketch.transition(user), id).all(|output| is_harmless(sketch, output))
        {
            consumers.push(user);
        } else {
            return None;
        }
    }
    let mut targets = consumers.iter().flat_map(|&consumer| outputs(sketch.transition(consumer), id));
    let passes_on = targets.any(|(target, _)| !place.is_single || sketch.places[target].is_single);
    let stays_small = |&producer: &usize| {
        let mut outputs = consumers.iter().flat_map(|&consumer| outputs(sketch.transition(consumer), id));
        outputs.all(|(target, _)| sketch.arc(producer, target).is_small())
    };
    let is_worth_it = match consumers.len() {
        0 => false,
        1 => true,
        ways => {
            !is_weighted
                && producers.len() * ways <= producers.len() + ways + MOST_GROWTH
                && producers.iter().all(|&producer| sketch.transition(producer).arcs.len() <= MOST_COPIED_ARCS)
        }
    };
    (is_worth_it && (passes_on || !(place.is_single || sketch.needs.bounds)) && producers.iter().all(stays_small))
        .then_some((producers, consumers))
}

fn outputs(consumer: &Transition, input: usize) -> impl Iterator<Item = (usize, Arc)> {
    consumer.arcs.iter().filter(move |(place, _)| **place != input).map(|(&place, &arc)| (place, arc))
}

/// Whether adding these tokens early can neither disable anything nor be seen.
fn is_harmless(sketch: &Sketch, (id, arc): (usize, Arc)) -> bool {
    let place = &sketch.places[id];
    arc.only_adds()
        && arc.is_small()
        && place.tokens <= LARGE
        && place.limiters == 0
        && place.interest != Interest::Always
}

fn agglomerate(sketch: &mut Sketch, place: usize, producers: &[usize], consumers: &[usize]) {
    let consumers: Vec<Transition> = consumers.iter().map(|&id| sketch.remove_transition(id)).collect();
    let tokens = sketch.places[place].tokens;
    if tokens > 0 {
        for (target, arc) in outputs(&consumers[0], place) {
            sketch.places[target].tokens += tokens * arc.change as u64;
        }
        let moves = sketch.recipes.add(Recipe::Times(consumers[0].recipe, tokens));
        sketch.prelude.push(moves);
    }
    for &producer in producers {
        let times = sketch.arc(producer, place).change;
        for (index, consumer) in consumers.iter().enumerate().rev() {
            let id = if index == 0 { producer } else { sketch.add_transition(sketch.transition(producer).clone()) };
            for (target, arc) in outputs(consumer, place) {
                let own = sketch.arc(id, target);
                sketch.set_arc(id, target, Arc { change: own.change + times * arc.change, ..own });
            }
            let rest = sketch.recipes.add(Recipe::Times(consumer.recipe, times as u64));
            sketch.revise(id, |first| Recipe::Then(first, rest));
        }
    }
    sketch.remove_place(place, Fate::Constant(0));
    sketch.has_fewer_states = true;
}
