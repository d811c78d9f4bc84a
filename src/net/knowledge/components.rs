//! Splits the values of a model into components that never meet in an expression. Each has a counter of
//! its own, so that steps on different components stay independent.

use std::collections::BTreeMap;

use crate::model::PlaceId;
use crate::symbolic::{Holder, Program, Test};

#[derive(Default)]
pub struct Component {
    pub places: Vec<PlaceId>,
    pub globals: Vec<usize>,
    /// Transitions come before the probes that ask about them.
    pub tests: Vec<Test>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Member {
    Holder(Holder),
    /// All that it binds, keeps and tests.
    Owner(Test),
}

pub struct Components {
    pub all: Vec<Component>,
    groups: BTreeMap<Member, usize>,
}

impl Components {
    pub fn of(program: &Program) -> Self {
        let links = links(program);
        let mut components = Self { all: Vec::new(), groups: BTreeMap::new() };
        for &first in links.keys() {
            if components.groups.contains_key(&first) {
                continue;
            }
            let mut pending = vec![first];
            while let Some(member) = pending.pop() {
                if components.groups.insert(member, components.all.len()).is_none() {
                    pending.extend(&links[&member]);
                }
            }
            components.all.push(Component::default());
        }
        for (&member, &group) in &components.groups {
            let component = &mut components.all[group];
            match member {
                Member::Holder(Holder::Place(place)) => component.places.push(place),
                Member::Holder(Holder::Global(index)) => component.globals.push(index),
                Member::Owner(Test::Transition(id)) if !program.is_tested(id) => {}
                Member::Owner(test) => component.tests.push(test),
                Member::Holder(Holder::Result(..)) => {}
            }
        }
        components
    }

    pub fn group(&self, member: Member) -> Option<usize> {
        self.groups.get(&member).copied()
    }

    pub fn of_place(&self, place: PlaceId) -> Option<usize> {
        self.group(Member::Holder(Holder::Place(place)))
    }
}

fn links(program: &Program) -> BTreeMap<Member, Vec<Member>> {
    let Program { model, dataflow, .. } = *program;
    let mut links = BTreeMap::<Member, Vec<Member>>::new();
    let mut link = |first, second| {
        links.entry(first).or_default().push(second);
        links.entry(second).or_default().push(first);
    };
    for place in model.places.indices().filter(|&place| dataflow.sees(place)).map(Holder::Place) {
        link(Member::Holder(place), Member::Holder(place));
    }
    program.flows().into_iter().for_each(|(from, to)| link(Member::Holder(from), Member::Holder(to)));
    for (id, sites) in program.transitions.iter_enumerated() {
        let owner = Member::Owner(Test::Transition(id));
        if program.is_tested(id) {
            link(owner, owner);
            let written = 0..model.transitions[id].guard.as_ref().map_or(0, |guard| guard.writes.len());
            written.for_each(|index| link(owner, Member::Holder(Holder::Result(id, index))));
        }
        let bound = sites.all().flat_map(|site| &site.sources).filter(|source| !matches!(source, Holder::Result(..)));
        bound.for_each(|&source| link(owner, Member::Holder(source)));
    }
    for (index, (probe, site)) in model.probes.iter().zip(&program.probes).enumerate() {
        let owner = Member::Owner(Test::Probe(index));
        link(owner, probe.transition.map_or(owner, |id| Member::Owner(Test::Transition(id))));
        site.sources.iter().for_each(|&source| link(owner, Member::Holder(source)));
    }
    links
}
