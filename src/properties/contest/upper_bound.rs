//! The most tokens that some places hold together: a guess from guided runs, and then a proof.

use std::sync::OnceLock;
use std::time::Duration;

use crate::engines::walk::Guide;
use crate::engines::{Answer, Claim, Decision, Explored, Finding, Question};
use crate::explain::{Inconclusive, Subject};
use crate::model::{PlaceId, Query};
use crate::net::runs::Walker;
use crate::net::{CounterId, sum};
use crate::space::Glance;

const RUNS: usize = 24;
const LONGEST_RUN: usize = 2000;
/// A guided step is slow where thousands of rules share a place, and a poor guess only leaves more to the other engines.
const TIME_TO_GUESS: Duration = Duration::from_millis(100);
/// States above the best so far to compare, before all are scanned again.
const SAMPLE: usize = 1000;

pub struct UpperBound {
    terms: Vec<(CounterId, i64)>,
    guess: i128,
    scanned: OnceLock<i128>,
}

impl UpperBound {
    pub fn new(places: &[PlaceId], subject: Subject) -> Self {
        let terms: Vec<_> = places.iter().map(|&place| (place.into(), 1)).collect();
        Self { guess: guess(&terms, subject), terms, scanned: OnceLock::new() }
    }

    /// It is the bound if the question holds.
    pub fn value(&self) -> i128 {
        self.scanned.get().copied().unwrap_or(self.guess)
    }

    fn above(&self, value: i128) -> Query {
        Query::sum_at_least(self.terms.iter().copied(), value + 1)
    }
}

fn guess(terms: &[(CounterId, i64)], subject: Subject) -> i128 {
    let net = subject.net();
    let (goal, changers) = (Query::sum_at_least(terms.iter().copied(), i128::from(u64::MAX)), Guide::changers(net));
    let (mut walker, mut best) = (Walker::new(net, &net.starts[0], 0), sum(terms, &net.starts[0]));
    let budget = subject.budget().part(TIME_TO_GUESS);
    for run in (0..RUNS).take_while(|_| budget.check().is_ok()) {
        let mut guide = if run % 3 == 0 { Guide::Closer(&goal) } else { Guide::Backwards(&goal, &changers) };
        let mut steps_left = LONGEST_RUN.min(8 * net.rules.len());
        walker.restart();
        while steps_left > 0 && walker.path.hops.len() < 50 * LONGEST_RUN && budget.check().is_ok() {
            let wish = guide.wish(&mut walker);
            let Some(_) = walker.step(wish) else { break };
            let value = sum(terms, &walker.counters);
            // A run that is still climbing may go on.
            (best, steps_left) = if value > best { (value, LONGEST_RUN) } else { (best, steps_left - 1) };
        }
    }
    best
}

impl Question for UpperBound {
    fn promise(&self) -> String {
        format!("there are at most {} tokens", self.value())
    }

    fn claim(&self) -> Option<Claim> {
        Some(Claim::Never(self.above(self.guess)))
    }

    fn conclude(&self, finding: &Finding) -> Decision {
        if let &Finding::Maximum(most) = finding {
            self.scanned.get_or_init(|| most);
        }
        Ok(Answer::Holds)
    }

    fn examine(&self, Explored { space, .. }: &Explored) -> Decision {
        if !space.is_complete() {
            return Err(Inconclusive::Incomplete);
        }
        let mut best = self.guess;
        while !space.rules_out(&self.above(best)) {
            let (higher, history) = (space.matching(&[self.above(best)])?.remove(0), space.history()?);
            let sample = higher.iter_ones().step_by(1 + higher.count_ones() / SAMPLE);
            match sample.map(|node| sum(&self.terms, &space.layout.unpack(&history.state(node)))).max() {
                Some(most) => best = most,
                None => break,
            }
        }
        self.scanned.get_or_init(|| best);
        Ok(Answer::Holds)
    }

    fn is_evident(&self, _: &Glance) -> bool {
        false
    }

    /// A state above the guess refutes only the guess.
    fn is_answered_by(&self, finding: &Finding) -> bool {
        matches!(finding, Finding::Proved | Finding::Maximum(_))
    }

    fn wanted_maximum(&self) -> Option<&[(CounterId, i64)]> {
        Some(&self.terms)
    }
}
