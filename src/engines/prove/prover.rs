//! Decides claims by proofs that need no search.

use std::sync::Arc;
use std::time::Duration;

use crate::budget::Budget;
use crate::engines::claim::{Claim, Finding};
use crate::engines::method::Technique;
use crate::engines::view::{Hint, View};
use crate::engines::{Engine, Status, walk};
use crate::model::Query;
use crate::net::structure::{Equation, Solution, Structure, possible_rules};
use crate::net::{ByRule, CounterId, Path, RuleId};

pub struct Prover<'a>(pub Arc<View<'a>>);

impl Engine for Prover<'_> {
    fn resume(&mut self, slice: Duration) -> Status {
        let (view, hints) = (&*self.0, self.prove(slice));
        if !hints.is_empty() {
            walk::walk(view, &hints, 0, usize::MAX, &view.budget().part(slice / 4));
        }
        view.set_hints(hints);
        Status::OpenEnded
    }
}

impl Prover<'_> {
    /// Returns the solutions of the state equation that stood in the way of a proof.
    pub fn prove(&self, time: Duration) -> Vec<Hint> {
        let (view, net, budget) = (&*self.0, self.0.net(), &self.0.budget().part(time));
        let is_possible = possible_rules(net, &net.starts);
        view.note_only(net.rules.indices().filter(|&rule| is_possible[rule]), Technique::Siphons);
        let mut reasoner = Reasoner { view, budget, equation: None, hints: Vec::new() };
        for (index, claim) in view.open().take_while(|_| budget.check().is_ok()) {
            let proved_by = |technique| view.settle(index, Some(Finding::Proved), technique);
            match claim {
                Claim::Bounded if super::is_bounded(net, budget) => proved_by(Technique::Invariants),
                Claim::Terminates if super::terminates(net, budget) => proved_by(Technique::Invariants),
                Claim::OneSafe(counters) => {
                    if let Some(technique) = reasoner.are_one_safe(index, counters) {
                        proved_by(technique);
                    }
                }
                Claim::Fires(_) => reasoner.find_dead_rules(index, &is_possible),
                Claim::AlwaysEnding(_) if net.timed().is_none() && reasoner.excludes(&Query::Ending) => {
                    let doomed = view.lift_path(&Path::at(&net.starts[0])).map(Finding::Doomed);
                    view.settle(index, doomed, Technique::StateEquation);
                }
                _ if claim.bad_state().is_some_and(|bad_state| reasoner.excludes(&bad_state)) => {
                    let can_end = || matches!(claim, Claim::AlwaysEnding(_)) && super::can_always_end(net, budget);
                    if claim.is_invariant() || can_end() {
                        proved_by(Technique::StateEquation);
                    }
                }
                _ => {}
            }
        }
        reasoner.hints
    }
}

struct Reasoner<'r> {
    view: &'r View<'r>,
    budget: &'r Budget,
    equation: Option<Option<Equation<'r>>>,
    hints: Vec<Hint>,
}

impl Reasoner<'_> {
    fn excludes(&mut self, query: &Query) -> bool {
        const MAX_HINTS: usize = 32;
        let net = self.view.net();
        let equation = self.equation.get_or_insert_with(|| Equation::new(net, self.budget));
        match equation.as_mut().map(|equation| equation.solve(&net.relaxed(query))) {
            Some(Solution::None) => return true,
            Some(Solution::Firings(firings)) if self.hints.len() < MAX_HINTS => self.hints.push(firings),
            _ => {}
        }
        false
    }

    fn are_one_safe(&mut self, index: usize, counters: &[CounterId]) -> Option<Technique> {
        let net = self.view.net();
        let bounds = Structure::from_invariants(net, &net.starts[0]).bounds;
        let doubtful: Vec<_> =
            counters.iter().filter(|&&counter| bounds[counter].is_none_or(|bound| bound > 1)).collect();
        let is_proven = doubtful
            .iter()
            .all(|&&counter| self.view.board.is_open(index) && self.excludes(&Query::holds_at_least(counter, 2)));
        is_proven.then_some(if doubtful.is_empty() { Technique::Invariants } else { Technique::StateEquation })
    }

    fn find_dead_rules(&mut self, index: usize, is_possible: &ByRule<bool>) {
        let (view, net) = (self.view, self.view.net());
        let may_fire = |&rule: &RuleId| {
            // A rule with nothing new in it cannot be all that keeps a group alive.
            let is_of_interest = || view.originals([rule].into_iter()).iter().any(|&part| !view.board.has_fired(part));
            let is_worth_trying = self.budget.check().is_ok() && view.board.is_open(index) && is_of_interest();
            is_possible[rule] && !(is_worth_trying && self.excludes(&net.rules[rule].query()))
        };
        let rules: Vec<RuleId> = net.rules.indices().filter(may_fire).collect();
        view.note_only(rules.into_iter(), Technique::StateEquation);
    }
}
