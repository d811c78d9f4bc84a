//! Removes places that are never the only thing that disables a transition, as the state equation
//! shows. Preserves everything but their own markings and bounds.

use super::mutable_net::{Fate, Interest, MutableNet};
use crate::budget::Budget;
use crate::model::Query;
use crate::net::structure::{Equation, Solution};
use crate::net::{Guard, Net};

const MAX_PLACES: usize = 400;

pub fn apply(net: &mut MutableNet, original: &Net, budget: &Budget) -> bool {
    if net.needs.bounds || budget.check().is_err() || net.places().count() > MAX_PLACES {
        return false;
    }
    let before = net.fates.len();
    let (rules, start, counter_of) = net.compile();
    let plain = original.derive(rules, start, budget);
    // Each removal leaves the runs as they were, so the equation stays true.
    let Some(mut equation) = Equation::new(&plain, budget) else { return false };
    for id in net.places() {
        let is_decisive = |(user, _)| {
            let guards = net.transition(user).arcs.iter().filter_map(|(&place, arc)| {
                let holds = Guard { counter: counter_of[place]?, least: arc.least, most: arc.most }.query();
                Some(if place == id { !holds } else { holds })
            });
            !matches!(equation.solve(&plain.relaxed(&Query::all(guards))), Solution::None)
        };
        let place = &net.places[id];
        if place.interest == Interest::Never
            && !place.is_one_safe
            && !net.arcs_of(id).filter(|(_, arc)| arc.tests()).any(is_decisive)
        {
            net.remove_place(id, Fate::Constant(0));
        }
    }
    net.fates.len() > before
}
