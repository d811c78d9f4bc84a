//! Eliminates variables, one at a time and each by the best method that applies.

use super::constraint::{Constraint, Relation, all_substituted};
use super::decide::{is_satisfiable, solve};
use super::range::merged_unless_empty;
use super::search::Failure;
use super::shadow::Occurrences;
use super::simplify::irredundant;
use super::sum::{Sum, Unknown};
use super::variables::{Atom, Variable, independent_groups, linked, variables_in};
use crate::budget::checkpoint;

const MAX_PARTS: usize = 64;
/// The most constraints that one elimination may derive, and that a part may grow to.
const MAX_CONSTRAINTS: usize = 400;
/// An integer with at most this many values can be eliminated by cases.
const MAX_CASES: usize = 16;

/// A union of conjunctions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Projection<V> {
    /// Each is sorted, and satisfiable unless the search gave up on it. They may overlap.
    pub parts: Vec<Vec<Constraint<V>>>,
    /// If not, the union is a superset of the projection.
    pub is_exact: bool,
}

/// `kept` is by index of variable.
pub fn project(all: &[Atom], kept: &[bool]) -> Projection<Variable> {
    let satisfiable = is_satisfiable(all);
    if satisfiable == Some(false) {
        return Projection { parts: Vec::new(), is_exact: true };
    }
    let is_passed = |atom: &Atom| atom.unknowns().all(|variable| kept[variable.index]);
    let (untouched, touched): (Vec<_>, Vec<_>) =
        independent_groups(all).into_iter().partition(|group| group.iter().all(is_passed));
    let (context, start): (Vec<_>, Vec<_>) = touched.into_iter().flatten().partition(is_passed);
    let passed = [untouched.concat(), context.clone()].concat();

    let is_exact = satisfiable.is_some();
    let mut elimination = Elimination { kept, context, pending: vec![start], finished: Vec::new(), is_exact };
    while let Some(part) = elimination.pending.pop() {
        checkpoint();
        elimination.advance(part);
    }
    let mut parts = std::mem::take(&mut elimination.finished);
    elimination.drop_covered(&mut parts);
    for part in &mut parts {
        part.extend_from_slice(&passed);
        part.sort();
        part.dedup();
    }
    parts.sort();
    Projection { parts, is_exact: elimination.is_exact }
}

struct Elimination<'a> {
    kept: &'a [bool],
    /// Atoms on kept variables, which hold in every part without being listed there.
    context: Vec<Atom>,
    /// Each is satisfiable.
    pending: Vec<Vec<Atom>>,
    finished: Vec<Vec<Atom>>,
    is_exact: bool,
}

