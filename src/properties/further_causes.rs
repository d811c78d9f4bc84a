//! Where the states are not all at hand, asks the engines again and again for a bad ending with another cause.

use std::sync::OnceLock;
use std::time::Duration;

use crate::budget::Budget;
use crate::engines::{Answer, Brief, Claim, Decision, Finding, Question, inquire};
use crate::explain::{Inconclusive, Subject};
use crate::model::Query;
use crate::net::Path;
use crate::report::{Evidence, Verdict};
use crate::search::Tuning;
use crate::space::{Explorer, Purpose};

pub const MAY_BE_MORE: &str = "there may be more causes than are shown, since not every run was followed";
pub const MAX_CAUSES: usize = 200;

/// The verdict is known, so each question gets twice the time that it took to find that, within these bounds.
const LEAST_TIME: Duration = Duration::from_millis(30);
const LEAST_TIME_WITH_SYMBOLS: Duration = Duration::from_millis(500);
const MOST_TIME: Duration = Duration::from_secs(1);
const TIME_FOR_ALL: Duration = Duration::from_secs(3);

pub struct Search<'s> {
    pub subject: Subject<'s>,
    /// What makes an ending bad.
    pub fault: Query,
    /// Each tells one cause from the others.
    pub suspects: Vec<Query>,
    pub explain: fn(Subject, &Path) -> Result<Evidence, Inconclusive>,
}

enum Reply {
    Cause(Box<Evidence>, Vec<u64>),
    NoMore,
    Open,
}

impl Search<'_> {
    /// Adds to `causes`, which are about the states in `ends`.
    pub fn complete(&self, mut causes: Vec<Evidence>, ends: &[Vec<u64>]) -> Vec<Evidence> {
        let (net, budget) = (self.subject.net(), self.subject.budget());
        let is_shown = |suspect: &Query| ends.iter().any(|end| net.satisfies(end, suspect));
        let (mut shown, mut others): (Vec<Query>, Vec<Query>) = self.suspects.iter().cloned().partition(is_shown);
        let least = if net.valued().is_some() { LEAST_TIME_WITH_SYMBOLS } else { LEAST_TIME };
        let each = (2 * budget.elapsed()).clamp(least, MOST_TIME);
        let all = budget.part(TIME_FOR_ALL.min(budget.time_left() / 2));
        // To ask for none of the shown suspects names far fewer places, so that the net can be reduced.
        let mut avoids_shown = shown.len() < others.len();
        let mut are_gaps = ends.iter().all(|end| net.satisfies(end, &Query::HeldBack));
        while !others.is_empty() {
            let wanted =
                if avoids_shown { !Query::disjunction(shown.clone()) } else { Query::disjunction(others.clone()) };
            let known = shown.len();
            match self.ask(wanted, &all.part(each)) {
                Reply::Cause(evidence, end) if causes.len() < MAX_CAUSES => {
                    shown.extend(others.extract_if(.., |suspect| net.satisfies(&end, suspect)));
                    are_gaps &= net.satisfies(&end, &Query::HeldBack);
                    causes.extend((shown.len() > known).then_some(*evidence));
                }
                // A gap that never opens without one that is shown is no cause of its own.
                Reply::NoMore if !avoids_shown || are_gaps => return causes,
                _ => {}
            }
            if shown.len() == known && !std::mem::take(&mut avoids_shown) {
                causes.last_mut().expect("a violation has a cause").notes.push(MAY_BE_MORE.into());
                break;
            }
        }
        causes
    }

    fn ask(&self, wanted: Query, budget: &Budget) -> Reply {
        let tuning = Tuning { small: 0, ..self.subject.explorer.tuning };
        let subject = Subject { explorer: Explorer { budget, tuning, ..self.subject.explorer }, ..self.subject };
        let question = AnotherCause { search: self, wanted, end: OnceLock::new() };
        let brief = Brief { questions: &[&question], purpose: Purpose::Check, reduce: true, wants_all_states: false };
        let ruling = budget.required(|| inquire(subject, &brief, Vec::new, |_| ()).rulings.remove(0));
        match (ruling.map(|mut ruling| (ruling.verdict, ruling.evidence.remove(0))), question.end.into_inner()) {
            (Ok((Verdict::Holds, _)), _) => Reply::NoMore,
            (Ok((Verdict::Violated, evidence)), Some(end)) => Reply::Cause(evidence.into(), end),
            _ => Reply::Open,
        }
    }
}

struct AnotherCause<'q> {
    search: &'q Search<'q>,
    wanted: Query,
    end: OnceLock<Vec<u64>>,
}

impl Question for AnotherCause<'_> {
    fn promise(&self) -> String {
        String::new()
    }

    fn claim(&self) -> Option<Claim> {
        Some(Claim::NoEnding(Query::conjunction([self.search.fault.clone(), self.wanted.clone()])))
    }

    fn conclude(&self, finding: &Finding) -> Decision {
        let Finding::Run(path) = finding else { return Ok(Answer::Holds) };
        let evidence = (self.search.explain)(self.search.subject, path)?;
        self.end.get_or_init(|| self.search.subject.net().end_of(path));
        Ok(Answer::violated(evidence))
    }
}
