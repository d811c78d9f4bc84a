//! The strongly connected components of a graph, by Tarjan's method without recursion.

use super::graph::{Edge, Graph};
use crate::budget::{Budget, Lease, Limit};

const UNSEEN: u32 = u32::MAX;

/// Components are numbered so that edges never lead to a higher number.
pub struct Components<'b> {
    component: Vec<u32>,
    /// All nodes, component by component.
    order: Vec<u32>,
    count: usize,
    _lease: Lease<'b>,
}

impl<'b> Components<'b> {
    pub fn of(graph: &Graph, budget: &'b Budget) -> Result<Self, Limit> {
        // The three arrays, both stacks at their deepest, and later one word of flags each.
        let lease = budget.lease(32 * graph.len() as u64)?;
        let mut this = Self {
            component: vec![UNSEEN; graph.len()],
            order: Vec::with_capacity(graph.len()),
            count: 0,
            _lease: lease,
        };
        // The earliest node on `open` that each is known to reach, by index into `open`.
        let mut low = vec![UNSEEN; graph.len()];
        let mut open: Vec<u32> = Vec::new();
        let mut path: Vec<(u32, u32, u32)> = Vec::new();
        for root in 0..graph.len() as u32 {
            let mut entering = Some(root).filter(|&root| low[root as usize] == UNSEEN);
            loop {
                if let Some(node) = entering.take() {
                    low[node as usize] = open.len() as u32;
                    path.push((node, 0, open.len() as u32));
                    open.push(node);
                    if (open.len() + this.order.len()).is_multiple_of(1 << 16) {
                        budget.check()?;
                    }
                }
                let Some((node, next_edge, index)) = path.last_mut() else { break };
                let node = *node as usize;
                match graph.edges(node).get(*next_edge as usize) {
                    Some(edge) if low[edge.target as usize] == UNSEEN => entering = Some(edge.target),
                    Some(edge) => {
                        low[node] = low[node].min(low[edge.target as usize]);
                        *next_edge += 1;
                    }
                    None => {
                        if low[node] == *index {
                            for member in open.drain(*index as usize..) {
                                this.component[member as usize] = this.count as u32;
                                this.order.push(member);
                                low[member as usize] = UNSEEN - 1;
                            }
                            this.count += 1;
                        }
                        path.pop();
                    }
                }
            }
        }
        Ok(this)
    }

    #[inline]
    pub fn of_node(&self, node: usize) -> usize {
        self.component[node] as usize
    }

    /// For each component, the union of the flags of all nodes that it can reach, its own included.
    pub fn reachable_flags(&self, graph: &Graph, flags: impl Fn(usize) -> u64) -> Vec<u64> {
        let mut reached = vec![0; self.count];
        for node in self.order.iter().map(|&node| node as usize) {
            let below =
                graph.edges(node).iter().fold(0, |below, edge| below | reached[self.of_node(edge.target as usize)]);
            reached[self.of_node(node)] |= below | flags(node);
        }
        reached
    }

    /// For each component, whether no edge leaves it.
    pub fn bottoms(&self, graph: &Graph) -> Vec<bool> {
        let mut is_bottom = vec![true; self.count];
        for node in 0..graph.len() {
            is_bottom[self.of_node(node)] &=
                graph.edges(node).iter().all(|edge| self.are_joined(node, edge.target as usize));
        }
        is_bottom
    }

    pub fn are_joined(&self, a: usize, b: usize) -> bool {
        self.component[a] == self.component[b]
    }

    /// For each component, whether a cycle in it has an edge that counts.
    pub fn cyclic(&self, graph: &Graph, counts: impl Fn(&Edge) -> bool) -> Vec<bool> {
        let mut is_cyclic = vec![false; self.count];
        for node in 0..graph.len() {
            is_cyclic[self.of_node(node)] |=
                graph.edges(node).iter().any(|edge| counts(edge) && self.are_joined(node, edge.target as usize));
        }
        is_cyclic
    }
}
