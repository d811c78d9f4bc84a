//! Signs that a search would never end. They only make it stop: no verdict rests on them.

use hashbrown::HashMap;

use super::cover::Walk;
use super::graph::{Edge, Graph};
use super::matrix::{Matrix, Ticks};
use crate::budget::checkpoint;
use crate::space::timed::arrivals::Objective;

/// Whether the last state has all that an earlier one had, and more. The enumeration can prove that tokens pile up.
pub fn piles_up(graph: &Graph, walk: &Walk) -> bool {
    let net = graph.stepper.timed.net;
    let Some(last) = walk.edges.last().map(|edge| graph.states[edge.target].counters(net)) else { return false };
    let has_grown_since = |edge: &&Edge| {
        checkpoint();
        let earlier = graph.states[edge.target].counters(net);
        let mut pairs = net.counters.iter().zip(earlier.iter().zip(&last));
        earlier != last && pairs.all(|(counter, (then, now))| then == now || (counter.is_count() && then < now))
    };
    walk.edges.iter().any(has_grown_since)
}

/// Whether a loop takes time and can repeat, so that there is no slowest run.
pub fn has_timed_loop(graph: &Graph, walk: &Walk) -> bool {
    let (update, start) = &graph.starts[walk.start];
    let mut zone = Matrix::<Ticks>::at_start(Objective::Slowest).after(update, graph.states[*start].phase);
    // As in Brent's method, each visit of a state is compared with the last whose number was a power of two.
    let mut visits = HashMap::<usize, (usize, Option<Matrix<Ticks>>)>::new();
    for edge in &walk.edges {
        checkpoint();
        zone = zone.and_then(|zone| zone.after(&edge.update, graph.states[edge.target].phase));
        let (count, earlier) = visits.entry(edge.target).or_default();
        if zone.as_ref().zip(earlier.as_ref()).is_some_and(|(zone, earlier)| zone.is_later_round_of(earlier)) {
            return true;
        }
        *count += 1;
        // Most states are visited once, and need no zone kept.
        if *count > 1 && count.is_power_of_two() {
            earlier.clone_from(&zone);
        }
    }
    false
}
