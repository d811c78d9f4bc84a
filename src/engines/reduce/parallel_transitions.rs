//! Fusion of parallel transitions: merges transitions with the same arcs. Preserves everything.

use hashbrown::HashMap;

use super::mutable_net::MutableNet;
use super::recipe::Recipe;

pub fn apply(net: &mut MutableNet) {
    let mut firsts = HashMap::new();
    let with_first = net.transitions().map(|(id, transition)| (id, *firsts.entry(&transition.arcs).or_insert(id)));
    let twins: Vec<_> = with_first.filter(|(id, first)| id != first).collect();
    drop(firsts);
    for (id, first) in twins {
        let twin = net.remove_transition(id).recipe;
        net.revise(first, |own| Recipe::Either(own, twin));
    }
}
