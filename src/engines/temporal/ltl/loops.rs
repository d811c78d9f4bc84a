//! Streett emptiness, by refining strongly connected components (Emerson and Lei): arcs that can lie on no
//! fair and accepting loop of a product are removed until none is left. Every such loop is preserved.

use hashbrown::{HashMap, HashSet};

use super::fairness::{Choice, constant_neglect, neglect, taken};
use super::pace::{Moment, Offer, Outlook, Pace};
use super::product::{Key, Stride};
use crate::budget::Limit;
use crate::engines::temporal::region::{LabelledArc, Region};
use crate::engines::temporal::states::{Node, States};
use crate::net::Results;
use crate::net::knowledge::Passage;
use crate::options::Fairness;
use crate::search::{Components, Edge};
use crate::space::Explorer;

/// What a node asks before fairness is looked at.
static NO_DEMANDS: Outlook = Outlook { possible: Vec::new(), pressing: Vec::new(), lacks_time: false };

pub struct Loops<'l> {
    /// With only the arcs that lie on such a loop.
    pub region: Region<Key, Stride>,
    explorer: Explorer<'l>,
    fairness: Fairness,
    /// The nodes that are in question, with their edges.
    moments: HashMap<Node, (Vec<Edge>, Moment)>,
    /// At the pace that is in question.
    outlooks: HashMap<Node, Outlook>,
}

impl<'l> Loops<'l> {
    pub fn among(
        region: Region<Key, Stride>,
        states: &impl States,
        explorer: Explorer<'l>,
        fairness: Fairness,
    ) -> Result<Self, Limit> {
        let mut loops = Self { region, explorer, fairness, moments: HashMap::new(), outlooks: HashMap::new() };
        loops.keep_accepting()?;
        while loops.drop_transient(states)? {
            loops.keep_accepting()?;
        }
        if fairness != Fairness::None {
            loops.study_nodes(states)?;
            loops.keep_fair(states)?;
        }
        Ok(loops)
    }

    fn study_nodes(&mut self, states: &impl States) -> Result<(), Limit> {
        let (net, mut results) = (self.explorer.net, Results::new(self.explorer.net));
        for node in self.region.arcs.iter().map(|arc| self.region.nodes[arc.source].node) {
            if !self.moments.contains_key(&node) {
                self.explorer.budget.check()?;
                let (edges, (state, layout)) = (states.edges(node), states.packed(node));
                let hops: Vec<_> = edges.iter().map(|edge| states.hop(net, edge)).collect();
                let moment = Moment::new(net, &mut results, |counter| layout.value(&state, counter), &hops);
                self.moments.insert(node, (edges.to_vec(), moment));
            }
        }
        Ok(())
    }

    /// Keeps the fair loops of one pace: that which has the nearest.
    fn keep_fair(&mut self, states: &impl States) -> Result<(), Limit> {
        let net = self.explorer.net;
        let accepting = std::mem::take(&mut self.region.arcs);
        let (mut best, mut best_outlooks) = (Vec::<LabelledArc<Stride>>::new(), HashMap::new());
        for pace in Pace::candidates(net.model(), self.fairness, self.moments.values().map(|(_, moment)| moment)) {
            let outlook = |(&node, (_, moment)): (&Node, &(_, Moment))| Some((node, pace.outlook(net, moment)?));
            self.outlooks = self.moments.iter().filter_map(outlook).collect();
            let is_admitted = |arc: &LabelledArc<Stride>| {
                self.outlooks.contains_key(&self.region.nodes[arc.source].node)
                    && self.offer(arc).is_none_or(|offer| pace.admits(net.model(), offer))
            };
            self.region.arcs = accepting.iter().copied().filter(is_admitted).collect();
            while self.keep_accepting()? || self.drop_transient(states)? {}
            if self.region.arcs.first().is_some_and(|arc| best.first().is_none_or(|other| arc.source < other.source)) {
                (best, best_outlooks) = (std::mem::take(&mut self.region.arcs), std::mem::take(&mut self.outlooks));
            }
        }
        (self.region.arcs, self.outlooks) = (best, best_outlooks);
        Ok(())
    }

    fn offer(&self, arc: &LabelledArc<Stride>) -> Option<&Offer> {
        let (edges, moment) = self.moments.get(&self.region.nodes[arc.source].node)?;
        edges.iter().position(|&edge| Some(edge) == arc.label.edge).map(|index| &moment.offers[index])
    }

