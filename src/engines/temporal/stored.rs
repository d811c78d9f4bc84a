//! A problem on a space that was enumerated to its end.

use bitvec::vec::BitVec;

use super::ctl::Sweep;
use super::states::{Atoms, Letter, Node, States};
use super::{Conclusion, Effort, Problem};
use crate::budget::Limit;
use crate::model::{Formula, Property, Runs};
use crate::net::packed::Layout;
use crate::search::{Edge, Graph, History};
use crate::space::Space;

pub fn decide_on_graph(problem: &Problem, space: &Space) -> Result<Conclusion, Limit> {
    let atoms = Atoms::of(&problem.property, space.explorer.net);
    if atoms.0.len() > Letter::BITS as usize {
        return Err(Limit::Formula);
    }
    let (graph, history, labels) = (space.edges()?, space.history()?, &space.matching(&atoms.0)?);
    let is_small = space.states <= space.explorer.tuning.small && problem.wants_trail;
    if let Property::Ctl(formula) = &problem.property
        && !is_small
        && space.explorer.net.timed().is_none()
        && let Ok(nodes) = (Sweep { graph, atoms: &atoms, labels, budget: space.explorer.budget }).nodes(formula)
    {
        let holds = nodes[..history.starts()].all();
        let is_about_all_runs = matches!(formula, Formula::Until(Runs::Every, ..))
            || formula.negated().and_then(Formula::awaited).is_some();
        if !problem.wants_trail || (holds && is_about_all_runs) {
            return Ok(Conclusion { holds, trail: None });
        }
    }
    let effort = if is_small { Effort::Thorough } else { Effort::Quick };
    problem.decide(space.explorer, &atoms, &mut Stored { space, graph, history, labels, visits: 0 }, effort, 0)
}

struct Stored<'s, 'n> {
    space: &'s Space<'n>,
    graph: &'s Graph<'s>,
    history: &'s History,
    labels: &'s [BitVec<u64>],
    visits: u64,
}

impl Stored<'_, '_> {
    #[inline]
    fn label(&self, node: Node, atom: usize) -> bool {
        self.labels[atom].as_raw_slice()[node as usize / 64] >> (node % 64) & 1 == 1
    }
}

impl States for Stored<'_, '_> {
    fn starts(&self) -> Node {
        self.history.starts() as Node
    }

    #[inline]
    fn visit(&mut self, _: Node) -> Result<(), Limit> {
        self.visits += 1;
        if self.visits.is_multiple_of(1 << 12) { self.space.explorer.budget.check() } else { Ok(()) }
    }

    #[inline]
    fn edges(&self, node: Node) -> &[Edge] {
        if self.space.explorer.net.timed().is_some() && self.label(node, Atoms::ENDED) {
            &[]
        } else {
            self.graph.edges(node as usize)
        }
    }

    #[inline]
    fn holds(&mut self, node: Node, atom: usize) -> Result<bool, Limit> {
        Ok(self.label(node, atom))
    }

    fn letter(&mut self, node: Node) -> Result<Letter, Limit> {
        Ok((0..self.labels.len()).rev().fold(0, |letter, atom| letter << 1 | Letter::from(self.label(node, atom))))
    }

    fn packed(&self, node: Node) -> (Vec<u64>, &Layout) {
        (self.history.state(node as usize), &self.space.layout)
    }
}
