//! One net for several cases. Each has its own places, transitions, variables and events, so that no join
//! takes the tokens of two. The first case keeps the model's numbers and names, so requirements speak of it.

use std::collections::BTreeMap;

use super::sharing::shared_places;
use crate::dataflow::combinations;
use crate::diagnostic::{Diagnostic, Fallible};
use crate::model::{
    Arc, ByPlace, Finals, FinishRule, Global, Goal, GoalKind, Model, Place, PlaceId, Transition, Trigger,
};
use crate::words;

const MAX_NODES: usize = 1_000_000;
const MAX_MARKINGS: usize = 10_000;

pub struct Copier<'m> {
    model: &'m Model,
    pub is_shared: ByPlace<bool>,
    /// Between a name and the number of its case. No name of the model could be mistaken for a copy.
    separator: String,
}

impl<'m> Copier<'m> {
    pub fn new(model: &'m Model) -> Self {
        let places = model.places.iter().flat_map(|place| [&*place.id, place.name()]);
        let names = places.chain(model.transitions.iter().flat_map(|it| [&*it.id, it.name()]));
        let marks = |name: &str| {
            let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
            stem.len() - stem.trim_end_matches('#').len()
        };
        Self { model, is_shared: shared_places(model), separator: "#".repeat(names.map(marks).max().unwrap_or(0) + 1) }
    }

    /// Cases count from 1.
    pub fn name(&self, name: &str, case: u32) -> String {
        if case == 1 { name.into() } else { format!("{name}{}{case}", self.separator) }
    }

    /// The name that this is a copy of, if it is one.
    pub fn original<'n>(&self, name: &'n str) -> Option<&'n str> {
        name.trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix(&self.separator)
    }

    pub fn at_once(&self, cases: u32) -> Fallible<Model> {
        let model = self.model;
        if (model.places.len() + model.transitions.len()).saturating_mul(cases as usize) > MAX_NODES {
            return self.too_many(cases, MAX_NODES, "node");
        }
        let mut all = model.to_extend();
        all.circumstances.push(cases.to_string());
        let mut places_by_case = vec![ByPlace::from_iter(model.places.indices())];
        for case in 2..=cases {
            let own = |(id, place)| if self.is_shared[id] { id } else { all.places.push(self.place(place, case)) };
            let places: ByPlace<PlaceId> = model.places.iter_enumerated().map(own).collect();
            for transition in &model.transitions {
                all.transitions.push(self.transition(transition, case, &places, all.globals.len())?);
            }
            all.globals.extend(model.globals.iter().map(|it| Global { name: self.name(&it.name, case), ..it.clone() }));
            places_by_case.push(places);
        }
        all.finals = self.finals(&places_by_case)?;
        Ok(all)
    }

    fn too_many<T>(&self, cases: u32, limit: usize, noun: &str) -> Fallible<T> {
        let message =
            format!("{} of this model would have over {}", words::count(cases, "case"), words::count(limit, noun));
        Diagnostic::error("input-limit", message).at(&self.model.span).help("ask for fewer cases").fail()
    }

    fn place(&self, place: &Place, case: u32) -> Place {
        let label = place.label.as_ref().map(|label| self.name(label, case));
        Place { id: self.name(&place.id, case), label, ..place.clone() }
    }

    fn transition(
        &self,
        original: &Transition,
        case: u32,
        places: &ByPlace<PlaceId>,
        first_global: usize,
    ) -> Fallible<Transition> {
        let mut copy = original.clone();
        copy.set_arcs(original.arcs().iter().map(|arc| Arc { place: places[arc.place], ..arc.clone() }).collect());
        copy.variables.iter_mut().for_each(|variable| variable.place = places[variable.place]);
        let mut names = vec![&mut copy.id];
        names.extend(&mut copy.label);
        names.extend(copy.timing.sends.iter_mut().map(|(signal, _)| signal));
        if let Some((Trigger::Event(name) | Trigger::Signal(name), _)) = &mut copy.timing.trigger {
            names.push(name);
        }
        if let Some(guard) = &mut copy.guard {
            guard.writes.iter_mut().for_each(|global| *global += first_global);
            guard.test =
                guard.test.as_ref().map(|it| it.renamed(&|name| Global::shifted(name, first_global))).transpose()?;
            names.extend(copy.results.iter_mut().map(|result| &mut result.name));
        }
        names.into_iter().for_each(|name| *name = self.name(name, case));
        Ok(copy)
    }

    /// Every case has to finish.
    fn finals(&self, places_by_case: &[ByPlace<PlaceId>]) -> Fallible<Finals> {
        let (model, goal) = (self.model, Goal::of(self.model));
        let is_pooled = |&place: &PlaceId| self.is_shared[place] && model.places[place].tokens.is_empty();
        if let Some(place) = goal.kind.final_places().into_iter().find(is_pooled).map(|id| &model.places[id]) {
            let message = format!("`{}` cannot be shared, since each case needs its own to finish", place.name());
            return Diagnostic::error("bad-setting", message)
                .at(&place.span)
                .help("remove `check.shared` from it")
                .fail();
        }
        let in_each_case = |lists: &[Vec<(PlaceId, u64)>]| -> Vec<Vec<Vec<(PlaceId, u64)>>> {
            let moved = |places: &ByPlace<PlaceId>, list: &Vec<(PlaceId, u64)>| {
                list.iter().map(|&(place, tokens)| (places[place], tokens)).collect()
            };
            places_by_case.iter().map(|places| lists.iter().map(|list| moved(places, list)).collect()).collect()
        };
        if let Some(markings) = goal.exact_markings(model) {
            let Some(choices) = combinations(&in_each_case(&markings), MAX_MARKINGS) else {
                return self.too_many(places_by_case.len() as u32, MAX_MARKINGS, "final marking");
            };
            let joined = |choice: Vec<Vec<_>>| Vec::from_iter(BTreeMap::from_iter(choice.concat()));
            return Ok(Finals::Markings(choices.into_iter().map(joined).collect()));
        }
        Ok(match &goal.kind {
            GoalKind::Items(items) | GoalKind::Markings(items) => Finals::Items(in_each_case(items).concat()),
            GoalKind::Sinks(sinks) => {
                let items = in_each_case(&[sinks.iter().map(|&sink| (sink, 1)).collect()]).concat();
                let is_guess = sinks.len() > 1 && model.finish_rule == FinishRule::Dataflow;
                if is_guess { Finals::Guessed(items) } else { Finals::Items(items) }
            }
            GoalKind::NoTokenLeft => Finals::NoTokenLeft,
            GoalKind::Cyclic => Finals::None,
        })
    }
}
