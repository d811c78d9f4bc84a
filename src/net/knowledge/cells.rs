//! What strong fairness owes to symbolic results: that they fall on each side of the tests which they meet at once.

use std::collections::BTreeSet;

use super::ways::{Valued, Way};
use crate::net::Hop;
use crate::symbolic::{Atom, Symbol, realize, rename, symbols, theory};
use crate::xpath::Value;

/// Whether a step fails, and its results or its change as far as they are known.
pub type KnownResults = (bool, Vec<Option<Value>>);
/// Some of the values that its unknown results can have.
pub type Cell = BTreeSet<Atom>;

impl Valued<'_> {
    /// For each way of the hop. A cell is `None` if it also depends on older values.
    pub fn results(self, before: &[u64], hop: &Hop) -> Vec<(KnownResults, Option<Cell>)> {
        let known = |way: &Way| {
            let choices = way.transfers.iter().map(|transfer| &transfer.choices);
            let values = choices
                .flat_map(|it| it.results.iter().map(|(_, token)| token.known().cloned()).chain([it.change.clone()]));
            (way.fails, values.collect())
        };
        self.ways(before, hop).iter().map(|way| (known(way), cell(way))).collect()
    }

    /// Whether the hop makes values that no test has split yet, and that one still can.
    pub fn makes_symbols(self, before: &[u64], hop: &Hop) -> bool {
        let transfers = self.ways(before, hop).into_iter().flat_map(|way| way.transfers);
        transfers.into_iter().any(|transfer| {
            let mut results = transfer.choices.results.iter().filter_map(|(_, token)| token.subject());
            results.any(|result| result.leaves().iter().any(|&(symbol, _)| transfer.later(symbol).is_some()))
        })
    }
}

fn cell(way: &Way) -> Option<Cell> {
    let mut cell = Cell::new();
    for transfer in &way.transfers {
        for atom in transfer.atoms().filter(|atom| symbols(atom).any(|symbol| transfer.is_new(symbol))) {
            symbols(atom).all(|symbol| transfer.is_new(symbol)).then_some(())?;
            cell.insert(rename(atom, &mut |symbol| Symbol { index: symbol.index - transfer.old_symbols, ..symbol }));
        }
    }
    Some(cell)
}

/// Whether each cell has real values, and no two share any.
pub fn is_partition(cells: &BTreeSet<Cell>) -> bool {
    let cells = Vec::from_iter(cells.iter().map(|cell| Vec::from_iter(cell.iter().cloned())));
    let is_apart = |index: usize| cells[..index].iter().all(|other| theory::rules_out(other, &cells[index]));
    (0..cells.len()).all(|index| realize(&cells[index]).is_some() && is_apart(index))
}
