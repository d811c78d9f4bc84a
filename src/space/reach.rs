//! Backward reachability (`AG EF`): the states that cannot reach a target are those outside its
//! backward closure. Large plain nets are run backwards over the visited set; all others use the
//! stored graph. Where the space is incomplete, a state that leads into the unknown is given the
//! benefit of the doubt, so what is found is certain.

use bitvec::vec::BitVec;

use super::timed::federation::Federation;
use super::valued::Region;
use super::{Space, Spot, Stored};
use crate::budget::Limit;
use crate::net::packed::{Observations, Program};
use crate::search::{Closure, Pick};

impl Space<'_> {
    /// The nearest state from which none of the targets can be reached.
    pub fn first_cut_off_from(&self, targets: BitVec<u64>) -> Result<Option<Spot>, Limit> {
        if self.explorer.net.valued().is_none() {
            return self.first_cut_off_in_graph(targets);
        }
        match (self.first_cut_off_in_graph(targets.clone())?, self.valued_graph()?) {
            (None, Some(valued)) => valued.first_cut_off(Region::of_nodes(&targets), None, |_| true),
            (found, _) => Ok(found),
        }
    }

    /// Even if symbolic values could choose their way.
    fn first_cut_off_in_graph(&self, mut targets: BitVec<u64>) -> Result<Option<Spot>, Limit> {
        if let Some(timed) = self.explorer.net.timed() {
            let seeds = |node| if targets[node] { Federation::All } else { Federation::EMPTY };
            return self.zone_graph(timed)?.first_cut_off(seeds, None, 0..targets.len());
        }
        targets |= self.unexpanded()?;
        if !self.prefers_closures() {
            let (graph, components) = self.graph()?;
            let reached = components.reachable_flags(graph, |node| targets[node].into());
            return Ok((0..graph.len()).find(|&node| reached[components.of_node(node)] == 0).map(Spot::from));
        }
        let (history, mut closure) = (self.history()?, self.closure()?);
        let backward = Program::backward(self.explorer.net, &self.layout);
        for (chunk, targets) in targets.chunks(1 << 16).enumerate() {
            let seeds: Vec<u64> =
                targets.iter_ones().flat_map(|offset| history.state((chunk << 16) + offset)).collect();
            self.spread(&mut closure, &backward, &seeds, |_| false)?;
        }
        Ok(closure.find_unmarked(Pick::Nearest).map(Spot::from))
    }

    pub(super) fn closure(&self) -> Result<Closure<'_>, Limit> {
        let Stored { visited, history, .. } = self.stored()?;
        Closure::new(visited, history, self.explorer.tuning, self.explorer.budget)
    }

    /// Marks what the program leads to from the seeds, until it has observed `enough`.
    pub(super) fn spread(
        &self,
        closure: &mut Closure,
        program: &Program,
        seeds: &[u64],
        mut enough: impl FnMut(Observations) -> bool,
    ) -> Result<(), Limit> {
        let (explorer, mut levels) = (self.explorer, 0usize);
        // Merging what the threads found is too dear for every level of a long chain.
        closure.spread(seeds, &|| explorer.firing(program).skipping(), |expanders, is_last| {
            levels += 1;
            (is_last || levels < 256 || levels.is_multiple_of(256))
                && enough(Observations::merged(expanders.map(|expander| &expander.observations)))
        })
    }
}
