//! Says why nothing can happen in a deadlock, in the author's terms.

use super::Subject;
use super::starved::{self, Starved};
use super::tested::tested_parts;
use super::{undecided, warned};
use crate::diagnostic::Diagnostic;
use crate::interpreter::{Hindrance, Interpreter, State};
use crate::model::{ArcKind, Goal, GoalKind, Model, PlaceId, Transition, TransitionId, Trigger, in_seconds};
use crate::report::Evidence;
use crate::source::Span;
use crate::words;
use crate::xpath::Value;

pub const MAX_LABELS: usize = 6;

struct Waiting<'m> {
    id: TransitionId,
    transition: &'m Transition,
    hindrances: Vec<Hindrance<'m>>,
}

impl Waiting<'_> {
    fn has_its_tokens(&self) -> bool {
        !self.hindrances.iter().any(|hindrance| matches!(hindrance, Hindrance::Missing { .. }))
    }
}

pub fn explain(subject: Subject, state: &State) -> Evidence {
    let waiting = waiting(subject.interpreter, subject.goal, state);
    let mut evidence = summary(subject, state, &waiting);
    evidence.elements = culprits(subject, state, &waiting);
    let mut labels =
        waiting.iter().flat_map(|waiting| waiting.hindrances.iter().map(move |hindrance| (waiting, hindrance)));
    for (waiting, hindrance) in labels.by_ref().take(MAX_LABELS) {
        let (span, message) = describe_hindrance(subject.model, state, waiting.transition, hindrance);
        evidence.label(span, message);
    }
    let hidden = labels.count();
    if hidden > 0 {
        evidence.notes.push(format!("not shown: {}", words::count(hidden, "more wait")));
    }
    if let Some((place, lack)) = lack(subject, state).filter(|_| {
        !waiting.iter().any(Waiting::has_its_tokens) && !subject.interpreter.satisfies(state, &subject.goal.finished)
    }) {
        if waiting.is_empty() {
            evidence.label(&subject.model.places[place].span, lack);
        } else {
            evidence.notes.push(format!("the run has not finished: {lack}"));
        }
    }
    evidence.notes.push(tokens_note(subject.model, state));
    evidence
}

/// A transition that has its tokens and cannot fire explains whatever else waits.
fn culprits(subject: Subject, state: &State, waiting: &[Waiting]) -> Vec<String> {
    let (Subject { model, goal, .. }, is_any_held_back) = (subject, waiting.iter().any(Waiting::has_its_tokens));
    let is_marked = |&place: &PlaceId| !state.places[place].is_empty();
    let is_stranded = |waiting: &Waiting| {
        waiting.transition.touches().iter().any(|it| it.takes > 0 && goal.strands[it.place] && is_marked(&it.place))
    };
    if !is_any_held_back && !waiting.iter().any(is_stranded) {
        let mut places = Vec::from_iter(goal.dead_ends.iter().copied().filter(is_marked));
        if places.is_empty() && waiting.is_empty() {
            places.extend(lack(subject, state).map(|(place, _)| place));
        }
        if !places.is_empty() {
            return places.into_iter().map(|place| model.places[place].id.clone()).collect();
        }
    }
    let is_culprit = |waiting: &&Waiting| waiting.has_its_tokens() == is_any_held_back;
    waiting.iter().filter(is_culprit).map(|waiting| waiting.transition.id.clone()).collect()
}

/// The transitions whose turn it is in a deadlock, each with what it lacks.
pub fn waiting_in_vain(
    interpreter: Interpreter,
    goal: &Goal,
    state: &State,
    diagnostics: &[Diagnostic],
) -> Vec<(TransitionId, String)> {
    let reason = |Waiting { id, transition, hindrances }: Waiting| {
        let (span, why) = put_into_words(interpreter.model, state, transition, hindrances.first()?, false);
        Some((id, why + &warned::warnings_at(&span.locate(), diagnostics)))
    };
    waiting(interpreter, goal, state).into_iter().filter_map(reason).collect()
}

pub fn tokens_note(model: &Model, state: &State) -> String {
    let marked = model.places.iter().zip(&state.places).filter(|(_, tokens)| !tokens.is_empty());
    let running = state.running.keys().map(|&id| format!("`{}`, which is running", model.transitions[id].name()));
    let places = words::list(
        marked.map(|(place, tokens)| format!("`{}`{}", place.name(), times(tokens.len()))).chain(running),
        "and",
    );
    if places.is_empty() { "no token is left".into() } else { format!("the tokens are then on {places}") }
}

fn times(count: u64) -> String {
    if count > 1 { format!(" ({})", words::number(count)) } else { String::new() }
}

