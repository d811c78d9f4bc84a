//! Live variable analysis: which parts of which values a test can still see. What is known about the others
//! is forgotten, which is why a long row of tests costs only a few states for each.

use std::collections::{BTreeMap, BTreeSet};

use bitvec::vec::BitVec;
use hashbrown::{HashMap, HashSet};

use super::components::Component;
use crate::budget::checkpoint;
use crate::model::{ByPlace, Model, PlaceId, TransitionId};
use crate::symbolic::{Holder, Program, Site};
use crate::xpath::{Field, Sketch};

/// A longer path is cut off, which only keeps more alive.
const MAX_STEPS: usize = 6;

/// What all components share.
pub struct Sources<'p> {
    /// For each holder, the expressions that write it and the holders that are copied to it.
    sites: BTreeMap<Holder, Vec<&'p Site<'p>>>,
    copies: BTreeMap<Holder, Vec<Holder>>,
    fillers: ByPlace<Vec<TransitionId>>,
    /// Some transition looks at its token and leaves one there.
    lingers: ByPlace<bool>,
    /// Of transitions, for all components together. Beyond it, every test counts as still to come.
    allowance: usize,
}

impl<'p> Sources<'p> {
    pub fn of(program: &'p Program<'p>) -> Self {
        let model = program.model;
        let (fillers, lingers) = (model.by_place(Vec::new()), model.by_place(false));
        let mut sources =
            Self { sites: BTreeMap::new(), copies: BTreeMap::new(), fillers, lingers, allowance: 1 << 20 };
        for site in program.sites() {
            site.target.into_iter().for_each(|target| sources.sites.entry(target).or_default().push(site));
        }
        program.copies.iter().for_each(|&(from, to)| sources.copies.entry(to).or_default().push(from));
        for (id, transition) in model.transitions.iter_enumerated() {
            for touch in transition.touches() {
                sources.fillers[touch.place].extend(touch.fills().then_some(id));
                sources.lingers[touch.place] |= touch.needs > 0 && (touch.takes == 0 || touch.adds > 0);
            }
        }
        sources
    }

    /// The parts from which the part at `path` of a holder can come.
    fn of_part(&self, holder: Holder, path: &[Field]) -> Vec<(Holder, Vec<Field>)> {
        let mut parts =
            Vec::from_iter(self.copies.get(&holder).into_iter().flatten().map(|&from| (from, path.to_vec())));
        for site in self.sites.get(&holder).into_iter().flatten() {
            match &site.sketch {
                Sketch::Nodes(variable, prefix) => parts.push((site.sources[*variable], [prefix, path].concat())),
                _ => parts.extend(reads(site)),
            }
        }
        parts
    }

    /// The transitions that can bring tokens to these, however indirectly, with these themselves.
    fn ancestors(&mut self, model: &Model, mut found: Vec<TransitionId>) -> Option<Vec<TransitionId>> {
        let mut known: HashSet<TransitionId> = HashSet::new();
        found.retain(|&id| known.insert(id));
        let (mut places, mut next) = (HashSet::new(), 0);
        while let Some(&id) = found.get(next) {
            self.allowance = self.allowance.checked_sub(1)?;
            for place in needed(model, id).filter(|&place| places.insert(place)) {
                found.extend(self.fillers[place].iter().filter(|&&filler| known.insert(filler)));
            }
            next += 1;
        }
        Some(found)
    }
}

fn reads<'s>(site: &'s Site) -> impl Iterator<Item = (Holder, Vec<Field>)> + 's {
    site.sketch.reads().into_iter().map(|(variable, path)| (site.sources[variable], path.to_vec()))
}

fn needed(model: &Model, id: TransitionId) -> impl Iterator<Item = PlaceId> {
    model.transitions[id].touches().iter().filter(|touch| touch.needs > 0).map(|touch| touch.place)
}

struct Ancestor {
    id: TransitionId,
    needed_places: u32,
    /// As indices of [`Liveness::users`].
    outputs: Vec<usize>,
}

/// Of one component. Its tests are numbered in their order.
pub struct Liveness {
    /// For each part of each holder, the tests that it can reach.
    needs: BTreeMap<Holder, BTreeMap<Vec<Field>, BitVec>>,
    /// The transitions on which it depends whether a test is still to come. None, if values do not linger.
    ancestors: Vec<Ancestor>,
    /// Each place that they need, with the indices of those that do.
    users: Vec<(PlaceId, Vec<usize>)>,
    /// For each test, the index of its transition among the ancestors.
    owners: Vec<Option<usize>>,
}

