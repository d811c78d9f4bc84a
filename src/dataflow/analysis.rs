//! Cone of influence: a value that can reach no condition is left out of the state, which changes no step.
//! The unknown values inside the cone get their cases here.

use std::collections::BTreeMap;

use super::cases::{CaseFinder, Cases, Impediment, Refusal};
use super::choices::{MAX_CHOICES, Obstacle, Origin, combinations};
use super::flow::{Flow, Holder};
use crate::model::{ByPlace, ByTransition, Item, Model, PlaceId, Tokens, TransitionId};
use crate::xpath::Value;

/// Which values tell states apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sight {
    /// Those that can reach a condition.
    Conditions,
    /// All of them, to test that the others can be dropped.
    #[cfg(feature = "internals")]
    Everything,
    /// Those that can reach a condition, and always as symbols, to test those.
    #[cfg(feature = "internals")]
    Symbols,
}

impl Sight {
    fn sees_everything(self) -> bool {
        self != Self::Conditions && !self.wants_symbols()
    }

    pub fn wants_symbols(self) -> bool {
        #[cfg(feature = "internals")]
        return self == Self::Symbols;
        #[cfg(not(feature = "internals"))]
        false
    }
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
        let seen: Vec<bool> = reaches_condition.iter().map(|&seen| seen || sight.sees_everything()).collect();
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

    /// The values that a condition can see and that nobody has stated.
    pub fn unknown_origins(&self, model: &Model) -> impl Iterator<Item = Origin> {
        let is_stated = |origin: &Origin| matches!(*origin, Origin::Input(id) if !model.places[id].choices.is_empty() || model.places[id].range.is_some());
        self.unknowns.keys().copied().filter(move |origin| !is_stated(origin))
    }

    pub fn decided(&self) -> impl Iterator<Item = (Origin, &Cases)> {
        self.unknowns.iter().filter_map(|(&origin, cases)| Some((origin, cases.as_ref().ok()?)))
    }

    /// The most ways in which the start or one step can go, if each case and each stated value is tried.
    /// With `counts_stated` false, a list of values counts as one. `None` if some value has no cases.
    pub fn most_choices(&self, model: &Model, counts_stated: bool) -> Option<u64> {
        let cases =
            |origin| self.unknowns.get(&origin).map_or(Some(1), |it| Some(it.as_ref().ok()?.values.len() as u64));
        let (mut most, mut at_start) = (1, 1u64);
        for (id, place) in model.places.iter_enumerated().filter(|(_, it)| counts_stated || it.choices.is_empty()) {
            let tokens = place.tokens.count_of(&Value::Unknown).min(64) as u32;
            at_start = at_start.saturating_mul(cases(Origin::Input(id))?.saturating_pow(tokens));
        }
        for (id, transition) in model.transitions.iter_enumerated() {
            let mut product = 1u64;
            for (index, result) in transition.results.iter().enumerate().filter(|it| self.sees_result(id, it.0)) {
                product = product.saturating_mul(match &result.stated {
                    Some(items) if counts_stated => items.iter().map(Item::count).fold(0, u64::saturating_add),
                    _ => cases(Origin::Result(id, index))?,
                });
            }
            most = most.max(product);
        }
        Some(most.max(at_start))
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
    let cases =
        |holder: Holder| match model.places.get(holder).filter(|it| !it.choices.is_empty() || it.range.is_some()) {
            Some(place) if place.choices.is_empty() => {
                Err(Refusal { cause: Impediment::ManyCases { parts: 1 }, span: place.span.clone() })
            }
            Some(place) => Ok(Cases { values: place.choices.clone(), assumptions: Vec::new() }),
            None => finder.cases(holder),
        };
    origins.into_iter().map(|(origin, holder)| (origin, cases(holder))).collect()
}
