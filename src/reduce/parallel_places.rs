//! Merges places that every transition changes alike, so that they differ by a constant. The one
//! with the fewest tokens takes over the tests of the others. Preserves everything.

use hashbrown::HashMap;

use super::sketch::{Arc, Fate, Sketch};

pub fn apply(sketch: &mut Sketch) -> bool {
    let before = sketch.fates.len();
    let mut places: Vec<usize> = sketch.places().collect();
    places.sort_by_key(|&place| sketch.places[place].tokens);
    let mut leaders = HashMap::new();
    for place in places {
        let changes = sketch.arcs_of(place).map(|(id, arc)| (id, arc.change)).filter(|entry| entry.1 != 0);
        let leader = *leaders.entry(changes.collect::<Vec<_>>()).or_insert(place);
        let more = sketch.places[place].tokens - sketch.places[leader].tokens;
        if leader != place && (more == 0 || !sketch.places[place].is_single) {
            merge(sketch, place, leader, more);
        }
    }
    sketch.fates.len() > before
}

fn merge(sketch: &mut Sketch, place: usize, leader: usize, more: u64) {
    for (id, arc) in sketch.arcs_of(place).collect::<Vec<_>>() {
        let own = sketch.arc(id, leader);
        let least = own.least.max(arc.least.saturating_sub(more));
        let merged = match if arc.has_limit() { arc.most.checked_sub(more) } else { Some(arc.most) } {
            Some(most) => Arc { least, most: own.most.min(most), ..own },
            None => Arc { least: least.max(1), most: 0, ..own },
        };
        sketch.set_arc(id, leader, merged);
    }
    sketch.places[leader].interest = sketch.places[leader].interest.max(sketch.places[place].interest);
    sketch.places[leader].is_single |= sketch.places[place].is_single;
    sketch.remove_place(place, Fate::Follows(leader, more));
}
