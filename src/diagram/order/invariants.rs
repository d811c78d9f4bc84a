//! How many independent invariants tie the variables above each cut of an order to those below it. A diagram has to
//! remember a partial sum for each, so it is exponential in that number (Amparore, Ciardo, Donatelli and Miner, 2019).
//!
//! It is the rank of the changes above the cut, plus that below, less that of all. Ranks modulo 2 are close enough.

use bitvec::prelude::*;

use crate::budget::checkpoint;
use crate::diagram::events::{Change, Event};

/// Which variables a sum of events changes.
type Row = BitVec<u64>;

fn add(row: &mut Row, other: &Row) {
    row.as_raw_mut_slice().iter_mut().zip(other.as_raw_slice()).for_each(|(own, other)| *own ^= other);
}

/// The events' changes in reduced echelon form, with the variables in some order.
struct Echelon {
    /// By variable: the row that begins with it, if the variables before it do not determine it.
    rows: Vec<Option<Row>>,
}

impl Echelon {
    fn new(events: &[Event], order: &[usize]) -> Self {
        let mut echelon = Self { rows: vec![None; order.len()] };
        for event in events {
            checkpoint();
            let mut row = Row::repeat(false, order.len());
            for &(variable, effect) in &event.0 {
                if !matches!(effect.change, Change::Add(amount) if amount % 2 == 0) {
                    *row.get_mut(variable).expect("every variable has a bit") ^= true;
                    echelon.rows[variable].iter().for_each(|known| add(&mut row, known));
                }
            }
            if let Some(&first) = order.iter().find(|&&variable| row[variable]) {
                echelon.insert(first, row);
            }
        }
        echelon
    }

    fn insert(&mut self, first: usize, row: Row) {
        self.rows.iter_mut().flatten().filter(|other| other[first]).for_each(|other| add(other, &row));
        self.rows[first] = Some(row);
    }

    fn rank(&self, variable: usize) -> i32 {
        self.rows[variable].is_some().into()
    }

    /// Swaps two neighbours, and returns what that adds to the rank of the variables before the cut between them.
    fn swap(&mut self, first: usize, second: usize) -> i32 {
        let before = self.rank(first);
        if self.rows[second].is_none()
            && let Some(row) = self.rows[first].take_if(|row| row[second])
        {
            self.insert(second, row);
        }
        self.rank(second) - before
    }
}

pub(super) struct Invariants {
    downwards: Echelon,
    upwards: Echelon,
    /// By position, for the cut below it.
    pub across: Vec<i32>,
}

impl Invariants {
    pub fn new(events: &[Event], order: &[usize]) -> Self {
        let reversed = Vec::from_iter(order.iter().rev().copied());
        let (downwards, upwards) = (Echelon::new(events, order), Echelon::new(events, &reversed));
        let mut open = 0;
        let across = Vec::from_iter(order.iter().map(|&variable| {
            open += downwards.rank(variable) - upwards.rank(variable);
            open
        }));
        Self { downwards, upwards, across }
    }

    pub fn swap(&mut self, position: usize, sinks: usize, rises: usize) {
        self.across[position] += self.downwards.swap(sinks, rises) + self.upwards.swap(rises, sinks);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use fastrand::Rng;

    use super::*;
    use crate::diagram::events::Effect;

    /// From the number of different sums.
    fn rank(rows: &[u32], variables: &[usize]) -> i32 {
        let mask: u32 = variables.iter().map(|variable| 1 << variable).sum();
        let add = |sums: BTreeSet<u32>, row: &u32| sums.iter().flat_map(|&sum| [sum, sum ^ (row & mask)]).collect();
        rows.iter().fold(BTreeSet::from([0]), add).len().ilog2() as i32
    }

    #[test]
    fn swaps_keep_the_number_of_invariants_across_each_cut() {
        for mut random in (0..200).map(Rng::with_seed) {
            let mut order = Vec::from_iter(0..random.usize(2..9));
            let rows = Vec::from_iter((0..random.usize(..8)).map(|_| random.u32(..) & random.u32(..)));
            let change = |row: u32, at: usize| {
                (at, Effect { change: Change::Add(2 - i64::from(row >> at & 1)), ..Effect::NONE })
            };
            let events =
                Vec::from_iter(rows.iter().map(|&row| Event(order.iter().map(|&at| change(row, at)).collect())));
            random.shuffle(&mut order);
            let mut invariants = Invariants::new(&events, &order);
            for _ in 0..20 {
                let across =
                    |cut: usize| rank(&rows, &order[..=cut]) + rank(&rows, &order[cut + 1..]) - rank(&rows, &order);
                assert_eq!(invariants.across, Vec::from_iter((0..order.len()).map(across)), "{rows:?} in {order:?}");
                let upper = random.usize(..order.len() - 1);
                invariants.swap(upper, order[upper], order[upper + 1]);
                order.swap(upper, upper + 1);
            }
        }
    }
}
