//! Merges transitions with the same arcs. Preserves everything.

use hashbrown::HashMap;

use super::recipe::Recipe;
use super::sketch::Sketch;

pub fn apply(sketch: &mut Sketch) -> bool {
    let mut firsts = HashMap::new();
    let with_first = sketch.transitions().map(|(id, transition)| (id, *firsts.entry(&transition.arcs).or_insert(id)));
    let twins: Vec<_> = with_first.filter(|(id, first)| id != first).collect();
    drop(firsts);
    for &(id, first) in &twins {
        let twin = sketch.remove_transition(id).recipe;
        sketch.revise(first, |own| Recipe::Either(own, twin));
    }
    !twins.is_empty()
}
