//! Removes the transitions that wait for a siphon without tokens. Preserves everything.

use super::sketch::Sketch;
use crate::prove::possible_rules;

pub fn apply(sketch: &mut Sketch) {
    let (rules, start, _) = sketch.compile();
    let ids: Vec<usize> = sketch.transitions().map(|(id, _)| id).collect();
    for (id, _) in ids.into_iter().zip(possible_rules(&rules, &[start])).filter(|(_, is_possible)| !is_possible) {
        sketch.remove_transition(id);
    }
}
