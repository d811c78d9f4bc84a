//! Puts some claims to an excerpt, and finds out how long it takes.

use super::excerpt::Excerpt;
use crate::engines::Engine;
use crate::engines::board::Board;
use crate::engines::claim::{Claim, Finding};
use crate::engines::derived::{Lemma, Timing};
use crate::engines::inquiry::{Brief, Inquire};
use crate::engines::max_plus::MaxPlus;
use crate::engines::method::{Method, Technique};
use crate::engines::question::Question;
use crate::explain::{Durations, Subject};
use crate::model::{CounterId, Model, PlaceId, Query, TransitionId, Trigger};
use crate::net::Path;
use crate::net::packed::Watch;
use crate::space::Purpose;

/// The positions of the claims that every study has. The last three are not worth a search of their own.
const CAN_FINISH: usize = 0;
const TERMINATES: usize = 1;
const SAFE: usize = 2;
const FIRES: usize = 3;

/// What is known of an excerpt. Its operations can do all that their fragments can, and perhaps more.
pub struct Study {
    /// The claims of every study, those about operations, and those that were asked.
    results: Vec<Option<(Finding, Method)>>,
    /// Each operation that stands for a fragment, in the outline.
    operations: Vec<TransitionId>,
    is_timing_blind: bool,
    has_seen_a_wait: bool,
    pub durations: Durations,
    /// A run that passes the deadline by going round a loop.
    pub overrun: Option<Path>,
}

impl Study {
    pub fn of(subject: Subject, excerpt: &Excerpt, asked: Vec<Claim>, inquire: Inquire) -> Self {
        let (model, net) = (subject.model, subject.net());
        let mut claims = vec![
            Claim::AlwaysEnding(subject.goal.is_met()),
            Claim::Terminates,
            Claim::OneSafe(model.places.indices().map(CounterId::from).collect()),
            Claim::Fires(net.beginnings.iter().map(|&rule| vec![rule]).collect()),
        ];
        claims.extend(excerpt.operations().map(|(own, _)| Claim::Never(overlap(model, own))));
        claims.extend(asked);
        let mut study = Self {
            results: vec![None; claims.len()],
            operations: excerpt.operations().map(|(_, id)| id).collect(),
            is_timing_blind: is_timing_blind(model),
            has_seen_a_wait: false,
            durations: Durations::default(),
            overrun: None,
        };
        study.analyse(subject, &claims);
        let is_wanted = |index: usize| index == CAN_FINISH || index > FIRES;
        if (0..claims.len()).any(|index| is_wanted(index) && study.results[index].is_none()) {
            study.search(subject, &claims, inquire);
        }
        study
    }

    /// Most excerpts are regular, and this is much quicker than to set up a search.
    fn analyse(&mut self, subject: Subject, claims: &[Claim]) {
        let lemmas = Vec::from_iter(claims.iter().cloned().map(Lemma::new));
        let questions = Vec::from_iter(lemmas.iter().map(|lemma| lemma as &dyn Question));
        let board = Board::new(&questions, subject.net());
        MaxPlus { subject, board: &board }.resume(subject.budget().time_left());
        for (index, result) in self.results.iter_mut().enumerate() {
            *result = board.outcome(index).map(|outcome| (outcome.finding.clone(), outcome.method.clone()));
        }
        self.durations = board.durations().clone();
    }

    fn search(&mut self, subject: Subject, claims: &[Claim], inquire: Inquire) {
        let open =
            Vec::from_iter((0..claims.len()).filter(|&index| index == CAN_FINISH || self.results[index].is_none()));
        let lemmas = Vec::from_iter(open.iter().map(|&index| Lemma::new(claims[index].clone())));
        let questions = Vec::from_iter(lemmas.iter().map(|lemma| lemma as &dyn Question));
        let brief = Brief { questions: &questions, purpose: Purpose::Check, reduce: true, wants_all_states: true };
        let (mut timing, watches) = (Timing::default(), [Query::NeedsEnvironment, subject.goal.deadlock()]);
        let inquiry = inquire(subject, &brief, watches.map(Watch::first).into(), &mut |explored| {
            timing = Timing::of(explored, &Query::NeedsEnvironment, lemmas[CAN_FINISH].is_proved());
        });
        for ((&index, lemma), ruling) in open.iter().zip(&lemmas).zip(inquiry.rulings) {
            let found = lemma.finding().map(|finding| (finding.clone(), ruling.method));
            self.results[index] = self.results[index].take().or(found);
        }
        self.has_seen_a_wait = timing.needs_help;
        self.durations = timing.durations.merged(inquiry.durations).merged(std::mem::take(&mut self.durations));
        let deadline = subject.model.deadline.as_ref().map_or(0, |deadline| deadline.0);
        self.overrun = timing.endless_loop.and_then(|delay| delay.past(deadline, subject.net().timed()?));
    }

