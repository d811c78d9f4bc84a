//! Turns what a step has left into stores: it numbers the symbols anew, and projects away what no test can see.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bitvec::vec::BitVec;

use super::liveness::Liveness;
use super::precision::{Precision, Thresholds};
use super::step::Draft;
use super::store::{Slot, Slots, Store, Transfer, Verdicts};
use crate::linear::{self, Rational, Relation, Sum};
use crate::options::TokenOrder;
use crate::symbolic::{Aspect, Atom, Fact, Holder, Program, Root, Subject, Symbol, Token, Variable, rename, theory};
use crate::xpath::Field;

pub struct Closing<'c> {
    pub program: &'c Program<'c>,
    pub liveness: &'c Liveness,
    pub precision: &'c Precision,
    /// If this step is widened.
    pub thresholds: Option<&'c Thresholds>,
    pub before: &'c Store,
    /// The tests that are still to come, and those of them that are tracked.
    pub to_come: &'c BitVec,
    pub tracked_to_come: &'c BitVec,
}

/// A store after the step, the way to it, and whether it holds just the values that can get there.
pub type Closed = (Store, Transfer, bool);

/// Some of what is known, under the symbols' old numbers and in its final form.
type Case = (Vec<Atom>, Vec<Atom>);

impl Closing<'_> {
    /// The holders whose needs the tokens of a slot have, in turn.
    fn holders(&self, slot: Slot) -> Vec<Holder> {
        match slot {
            Slot::Place(place) => vec![Holder::Place(place)],
            Slot::Global(index) => vec![Holder::Global(index)],
            Slot::Instances(id) => {
                let variables = &self.program.model.transitions[id].variables;
                self.program.dataflow.kept(id).iter().map(|&index| Holder::Place(variables[index].place)).collect()
            }
        }
    }

    /// Drops the slots that no test can see, and sorts those whose order means nothing.
    pub fn tidy(&self, slots: &mut Slots) {
        let is_seen = |holder| self.liveness.paths(holder, self.to_come).next().is_some();
        slots.retain(|&slot, tokens| !tokens.is_empty() && self.holders(slot).into_iter().any(is_seen));
        // Symbols keep their order, since their numbers depend on it.
        let key = |token: &Token| token.known().cloned();
        for (&slot, tokens) in slots {
            if matches!(slot, Slot::Instances(_)) || self.program.model.token_order == TokenOrder::Any {
                let mut members = Vec::from_iter(tokens.chunks(self.holders(slot).len()));
                members.sort_by_key(|member| Vec::from_iter(member.iter().map(key)));
                *tokens = members.concat();
            }
        }
    }

    /// The facts from `settled` on are those that gave the verdicts.
    pub fn close(&self, draft: Draft, settled: usize, verdicts: &Verdicts) -> Vec<Closed> {
        let Draft { branch, group, slots, choices, mut heirs, .. } = draft;
        let mut survivors = Vec::new();
        let mut numbers = BTreeMap::new();
        for (symbol, _) in slots.values().flatten().filter_map(Token::subject).flat_map(Subject::leaves) {
            numbers.entry(symbol).or_insert_with(|| {
                survivors.push(symbol.index);
                Symbol { index: survivors.len() as u32 - 1, ..symbol }
            });
        }
        let survives = |subject| Subject::leaves(subject).iter().all(|(symbol, _)| numbers.contains_key(symbol));
        heirs = Vec::from_iter(
            heirs.iter().filter(|(old, new, in_place)| survives(new) && (*in_place || !survives(old))).cloned(),
        );
        let transfer = Transfer {
            group,
            store: 0,
            old_symbols: self.before.symbols,
            all_symbols: branch.next_symbol.index,
            facts: branch.facts.clone(),
            choices,
            heirs: heirs.into_iter().map(|(old, new, _)| (old, new)).collect(),
            survivors,
        };
        let name = &mut |symbol| numbers[&symbol];
        let mut renamed = |tokens: &[Token]| Vec::from_iter(tokens.iter().map(|token| token.renamed(name)));
        let mut store = Store { symbols: numbers.len() as u32, verdicts: verdicts.clone(), ..Store::default() };
        store.slots = slots.iter().map(|(&slot, tokens)| (slot, renamed(tokens))).collect();
        for (_, token) in store.verdicts.enabled.iter_mut().flat_map(|(_, binding)| binding) {
            *token = token.renamed(name);
        }
        store.tested = sorted(branch.facts[settled..].iter().map(|fact| rename(&fact.atom, name)));
        let (parts, is_exact) = self.remembered(&transfer, &slots, &numbers);
        let is_split = parts.len() > 1;
        let close = |(part, known): (Vec<Atom>, Vec<Atom>)| {
            let mut transfer = transfer.clone();
            transfer.facts.extend(part.into_iter().filter(|_| is_split).map(|atom| Fact { atom, test: None }));
            (Store { known, ..store.clone() }, transfer, is_exact && !branch.is_doubtful)
        };
        parts.into_iter().map(close).collect()
    }

    /// The cases into which what is known falls, and whether they are exact.
    fn remembered(&self, transfer: &Transfer, slots: &Slots, numbers: &BTreeMap<Symbol, Symbol>) -> (Vec<Case>, bool) {
        let facts = || transfer.facts.iter().filter(|fact| self.precision.remembers(fact.test));
        let mut atoms = sorted(self.before.known.iter().chain(facts().map(|fact| &fact.atom)).cloned());
        let live = self.live_parts(slots);
        let is_live = |variable: &Variable| {
            let mut leaves = variable.subjects().into_iter().flat_map(Subject::leaves);
            leaves.all(|(symbol, subject)| live.get(&symbol).is_some_and(|paths| overlaps(paths, &subject.path)))
        };
        let mut is_exact = self.precision.tracked.is_none();
        for (old, new) in transfer.heirs.iter().filter(|_| self.thresholds.is_some()) {
            is_exact &= hand_down(&mut atoms, old, new, is_live);
        }
        let projection = theory::project(&atoms, is_live);
        let is_plain = transfer.atoms().flat_map(Atom::unknowns).all(Variable::is_exact);
        is_exact &= projection.is_exact && is_plain;
        let is_old = |atom: &Atom| self.before.known.binary_search(atom).is_ok();
        let mut finish = |part: Vec<Atom>| {
            let renamed =
                |atoms: &[Atom]| Vec::from_iter(atoms.iter().map(|atom| rename(atom, &mut |it| numbers[&it])));
            let known = match self.thresholds {
                Some(thresholds) => {
                    let is_given =
                        |atom: &Atom| is_old(atom) || facts().any(|it| it.test.is_some() && it.atom == *atom);
                    let (given, derived): (Vec<_>, Vec<_>) = linear::merged(&part).into_iter().partition(is_given);
                    let widened = thresholds.widen(&derived);
                    is_exact &= widened == derived;
                    linear::merged(&renamed(&[given, widened].concat()))
                }
                None if self.precision.depth.is_some() => linear::merged(&renamed(&part)),
                None => {
                    let (old, new): (Vec<_>, Vec<_>) = part.iter().cloned().partition(is_old);
                    let changed = theory::with_related(&new, &old);
                    let unchanged = Vec::from_iter(old.into_iter().filter(|atom| !changed.contains(atom)));
                    [renamed(&unchanged), theory::simplified(&renamed(&changed))].concat()
                }
            };
            (part, sorted(known.into_iter()))
        };
        let is_split = projection.parts.len() > 1;
        // The arithmetic does not know that literals differ.
        let parts = projection.parts.into_iter().filter(|part| !is_split || theory::is_possible(part) != Some(false));
        (parts.map(&mut finish).collect(), is_exact)
    }

    /// By symbol, the paths into it that a tracked test can still see.
    fn live_parts(&self, slots: &Slots) -> BTreeMap<Symbol, BTreeSet<Vec<Field>>> {
        let mut live = BTreeMap::<_, BTreeSet<_>>::new();
        for (&slot, tokens) in slots {
            for (token, &holder) in tokens.iter().zip(self.holders(slot).iter().cycle()) {
                let Token::Open(whole) = token else { continue };
                for path in self.liveness.paths(holder, self.tracked_to_come) {
                    let below = if matches!(whole.root, Root::Symbol(_)) { path } else { &[] };
                    for (symbol, leaf) in whole.leaves() {
                        live.entry(symbol).or_default().insert([&leaf.path, below].concat());
                    }
                }
            }
        }
        live
    }
}

