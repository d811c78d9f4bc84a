//! Linear ranking functions, which show structural boundedness and termination: weights under which no
//! rule raises the sum of the counts. A count with a ceiling may have a negative weight, since that cannot
//! lower the sum without limit. Finding none proves nothing.

use microlp::{ComparisonOp, OptimizationDirection, Problem};

use super::exits::exit_rules;
use crate::budget::Budget;
use crate::net::structure::{Linear, effect, possible_rules, proportions};
use crate::net::{ByCounter, ByRule, CounterId, PlainNet, Rule};

/// True only if proven: every count without a ceiling has a positive weight.
pub fn is_bounded(net: &PlainNet, budget: &Budget) -> bool {
    has_ranking(net, &possible_rules(net, &net.starts), 1, 0, budget).is_some()
}

/// True only if proven: every step lowers the sum.
pub fn terminates(net: &PlainNet, budget: &Budget) -> bool {
    has_ranking(net, &possible_rules(net, &net.starts), 0, 1, budget).is_some()
}

/// True only if proven: every step lowers the sum, if each free choice goes towards the exit.
pub fn can_always_end(net: &PlainNet, budget: &Budget) -> bool {
    !net.is_timed() && has_ranking(net, &exit_rules(net), 0, 1, budget).is_some()
}

fn has_ranking(
    net: &PlainNet,
    is_counted: &ByRule<bool>,
    min_weight: i128,
    min_fall: i128,
    budget: &Budget,
) -> Option<()> {
    let Linear { rows, ceilings } = Linear::of(net)?;
    let ranges = rows.indices().map(|id| match (&rows[id], ceilings[id]) {
        (None, _) => (min_weight == 0 || !net.counters[id].is_count()).then_some((0.0, 0.0)),
        (Some(_), None) => Some((min_weight as f64, f64::INFINITY)),
        (Some(_), Some(_)) => Some((f64::NEG_INFINITY, f64::INFINITY)),
    });
    let ranges: Vec<(f64, f64)> = ranges.collect::<Option<_>>()?;
    let rules = || net.rules.iter().zip(is_counted).filter(|(_, is_counted)| **is_counted).map(|(rule, _)| rule);

    let mut problem = Problem::new(OptimizationDirection::Minimize);
    problem.set_time_limit(budget.time_left());
    let variables: ByCounter<_> = ranges.iter().map(|&range| problem.add_var(0.0, range)).collect();
    for rule in rules() {
        let terms: Vec<_> = rule.changes.iter().map(|&(counter, change)| (variables[counter], change as f64)).collect();
        problem.add_constraint(terms, ComparisonOp::Le, -((min_fall * i128::from(rule.is_step())) as f64));
    }
    let solution = problem.solve().ok()?.into_solution().ok()?;
    let values: Vec<_> = variables.iter().map(|&variable| solution.var_value(variable)).collect();
    let weights = ByCounter::from_vec(proportions(&values)?);

    let is_allowed = |id: CounterId| match (&rows[id], ceilings[id]) {
        (None, _) => weights[id] == 0,
        (Some(_), None) => weights[id] >= min_weight,
        (Some(_), Some(_)) => true,
    };
    let falls = |rule: &Rule| {
        effect(&rule.changes, &weights).is_some_and(|effect| effect <= -min_fall * i128::from(rule.is_step()))
    };
    (weights.indices().all(is_allowed) && rules().all(falls)).then_some(())
}
