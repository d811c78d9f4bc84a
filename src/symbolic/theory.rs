//! Linear arithmetic, together with what the variables mean: a count is not negative, a floor lies just
//! below its operand, and different literals are different words.

use std::collections::{BTreeMap, BTreeSet};

use super::strings::texts;
use super::variable::{Aspect, Atom, Variable};
use crate::linear::{self, Projection, Rational, Relation, Sum, Unknown};
use crate::xpath::Operator;

fn variables(atoms: &[Atom]) -> BTreeSet<&Variable> {
    let mut all = BTreeSet::new();
    atoms.iter().flat_map(Atom::unknowns).for_each(|outer| outer.walk(&mut |variable| _ = all.insert(variable)));
    all
}

/// What holds of a variable by itself.
fn axioms(variable: &Variable) -> Vec<Atom> {
    let axioms = match variable {
        Variable::Of(_, Aspect::Count | Aspect::Length) => vec![variable.compared(Relation::AtLeast, 0)],
        Variable::Of(subject, Aspect::Number) if let Some(least) = subject.sort.least => {
            vec![variable.compared(Relation::AtLeast, least)]
        }
        Variable::Nonlinear(Operator::Times, factors) if factors[0] == factors[1] => {
            vec![variable.compared(Relation::AtLeast, 0)]
        }
        Variable::Floor(operand) => {
            let floor = Sum::of(variable.clone());
            let next = floor.plus(&Sum::constant(Rational::ONE));
            vec![Atom::new(&floor, Relation::AtMost, operand), Atom::new(&next, Relation::Above, operand)]
        }
        _ => Vec::new(),
    };
    axioms.into_iter().flatten().collect()
}

/// The atoms with all that they are known to imply, or `None` if that contradicts itself.
pub fn completed(atoms: &[Atom]) -> Option<Vec<Atom>> {
    let (mut all, mut literals, mut has_texts) = (atoms.to_vec(), 0, false);
    for variable in variables(atoms) {
        all.extend(axioms(variable));
        has_texts |= matches!(variable, Variable::Of(_, Aspect::Length | Aspect::Has(..)));
        if let Variable::Literal(_) = variable {
            literals += 1;
            all.extend(variable.compared(Relation::Equal, -literals));
        }
    }
    for text in if has_texts { texts(atoms) } else { Vec::new() } {
        for consequence in text.consequences()? {
            match consequence {
                Ok(atom) => all.push(atom),
                Err(truth) => truth.then_some(())?,
            }
        }
    }
    Some(all)
}

/// `Some(false)` is a proof. `Some(true)` is one too if all variables are [exact](Variable::is_exact).
pub fn is_possible(atoms: &[Atom]) -> Option<bool> {
    completed(atoms).map_or(Some(false), |all| linear::is_satisfiable(&all))
}

/// The atoms in `news`, and those of `given` that can have a bearing on them.
pub fn with_related<'a>(news: &[Atom], given: impl IntoIterator<Item = &'a Atom>) -> Vec<Atom> {
    fn subjects(atom: &Atom) -> impl Iterator<Item = &std::sync::Arc<super::Subject>> {
        atom.unknowns().flat_map(Variable::subjects)
    }
    let mut reached: BTreeSet<_> = news.iter().flat_map(subjects).collect();
    let mut rest: Vec<(&Atom, Vec<_>)> = given.into_iter().map(|atom| (atom, subjects(atom).collect())).collect();
    let mut related = news.to_vec();
    loop {
        let known = related.len();
        rest.retain(|(atom, own)| {
            let is_related = own.iter().any(|subject| reached.contains(subject));
            if is_related {
                reached.extend(own);
                related.push((*atom).clone());
            }
            !is_related
        });
        if related.len() == known {
            return related;
        }
    }
}

/// Whether it is proved that `news` cannot hold together with `given`, which must be possible by itself.
pub fn rules_out<'a>(given: impl IntoIterator<Item = &'a Atom>, news: &[Atom]) -> bool {
    is_possible(&with_related(news, given)) == Some(false)
}

/// What possible atoms say about the variables that are kept. It is exact in arithmetic, if it says so.
pub fn project(atoms: &[Atom], is_kept: impl Fn(&Variable) -> bool) -> Projection<Variable> {
    let all_variables = variables(atoms);
    let dropped: BTreeSet<&Variable> =
        all_variables.iter().copied().filter(|it| !matches!(it, Variable::Literal(_)) && !is_kept(it)).collect();
    if dropped.is_empty() {
        return Projection { parts: vec![atoms.to_vec()], is_exact: true };
    }
    let all = Vec::from_iter(atoms.iter().cloned().chain(dropped.iter().flat_map(|variable| axioms(variable))));
    let mut projection = linear::project(&all, |variable| !dropped.contains(variable));
    projection.parts.iter_mut().for_each(drop_trivial);
    projection
}

