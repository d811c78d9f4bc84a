//! What a search leaves behind: a node for each zone that it kept, linked to the nodes that include its successors.
//!
//! Every run follows the links, but not every path of links is a run. So they prove what all runs do, and never
//! that a loop can repeat or that a state is doomed. The path to a node along its parents is always a run.

use super::graph::{Edge, Graph};
use super::matrix::{Phase, Ticks};
use crate::budget::checkpoint;

pub type NodeId = u32;

/// How a zone was reached.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Arrival {
    pub state: usize,
    pub parent: Option<NodeId>,
    /// Among the edges of the parent's state, or else among the starts.
    pub edge: u32,
}

pub struct Node {
    pub arrival: Arrival,
    /// The latest or the earliest that the present can be, if there is a bound.
    pub time: Option<Ticks>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Link {
    pub from: NodeId,
    pub edge: u32,
    pub to: NodeId,
}

/// A start, and the edges from it.
pub struct Walk<'g> {
    pub start: usize,
    pub edges: Vec<&'g Edge>,
}

#[derive(Default)]
pub struct Cover {
    pub nodes: Vec<Node>,
    /// Sorted, once the search is complete.
    pub links: Vec<Link>,
}

impl Cover {
    pub fn state(&self, node: NodeId) -> usize {
        self.nodes[node as usize].arrival.state
    }

    pub fn edge<'g>(&self, graph: &'g Graph, from: NodeId, edge: u32) -> &'g Edge {
        &graph.edges(self.state(from))[edge as usize]
    }

    pub fn walk_to<'g>(&self, graph: &'g Graph, node: NodeId) -> Walk<'g> {
        let (mut arrival, mut edges) = (self.nodes[node as usize].arrival, Vec::new());
        while let Some(parent) = arrival.parent {
            edges.push(self.edge(graph, parent, arrival.edge));
            arrival = self.nodes[parent as usize].arrival;
        }
        edges.reverse();
        Walk { start: arrival.edge as usize, edges }
    }

    /// If so, no run is endless.
    pub fn is_acyclic(&self) -> bool {
        self.attracts_all(|_, links, is_won| links.iter().all(|link| is_won[link.to as usize]))
    }

    /// If so, an ending can be reached from every state. That is a game in which the dates are the opponent's: he
    /// decides which clock is due first, and we choose among results, events and urgent steps.
    pub fn can_always_end(&self, graph: &Graph) -> bool {
        self.attracts_all(|node, links, is_won| {
            let (phase, wins) = (graph.states[self.state(node)].phase, |link: &Link| is_won[link.to as usize]);
            let order = |link: &Link| self.edge(graph, node, link.edge).update.order;
            let is_answered = |link: &Link| wins(link) || links.iter().any(|it| order(it) == order(link) && wins(it));
            let mut by_dates = links.iter().filter(|link| order(link).is_some()).peekable();
            phase == Phase::Ended
                || links.iter().any(|link| order(link).is_none() && wins(link))
                || (phase.lets_time_pass() && by_dates.peek().is_some() && by_dates.all(is_answered))
        })
    }

    /// Whether the least set that `wins` adds no node to has them all. Most links lead to later nodes, so a few
    /// sweeps from the back will do.
    fn attracts_all(&self, wins: impl Fn(NodeId, &[Link], &[bool]) -> bool) -> bool {
        let mut is_won = vec![false; self.nodes.len()];
        let mut by_node: Vec<&[Link]> = vec![&[]; self.nodes.len()];
        for links in self.links.chunk_by(|a, b| a.from == b.from) {
            by_node[links[0].from as usize] = links;
        }
        let mut open: Vec<NodeId> = (0..self.nodes.len() as NodeId).rev().collect();
        loop {
            let before = open.len();
            open.retain(|&node| {
                checkpoint();
                is_won[node as usize] = wins(node, by_node[node as usize], &is_won);
                !is_won[node as usize]
            });
            if open.len() == before {
                return open.is_empty();
            }
        }
    }
}