impl Elimination<'_> {
    /// Finishes the part, or replaces it by parts that are one step closer.
    fn advance(&mut self, part: Vec<Atom>) {
        let Some(part) = merged_unless_empty(self.without_detached(&part)) else { return };
        if let Some((equality, variable)) = self.shortest_definition(&part) {
            self.pending.extend(all_substituted(&part, variable, &equality.solved_for(variable)));
            return;
        }
        let unwanted = variables_in(&part).into_iter().filter(|variable| !self.is_kept(variable));
        let mut candidates: Vec<_> = unwanted.map(|variable| Occurrences::of(variable, &part)).collect();
        candidates.sort_by_key(Occurrences::growth);
        if candidates.is_empty() {
            self.finished.push(irredundant(&part, &self.context));
        } else if let Some(candidate) = candidates.iter().find(|candidate| self.has_exact_shadow(candidate)) {
            self.take_shadow(candidate);
        } else if let Some(cases) = candidates.iter().find_map(|candidate| self.exact_cases(candidate, &part)) {
            self.pending.extend(cases);
        } else {
            self.is_exact = false;
            let candidate = &candidates[0];
            match candidate.equality {
                Some(equality) => {
                    let definition = equality.solved_for(&candidate.variable);
                    self.pending.extend(all_substituted(&part, &candidate.variable, &definition));
                }
                None => self.take_shadow(candidate),
            }
        }
    }

    fn is_kept(&self, variable: &Variable) -> bool {
        self.kept[variable.index]
    }

    /// Atoms that nothing links to a kept variable say only that they are satisfiable, which is known.
    fn without_detached(&self, part: &[Atom]) -> Vec<Atom> {
        let mut groups = linked(part, &|variable| !self.is_kept(variable));
        groups.retain(|group| group.iter().any(|&index| part[index].unknowns().any(|variable| self.is_kept(variable))));
        groups.into_iter().flatten().map(|index| part[index].clone()).collect()
    }

    fn shortest_definition<'p>(&self, part: &'p [Atom]) -> Option<(&'p Atom, &'p Variable)> {
        let definition = |atom: &'p Atom| Some((atom, atom.defined().find(|variable| !self.is_kept(variable))?));
        part.iter().filter_map(definition).min_by_key(|(atom, _)| atom.form().terms().len())
    }

    fn has_exact_shadow(&self, candidate: &Occurrences) -> bool {
        if candidate.equality.is_some() || candidate.pair_count() > MAX_CONSTRAINTS {
            return false;
        }
        if candidate.variable.is_integer() {
            return self.has_room_for_integers(candidate, candidate.disequalities.len());
        }
        // Holes cannot fill an interval of reals that is more than a point.
        candidate.disequalities.is_empty() || candidate.pairs().all(|(lower, upper)| lower.is_strict || upper.is_strict)
    }

    fn has_room_for_integers(&self, candidate: &Occurrences, holes: usize) -> bool {
        let mut shadow = None;
        candidate.room_for_integers(holes).all(|condition| match condition {
            Err(truth) => truth,
            Ok(atom) => {
                let shadow = shadow.get_or_insert_with(|| candidate.shadow(usize::MAX));
                shadow.as_ref().is_none_or(|shadow| self.implies(shadow, &atom))
            }
        })
    }

    fn take_shadow(&mut self, candidate: &Occurrences) {
        let Some(mut shadow) = candidate.shadow(MAX_CONSTRAINTS).and_then(merged_unless_empty) else { return };
        if candidate.growth() > 0 {
            shadow = irredundant(&shadow, &self.context);
            if shadow.len() > MAX_CONSTRAINTS {
                shadow.truncate(MAX_CONSTRAINTS);
                self.is_exact = false;
            }
        }
        self.pending.push(shadow);
    }

    /// Satisfiable parts with the same projection as this one, if there is room for them.
    fn exact_cases(&self, candidate: &Occurrences, part: &[Atom]) -> Option<Vec<Vec<Atom>>> {
        let has_shadow = candidate.equality.is_none() && candidate.pair_count() <= MAX_CONSTRAINTS;
        let cases = if !candidate.variable.is_integer() {
            has_shadow.then(|| interval_or_point(candidate, part))?
        } else if let Some(disequality) = candidate.disequalities.first()
            && has_shadow
            && self.has_room_for_integers(candidate, 0)
        {
            let side = |relation| with(part, [disequality.with(relation, disequality.bound().clone())]);
            vec![side(Relation::Below), side(Relation::Above)]
        } else if self.is_exact {
            self.each_value(candidate.variable, part)?
        } else {
            // Cases by value are costly, and could no longer make the result exact.
            return None;
        };
        let mut satisfiable = Vec::new();
        for case in cases {
            if is_satisfiable(&self.in_context(&case))? {
                satisfiable.push(case);
            }
        }
        (self.finished.len() + self.pending.len() + satisfiable.len() <= MAX_PARTS).then_some(satisfiable)
    }

    /// One part for each value of the integer, if it has few.
    fn each_value(&self, integer: Variable, part: &[Atom]) -> Option<Vec<Vec<Atom>>> {
        let (mut uncovered, mut cases) = (self.in_context(part), Vec::new());
        while cases.len() <= MAX_CASES {
            let value = match solve(&uncovered) {
                Ok(point) => point.get(&integer),
                Err(Failure::Unsatisfiable) => return Some(cases),
                Err(Failure::GaveUp) => return None,
            };
            let equality = Atom::new(&Sum::of(integer), Relation::Equal, &Sum::constant(value)).expect("a whole value");
            uncovered.push(equality.negated());
            cases.push(with(part, [equality]));
        }
        None
    }

    /// Drops the parts that lie within another.
    fn drop_covered(&self, parts: &mut Vec<Vec<Atom>>) {
        if parts.len() <= 1 {
            return;
        }
        for index in (0..parts.len()).rev() {
            let part = parts.remove(index);
            let is_covered = solve(&self.in_context(&part)).is_ok_and(|sample| {
                let covers = |other: &Vec<Atom>| other.iter().all(|atom| self.implies(&part, atom));
                parts.iter().any(|other| sample.satisfies(other) && covers(other))
            });
            if !is_covered {
                parts.insert(index, part);
            }
        }
    }

    fn implies(&self, part: &[Atom], atom: &Atom) -> bool {
        is_satisfiable(&with(&self.in_context(part), [atom.negated()])) == Some(false)
    }

    fn in_context(&self, part: &[Atom]) -> Vec<Atom> {
        [part, &self.context].concat()
    }
}

/// Either a real has a whole interval, in which holes do not matter, or two of its limits meet and define it.
fn interval_or_point(candidate: &Occurrences, part: &[Atom]) -> Vec<Vec<Atom>> {
    let mut cases = Vec::from_iter(candidate.open_shadow());
    for (lower, upper) in candidate.pairs().filter(|(lower, upper)| !lower.is_strict && !upper.is_strict) {
        cases.push(with(part, [lower.atom, upper.atom].map(|atom| atom.with(Relation::Equal, atom.bound().clone()))));
    }
    cases
}

fn with(part: &[Atom], more: impl IntoIterator<Item = Atom>) -> Vec<Atom> {
    part.iter().cloned().chain(more).collect()
}
