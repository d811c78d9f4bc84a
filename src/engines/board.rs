//! The board on which every engine sees what is still open, and posts what it finds.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use super::claim::{Claim, Finding};
use super::method::{Method, Technique};
use super::question::{Answer, Question, Ruling};
use super::state_space::StateSpace;
use crate::budget::Budget;
use crate::explain::{Durations, Inconclusive, stopped, undecided};
use crate::model::Query;
use crate::net::{ByRule, Net, RuleId};
use crate::report::Verdict;

pub struct Outcome {
    pub finding: Finding,
    pub method: Method,
}

impl Outcome {
    /// Replays the finding, which thereby becomes a verdict.
    pub fn ruling(&self, question: &dyn Question, budget: &Budget) -> Ruling {
        let answer = match budget.required(|| question.conclude(&self.finding)) {
            Ok(Ok(answer)) => answer,
            Ok(Err(Inconclusive::Limit(limit))) | Err(limit) => Answer::Unanswerable(stopped::reason(budget, limit)),
            Ok(Err(Inconclusive::NoValues)) => Answer::Unanswerable(undecided::no_values()),
            Ok(Err(_)) => Answer::Unanswerable(undecided::no_replay()),
        };
        Ruling::new(question, answer, self.method.clone())
    }
}

struct Entry {
    claim: Option<Claim>,
    /// The entry for whose sake it is here.
    owner: usize,
    outcome: OnceLock<Outcome>,
    ruling: OnceLock<Ruling>,
    /// The claim is known to be false, although that may not answer the question.
    is_refuted: AtomicBool,
    /// It was decided elsewhere.
    is_withdrawn: AtomicBool,
}

/// Is told of each answer as soon as there is one, perhaps more than once.
#[derive(Clone, Copy)]
pub struct Audience<'q> {
    pub budget: &'q Budget,
    pub hear: &'q (dyn Fn(usize, &Ruling) + Sync),
}

/// The first entries belong to the questions. The others are lemmas: invariants that would help with those.
pub struct Board<'q> {
    pub questions: &'q [&'q dyn Question],
    pub audience: Option<Audience<'q>>,
    entries: Vec<Entry>,
    /// Of the original.
    fired: ByRule<AtomicBool>,
    durations: Mutex<Durations>,
    /// Of the largest search on a view.
    pub states: AtomicU64,
    pub edges: AtomicU64,
    /// Even with reductions, there are more than exact times alone are worth.
    pub has_many_zones: AtomicBool,
}

