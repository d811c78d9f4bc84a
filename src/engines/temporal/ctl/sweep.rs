//! Global model checking of CTL, by fixpoint labelling of a large stored graph. It is exact, and gives no
//! witness. Reading all edges in order, from the last node to the first, is many times faster than
//! following some of them through memory.

use bitvec::vec::BitVec;

use crate::budget::{Budget, Limit};
use crate::engines::temporal::states::Atoms;
use crate::model::{Formula, Runs};
use crate::search::Graph;

type Set = BitVec<u64>;

/// Visits to a node, on average, after which a search in depth is the better way.
const MAX_VISITS: usize = 40;

/// For a net without events, in which a run rests only where there is no edge.
pub struct Sweep<'s> {
    pub graph: &'s Graph<'s>,
    pub atoms: &'s Atoms,
    pub labels: &'s [Set],
    pub budget: &'s Budget,
}

#[inline]
fn has(set: &Set, node: u32) -> bool {
    set.as_raw_slice()[node as usize / 64] >> (node % 64) & 1 == 1
}

impl Sweep<'_> {
    /// The nodes that satisfy it. It gives up with [`Limit::States`].
    pub fn nodes(&self, formula: &Formula) -> Result<Set, Limit> {
        let every = |truth| Set::repeat(truth, self.graph.len());
        let _lease = self.budget.lease(self.graph.len() as u64 / 2)?;
        self.budget.check()?;
        Ok(match formula {
            _ if let Some(truth) = formula.as_constant() => every(truth),
            Formula::State(query) => {
                let (atom, sense) = self.atoms.find(query);
                if sense { self.labels[atom].clone() } else { !self.labels[atom].clone() }
            }
            Formula::Step(_) => every(false),
            Formula::Not(inner) => !self.nodes(inner)?,
            Formula::All(parts) => parts.iter().try_fold(every(true), |all, part| Ok(all & &self.nodes(part)?))?,
            Formula::Any(parts) => parts.iter().try_fold(every(false), |any, part| Ok(any | &self.nodes(part)?))?,
            Formula::Next(_, then) => {
                let (then, mut found) = (self.nodes(then)?, every(false));
                for node in 0..self.graph.len() {
                    let holds = self.graph.edges(node).iter().any(|edge| has(&then, edge.target));
                    found.as_raw_mut_slice()[node / 64] |= u64::from(holds) << (node % 64);
                }
                found
            }
            Formula::Until(runs, holding, goal) => self.until(*runs, self.nodes(holding)?, self.nodes(goal)?)?,
        })
    }

    fn until(&self, runs: Runs, mut open: Set, mut found: Set) -> Result<Set, Limit> {
        open.set_uninitialized(false);
        let (mut visits, mut has_grown) = (0, true);
        while std::mem::take(&mut has_grown) {
            if visits > MAX_VISITS * self.graph.len() {
                return Err(Limit::States);
            }
            self.budget.check()?;
            for (word, &candidates) in open.as_raw_slice().iter().enumerate().rev() {
                let mut left = candidates & !found.as_raw_slice()[word];
                visits += 1 + left.count_ones() as usize;
                while let Some(bit) = left.checked_ilog2() {
                    left ^= 1 << bit;
                    let edges = self.graph.edges(64 * word + bit as usize);
                    let holds = match runs {
                        Runs::Every => !edges.is_empty() && edges.iter().all(|edge| has(&found, edge.target)),
                        _ => edges.iter().any(|edge| has(&found, edge.target)),
                    };
                    found.as_raw_mut_slice()[word] |= u64::from(holds) << bit;
                    has_grown |= holds;
                }
            }
        }
        Ok(found)
    }
}