    fn choice(&self, arc: usize) -> Choice<'_> {
        let arc = &self.region.arcs[arc];
        let outlook = self.outlooks.get(&self.region.nodes[arc.source].node).unwrap_or(&NO_DEMANDS);
        Choice { outlook, taken: self.offer(arc) }
    }

    fn always_postponed(&self, arcs: &[usize]) -> u64 {
        arcs.iter().fold(u64::MAX, |all, &arc| all & self.region.arcs[arc].label.postponed)
    }

    /// Removes arcs that lie on no fair and accepting loop, and says whether it found any.
    fn keep_accepting(&mut self) -> Result<bool, Limit> {
        let (budget, arcs) = (self.explorer.budget, &self.region.arcs);
        let components = Components::of(&self.region.graph(budget)?, budget)?;
        let component = |&arc: &usize| components.of_node(arcs[arc].source);
        let mut inner: Vec<usize> =
            (0..arcs.len()).filter(|&arc| components.are_joined(arcs[arc].source, arcs[arc].target)).collect();
        inner.sort_by_key(component);
        let mut is_kept = vec![false; arcs.len()];
        for group in
            inner.chunk_by(|a, b| component(a) == component(b)).filter(|group| self.always_postponed(group) == 0)
        {
            let choices: Vec<Choice> = group.iter().map(|&arc| self.choice(arc)).collect();
            if constant_neglect(&choices).is_none() {
                let taken = taken(&choices);
                for (&arc, choice) in group.iter().zip(&choices) {
                    is_kept[arc] = self.fairness != Fairness::Strong || choice.demand(&taken).is_none();
                }
            }
        }
        budget.check()?;
        let mut verdicts = is_kept.iter();
        self.region.arcs.retain(|_| verdicts.next() == Some(&true));
        Ok(is_kept.contains(&false))
    }

    /// With symbolic values, a cycle of the graph may be one that a counter ends. Says whether it found any.
    fn drop_transient(&mut self, states: &impl States) -> Result<bool, Limit> {
        let Some(valued) = self.explorer.net.valued() else { return Ok(false) };
        let passage = |arc: &LabelledArc<Stride>| {
            let (state, layout) = states.packed(self.region.nodes[arc.source].node);
            let hop = arc.label.edge.map(|edge| states.hop(valued.net, &edge));
            Passage { from: arc.source, to: arc.target, before: layout.unpack(&state), hop }
        };
        let is_transient = valued.transient(self.region.arcs.iter().map(passage), self.explorer.budget)?;
        let mut verdicts = is_transient.iter();
        self.region.arcs.retain(|_| verdicts.next() == Some(&false));
        Ok(is_transient.contains(&true))
    }

    /// With symbolic values, a result may split only at a later step. Strong fairness owes it each of those ways.
    fn missed_split(&self, round: &[usize]) -> Option<usize> {
        self.explorer.net.valued().filter(|_| self.fairness == Fairness::Strong)?;
        let arcs = &self.region.arcs;
        let hop = |arc: usize| (self.region.nodes[arcs[arc].source].node, arcs[arc].label.edge);
        let step = |arc: usize| (arcs[arc].source, arcs[arc].label.edge.map(|edge| edge.rule));
        let hops = Vec::from_iter(round.iter().map(|&arc| hop(arc)));
        let steps = HashSet::<_>::from_iter(round.iter().map(|&arc| step(arc)));
        (0..arcs.len()).find(|&arc| steps.contains(&step(arc)) && !hops.contains(&hop(arc)))
    }

    /// Adds detours until the loop lacks nothing.
    pub fn round_from(&self, entry: usize) -> Result<Vec<Stride>, Limit> {
        let (graph, arcs) = (self.region.graph(self.explorer.budget)?, &self.region.arcs);
        let walk = |after: &[usize], is_goal: &dyn Fn(usize) -> bool| {
            let found =
                graph.walk(after.last().map_or(entry, |&arc| arcs[arc].target), |edge| is_goal(edge.rule as usize));
            let edges = found.expect("the component has all that its loops need");
            after.iter().copied().chain(edges.iter().map(|edge| edge.rule as usize)).collect::<Vec<_>>()
        };
        let mut outward = Vec::new();
        loop {
            self.explorer.budget.check()?;
            let is_closed = outward.last().is_some_and(|&arc: &usize| arcs[arc].target == entry);
            let round = if is_closed { outward.clone() } else { walk(&outward, &|arc| arcs[arc].target == entry) };
            let (postponed, choices) =
                (self.always_postponed(&round), Vec::from_iter(round.iter().map(|&arc| self.choice(arc))));
            outward = match neglect(self.fairness, &choices) {
                _ if postponed != 0 => walk(&outward, &|arc| postponed & !arcs[arc].label.postponed != 0),
                Some(neglect) => walk(&outward, &|arc| self.choice(arc).remedies(neglect)),
                None if let Some(missed) = self.missed_split(&round) => walk(&round, &|arc| arc == missed),
                None => return Ok(round.iter().map(|&arc| arcs[arc].label).collect()),
            };
        }
    }
}
