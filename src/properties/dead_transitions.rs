//! `no-dead-transitions`: every transition fires in some run. In a coloured net, one binding is enough.

use crate::engines::{Answer, Claim, Decision, Explored, Finding, Question, StateSpace};
use crate::explain::{Inconclusive, Subject};
use crate::model::{ByPlace, Family, Model, PlaceId, TransitionId, Trigger};
use crate::net::{CounterId, RuleId};
use crate::report::Evidence;
use crate::source::Span;
use crate::space::Glance;
use crate::words;

const MAX_LABELS: usize = 5;
const HELP: &str =
    "if other initial tokens would take this path, all is well; otherwise fix the cause or remove the transition";
pub const MAY_BE_MORE: &str = "not every state was visited, so there may be more";

pub struct NoDeadTransitions<'a>(pub Subject<'a>);

impl Question for NoDeadTransitions<'_> {
    fn promise(&self) -> String {
        "every transition fires in some run".into()
    }

    fn claim(&self) -> Option<Claim> {
        Some(Claim::Fires(self.groups()))
    }

    fn refute(&self, space: &dyn StateSpace) -> Result<Finding, Inconclusive> {
        Finding::of_firings(&self.groups(), |rule| space.fires(rule)).ok_or(Inconclusive::Incomplete)
    }

    fn conclude(&self, finding: &Finding) -> Decision {
        let Finding::Dead { groups: dead, may_be_more } = finding else {
            return if matches!(finding, Finding::Proved) { Ok(Answer::Holds) } else { Err(Inconclusive::Replay) };
        };
        Ok(Answer::violated(match &self.0.model.colouring {
            Some(colouring) => {
                explain_coloured(&Vec::from_iter(dead.iter().map(|&it| &colouring.transitions[it])), *may_be_more)
            }
            None => explain_proof(self.0.model, &transitions(dead), *may_be_more),
        }))
    }

    fn examine(&self, explored: &Explored) -> Decision {
        let finding = self.refute(explored)?;
        let (Finding::Dead { groups: dead, .. }, None) = (&finding, &self.0.model.colouring) else {
            return self.conclude(&finding);
        };
        let seen = &explored.space.observations;
        let was_ready = |id: TransitionId| Some(seen.tried[self.0.net().beginnings[id].index()]);
        Ok(Answer::violated(explain(
            self.0.model,
            &transitions(dead),
            |place| seen.peaks[CounterId::from(place)],
            was_ready,
        )))
    }

    fn is_evident(&self, glance: &Glance) -> bool {
        let fires = |&id: &TransitionId| glance.observations.has_fired(self.0.net().beginnings[id]);
        match &self.0.model.colouring {
            Some(colouring) => colouring.transitions.iter().all(|family| family.members.iter().any(fires)),
            None => self.0.net().unfired(&glance.observations).next().is_none(),
        }
    }
}

impl NoDeadTransitions<'_> {
    fn groups(&self) -> Vec<Vec<RuleId>> {
        let beginnings = &self.0.net().beginnings;
        let bindings = |family: &Family<TransitionId>| family.members.iter().map(|&id| beginnings[id]).collect();
        match &self.0.model.colouring {
            Some(colouring) => colouring.transitions.iter().map(bindings).collect(),
            None => beginnings.iter().map(|&rule| vec![rule]).collect(),
        }
    }
}

/// The claim has one group for each transition.
fn transitions(groups: &[usize]) -> Vec<TransitionId> {
    groups.iter().copied().map(TransitionId::new).collect()
}

fn explain_coloured(dead: &[&Family<TransitionId>], may_be_more: bool) -> Evidence {
    let mut evidence =
        Evidence::new(format!("{} can never fire", words::names(dead.iter().map(|it| it.name.as_str()))));
    evidence.elements = dead.iter().map(|transition| transition.id.clone()).collect();
    for transition in dead.iter().take(MAX_LABELS) {
        let why = if transition.members.is_empty() {
            "no colours that can come to its inputs fit its arcs and its condition"
        } else {
            "the colours that fit its arcs and its condition are never there at the same time"
        };
        evidence.label(&transition.span, why);
    }
    evidence.notes.extend(may_be_more.then(|| MAY_BE_MORE.into()));
    evidence.with_help(HELP)
}

