//! What one pass through a region can do, as far as the rest of the net can tell.

use super::excerpt::Excerpt;
use super::outline::{Outline, Region};
use super::study::Study;
use crate::engines::claim::Claim;
use crate::engines::derived;
use crate::engines::guided::Script;
use crate::engines::inquiry::Inquire;
use crate::explain::Subject;
use crate::model::{Duration, Finals, Goal, Model, PlaceId, Tokens, Touch, Transition, TransitionId};
use crate::net::Path;

/// Runs through a fragment, with the outline's numbers.
pub struct Scripts {
    pub fastest: Script,
    pub slowest: Script,
    /// It passes the deadline, or comes to a wait without limit.
    pub endless: Option<Script>,
    /// It comes to a wait for the environment.
    pub unaided: Option<Script>,
}

/// A region that can always finish, with one token on each exit, and is then as it was before.
pub struct Fragment {
    pub region: Region,
    /// The hull of the times that a pass can take.
    pub duration: Duration,
    /// These three leave out the fragments inside it.
    pub terminates: bool,
    pub is_safe: bool,
    /// By member: whether it begins in some pass.
    pub firings: Vec<(TransitionId, Option<bool>)>,
    pub scripts: Scripts,
}

pub enum Refusal {
    /// These operations inside it do not stand for their fragments.
    Reentered(Vec<TransitionId>),
    Unsound,
}

impl Fragment {
    pub fn of(original: Subject, outline: &Outline, region: Region, inquire: Inquire) -> Result<Self, Refusal> {
        let excerpt = one_pass(outline, &region);
        if !ends_with_its_last_step(&excerpt, &region) {
            return Err(Refusal::Unsound);
        }
        let (goal, budget) = (Goal::of(&excerpt.model), original.budget().part(original.budget().time_left() / 2));
        let summarise = |subject: Subject| {
            let asked = vec![Claim::NoEnding(!goal.clean.clone()), Claim::Bounded];
            let study = Study::of(subject, &excerpt, asked, inquire);
            let is_proved = study.answers().iter().all(|it| it.as_ref().is_some_and(|(found, _)| found.is_proof()));
            Some(match Vec::from_iter(study.reentered()) {
                reentered if !reentered.is_empty() => Err(Refusal::Reentered(reentered)),
                _ if is_proved && study.can_finish() => Ok(Self::from_study(subject, &excerpt, &study, region)),
                _ => Err(Refusal::Unsound),
            })
        };
        derived::with_goal(original, &excerpt.model, &goal, &budget, summarise).unwrap_or(Err(Refusal::Unsound))
    }

    fn from_study(subject: Subject, excerpt: &Excerpt, study: &Study, region: Region) -> Self {
        let script = |path: &Option<Path>| Some(excerpt.in_outline(Script::of(subject, path.as_ref()?)?.0));
        let found = &study.durations;
        let scripts = Scripts {
            fastest: script(&found.fastest).unwrap_or_default(),
            slowest: script(&found.slowest).or_else(|| script(&found.fastest)).unwrap_or_default(),
            endless: script(&found.endless_wait).or_else(|| script(&study.overrun)),
            unaided: study.needs_help().then(|| script(&found.needs_environment).unwrap_or_default()),
        };
        Self {
            region,
            duration: Duration { least: found.at_least, most: found.at_most },
            terminates: study.terminates(),
            is_safe: study.is_safe(),
            firings: excerpt.transitions.iter_enumerated().map(|(own, &id)| (id, study.fires(own))).collect(),
            scripts,
        }
    }
}

/// The region with a token on each entry. It must end with one on each exit, and the others as they were.
fn one_pass<'m>(outline: &Outline<'m>, region: &Region) -> Excerpt<'m> {
    let places = [&region.entries[..], &region.exits, &region.inner, &region.constants].concat();
    let mut excerpt = Excerpt::of(outline, places, region.transitions.clone());
    let mut last = Vec::new();
    for (own, place) in excerpt.model.places.iter_mut_enumerated() {
        if own.index() < region.entries.len() {
            place.tokens = Tokens::plain(1);
        } else if own.index() < region.entries.len() + region.exits.len() {
            place.tokens = Tokens::default();
            last.push((own, 1));
        } else if !place.tokens.is_empty() {
            last.push((own, place.tokens.len()));
        }
    }
    excerpt.model.finals = Finals::Markings(vec![last]);
    excerpt
}

/// Whether nothing is still at work once the exits are marked. That is so if each step leaves a token that must
/// not be left inside: the last step can then only be one that fills an exit.
fn ends_with_its_last_step(excerpt: &Excerpt, region: &Region) -> bool {
    let model: &Model = &excerpt.model;
    let must_leave = |own: PlaceId| own.index() < region.entries.len() || model.places[own].tokens.is_empty();
    let is_idle =
        |transition: &Transition| !transition.is_operation() && transition.touches().iter().all(Touch::only_reads);
    let leads_on = |transition: &Transition| transition.touches().iter().any(|it| it.adds > 0 && must_leave(it.place));
    model.transitions.iter().all(|transition| is_idle(transition) || leads_on(transition))
}
