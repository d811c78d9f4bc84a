//! Which states can reach which. Large plain nets are run backwards over the visited set; all
//! others get a stored graph. Where the space is incomplete, a state that leads into the unknown
//! is given the benefit of the doubt, so what these functions find is certain.

use bitvec::vec::BitVec;

use super::{Able, Space, Spot, Stored};
use crate::model::{Query, TransitionId};
use crate::net::{Findings, Firing, Predicate, Program, prospect};
use crate::search::{Components, Edge, Flood, Graph, Limit};
use crate::simd::lanes;

/// Floods to try before a stored graph becomes the cheaper way to decide liveness.
const MOST_ROOTS: usize = 32;

impl<'a> Space<'a> {
    /// The first call uses the threads, so it must not come from several of them at once.
    pub fn edges(&self) -> Result<&Graph<'a>, Limit> {
        let build = || {
            let (engine, Stored { visited, history, .. }) = (self.engine, self.stored()?);
            if engine.pruning.is_none() && self.findings.edges > engine.budget.free_bytes() / size_of::<Edge>() as u64 {
                return engine.budget.refuse(Limit::Memory);
            }
            let program = Program::forward(engine.net, &self.layout);
            let new_expander =
                || Firing::new(&program, engine.tuning.instructions, engine.budget).pruned(engine.pruning);
            Graph::new(visited, history, &new_expander, engine.tuning, engine.budget)
        };
        self.graph.get_or_init(build).as_ref().map_err(|&limit| limit)
    }

    pub fn graph(&self) -> Result<(&Graph<'a>, &Components<'a>), Limit> {
        let graph = self.edges()?;
        let components = self.components.get_or_init(|| Components::of(graph, self.engine.budget));
        Ok((graph, components.as_ref().map_err(|&limit| limit)?))
    }

    pub fn prefers_floods(&self) -> bool {
        self.engine.net.is_plain() && self.engine.pruning.is_none() && self.states > self.engine.tuning.small
    }

    fn flood(&self) -> Result<Flood<'_>, Limit> {
        let Stored { visited, history, .. } = self.stored()?;
        Flood::new(visited, history, self.engine.tuning, self.engine.budget)
    }

    fn scan(&self, predicate: Predicate, is_candidate: impl Fn(usize) -> bool + Sync) -> Result<BitVec<u64>, Limit> {
        Ok(self.label(&[predicate], true, is_candidate)?.remove(0))
    }

    /// The positions of the states that satisfy a query that only endings can.
    pub fn matching_endings(&self, query: &Query) -> Result<BitVec<u64>, Limit> {
        if self.prefers_floods() {
            let history = self.history()?;
            let first = self.findings.nearest_ending.map_or(history.len(), |depth| history.level(depth).start);
            return self.scan(Predicate::new(query, self.engine.net, &self.layout), |position| position >= first);
        }
        if let Some(timed) = self.engine.net.timed() {
            let (history, layout, counter) = (self.history()?, &self.layout, timed.reactive.prospect);
            let has_ended = |node| layout.value(&history.state(node), counter) >= prospect::ENDED;
            return self.scan(Predicate::new(query, self.engine.net, &self.layout), has_ended);
        }
        let (graph, _) = self.graph()?;
        self.scan(Predicate::new(query, self.engine.net, &self.layout), |node| graph.edges(node).is_empty())
    }

    /// The states whose successors are not all known.
    pub fn frontier(&self) -> Result<BitVec<u64>, Limit> {
        let history = self.history()?;
        let mut open = if self.findings.obstacle.is_some() {
            self.scan(Predicate::Open, |_| true)?
        } else {
            BitVec::repeat(false, history.len())
        };
        open[history.expanded()..].fill(true);
        Ok(open)
    }

    /// The nearest state from which none of the targets can be reached.
    pub fn first_cut_off_from(&self, targets: BitVec<u64>) -> Result<Option<Spot>, Limit> {
        let Some(timed) = self.engine.net.timed() else {
            return Ok(self.first_node_cut_off_from(targets)?.map(Spot::from));
        };
        let seeds = |node| if targets[node] { Able::All } else { Able::Some(Vec::new()) };
        self.zone_graph(timed)?.first_cut_off(seeds, None, 0..targets.len())
    }

    fn first_node_cut_off_from(&self, mut targets: BitVec<u64>) -> Result<Option<usize>, Limit> {
        targets |= self.frontier()?;
        if !self.prefers_floods() {
            let (graph, components) = self.graph()?;
            let reached = components.reachable_flags(graph, |node| targets[node].into());
            return Ok((0..graph.len()).find(|&node| reached[components.of_node(node)] == 0));
        }
        let (history, mut flood) = (self.history()?, self.flood()?);
        let backward = Program::backward(self.engine.net, &self.layout);
        for (chunk, targets) in targets.chunks(1 << 16).enumerate() {
            let seeds: Vec<u64> =
                targets.iter_ones().flat_map(|offset| history.state((chunk << 16) + offset)).collect();
            self.spread(&mut flood, &backward, &seeds, |_| false)?;
        }
        Ok(flood.find_unmarked(false))
    }

    fn spread(
        &self,
        flood: &mut Flood,
        program: &Program,
        seeds: &[u64],
        mut enough: impl FnMut(Findings) -> bool,
    ) -> Result<(), Limit> {
        let engine = self.engine;
        let new_expander = || Firing::new(program, engine.tuning.instructions, engine.budget).skipping();
        let mut levels = 0usize;
        // Merging what the threads found is too dear for every level of a long chain.
        flood.spread(seeds, &new_expander, |expanders, is_last| {
            levels += 1;
            (is_last || levels < 256 || levels.is_multiple_of(256))
                && enough(Findings::merged(expanders.map(|expander| &expander.findings)))
        })
    }

    /// A state from which some transitions can never fire again, and those transitions.
    pub fn find_lost_transitions(&self) -> Result<Option<(Spot, Vec<TransitionId>)>, Limit> {
        if let Some(timed) = self.engine.net.timed() {
            return self.zone_graph(timed)?.first_with_lost_transition();
        }
        if self.prefers_floods() && self.is_complete() {
            // Every state reaches one of the roots, so it is enough to ask what those can do.
            let (history, mut ancestors) = (self.history()?, self.flood()?);
            let (forward, backward) =
                (Program::forward(self.engine.net, &self.layout), Program::backward(self.engine.net, &self.layout));
            for _ in 0..MOST_ROOTS {
                let Some(root) = ancestors.find_unmarked(true) else { return Ok(None) };
                let (state, mut lost) = (history.state(root), Vec::new());
                self.spread(&mut self.flood()?, &forward, &state, |findings| {
                    lost = self.engine.net.unfired(&findings).collect();
                    lost.is_empty()
                })?;
                if !lost.is_empty() {
                    return Ok(Some((root.into(), lost)));
                }
                self.spread(&mut ancestors, &backward, &state, |_| false)?;
            }
        }
        Ok(self.first_with_lost_transitions()?.map(|(node, lost)| (node.into(), lost)))
    }

    fn first_with_lost_transitions(&self) -> Result<Option<(usize, Vec<TransitionId>)>, Limit> {
        let (net, (graph, components), frontier) = (self.engine.net, self.graph()?, self.frontier()?);
        let mut first: Option<(usize, Vec<TransitionId>)> = None;
        for (group, beginnings) in net.beginnings.chunks(64).enumerate() {
            self.engine.budget.check()?;
            let all = u64::MAX >> (64 - beginnings.len());
            let mut flags = vec![0u64; net.rules.len()];
            beginnings.iter().enumerate().for_each(|(bit, &rule)| flags[rule] = 1 << bit);
            let own = |node| {
                if frontier[node] {
                    all
                } else {
                    graph.edges(node).iter().fold(0, |own, edge| own | flags[edge.rule as usize])
                }
            };
            let reached = components.reachable_flags(graph, own);
            let missing = |node| all & !reached[components.of_node(node)];
            let Some(node) =
                (0..first.as_ref().map_or(graph.len(), |first| first.0 + 1)).find(|&node| missing(node) != 0)
            else {
                continue;
            };
            let mut lost = first.take().filter(|first| first.0 == node).map_or(Vec::new(), |first| first.1);
            lost.extend(lanes(missing(node)).map(|bit| 64 * group + bit));
            first = Some((node, lost));
        }
        Ok(first)
    }
}