impl<'q> Board<'q> {
    pub fn new(questions: &'q [&'q dyn Question], net: &Net) -> Self {
        let fired = net.rules.iter().map(|_| AtomicBool::new(false)).collect();
        let mut board = Self {
            questions,
            audience: None,
            entries: Vec::new(),
            fired,
            durations: Mutex::default(),
            states: 0.into(),
            edges: 0.into(),
            has_many_zones: false.into(),
        };
        for (index, question) in questions.iter().enumerate() {
            board.add(question.claim(), index);
        }
        for owner in 0..questions.len() {
            if let Some(Claim::Temporal(problem)) = &board.entries[owner].claim
                && !problem.wants_trail
            {
                problem.queries().into_iter().for_each(|query| board.add(Some(Claim::Never(query)), owner));
            }
        }
        board
    }

    /// With one invariant, which an engine needs for itself.
    pub fn for_lemma(invariant: Claim, net: &Net) -> Self {
        let mut board = Self::new(&[], net);
        board.add(Some(invariant), 0);
        board
    }

    fn add(&mut self, claim: Option<Claim>, owner: usize) {
        let is_withdrawn = claim.is_none().into();
        self.entries.push(Entry {
            claim,
            owner,
            outcome: OnceLock::new(),
            ruling: OnceLock::new(),
            is_refuted: false.into(),
            is_withdrawn,
        });
    }

    /// For an entry that is open, or once was.
    pub fn claim(&self, index: usize) -> &Claim {
        self.entries[index].claim.as_ref().expect("an entry without a claim is never open")
    }

    /// Whether it still lacks an answer.
    pub fn is_wanted(&self, index: usize) -> bool {
        let is_unanswered = |entry: &Entry| entry.outcome.get().is_none() && !entry.is_withdrawn.load(Relaxed);
        is_unanswered(&self.entries[index]) && is_unanswered(&self.entries[self.entries[index].owner])
    }

    pub fn wanted(&self) -> impl Iterator<Item = usize> {
        (0..self.entries.len()).filter(|&index| self.is_wanted(index))
    }

    /// Whether work on its claim can give that answer.
    pub fn is_open(&self, index: usize) -> bool {
        self.is_wanted(index) && !self.entries[index].is_refuted.load(Relaxed)
    }

    pub fn open(&self) -> impl Iterator<Item = usize> {
        (0..self.entries.len()).filter(|&index| self.is_open(index))
    }

    /// What was posted for an entry, if that answers its question.
    pub fn outcome(&self, index: usize) -> Option<&Outcome> {
        self.entries[index].outcome.get()
    }

    pub fn is_proved(&self, index: usize) -> bool {
        matches!(self.entries[index].outcome.get(), Some(Outcome { finding: Finding::Proved, .. }))
    }

    /// Whether the net is known to have no end of states.
    pub fn has_pump(&self) -> bool {
        self.entries.iter().any(|entry| matches!(entry.outcome.get(), Some(Outcome { finding: Finding::Pump(_), .. })))
    }

    /// Whether it is proved that no state satisfies the query.
    pub fn rules_out(&self, query: &Query) -> bool {
        let denies_it = |index: usize| matches!(self.claim(index), Claim::Never(own) if own == query);
        (0..self.entries.len()).any(|index| self.is_proved(index) && denies_it(index))
    }

    /// Puts an entry to a state space. A bad state is the cheapest refutation, so that is looked for first.
    pub fn refute(&self, index: usize, space: &dyn StateSpace) -> Result<Finding, Inconclusive> {
        match (space.bad_run(self.claim(index))?, self.questions.get(index)) {
            (None, Some(question)) => question.refute(space),
            (found, _) => space.proved_unless(Ok(found)),
        }
    }

    /// The first to settle a claim wins.
    pub fn settle(&self, index: usize, finding: Finding, method: Method) {
        let (entry, question) = (&self.entries[index], self.questions.get(index));
        if question.is_some_and(|question| !question.is_answered_by(&finding)) {
            entry.is_refuted.store(true, Relaxed);
        } else if !entry.is_withdrawn.load(Relaxed) {
            let is_first = entry.outcome.set(Outcome { finding, method }).is_ok();
            let audience = self.audience.filter(|_| is_first && question.is_some());
            if let Some(ruling) = audience.and_then(|audience| self.ruling(index, audience.budget)) {
                self.announce(index, &ruling);
            }
        }
    }

    /// The verdict of a question's outcome, which is replayed again only if the replay has failed.
    pub fn ruling(&self, index: usize, budget: &Budget) -> Option<Ruling> {
        let (outcome, known) = (self.outcome(index)?, &self.entries[index].ruling);
        // A replay may wait for other threads, so no lock is held during it.
        let ruling = known.get().cloned().unwrap_or_else(|| outcome.ruling(self.questions[index], budget));
        if ruling.verdict != Verdict::Unknown {
            known.get_or_init(|| ruling.clone());
        }
        Some(ruling)
    }

    pub fn announce(&self, index: usize, ruling: &Ruling) {
        self.audience.iter().for_each(|audience| (audience.hear)(index, ruling));
    }

    pub fn durations(&self) -> MutexGuard<'_, Durations> {
        self.durations.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Adds to what is known of how long runs take, and settles the deadline if that decides it.
    pub fn post_durations(&self, found: Durations, technique: Technique) {
        for index in self.open() {
            let &Claim::InTime(_, limit) = self.claim(index) else { continue };
            if let Some(late) =
                found.endless_wait.as_ref().or(found.slowest.as_ref().filter(|path| path.time() > limit))
            {
                self.settle(index, Finding::Late(late.clone()), technique.into());
            } else if found.at_most.is_some_and(|most| most <= limit) {
                self.settle(index, Finding::Proved, technique.into());
            }
        }
        let mut known = self.durations();
        *known = std::mem::take(&mut *known).merged(found);
    }

    pub fn is_answered(&self) -> bool {
        (0..self.questions.len()).all(|index| self.outcome(index).is_some())
    }

    /// No engine need work on it any longer.
    pub fn withdraw(&self, index: usize) {
        self.entries[index].is_withdrawn.store(true, Relaxed);
    }

    pub fn note_fired(&self, rules: impl IntoIterator<Item = RuleId>) {
        rules.into_iter().for_each(|rule| self.fired[rule].store(true, Relaxed));
    }

    pub fn has_fired(&self, rule: RuleId) -> bool {
        self.fired[rule].load(Relaxed)
    }
}
