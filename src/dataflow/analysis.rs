//! Cone of influence: a value that can reach no condition is left out of the state, which changes no step.
//! The unknown values inside the cone get their cases here.

use std::collections::BTreeMap;

use super::cases::{CaseFinder, Cases, Refusal};
use super::choices::{MAX_CHOICES, Obstacle, Origin, combinations};
use super::flow::{Flow, Holder};
use crate::model::{ByPlace, ByTransition, Model, PlaceId, Tokens, TransitionId};
use crate::xpath::Value;

/// Which values tell states apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sight {
    /// Those that can reach a condition.
    Conditions,
    /// All of them, to test that the others can be dropped.
    #[cfg(feature = "internals")]
    Everything,
}

pub struct Dataflow {
    seen_places: ByPlace<bool>,
    seen_results: ByTransition<Vec<bool>>,
    /// For each transition, the variables that its seen results and writes depend on.
    kept: ByTransition<Vec<usize>>,
    /// Each unknown value that is seen: its cases, or what rules them out.
    unknowns: BTreeMap<Origin, Result<Cases, Refusal>>,
}

impl Dataflow {
    pub fn of(model: &Model, sight: Sight) -> Self {
        let flow = Flow::of(model);
        let reaches_condition = flow.seen();
        let unknowns = find_cases(model, &flow, &reaches_condition);
        let seen: Vec<bool> = reaches_condition.iter().map(|&seen| seen || sight != Sight::Conditions).collect();
        let mut seen_results = ByTransition::new();
        let mut kept = ByTransition::new();
        let seen_places = ByPlace::from_vec(seen[..model.places.len()].to_vec());
        for (id, transition) in model.transitions.iter_enumerated() {
            let results: Vec<bool> = (0..transition.results.len()).map(|index| seen[flow.result(id, index)]).collect();
            let stated = transition.results.iter().zip(&results).filter(|(_, seen)| **seen);
            let stated = stated.flat_map(|(result, _)| result.expressions());
            let written = transition
                .writes()
                .filter(|&(place, _)| seen_places[place])
                .filter_map(|(_, written)| written.expression());
            let expressions: Vec<_> = stated.chain(written).collect();
            let is_used = |name: &str| expressions.iter().any(|expression| expression.uses.includes(name));
            kept.push(
                (0..transition.variables.len()).filter(|&index| is_used(&transition.variables[index].name)).collect(),
            );
            seen_results.push(results);
        }
        Self { seen_places, seen_results, kept, unknowns }
    }

    pub fn sees(&self, place: PlaceId) -> bool {
        self.seen_places[place]
    }

    pub fn sees_result(&self, transition: TransitionId, index: usize) -> bool {
        self.seen_results[transition][index]
    }

    /// The variables whose values a running operation must remember.
    pub fn kept(&self, transition: TransitionId) -> &[usize] {
        &self.kept[transition]
    }

    pub fn cases(&self, origin: Origin) -> Result<Vec<Value>, Obstacle> {
        match self.unknowns.get(&origin) {
            None => Ok(vec![Value::Unknown]),
            Some(Ok(cases)) => Ok(cases.values.clone()),
            Some(Err(_)) => Err(Obstacle::Unstated(origin)),
        }
    }

    /// The values that must be stated, each with the reason.
    pub fn unstated(&self) -> impl Iterator<Item = (Origin, &Refusal)> {
        self.unknowns.iter().filter_map(|(&origin, cases)| Some((origin, cases.as_ref().err()?)))
    }

    pub fn decided(&self) -> impl Iterator<Item = (Origin, &Cases)> {
        self.unknowns.iter().filter_map(|(&origin, cases)| Some((origin, cases.as_ref().ok()?)))
    }

    /// The tokens of all places at the start, once for each combination of the inputs' cases.
    pub fn starts(&self, model: &Model) -> Result<Vec<ByPlace<Tokens>>, Obstacle> {
        const MAX_TOKENS: usize = 1 << 22;
        let is_open = |place: PlaceId, value: &Value| {
            *value == Value::Unknown && self.unknowns.contains_key(&Origin::Input(place))
        };
        let mut lists = Vec::new();
        let mut size = 1;
        for (id, place) in model.places.iter_enumerated() {
            size += place.tokens.runs().count() + 1;
            for (_, count) in place.tokens.runs().filter(|(value, _)| is_open(id, value)) {
                lists.extend(std::iter::repeat_n(self.cases(Origin::Input(id))?, count as usize));
            }
        }
        let most = MAX_CHOICES.min(MAX_TOKENS / (size + lists.len())).max(1);
        let choices = combinations(&lists, most).ok_or_else(|| Obstacle::TooManyChoices(model.span.clone()))?;
        let fill = |choice: Vec<Value>| {
            let mut chosen = choice.into_iter();
            let fill_place = |id: PlaceId| {
                let mut tokens = Tokens::default();
                for (value, count) in model.places[id].tokens.runs() {
                    if is_open(id, value) {
                        chosen.by_ref().take(count as usize).for_each(|case| tokens.push(case, 1));
                    } else {
                        tokens.push(value.clone(), count);
                    }
                }
                tokens
            };
            model.places.indices().map(fill_place).collect()
        };
        Ok(choices.into_iter().map(fill).collect())
    }
}

fn find_cases(model: &Model, flow: &Flow, seen: &[bool]) -> BTreeMap<Origin, Result<Cases, Refusal>> {
    let inputs = model.places.indices().filter(|&id| model.places[id].tokens.count_of(&Value::Unknown) > 0);
    let mut origins: Vec<(Origin, Holder)> = inputs.map(|id| (Origin::Input(id), id.index())).collect();
    for (id, transition) in model.transitions.iter_enumerated() {
        let unstated = (0..transition.results.len()).filter(|&index| transition.results[index].stated.is_none());
        origins.extend(unstated.map(|index| (Origin::Result(id, index), flow.result(id, index))));
    }
    origins.retain(|&(_, holder)| seen[holder]);
    if origins.is_empty() {
        return BTreeMap::new();
    }
    let finder = CaseFinder::new(model, flow, seen);
    let cases = |holder: Holder| match model.places.get(holder).filter(|place| !place.choices.is_empty()) {
        Some(place) => Ok(Cases { values: place.choices.clone(), assumptions: Vec::new() }),
        None => finder.cases(holder),
    };
    origins.into_iter().map(|(origin, holder)| (origin, cases(holder))).collect()
}
