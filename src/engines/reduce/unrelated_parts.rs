//! Removes the transitions that neither change a place in question nor help to enable one that does.
//! Preserves which markings of those places can be reached, and nothing else.

use super::mutable_net::{Interest, MutableNet};

pub fn apply(net: &mut MutableNet) -> bool {
    let needs = &net.needs;
    if needs.endings || needs.firings || needs.endless_runs || needs.bounds {
        return false;
    }
    // A place, and whether it is more tokens there that matter, or fewer.
    let mut pending = Vec::new();
    for (id, place) in net.places.iter().enumerate() {
        pending.extend((place.interest != Interest::Never || place.is_one_safe).then_some((id, true)));
        pending.extend((place.interest != Interest::Never).then_some((id, false)));
    }
    let mut is_known = vec![[false; 2]; net.places.len()];
    let mut matters = vec![false; net.transitions.len()];
    while let Some((place, more)) = pending.pop() {
        if std::mem::replace(&mut is_known[place][usize::from(more)], true) {
            continue;
        }
        for (id, _) in net.arcs_of(place).filter(|(_, arc)| arc.change != 0 && (arc.change > 0) == more) {
            if !std::mem::replace(&mut matters[id], true) {
                for (&place, arc) in &net.transition(id).arcs {
                    pending.extend((arc.least > 0).then_some((place, true)));
                    pending.extend(arc.has_limit().then_some((place, false)));
                }
            }
        }
    }
    let unrelated: Vec<usize> = net.transitions().map(|(id, _)| id).filter(|&id| !matters[id]).collect();
    for &id in &unrelated {
        net.remove_transition(id);
        net.has_fewer_states = true;
    }
    !unrelated.is_empty()
}
