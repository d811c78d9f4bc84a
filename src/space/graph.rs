//! The reachability graph, stored when it is first asked for.

use super::{Space, Stored};
use crate::budget::Limit;
use crate::net::packed::Program;
use crate::search::{Components, Edge, Graph};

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
            let new_expander = || explorer.firing(&program).pruned(explorer.stubborn_sets);
            Graph::new(visited, history, &new_expander, explorer.tuning, explorer.budget)
        };
        self.graph.get_or_init(build).as_ref().map_err(|&limit| limit)
    }

    pub fn graph(&self) -> Result<(&Graph<'a>, &Components<'a>), Limit> {
        let graph = self.edges()?;
        let components = self.components.get_or_init(|| Components::of(graph, self.explorer.budget));
        Ok((graph, components.as_ref().map_err(|&limit| limit)?))
    }

    /// Whether to fire rules backwards over the visited set, and so store no graph.
    pub fn prefers_closures(&self) -> bool {
        self.explorer.net.is_plain()
            && self.explorer.stubborn_sets.is_none()
            && self.states > self.explorer.tuning.small
    }
}
