//! Least fixpoints over regions.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use hashbrown::{HashMap, HashSet};

use super::region::{Piece, Region};
use crate::budget::{Lease, Limit};
use crate::net::knowledge::{Passage, Valued};
use crate::net::{Hop, RuleId};
use crate::search::{Components, Edge, Graph};
use crate::space::Space;
use crate::space::timed::ZoneGraph;
use crate::symbolic::Atom;

/// A counter adds one piece in each round, for ever. So a node first gets few, and more if no rank is found.
const FEW_PIECES: usize = 6;
pub const MANY_PIECES: usize = 48;

pub struct ValuedGraph<'s, 'a> {
    pub(super) space: &'s Space<'a>,
    pub(super) valued: Valued<'s>,
    pub(super) graph: &'s Graph<'s>,
    pub(super) components: &'s Components<'s>,
    pub(super) zones: Option<ZoneGraph<'s>>,
    /// Components are done one by one, from the end, so only the edges inside one are needed backwards.
    parents: Vec<Vec<u32>>,
    lease: Lease<'s>,
}

impl<'a> Space<'a> {
    /// `None` unless the values are symbolic and all states are known.
    pub fn valued_graph(&self) -> Result<Option<ValuedGraph<'_, 'a>>, Limit> {
        let Some(valued) = self.explorer.net.valued().filter(|_| self.is_complete()) else { return Ok(None) };
        let (graph, components) = self.graph()?;
        let lease = self.explorer.budget.lease(96 * graph.len() as u64 + 8 * self.observations.edges)?;
        let mut parents = vec![Vec::new(); graph.len()];
        for node in 0..graph.len() {
            let inside = graph.edges(node).iter().filter(|edge| components.are_joined(node, edge.target as usize));
            inside.for_each(|edge| parents[edge.target as usize].push(node as u32));
        }
        let zones = valued.net.timed().map(|timed| self.zone_graph(timed)).transpose()?;
        Ok(Some(ValuedGraph { space: self, valued, graph, components, zones, parents, lease }))
    }
}

/// The values from which something can be reached, while they are being worked out.
pub(super) struct Able<'a> {
    pub regions: Vec<Region>,
    /// The nodes whose regions may lack values that belong there.
    pub rough: HashSet<usize>,
    /// What must hold on the way, in a net without events and time.
    pub holding: Option<&'a [Region]>,
    /// A step by this rule is as good as arriving.
    pub goal: Option<RuleId>,
    /// For the edges with these positions, how many of the target's pieces have been brought back.
    done: HashMap<(usize, usize), usize>,
}

impl<'a> Able<'a> {
    pub fn new(regions: Vec<Region>, holding: Option<&'a [Region]>, goal: Option<RuleId>) -> Self {
        Self { regions, rough: HashSet::new(), holding, goal, done: HashMap::new() }
    }
}

impl ValuedGraph<'_, '_> {
    pub(super) fn counters(&self, node: usize) -> Result<Vec<u64>, Limit> {
        Ok(self.space.layout.unpack(&self.space.history()?.state(node)))
    }

    pub(super) fn given(&self, node: usize) -> Result<Vec<Atom>, Limit> {
        Ok(self.valued.atoms(&self.counters(node)?))
    }

    pub(super) fn hop(&self, edge: &Edge) -> Result<Hop, Limit> {
        Ok(self.space.hops_along(&[*edge])?.remove(0))
    }

    pub(super) fn whole(&self, node: usize) -> Piece {
        Piece { atoms: Vec::new(), zone: self.zones.as_ref().map(|zones| zones.clocks[node].zone.clone()) }
    }

    /// Calls `update` on the nodes until it says of none that it has grown.
    pub(super) fn settle(
        &self,
        nodes: &[usize],
        mut update: impl FnMut(usize) -> Result<bool, Limit>,
    ) -> Result<(), Limit> {
        let entry = |node: usize| (Reverse(self.components.of_node(node)), node);
        let mut queue: BinaryHeap<_> = nodes.iter().copied().map(entry).collect();
        let mut is_queued: HashMap<usize, bool> = nodes.iter().map(|&node| (node, true)).collect();
        while let Some((_, node)) = queue.pop() {
            self.space.explorer.budget.check()?;
            is_queued.insert(node, false);
            if update(node)? {
                let parents = self.parents[node].iter().map(|&parent| parent as usize);
                let is_idle = |parent: &usize| is_queued.get_mut(parent).is_some_and(|it| !std::mem::replace(it, true));
                queue.extend(parents.filter(is_idle).map(entry));
            }
        }
        Ok(())
    }

