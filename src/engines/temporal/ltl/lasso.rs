//! Finds a fair run that the automaton accepts, with as short a way into its loop as there is.

use super::automaton::Automaton;
use super::loops::Loops;
use super::product::{Key, Product, Stride};
use crate::budget::Limit;
use crate::engines::temporal::Tail;
use crate::engines::temporal::region::Region;
use crate::engines::temporal::states::States;
use crate::net::Path;
use crate::options::Fairness;
use crate::search::Edge;

impl<S: States> Product<'_, S> {
    pub fn find_run(
        &mut self,
        fairness: Fairness,
        is_allowed: impl Fn(Key) -> bool,
    ) -> Result<Option<(Path, Tail)>, Limit> {
        let (explorer, starts) = (self.explorer, self.starts().filter(|&key| is_allowed(key)).collect::<Vec<_>>());
        let region = Region::explore(starts, explorer.budget, |key| {
            if key.state == Automaton::SATISFIED {
                return Ok(None);
            }
            let (mut cursor, mut arcs) = (self.open(key)?, Vec::new());
            while let Some(cursor) = &mut cursor
                && let Some(arc) = self.next(cursor)?
            {
                if is_allowed(arc.0) {
                    arcs.push(arc);
                }
            }
            Ok(Some(arcs))
        })?;
        let edges = |strides: Vec<Stride>| strides.into_iter().filter_map(|stride| stride.edge).collect::<Vec<_>>();
        if let Some(goal) = region.goal {
            let (start, way) = region.way_to(goal);
            let tail = if region.nodes[goal].rests { Tail::Rests } else { Tail::Open };
            return Ok(Some((self.states.path(explorer.net, start.node, &edges(way)), tail)));
        }
        let loops = Loops::among(region, self.states, explorer, fairness)?;
        let Some(entry) = loops.region.arcs.first().map(|arc| arc.source) else { return Ok(None) };
        let (start, way) = loops.region.way_to(entry);
        let (mut way, mut round) = (edges(way), edges(loops.round_from(entry)?));
        // The automaton may need a while to settle, when the run is in its loop already.
        let source = |way: &[Edge], otherwise| way.len().checked_sub(2).map_or(otherwise, |before| way[before].target);
        while let Some((last, closing)) = way.last().zip(round.last())
            && last.rule == closing.rule
            && source(&way, start.node) == source(&round, closing.target)
        {
            way.pop();
            round.rotate_right(1);
        }
        let tail = if round.is_empty() { Tail::Rests } else { Tail::Loop(way.len()) };
        Ok(Some((self.states.path(explorer.net, start.node, &[way, round].concat()), tail)))
    }
}
