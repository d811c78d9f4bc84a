//! The lists of values that an author has stated, and the cases that they leave untried.

use hashbrown::HashSet;

use super::analysis::Dataflow;
use super::cases::{CaseFinder, Until};
use super::choices::{Origin, combinations};
use super::comparisons::Class;
use super::flow::{Flow, Holder};
use crate::model::{Model, PlaceId};
use crate::xpath::{Value, show_path};

/// Each list is followed through the whole model, so only this many are searched for a missed case.
const MAX_EXAMINED: usize = 200;
const MAX_COMBINATIONS: usize = 4096;

#[derive(Clone, Copy)]
pub enum List {
    Of(Origin),
    /// What the environment may set a place to.
    Environment(PlaceId),
}

/// Paths such as `/amount`, each with its text.
pub type MissedCase = Vec<(String, String)>;

pub struct StatedList {
    pub list: List,
    /// Cases for which the comparisons come out as they do for no listed value.
    pub missed: Vec<MissedCase>,
}

/// The lists whose values can reach a condition.
pub fn stated_lists(model: &Model, dataflow: &Dataflow) -> Vec<StatedList> {
    let mut lists = Vec::new();
    for (id, place) in model.places.iter_enumerated().filter(|&(id, _)| dataflow.sees(id)) {
        if (!place.choices.is_empty() || place.range.is_some()) && place.tokens.count_of(&Value::Unknown) > 0 {
            lists.push(List::Of(Origin::Input(id)));
        }
        if !place.values.is_empty() {
            lists.push(List::Environment(id));
        }
    }
    for (id, transition) in model.transitions.iter_enumerated() {
        for (index, result) in transition.results.iter().enumerate() {
            if result.stated.is_some() && dataflow.sees_result(id, index) {
                lists.push(List::Of(Origin::Result(id, index)));
            }
        }
    }
    let mut stated: Vec<_> = lists.into_iter().map(|list| StatedList { list, missed: Vec::new() }).collect();
    if stated.is_empty() {
        return stated;
    }
    let flow = Flow::of(model);
    let seen = flow.seen();
    let finder = CaseFinder::new(model, &flow, &seen);
    for StatedList { list, missed } in stated.iter_mut().take(MAX_EXAMINED) {
        if let Some((holder, values)) = tried_values(&finder, *list) {
            *missed = missed_cases(&finder, holder, &values);
        }
    }
    stated
}

/// Where the values of a list arrive, and a superset of them if one is known.
fn tried_values(finder: &CaseFinder, list: List) -> Option<(Holder, Vec<Value>)> {
    let model = finder.model;
    match list {
        List::Of(Origin::Input(id)) => {
            Some((id.index(), model.places[id].choices.clone())).filter(|it| !it.1.is_empty())
        }
        List::Environment(id) => {
            let place = &model.places[id];
            let initial = place.tokens.runs().map(|(value, _)| value);
            Some((id.index(), initial.chain(&place.choices).chain(&place.values).cloned().collect()))
        }
        List::Of(Origin::Result(id, index)) => {
            let (result, holder) = (&model.transitions[id].results[index], finder.flow.result(id, index));
            let variables = &model.transitions[id].variables;
            if result.expressions().any(|item| variables.iter().any(|variable| item.uses.includes(&variable.name))) {
                return Some((holder, finder.constants().values(holder)?.iter().cloned().collect()));
            }
            let mut values = Vec::new();
            for item in result.stated.iter().flatten() {
                values.extend(item.values(&[]).ok()?);
            }
            Some((holder, values))
        }
    }
}

/// One compared part of a value.
struct Part {
    path: String,
    /// One text from each class.
    cases: Vec<(String, Class)>,
    /// For each tried value, the classes of the nodes that it has there.
    tried: Vec<Vec<Class>>,
}

fn missed_cases(finder: &CaseFinder, holder: Holder, values: &[Value]) -> Vec<MissedCase> {
    let mut parts = Vec::new();
    let mut missed = Vec::new();
    for (path, comparisons) in &finder.follow(holder, Until::End).parts {
        let classify = comparisons.classifier();
        let declared = finder.declared_type(path.is_empty().then_some(holder), comparisons);
        let mut known = HashSet::new();
        let mut part = Part { path: show_path(path), cases: Vec::new(), tried: Vec::new() };
        for text in comparisons.representatives(declared).unwrap_or_default() {
            let class = classify(&text);
            if known.insert(class.clone()) {
                part.cases.push((text, class));
            }
        }
        for value in values {
            part.tried.push(value.parts(path).iter().map(|part| classify(&part.string_value())).collect());
        }
        let tried: HashSet<Class> = part.tried.iter().flatten().cloned().collect();
        for (text, _) in part.cases.iter().filter(|(_, class)| !tried.contains(class)) {
            missed.push(vec![(part.path.clone(), text.clone())]);
        }
        parts.push(part);
    }
    if missed.is_empty() && parts.len() > 1 {
        missed.extend(missed_combination(&parts, values.len()));
    }
    missed
}

/// Each case of each part is tried, but perhaps not together with each of the others.
fn missed_combination(parts: &[Part], values: usize) -> Option<MissedCase> {
    let mut tried = HashSet::new();
    for value in 0..values {
        let classes: Vec<Vec<&Class>> = parts.iter().map(|part| part.tried[value].iter().collect()).collect();
        tried.extend(combinations(&classes, MAX_COMBINATIONS)?);
    }
    let cases: Vec<Vec<_>> = parts.iter().map(|part| part.cases.iter().collect()).collect();
    let missed = combinations(&cases, MAX_COMBINATIONS)?
        .into_iter()
        .find(|choice| !tried.contains(&choice.iter().map(|(_, class)| class).collect::<Vec<_>>()))?;
    Some(parts.iter().zip(missed).map(|(part, (text, _))| (part.path.clone(), text.clone())).collect())
}
