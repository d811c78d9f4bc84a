//! Warnings and notes that take a search to find.

use std::collections::BTreeSet;

use crate::diagnostic::Diagnostic;
use crate::engines::Explored;
use crate::explain::{Run, Subject, tested_values, times};
use crate::model::{GoalKind, Model, PlaceId, Query, TokenKind, TransitionId, Trigger};
use crate::net::CounterId;
use crate::net::packed::Watch;
use crate::options::TokenOrder;
use crate::report::Evidence;
use crate::words;

const MAX_RIVALS: usize = 200;
const MAX_OVERLAPS: usize = 5;
const OUTCOME_SAMPLE: usize = 1000;

pub struct Notes {
    /// Pairs of transitions with conditions that compete for a token, and the state in which both could have it.
    rivals: Vec<([TransitionId; 2], Query)>,
    double_finish: Option<(Vec<PlaceId>, Query)>,
    outcomes: Option<(Vec<PlaceId>, Query)>,
}

impl Notes {
    pub fn new(Subject { model, goal, .. }: Subject) -> Self {
        if model.token_kind == TokenKind::Black {
            return Self { rivals: Vec::new(), double_finish: None, outcomes: None };
        }
        let is_single = model.places.iter().all(|place| place.tokens.len() <= 1);
        let double_finish = (is_single && !has_loop(model)).then(|| {
            let is_counted = |place| matches!(&goal.kind, GoalKind::Items(items) if items.iter().flatten().any(|item| item.0 == place && item.1 > 1));
            let places: Vec<_> = model.places.indices().filter(|&place| !is_counted(place)).collect();
            let query = Query::all([goal.completion(), Query::any(places.iter().map(|&place| Query::holds_at_least(place, 2)))]);
            (places, query)
        });
        let outcomes = match &goal.kind {
            GoalKind::Sinks(sinks) if sinks.len() > 1 => Some((sinks.clone(), goal.completion())),
            _ => None,
        };
        Self { rivals: rivals(model), double_finish, outcomes }
    }

    pub fn watches(&self) -> impl Iterator<Item = Watch> {
        let once = self
            .rivals
            .iter()
            .map(|rival| &rival.1)
            .chain(self.double_finish.iter().map(|found| &found.1))
            .chain([&Query::NeedsEnvironment]);
        let outcomes = self.outcomes.iter().map(|(_, query)| Watch { query: query.clone(), keep: OUTCOME_SAMPLE });
        once.cloned().map(Watch::first).chain(outcomes)
    }

    pub fn write(&self, explored: &Explored) -> Vec<Diagnostic> {
        let overlaps =
            self.rivals.iter().filter_map(|(pair, query)| overlap(explored, *pair, query)).take(MAX_OVERLAPS);
        let joins = self.double_finish.iter().filter_map(|(places, query)| missing_join(explored, places, query));
        let outcomes = self.outcomes.iter().map(|(sinks, query)| outcomes(explored, sinks, query));
        let idle = explored.replay_to(&Query::NeedsEnvironment).ok().flatten();
        let waits = idle.and_then(|run| needs_environment(explored.subject, &run));
        joins.chain(waits).chain(shared_timers(explored)).chain(overlaps).chain(outcomes).collect()
    }
}

/// `can-finish` counts on the environment to cooperate, and here it has to. A cyclic net is meant to wait.
pub fn needs_environment(subject: Subject, run: &Run) -> Option<Diagnostic> {
    if subject.goal.kind == GoalKind::Cyclic {
        return None;
    }
    let Evidence { message, labels, help, .. } = times::what_is_awaited(subject, run);
    Some(Diagnostic {
        location: labels.into_iter().next().map(|label| label.location),
        help,
        ..Diagnostic::warning("needs-environment", message)
    })
}

fn shared_timers(explored: &Explored) -> impl Iterator<Item = Diagnostic> {
    let model = explored.subject.model;
    model.transitions.iter().filter_map(|transition| {
        let (Trigger::After(_), span) = transition.timing.trigger.as_ref()? else { return None };
        let crowded = transition
            .touches()
            .iter()
            .find(|touch| touch.takes > 0 && explored.space.observations.peaks[CounterId::from(touch.place)] > 1)?;
        let message = format!(
            "`{}` can hold several tokens, but `{}` has one timer for all of them",
            model.places[crowded.place].name(),
            transition.name()
        );
        Some(
            Diagnostic::warning("shared-timer", message)
                .at(span)
                .help("use `check.duration` to delay each token by itself"),
        )
    })
}

fn has_loop(model: &Model) -> bool {
    let mut readers = model.by_place(Vec::new());
    let mut producers = model.by_place(0usize);
    let mut inputs = model.by_transition(0usize);
    for (id, transition) in model.transitions.iter_enumerated() {
        for touch in transition.touches() {
            if touch.needs > 0 {
                readers[touch.place].push(id);
                inputs[id] += 1;
            }
            producers[touch.place] += usize::from(touch.adds > 0);
        }
    }
    let mut free: Vec<PlaceId> = producers.indices().filter(|&place| producers[place] == 0).collect();
    while let Some(place) = free.pop() {
        for &id in &readers[place] {
            inputs[id] -= 1;
            if inputs[id] > 0 {
                continue;
            }
            for touch in model.transitions[id].touches().iter().filter(|touch| touch.adds > 0) {
                producers[touch.place] -= 1;
                if producers[touch.place] == 0 {
                    free.push(touch.place);
                }
            }
        }
    }
    producers.iter().any(|&left| left > 0)
}

