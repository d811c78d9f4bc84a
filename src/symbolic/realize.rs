//! Finds real values that satisfy atoms. It builds them from a solution of the arithmetic, and where
//! that is not enough, as for an opaque term, it tries changes to them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::guess::Guesses;
use super::strings::{Text, texts};
use super::theory;
use super::valuation::{Valuation, spell};
use super::variable::{Aspect, Atom, Subject, Symbol, Variable, symbols};
use crate::budget::checkpoint;
use crate::linear::{self, Rational, Relation, Sum};
use crate::xpath::{Content, Search, Value};

const MAX_TRIES: usize = 1500;
/// Of the nodes or the characters in a value that is built.
const MAX_SIZE: usize = 1 << 16;

type Solution = BTreeMap<Variable, Rational>;

pub fn realize(atoms: &[Atom]) -> Option<Valuation> {
    let mut all = Valuation::default();
    for group in by_symbols(atoms) {
        if group.iter().flat_map(Atom::unknowns).flat_map(Variable::subjects).any(|subject| subject.sort.is_lost) {
            return None;
        }
        let built = solve(&group)?;
        // A third has no exact spelling, and the replay will tell whether the nearest double does.
        let is_right = group.iter().all(|atom| atom.unknowns().all(Variable::is_exact) || built.satisfies(atom));
        all.0.extend(if is_right { built } else { try_changes(&group, built)? }.0);
    }
    Some(all)
}

/// Groups that share no symbol.
fn by_symbols(atoms: &[Atom]) -> Vec<Vec<Atom>> {
    let mut groups: Vec<(BTreeSet<Symbol>, Vec<Atom>)> = Vec::new();
    let mut known = BTreeSet::new();
    for atom in atoms.iter().filter(|&atom| known.insert(atom)) {
        checkpoint();
        let own: BTreeSet<Symbol> = symbols(atom).collect();
        let mut met = Vec::from_iter(groups.extract_if(.., |(symbols, _)| !symbols.is_disjoint(&own)));
        let (mut symbols, mut atoms) = met.pop().unwrap_or_default();
        for (more_symbols, more_atoms) in met.into_iter().chain([(own, vec![atom.clone()])]) {
            symbols.extend(more_symbols);
            atoms.extend(more_atoms);
        }
        groups.push((symbols, atoms));
    }
    groups.into_iter().map(|(_, atoms)| atoms).collect()
}

fn solve(atoms: &[Atom]) -> Option<Valuation> {
    let solution = linear::plain_solution(&theory::completed(atoms)?)?;
    let words = words(atoms, &solution);
    let mut subjects = BTreeSet::new();
    for subject in atoms.iter().flat_map(Atom::unknowns).flat_map(Variable::subjects) {
        subjects.extend(subject.leaves());
    }
    let mut contents = BTreeMap::<Symbol, Content>::new();
    // A part comes after what it is in, so it goes into the last of those nodes.
    for &(symbol, subject) in &subjects {
        let content = contents.entry(symbol).or_default();
        let is_outer = |(_, other): &(Symbol, &Arc<Subject>)| other.root == subject.root && other.path != subject.path;
        let has_parts =
            subjects.iter().filter(|it| is_outer(it)).any(|(_, other)| other.path.starts_with(&subject.path));
        let text = text(subject, &solution, &words).unwrap_or_else(|| {
            let is_empty = has_parts || aspect(&solution, subject, Aspect::Count).is_some();
            if is_empty && subject.sort.is_number != Some(true) { String::new() } else { subject.sort.plainest() }
        });
        for _ in 0..aspect(&solution, subject, Aspect::Count).map_or(Some(1), size)? {
            content.put(&subject.path, subject.path.len().saturating_sub(1), &text);
        }
    }
    Some(Valuation(contents.into_iter().map(|(symbol, content)| (symbol, Value::from(content))).collect()))
}

fn aspect<'s>(solution: &'s Solution, subject: &Arc<Subject>, aspect: Aspect) -> Option<&'s Rational> {
    solution.get(&Variable::Of(Arc::clone(subject), aspect))
}

fn size(number: &Rational) -> Option<usize> {
    Some(linear::nearest_double(number) as usize).filter(|&size| size <= MAX_SIZE)
}

/// `None` if nothing is asked of it.
fn text(subject: &Arc<Subject>, solution: &Solution, words: &BTreeMap<&Arc<Subject>, String>) -> Option<String> {
    let is_set = |flag| aspect(solution, subject, flag).map(|number| *number >= Rational::ONE);
    let number = aspect(solution, subject, Aspect::Number).map(spell);
    match (is_set(Aspect::IsNumber), is_set(Aspect::IsTrue)) {
        (Some(true), _) => number.or_else(|| Some(subject.sort.least.unwrap_or(0).max(0).to_string())),
        (_, Some(truth)) => Some(truth.to_string()),
        (Some(false), _) => words.get(subject).cloned().or_else(|| Some(subject.sort.plainest())),
        (None, _) => number.or_else(|| words.get(subject).cloned()),
    }
}

