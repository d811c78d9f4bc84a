//! The board on which every engine sees what is still open, and posts what it finds.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use super::claim::{Claim, Finding};
use super::method::Method;
use super::question::{Answer, Question, Ruling};
use super::state_space::StateSpace;
use crate::budget::Budget;
use crate::explain::{Inconclusive, stopped, undecided};
use crate::model::Query;
use crate::net::{ByRule, Net, RuleId};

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
            Ok(Err(_)) => Answer::Unanswerable(undecided::no_replay()),
        };
        Ruling::new(question, answer, self.method.clone())
    }
}

struct Entry {
    claim: Option<Claim>,
    /// The entry for whose sake it is here.
    owner: usize,
    /// `None` once it is set: the claim was decided elsewhere.
    outcome: OnceLock<Option<Outcome>>,
}

/// The first entries belong to the questions. The others are lemmas: invariants that would help with those.
pub struct Board<'q> {
    pub questions: &'q [&'q dyn Question],
    entries: Vec<Entry>,
    /// Of the original.
    fired: ByRule<AtomicBool>,
    /// Of the largest search on a view.
    pub states: AtomicU64,
    pub edges: AtomicU64,
}

impl<'q> Board<'q> {
    pub fn new(questions: &'q [&'q dyn Question], net: &Net) -> Self {
        let fired = net.rules.iter().map(|_| AtomicBool::new(false)).collect();
        let mut board = Self { questions, entries: Vec::new(), fired, states: 0.into(), edges: 0.into() };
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
        let outcome = if claim.is_some() { OnceLock::new() } else { OnceLock::from(None) };
        self.entries.push(Entry { claim, owner, outcome });
    }

    /// For an entry that is open, or once was.
    pub fn claim(&self, index: usize) -> &Claim {
        self.entries[index].claim.as_ref().expect("an entry without a claim is never open")
    }

    pub fn is_open(&self, index: usize) -> bool {
        let entry = &self.entries[index];
        entry.outcome.get().is_none() && self.entries[entry.owner].outcome.get().is_none()
    }

    pub fn open(&self) -> impl Iterator<Item = usize> {
        (0..self.entries.len()).filter(|&index| self.is_open(index))
    }

    /// What was posted for an entry, if that answers its question.
    pub fn outcome(&self, index: usize) -> Option<&Outcome> {
        let outcome = self.entries[index].outcome.get()?.as_ref()?;
        let needs_proof = self.questions.get(index).is_some_and(|question| question.is_weaker_than_claim());
        (!needs_proof || self.is_proved(index)).then_some(outcome)
    }

    pub fn is_proved(&self, index: usize) -> bool {
        matches!(self.entries[index].outcome.get(), Some(Some(Outcome { finding: Finding::Proved, .. })))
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
        self.entries[index].outcome.get_or_init(|| Some(Outcome { finding, method }));
    }

    /// No engine need work on it any longer.
    pub fn withdraw(&self, index: usize) {
        self.entries[index].outcome.get_or_init(|| None);
    }

    pub fn note_fired(&self, rules: impl IntoIterator<Item = RuleId>) {
        rules.into_iter().for_each(|rule| self.fired[rule].store(true, Relaxed));
    }

    pub fn has_fired(&self, rule: RuleId) -> bool {
        self.fired[rule].load(Relaxed)
    }
}
