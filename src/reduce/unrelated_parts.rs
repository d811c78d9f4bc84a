//! Removes the transitions that neither change a place in question nor help to enable one that does.
//! Preserves which markings of those places can be reached, and nothing else.

use super::sketch::{Interest, Sketch};

pub fn apply(sketch: &mut Sketch) -> bool {
    let needs = &sketch.needs;
    if needs.endings || needs.firings || needs.endless_runs || needs.bounds {
        return false;
    }
    // A place, and whether it is more tokens there that matter, or fewer.
    let mut pending = Vec::new();
    for (id, place) in sketch.places.iter().enumerate() {
        pending.extend((place.interest != Interest::Never || place.is_single).then_some((id, true)));
        pending.extend((place.interest != Interest::Never).then_some((id, false)));
    }
    let mut is_known = vec![[false; 2]; sketch.places.len()];
    let mut matters = vec![false; sketch.transitions.len()];
    while let Some((place, more)) = pending.pop() {
        if std::mem::replace(&mut is_known[place][usize::from(more)], true) {
            continue;
        }
        for (id, _) in sketch.arcs_of(place).filter(|(_, arc)| arc.change != 0 && (arc.change > 0) == more) {
            if !std::mem::replace(&mut matters[id], true) {
                for (&place, arc) in &sketch.transition(id).arcs {
                    pending.extend((arc.least > 0).then_some((place, true)));
                    pending.extend(arc.has_limit().then_some((place, false)));
                }
            }
        }
    }
    let unrelated: Vec<usize> = sketch.transitions().map(|(id, _)| id).filter(|&id| !matters[id]).collect();
    for &id in &unrelated {
        sketch.remove_transition(id);
        sketch.has_fewer_states = true;
    }
    !unrelated.is_empty()
}
