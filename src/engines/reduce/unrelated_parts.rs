//! Cone of influence (slicing): removes the transitions that neither change a place in question nor help to
//! enable one that does. Preserves which markings of those places can be reached, and nothing else.

use super::mutable_net::{Interest, MutableNet};
use crate::net::independence::Use;

pub fn apply(net: &mut MutableNet) {
    let needs = &net.needs;
    if needs.endings || needs.firings || needs.endless_runs || needs.bounds {
        return;
    }
    // A place, and the change to it that matters.
    let mut pending = Vec::new();
    for (id, place) in net.places.iter().enumerate() {
        if place.interest != Interest::Never {
            pending.extend([(id, Use::Raises), (id, Use::Lowers)]);
        } else if place.is_one_safe {
            pending.push((id, Use::Raises));
        }
    }
    let mut is_known = vec![[false; 2]; net.places.len()];
    let mut matters = vec![false; net.transitions.len()];
    while let Some((place, change)) = pending.pop() {
        if std::mem::replace(&mut is_known[place][usize::from(change == Use::Raises)], true) {
            continue;
        }
        for (id, _) in net.arcs_of(place).filter(|(_, arc)| arc.change != 0 && Use::towards(arc.change) == change) {
            if !std::mem::replace(&mut matters[id], true) {
                let arcs = || net.transition(id).arcs.iter();
                pending.extend(arcs().filter(|(_, arc)| arc.least > 0).map(|(&place, _)| (place, Use::Raises)));
                pending.extend(arcs().filter(|(_, arc)| arc.has_limit()).map(|(&place, _)| (place, Use::Lowers)));
            }
        }
    }
    let unrelated: Vec<usize> = net.transitions().map(|(id, _)| id).filter(|&id| !matters[id]).collect();
    for id in unrelated {
        net.remove_transition(id);
        net.has_fewer_states = true;
    }
}
