//! Sink places: removes places that no transition tests and no question mentions.
//! Preserves everything but bounds.

use super::mutable_net::{Fate, Interest, MutableNet};

pub fn apply(net: &mut MutableNet) {
    for id in net.places() {
        let place = &net.places[id];
        if !net.needs.bounds && place.testers == 0 && place.interest == Interest::Never && !place.is_one_safe {
            net.remove_place(id, Fate::Constant(0));
            net.has_fewer_states = true;
        }
    }
}
