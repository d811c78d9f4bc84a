//! Finds real values for a path. Where there are none, it finds the tests that rule the path out, so that
//! the next search can remember them: counterexample-guided abstraction refinement.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::ways::{Valued, Way};
use crate::budget::checkpoint;
use crate::linear::{Rational, Relation, Sum};
use crate::model::{ByPlace, PlaceId, Tokens};
use crate::net::{Aim, Path};
use crate::symbolic::{
    Aspect, Atom, Fact, Root, Subject, Symbol, Test, Token, Valuation, Variable, in_words, realize, rename, theory,
};
use crate::xpath::Value;

/// Where hops can go in several ways, so many combinations are tried.
const MAX_ATTEMPTS: u64 = 8;
/// Contradictions to learn from one path.
const MAX_CORES: usize = 6;

pub struct Witness {
    pub start: ByPlace<Tokens>,
    /// One for each hop.
    pub moves: Vec<Chosen>,
}

/// What a hop leaves open. A value that no test can see is left out.
#[derive(Default)]
pub struct Chosen {
    pub fails: bool,
    pub results: Vec<(usize, Value)>,
    pub binding: Vec<(PlaceId, Value)>,
    pub replaced: Vec<(PlaceId, Value)>,
    pub change: Option<Value>,
}

/// A path in which each symbol has one name from its making to its end.
struct Run {
    /// By group, the names of the symbols of the present store, and the next name.
    groups: Vec<(Vec<u32>, u32)>,
    /// Each with the names of the symbols of each of its transfers.
    ways: Vec<(Way, Vec<Vec<u32>>)>,
    facts: Vec<Fact>,
    computed: BTreeMap<Variable, Sum<Variable>>,
    /// For the words of a suspect.
    names: Vec<(String, Arc<Subject>)>,
}

impl Run {
    fn follow(&mut self, way: Way) {
        let mut all_names = Vec::new();
        for transfer in &way.transfers {
            let (present, next) = &mut self.groups[transfer.group];
            let made = transfer.all_symbols - transfer.old_symbols;
            let names = Vec::from_iter(present.iter().copied().chain(*next..*next + made));
            *next += made;
            *present = transfer.survivors.iter().map(|&index| names[index as usize]).collect();
            let name = &mut |symbol| named(&names, symbol);
            let first_new = Symbol { group: transfer.group as u32, index: self.groups[transfer.group].1 - made };
            transfer.facts.iter().for_each(|fact| self.add(rename(&fact.atom, name), fact.test, first_new));
            all_names.push(names);
        }
        self.ways.push((way, all_names));
    }

    /// A computed number is replaced by what it is computed from. Each round of a counter would otherwise
    /// add a link to a chain of equations, which costs the solver far more.
    fn add(&mut self, atom: Atom, test: Option<Test>, first_new: Symbol) {
        let mut form = Sum::constant(-atom.bound().clone());
        for (variable, factor) in atom.form().terms() {
            form = form
                .plus(&self.computed.get(variable).cloned().unwrap_or_else(|| Sum::of(variable.clone())).times(factor));
        }
        if let (None, Relation::Equal, Some((last @ Variable::Of(subject, Aspect::Number), factor))) =
            (test, atom.relation(), form.terms().last())
            && matches!(subject.root, Root::Symbol(symbol) if symbol >= first_new)
        {
            self.computed.insert(last.clone(), Sum::of(last.clone()).minus(&form.times(&(Rational::ONE / factor))));
        }
        match Atom::new(&form, atom.relation(), &Sum::constant(Rational::ZERO)) {
            Ok(atom) => self.facts.push(Fact { atom, test }),
            Err(truth) => self.facts.extend((!truth).then_some(Fact { atom, test })),
        }
    }

    fn present(&self) -> impl FnMut(Symbol) -> Symbol {
        |symbol| named(&self.groups[symbol.group as usize].0, symbol)
    }

    fn atoms(&self) -> Vec<Atom> {
        self.facts.iter().map(|fact| fact.atom.clone()).collect()
    }
}

fn named(names: &[u32], symbol: Symbol) -> Symbol {
    Symbol { index: names[symbol.index as usize], ..symbol }
}

