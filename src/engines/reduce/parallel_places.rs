//! Fusion of parallel places: merges places that every transition changes alike, so that they differ by a
//! constant. The one with the fewest tokens takes over the tests of the others. Preserves everything.

use hashbrown::HashMap;

use super::mutable_net::{Fate, Link, MutableNet};

pub fn apply(net: &mut MutableNet) {
    let mut places: Vec<usize> = net.places().collect();
    places.sort_by_key(|&place| net.places[place].tokens);
    let mut leaders = HashMap::new();
    for place in places {
        let changes = net.arcs_of(place).map(|(id, arc)| (id, arc.change)).filter(|entry| entry.1 != 0);
        let leader = *leaders.entry(changes.collect::<Vec<_>>()).or_insert(place);
        let more = net.places[place].tokens - net.places[leader].tokens;
        if leader != place && (more == 0 || !net.places[place].is_one_safe) {
            merge(net, place, leader, more);
        }
    }
}

fn merge(net: &mut MutableNet, place: usize, leader: usize, more: u64) {
    for (id, arc) in net.arcs_of(place).collect::<Vec<_>>() {
        let own = net.arc(id, leader);
        let least = own.least.max(arc.least.saturating_sub(more));
        let merged = match if arc.has_limit() { arc.most.checked_sub(more) } else { Some(arc.most) } {
            Some(most) => Link { least, most: own.most.min(most), ..own },
            None => Link { least: least.max(1), most: 0, ..own },
        };
        net.set_arc(id, leader, merged);
    }
    net.places[leader].interest = net.places[leader].interest.max(net.places[place].interest);
    net.places[leader].is_one_safe |= net.places[place].is_one_safe;
    net.remove_place(place, Fate::Follows(leader, more));
}
