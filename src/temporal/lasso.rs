//! Finds a fair run that the automaton accepts, with as short a way into its loop as there is.

use hashbrown::HashMap;

use super::Tail;
use super::automaton::Automaton;
use super::fairness::{Choice, Neglect, Step, neglect, taken};
use super::product::{Key, Product, Stride};
use super::region::Region;
use super::states::{Node, States};
use crate::net::Path;
use crate::options::Fairness;
use crate::search::{Components, Edge, Limit};
use crate::space::Engine;

impl<S: States> Product<'_, S> {
    pub fn find_run(
        &mut self,
        fairness: Fairness,
        is_allowed: impl Fn(Key) -> bool,
    ) -> Result<Option<(Path, Tail)>, Limit> {
        let (engine, starts) = (self.engine, self.starts().filter(|&key| is_allowed(key)).collect::<Vec<_>>());
        let region = Region::explore(starts, engine.budget, |key| {
            if key.state == Automaton::SATISFIED {
                return Ok(None);
            }
            let (mut cursor, mut arcs) = (self.open(key)?, Vec::new());
            while let Some(cursor) = &mut cursor
                && let Some(arc) = self.next(cursor)?
            {
                arcs.extend(is_allowed(arc.0).then_some(arc));
            }
            Ok(Some(arcs))
        })?;
        let edges = |strides: Vec<Stride>| strides.into_iter().filter_map(|stride| stride.edge).collect::<Vec<_>>();
        if let Some(goal) = region.goal {
            let (start, way) = region.way_to(goal);
            let tail = if region.nodes[goal].rests { Tail::Rests } else { Tail::Open };
            return Ok(Some((self.states.path(engine.net, start.node, &edges(way)), tail)));
        }
        let mut loops = Loops { engine, fairness, region, steps: HashMap::new() };
        loops.keep_accepting()?;
        for node in loops
            .region
            .arcs
            .iter()
            .map(|arc| loops.region.nodes[arc.source].node)
            .filter(|_| fairness != Fairness::None)
        {
            let step = |edge| Step::of(engine.net, &self.states.hop(engine.net, edge));
            let edges = self.states.edges(node);
            loops.steps.entry(node).or_insert_with(|| (edges.to_vec(), edges.iter().map(step).collect()));
        }
        while fairness != Fairness::None && loops.keep_accepting()? {}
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
        Ok(Some((self.states.path(engine.net, start.node, &[way, round].concat()), tail)))
    }
}

struct Loops<'l> {
    engine: Engine<'l>,
    fairness: Fairness,
    region: Region<Key, Stride>,
    /// The edges of the nodes that are in question, and their steps.
    steps: HashMap<Node, (Vec<Edge>, Vec<Step>)>,
}

impl Loops<'_> {
    fn choice(&self, arc: usize) -> Choice<'_> {
        let arc = &self.region.arcs[arc];
        let Some((edges, possible)) = self.steps.get(&self.region.nodes[arc.source].node) else {
            return Choice { possible: &[], taken: None };
        };
        let taken = edges.iter().position(|&edge| Some(edge) == arc.label.edge).map(|index| &possible[index]);
        Choice { possible, taken }
    }

    fn always_postponed(&self, arcs: &[usize]) -> u64 {
        arcs.iter().fold(u64::MAX, |all, &arc| all & self.region.arcs[arc].label.postponed)
    }

    /// Removes arcs that lie on no fair and accepting loop, and says whether it found any.
    fn keep_accepting(&mut self) -> Result<bool, Limit> {
        let (Engine { net, budget, .. }, arcs) = (self.engine, &self.region.arcs);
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
            // No part of a component can be weakly fair if the whole is not.
            if !matches!(neglect(net, self.fairness, &choices), Some(Neglect::Rule(_))) {
                let taken = taken(&choices);
                for (&arc, choice) in group.iter().zip(&choices) {
                    is_kept[arc] = self.fairness != Fairness::Strong || choice.demand(net, &taken).is_none();
                }
            }
        }
        budget.check()?;
        let mut verdicts = is_kept.iter();
        self.region.arcs.retain(|_| verdicts.next() == Some(&true));
        Ok(is_kept.contains(&false))
    }

    /// Adds detours until the loop lacks nothing.
    fn round_from(&self, entry: usize) -> Result<Vec<Stride>, Limit> {
        let (graph, arcs) = (self.region.graph(self.engine.budget)?, &self.region.arcs);
        let walk = |after: &[usize], is_goal: &dyn Fn(usize) -> bool| {
            let found =
                graph.walk(after.last().map_or(entry, |&arc| arcs[arc].target), |edge| is_goal(edge.rule as usize));
            let edges = found.expect("the component has all that its loops need");
            after.iter().copied().chain(edges.iter().map(|edge| edge.rule as usize)).collect::<Vec<_>>()
        };
        let mut outward = Vec::new();
        loop {
            self.engine.budget.check()?;
            let is_closed = outward.last().is_some_and(|&arc: &usize| arcs[arc].target == entry);
            let round = if is_closed { outward.clone() } else { walk(&outward, &|arc| arcs[arc].target == entry) };
            let (postponed, choices) =
                (self.always_postponed(&round), Vec::from_iter(round.iter().map(|&arc| self.choice(arc))));
            outward = match neglect(self.engine.net, self.fairness, &choices) {
                _ if postponed != 0 => walk(&outward, &|arc| postponed & !arcs[arc].label.postponed != 0),
                Some(Neglect::Rule(rule)) => walk(&outward, &|arc| self.choice(arc).serves(rule)),
                Some(Neglect::Step(step)) => walk(&outward, &|arc| self.choice(arc).taken == Some(step)),
                None => return Ok(round.iter().map(|&arc| arcs[arc].label).collect()),
            };
        }
    }
}
