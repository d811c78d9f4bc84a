//! Whether every run can return to the state in which it began.

use bitvec::vec::BitVec;

use super::{Federation, Space};
use crate::budget::Limit;
use crate::net::Path;
use crate::net::timed::{Timed, Zone};
use crate::search::Edge;

impl Space<'_> {
    /// A path after which its own start cannot be reached again.
    pub fn path_of_no_return(&self) -> Result<Option<Path>, Limit> {
        match self.explorer.net.timed() {
            _ if self.explorer.net.valued().is_some() => {
                self.valued_graph()?.map_or(Ok(None), |valued| valued.path_of_no_return())
            }
            Some(timed) => self.with_clocks(timed),
            None if self.explorer.net.starts.len() == 1 => self.for_the_one_start(),
            None => self.for_each_start(),
        }
    }

    fn for_the_one_start(&self) -> Result<Option<Path>, Limit> {
        let mut start = BitVec::repeat(false, self.unexpanded()?.len());
        start.iter_mut().take(1).for_each(|mut bit| *bit = true);
        self.first_cut_off_from(start)?.map(|spot| self.path_to_spot(&spot)).transpose()
    }

    /// Each choice of inputs is a start of its own, which its runs must return to.
    fn for_each_start(&self) -> Result<Option<Path>, Limit> {
        let ((graph, components), unexpanded) = (self.graph()?, self.unexpanded()?);
        let is_uncertain = components.reachable_flags(graph, |node| unexpanded[node].into());
        let mut shortest: Option<(usize, Vec<Edge>)> = None;
        for start in 0..self.starts()? {
            self.explorer.budget.check()?;
            let is_cut_off = |node| !components.are_joined(start, node) && is_uncertain[components.of_node(node)] == 0;
            let walk = graph.walk(start, |edge| is_cut_off(edge.target as usize));
            shortest = shortest.into_iter().chain(walk.map(|walk| (start, walk))).min_by_key(|(_, walk)| walk.len());
        }
        shortest
            .map(|(start, walk)| Ok(Path { hops: self.hops_along(&walk)?, ..self.path_to_position(start)? }))
            .transpose()
    }

    /// The initial state has all its clocks at zero, so a run must return with them at zero too.
    fn with_clocks(&self, timed: Timed) -> Result<Option<Path>, Limit> {
        let zones = self.zone_graph(timed)?;
        let counters = |node| {
            self.witness_at(node)
                .map(|witness| self.layout.unpack(&witness.state)[..timed.reactive.clocks.index()].to_vec())
        };
        for start in 0..self.starts()? {
            let (home, clocks) = (counters(start)?, &zones.clocks[start]);
            let zero = Zone::point(&vec![0; clocks.zone.size()]);
            let is_home = |node: usize| {
                zones.clocks[node].running == clocks.running
                    && zones.clocks[node].zone.includes(&zero)
                    && counters(node).as_ref() == Ok(&home)
            };
            let own = zones.graph.descendants(start);
            let seeds = |node| Federation::Some(Vec::from_iter(is_home(node).then(|| zero.clone())));
            if let Some(spot) = zones.first_cut_off(seeds, None, own.iter_ones())? {
                let walk = zones
                    .graph
                    .walk(start, |edge| edge.target as usize == spot.position)
                    .filter(|_| spot.position != start);
                return Ok(Some(self.aim(
                    Path { hops: self.hops_along(&walk.unwrap_or_default())?, ..self.path_to_position(start)? },
                    &spot,
                )));
            }
        }
        Ok(None)
    }
}