    fn is_proved(&self, index: usize) -> bool {
        self.results[index].as_ref().is_some_and(|(finding, _)| finding.is_proof())
    }

    /// In the order in which they were asked.
    pub fn answers(&self) -> &[Option<(Finding, Method)>] {
        &self.results[FIRES + 1 + self.operations.len()..]
    }

    /// The operations whose fragments may get a second token while they are at work. Unless there
    /// are none, the study says nothing about the original.
    pub fn reentered(&self) -> impl Iterator<Item = TransitionId> {
        let numbered = self.operations.iter().enumerate();
        numbered.filter(|(index, _)| !self.is_proved(FIRES + 1 + index)).map(|(_, &id)| id)
    }

    /// Whether some state needs the environment. The run to it may be missing from the durations.
    pub fn needs_help(&self) -> bool {
        self.has_seen_a_wait || self.durations.needs_environment.is_some()
    }

    pub fn terminates(&self) -> bool {
        self.is_proved(TERMINATES)
    }

    pub fn is_safe(&self) -> bool {
        self.is_proved(SAFE)
    }

    /// Whether the fragments can bring about every order of causes that their operations can.
    fn is_faithful(&self) -> bool {
        self.operations.is_empty() || (self.is_timing_blind && self.is_safe())
    }

    /// A way out of a loop might need a time that a fragment cannot take. Max-plus analysis allows no loops.
    pub fn can_finish(&self) -> bool {
        let by_max_plus = self.results[CAN_FINISH].as_ref().is_some_and(|(_, method)| method.0 == [Technique::MaxPlus]);
        self.is_proved(CAN_FINISH) && (by_max_plus || self.terminates() || self.is_faithful())
    }

    /// Whether a transition of the excerpt begins in some run of the original, once that has come here.
    pub fn fires(&self, own: TransitionId) -> Option<bool> {
        match &self.results[FIRES].as_ref()?.0 {
            Finding::Dead { groups, .. } if groups.binary_search(&own.index()).is_ok() => Some(false),
            Finding::Dead { may_be_more: true, .. } => None,
            _ => self.is_faithful().then_some(true),
        }
    }
}

/// A token on an entry would start a fragment again. One on a lane's exit would let the others be overtaken.
fn overlap(model: &Model, operation: TransitionId) -> Query {
    let touches = model.transitions[operation].touches();
    let watched = touches.iter().filter(|touch| touch.needs > 0 || touches.len() > 2);
    Query::all([Query::Running(operation), Query::any(watched.map(|touch| Query::marked(touch.place)))])
}

/// In a safe *equal-conflict* net, rivals are enabled at the same moment, so no race depends on what came before.
fn is_timing_blind(model: &Model) -> bool {
    let mut is_changed = model.by_place(false);
    for touch in model.transitions.iter().flat_map(|transition| transition.touches()) {
        is_changed[touch.place] |= !touch.only_reads();
    }
    let (mut rivals_need, mut events) = (model.by_place(None), hashbrown::HashSet::new());
    let is_blind = |id: TransitionId| {
        let needed = || model.transitions[id].touches().iter().filter(|it| it.needs > 0 && is_changed[it.place]);
        let needs: Vec<PlaceId> = needed().map(|touch| touch.place).collect();
        let waits_alone = match model.trigger(id) {
            Some(Trigger::Event(name)) => events.insert(name),
            Some(Trigger::Signal(_) | Trigger::When { .. }) => false,
            Some(Trigger::After(_)) | None => true,
        };
        waits_alone
            && needed().all(|touch| touch.takes > 0)
            && needs.iter().all(|&place| *rivals_need[place].get_or_insert_with(|| needs.clone()) == needs)
    };
    model.places.iter().all(|place| place.capacity.is_none() && place.values.is_empty())
        && model.transitions.indices().all(is_blind)
}