/// The transitions whose turn it is. A free lock or a parameter gives none its turn, if anything else does.
fn waiting<'m>(interpreter: Interpreter<'m>, goal: &Goal, state: &State) -> Vec<Waiting<'m>> {
    let all = interpreter.model.transitions.iter_enumerated();
    let mut all: Vec<_> =
        all.map(|(id, transition)| Waiting { id, transition, hindrances: interpreter.hindrances(state, id) }).collect();
    let has_token = |waiting: &Waiting, only_stranded: bool| {
        let mut inputs = waiting.transition.touches().iter().filter(|touch| touch.takes > 0);
        inputs.any(|touch| !state.places[touch.place].is_empty() && (goal.strands[touch.place] || !only_stranded))
    };
    let only_stranded = all.iter().any(|waiting| waiting.has_its_tokens() || has_token(waiting, true));
    all.retain(|waiting| waiting.has_its_tokens() || has_token(waiting, only_stranded));
    for waiting in all.iter_mut().filter(|waiting| !waiting.has_its_tokens()) {
        waiting.hindrances.retain(|hindrance| matches!(hindrance, Hindrance::Missing { .. }));
    }
    all.sort_by_key(|waiting| !waiting.has_its_tokens());
    if !interpreter.satisfies(state, &goal.finished) {
        put_cause_first(interpreter.model, goal, state, &mut all);
    }
    all
}

/// A false condition comes first, unless it only follows from another wait.
fn put_cause_first(model: &Model, goal: &Goal, state: &State, all: &mut [Waiting]) {
    let held_back = all.iter().filter(|waiting| waiting.has_its_tokens());
    let held_back: Vec<_> = held_back.filter_map(|waiting| Some((waiting.id, waiting.hindrances.first()?))).collect();
    if !held_back.is_empty()
        && let Some(Starved { transition, missing }) = starved::cause(model, goal, state, &held_back)
        && let Some(position) = all.iter().position(|waiting| waiting.id == transition)
    {
        all[..=position].rotate_right(1);
        let is_cause =
            |hindrance: &Hindrance| matches!(hindrance, Hindrance::Missing { place, .. } if *place == missing);
        all[0].hindrances.sort_by_key(|hindrance| !is_cause(hindrance));
    }
}

fn summary(subject: Subject, state: &State, waiting: &[Waiting]) -> Evidence {
    let model = subject.model;
    let Some((first, hindrance)) = waiting.first().and_then(|first| Some((first, first.hindrances.first()?))) else {
        return without_waits(subject, state);
    };
    let (name, place) = (first.transition.name(), |place: &PlaceId| model.places[*place].name());
    match hindrance {
        Hindrance::False(..) if subject.interpreter.satisfies(state, &subject.goal.finished) => Evidence::new(format!(
            "the result is delivered, but GWES would stay SUSPENDED: {}",
            rejection(model, waiting)
        ))
        .with_help(format!("add a transition that takes the token when the condition of `{name}` is false")),
        Hindrance::False(..) => Evidence::new(rejection(model, waiting))
            .with_help("change a condition to cover this case, or add a transition for it"),
        Hindrance::Guard(..) => Evidence::new(guard_rejection(waiting))
            .with_help("change a guard to cover this case, or keep an earlier transition from writing such values"),
        Hindrance::Untriggered => {
            let (fate, help) = match first.transition.timing.trigger {
                Some((Trigger::When { .. }, _)) => {
                    ("which has passed", "finish the steps before it sooner, or repeat the timer with `R/`")
                }
                _ if model.buffers_signals => {
                    ("which is not sent again", "send one signal for each time that it is to fire")
                }
                _ => (
                    "which does not come again",
                    "a signal that is sent too early is lost; send it later, or set `check.delivery` to `buffered`",
                ),
            };
            Evidence::new(format!("`{name}` waits for ever for {}, {fate}", awaited(first.transition))).with_help(help)
        }
        Hindrance::Full(full) => Evidence::new(format!("`{name}` waits for ever for room on `{}`", place(full)))
            .with_help(format!("raise the capacity of `{}`, or have its tokens taken first", place(full))),
        Hindrance::Inhibited(inhibitor) => {
            Evidence::new(format!("`{name}` waits for ever for `{}` to be emptied", place(inhibitor)))
        }
        Hindrance::Missing { place: missing, .. } => {
            let stock = model.places[*missing].tokens.len();
            let fate = if stock > 1 && state.places[*missing].is_empty() {
                format!(", whose {} are all gone", words::count(stock, "token"))
            } else {
                String::new()
            };
            Evidence::new(format!("`{name}` waits for ever for a token on `{}`{fate}", place(missing)))
                .with_help(advice(model, waiting, first.id, *missing))
        }
    }
}

