//! What it means for a model to finish, and to finish cleanly.

use super::query::Query;
use super::{ByPlace, FinishRule, Model, PlaceId, Role};

/// What the author says about the end of a run.
#[derive(Clone)]
pub enum Finals {
    Unstated,
    /// The net is meant to run for ever.
    None,
    /// A run has finished when the net is empty.
    NoTokenLeft,
    /// Every item must be met, by one of its alternatives: a place with at least so many tokens.
    Items(Vec<Vec<(PlaceId, u64)>>),
    /// Items that were guessed from the sinks of several cases, so no token may be stranded either.
    Guessed(Vec<Vec<(PlaceId, u64)>>),
    /// One of these markings must be covered.
    Markings(Vec<Vec<(PlaceId, u64)>>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GoalKind {
    Items(Vec<Vec<(PlaceId, u64)>>),
    Markings(Vec<Vec<(PlaceId, u64)>>),
    Sinks(Vec<PlaceId>),
    NoTokenLeft,
    Cyclic,
}

impl GoalKind {
    pub fn final_places(&self) -> Vec<PlaceId> {
        match self {
            Self::Items(lists) | Self::Markings(lists) => lists.iter().flatten().map(|&(place, _)| place).collect(),
            Self::Sinks(sinks) => sinks.clone(),
            Self::NoTokenLeft | Self::Cyclic => Vec::new(),
        }
    }
}

pub struct Goal {
    pub kind: GoalKind,
    /// For each place, whether a token left there is stranded.
    pub strands: ByPlace<bool>,
    /// The places that are filled, never needed, and not final.
    pub dead_ends: Vec<PlaceId>,
    pub finished: Query,
    /// Asked of completions only.
    pub clean: Query,
}

impl Goal {
    pub fn of(model: &Model) -> Self {
        let roles = model.roles();
        let kind = kind_of(model, &roles);
        let places = || model.places.indices();
        let mut strands: ByPlace<bool> = match (&kind, model.finish_rule) {
            (GoalKind::Markings(_), _) | (GoalKind::Sinks(_), FinishRule::WorkflowNet) => model.by_place(true),
            _ => places()
                .map(|id| roles[id].drained && (model.places[id].starts_empty() || !roles[id].produced))
                .collect(),
        };
        let mut is_final = model.by_place(false);
        kind.final_places().into_iter().for_each(|id| (strands[id], is_final[id]) = (false, true));
        let dead_ends = places().filter(|&id| roles[id].is_sink() && !is_final[id]).collect();
        let none_stranded = !Query::any(places().filter(|&id| strands[id]).map(Query::marked));
        let at_least = |&(place, tokens): &(PlaceId, u64)| Query::holds_at_least(place, tokens);
        let finished = match &kind {
            GoalKind::Items(items) => {
                let is_guess = matches!(model.finals, Finals::Guessed(_));
                let met = items.iter().map(|item| Query::any(item.iter().map(at_least)));
                Query::all(met.chain(is_guess.then(|| none_stranded.clone())))
            }
            GoalKind::Markings(markings) => {
                Query::any(markings.iter().map(|marking| Query::all(marking.iter().map(at_least))))
            }
            GoalKind::Sinks(sinks) => {
                let some_sink = Query::any(sinks.iter().copied().map(Query::marked));
                let is_guess = sinks.len() > 1 && model.finish_rule == FinishRule::Dataflow;
                if is_guess { Query::all([some_sink, none_stranded.clone()]) } else { some_sink }
            }
            GoalKind::NoTokenLeft => !Query::any(places().map(Query::marked)),
            GoalKind::Cyclic => Query::FALSE,
        };
        let mut goal = Self { kind, strands, dead_ends, finished, clean: none_stranded };
        if let Some(markings) = goal.exact_markings(model) {
            goal.clean = Query::any(markings.iter().map(|marking| equals(marking, model)));
        }
        goal
    }

    /// The markings that a clean completion must equal, if the rule is that strict.
    pub fn exact_markings(&self, model: &Model) -> Option<Vec<Vec<(PlaceId, u64)>>> {
        let tokens = || model.places.iter().map(|place| u128::from(place.tokens.len())).sum::<u128>();
        let is_one_place = |sinks: &Vec<PlaceId>| {
            sinks.len() == 1 || model.colouring.iter().flat_map(|it| &it.places).any(|family| family.members == *sinks)
        };
        match &self.kind {
            GoalKind::Markings(markings) => Some(markings.clone()),
            GoalKind::Sinks(sinks)
                if model.finish_rule == FinishRule::WorkflowNet && is_one_place(sinks) && tokens() == 1 =>
            {
                Some(sinks.iter().map(|&sink| vec![(sink, 1)]).collect())
            }
            _ => None,
        }
    }

    /// Whether an ending is a completion.
    pub fn is_met(&self) -> Query {
        Query::all([self.finished.clone(), !Query::HeldBack])
    }

    pub fn completion(&self) -> Query {
        Query::all([Query::Ending, self.is_met()])
    }

    pub fn deadlock(&self) -> Query {
        Query::all([Query::Ending, !self.is_met()])
    }

    pub fn unclean_completion(&self) -> Query {
        Query::all([self.completion(), !self.clean.clone()])
    }
}

fn kind_of(model: &Model, roles: &ByPlace<Role>) -> GoalKind {
    let places = || model.places.indices();
    let outputs: Vec<_> = places().filter(|&id| model.places[id].is_output).map(|id| vec![(id, 1)]).collect();
    let sinks: Vec<_> = places().filter(|&id| roles[id].is_sink()).collect();
    let has_exit = || model.transitions.iter().any(|transition| !transition.arcs().iter().any(|arc| arc.is_output()));
    let starts_at_sources = || places().all(|id| model.places[id].starts_empty() || !roles[id].produced);
    match (&model.finals, model.finish_rule) {
        (Finals::None, _) => GoalKind::Cyclic,
        (Finals::NoTokenLeft, _) => GoalKind::NoTokenLeft,
        (Finals::Items(items) | Finals::Guessed(items), _) => GoalKind::Items(items.clone()),
        (Finals::Markings(markings), _) => GoalKind::Markings(markings.clone()),
        _ if !outputs.is_empty() => GoalKind::Items(outputs),
        (_, FinishRule::Dataflow) if !sinks.is_empty() => GoalKind::Sinks(sinks),
        (_, FinishRule::Dataflow) if has_exit() => GoalKind::NoTokenLeft,
        (_, FinishRule::WorkflowNet) if !sinks.is_empty() && starts_at_sources() => GoalKind::Sinks(sinks),
        _ => GoalKind::Cyclic,
    }
}

fn equals(marking: &[(PlaceId, u64)], model: &Model) -> Query {
    let mut wanted = model.by_place(0);
    marking.iter().for_each(|&(place, tokens)| wanted[place] = tokens);
    let no_more = wanted.iter_enumerated().map(|(place, &tokens)| !Query::holds_at_least(place, tokens + 1));
    Query::all(marking.iter().map(|&(place, tokens)| Query::holds_at_least(place, tokens)).chain(no_more))
}
