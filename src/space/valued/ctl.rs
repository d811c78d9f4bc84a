//! CTL on symbolic values: for each part of a formula, the values of each node that satisfy it.

use super::graph::{Able, MANY_PIECES, ValuedGraph};
use super::region::{Piece, Region};
use crate::budget::Limit;
use crate::model::{Formula, Runs};
use crate::space::Spot;

impl ValuedGraph<'_, '_> {
    /// Values that refute the formula: at the start, or for `AG p` wherever `p` is false.
    /// The net must have no events or time.
    pub fn refute(&self, formula: &Formula) -> Result<Option<Spot>, Limit> {
        let (wanted, nodes) = match formula.negated().and_then(Formula::awaited) {
            Some(bad) => (&!bad.clone(), self.graph.len()),
            None => (formula, self.space.starts()?),
        };
        let regions = self.satisfying(wanted)?;
        let open = (0..nodes).filter(|&node| !regions[node].is_all());
        open.map(|node| self.outside(node, &self.whole(node), &regions[node])).find_map(Result::transpose).transpose()
    }

    fn satisfying(&self, formula: &Formula) -> Result<Vec<Region>, Limit> {
        let parts = formula.parts().into_iter().map(|part| self.satisfying(part)).collect::<Result<Vec<_>, _>>()?;
        let each = |region: &dyn Fn(usize) -> Result<Region, Limit>| {
            (0..self.graph.len()).map(|node| self.space.explorer.budget.check().and_then(|()| region(node))).collect()
        };
        match formula {
            Formula::State(query) => Ok(Region::of_nodes(&self.space.matching(std::slice::from_ref(query))?[0])),
            Formula::Not(_) => each(&|node| Ok(parts[0][node].complement(&self.given(node)?))),
            Formula::Any(_) => each(&|node| Ok(parts.iter().fold(Region::EMPTY, |all, part| all.union(&part[node])))),
            Formula::All(_) => each(&|node| {
                let given = self.given(node)?;
                Ok(parts.iter().fold(Region::All, |all, part| all.intersection(&part[node], &given)))
            }),
            Formula::Next(..) => each(&|node| self.leading_into(node, |target| Ok(parts[0][target].clone()))),
            Formula::Until(Runs::Every, ..) => self.on_every_run(&parts[0], &parts[1]),
            Formula::Until(..) => {
                let mut able = Able::new(parts[1].clone(), Some(&parts[0]), None);
                self.spread(&mut able)?;
                if able.rough.is_empty() { Ok(able.regions) } else { self.undecided() }
            }
            Formula::Step(_) => unreachable!("only a pattern speaks of steps, and patterns are LTL"),
        }
    }

    /// The values of the node with which some step leads into the region of its target.
    fn leading_into(&self, node: usize, region: impl Fn(usize) -> Result<Region, Limit>) -> Result<Region, Limit> {
        let (counters, mut cases) = (self.counters(node)?, Vec::new());
        for edge in self.graph.edges(node) {
            for atoms in region(edge.target as usize)?.cases() {
                let (pieces, false) = self.preimage(node, &counters, edge, &Piece { atoms, zone: None })? else {
                    return self.undecided();
                };
                cases.extend(pieces.into_iter().map(|piece| piece.atoms));
            }
        }
        Ok(Region::of_cases(cases))
    }

    fn on_every_run(&self, holding: &[Region], goal: &[Region]) -> Result<Vec<Region>, Limit> {
        let (mut sure, mut rounds) = (goal.to_vec(), vec![0; self.graph.len()]);
        self.settle(&Vec::from_iter(0..self.graph.len()), |node| {
            if sure[node].is_all() || self.graph.edges(node).is_empty() {
                return Ok(false);
            }
            let given = self.given(node)?;
            let escaping = self.leading_into(node, |target| Ok(sure[target].complement(&self.given(target)?)))?;
            let grown = escaping.complement(&given).intersection(&holding[node], &given).union(&goal[node]);
            let is_new = |atoms| sure[node].lacks(&given, &Piece { atoms, zone: None }).is_some();
            if !grown.cases().into_iter().any(is_new) {
                return Ok(false);
            }
            rounds[node] += 1;
            sure[node] = if grown.lacks(&given, &self.whole(node)).is_none() { Region::All } else { grown };
            if rounds[node] > MANY_PIECES { self.undecided() } else { Ok(true) }
        })?;
        Ok(sure)
    }
}