/// No transition has even a part of what it takes.
fn without_waits(subject: Subject, state: &State) -> Evidence {
    let Subject { model, goal, .. } = subject;
    if model.places.iter().zip(&state.places).all(|(place, tokens)| place.tokens.len() == tokens.len()) {
        return without_a_start(model);
    }
    let is_empty = state.places.iter().all(|tokens| tokens.is_empty());
    let fallback = if is_empty { "no token is left" } else { "no transition can fire" };
    let lack = lack(subject, state).map_or(fallback.into(), |(_, lack)| lack);
    Evidence::new(format!("the run ends without finishing: {lack}")).with_help(match goal.kind {
        GoalKind::Cyclic if is_empty => {
            "this net is taken to run for ever; if it has finished when no token is left, say so with `--final no-token-left`"
        }
        GoalKind::Cyclic => {
            "this net is taken to run for ever; if it is meant to end, name its final places with `--final`"
        }
        _ => "follow the steps to the one that drops or diverts the token",
    })
}

fn without_a_start(model: &Model) -> Evidence {
    let evidence = Evidence::new(if model.places.iter().all(|place| place.tokens.is_empty()) {
        "the net has no token, so nothing can start"
    } else {
        "no transition has its tokens, so nothing can start"
    });
    let needed = model.places.iter().zip(model.roles()).filter(|(place, role)| role.needed && place.tokens.is_empty());
    let Some((place, role)) = needed.min_by_key(|(_, role)| role.produced) else { return evidence };
    let which =
        if role.produced { format!("a place such as `{}`", place.name()) } else { format!("`{}`", place.name()) };
    evidence.with_help(format!(
        "give {which} a token, in the model or with `tokens = 1` under `[place.{}]` in a settings file",
        undecided::key(&place.id)
    ))
}

fn awaited(transition: &Transition) -> String {
    match transition.timing.trigger.as_ref().map(|(trigger, _)| trigger) {
        Some(Trigger::Event(name)) => format!("the event `{name}`"),
        Some(Trigger::Signal(name)) => format!("the signal `{name}`"),
        Some(Trigger::When { delay, repeats: false }) => {
            format!("its time, {} into the run", words::duration(in_seconds(*delay)))
        }
        _ => "its timer".into(),
    }
}

fn advice(model: &Model, waiting: &[Waiting], waiter: TransitionId, missing: PlaceId) -> String {
    let fills = |transition: &Transition| transition.touch(missing).is_some_and(|touch| touch.adds > 0);
    let place = model.places[missing].name();
    let producers = words::list(
        model.transitions.iter().filter(|&other| fills(other)).map(|other| format!("`{}`", other.name())),
        "or",
    );
    let stuck_producer = waiting.iter().find(|other| other.id != waiter && fills(other.transition));
    let was_there = !model.places[missing].tokens.is_empty();
    match stuck_producer {
        _ if producers.is_empty() && was_there => {
            format!("the tokens of `{place}` are used up, and nothing puts one back")
        }
        _ if producers.is_empty() => {
            format!("nothing ever puts a token on `{place}`: give it one at the start, or an arc from a transition")
        }
        Some(other) if was_there => {
            format!(
                "`{}` would put it back, but waits too; take shared places in the same order everywhere, or all in one step",
                other.transition.name()
            )
        }
        Some(other) => format!("`{}` would put it there, but waits too", other.transition.name()),
        None if was_there => format!("in this run the token is taken and not put back, which only {producers} can do"),
        None => format!(
            "only {producers} can put it there, and this run has gone another way; if the branches are alternatives, merge them with one transition each"
        ),
    }
}

/// "no condition accepts price = 1000".
fn rejection(model: &Model, waiting: &[Waiting]) -> String {
    let mut values: Vec<(PlaceId, String, Value)> = Vec::new();
    for waiting in waiting {
        for hindrance in &waiting.hindrances {
            if let Hindrance::False(condition, binding) = hindrance {
                let tested = tested_parts(waiting.transition, condition, binding)
                    .into_iter()
                    .map(|(_, place, path, value)| (place, path, value));
                values.extend(tested.filter(|tested| !values.contains(tested)).collect::<Vec<_>>());
            }
        }
    }
    // What is only read is a parameter, so what would be taken comes first.
    values.sort_by_key(|&(place, ..)| {
        !waiting.iter().any(|waiting| waiting.transition.touch(place).is_some_and(|touch| touch.takes > 0))
    });
    match words::list(
        values.iter().map(|(place, path, value)| {
            format!("{}{path} = {}", model.places[*place].name(), words::value(&value.to_string()))
        }),
        "with",
    ) {
        values if values.is_empty() => format!("the condition of `{}` is never true", waiting[0].transition.name()),
        values => format!("no condition accepts {values}"),
    }
}

/// "no guard accepts amount = 0".
fn guard_rejection(waiting: &[Waiting]) -> String {
    let mut values = Vec::new();
    for hindrance in waiting.iter().flat_map(|waiting| &waiting.hindrances) {
        if let Hindrance::Guard(_, guarded) = hindrance {
            values.extend(Vec::from_iter(guarded.iter().map(equation).filter(|value| !values.contains(value))));
        }
    }
    match words::list(values, "with") {
        values if values.is_empty() => format!("no values pass the guard of `{}`", waiting[0].transition.name()),
        values => format!("no guard accepts {values}"),
    }
}

