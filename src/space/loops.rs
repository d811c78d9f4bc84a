//! The loops of a state space, from its strongly connected components.

use std::collections::{BTreeMap, BTreeSet};

use super::{Lasso, Space};
use crate::budget::Limit;
use crate::net::RuleId;

/// A bottom component that is no ending: a run that enters it goes round in it for ever.
pub struct FinalLoop {
    /// Its nearest node.
    pub entry: usize,
    pub rules: BTreeSet<RuleId>,
}

impl Space<'_> {
    /// The nearest cycle in which a transition takes a step.
    pub fn first_cycle(&self) -> Result<Option<Lasso>, Limit> {
        let (graph, components) = self.graph()?;
        let is_cyclic = components.cyclic(graph, |edge| self.is_step(edge));
        let entry = (0..graph.len()).find(|&node| is_cyclic[components.of_node(node)]);
        entry.map(|node| self.lasso_through(node)).transpose()
    }

    /// The nearest first. The space must be complete.
    pub fn final_loops(&self) -> Result<Vec<FinalLoop>, Limit> {
        let (graph, components) = self.graph()?;
        let is_bottom = components.bottoms(graph);
        let mut loops = BTreeMap::new();
        for node in 0..graph.len() {
            let (component, edges) = (components.of_node(node), graph.edges(node));
            if is_bottom[component] && !edges.is_empty() {
                let found = loops.entry(component).or_insert(FinalLoop { entry: node, rules: BTreeSet::new() });
                found.rules.extend(edges.iter().map(RuleId::of));
            }
        }
        let mut loops = Vec::from_iter(loops.into_values());
        loops.sort_unstable_by_key(|found| found.entry);
        Ok(loops)
    }
}
