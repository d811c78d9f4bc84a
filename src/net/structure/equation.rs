//! The state equation: a reachable state is the initial one plus what some firings add. It
//! over-approximates any net, so it can prove a query unreachable, and never reachable.
//!
//! To rule out a query, it takes the solver's solution, adds an inequality that this violates, and
//! solves again; where the query offers alternatives it tries each. The inequalities come from the
//! query, from traps, and from the fact that tokens are whole.

use std::collections::BTreeSet;

use microlp::{ComparisonOp, OptimizationDirection, Problem, Variable};

use super::exact::proportions;
use super::incidence::{Linear, effect};
use super::siphons::possible_rules;
use super::traps::Traps;
use crate::budget::Budget;
use crate::model::Query;
use crate::net::{ByCounter, ByRule, CounterId, PlainNet};

const TOLERANCE: f64 = 1e-6;
/// Inequalities at one time. Each holds a copy of the solver.
const MAX_DEPTH: usize = 600;

pub enum Solution {
    /// No reachable state satisfies the query.
    None,
    /// How often each rule would fire on the way to one, if there is such a way.
    Firings(ByRule<u64>),
    Unknown,
}

/// The assumptions, by number, that together cannot hold.
type Conflict = BTreeSet<usize>;

/// The weighted sum of the counters is at least `least`.
struct Inequality {
    terms: Vec<(CounterId, i64)>,
    least: i128,
    /// `None` if it is true in every reachable state.
    assumption: Option<usize>,
}

pub struct Equation<'n> {
    net: &'n PlainNet,
    budget: &'n Budget,
    linear: Linear,
    traps: Traps<'n>,
    is_possible: ByRule<bool>,
    counters: ByCounter<Variable>,
    firings: ByRule<Variable>,
    /// By how much the inequalities are missed. The solver minimises it.
    shortfall: Variable,
    unconstrained: microlp::Solution,
    /// The solver's rows are one for each linear counter, then these.
    inequalities: Vec<Inequality>,
    assumptions: Vec<Query>,
}

impl<'n> Equation<'n> {
    pub fn new(net: &'n PlainNet, budget: &'n Budget) -> Option<Self> {
        let (linear, is_possible) = (Linear::of(net)?, possible_rules(net, &net.starts));
        let mut problem = Problem::new(OptimizationDirection::Minimize);
        problem.set_time_limit(budget.time_left());
        let counters: ByCounter<_> = net.counters.iter().map(|_| problem.add_var(0.0, (0.0, f64::INFINITY))).collect();
        let firings: ByRule<_> = net.rules.iter().map(|_| problem.add_var(0.0, (0.0, f64::INFINITY))).collect();
        let shortfall = problem.add_var(1.0, (0.0, f64::INFINITY));
        for (id, row) in linear.rows.iter_enumerated().filter_map(|(id, row)| Some((id, row.as_ref()?))) {
            let added =
                row.iter().filter(|entry| is_possible[entry.0]).map(|&(rule, change)| (firings[rule], -change as f64));
            let terms: Vec<_> = std::iter::once((counters[id], 1.0)).chain(added).collect();
            problem.add_constraint(terms, ComparisonOp::Eq, net.starts[0][id] as f64);
        }
        Some(Self {
            net,
            budget,
            traps: Traps::new(net, &linear),
            linear,
            is_possible,
            counters,
            firings,
            shortfall,
            unconstrained: problem.solve().ok()?.into_solution().ok()?,
            inequalities: Vec::new(),
            assumptions: Vec::new(),
        })
    }

    /// The query must be [relaxed](crate::net::Net::relaxed).
    pub fn solve(&mut self, query: &Query) -> Solution {
        (self.assumptions, self.inequalities) = (vec![query.clone()], Vec::new());
        self.refute(self.unconstrained.clone()).err().unwrap_or(Solution::None)
    }

    fn refute(&mut self, solution: microlp::Solution) -> Result<Conflict, Solution> {
        if self.budget.check().is_err() || self.inequalities.len().max(self.assumptions.len() / 2) > MAX_DEPTH {
            return Err(Solution::Unknown);
        }
        if solution.objective() > TOLERANCE {
            return self.confirm(&solution).ok_or(Solution::Unknown);
        }
        let state: ByCounter<f64> = self.counters.iter().map(|&counter| solution.var_value(counter)).collect();
        let unmet = self
            .assumptions
            .iter()
            .enumerate()
            .filter_map(|(number, query)| Some((number, unmet(query, &state, &self.assumptions)?)));
        let ceiling =
            |id: CounterId| Some((id, self.linear.ceilings[id].filter(|&most| state[id] > most as f64 + TOLERANCE)?));
        let fact = |terms, least| Inequality { terms, least, assumption: None };
        match unmet.min_by_key(|(_, part)| ways(part)).map(|(number, part)| (number, part.clone())) {
            Some((number, Query::AtLeast(terms, least))) => {
                self.constrain(solution, Inequality { terms, least, assumption: Some(number) })
            }
            Some((number, Query::Any(parts))) => self.branch(&solution, parts, Some(number)),
            _ if let Some((id, most)) = state.indices().find_map(ceiling) => {
                self.constrain(solution, fact(vec![(id, -1)], -i128::from(most)))
            }
            _ if let Some(trap) = self.traps.marked_among(|id| state[id] < TOLERANCE) => {
                self.constrain(solution, fact(trap.into_iter().map(|id| (id, 1)).collect(), 1))
            }
            _ if let Some(id) = state.position(|value| (value - value.round()).abs() > 100.0 * TOLERANCE) => {
                let below = state[id].floor() as i128;
                self.branch(
                    &solution,
                    vec![Query::AtLeast(vec![(id, -1)], -below), Query::AtLeast(vec![(id, 1)], below + 1)],
                    None,
                )
            }
            _ => {
                let times = self.firings.iter().map(|&firings| (solution.var_value(firings) - TOLERANCE).ceil() as u64);
                Err(Solution::Firings(times.collect()))
            }
        }
    }

