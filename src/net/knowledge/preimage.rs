//! Backward steps on sets of values. A value is fixed when it is made, and not when it is tested, so an
//! edge of the graph may be open to only some of the values of its state.

use std::collections::BTreeSet;

use super::ways::{Valued, Way};
use crate::net::{Aim, Hop, Path};
use crate::symbolic::{Atom, Subject, Symbol, Variable, realize, rename, symbols, theory};

/// To look for values that keep a loop going.
const MAX_ROUNDS: usize = 16;
const MAX_CASES: usize = 32;

/// Some of the values of a state, as a union of cases.
#[derive(Default)]
pub struct Cases {
    pub all: Vec<Vec<Atom>>,
    /// Some values that belong here may be missing. None is ever here that does not belong.
    pub lacks_some: bool,
}

impl Valued<'_> {
    /// The values of the state `before` with which the hop can lead to values that satisfy `target`.
    pub fn preimage(self, before: &[u64], hop: &Hop, target: &[Atom]) -> Cases {
        let (given, mut cases) = (self.atoms(before), Cases::default());
        for way in self.ways(before, hop) {
            let aimed = target.iter().map(|atom| rename(atom, &mut |symbol| way.earlier(symbol)));
            let mut atoms = Vec::from_iter(aimed.chain(way.atoms().cloned()).collect::<BTreeSet<_>>());
            atoms.retain(|atom| !given.contains(atom));
            if theory::rules_out(&given, &atoms) {
                continue;
            }
            match without_opaque_results(&way, atoms).and_then(|atoms| without_new_values(&way, &atoms, &given)) {
                Some(parts) => cases.all.extend(parts.into_iter().filter(|part| !theory::rules_out(&given, part))),
                None => cases.lacks_some = true,
            }
        }
        cases
    }

    /// The path, aimed at values with which the hops from `loop_from` on can repeat for ever: a *recurrent set*.
    pub fn recurrent(self, path: &Path, loop_from: usize) -> Option<Path> {
        let hops = &path.hops[loop_from..];
        let states = self.net.states_along(&self.net.end_of(&path.prefix(loop_from)), hops);
        // A pump leaves more values behind in each round, but never looks at them.
        let is_renewed = |group: u32| {
            let counter = self.knowledge.counter(group as usize);
            states[0][counter] == states[hops.len()][counter]
        };
        let (given, mut cases) = (self.atoms(&states[0]), vec![Vec::new()]);
        for _ in 0..MAX_ROUNDS {
            let mut earlier = cases.clone();
            for (hop, before) in hops.iter().zip(&states).rev() {
                earlier =
                    earlier.iter().flat_map(|case| self.preimage(before, hop, case).all).take(MAX_CASES).collect();
            }
            earlier
                .iter_mut()
                .for_each(|case| case.retain(|atom| symbols(atom).all(|symbol| is_renewed(symbol.group))));
            let is_covered =
                |case: &Vec<Atom>| theory::outside(&[&given[..], case].concat(), &earlier).next().is_none();
            if earlier.is_empty() {
                break;
            }
            if cases.iter().all(is_covered) {
                // The round that is shown must also end with values that can go on.
                let aimed = |(first, last): (&Vec<Atom>, &Vec<Atom>)| {
                    let ends = [(loop_from, first), (path.hops.len(), last)];
                    let aims = ends.map(|(after_hops, atoms)| Aim { after_hops, atoms: atoms.clone() });
                    Path { aims: [&path.aims[..], &aims].concat(), ..path.clone() }
                };
                let all_pairs = cases.iter().flat_map(|first| cases.iter().map(move |last| (first, last)));
                let pairs = cases.iter().zip(&cases).chain(all_pairs.filter(|(first, last)| first != last));
                return pairs.map(aimed).find(|path| self.witness(path).is_some());
            }
            cases = earlier.iter().map(|case| theory::simplified(case)).collect();
        }
        // The loop may be out of reach altogether, and then there is something to learn from that.
        self.witness(path);
        self.knowledge.lessons().wants_more = true;
        None
    }
}

fn leaves(variable: &Variable) -> impl Iterator<Item = Symbol> {
    variable.subjects().into_iter().flat_map(Subject::leaves).map(|(symbol, _)| symbol)
}

fn has_new(way: &Way, variable: &Variable) -> bool {
    leaves(variable).any(|symbol| way.is_new(symbol))
}

/// What the atoms ask of the older values, if that can be said exactly.
fn without_new_values(way: &Way, atoms: &[Atom], given: &[Atom]) -> Option<Vec<Vec<Atom>>> {
    let is_old = |variable: &Variable| !has_new(way, variable);
    let project = |atoms: &[Atom]| Some(theory::project(atoms, is_old)).filter(|it| it.is_exact);
    // A remainder is eliminated by cases, which takes the bounds that the state has, or else is put in older terms.
    let mut parts = project(atoms)
        .or_else(|| project(&theory::with_related(atoms, given)))
        .or_else(|| project(&theory::with_definitions_inlined(atoms, is_old)))
        .or_else(|| project(&theory::with_integers_solved(atoms, is_old)))?
        .parts;
    parts.iter_mut().for_each(|part| part.retain(|atom| !given.contains(atom)));
    Some(parts)
}

/// Arithmetic cannot tell whether a new value can make an opaque term come out as it should, so real values
/// have to show it. `None` if none are found, or if that depends on an older value.
fn without_opaque_results(way: &Way, mut atoms: Vec<Atom>) -> Option<Vec<Atom>> {
    let opaque = atoms.iter().flat_map(Atom::unknowns).filter(|it| !it.is_exact() && has_new(way, it));
    let (mut involved, mut hard): (BTreeSet<Symbol>, Vec<Atom>) = (opaque.flat_map(leaves).collect(), Vec::new());
    while let Some(index) = atoms.iter().position(|atom| symbols(atom).any(|symbol| involved.contains(&symbol))) {
        involved.extend(symbols(&atoms[index]));
        hard.push(atoms.remove(index));
    }
    (involved.iter().all(|&symbol| way.is_new(symbol)) && realize(&hard).is_some()).then_some(atoms)
}
