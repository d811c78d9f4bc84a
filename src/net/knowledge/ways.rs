//! The steps of a whole net, put together from the transfers of its components.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::components::Member;
use super::store::{Slot, Store, Transfer};
use super::table::Knowledge;
use crate::dataflow::{MAX_CHOICES, Obstacle, combinations};
use crate::interpreter::StepKind;
use crate::model::{Transition, TransitionId};
use crate::net::data::without_repeats;
use crate::net::{Cause, Counter, CounterId, Hop, Net, Rule};
use crate::options::TokenOrder;
use crate::symbolic::{Atom, Branch, Holder, SAMPLE, Subject, Symbol, Test, Token, branches, in_words};
use crate::words;

/// A net that has symbolic values.
#[derive(Clone, Copy)]
pub struct Valued<'n> {
    pub net: &'n Net<'n>,
    pub knowledge: &'n Knowledge<'n>,
}

/// One way in which a hop can go.
#[derive(Clone)]
pub struct Way {
    pub fails: bool,
    /// One for each component that the hop has to do with.
    pub transfers: Vec<Arc<Transfer>>,
}

impl Way {
    pub fn atoms(&self) -> impl Iterator<Item = &Atom> {
        self.transfers.iter().flat_map(|transfer| transfer.atoms())
    }

    pub fn is_new(&self, symbol: Symbol) -> bool {
        self.transfers.iter().any(|transfer| transfer.is_new(symbol))
    }

    /// What a symbol of the state after the hop is called during it.
    pub fn earlier(&self, symbol: Symbol) -> Symbol {
        self.transfers.iter().fold(symbol, |symbol, transfer| transfer.earlier(symbol))
    }
}