/// Whether one of the paths leads through this one, or this one through one of them.
fn overlaps(paths: &BTreeSet<Vec<Field>>, path: &[Field]) -> bool {
    let longer = paths.range(path.to_vec()..).next().is_some_and(|other| other.starts_with(path));
    longer || (0..path.len()).any(|steps| paths.contains(&path[..steps]))
}

fn sorted(atoms: impl Iterator<Item = Atom>) -> Vec<Atom> {
    Vec::from_iter(atoms.collect::<BTreeSet<_>>())
}

/// Says of a counter's new value all that is known of the old one. Projection would be free to put a
/// number in its place, and widening would then lose how far it is from its limit.
///
/// Returns whether nothing is lost. A bound that would take in one more unknown stride in each round is dropped.
fn hand_down(
    atoms: &mut Vec<Atom>,
    old: &Arc<Subject>,
    new: &Arc<Subject>,
    is_live: impl Fn(&Variable) -> bool,
) -> bool {
    let [old, new] = [old, new].map(|subject| Variable::Of(Arc::clone(subject), Aspect::Number));
    let is_definition = |atom: &&Atom| atom.relation() == Relation::Equal && factor(atom.form(), &new).is_some();
    let with_own_factor = |atom: &Atom| Some((atom.clone(), factor(atom.form(), &old)?));
    let definition = atoms.iter().filter(is_definition).find_map(with_own_factor);
    let Some((definition, own)) = definition.filter(|_| !is_live(&old)) else { return true };
    let zero = definition.form().minus(&Sum::constant(definition.bound().clone()));
    let mut is_whole = true;
    for atom in std::mem::take(atoms) {
        let Some(share) = factor(atom.form(), &old).filter(|_| atom != definition) else {
            atoms.push(atom);
            continue;
        };
        let change = zero.times(&-(share / &own));
        let piles_up = |(stride, more): &(Variable, Rational)| {
            factor(atom.form(), stride).is_some_and(|present| present * more > Rational::ZERO)
        };
        if change.terms().iter().any(piles_up) {
            is_whole = false;
        } else {
            let bound = Sum::constant(atom.bound().clone());
            atoms.extend(Atom::new(&atom.form().plus(&change), atom.relation(), &bound).ok());
        }
    }
    is_whole
}

fn factor(form: &Sum<Variable>, wanted: &Variable) -> Option<Rational> {
    form.terms().iter().find(|term| term.0 == *wanted).map(|term| term.1.clone())
}
