//! Unknowns by number, which are quick to compare and keep the solver from being generic.

use std::collections::BTreeMap;

use super::constraint::Constraint;
use super::numbers::Rational;
use super::sum::Unknown;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Variable {
    pub index: usize,
    is_integer: bool,
}

impl Unknown for Variable {
    fn is_integer(&self) -> bool {
        self.is_integer
    }
}

/// A constraint on numbered unknowns.
pub type Atom = Constraint<Variable>;

/// A value for each variable. Those that were never set are zero.
#[derive(Clone, Default)]
pub struct Point(BTreeMap<usize, Rational>);

impl Point {
    pub fn get(&self, variable: &Variable) -> Rational {
        self.0.get(&variable.index).cloned().unwrap_or_default()
    }

    pub fn set(&mut self, variable: Variable, value: Rational) {
        self.0.insert(variable.index, value);
    }

    pub fn extend(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    pub fn satisfies(&self, all: &[Atom]) -> bool {
        all.iter().all(|atom| atom.holds(|variable| self.get(variable)))
    }
}

/// Numbers unknowns in their own order, so that normal forms and sorted lists stay so in both directions.
pub struct Numbering<'a, V>(Vec<&'a V>);

impl<'a, V: Unknown> Numbering<'a, V> {
    pub fn of(all: &'a [Constraint<V>]) -> Self {
        let mut unknowns: Vec<&V> = Vec::new();
        for unknown in all.iter().flat_map(Constraint::unknowns) {
            if let Err(position) = unknowns.binary_search(&unknown) {
                unknowns.insert(position, unknown);
            }
        }
        Self(unknowns)
    }

    pub fn unknowns(&self) -> impl Iterator<Item = &'a V> {
        self.0.iter().copied()
    }

    pub fn numbered(&self, all: &[Constraint<V>]) -> Vec<Atom> {
        let number = |unknown: &V| self.variable(self.0.binary_search(&unknown).expect("a numbered unknown"));
        all.iter().map(|constraint| constraint.map_in_order(number)).collect()
    }

    pub fn named(&self, all: &[Atom]) -> Vec<Constraint<V>> {
        all.iter().map(|atom| atom.map_in_order(|variable| self.0[variable.index].clone())).collect()
    }

    pub fn named_values(&self, point: &Point) -> BTreeMap<V, Rational> {
        (0..self.0.len()).map(|index| (self.0[index].clone(), point.get(&self.variable(index)))).collect()
    }

    fn variable(&self, index: usize) -> Variable {
        Variable { index, is_integer: self.0[index].is_integer() }
    }
}

/// In order, each once.
pub fn variables_in(all: &[Atom]) -> Vec<Variable> {
    let mut variables: Vec<Variable> = all.iter().flat_map(Atom::unknowns).copied().collect();
    variables.sort_unstable();
    variables.dedup();
    variables
}

/// The atoms in groups that share no variable, each in the order given.
pub fn independent_groups(all: &[Atom]) -> Vec<Vec<Atom>> {
    linked(all, &|_| true).iter().map(|group| group.iter().map(|&index| all[index].clone()).collect()).collect()
}

/// The indices of the atoms, in groups that share no variable that links, in order of their first members.
pub fn linked(all: &[Atom], links: &dyn Fn(&Variable) -> bool) -> Vec<Vec<usize>> {
    // A union-find forest, in which the root of a group is its first member.
    let mut parents: Vec<usize> = (0..all.len()).collect();
    let count = all.iter().flat_map(Atom::unknowns).map(|variable| variable.index + 1).max().unwrap_or(0);
    let mut first_users = vec![None; count];
    for (index, atom) in all.iter().enumerate() {
        for variable in atom.unknowns().filter(|variable| links(variable)) {
            let first_user = *first_users[variable.index].get_or_insert(index);
            let (a, b) = (root(&mut parents, first_user), root(&mut parents, index));
            parents[a.max(b)] = a.min(b);
        }
    }
    let mut groups = vec![Vec::new(); all.len()];
    for index in 0..all.len() {
        groups[root(&mut parents, index)].push(index);
    }
    groups.retain(|group| !group.is_empty());
    groups
}

fn root(parents: &mut [usize], mut member: usize) -> usize {
    while parents[member] != member {
        parents[member] = parents[parents[member]];
        member = parents[member];
    }
    member
}
