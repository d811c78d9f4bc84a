//! Queries about one unpacked state, and queries turned into arithmetic on counters.

use super::timed::quiescence;
use super::{Counter, CounterId, Net, Rule};
use crate::interpreter::StepKind;
use crate::model::Query;

pub fn sum(terms: &[(CounterId, i64)], counters: &[u64]) -> i128 {
    terms
        .iter()
        .map(|&(counter, factor)| i128::from(counters[counter]) * i128::from(factor))
        .fold(0, i128::saturating_add)
}

impl Net<'_> {
    pub fn satisfies(&self, counters: &[u64], query: &Query) -> bool {
        let outlook = || self.timed().map(|timed| counters[timed.reactive.quiescence]);
        match query {
            Query::AtLeast(terms, least) => sum(terms, counters) >= *least,
            Query::Ready(id) if let Some(timed) = self.timed() => timed.is_enabled(*id, counters).unwrap_or(true),
            Query::Enabled(id) | Query::Ready(id) => !self.hops(self.beginnings[*id], counters).is_empty(),
            Query::Running(id) => self.running(*id).is_some_and(|counter| counters[counter] > 0),
            Query::Value(probe) => self.probe(*probe).is_some_and(|counter| counters[counter] > 0),
            Query::Ending => outlook().map_or_else(|| self.is_dead(counters), |outlook| outlook >= quiescence::ENDED),
            Query::HeldBack => outlook().map_or_else(
                || self.conditional_rules().any(|rule| rule.admits(counters)),
                |outlook| outlook == quiescence::HELD_BACK,
            ),
            Query::NeedsEnvironment => outlook() == Some(quiescence::NEEDS_ENVIRONMENT),
            Query::Not(inner) => !self.satisfies(counters, inner),
            Query::All(parts) => parts.iter().all(|part| self.satisfies(counters, part)),
            Query::Any(parts) => parts.iter().any(|part| self.satisfies(counters, part)),
        }
    }

    fn probe(&self, index: usize) -> Option<CounterId> {
        self.counters.rposition(|&counter| counter == Counter::Probe(index))
    }

    /// A step that cannot be worked out may exist, so it keeps a state from being dead.
    fn is_dead(&self, counters: &[u64]) -> bool {
        let mut admitted = self.rules.indices().filter(|&rule| self.rules[rule].admits(counters));
        admitted.all(|rule| self.outcomes(rule, |counter| counters[counter]).is_ok_and(|outcomes| outcomes.is_empty()))
    }

    /// Those that can be held back. A false guard of a net with data does not count, as it has no engine to suspend.
    pub(super) fn conditional_rules(&self) -> impl Iterator<Item = &Rule> {
        self.rules.iter().filter(|rule| self.has_conditions(rule) && self.model().globals.is_empty())
    }

    pub(super) fn has_conditions(&self, rule: &Rule) -> bool {
        rule.action().is_some_and(|action| {
            let transition = &self.model().transitions[action.transition];
            action.kind != StepKind::End && (!transition.conditions.is_empty() || transition.guard.is_some())
        })
    }

    /// Sums of counters joined by `All` and `Any`, true in every state that satisfies the query.
    /// It says no less than the query, unless conditions or time decide what is enabled.
    pub fn relaxed(&self, query: &Query) -> Query {
        let as_stated = |query: Query, truth| query.rewritten(truth, &|atom, _| atom.clone());
        let is_timed = self.is_timed();
        let enabled = |rule: &Rule, truth: bool| {
            let guards_decide = !is_timed && !self.has_conditions(rule);
            if truth || guards_decide { as_stated(rule.query(), truth) } else { Query::TRUE }
        };
        query.rewritten(true, &|atom, truth| match atom {
            Query::Enabled(id) => enabled(&self.rules[self.beginnings[*id]], truth),
            Query::Ready(id) if truth || !self.has_conditions(self.untimed_beginning(*id)) => {
                as_stated(self.untimed_beginning(*id).query(), truth)
            }
            Query::Ready(_) => Query::TRUE,
            Query::Running(id) => as_stated(self.running(*id).map_or(Query::FALSE, Query::marked), truth),
            Query::Value(probe) => as_stated(self.probe(*probe).map_or(Query::FALSE, Query::marked), truth),
            Query::Ending | Query::HeldBack | Query::NeedsEnvironment if is_timed => Query::TRUE,
            Query::Ending => Query::joined(truth, self.rules.iter().map(|rule| enabled(rule, !truth))),
            Query::HeldBack => as_stated(Query::any(self.conditional_rules().map(Rule::query)), truth),
            Query::NeedsEnvironment => Query::constant(!truth),
            _ => atom.clone(),
        })
    }
}