fn equation((name, value): &(&str, Value)) -> String {
    format!("{name} = {}", words::value(&value.to_string()))
}

/// As a remark on a line of the file.
pub fn describe_hindrance<'m>(
    model: &Model,
    state: &State,
    transition: &'m Transition,
    hindrance: &Hindrance<'m>,
) -> (&'m Span, String) {
    put_into_words(model, state, transition, hindrance, true)
}

fn put_into_words<'m>(
    model: &Model,
    state: &State,
    transition: &'m Transition,
    hindrance: &Hindrance<'m>,
    is_at_line: bool,
) -> (&'m Span, String) {
    let (name, here) = (transition.name(), if is_at_line { " here" } else { "" });
    let arc = |place: PlaceId, is_it: fn(&crate::model::Arc) -> bool| {
        transition.arcs().iter().find(|arc| arc.place == place && is_it(arc)).map_or(&transition.span, |arc| &arc.span)
    };
    let place = |place: PlaceId| model.places[place].name();
    match *hindrance {
        Hindrance::Untriggered => {
            let span = transition.timing.trigger.as_ref().map_or(&transition.span, |(_, span)| span);
            (span, format!("`{name}` has all it needs but {}", awaited(transition)))
        }
        Hindrance::Missing { place: id, needs } => {
            let message = match (needs, state.places[id].len()) {
                (1, _) => format!("`{name}` needs a token{here}, and `{}` is empty", place(id)),
                (_, has) => format!("`{name}` needs {needs} tokens{here}, and `{}` has {has}", place(id)),
            };
            (arc(id, |arc| arc.is_needed()), message)
        }
        Hindrance::Full(id) => {
            let capacity = model.places[id].capacity.unwrap_or(0);
            (
                arc(id, |arc| arc.is_output()),
                format!("`{name}` has no room: `{}` holds {} of {capacity}", place(id), state.places[id].len()),
            )
        }
        Hindrance::Inhibited(id) => {
            let message = format!(
                "`{name}` is blocked by the {} on `{}`",
                words::count(state.places[id].len(), "token"),
                place(id)
            );
            (arc(id, |arc| matches!(arc.kind, ArcKind::Inhibitor)), message)
        }
        Hindrance::Guard(guard, ref values) => {
            let this = if is_at_line { "this".into() } else { words::brief(&guard.text) };
            let fate =
                if transition.results.is_empty() { "it is false" } else { "nothing that it could write passes it" };
            let values = if values.is_empty() {
                String::new()
            } else {
                format!(" for {}", words::list(values.iter().map(equation), "and"))
            };
            (&guard.span, format!("`{name}` needs {this}, and {fate}{values}"))
        }
        Hindrance::False(condition, ref binding) => {
            let values = tested_parts(transition, condition, binding)
                .into_iter()
                .map(|(name, _, path, value)| format!("${name}{path} = {}", words::value(&value.to_string())));
            let (values, this) =
                (words::list(values, "and"), if is_at_line { "this".into() } else { words::brief(&condition.text) });
            (
                &condition.span,
                format!(
                    "`{name}` needs {this}, and it is false{}{values}",
                    if values.is_empty() { "" } else { " for " }
                ),
            )
        }
    }
}

/// A place that keeps the state from having finished, and what is wrong with it.
fn lack(subject: Subject, state: &State) -> Option<(PlaceId, String)> {
    let name = |place: PlaceId| subject.model.places[place].name();
    let is_unmet = |&(place, needs): &(PlaceId, u64)| state.places[place].len() < needs;
    let unmet: Vec<(PlaceId, u64)> = match &subject.goal.kind {
        GoalKind::Items(items) => items.iter().find(|item| item.iter().all(is_unmet))?.clone(),
        GoalKind::Markings(markings) => vec![markings.first()?.iter().copied().find(is_unmet)?],
        GoalKind::Sinks(sinks) => sinks.iter().map(|&sink| (sink, 1)).collect(),
        GoalKind::NoTokenLeft => {
            return state
                .places
                .position(|tokens| !tokens.is_empty())
                .map(|place| (place, format!("a token stays on `{}`", name(place))));
        }
        GoalKind::Cyclic => return None,
    };
    let message = match unmet[..] {
        [(place, needs)] if needs > 1 => {
            format!("`{}` has {} of the {needs} tokens that it needs", name(place), state.places[place].len())
        }
        _ => format!(
            "no token reaches {}",
            words::list(unmet.iter().map(|&(place, _)| format!("`{}`", name(place))), "or")
        ),
    };
    Some((unmet.first()?.0, message))
}
