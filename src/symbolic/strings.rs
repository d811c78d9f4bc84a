//! What constraints on texts imply for each other. It may miss a contradiction, but never invents one.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::variable::{Aspect, Atom, Subject, Variable};
use crate::linear::{Rational, Relation, Sum};
use crate::xpath::Search;

/// Subjects that are known to have the same text, and what is known of that.
#[derive(Default)]
pub struct Text<'a> {
    pub subjects: Vec<&'a Arc<Subject>>,
    pub literal: Option<&'a str>,
    pub is_not_empty: bool,
    pub is_number: bool,
    /// Each search that is decided, and whether it succeeds.
    pub searches: Vec<(Search, &'a str, bool)>,
    pub lengths: Vec<&'a Variable>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Member<'a> {
    Subject(&'a Arc<Subject>),
    Literal(&'a str),
}

fn member(variable: &Variable) -> Option<Member<'_>> {
    match variable {
        Variable::Of(subject, Aspect::Word | Aspect::Length | Aspect::Has(..)) => Some(Member::Subject(subject)),
        Variable::Literal(text) => Some(Member::Literal(text)),
        _ => None,
    }
}

/// The two sides of an atom that compares words.
fn words(atom: &Atom) -> Option<[Member<'_>; 2]> {
    let [(left, _), (right, _)] = atom.form().terms() else { return None };
    if left.is_numeric() { None } else { Some([member(left)?, member(right)?]) }
}

/// Whether the plain spelling of a number can have this in it.
pub fn fits_in_number(text: &str) -> bool {
    text.chars().all(|character| character.is_ascii_digit() || matches!(character, '.' | '-'))
}

pub fn texts(atoms: &[Atom]) -> Vec<Text<'_>> {
    let mut variables = Vec::new();
    atoms.iter().flat_map(Atom::unknowns).for_each(|outer| outer.walk(&mut |variable| variables.push(variable)));
    let mut class: BTreeMap<Member, usize> = variables.iter().filter_map(|it| member(it)).zip(0..).collect();
    for [left, right] in atoms.iter().filter(|atom| atom.relation() == Relation::Equal).filter_map(words) {
        let (kept, merged) = (class[&left], class[&right]);
        class.values_mut().filter(|own| **own == merged).for_each(|own| *own = kept);
    }
    let mut texts = BTreeMap::<usize, Text>::new();
    for (&member, &own) in &class {
        match (member, texts.entry(own).or_default()) {
            (Member::Subject(subject), text) => {
                text.subjects.push(subject);
                text.is_number |= subject.sort.is_number == Some(true);
            }
            (Member::Literal(literal), text) => text.literal = Some(literal),
        }
    }
    for variable in variables {
        if let Variable::Of(subject, Aspect::Length) = variable {
            texts.entry(class[&Member::Subject(subject)]).or_default().lengths.push(variable);
        }
    }
    for atom in atoms {
        if let [(Variable::Of(subject, Aspect::Has(kind, wanted)), _)] = atom.form().terms() {
            let succeeds = atom.holds(|_| Rational::ONE);
            texts.entry(class[&Member::Subject(subject)]).or_default().searches.push((*kind, wanted, succeeds));
        } else if let [(Variable::Of(subject, Aspect::IsNumber), _)] = atom.form().terms() {
            if let Some(&own) = class.get(&Member::Subject(subject)) {
                texts.entry(own).or_default().is_number |= atom.holds(|_| Rational::ONE);
            }
        } else if let (Some([other, Member::Literal("")]), Relation::Unequal) = (words(atom), atom.relation()) {
            texts.entry(class[&other]).or_default().is_not_empty = true;
        }
    }
    texts.into_values().filter(|text| !text.subjects.is_empty()).collect()
}

impl Text<'_> {
    /// What follows for its length, or `None` if there is no such text.
    pub fn consequences(&self) -> Option<Vec<Result<Atom, bool>>> {
        let found = || self.searches.iter().filter(|search| search.2);
        let is_contradicted = |&(kind, wanted, succeeds): &(Search, &str, bool)| match self.literal {
            Some(literal) => kind.finds(literal, wanted) != succeeds,
            None if succeeds => {
                let prefixes = found().filter(|search| search.0 == Search::StartsWith && kind == search.0);
                prefixes.into_iter().any(|(_, other, _)| !other.starts_with(wanted) && !wanted.starts_with(other))
            }
            None => {
                found().any(|&(own, known, _)| (own == kind || own == Search::StartsWith) && kind.finds(known, wanted))
            }
        };
        let is_word = found().any(|search| !fits_in_number(search.1));
        if self.searches.iter().any(is_contradicted) || (self.is_number && is_word) {
            return None;
        }
        let longest = found().map(|search| search.1.chars().count()).max();
        let (relation, length) = match self.literal {
            Some(literal) => (Relation::Equal, literal.chars().count()),
            None => (Relation::AtLeast, longest.unwrap_or(0).max((self.is_not_empty || self.is_number).into())),
        };
        let mut atoms = Vec::from_iter(self.lengths.first().map(|first| first.compared(relation, length)));
        for pair in self.lengths.windows(2) {
            atoms.push(Atom::new(&Sum::of(pair[0].clone()), Relation::Equal, &Sum::of(pair[1].clone())));
        }
        Some(atoms)
    }
}
