//! What the algorithms need from a state space.

use crate::budget::Limit;
use crate::model::{Formula, Property, Query};
use crate::net::packed::Layout;
use crate::net::{Hop, Net, Path, RuleId};
use crate::search::Edge;

pub type Node = u32;
/// Which atoms are true.
pub type Letter = u128;

/// The queries that a property asks of single states, after two that every search asks.
pub struct Atoms(pub Vec<Query>);

impl Atoms {
    pub const WAITING: usize = 0;
    /// Events may still occur in an ending, but a run stops there.
    pub const ENDED: usize = 1;

    pub fn of(property: &Property, net: &Net) -> Self {
        let mut queries =
            if net.timed().is_some() { vec![Query::NeedsEnvironment, Query::Ending] } else { vec![Query::FALSE; 2] };
        let parts = property.formula().into_iter().flat_map(Formula::everything);
        for query in parts.filter(|part| part.as_constant().is_none()).filter_map(Formula::query) {
            if !queries.contains(query) && !queries.contains(&!query.clone()) {
                queries.push(query.clone());
            }
        }
        Self(queries)
    }

    /// The atom, and the value that it has where the query is true.
    pub fn find(&self, query: &Query) -> (usize, bool) {
        let position = |query: &Query| self.0.iter().position(|atom| atom == query);
        let found = position(query).map(|atom| (atom, true));
        found.or_else(|| Some((position(&!query.clone())?, false))).expect("every query of the property is an atom")
    }
}

/// The initial states are the first nodes.
pub trait States {
    fn starts(&self) -> Node;

    /// Makes the node's edges known.
    fn visit(&mut self, node: Node) -> Result<(), Limit>;

    fn edges(&self, node: Node) -> &[Edge];

    fn holds(&mut self, node: Node, atom: usize) -> Result<bool, Limit>;

    fn letter(&mut self, node: Node) -> Result<Letter, Limit>;

    fn packed(&self, node: Node) -> (Vec<u64>, &Layout);

    /// Whether a run can stay in this visited node for ever.
    fn can_rest(&mut self, node: Node) -> Result<bool, Limit> {
        Ok(self.edges(node).is_empty() || self.holds(node, Atoms::WAITING)?)
    }

    fn hop(&self, net: &Net, edge: &Edge) -> Hop {
        let (state, layout) = self.packed(edge.target);
        layout.hop_to(net, RuleId::of(edge), &state)
    }

    fn path(&self, net: &Net, start: Node, edges: &[Edge]) -> Path {
        let (state, layout) = self.packed(start);
        Path {
            start: layout.unpack(&state),
            hops: edges.iter().map(|edge| self.hop(net, edge)).collect(),
            ..Path::default()
        }
    }
}
