//! The two stacks of a path-based search for strongly connected components (Gabow), for searches that make
//! their graph as they go and may stop early. The caller keeps the path, and remembers each node's position.

use std::vec::Drain;

/// The first position. A caller may use the numbers below it as marks of its own.
pub const OPEN: u32 = 3;

/// The components that the search has not left yet.
pub struct OpenComponents<N, L> {
    pub members: Vec<N>,
    /// The position of each one's first member, and what the caller knows about the component.
    roots: Vec<(u32, L)>,
}

impl<N, L> OpenComponents<N, L> {
    pub fn new() -> Self {
        Self { members: Vec::new(), roots: Vec::new() }
    }

    /// Makes a new node a component of its own, and returns its position.
    pub fn enter(&mut self, node: N, label: L) -> u32 {
        let position = OPEN + self.members.len() as u32;
        self.members.push(node);
        self.roots.push((position, label));
        position
    }

    /// An edge leads back to this position, so its component absorbs all later ones. Returns its label.
    pub fn merge(&mut self, position: u32, mut absorb: impl FnMut(L)) -> &mut L {
        while let Some((_, label)) = self.roots.pop_if(|root| root.0 > position) {
            absorb(label);
        }
        &mut self.roots.last_mut().expect("an open node has a root").1
    }

    /// The search backs out of the node at this position. Returns the component that this finishes, if any.
    pub fn leave(&mut self, position: u32) -> Option<Drain<'_, N>> {
        self.roots.pop_if(|root| root.0 == position)?;
        Some(self.members.drain((position - OPEN) as usize..))
    }
}
