//! Removes places that no transition tests and no question mentions. Preserves everything but bounds.

use super::sketch::{Fate, Interest, Sketch};

pub fn apply(sketch: &mut Sketch) -> bool {
    let before = sketch.fates.len();
    for id in sketch.places() {
        let place = &sketch.places[id];
        if !sketch.needs.bounds && place.testers == 0 && place.interest == Interest::Never && !place.is_single {
            sketch.remove_place(id, Fate::Constant(0));
            sketch.has_fewer_states = true;
        }
    }
    sketch.fates.len() > before
}
