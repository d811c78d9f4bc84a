//! Whether all values of every node can reach a goal.

use super::graph::{Able, ValuedGraph};
use super::region::{Piece, Region};
use crate::budget::Limit;
use crate::model::TransitionId;
use crate::net::timed::Zone;
use crate::net::{Counter, CounterId, Path, RuleId};
use crate::space::Spot;

impl ValuedGraph<'_, '_> {
    /// The nearest of the nodes of interest with values from which no seed can be reached, nor a step by `goal`.
    pub fn first_cut_off(
        &self,
        seeds: Vec<Region>,
        goal: Option<RuleId>,
        is_of_interest: impl Fn(usize) -> bool,
    ) -> Result<Option<Spot>, Limit> {
        self.first_lacking(seeds, goal, |node| is_of_interest(node).then(|| self.whole(node)))
    }

    /// The same for the values with which a run begins.
    pub fn first_start_cut_off(&self, seeds: Vec<Region>) -> Result<Option<Spot>, Limit> {
        let starts = self.space.starts()?;
        self.first_lacking(seeds, None, |node| {
            (node < starts).then(|| Piece { atoms: Vec::new(), zone: self.zero(node) })
        })
    }

    /// The node's clocks, all at zero.
    fn zero(&self, node: usize) -> Option<Zone> {
        self.whole(node).zone.map(|zone| Zone::point(&vec![0; zone.size()]))
    }

    fn first_lacking(
        &self,
        seeds: Vec<Region>,
        goal: Option<RuleId>,
        part_of_interest: impl Fn(usize) -> Option<Piece>,
    ) -> Result<Option<Spot>, Limit> {
        let mut able = Able::new(seeds, None, goal);
        self.spread(&mut able)?;
        let is_rough = self.components.reachable_flags(self.graph, |node| able.rough.contains(&node).into());
        let mut is_in_doubt = false;
        for node in (0..self.graph.len()).filter(|&node| !able.regions[node].is_all()) {
            let Some(part) = part_of_interest(node) else { continue };
            match self.outside(node, &part, &able.regions[node])? {
                Some(_) if is_rough[self.components.of_node(node)] != 0 => is_in_doubt = true,
                Some(spot) => return Ok(Some(spot)),
                None => {}
            }
        }
        if is_in_doubt { self.undecided() } else { Ok(None) }
    }

    pub(super) fn undecided<T>(&self) -> Result<T, Limit> {
        self.valued.knowledge.lessons().wants_more = true;
        Err(Limit::Values)
    }

    /// Some values in a part of the node that the region lacks.
    pub(super) fn outside(&self, position: usize, part: &Piece, region: &Region) -> Result<Option<Spot>, Limit> {
        let lacking = region.lacks(&self.given(position)?, part);
        Ok(lacking.map(|Piece { atoms, zone }| Spot { position, clocks: zone, values: atoms }))
    }

    /// Values with which some transition can never fire again. Others may be lost there too.
    pub fn first_with_lost_transition(&self) -> Result<Option<(Spot, Vec<TransitionId>)>, Limit> {
        let mut result = Ok(None);
        for (id, &rule) in self.valued.net.beginnings.iter_enumerated() {
            match self.first_cut_off(vec![Region::EMPTY; self.graph.len()], Some(rule), |_| true) {
                Ok(Some(spot)) => return Ok(Some((spot, vec![id]))),
                Ok(None) => {}
                Err(Limit::Values) => result = Err(Limit::Values),
                Err(limit) => return Err(limit),
            }
        }
        result
    }

    /// A path after which its own start cannot be reached again.
    pub fn path_of_no_return(&self) -> Result<Option<Path>, Limit> {
        for start in 0..self.space.starts()? {
            let (home, own) = (self.counters(start)?, self.graph.descendants(start));
            let seed = |node| if own[node] { self.at_home(start, &home, node) } else { Ok(Region::All) };
            let seeds = (0..self.graph.len()).map(seed).collect::<Result<_, _>>()?;
            let Some(spot) = self.first_cut_off(seeds, None, |_| true)? else { continue };
            let walk = self.graph.walk(start, |edge| edge.target as usize == spot.position);
            let hops = self.space.hops_along(&walk.filter(|_| spot.position != start).unwrap_or_default())?;
            return Ok(Some(self.space.aim(Path { hops, ..self.space.path_to_position(start)? }, &spot)));
        }
        Ok(None)
    }

    /// The part of a node that is the start, whose counters are `home`. It has all its clocks at zero.
    fn at_home(&self, start: usize, home: &[u64], node: usize) -> Result<Region, Limit> {
        let (net, counters) = (self.valued.net, self.counters(node)?);
        let is_plain =
            |id: &CounterId| net.counters[*id].is_count() || matches!(net.counters[*id], Counter::Triggered(_));
        let zero = self.zero(start);
        let has_its_clocks = self.zones.as_ref().zip(zero.as_ref()).is_none_or(|(zones, zero)| {
            zones.clocks[node].running == zones.clocks[start].running && zones.clocks[node].zone.includes(zero)
        });
        if !has_its_clocks || net.counters.indices().filter(is_plain).any(|id| counters[id] != home[id]) {
            return Ok(Region::EMPTY);
        }
        let cases = self.valued.as_at_start(home, &counters).ok_or(Limit::Values)?;
        Ok(match zero {
            None => Region::of_cases(cases),
            zone => Region::Some(cases.into_iter().map(|atoms| Piece { atoms, zone: zone.clone() }).collect()),
        })
    }
}
