//! Elimination of self-loop transitions: removes those that change nothing. Where endings or firings matter,
//! another transition must have the same tests, and then stands for both.
//! Preserves everything but endless runs.

use hashbrown::HashMap;

use super::mutable_net::{MutableNet, Transition};
use super::recipe::Recipe;

pub fn apply(net: &mut MutableNet) {
    let is_loop = |transition: &Transition| transition.arcs.values().all(|arc| arc.change == 0);
    let loops: Vec<usize> = net.transitions().filter(|(_, found)| is_loop(found)).map(|(id, _)| id).collect();
    if loops.is_empty() || net.needs.endless_runs {
        return;
    }
    let tests = |transition: &Transition| -> Vec<_> {
        let tests = transition.arcs.iter().filter(|(_, arc)| arc.tests());
        tests.map(|(&place, arc)| (place, arc.least, arc.most)).collect()
    };
    let others = net.transitions().filter(|(_, transition)| !is_loop(transition));
    let rivals: HashMap<_, _> = others.map(|(id, transition)| (tests(transition), id)).collect();
    for id in loops {
        let rival = rivals.get(&tests(net.transition(id)));
        if rival.is_some() || !(net.needs.endings || net.needs.firings) {
            let recipe = net.remove_transition(id).recipe;
            if let Some(&rival) = rival {
                net.revise(rival, |own| Recipe::Either(own, recipe));
            }
        }
    }
}
