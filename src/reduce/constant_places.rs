//! Removes places that no transition changes, and the transitions that they block. Preserves everything.

use super::sketch::{Fate, Sketch};

pub fn apply(sketch: &mut Sketch) -> bool {
    let before = sketch.fates.len();
    for place in sketch.places() {
        let tokens = sketch.places[place].tokens;
        let is_violation = sketch.places[place].is_single && tokens > 1;
        if is_violation || sketch.arcs_of(place).any(|(_, arc)| arc.change != 0) {
            continue;
        }
        let blocked: Vec<_> =
            sketch.arcs_of(place).filter(|(_, arc)| !(arc.least..=arc.most).contains(&tokens)).collect();
        for (id, _) in blocked {
            sketch.remove_transition(id);
        }
        sketch.remove_place(place, Fate::Constant(tokens));
    }
    sketch.fates.len() > before
}