/// For an equation with just one number that is not kept: that number, and what it is in terms of the others.
fn definition(atom: &Atom, is_kept: impl Fn(&Variable) -> bool) -> Option<(&Variable, Sum<Variable>)> {
    if atom.relation() != Relation::Equal {
        return None;
    }
    let dropped = Vec::from_iter(atom.form().terms().iter().filter(|(variable, _)| !is_kept(variable)));
    let [(variable @ Variable::Of(_, Aspect::Number), factor)] = dropped[..] else { return None };
    let zero = atom.form().minus(&Sum::constant(atom.bound().clone()));
    Some((variable, Sum::of(variable.clone()).minus(&zero.times(&(Rational::ONE / factor)))))
}

/// The same atoms. Under a floor, a number that is not kept gives way to the kept ones that it is computed from.
pub fn with_definitions_inlined(atoms: &[Atom], is_kept: impl Fn(&Variable) -> bool) -> Vec<Atom> {
    let definitions = atoms.iter().filter_map(|atom| definition(atom, &is_kept)).collect();
    let inlined = |atom: &Atom| atom.map(|variable| in_floors(variable, &definitions)).unwrap_or_else(|_| atom.clone());
    atoms.iter().map(inlined).collect()
}

fn in_floors(variable: &Variable, definitions: &BTreeMap<&Variable, Sum<Variable>>) -> Variable {
    let Variable::Floor(operand) = variable else { return variable.clone() };
    let mut inlined = Sum::constant(operand.offset().clone());
    for (inner, factor) in operand.terms() {
        let value = definitions.get(inner).cloned().unwrap_or_else(|| Sum::of(in_floors(inner, definitions)));
        inlined = inlined.plus(&value.times(factor));
    }
    if inlined.as_constant().is_some() { variable.clone() } else { Variable::Floor(inlined.into()) }
}

/// Adds `x = floor(y / 2)` to `2 * x = y`, for an integer that is not kept. It can then be projected away exactly.
pub fn with_integers_solved(atoms: &[Atom], is_kept: impl Fn(&Variable) -> bool) -> Vec<Atom> {
    let solved = |atom: &Atom| {
        let (variable, value) = definition(atom, &is_kept)?;
        let is_needed = variable.is_integer() && !value.is_integer();
        is_needed
            .then(|| Atom::new(&Sum::of(variable.clone()), Relation::Equal, &Sum::of(Variable::Floor(value.into()))))
    };
    atoms.iter().cloned().chain(atoms.iter().filter_map(solved).flatten()).collect()
}

/// In as canonical a form as is cheap.
pub fn simplified(atoms: &[Atom]) -> Vec<Atom> {
    let mut simple = linear::simplified(atoms);
    drop_trivial(&mut simple);
    simple
}

/// In atoms that are possible, those about literals alone are true.
fn drop_trivial(atoms: &mut Vec<Atom>) {
    atoms.retain(|atom| atom.unknowns().any(|variable| !matches!(variable, Variable::Literal(_))));
}

/// The parts of `given` that lie in none of the cases, each as the atoms to add to it. They do not overlap.
pub fn outside<'a>(given: &'a [Atom], cases: &'a [Vec<Atom>]) -> impl Iterator<Item = Vec<Atom>> + 'a {
    let mut pending = vec![(Vec::new(), cases)];
    std::iter::from_fn(move || {
        while let Some((part, cases)) = pending.pop() {
            let Some((case, rest)) = cases.split_first() else { return Some(part) };
            pending.extend(split(given, part, case).0.into_iter().rev().map(|beside| (beside, rest)));
        }
        None
    })
}

/// Splits a part of `given` into those beside the case, and the one inside it if there is one.
pub fn split(given: &[Atom], mut part: Vec<Atom>, case: &[Atom]) -> (Vec<Vec<Atom>>, Option<Vec<Atom>>) {
    if rules_out(given.iter().chain(&part), case) {
        return (vec![part], None);
    }
    let mut beside = Vec::new();
    for atom in case {
        if !given.contains(atom) && !rules_out(given.iter().chain(&part), &[atom.negated()]) {
            beside.push(part.iter().cloned().chain([atom.negated()]).collect());
            part.push(atom.clone());
        }
    }
    (beside, Some(part))
}
