//! Which states can reach which. Large plain nets are run backwards over the visited set; all
//! others get a stored graph. Where the space is incomplete, a state that leads into the unknown
//! is given the benefit of the doubt, so what these functions find is certain.

use bitvec::vec::BitVec;

use super::timed::Federation;
use super::{Space, Spot, Stored};
use crate::budget::Limit;
use crate::model::{Query, TransitionId};
use crate::net::packed::{Firing, Observations, Predicate, Program};
use crate::net::timed::quiescence;
use crate::search::{Closure, Components, Edge, Graph};
use crate::simd::lanes;

/// Closures to try before a stored graph becomes the cheaper way to decide liveness.
const MAX_ROOTS: usize = 32;

impl<'a> Space<'a> {
    /// The first call uses the threads, so it must not come from several of them at once.
    pub fn edges(&self) -> Result<&Graph<'a>, Limit> {
        let build = || {
            let (explorer, Stored { visited, history, .. }) = (self.explorer, self.stored()?);
            if explorer.stubborn_sets.is_none()
                && self.observations.edges > explorer.budget.free_bytes() / size_of::<Edge>() as u64
            {
                return explorer.budget.refuse(Limit::Memory);
            }
            let program = Program::forward(explorer.net, &self.layout);
            let new_expander =
                || Firing::new(&program, explorer.tuning.instructions, explorer.budget).pruned(explorer.stubborn_sets);
            Graph::new(visited, history, &new_expander, explorer.tuning, explorer.budget)
        };
        self.graph.get_or_init(build).as_ref().map_err(|&limit| limit)
    }

    pub fn graph(&self) -> Result<(&Graph<'a>, &Components<'a>), Limit> {
        let graph = self.edges()?;
        let components = self.components.get_or_init(|| Components::of(graph, self.explorer.budget));
        Ok((graph, components.as_ref().map_err(|&limit| limit)?))
    }

    pub fn prefers_closures(&self) -> bool {
        self.explorer.net.is_plain()
            && self.explorer.stubborn_sets.is_none()
            && self.states > self.explorer.tuning.small
    }

    fn closure(&self) -> Result<Closure<'_>, Limit> {
        let Stored { visited, history, .. } = self.stored()?;
        Closure::new(visited, history, self.explorer.tuning, self.explorer.budget)
    }

    fn scan(&self, predicate: Predicate, is_candidate: impl Fn(usize) -> bool + Sync) -> Result<BitVec<u64>, Limit> {
        Ok(self.label(&[predicate], true, is_candidate)?.remove(0))
    }

    /// The positions of the states that satisfy a query that only endings can.
    pub fn matching_endings(&self, query: &Query) -> Result<BitVec<u64>, Limit> {
        if self.prefers_closures() {
            let history = self.history()?;
            let first = self.observations.nearest_ending.map_or(history.len(), |depth| history.level(depth).start);
            return self.scan(Predicate::new(query, self.explorer.net, &self.layout), |position| position >= first);
        }
        if let Some(timed) = self.explorer.net.timed() {
            let (history, layout, counter) = (self.history()?, &self.layout, timed.reactive.quiescence);
            let has_ended = |node| layout.value(&history.state(node), counter) >= quiescence::ENDED;
            return self.scan(Predicate::new(query, self.explorer.net, &self.layout), has_ended);
        }
        let (graph, _) = self.graph()?;
        self.scan(Predicate::new(query, self.explorer.net, &self.layout), |node| graph.edges(node).is_empty())
    }

    /// The states whose successors are not all known.
    pub fn unexpanded(&self) -> Result<BitVec<u64>, Limit> {
        let history = self.history()?;
        let mut open = if self.observations.obstacle.is_some() {
            self.scan(Predicate::Open, |_| true)?
        } else {
            BitVec::repeat(false, history.len())
        };
        open[history.expanded()..].fill(true);
        Ok(open)
    }

    /// The nearest state from which none of the targets can be reached.
    pub fn first_cut_off_from(&self, targets: BitVec<u64>) -> Result<Option<Spot>, Limit> {
        let Some(timed) = self.explorer.net.timed() else {
            return Ok(self.first_node_cut_off_from(targets)?.map(Spot::from));
        };
        let seeds = |node| if targets[node] { Federation::All } else { Federation::Some(Vec::new()) };
        self.zone_graph(timed)?.first_cut_off(seeds, None, 0..targets.len())
    }

    fn first_node_cut_off_from(&self, mut targets: BitVec<u64>) -> Result<Option<usize>, Limit> {
        targets |= self.unexpanded()?;
        if !self.prefers_closures() {
            let (graph, components) = self.graph()?;
            let reached = components.reachable_flags(graph, |node| targets[node].into());
            return Ok((0..graph.len()).find(|&node| reached[components.of_node(node)] == 0));
        }
        let (history, mut closure) = (self.history()?, self.closure()?);
        let backward = Program::backward(self.explorer.net, &self.layout);
        for (chunk, targets) in targets.chunks(1 << 16).enumerate() {
            let seeds: Vec<u64> =
                targets.iter_ones().flat_map(|offset| history.state((chunk << 16) + offset)).collect();
            self.spread(&mut closure, &backward, &seeds, |_| false)?;
        }
        Ok(closure.find_unmarked(false))
    }

    fn spread(
        &self,
        closure: &mut Closure,
        program: &Program,
        seeds: &[u64],
        mut enough: impl FnMut(Observations) -> bool,
    ) -> Result<(), Limit> {
        let explorer = self.explorer;
        let new_expander = || Firing::new(program, explorer.tuning.instructions, explorer.budget).skipping();
        let mut levels = 0usize;
        // Merging what the threads found is too dear for every level of a long chain.
        closure.spread(seeds, &new_expander, |expanders, is_last| {
            levels += 1;
            (is_last || levels < 256 || levels.is_multiple_of(256))
                && enough(Observations::merged(expanders.map(|expander| &expander.observations)))
        })
    }

    /// A state from which some transitions can never fire again, and those transitions.
    pub fn find_lost_transitions(&self) -> Result<Option<(Spot, Vec<TransitionId>)>, Limit> {
        if let Some(timed) = self.explorer.net.timed() {
            return self.zone_graph(timed)?.first_with_lost_transition();
        }
        if self.prefers_closures() && self.is_complete() {
            // Every state reaches one of the roots, so it is enough to ask what those can do.
            let (history, mut ancestors) = (self.history()?, self.closure()?);
            let (forward, backward) =
                (Program::forward(self.explorer.net, &self.layout), Program::backward(self.explorer.net, &self.layout));
            for _ in 0..MAX_ROOTS {
                let Some(root) = ancestors.find_unmarked(true) else { return Ok(None) };
                let (state, mut lost) = (history.state(root), Vec::new());
                self.spread(&mut self.closure()?, &forward, &state, |observations| {
                    lost = self.explorer.net.unfired(&observations).collect();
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
        let (net, (graph, components), frontier) = (self.explorer.net, self.graph()?, self.unexpanded()?);
        let mut first: Option<(usize, Vec<TransitionId>)> = None;
        for (group, beginnings) in net.beginnings.chunks(64).enumerate() {
            self.explorer.budget.check()?;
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
