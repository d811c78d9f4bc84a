//! Empty siphons: removes the transitions that wait for a siphon without tokens. Preserves everything.

use super::mutable_net::MutableNet;
use crate::net::structure::possible_rules;

pub fn apply(net: &mut MutableNet) {
    let (plain, _) = net.compile();
    let is_possible = possible_rules(&plain, &plain.starts);
    let ids: Vec<usize> = net.transitions().map(|(id, _)| id).collect();
    for (id, _) in ids.into_iter().zip(is_possible).filter(|(_, is_possible)| !is_possible) {
        net.remove_transition(id);
    }
}