    /// Grows the regions backwards along the edges.
    pub(super) fn spread(&self, able: &mut Able) -> Result<(), Limit> {
        for most in [FEW_PIECES, MANY_PIECES] {
            loop {
                let nodes = Vec::from_iter((0..self.graph.len()).filter(|&node| !able.regions[node].is_all()));
                self.settle(&nodes, |node| self.update(node, able, most, &HashSet::new()))?;
                able.rough.retain(|&node| !able.regions[node].is_all());
                if able.rough.is_empty() {
                    return Ok(());
                }
                if !self.leave_loops(able, most)? {
                    break;
                }
            }
            if most == FEW_PIECES {
                able.done.clear();
                able.rough.clear();
            }
        }
        Ok(())
    }

    /// A step that no run can take for ever is progress. If all values of a loop can get to progress or
    /// out, they all get out in the end. Says whether that has settled some loop.
    fn leave_loops(&self, able: &mut Able, most: usize) -> Result<bool, Limit> {
        let (budget, mut has_settled) = (self.space.explorer.budget, false);
        let is_open = |node: usize| !able.regions[node].is_all();
        let open_edges =
            |node| self.graph.edges(node).iter().filter(move |edge| is_open(node) && is_open(edge.target as usize));
        let edges = (0..self.graph.len()).flat_map(|node| open_edges(node).map(move |&edge| (node, edge)));
        let loops = Components::of(&Graph::from_edges(self.graph.len(), edges, budget)?, budget)?;
        let mut open = Vec::from_iter((0..self.graph.len()).filter(|&node| is_open(node)));
        open.sort_by_key(|&node| loops.of_node(node));
        for nodes in open.chunk_by(|&a, &b| loops.are_joined(a, b)) {
            let mut progress = HashSet::new();
            if nodes.iter().any(|node| able.rough.contains(node)) {
                progress = self.transient(nodes, |node, edge| loops.are_joined(node, edge.target as usize))?;
            }
            if progress.is_empty() {
                // What lies before a settled loop gains from it, and perhaps a loop further up does too.
                self.settle(nodes, |node| self.update(node, able, most, &progress))?;
                continue;
            }
            let before = Vec::from_iter(nodes.iter().map(|&node| able.regions[node].clone()));
            let (done, rough) = (std::mem::take(&mut able.done), able.rough.clone());
            self.settle(nodes, |node| self.update(node, able, most + FEW_PIECES, &progress))?;
            (able.done, able.rough) = (done, rough);
            if nodes.iter().all(|&node| able.regions[node].is_all()) {
                has_settled = true;
            } else {
                nodes.iter().zip(before).for_each(|(&node, region)| able.regions[node] = region);
            }
        }
        Ok(has_settled)
    }

    /// The positions of those edges inside the nodes that no run takes for ever while it stays there.
    fn transient(
        &self,
        nodes: &[usize],
        is_inside: impl Fn(usize, &Edge) -> bool,
    ) -> Result<HashSet<(usize, usize)>, Limit> {
        let (mut positions, mut passages) = (Vec::new(), Vec::new());
        for &node in nodes {
            for (index, edge) in self.graph.edges(node).iter().enumerate().filter(|(_, edge)| is_inside(node, edge)) {
                positions.push((node, index));
                let (before, hop) = (self.counters(node)?, Some(self.hop(edge)?));
                passages.push(Passage { from: node, to: edge.target as usize, before, hop });
            }
        }
        let is_transient = self.valued.transient(passages.into_iter(), self.space.explorer.budget)?;
        Ok(positions.into_iter().zip(is_transient).filter(|it| it.1).map(|it| it.0).collect())
    }