impl Liveness {
    pub fn of(program: &Program, sources: &mut Sources, component: &Component) -> Self {
        let (model, tests) = (program.model, &component.tests);
        let lingers = !component.globals.is_empty() || component.places.iter().any(|&place| sources.lingers[place]);
        let testers = tests.iter().filter_map(|&test| program.transition_of(test)).filter(|_| lingers).collect();
        let ancestors = sources.ancestors(model, testers).unwrap_or_default();
        let mut users = BTreeMap::<_, Vec<_>>::new();
        for (index, &id) in ancestors.iter().enumerate() {
            needed(model, id).for_each(|place| users.entry(place).or_default().push(index));
        }
        let positions: HashMap<TransitionId, usize> = ancestors.iter().copied().zip(0..).collect();
        let owners = tests.iter().map(|&test| positions.get(&program.transition_of(test)?).copied()).collect();
        let users = Vec::from_iter(users);
        let ancestor = |id: TransitionId| {
            let filled = model.transitions[id].touches().iter().filter(|touch| touch.fills());
            let outputs = filled.filter_map(|touch| users.binary_search_by_key(&touch.place, |it| it.0).ok()).collect();
            Ancestor { id, needed_places: needed(model, id).count() as u32, outputs }
        };
        let ancestors = ancestors.into_iter().map(ancestor).collect();
        let mut liveness = Self { needs: BTreeMap::new(), ancestors, users, owners };
        let mut pending = BTreeSet::new();
        for (index, &test) in tests.iter().enumerate() {
            let mut own = BitVec::repeat(false, tests.len());
            own.set(index, true);
            pending.extend(program.sites_of(test).iter().flat_map(reads).filter_map(|part| liveness.add(part, &own)));
        }
        while let Some((holder, path)) = pending.pop_last() {
            let tests = liveness.needs[&holder][&path].clone();
            pending.extend(sources.of_part(holder, &path).into_iter().filter_map(|part| liveness.add(part, &tests)));
        }
        liveness
    }

    /// Returns the part if it reaches more tests than was known.
    fn add(&mut self, (holder, mut path): (Holder, Vec<Field>), tests: &BitVec) -> Option<(Holder, Vec<Field>)> {
        checkpoint();
        path.truncate(MAX_STEPS);
        let parts = self.needs.entry(holder).or_default();
        let known = parts.entry(path.clone()).or_insert_with(|| BitVec::repeat(false, tests.len()));
        let before = known.count_ones();
        known.as_raw_mut_slice().iter_mut().zip(tests.as_raw_slice()).for_each(|(known, more)| *known |= more);
        (known.count_ones() > before).then_some((holder, path))
    }

    /// What [`Liveness::to_come`] looks at.
    pub fn inputs(&self) -> (impl Iterator<Item = PlaceId>, impl Iterator<Item = TransitionId>) {
        (self.users.iter().map(|(place, _)| *place), self.ancestors.iter().map(|ancestor| ancestor.id))
    }

    /// The tests that could still be made if every condition were true and no token were used up.
    pub fn to_come(&self, is_marked: impl Fn(PlaceId) -> bool, is_running: impl Fn(TransitionId) -> bool) -> BitVec {
        let mut missing = Vec::from_iter(self.ancestors.iter().map(|ancestor| ancestor.needed_places));
        let mut pending = Vec::from_iter((0..self.users.len()).filter(|&index| is_marked(self.users[index].0)));
        for ancestor in self.ancestors.iter().filter(|it| it.needed_places == 0 || is_running(it.id)) {
            pending.extend(&ancestor.outputs);
        }
        let mut is_reached = vec![false; self.users.len()];
        while let Some(place) = pending.pop() {
            if std::mem::replace(&mut is_reached[place], true) {
                continue;
            }
            for &user in &self.users[place].1 {
                missing[user] -= 1;
                if missing[user] == 0 {
                    pending.extend(&self.ancestors[user].outputs);
                }
            }
        }
        flags(&self.owners, |owner| owner.is_none_or(|index| missing[index] == 0))
    }

    /// The parts of a holder's values that one of these tests can see.
    pub fn paths<'l>(&'l self, holder: Holder, tests: &'l BitVec) -> impl Iterator<Item = &'l [Field]> {
        let meets =
            |own: &BitVec| own.as_raw_slice().iter().zip(tests.as_raw_slice()).any(|(own, other)| own & other != 0);
        self.needs.get(&holder).into_iter().flatten().filter(move |(_, own)| meets(own)).map(|(path, _)| &path[..])
    }
}

/// One bit for each item. To collect them one at a time takes several times as long.
pub fn flags<T>(items: &[T], is_set: impl Fn(&T) -> bool) -> BitVec {
    let word = |items: &[T]| items.iter().rev().fold(0, |word, item| word << 1 | usize::from(is_set(item)));
    let mut flags = BitVec::from_vec(items.chunks(usize::BITS as usize).map(word).collect());
    flags.truncate(items.len());
    flags
}