impl Valued<'_> {
    fn groups_of(self, rule: &Rule) -> impl Iterator<Item = usize> {
        let group = move |&counter: &CounterId| match self.net.counters[counter] {
            Counter::Knowledge(group) => Some(group),
            _ => None,
        };
        rule.writes().iter().filter_map(group)
    }

    fn failures(self, rule: &Rule) -> &'static [bool] {
        let is_end = rule.action().is_some_and(|action| action.kind == StepKind::End);
        if is_end && self.net.model().continues_after_failure { &[false, true] } else { &[false] }
    }

    /// The values that a rule can give to the counters that it writes. Those of time keep theirs.
    pub fn outcomes(self, rule: &Rule, value: &dyn Fn(CounterId) -> u64) -> Result<Vec<Box<[u64]>>, Obstacle> {
        let after = |counter: CounterId| match (self.net.counters[counter], rule.action()) {
            (own @ (Counter::Tokens(place) | Counter::Occupancy(place)), Some(action))
                if rule.writes().contains(&counter) =>
            {
                self.net.data().new_count(action, own, value(place.into()), value(counter))
            }
            _ => value(counter).wrapping_add_signed(rule.change(counter)),
        };
        let mut rows = Vec::new();
        for &fails in self.failures(rule) {
            let stores = |group| {
                let before = value(self.knowledge.counter(group));
                Ok(names(group, &self.knowledge.transfers(group, (Some(rule.cause), fails), before, &after)?))
            };
            let lists = self.groups_of(rule).map(stores).collect::<Result<Vec<_>, Obstacle>>()?;
            for stores in self.combined(&lists, MAX_CHOICES, rule.cause)? {
                rows.push(
                    rule.writes().iter().map(|&it| self.written(it, &stores).unwrap_or_else(|| after(it))).collect(),
                );
            }
        }
        Ok(without_repeats(rows))
    }

    /// Each way to take one item from each list, or a sample of those ways.
    fn combined<T: Clone>(self, lists: &[Vec<T>], most: usize, cause: Cause) -> Result<Vec<Vec<T>>, Obstacle> {
        if !self.knowledge.samples() {
            return combinations(lists, most).ok_or_else(|| self.too_many(cause));
        }
        let mut random = fastrand::Rng::with_seed(0);
        let any = |_| lists.iter().map(|list| random.choice(list).cloned()).collect();
        Ok(combinations(lists, SAMPLE).unwrap_or_else(|| (0..SAMPLE).filter_map(any).collect()))
    }

    fn too_many(self, cause: Cause) -> Obstacle {
        self.knowledge.lessons().has_met_obstacle = true;
        let model = self.net.model();
        let span =
            if let Cause::Step(action) = cause { &model.transitions[action.transition].span } else { &model.span };
        Obstacle::TooManyBranches(span.clone())
    }

    /// `stores` has the names of the new stores, sorted by their groups.
    fn written(self, counter: CounterId, stores: &[(usize, u64)]) -> Option<u64> {
        let name = |group| stores.binary_search_by_key(&group, |store| store.0).ok().map(|index| stores[index].1);
        match self.net.counters[counter] {
            Counter::Knowledge(group) => name(group),
            Counter::Probe(index) => {
                let group = self.knowledge.group_of(Member::Owner(Test::Probe(index)))?;
                Some(self.knowledge.store(group, name(group)?).verdicts.probes.contains(&index).into())
            }
            _ => None,
        }
    }

    /// The initial states that have these counts.
    pub fn starts(self, counts: &[u64]) -> Result<Vec<Vec<u64>>, Obstacle> {
        let stores = |group| Ok(names(group, &self.knowledge.transfers(group, (None, false), 0, &|it| counts[it])?));
        let lists = self.knowledge.groups().map(stores).collect::<Result<Vec<_>, Obstacle>>()?;
        let most = MAX_CHOICES.min((1 << 22) / counts.len().max(1)).max(1);
        let start = |stores: Vec<(usize, u64)>| {
            self.net.counters.indices().map(|it| self.written(it, &stores).unwrap_or(counts[it])).collect()
        };
        Ok(self.combined(&lists, most, Cause::Composite)?.into_iter().map(start).collect())
    }

    pub(super) fn ways_to_start(self, start: &[u64]) -> Vec<Way> {
        self.ways_into(self.knowledge.groups(), (None, false), |_| 0, start)
    }

    pub fn ways(self, before: &[u64], hop: &Hop) -> Vec<Way> {
        let (rule, mut after) = (&self.net.rules[hop.rule], before.to_vec());
        self.net.apply(&mut after, hop);
        let ways =
            |&fails: &bool| self.ways_into(self.groups_of(rule), (Some(rule.cause), fails), |it| before[it], &after);
        self.failures(rule).iter().flat_map(ways).collect()
    }

    fn ways_into(
        self,
        groups: impl Iterator<Item = usize>,
        (cause, fails): (Option<Cause>, bool),
        before: impl Fn(CounterId) -> u64,
        after: &[u64],
    ) -> Vec<Way> {
        let arrivals = |group| {
            let counter = self.knowledge.counter(group);
            let all =
                self.knowledge.transfers(group, (cause, fails), before(counter), &|it| after[it]).unwrap_or_default();
            all.iter().filter(|transfer| transfer.store == after[counter]).cloned().collect()
        };
        let lists: Vec<Vec<Arc<Transfer>>> = groups.map(arrivals).collect();
        let all = combinations(&lists, usize::MAX).expect("a step has fewer ways than there are addresses");
        all.into_iter().map(|transfers| Way { fails, transfers }).collect()
    }

    pub(super) fn stores(self, counters: &[u64]) -> impl Iterator<Item = Arc<Store>> {
        self.knowledge.groups().map(move |group| self.knowledge.store(group, counters[self.knowledge.counter(group)]))
    }

    /// What the values of a state satisfy.
    pub fn atoms(self, counters: &[u64]) -> Vec<Atom> {
        self.stores(counters).flat_map(|store| Vec::from_iter(store.atoms().cloned())).collect()
    }

    /// The known values that the conditions of these transitions look at, such as "tries = 0".
    pub fn known_in_words(self, counters: &[u64], transitions: impl Iterator<Item = TransitionId>) -> Vec<String> {
        let program = self.knowledge.program;
        let sources = transitions.flat_map(|id| &program.transitions[id].tests).flat_map(|site| &site.sources);
        let sources = BTreeSet::from_iter(sources.copied());
        let tested = self.first_tokens(counters).into_iter().filter(|(holder, ..)| sources.contains(holder));
        let in_words = |name, token: Token| Some(format!("{name} = {}", words::value(&token.known()?.to_string())));
        tested.filter_map(|(_, name, token)| in_words(name, token)).collect()
    }

    /// What decides the tests whose turn it is in a state, in words.
    pub fn tested_in_words(self, counters: &[u64]) -> Option<Vec<String>> {
        let tested = Vec::from_iter(self.stores(counters).flat_map(|store| store.tested.clone()));
        in_words(&tested, &self.names(counters))
    }

    /// The unknown values of a state, each under the name of its place or variable.
    pub(super) fn names(self, counters: &[u64]) -> Vec<(String, Arc<Subject>)> {
        let tokens = self.first_tokens(counters).into_iter();
        tokens.filter_map(|(_, name, token)| Some((name, Arc::clone(token.subject()?)))).collect()
    }

    /// Of each place and variable that a test can see, with its name.
    fn first_tokens(self, counters: &[u64]) -> Vec<(Holder, String, Token)> {
        let (model, mut first) = (self.net.model(), Vec::new());
        for store in self.stores(counters) {
            for (slot, tokens) in &store.slots {
                let (holder, name) = match *slot {
                    Slot::Place(place) => (Holder::Place(place), model.places[place].name()),
                    Slot::Global(index) => (Holder::Global(index), &*model.globals[index].name),
                    Slot::Instances(_) => continue,
                };
                first.push((holder, name.to_owned(), tokens[0].clone()));
            }
        }
        first
    }

    /// The cases in which a state has the values of a start. `None` if that depends on an input that may be gone.
    pub fn as_at_start(self, start: &[u64], counters: &[u64]) -> Option<Vec<Vec<Atom>>> {
        let (program, mut pairs) = (self.knowledge.program, Vec::new());
        for (first, now) in self.stores(start).zip(self.stores(counters)) {
            for (slot, tokens) in &first.slots {
                let later = now.slots.get(slot).filter(|later| later.len() == tokens.len())?;
                match *slot {
                    _ if tokens.iter().all(|token| token.known().is_some()) => {
                        let size = if program.model.token_order == TokenOrder::Any { tokens.len() } else { 1 };
                        pairs
                            .extend(tokens.chunks(size).zip(later.chunks(size)).map(|(a, b)| (a.to_vec(), b.to_vec())));
                    }
                    Slot::Place(place) if tokens.len() == 1 && self.keeps_its_value(Holder::Place(place)) => {}
                    _ => return None,
                }
            }
        }
        let unused = Symbol { group: u32::MAX, index: 0 };
        let cases = branches(program, &self.atoms(counters), unused, &program.model.span, |branch| {
            let is_same = pairs.iter().all(|(first, now)| are_equal_in_some_order(branch, first, now));
            Ok(is_same.then(|| branch.facts.iter().map(|fact| fact.atom.clone()).collect()))
        });
        cases.ok()
    }

    fn keeps_its_value(self, holder: Holder) -> bool {
        let (program, Holder::Place(place)) = (self.knowledge.program, holder) else { return false };
        let gives_back = |(id, transition): (TransitionId, &Transition)| {
            transition.writes().zip(&program.transitions[id].writes).all(|((target, written), site)| {
                let is_copy = written.expression().is_some_and(|expression| expression.term().is_variable());
                target != place || (is_copy && site.as_ref().is_some_and(|site| site.sources == [holder]))
            })
        };
        program.model.places[place].values.is_empty() && program.model.transitions.iter_enumerated().all(gives_back)
    }
}

fn are_equal_in_some_order(branch: &mut Branch, first: &[Token], second: &[Token]) -> bool {
    let mut left = second.to_vec();
    first.iter().all(|token| {
        let partner = left.iter().position(|other| branch.are_equal(token, other));
        partner.map(|index| left.remove(index)).is_some()
    })
}

/// Of the stores that the transfers lead to, each once and with its group.
fn names(group: usize, transfers: &[Arc<Transfer>]) -> Vec<(usize, u64)> {
    let mut known = hashbrown::HashSet::new();
    transfers.iter().filter(|transfer| known.insert(transfer.store)).map(|transfer| (group, transfer.store)).collect()
}