    /// Returns whether the node has gained values. The edges at the positions in `progress` count as arriving.
    fn update(
        &self,
        node: usize,
        able: &mut Able,
        most: usize,
        progress: &HashSet<(usize, usize)>,
    ) -> Result<bool, Limit> {
        let edges = self.graph.edges(node);
        let holding = able.holding.map_or(&Region::All, |holding| &holding[node]);
        if able.regions[node].is_all() || edges.is_empty() {
            return Ok(false);
        }
        let arrives = |index: usize| {
            let edge = &edges[index];
            able.regions[edge.target as usize].is_all()
                || able.goal == Some(RuleId::of(edge))
                || progress.contains(&(node, index))
        };
        let arrivals = Vec::from_iter((0..edges.len()).map(arrives));
        if holding.is_all() && self.always_arrives(node, &arrivals) {
            able.regions[node] = Region::All;
            return Ok(true);
        }
        if !self.valued.knowledge.keeps_clocks_apart() {
            able.rough.insert(node);
            return Ok(false);
        }
        let (counters, mut has_grown) = (self.counters(node)?, false);
        let given = self.valued.atoms(&counters);
        for (index, edge) in edges.iter().enumerate() {
            let done = able.done.entry((node, index)).or_default();
            let targets = match &able.regions[edge.target as usize] {
                _ if *done == usize::MAX => continue,
                Region::Some(pieces) if !arrivals[index] => pieces[std::mem::replace(done, pieces.len())..].to_vec(),
                _ => {
                    *done = usize::MAX;
                    vec![self.whole(edge.target as usize)]
                }
            };
            for target in targets {
                let (mut pieces, lacks_some) = self.preimage(node, &counters, edge, &target)?;
                able.rough.extend(lacks_some.then_some(node));
                if let Region::Some(_) = holding {
                    let cases = Region::Some(pieces).intersection(holding, &given).cases();
                    pieces = cases.into_iter().map(|atoms| Piece { atoms, zone: None }).collect();
                }
                for piece in pieces {
                    has_grown |= self.add(node, piece, &given, able, most);
                }
            }
        }
        if has_grown && able.regions[node].lacks(&given, &self.whole(node)).is_none() {
            able.regions[node] = Region::All;
        }
        Ok(has_grown)
    }

    /// A rule that is enabled has an outcome for every value. With clocks, only some rule is sure to.
    fn always_arrives(&self, node: usize, arrivals: &[bool]) -> bool {
        if let Some(zones) = &self.zones {
            return !zones.has_ended[node] && !arrivals.contains(&false);
        }
        let edges = || self.graph.edges(node).iter().zip(arrivals);
        let failing: HashSet<u32> = edges().filter(|(_, arrives)| !**arrives).map(|(edge, _)| edge.rule).collect();
        edges().any(|(edge, _)| !failing.contains(&edge.rule))
    }

    fn add(&self, node: usize, piece: Piece, given: &[Atom], able: &mut Able, most: usize) -> bool {
        let is_new = able.regions[node].lacks(given, &piece).is_some();
        let (Region::Some(pieces), true) = (&mut able.regions[node], is_new) else { return false };
        // The pieces that a node gets from its own edges at once are no sign of a counter.
        if pieces.len() >= most + self.graph.edges(node).len() && !piece.atoms.is_empty() {
            able.rough.insert(node);
            return false;
        }
        self.lease.charge(200 + 400 * piece.atoms.len() as u64);
        pieces.push(piece);
        true
    }

    /// Also says whether some values may be missing.
    pub(super) fn preimage(
        &self,
        node: usize,
        counters: &[u64],
        edge: &Edge,
        target: &Piece,
    ) -> Result<(Vec<Piece>, bool), Limit> {
        let mut zones = Vec::new();
        match self.zones.as_ref().zip(target.zone.as_ref()) {
            Some((graph, zone)) => {
                graph.edge(node, edge).preimage(std::slice::from_ref(zone), |zone| zones.push(Some(zone)))
            }
            None => zones.push(None),
        }
        let cases = self.valued.preimage(counters, &self.hop(edge)?, &target.atoms);
        let pieces = cases
            .all
            .iter()
            .flat_map(|atoms| zones.iter().map(|zone| Piece { atoms: atoms.clone(), zone: zone.clone() }));
        Ok((pieces.collect(), cases.lacks_some))
    }
}
