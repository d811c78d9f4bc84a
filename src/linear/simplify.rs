//! Says the same with fewer constraints.

use super::constraint::{Relation, all_substituted};
use super::range::{by_form, merged, merged_unless_empty};
use super::search::Search;
use super::variables::{Atom, independent_groups};
use crate::budget::checkpoint;

pub fn simplified(all: &[Atom]) -> Vec<Atom> {
    let mut results = Vec::new();
    for group in independent_groups(&merged(all)) {
        results.extend(simplified_group(group.clone()).unwrap_or(group));
    }
    results.sort();
    results
}

/// Without the atoms that the others imply in the context. Of two that imply each other, the later one stays.
pub fn irredundant(atoms: &[Atom], context: &[Atom]) -> Vec<Atom> {
    if atoms.is_empty() {
        return Vec::new();
    }
    let (all, mut needed) = ([atoms, context].concat(), Vec::new());
    let mut search = Search::over(&all);
    search.assume_all(context);
    for (index, atom) in atoms.iter().enumerate() {
        checkpoint();
        let mark = search.mark();
        search.assume_all(&atoms[index + 1..]);
        let is_redundant = search.implies(atom);
        search.undo(mark);
        if !is_redundant {
            search.assume(atom);
            needed.push(atom.clone());
        }
    }
    needed
}

/// `None` if the group turns out to be unsatisfiable.
fn simplified_group(mut rest: Vec<Atom>) -> Option<Vec<Atom>> {
    // Each of these defines a variable that occurs nowhere else.
    let mut definitions = Vec::new();
    while by_form(&rest).count() > 1 || !definitions.is_empty() && rest.iter().any(is_definition) {
        checkpoint();
        if let Some(position) = rest.iter().position(is_definition) {
            let equality = rest.remove(position);
            let variable = equality.defined().next()?;
            let definition = equality.solved_for(variable);
            rest = merged_unless_empty(all_substituted(&rest, variable, &definition)?)?;
            definitions = all_substituted(&definitions, variable, &definition)?;
            definitions.push(equality.clone());
            continue;
        }
        let implied = implied_equalities(&rest);
        if implied.is_empty() {
            rest = independent_groups(&rest).iter().flat_map(|group| irredundant(group, &[])).collect();
            break;
        }
        rest = merged_unless_empty([rest, implied].concat())?;
    }
    rest.append(&mut definitions);
    Some(rest)
}

fn is_definition(atom: &Atom) -> bool {
    atom.defined().next().is_some()
}

/// The inequalities that every solution meets with nothing to spare, as equalities.
fn implied_equalities(all: &[Atom]) -> Vec<Atom> {
    let (mut search, mut implied) = (Search::assuming(all), Vec::new());
    let solution = search.run_briefly().ok().map(|()| search.point());
    for atom in all.iter().filter(|atom| matches!(atom.relation(), Relation::AtMost | Relation::AtLeast)) {
        let equality = atom.with(Relation::Equal, atom.bound().clone());
        let is_candidate = solution.as_ref().is_none_or(|point| equality.holds(|variable| point.get(variable)));
        if is_candidate && search.implies(&atom.with(atom.relation().mirrored(), atom.bound().clone())) {
            implied.push(equality);
        }
    }
    implied
}
