//! The contest's deadlock: any state in which nothing can fire, finished or not.

use crate::engines::{Answer, Claim, Decision, Finding, Question};
use crate::explain::{Inconclusive, Subject};
use crate::model::Query;

pub struct NeverEnds<'a>(pub Subject<'a>);

impl Question for NeverEnds<'_> {
    fn promise(&self) -> String {
        "no run ends".into()
    }

    fn claim(&self) -> Option<Claim> {
        Some(Claim::NoEnding(Query::TRUE))
    }

    fn conclude(&self, finding: &Finding) -> Decision {
        match finding {
            Finding::Proved => Ok(Answer::Holds),
            Finding::Run(path) => self.0.replay_to(path, &Query::Ending).map(|_| Answer::bare(false)),
            _ => Err(Inconclusive::Replay),
        }
    }
}
