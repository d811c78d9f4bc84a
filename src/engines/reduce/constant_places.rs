//! Constant places: removes places that no transition changes, and the transitions that they block.
//! Preserves everything.

use super::mutable_net::{Fate, MutableNet};

pub fn apply(net: &mut MutableNet) {
    for place in net.places() {
        let tokens = net.places[place].tokens;
        let is_violation = net.places[place].is_one_safe && tokens > 1;
        if is_violation || net.arcs_of(place).any(|(_, arc)| arc.change != 0) {
            continue;
        }
        let blocked: Vec<_> = net.arcs_of(place).filter(|(_, arc)| !(arc.least..=arc.most).contains(&tokens)).collect();
        for (id, _) in blocked {
            net.remove_transition(id);
        }
        net.remove_place(place, Fate::Constant(tokens));
    }
}
