//! Decides claims by proofs that need no search.

use crate::budget::Budget;
use crate::engines::claim::Claim;
use crate::engines::view::View;
use crate::model::Query;
use crate::net::structure::{Equation, Solution, Structure, possible_rules};
use crate::net::{CounterId, Path, RuleId};

const EQUATION: &str = "the state equation";

/// Returns, for the claims that it could not prove, how often each rule might fire in a counterexample.
pub fn reason(view: &View, budget: &Budget) -> Vec<Vec<u64>> {
    let net = view.net();
    let is_possible = possible_rules(&net.rules, &net.starts);
    view.note_only((0..net.rules.len()).filter(|&rule| is_possible[rule]), "siphons");
    let mut reasoner = Reasoner { view, budget, equation: None, hints: Vec::new() };
    for (index, claim) in view.open().take_while(|_| budget.check().is_ok()) {
        let method = match claim {
            Claim::Bounded => super::is_bounded(net, budget).then_some("invariants"),
            Claim::Terminates => super::terminates(net, budget).then_some("invariants"),
            Claim::OneSafe(counters) => reasoner.are_one_safe(index, counters),
            Claim::Fires(_) => {
                reasoner.find_dead_rules(index, &is_possible);
                None
            }
            Claim::AlwaysEnding(_) if net.timed().is_none() && reasoner.excludes(&Query::Ending) => {
                view.refute_by_doom(index, &Path { start: net.starts[0].clone(), ..Path::default() }, EQUATION);
                None
            }
            _ => {
                let is_excluded = claim.bad_state().is_some_and(|bad_state| reasoner.excludes(&bad_state));
                let suffices = || match claim {
                    Claim::AlwaysEnding(_) => super::can_always_end(net, budget),
                    _ => matches!(claim, Claim::Never(_) | Claim::NoEnding(_)),
                };
                (is_excluded && suffices()).then_some(EQUATION)
            }
        };
        method.into_iter().for_each(|method| view.prove(index, method));
    }
    reasoner.hints
}

struct Reasoner<'r> {
    view: &'r View<'r>,
    budget: &'r Budget,
    equation: Option<Option<Equation<'r>>>,
    hints: Vec<Vec<u64>>,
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

    fn are_one_safe(&mut self, index: usize, counters: &[CounterId]) -> Option<&'static str> {
        let net = self.view.net();
        let bounds = Structure::from_invariants(net, &net.starts[0]).bounds;
        let doubtful: Vec<_> =
            counters.iter().filter(|&&counter| bounds[counter].is_none_or(|bound| bound > 1)).collect();
        let is_proven = doubtful
            .iter()
            .all(|&&counter| self.view.board.is_open(index) && self.excludes(&Query::holds_at_least(counter, 2)));
        is_proven.then_some(if doubtful.is_empty() { "invariants" } else { EQUATION })
    }

    fn find_dead_rules(&mut self, index: usize, is_possible: &[bool]) {
        let (view, net) = (self.view, self.view.net());
        let may_fire = |&rule: &RuleId| {
            // A rule with nothing new in it cannot be all that keeps a group alive.
            let is_of_interest =
                || view.originals([rule].into_iter(), false).iter().any(|&part| !view.board.has_fired(part));
            let is_worth_trying = self.budget.check().is_ok() && view.board.is_open(index) && is_of_interest();
            is_possible[rule] && !(is_worth_trying && self.excludes(&net.rules[rule].query()))
        };
        let rules: Vec<RuleId> = (0..net.rules.len()).filter(may_fire).collect();
        view.note_only(rules.into_iter(), EQUATION);
    }
}