/// Texts are equal only where they have to be.
fn words<'a>(atoms: &'a [Atom], solution: &Solution) -> BTreeMap<&'a Arc<Subject>, String> {
    let literal =
        |variable: &Variable| if let Variable::Literal(text) = variable { Some(text.to_string()) } else { None };
    let mut taken: BTreeSet<String> = atoms.iter().flat_map(Atom::unknowns).filter_map(literal).collect();
    let mut words = BTreeMap::new();
    for text in texts(atoms) {
        let length = text.lengths.first().and_then(|&variable| size(solution.get(variable)?));
        let word = text.literal.map(String::from).or_else(|| compose(&text, length, &taken)).unwrap_or_default();
        words.extend(text.subjects.iter().map(|&subject| (subject, word.clone())));
        taken.insert(word);
    }
    words
}

/// What it must start with, what it must contain, and some filling that spoils nothing.
fn compose(text: &Text, length: Option<usize>, taken: &BTreeSet<String>) -> Option<String> {
    let found = |kind| text.searches.iter().filter(move |search| search.0 == kind && search.2).map(|search| search.1);
    let is_numeric = text.subjects[0].sort.is_number == Some(true);
    let plain = if is_numeric { "1" } else { "other" };
    let fillings = ["", plain, "x", "y", "z", "7", "_"].map(String::from);
    let candidates = fillings.into_iter().chain((2..taken.len() + 3).map(|number| format!("{plain}{number}")));
    let dates = text.subjects[0].sort.calendar.into_iter().flat_map(|it| it.samples().take(taken.len() + 1));
    let words = candidates.map(|filling| {
        let mut word = found(Search::StartsWith).max_by_key(|prefix| prefix.len()).unwrap_or("").to_owned();
        for part in found(Search::Contains) {
            if !word.contains(part) {
                word += if length.is_none() && !word.is_empty() { &filling } else { "" };
                word += part;
            }
        }
        let missing = length.map_or(filling.len(), |length| length.saturating_sub(word.chars().count()));
        word.extend(filling.chars().cycle().take(missing));
        word
    });
    dates.chain(words).find(|word| {
        let has_length = length.map_or(!word.is_empty(), |length| word.chars().count() == length);
        let is_found = |&(kind, wanted, succeeds): &(Search, &str, bool)| kind.finds(word, wanted) == succeeds;
        has_length && !taken.contains(word) && text.searches.iter().all(is_found)
    })
}

/// A seeded random walk that keeps a change unless it breaks more atoms than it mends.
fn try_changes(atoms: &[Atom], mut best: Valuation) -> Option<Valuation> {
    let broken = |values: &Valuation| Vec::from_iter(atoms.iter().filter(|atom| !values.satisfies(atom)));
    let (mut guesses, mut failing, first) = (Guesses::new(atoms), broken(&best), best.clone());
    for round in 0..MAX_TRIES {
        checkpoint();
        if round % 64 == 63 {
            (failing, best) = (broken(&first), first.clone());
        }
        let changed = guesses.change(&best, &failing, round);
        let mut now_failing = broken(&changed);
        if now_failing.is_empty() {
            return Some(changed);
        }
        if let Some(adapted) = adapt(atoms, &changed, &now_failing).filter(|it| broken(it).is_empty()) {
            return Some(adapted);
        }
        if now_failing.len() <= failing.len() {
            std::mem::swap(&mut failing, &mut now_failing);
            best = changed;
        }
    }
    None
}

/// Keeps the symbols that the arithmetic cannot see through, and solves for the others again.
fn adapt(atoms: &[Atom], values: &Valuation, failing: &[&Atom]) -> Option<Valuation> {
    let leaves = |variable: &Variable| -> Vec<Symbol> {
        variable.subjects().into_iter().flat_map(Subject::leaves).map(|(symbol, _)| symbol).collect()
    };
    let variables = || atoms.iter().flat_map(Atom::unknowns);
    let kept: BTreeSet<Symbol> = variables().filter(|variable| !variable.is_exact()).flat_map(leaves).collect();
    if failing.iter().any(|atom| symbols(atom).all(|symbol| kept.contains(&symbol))) {
        return None;
    }
    let mut pinned = atoms.to_vec();
    for variable in variables().filter(|variable| leaves(variable).iter().any(|symbol| kept.contains(symbol))) {
        let value = match variable {
            Variable::Of(_, Aspect::Word) => Sum::of(Variable::Literal(values.word(variable)?)),
            _ => Sum::constant(values.number(variable)?),
        };
        pinned.extend(Atom::new(&Sum::of(variable.clone()), Relation::Equal, &value));
    }
    let mut adapted = solve(&pinned)?;
    adapted
        .0
        .extend(values.0.iter().filter(|(symbol, _)| kept.contains(symbol)).map(|(&it, value)| (it, value.clone())));
    Some(adapted)
}
