//! Removes places that are never the only thing that disables a transition, as the state equation
//! shows. Preserves everything but their own markings and bounds.

use super::sketch::{Fate, Interest, Sketch};
use crate::model::Query;
use crate::net::{Guard, Net};
use crate::prove::{Equation, Solution};
use crate::search::Budget;

const MOST_PLACES: usize = 400;

pub fn apply(sketch: &mut Sketch, original: &Net, budget: &Budget) -> bool {
    if sketch.needs.bounds || budget.check().is_err() || sketch.places().count() > MOST_PLACES {
        return false;
    }
    let before = sketch.fates.len();
    let (rules, start, counter_of) = sketch.compile();
    let net = original.derive(rules, start, budget);
    // Each removal leaves the runs as they were, so the equation stays true.
    let Some(mut equation) = Equation::new(&net, budget) else { return false };
    for id in sketch.places() {
        let is_decisive = |(user, _)| {
            let guards = sketch.transition(user).arcs.iter().filter_map(|(&place, arc)| {
                let holds = Guard { counter: counter_of[place]?, least: arc.least, most: arc.most }.query();
                Some(if place == id { !holds } else { holds })
            });
            !matches!(equation.solve(&net.relaxed(&Query::all(guards))), Solution::None)
        };
        let place = &sketch.places[id];
        if place.interest == Interest::Never
            && !place.is_single
            && !sketch.arcs_of(id).filter(|(_, arc)| arc.tests()).any(is_decisive)
        {
            sketch.remove_place(id, Fate::Constant(0));
        }
    }
    sketch.fates.len() > before
}