/// For transitions that were proved dead without figures on the places.
pub fn explain_proof(model: &Model, dead: &[TransitionId], may_be_more: bool) -> Evidence {
    let mut may_be_marked: ByPlace<bool> = model.places.iter().map(|place| !place.tokens.is_empty()).collect();
    for id in model.transitions.indices().filter(|id| dead.binary_search(id).is_err()) {
        model.transitions[id].writes().for_each(|(place, _)| may_be_marked[place] = true);
    }
    let mut evidence = explain(model, dead, |place| if may_be_marked[place] { u64::MAX } else { 0 }, |_| None);
    evidence.notes.extend(may_be_more.then(|| MAY_BE_MORE.into()));
    evidence
}

/// `dead` is sorted. `bound` is the most tokens on a place, and `was_ready` says whether a
/// transition ever has its tokens and room, if that is known.
fn explain(
    model: &Model,
    dead: &[TransitionId],
    bound: impl Fn(PlaceId) -> u64,
    was_ready: impl Fn(TransitionId) -> Option<bool>,
) -> Evidence {
    let mut has_dead_producer = model.by_place(false);
    dead.iter().flat_map(|&id| model.transitions[id].writes()).for_each(|(place, _)| has_dead_producer[place] = true);
    let reason = |&id: &TransitionId| -> (bool, &Span, String) {
        let (transition, name) = (&model.transitions[id], model.transitions[id].name());
        let needed = || transition.arcs().iter().filter(|arc| arc.is_needed());
        if let Some(arc) = needed().find(|arc| bound(arc.place) < arc.weight) {
            let amount = if arc.weight == 1 { "a token".into() } else { words::count(arc.weight, "token") };
            return (
                has_dead_producer[arc.place],
                &arc.span,
                format!("`{name}` needs {amount} on `{}`, which never happens", model.places[arc.place].name()),
            );
        }
        if let Some((trigger, span)) = &transition.timing.trigger {
            let why = if matches!(trigger, Trigger::After(_)) {
                "is never enabled for this long"
            } else {
                "is never enabled when this occurs"
            };
            return (false, span, format!("`{name}` {why}"));
        }
        let guard = transition.guard.as_ref().and_then(|guard| guard.test.as_ref());
        if let Some(guard) = guard.filter(|_| was_ready(id) != Some(false)) {
            return (false, &guard.span, format!("`{name}` never has its tokens and values that pass this"));
        }
        if let Some(condition) = transition.conditions.first().filter(|_| was_ready(id).is_none()) {
            return (false, &condition.span, format!("`{name}` never has tokens that its conditions accept"));
        }
        if let Some(condition) = transition.conditions.first().filter(|_| was_ready(id) == Some(true)) {
            let which = if transition.conditions.len() > 1 {
                "its conditions are never all true"
            } else {
                "this is never true"
            };
            return (false, &condition.span, format!("`{name}` gets its tokens, but {which}"));
        }
        let places = words::names(needed().map(|arc| model.places[arc.place].name()));
        let is_limited = transition
            .touches()
            .iter()
            .any(|touch| touch.below.is_some() || (touch.adds > 0 && model.places[touch.place].capacity.is_some()));
        let message = match is_limited {
            true => format!("whenever `{name}` has its tokens, a full or inhibiting place blocks it"),
            false => format!("`{name}` never has its tokens on {places} at the same time"),
        };
        (false, &transition.span, message)
    };
    let mut reasons: Vec<_> = dead.iter().map(reason).collect();
    // One that only waits for another dead transition is a consequence, not a cause.
    reasons.sort_by_key(|&(is_consequence, ..)| is_consequence);
    let mut evidence =
        Evidence::new(format!("{} can never fire", words::names(dead.iter().map(|&id| model.transitions[id].name()))));
    evidence.elements = dead.iter().map(|&id| model.transitions[id].id.clone()).collect();
    reasons.into_iter().take(MAX_LABELS).for_each(|(_, span, message)| evidence.label(span, message));
    evidence.with_help(HELP)
}