fn rivals(model: &Model) -> Vec<([TransitionId; 2], Query)> {
    let mut testers = model.by_place(Vec::new());
    for (id, transition) in
        model.transitions.iter_enumerated().filter(|(_, transition)| !transition.conditions.is_empty())
    {
        // A place that is given back, such as a lock or a counter, is shared rather than fought over.
        transition
            .touches()
            .iter()
            .filter(|touch| touch.takes > 0)
            .for_each(|touch| testers[touch.place].push((id, touch.adds == 0)));
    }
    let mut known = BTreeSet::new();
    let pairs = testers.iter_enumerated().flat_map(|(place, testers)| {
        let pairs =
            (0..testers.len()).flat_map(move |second| (0..second).map(move |first| (testers[first], testers[second])));
        pairs.filter(|(first, second)| first.1 || second.1).map(move |(first, second)| (place, [first.0, second.0]))
    });
    let query = |(place, pair): (PlaceId, [TransitionId; 2])| {
        let same_token = (model.token_order == TokenOrder::Any).then(|| !Query::holds_at_least(place, 2));
        (pair, Query::all(pair.map(Query::Enabled).into_iter().chain(same_token)))
    };
    pairs.filter(|&(_, pair)| known.insert(pair)).take(MAX_RIVALS).map(query).collect()
}

fn overlap(explored: &Explored, pair: [TransitionId; 2], query: &Query) -> Option<Diagnostic> {
    let Subject { model, interpreter, .. } = explored.subject;
    let state = explored.replay_to(query).ok()??.end;
    let mut values = BTreeSet::new();
    for id in pair {
        let (transition, binding) = (&model.transitions[id], interpreter.enabled_bindings(&state, id).ok()?.pop()?);
        let tested = transition.conditions.iter().flat_map(|condition| tested_values(transition, condition, &binding));
        values.extend(
            tested.map(|(_, place, value)| {
                format!("{} = {}", model.places[place].name(), words::value(&value.to_string()))
            }),
        );
    }
    let [first, second] = pair.map(|id| &model.transitions[id]);
    let values = if values.is_empty() { "anything".into() } else { words::list(values, "with") };
    let message = format!(
        "the conditions of `{}` and `{}` both accept {values}, so the engine's order decides",
        first.name(),
        second.name()
    );
    Some(
        Diagnostic::note("overlapping-conditions", message)
            .at(&second.conditions[0].span)
            .help("make the conditions exclusive, unless either branch will do"),
    )
}

fn missing_join(explored: &Explored, places: &[PlaceId], query: &Query) -> Option<Diagnostic> {
    let witness = explored.space.sightings(query).witnesses.first()?;
    if explored.subject.net().valued().is_some() {
        explored.replay_to(query).ok()?;
    }
    let (place, tokens) = places
        .iter()
        .map(|&place| (place, explored.space.layout.value(&witness.state, place.into())))
        .find(|found| found.1 > 1)?;
    let place = &explored.subject.model.places[place];
    let warning = Diagnostic::warning(
        "missing-join",
        format!("a single run ends with {tokens} tokens on `{}`, so a join is probably missing", place.name()),
    );
    let help = format!(
        "let one transition take a token from each parallel branch; if {tokens} are meant, write `{} >= {tokens}` in `check.final`",
        place.id
    );
    Some(warning.at(&place.span).help(help))
}

fn outcomes(explored: &Explored, sinks: &[PlaceId], query: &Query) -> Diagnostic {
    let model = explored.subject.model;
    let marked = |state: &[u64]| {
        sinks.iter().copied().filter(|&sink| explored.space.layout.value(state, sink.into()) > 0).collect()
    };
    let found: BTreeSet<Vec<PlaceId>> =
        explored.space.sightings(query).witnesses.iter().map(|witness| marked(&witness.state)).collect();
    let id = |&place: &PlaceId| model.places[place].id.as_str();
    let (always, sometimes): (Vec<PlaceId>, Vec<PlaceId>) =
        sinks.iter().partition(|sink| !found.is_empty() && found.iter().all(|outcome| outcome.contains(sink)));
    let mut items: Vec<String> = always.iter().map(|place| id(place).into()).collect();
    if found.iter().all(|outcome| outcome.len() > always.len()) {
        items.push(sometimes.iter().map(id).collect::<Vec<_>>().join(" | "));
    }
    let seen = match words::list(
        found
            .iter()
            .map(|outcome| outcome.iter().map(|place| format!("`{}`", id(place))).collect::<Vec<_>>().join(" + ")),
        "or",
    ) {
        seen if seen.is_empty() => "no run was seen to finish".into(),
        seen => format!("runs end on {seen}"),
    };
    let line = items.join("; ").replace('&', "&amp;").replace('<', "&lt;");
    Diagnostic::note(
        "several-sinks",
        format!("no final place is stated, so a token on any end place counts as finished; {seen}"),
    )
    .at(&model.span)
    .help(format!("say what a finished run must deliver: <property name=\"check.final\">{line}</property>"))
}