    fn constrain(&mut self, solution: microlp::Solution, inequality: Inequality) -> Result<Conflict, Solution> {
        let terms = inequality.terms.iter().map(|&(counter, factor)| (self.counters[counter], factor as f64));
        let terms: Vec<_> = terms.chain([(self.shortfall, 1.0)]).collect();
        let outcome = solution.add_constraint(terms, ComparisonOp::Ge, inequality.least as f64);
        let solution = outcome.ok().and_then(|(outcome, _)| outcome.into_solution().ok()).ok_or(Solution::Unknown)?;
        self.inequalities.push(inequality);
        let conflict = self.refute(solution);
        self.inequalities.pop();
        conflict
    }

    /// One of the alternatives must hold, because of that assumption.
    fn branch(
        &mut self,
        solution: &microlp::Solution,
        alternatives: Vec<Query>,
        reason: Option<usize>,
    ) -> Result<Conflict, Solution> {
        let (number, mut all) = (self.assumptions.len(), Conflict::from_iter(reason));
        for alternative in alternatives {
            self.assumptions.push(alternative);
            let mut conflict = self.refute(solution.clone())?;
            self.assumptions.pop();
            if !conflict.remove(&number) {
                return Ok(conflict);
            }
            all.extend(conflict);
        }
        Ok(all)
    }

    /// The solver's dual values give a weighted sum of counters that no rule raises, and that the
    /// inequalities would have above its initial value. This checks that, exactly.
    fn confirm(&self, solution: &microlp::Solution) -> Option<Conflict> {
        let mut duals = proportions(solution.duals()?)?.into_iter();
        let weights =
            self.linear.rows.iter().map(|row| if row.is_some() { duals.next()?.checked_neg() } else { Some(0) });
        let weights: ByCounter<i128> = weights.collect::<Option<_>>()?;
        let (mut spare, mut demanded, mut conflict) = (weights.clone(), 0i128, Conflict::new());
        for (inequality, times) in self.inequalities.iter().zip(duals).filter(|(_, times)| *times > 0) {
            for &(counter, factor) in &inequality.terms {
                spare[counter] = spare[counter].checked_sub(times.checked_mul(factor.into())?)?;
            }
            demanded = demanded.checked_add(times.checked_mul(inequality.least)?)?;
            conflict.extend(inequality.assumption);
        }
        let mut initial = weights.iter().zip(&self.net.starts[0]);
        let initial =
            initial.try_fold(0i128, |sum, (weight, &tokens)| sum.checked_add(weight.checked_mul(tokens.into())?))?;
        let mut rules = self.net.rules.iter().zip(&self.is_possible).filter(|(_, is_possible)| **is_possible);
        let never_rises = rules.all(|(rule, _)| effect(&rule.changes, &weights).is_some_and(|effect| effect <= 0));
        (never_rises && demanded > initial && spare.iter().all(|&spare| spare >= 0)).then_some(conflict)
    }
}

/// A sum or a disjunction that the query requires and the state violates, with as few ways as possible.
fn unmet<'q>(query: &'q Query, state: &ByCounter<f64>, assumptions: &[Query]) -> Option<&'q Query> {
    match query {
        Query::AtLeast(terms, least) => {
            let sum: f64 = terms.iter().map(|&(counter, factor)| state[counter] * factor as f64).sum();
            (sum < *least as f64 - 10.0 * TOLERANCE).then_some(query)
        }
        Query::All(parts) => {
            parts.iter().filter_map(|part| unmet(part, state, assumptions)).min_by_key(|part| ways(part))
        }
        Query::Any(parts) => {
            // To choose again, in place of pursuing the alternative that is assumed, would never end.
            let is_assumed = |part: &Query| matches!(part, Query::All(_)) && assumptions.contains(part);
            parts.iter().all(|part| unmet(part, state, assumptions).is_some() && !is_assumed(part)).then_some(query)
        }
        _ => None,
    }
}

fn ways(part: &Query) -> usize {
    if let Query::Any(parts) = part { parts.len() } else { 1 }
}
