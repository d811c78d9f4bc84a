//! Liveness (L4): from every state, every transition can fire again.
//!
//! A stored graph answers by its strongly connected components. Without one, a complete untimed
//! space is covered by the backward closures of a few *roots*: every state reaches one of them, so
//! it is enough to ask what those can fire. Both ways are exact.

use super::{Space, Spot};
use crate::budget::Limit;
use crate::model::TransitionId;
use crate::net::RuleId;
use crate::net::packed::Program;
use crate::search::{Closure, Pick};
use crate::simd::lanes;

/// Closures to try before a stored graph becomes the cheaper way to decide liveness.
const MAX_ROOTS: usize = 32;

pub enum Liveness<Root> {
    Live,
    /// From this state, these transitions never fire.
    Lost(Root, Vec<TransitionId>),
    TooManyRoots,
}

/// Marks on the states of one process, or of several. At first none is marked.
pub trait RootCover {
    type Root;
    type Error;

    fn farthest_unmarked(&self) -> Result<Option<Self::Root>, Self::Error>;
    /// The transitions that fire nowhere in the root's forward closure.
    fn unfired_from(&self, root: &Self::Root) -> Result<Vec<TransitionId>, Self::Error>;
    fn mark_ancestors(&mut self, root: &Self::Root) -> Result<(), Self::Error>;

    fn liveness(&mut self, max_roots: usize) -> Result<Liveness<Self::Root>, Self::Error> {
        for _ in 0..max_roots {
            let Some(root) = self.farthest_unmarked()? else { return Ok(Liveness::Live) };
            let lost = self.unfired_from(&root)?;
            if !lost.is_empty() {
                return Ok(Liveness::Lost(root, lost));
            }
            self.mark_ancestors(&root)?;
        }
        Ok(Liveness::TooManyRoots)
    }
}

struct LocalCover<'s, 'a> {
    space: &'s Space<'a>,
    marks: Closure<'s>,
    forward: Program<'s>,
    backward: Program<'s>,
}

impl RootCover for LocalCover<'_, '_> {
    type Root = usize;
    type Error = Limit;

    fn farthest_unmarked(&self) -> Result<Option<usize>, Limit> {
        Ok(self.marks.find_unmarked(Pick::Farthest))
    }

    fn unfired_from(&self, &root: &usize) -> Result<Vec<TransitionId>, Limit> {
        let (space, mut lost) = (self.space, Vec::new());
        space.spread(&mut space.closure()?, &self.forward, &space.history()?.state(root), |observations| {
            lost = space.explorer.net.unfired(&observations).collect();
            lost.is_empty()
        })?;
        Ok(lost)
    }

    fn mark_ancestors(&mut self, &root: &usize) -> Result<(), Limit> {
        self.space.spread(&mut self.marks, &self.backward, &self.space.history()?.state(root), |_| false)
    }
}

impl Space<'_> {
    /// A state from which some transitions can never fire again, and those transitions.
    pub fn find_lost_transitions(&self) -> Result<Option<(Spot, Vec<TransitionId>)>, Limit> {
        match self.find_lost_in_graph()? {
            None if let Some(valued) = self.valued_graph()? => valued.first_with_lost_transition(),
            found => Ok(found),
        }
    }

    /// Even if symbolic values could choose their way.
    fn find_lost_in_graph(&self) -> Result<Option<(Spot, Vec<TransitionId>)>, Limit> {
        let net = self.explorer.net;
        if let Some(timed) = net.timed() {
            return self.zone_graph(timed)?.first_with_lost_transition();
        }
        if self.prefers_closures() && self.is_complete() {
            let (forward, backward) = (Program::forward(net, &self.layout), Program::backward(net, &self.layout));
            let mut cover = LocalCover { space: self, marks: self.closure()?, forward, backward };
            match cover.liveness(MAX_ROOTS)? {
                Liveness::Live => return Ok(None),
                Liveness::Lost(root, lost) => return Ok(Some((root.into(), lost))),
                Liveness::TooManyRoots => {}
            }
        }
        Ok(self.first_with_lost_transitions()?.map(|(node, lost)| (node.into(), lost)))
    }

    fn first_with_lost_transitions(&self) -> Result<Option<(usize, Vec<TransitionId>)>, Limit> {
        let (net, (graph, components), frontier) = (self.explorer.net, self.graph()?, self.unexpanded()?);
        let mut first: Option<(usize, Vec<TransitionId>)> = None;
        for (group, beginnings) in net.beginnings.raw.chunks(64).enumerate() {
            self.explorer.budget.check()?;
            let all = u64::MAX >> (64 - beginnings.len());
            let mut flags = net.by_rule(0u64);
            beginnings.iter().enumerate().for_each(|(bit, &rule)| flags[rule] = 1 << bit);
            let fired = |node| graph.edges(node).iter().fold(0, |fired, edge| fired | flags[RuleId::of(edge)]);
            let reached = components.reachable_flags(graph, |node| if frontier[node] { all } else { fired(node) });
            let missing = |node| all & !reached[components.of_node(node)];
            let mut among = 0..first.as_ref().map_or(graph.len(), |first| first.0 + 1);
            let Some(node) = among.find(|&node| missing(node) != 0) else { continue };
            let mut lost = first.take().filter(|first| first.0 == node).map_or(Vec::new(), |first| first.1);
            lost.extend(lanes(missing(node)).map(|bit| TransitionId::new(64 * group + bit)));
            first = Some((node, lost));
        }
        Ok(first)
    }
}
