//! Implicit places: removes places that are never the only thing that disables a transition, as the state
//! equation shows. Preserves everything but their own markings and bounds.

use super::mutable_net::{Fate, Interest, MutableNet};
use crate::budget::Budget;
use crate::model::Query;
use crate::net::Guard;
use crate::net::structure::{Equation, Solution};

const MAX_PLACES: usize = 400;

pub fn apply(net: &mut MutableNet, budget: &Budget) {
    if net.needs.bounds || budget.check().is_err() || net.places().count() > MAX_PLACES {
        return;
    }
    let (plain, counter_of) = net.compile();
    // Each removal leaves the runs as they were, so the equation stays true.
    let Some(mut equation) = Equation::new(&plain, budget) else { return };
    for id in net.places() {
        let is_decisive = |(user, _)| {
            let guards = net.transition(user).arcs.iter().filter_map(|(&place, arc)| {
                let holds = Guard { counter: counter_of[place]?, least: arc.least, most: arc.most }.query();
                Some(if place == id { !holds } else { holds })
            });
            !matches!(equation.solve(&Query::all(guards).rewritten(true, &|atom, _| atom.clone())), Solution::None)
        };
        let place = &net.places[id];
        if place.interest == Interest::Never
            && !place.is_one_safe
            && !net.arcs_of(id).filter(|(_, arc)| arc.tests()).any(is_decisive)
        {
            net.remove_place(id, Fate::Constant(0));
        }
    }
}
