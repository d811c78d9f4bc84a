//! Weighted sums of variables: their greatest value in a set, and the states in which they keep to bounds.

use hashbrown::HashMap;

use super::forest::{Branch, EMPTY, Forest, Node, Set};
use crate::budget::Limit;

/// One sum, and what is known of it on the nodes of one set.
struct Sum {
    /// By depth, down to the last that counts.
    factors: Vec<i128>,
    /// The least and the most that the variables from a node down add.
    ranges: HashMap<Node, (i128, i128)>,
    selected: HashMap<(Node, i128), Node>,
}

impl Forest<'_> {
    /// For a set that is not empty.
    pub fn greatest_sum(&mut self, set: &Set, terms: &[(usize, i128)]) -> Result<i128, Limit> {
        let mut sum = self.sum(terms);
        Ok(self.range(&mut sum, 0, set.root())?.1)
    }

    /// The greatest value of each variable.
    pub fn bounds(&self, set: &Set) -> Vec<u64> {
        let highest = |&node: &Node| self.branches(node).last().map(|branch| branch.value);
        let layers = self.layers(set);
        self.chains
            .depth_of
            .iter()
            .map(|&depth| layers[depth].iter().filter_map(highest).max().unwrap_or(0).into())
            .collect()
    }

    pub fn with_sum_at_least(&mut self, set: &Set, terms: &[(usize, i128)], least: i128) -> Result<Set, Limit> {
        let mut sum = self.sum(terms);
        self.build(|forest| if set.is_empty() { Ok(EMPTY) } else { forest.select(&mut sum, 0, set.root(), least) })
    }

    /// The states in which each of these variables lies between two values.
    pub fn with_values(&mut self, set: &Set, limits: &[(usize, u64, u64)]) -> Result<Set, Limit> {
        let mut by_depth = Vec::new();
        for &(variable, least, most) in limits {
            let depth = self.chains.depth_of[variable];
            by_depth.resize(by_depth.len().max(depth + 1), (0, u64::MAX));
            by_depth[depth] = (by_depth[depth].0.max(least), by_depth[depth].1.min(most));
        }
        self.build(|forest| forest.restrict(&by_depth, set.root(), &mut HashMap::new()))
    }

    /// `limits` begin at the node's depth.
    fn restrict(&mut self, limits: &[(u64, u64)], node: Node, known: &mut HashMap<Node, Node>) -> Result<Node, Limit> {
        let Some((&(least, most), lower)) = limits.split_first() else { return Ok(node) };
        if let Some(&known) = known.get(&node) {
            return Ok(known);
        }
        self.step(self.branches(node).len())?;
        let from = self.stack.len();
        for index in 0..self.branches(node).len() {
            let Branch { value, child } = self.branches(node)[index];
            let child =
                if (least..=most).contains(&value.into()) { self.restrict(lower, child, known)? } else { EMPTY };
            if child != EMPTY {
                self.stack.push(Branch { value, child });
            }
        }
        let restricted = self.node_from_stack(from)?;
        known.insert(node, restricted);
        Ok(restricted)
    }

    fn sum(&self, terms: &[(usize, i128)]) -> Sum {
        let mut factors = Vec::new();
        for &(variable, factor) in terms {
            let depth = self.chains.depth_of[variable];
            factors.resize(factors.len().max(depth + 1), 0);
            factors[depth] += factor;
        }
        Sum { factors, ranges: HashMap::new(), selected: HashMap::new() }
    }

    fn range(&mut self, sum: &mut Sum, depth: usize, node: Node) -> Result<(i128, i128), Limit> {
        let Some(&factor) = sum.factors.get(depth) else { return Ok((0, 0)) };
        if let Some(&known) = sum.ranges.get(&node) {
            return Ok(known);
        }
        self.step(self.branches(node).len())?;
        let (mut least, mut most) = (i128::MAX, i128::MIN);
        for index in 0..self.branches(node).len() {
            let Branch { value, child } = self.branches(node)[index];
            let (own, below) = (factor * i128::from(value), self.range(sum, depth + 1, child)?);
            (least, most) = (least.min(own + below.0), most.max(own + below.1));
        }
        sum.ranges.insert(node, (least, most));
        Ok((least, most))
    }

    fn select(&mut self, sum: &mut Sum, depth: usize, node: Node, wanted: i128) -> Result<Node, Limit> {
        let (least, most) = self.range(sum, depth, node)?;
        if least >= wanted || most < wanted {
            return Ok(if least >= wanted { node } else { EMPTY });
        }
        if let Some(&known) = sum.selected.get(&(node, wanted)) {
            return Ok(known);
        }
        self.step(self.branches(node).len())?;
        let from = self.stack.len();
        for index in 0..self.branches(node).len() {
            let Branch { value, child } = self.branches(node)[index];
            let child = self.select(sum, depth + 1, child, wanted - sum.factors[depth] * i128::from(value))?;
            if child != EMPTY {
                self.stack.push(Branch { value, child });
            }
        }
        let selected = self.node_from_stack(from)?;
        sum.selected.insert((node, wanted), selected);
        Ok(selected)
    }
}
