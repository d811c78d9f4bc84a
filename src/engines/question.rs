//! What a property must say about itself, so that every engine can work on it.

use super::claim::{Claim, Finding};
use super::explored::Explored;
use super::method::{Method, Technique};
use super::state_space::StateSpace;
use crate::explain::Inconclusive;
use crate::net::CounterId;
use crate::net::packed::Watch;
use crate::report::{Evidence, Verdict};
use crate::space::Glance;

pub enum Answer {
    Holds,
    /// It holds, and this run shows that.
    Shown(Evidence),
    /// One piece of evidence for each cause; never empty.
    Violated(Vec<Evidence>),
    /// The question cannot be put to this model.
    Unanswerable(Evidence),
}

impl Answer {
    pub fn violated(evidence: Evidence) -> Self {
        Self::Violated(vec![evidence])
    }

    /// For the contest, which wants no evidence.
    pub fn bare(holds: bool) -> Self {
        if holds { Self::Holds } else { Self::violated(Evidence::default()) }
    }
}

pub type Decision = Result<Answer, Inconclusive>;

/// A property of one model. An invariant needs only the first three methods.
pub trait Question: Sync {
    /// What it means that it holds, in the words of the report.
    fn promise(&self) -> String;

    /// `None` if only the plain enumeration can decide it.
    fn claim(&self) -> Option<Claim>;

    /// Replays what an engine has found, and puts it into words.
    fn conclude(&self, finding: &Finding) -> Decision;

    /// The definition: looks for a violation among enumerated states, wherever they are stored.
    fn refute(&self, space: &dyn StateSpace) -> Result<Finding, Inconclusive> {
        let invariant = self.claim().filter(Claim::is_invariant).ok_or(Inconclusive::Unsupported)?;
        space.proved_unless(space.bad_run(&invariant))
    }

    /// The same for the states of the original net in this process, from which more can be told.
    fn examine(&self, explored: &Explored) -> Decision {
        self.conclude(&self.refute(explored)?)
    }

    /// The states for the enumeration to look out for.
    fn watches(&self) -> Vec<Watch> {
        Vec::from_iter(self.claim().and_then(|claim| claim.bad_state()).map(Watch::first))
    }

    /// Whether the enumeration has seen enough to decide.
    fn is_evident(&self, glance: &Glance) -> bool {
        self.watches().iter().any(|watch| glance.has_seen(&watch.query))
    }

    /// Whether [`examine`](Self::examine) takes a long look at the stored edges, so that it is worth putting off.
    fn needs_edges(&self, _: &Explored) -> bool {
        false
    }

    /// The answer that the enumeration's having [seen enough](Self::is_evident) gives, if it needs no evidence.
    fn evident_answer(&self) -> Option<Answer> {
        None
    }

    /// Where the claim is stronger than the question, not all that refutes it counts.
    fn is_answered_by(&self, _: &Finding) -> bool {
        true
    }

    /// The sum of which it asks for the [`Finding::Maximum`], if it does.
    fn wanted_maximum(&self) -> Option<&[(CounterId, i64)]> {
        None
    }
}

/// A verdict, with what it rests on.
#[derive(Clone)]
pub struct Ruling {
    pub verdict: Verdict,
    /// Never empty.
    pub evidence: Vec<Evidence>,
    pub method: Method,
}

impl Ruling {
    pub fn new(question: &dyn Question, answer: Answer, method: Method) -> Self {
        let (verdict, evidence) = match answer {
            Answer::Holds => (Verdict::Holds, vec![Evidence::new(question.promise())]),
            Answer::Shown(witness) => (Verdict::Holds, vec![Evidence { message: question.promise(), ..witness }]),
            Answer::Violated(evidence) => (Verdict::Violated, evidence),
            Answer::Unanswerable(reason) => (Verdict::Unknown, vec![reason]),
        };
        Self { verdict, evidence, method }
    }

    pub fn unknown(reason: Evidence) -> Self {
        Self { verdict: Verdict::Unknown, evidence: vec![reason], method: Technique::Enumeration.into() }
    }
}