impl Valued<'_> {
    /// `None` if no values were found, in which case the lessons say why.
    pub fn witness(self, path: &Path) -> Option<Witness> {
        for attempt in 0..MAX_ATTEMPTS {
            let (run, has_choices) = self.run(path, attempt, false)?;
            let atoms = run.atoms();
            if theory::is_possible(&atoms) == Some(false) {
                self.learn(&run.facts);
            } else if let Some(values) = realize(&atoms) {
                return Some(self.with_values(&run, &values));
            } else if self.knowledge.lessons().suspect.is_none() {
                let suspect = suspect(&self.run(path, attempt, true)?.0);
                self.knowledge.lessons().suspect = Some(suspect);
            }
            if !has_choices {
                break;
            }
        }
        None
    }

    /// Whether real values take the path, without choosing any where that is sure.
    pub fn is_real(self, path: &Path) -> bool {
        let is_sure = |(run, _): (Run, bool)| {
            let atoms = run.atoms();
            atoms.iter().flat_map(Atom::unknowns).all(Variable::is_exact) && theory::is_possible(&atoms) == Some(true)
        };
        self.knowledge.keeps_clocks_apart() && self.run(path, 0, false).is_some_and(is_sure)
    }

    /// Also says whether it had to choose among ways.
    fn run(self, path: &Path, attempt: u64, wants_names: bool) -> Option<(Run, bool)> {
        let groups = self.knowledge.groups().map(|_| (Vec::new(), 0)).collect();
        let mut run = Run { groups, ways: Vec::new(), facts: Vec::new(), computed: BTreeMap::new(), names: Vec::new() };
        let (mut random, mut has_choices, mut counters) =
            (fastrand::Rng::with_seed(attempt), false, path.start.clone());
        let mut ways = self.ways_to_start(&counters);
        for index in 0..=path.hops.len() {
            checkpoint();
            has_choices |= ways.len() > 1;
            let chosen = random.choice(0..ways.len()).map(|chosen| if attempt == 0 { 0 } else { chosen })?;
            run.follow(ways.swap_remove(chosen));
            for Aim { atoms, .. } in path.aims.iter().filter(|aim| aim.after_hops == index) {
                let aimed = Vec::from_iter(atoms.iter().map(|atom| rename(atom, &mut run.present())));
                run.facts.extend(aimed.into_iter().map(|atom| Fact { atom, test: None }));
            }
            for (name, subject) in if wants_names { self.names(&counters) } else { Vec::new() } {
                let entry = (name, subject.renamed(&mut run.present()));
                if !run.names.contains(&entry) {
                    run.names.push(entry);
                }
            }
            if let Some(hop) = path.hops.get(index) {
                ways = self.ways(&counters, hop);
                self.net.apply(&mut counters, hop);
            }
        }
        Some((run, has_choices))
    }

    fn with_values(self, run: &Run, values: &Valuation) -> Witness {
        let mut start: ByPlace<Tokens> = self.net.model().places.iter().map(|place| place.tokens.clone()).collect();
        let mut moves = Vec::new();
        for (way, names) in &run.ways {
            let mut own = Chosen { fails: way.fails, ..Chosen::default() };
            for (transfer, names) in way.transfers.iter().zip(names) {
                let value = |token: &Token| values.token(&token.renamed(&mut |symbol| named(names, symbol)));
                let seen =
                    |(place, token): &(PlaceId, Token)| (*token != Token::UNSEEN).then(|| (*place, value(token)));
                let choices = &transfer.choices;
                own.results.extend(choices.results.iter().map(|(index, token)| (*index, value(token))));
                own.binding.extend(choices.binding.iter().filter_map(seen));
                own.replaced.extend(choices.replaced.iter().filter_map(seen));
                own.change = own.change.or(choices.change.clone());
                choices.inputs.iter().for_each(|(place, tokens)| start[*place] = tokens.iter().map(value).collect());
            }
            moves.push(own);
        }
        Witness { start, moves: moves.split_off(1) }
    }

    /// Notes some small sets of forgotten tests, each of which contradicts what is remembered.
    fn learn(self, facts: &[Fact]) {
        self.knowledge.lessons().wants_more = true;
        let mut facts = Vec::from_iter(facts);
        for _ in 0..MAX_CORES {
            let atoms = Vec::from_iter(facts.iter().map(|fact| fact.atom.clone()));
            let is_possible = |length: &usize| theory::is_possible(&atoms[..*length]) != Some(false);
            let last = Vec::from_iter(1..=atoms.len()).partition_point(is_possible);
            let Some(culprit) = atoms.get(last) else { return };
            let related = BTreeSet::from_iter(theory::with_related(std::slice::from_ref(culprit), &atoms[..last]));
            let involved = Vec::from_iter(facts[..=last].iter().filter(|fact| related.contains(&fact.atom)));
            let mut core: BTreeSet<Test> = involved.iter().filter_map(|fact| fact.test).collect();
            core.retain(|&test| !self.knowledge.remembers(Some(test)));
            for test in core.clone() {
                core.remove(&test);
                let is_kept = |fact: &&&&Fact| {
                    self.knowledge.remembers(fact.test) || fact.test.is_some_and(|it| core.contains(&it))
                };
                if theory::is_possible(&Vec::from_iter(involved.iter().filter(is_kept).map(|it| it.atom.clone())))
                    != Some(false)
                {
                    core.insert(test);
                }
            }
            self.knowledge.lessons().tests.extend(core);
            facts.retain(|fact| fact.atom != *culprit);
        }
    }
}

/// The first atoms of the run for which no values are found.
fn suspect(run: &Run) -> (Vec<Test>, Vec<String>) {
    let atoms = run.atoms();
    let related = |atom: &Atom| theory::with_related(std::slice::from_ref(atom), &atoms);
    let mut hard = atoms.iter().rev().filter(|atom| !atom.unknowns().all(Variable::is_exact)).map(related);
    let hard = hard.find(|group| realize(group).is_none()).unwrap_or_else(|| atoms.clone());
    let tests: BTreeSet<Test> =
        run.facts.iter().filter(|it| hard.contains(&it.atom)).filter_map(|it| it.test).collect();
    (tests.into_iter().collect(), in_words(&hard, &run.names).unwrap_or_default())
}
